;; $sign leaves a key in its frame, and $burn then fills a frame of its own with zeroes, which nobody reads.
;; run(x) counts the copies of the key that are left in the stack: 0.
(module
  (import "env" "peek" (func $peek (param i32) (result i32)))
  (memory (export "memory") 1)
  (global $__stack_pointer (mut i32) (i32.const 4096))
  (func $sign (param $x i32) (result i32) (local $frame i32)
    (global.set $__stack_pointer (local.tee $frame (i32.sub (global.get $__stack_pointer) (i32.const 16))))
    (i32.store offset=8 (local.get $frame) (i32.const 0x5ec2e7))
    (i32.xor (local.get $x) (call $peek (i32.add (local.get $frame) (i32.const 8))))
    (global.set $__stack_pointer (i32.add (local.get $frame) (i32.const 16))))
  (func $burn (local $frame i32)
    (i64.store (local.tee $frame (i32.sub (global.get $__stack_pointer) (i32.const 16))) (i64.const 0))
    (i64.store offset=8 (local.get $frame) (i64.const 0)))
  (func (export "run") (param $x i32) (result i32) (local $at i32) (local $copies i32)
    (drop (call $sign (local.get $x)))
    (call $burn)
    (loop $scan
      (local.set $copies (i32.add (local.get $copies) (i32.eq (call $peek (local.get $at)) (i32.const 0x5ec2e7))))
      (br_if $scan (i32.lt_u (local.tee $at (i32.add (local.get $at) (i32.const 4))) (i32.const 4096))))
    (local.get $copies)))
