;; $top is the top of an interpreter's stack, and is private. $square pushes its operand, uses it and pops it, just
;; as a function uses a frame. The host then reads the popped value. run(x) is x.
(module
  (import "env" "peek" (func $peek (param i32) (result i32)))
  (memory (export "memory") 1)
  (global $top (mut i32) (i32.const 8192))
  (func $square (export "square") (param $x i32) (result i32) (local $cell i32)
    (global.set $top (local.tee $cell (i32.sub (global.get $top) (i32.const 16))))
    (i32.store (local.get $cell) (local.get $x))
    (i32.mul (i32.load (local.get $cell)) (local.get $x))
    (global.set $top (i32.add (local.get $cell) (i32.const 16))))
  (func (export "run") (param $x i32) (result i32)
    (drop (call $square (local.get $x)))
    (call $peek (i32.const 8176))))
