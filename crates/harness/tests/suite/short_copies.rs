//! With a profile, hot copies of unknown length go through a function of our own.

use crate::check;

const MODULE: &str = r#"(module
  (memory (export "memory") 1 MORE)
  (data (i32.const 0) "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ+-*/=<>()[]{}")
  (data (i32.const 65500) "abcdefghijklmnopqrstuvwxyz0123456789")
  (func (export "copy") (param $to i32) (param $from i32) (param $length i32) (param $n i32)
    (loop $next
      (memory.copy (local.get $to) (local.get $from) (local.get $length))
      (br_if $next (local.tee $n (i32.sub (local.get $n) (i32.const 1))))))
  (func (export "reset") (param $n i32)
    (loop $next
      (i32.store8 (local.get $n) (local.get $n))
      (br_if $next (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))))"#;

/// A high `call-penalty` makes the function pay in a module this small.
fn fixture(directives: &str, memory: &str) -> String {
    let module = MODULE.replace("MORE", memory);
    format!(";;! with call-penalty = 2000\n;;! train copy 100 0 5 500\n{directives}{module}")
}

#[test]
fn every_length_overlap_and_trap_is_as_before() {
    let mut directives = String::new();
    for length in 0..=34 {
        let end = 65536 - length;
        for (to, from) in [(100 + 40 * length, 0), (3, 1), (1, 3), (end, 1), (9, end)] {
            directives += &format!(";;! call copy {to} {from} {length} 1 -> nothing\n");
            directives += ";;! call copy 4000 0 80 1\n;;! call reset 80\n";
        }
        // The last two would wrap round to addresses that exist.
        for (to, from) in [(end + 1, 0), (0, end + 1), (-1, 20), (20, -1)] {
            directives += &format!(";;! call copy {to} {from} {length} 1 -> trap\n");
        }
    }
    directives += ";;! under speed profiled\n;;! has i64.load\n;;! count 1 memory.copy\n";
    directives += ";;! under speed profiled; never = [\"*\"]\n;;! in copy has call\n";
    check(&fixture(&directives, ""));
}

#[test]
fn copies_stay_without_a_profile_or_room_and_in_a_shared_memory() {
    let stays =
        |under: &str| format!(";;! call copy 3 1 9 2\n;;! under {under}\n;;! lacks i64.load\n");
    check(&fixture(&stays("speed, balanced profiled"), ""));
    check(&fixture(
        &stays("speed profiled; skip-passes = [\"short-copies\"]"),
        "",
    ));
    check(&fixture(&stays("speed profiled"), "1 shared"));
}
