//! The output and its functions, as the writers of debug info see them.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::bodies::Bodies;
use crate::ir::Func;
use crate::ir::trace::{Place, Trace};
use crate::lower::{DebugMap, Role};
use crate::program::Function;

/// What debug info needs to know of the output.
pub struct Module<'a> {
    /// In order.
    pub functions: &'a [Written<'a>],
    /// The offset of the code section's contents.
    pub code_start: u32,
    /// The new index of each global.
    pub global: &'a (dyn Fn(u32) -> Option<u32> + Sync),
    pub has_edited_frames: bool,
    pub func_names: FxHashMap<Func, &'a str>,
}

pub struct Written<'a> {
    pub func: Func,
    pub(super) function: &'a Function,
    pub(super) input: &'a Bodies,
    pub(super) trace: Trace,
    pub(super) debug_map: &'a DebugMap,
    /// Its byte range within the code section's contents.
    pub(super) range: Range<u32>,
    /// The address at which each step starts, then the end of the last.
    addresses: Vec<u32>,
}

/// Consecutive steps (emitted wasm instructions) that have the same debug location.
pub struct Run {
    pub steps: Range<u32>,
    pub place: Option<Place>,
    /// It has no location of its own, and takes that of the preceding code to keep ranges
    /// contiguous.
    pub is_stray: bool,
}

impl<'a> Written<'a> {
    /// `filled[n]` is the size of the first `n` indices patched into the code. `None` if the
    /// function has no debug trace.
    pub fn new(
        input: &'a Bodies,
        func: Func,
        function: &'a Function,
        start: u32,
        filled: &[u32],
    ) -> Option<Self> {
        let debug_map = function.code.debug_map.as_deref()?;
        let end = start + function.code.bytes.len() as u32 + filled[filled.len() - 1];
        let starts = debug_map.steps.iter();
        let starts = starts.map(|step| start + step.offset + filled[step.holes as usize]);
        Some(Self {
            func,
            function,
            input,
            trace: function.body.settled_trace()?,
            debug_map,
            range: start..end,
            addresses: starts.chain([end]).collect(),
        })
    }

    /// The input function that it corresponds to.
    pub(super) fn source(&self) -> Func {
        self.function.origin.named_after.unwrap_or(self.func)
    }

    pub(super) fn addresses(&self, steps: &Range<u32>) -> Range<u32> {
        self.addresses[steps.start as usize]..self.addresses[steps.end as usize]
    }

    /// The non-empty runs, in order.
    pub(super) fn runs(&self) -> impl Iterator<Item = Run> {
        let key = |step: &crate::lower::Step| (step.inst, step.role == Role::Stray);
        let mut end = 0;
        let groups = self.debug_map.steps.chunk_by(move |a, b| key(a) == key(b));
        let runs = groups.map(move |steps| {
            let (start, (inst, is_stray)) = (end, key(&steps[0]));
            end += steps.len() as u32;
            Run {
                steps: start..end,
                place: inst.map(|inst| self.trace.place(inst)),
                is_stray,
            }
        });
        runs.filter(|run| !self.addresses(&run.steps).is_empty())
    }
}
