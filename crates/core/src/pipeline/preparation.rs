//! What the passes that run before all others know of the input, and hand on to each other.

use rustc_hash::FxHashSet;

use crate::module::{Customs, Declarations, FuncNames};
use crate::relocations::Layout;
use crate::shrink::Trapping;

pub struct Preparation<'a> {
    pub wasm: &'a [u8],
    pub names: &'a FuncNames<'a>,
    /// The global called `__stack_pointer`.
    pub stack_pointer: Option<u32>,
    /// `None` without usable relocations.
    pub layout: Option<Layout<'a>>,
    pub removed_exports: FxHashSet<String>,
    pub trapping: Trapping,
}

impl<'a> Preparation<'a> {
    pub fn new(
        wasm: &'a [u8],
        declarations: &Declarations,
        customs: &Customs<'a>,
        names: &'a FuncNames<'a>,
        stack_pointer: Option<u32>,
    ) -> Self {
        Self {
            wasm,
            names,
            stack_pointer,
            layout: (customs.linked_module(wasm)).and_then(|it| Layout::read(it, declarations)),
            removed_exports: FxHashSet::default(),
            trapping: Trapping::default(),
        }
    }
}
