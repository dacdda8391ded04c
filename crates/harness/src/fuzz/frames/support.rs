//! The imports, state and library functions of every program.

use fastrand::Rng;

use super::{Exceptions, HEAP, HEAP_SIZE, Program, VTABLE, optional};

const IMPORTS: &str = r#"(import "host" "log" (func $log (param i32)))
(import "host" "read" (func $read (param i32 i32)))
(import "host" "read_through" (func $read_through (param i32 i32)))
(import "host" "write" (func $write (param i32 i32)))
(import "host" "call_back" (func $call_back (param i32) (result i32)))
(import "host" "throw" (func $throw))"#;

const LIBRARY: [&str; 6] = [
    "(func $memcpy (param $to i32) (param $from i32) (param $n i32) (result i32) (local $i i32)
  (block $done (loop $next
    (br_if $done (i32.eq (local.get $i) (local.get $n)))
    (i32.store8 (i32.add (local.get $to) (local.get $i))
      (i32.load8_u (i32.add (local.get $from) (local.get $i))))
    (local.set $i (i32.add (local.get $i) (i32.const 1)))
    (br $next)))
  (local.get $to))",
    // Which way this goes depends only on whether the two overlap.
    "(func $memmove (param $to i32) (param $from i32) (param $n i32) (result i32)
  (if (i32.ge_u (i32.sub (local.get $to) (local.get $from)) (local.get $n))
    (then (return (call $memcpy (local.get $to) (local.get $from) (local.get $n)))))
  (loop $next
    (local.set $n (i32.sub (local.get $n) (i32.const 1)))
    (i32.store8 (i32.add (local.get $to) (local.get $n))
      (i32.load8_u (i32.add (local.get $from) (local.get $n))))
    (br_if $next (local.get $n)))
  (local.get $to))",
    "(func $memset (param $to i32) (param $byte i32) (param $n i32) (result i32)
  (block $done (loop $next
    (br_if $done (i32.eqz (local.get $n)))
    (local.set $n (i32.sub (local.get $n) (i32.const 1)))
    (i32.store8 (i32.add (local.get $to) (local.get $n)) (local.get $byte))
    (br $next)))
  (local.get $to))",
    "(func $panic (param $message i32)
  (call $log (i32.load (local.get $message))) (call $read (local.get $message) (i32.const 8))
  unreachable)",
    "(func $keep (param i32) (global.set $kept (local.get 0)))",
    "(func $store (param i32 i32) (i32.store (local.get 0) (local.get 1)))",
];

/// As Emscripten and wasm-bindgen have them.
const IRREGULAR: &str = r#"(func $stack_save (result i32) (global.get $__stack_pointer))
(func $stack_restore (param i32) (global.set $__stack_pointer (local.get 0)))
(func $stack_alloc (param i32) (result i32)
  (global.set $__stack_pointer
    (local.tee 0 (i32.and (i32.sub (global.get $__stack_pointer) (local.get 0)) (i32.const -16))))
  (local.get 0))
(func $add_to_stack_pointer (export "add_to_stack_pointer") (param i32) (result i32)
  (global.set $__stack_pointer (i32.add (local.get 0) (global.get $__stack_pointer)))
  (global.get $__stack_pointer))"#;

pub(super) fn items(program: &Program, rng: &mut Rng) -> Vec<String> {
    let mut items = vec![IMPORTS.to_owned()];
    let mut definitions = Vec::new();
    match (program.host_has_memory, rng.u8(..6)) {
        (true, 0) => items.push(r#"(import "env" "memory" (memory 2))"#.to_owned()),
        (true, _) => definitions.push(r#"(memory (export "memory") 2)"#.to_owned()),
        (false, _) => definitions.push("(memory 2)".to_owned()),
    }
    let global = |name: &str, export: &str| {
        // With no names, the oracle tells the stack pointer by its first value.
        let value = if name == "__stack_pointer" {
            HEAP
        } else {
            HEAP + 8
        };
        format!("(global ${name} {export} (mut i32) (i32.const {value}))")
    };
    match rng.u8(..8) {
        0 => items.push(
            r#"(import "env" "__stack_pointer" (global $__stack_pointer (mut i32)))"#.to_owned(),
        ),
        1 => definitions.push(global("__stack_pointer", r#"(export "__stack_pointer")"#)),
        2 => definitions.push(global("__stack_pointer", r#"(export "sp")"#)),
        _ => definitions.push(global("__stack_pointer", "")),
    }
    definitions.push(global(
        "kept",
        if rng.bool() { r#"(export "kept")"# } else { "" },
    ));
    definitions.push(global("sum", r#"(export "sum")"#));
    rng.shuffle(&mut definitions);
    items.extend(definitions);

    items.push(data(HEAP, (0..HEAP_SIZE).map(|_| rng.u8(..))));
    items.push(data(VTABLE, 0..32));
    if program.exceptions != Exceptions::None {
        items.push(r#"(tag $error (export "error") (param i32))"#.to_owned());
    }
    items.extend(LIBRARY.map(optional));
    items.extend(program.irregular.then(|| IRREGULAR.to_owned()));
    items
}

fn data(address: u32, bytes: impl Iterator<Item = u8>) -> String {
    let text: String = bytes.map(|byte| format!("\\{byte:02x}")).collect();
    format!("(data (i32.const {address}) \"{text}\")")
}
