//! The kinds of effect that an instruction can have, and which of them conflict.

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Effects: u16 {
        /// Memories, tables, segments and the GC heap.
        const READS_MEMORY = 1 << 0;
        const WRITES_MEMORY = 1 << 1;
        const READS_GLOBAL = 1 << 2;
        const WRITES_GLOBAL = 1 << 3;
        const READS_TRY_VAR = 1 << 4;
        const WRITES_TRY_VAR = 1 << 5;
        /// May trap on a memory access. Two such traps are indistinguishable, so they may be
        /// reordered.
        const OUT_OF_BOUNDS = 1 << 6;
        /// May trap in another way, or never terminate.
        const TRAPS = 1 << 7;
        const THROWS = 1 << 8;
        /// Returns a new object each time.
        const ALLOCATES = 1 << 9;
    }
}

impl Effects {
    /// How many flags there are.
    pub const COUNT: usize = 10;
    const TRY_VARS: Self = Self::READS_TRY_VAR.union(Self::WRITES_TRY_VAR);
    /// A callee can do anything but touch its caller's try variables.
    pub const UNKNOWN_CALL: Self = Self::all().difference(Self::TRY_VARS);
    /// For atomics, `memory.grow` and `table.grow`: no access may be moved across them.
    pub const BARRIER: Self = Self::UNKNOWN_CALL.difference(Self::THROWS);
    const WRITES: Self = Self::WRITES_MEMORY.union(Self::WRITES_GLOBAL);
    const LEAVES: Self = Self::OUT_OF_BOUNDS.union(Self::TRAPS).union(Self::THROWS);

    /// Whether the instruction must run even if its result is unused.
    pub fn is_observable(self) -> bool {
        self.intersects(Self::WRITES | Self::LEAVES | Self::WRITES_TRY_VAR)
    }

    /// Whether the same operands always give the same result, so that value numbering applies.
    pub fn is_repeatable(self) -> bool {
        (self - Self::TRAPS).is_empty()
    }

    pub fn touches_memory(self) -> bool {
        self.intersects(Self::READS_MEMORY | Self::WRITES_MEMORY)
    }

    /// Whether globals may be observed here: by a read, or after a trap or an exception.
    pub fn exposes_globals(self) -> bool {
        self.intersects(Self::READS_GLOBAL | Self::LEAVES)
    }

    /// Whether memory may be observed here: by a read, or after a trap or an exception.
    pub fn exposes_memory(self) -> bool {
        self.intersects(Self::READS_MEMORY | Self::LEAVES)
    }

    /// The effects that an instruction with these may not be moved past.
    pub fn conflicts(self) -> Self {
        let pairs = [
            (
                Self::WRITES_MEMORY,
                Self::READS_MEMORY | Self::WRITES_MEMORY,
            ),
            (
                Self::WRITES_GLOBAL,
                Self::READS_GLOBAL | Self::WRITES_GLOBAL,
            ),
            (Self::WRITES_TRY_VAR, Self::TRY_VARS | Self::THROWS),
            (Self::LEAVES, Self::WRITES | Self::TRAPS | Self::THROWS),
        ];
        let mut conflicts = Self::empty();
        for (one, other) in pairs {
            if self.intersects(one) {
                conflicts |= other;
            }
            if self.intersects(other) {
                conflicts |= one;
            }
        }
        conflicts
    }

    /// The effects of a function's instruction, as its callers see them.
    pub fn seen_by_caller(self) -> Self {
        self - Self::TRY_VARS
    }
}
