//! Expands `br_on_null`, `br_on_non_null`, `br_on_cast` and `br_on_cast_fail` into a test, a plain
//! branch, and a cast on each side where the type is refined.

use wasmparser::{Operator, RefType};

use super::Lifter;
use crate::ir::{Type, Value};

/// What one side of the test leaves on the stack.
#[derive(Clone, Copy)]
enum Outcome {
    Nothing,
    Same,
    NonNull,
    Cast(RefType),
}

impl Lifter<'_> {
    pub(super) fn ref_branch(&mut self, operator: &Operator<'_>) -> bool {
        use Operator::*;
        let (label, test, passed, failed) = match *operator {
            BrOnNull { relative_depth } | BrOnNonNull { relative_depth } => (
                relative_depth,
                RefIsNull,
                Outcome::Nothing,
                Outcome::NonNull,
            ),
            BrOnCast {
                relative_depth,
                to_ref_type: to,
                ..
            }
            | BrOnCastFail {
                relative_depth,
                to_ref_type: to,
                ..
            } => {
                let hty = to.heap_type();
                match to.is_nullable() {
                    true => (
                        relative_depth,
                        RefTestNullable { hty },
                        Outcome::Cast(to),
                        Outcome::NonNull,
                    ),
                    false => (
                        relative_depth,
                        RefTestNonNull { hty },
                        Outcome::Cast(to),
                        Outcome::Same,
                    ),
                }
            }
            _ => return false,
        };
        let reference = self.pop();
        let height = self.stack.len();
        let condition = self.rare(&test, reference, Type::I32);
        let fail_edge = self.fork(condition);
        if matches!(operator, BrOnNull { .. } | BrOnCast { .. }) {
            self.push_outcome(passed, reference);
            self.jump_to_label(label);
            self.stack.truncate(height);
            self.enter(&[fail_edge], &[]);
            self.push_outcome(failed, reference);
        } else {
            let pass_edge = self.jump(&[]);
            self.enter(&[fail_edge], &[]);
            self.push_outcome(failed, reference);
            self.jump_to_label(label);
            self.stack.truncate(height);
            self.enter(&[pass_edge], &[]);
            self.push_outcome(passed, reference);
        }
        true
    }

    fn push_outcome(&mut self, outcome: Outcome, reference: Value) {
        let value = match outcome {
            Outcome::Nothing => return,
            Outcome::Same => reference,
            Outcome::NonNull => {
                let ty = self
                    .body
                    .ty(reference)
                    .as_reference_type()
                    .expect("a reference");
                self.rare(
                    &Operator::RefAsNonNull,
                    reference,
                    Type::Ref(ty.as_non_null()),
                )
            }
            Outcome::Cast(to) => {
                let hty = to.heap_type();
                let cast = match to.is_nullable() {
                    true => Operator::RefCastNullable { hty },
                    false => Operator::RefCastNonNull { hty },
                };
                self.rare(&cast, reference, self.cx.canonical.ty(Type::Ref(to)))
            }
        };
        self.stack.push(value);
    }

    fn rare(&mut self, operator: &Operator<'_>, operand: Value, result: Type) -> Value {
        self.emit(self.cx.rare.intern(operator, 1), &[operand], &[result])
    }
}
