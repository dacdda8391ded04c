//! What one optimizer run reports to the tuner: each inlining decision and each function's bytes.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::inline::Verdict;
use crate::ir::{Func, size};
use crate::lower::Hole;
use crate::program::Program;

#[derive(Clone, Debug, Default)]
pub struct RunLog {
    pub verdicts: Vec<Verdict>,
    /// A body that several functions share counts as part of the first of them.
    pub functions: BTreeMap<Func, Written>,
}

#[derive(Clone, Debug, Default)]
pub struct Written {
    /// A proxy for the function's bytes in the output: the same length, but with stable callee ids,
    /// which don't shift when a function is added or removed.
    pub bytes: Vec<u8>,
    /// A hash of the code, without its indices.
    pub hash: u64,
    pub is_pinned: bool,
}

impl RunLog {
    /// `order` lists the defined functions as they are written.
    pub fn note_functions(&mut self, program: &Program, order: &[Func]) {
        let places: FxHashMap<Func, u64> = order.iter().copied().zip(0..).collect();
        let owner = |func: Func| {
            let function = program.funcs[func].as_ref();
            function
                .and_then(|it| it.origin.named_after)
                .unwrap_or(func)
        };
        for (func, function) in program.defined() {
            let code = &function.code;
            let written = self.functions.entry(owner(func)).or_default();
            written.hash ^= FxBuildHasher.hash_one(&code.bytes);
            written.is_pinned |= function.is_pinned;
            let bytes = &mut written.bytes;
            bytes.resize(bytes.len() + (code.footprint() - code.size) as usize, 0);
            let mut copied = 0;
            for (offset, hole) in &code.holes {
                bytes.extend(&code.bytes[copied..*offset as usize]);
                copied = *offset as usize;
                let (id, size) = match *hole {
                    Hole::Callee(callee) => {
                        let place = places.get(&callee).copied().unwrap_or(0);
                        (owner(callee).0, size::unsigned(place))
                    }
                    _ => (0, hole.size(&program.env)),
                };
                bytes.extend(id.to_le_bytes().into_iter().cycle().take(size as usize));
            }
            bytes.extend(&code.bytes[copied..]);
        }
    }

    /// Empty for a function that was removed.
    pub fn bytes(&self, func: Func) -> &[u8] {
        self.functions.get(&func).map_or(&[], |it| &it.bytes)
    }

    pub fn differs(&self, other: &Self, func: Func) -> bool {
        let hash = |log: &Self| log.functions.get(&func).map(|it| it.hash);
        hash(self) != hash(other)
    }
}
