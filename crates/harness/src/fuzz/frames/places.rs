//! Ranges of memory.

use super::get;

#[derive(Clone)]
pub(super) struct Place {
    /// An expression with no effects.
    pub base: String,
    pub offset: i32,
    pub size: u32,
    pub writable: bool,
    /// It may be in this function's frame.
    pub is_own: bool,
}

impl Place {
    pub(super) fn own(base: String, size: u32) -> Self {
        Self {
            base,
            offset: 0,
            size,
            writable: true,
            is_own: true,
        }
    }

    pub(super) fn outside(base: String, size: u32) -> Self {
        Self {
            is_own: false,
            ..Self::own(base, size)
        }
    }

    pub(super) fn part(&self, start: u32, size: u32) -> Self {
        Self {
            offset: self.offset + start.cast_signed(),
            size,
            ..self.clone()
        }
    }

    pub(super) fn is_slot(&self) -> bool {
        self.base == get("$fp")
    }
}
