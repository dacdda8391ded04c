//! Folds loads from read-only data. A call through a constant vtable then becomes direct.

use super::builder::Builder;
use crate::ir::{Access, Op, Value, size};

/// No longer than the load that it replaces: a constant base, the operator, and an address.
const MAX_CONSTANT_BYTES: u32 = 7;

impl Builder<'_> {
    pub(super) fn load_read_only(&mut self, access: Access, address: Value) -> Option<Value> {
        let bits = self.env.read_only.load(self.body.bits(address)?, access)?;
        let (constant, ty) = (Op::Const(bits), access.ty());
        (size::constant(constant, ty) <= MAX_CONSTANT_BYTES)
            .then(|| self.body.constant(constant, ty))
    }
}
