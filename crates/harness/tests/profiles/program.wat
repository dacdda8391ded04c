;; `version-1.profile` holds `run(10)` of this module. Neither may ever change.
(module
  (type $unary (func (param i32) (result i32)))
  (table 3 funcref)
  (elem (i32.const 1) $twice $next)
  (func $twice (type $unary) (i32.shl (local.get 0) (i32.const 1)))
  (func $next (type $unary) (i32.add (local.get 0) (i32.const 1)))
  (func $unused (export "unused") nop)
  (func $run (export "run") (param $n i32) (result i32) (local $sum i32)
    (loop $again
      (local.set $sum
        (call_indirect (type $unary)
          (local.get $sum)
          (if (result i32) (i32.lt_u (local.get $n) (i32.const 4))
            (then (i32.const 1))
            (else (i32.const 2)))))
      (block $other
        (block $even
          (br_table $even $other $even $other (i32.rem_u (local.get $n) (i32.const 5))))
        nop)
      (br_if $again (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
    (local.get $sum)))
