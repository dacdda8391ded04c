//! The custom sections that attach data to functions and to single instructions.
//!
//! All share one format: for each function, a list of offsets, each with a payload. Offsets count
//! from the function's local declarations, and offset 0 means the function itself.

use std::borrow::Cow;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use wasm_encoder::{CustomSection, Encode};
use wasmparser::{BinaryReader, BinaryReaderError, CustomSectionReader};

use super::indices::Indices;
use crate::ir::{Body, Env, Func, Item, Op, Steer};
use crate::lower::Mark;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Kind {
    BranchHint,
    /// 32 + log2 of an instruction's executions per call of its function.
    Frequency,
    /// Pairs of a function index and a percentage.
    CallTargets,
    Priority,
    /// Binaryen's inlining hint. It is obeyed, but not written to the output.
    Inline,
}

const SECTIONS: [(Kind, &str); 5] = [
    (Kind::BranchHint, "metadata.code.branch_hint"),
    (Kind::Frequency, "metadata.code.instr_freq"),
    (Kind::CallTargets, "metadata.code.call_targets"),
    (Kind::Priority, "metadata.code.compilation_priority"),
    (Kind::Inline, "binaryen.inline"),
];

impl Kind {
    pub fn of_section(name: &str) -> Option<Self> {
        SECTIONS.iter().find(|it| it.1 == name).map(|it| it.0)
    }
}

#[derive(Default)]
pub struct Annotations<'a> {
    payloads: FxHashMap<(Kind, Func, u32), &'a [u8]>,
    /// Where each body starts in the input, in order.
    starts: Vec<(u32, Func)>,
}

/// One function's annotations in the output: kind, offset and payload.
pub type Written = Vec<(Kind, u32, Vec<u8>)>;

impl<'a> Annotations<'a> {
    /// A malformed section is ignored as a whole.
    pub(super) fn read(
        &mut self,
        kind: Kind,
        section: &CustomSectionReader<'a>,
    ) -> Result<(), BinaryReaderError> {
        let mut reader = BinaryReader::new(section.data(), section.data_offset());
        let mut payloads = Vec::new();
        for _ in 0..reader.read_var_u32()? {
            let func = Func(reader.read_var_u32()?);
            for _ in 0..reader.read_var_u32()? {
                let offset = reader.read_var_u32()?;
                let size = reader.read_var_u32()?;
                payloads.push(((kind, func, offset), reader.read_bytes(size as usize)?));
            }
        }
        self.payloads.extend(payloads);
        Ok(())
    }

    pub(super) fn add_body(&mut self, func: Func, start: usize) {
        self.starts.push((start as u32, func));
    }

    /// The function whose body holds this offset of the input, and the offset within it.
    fn locate(&self, loc: u32) -> Option<(Func, u32)> {
        let &(start, func) = self.starts[..self.starts.partition_point(|it| it.0 <= loc)].last()?;
        Some((func, loc - start))
    }

    fn at(&self, kind: Kind, loc: u32) -> Option<&'a [u8]> {
        let (func, offset) = self.locate(loc)?;
        self.payloads.get(&(kind, func, offset)).copied()
    }

    /// Copies each function-level inlining hint into `env`.
    pub(super) fn steer_functions(&self, env: &mut Env) {
        for (func, info) in env.funcs.iter_mut() {
            info.steer =
                steer(self.payloads.get(&(Kind::Inline, func, 0)).copied()).unwrap_or_default();
        }
    }

    /// Annotates a body that was just lifted.
    pub fn apply(&self, body: &mut Body) {
        if self.payloads.is_empty() {
            return;
        }
        for inst in body.insts.values_mut() {
            if inst.op == Op::Branch {
                inst.note.hint = match self.at(Kind::BranchHint, inst.loc) {
                    Some(&[value @ (0 | 1)]) => Some(value == 1),
                    _ => None,
                };
            } else if inst.op.callee().is_some() {
                inst.note.frequency = self
                    .at(Kind::Frequency, inst.loc)
                    .and_then(|payload| payload.first().copied());
                inst.note.steer = steer(self.at(Kind::Inline, inst.loc)).unwrap_or_default();
            }
        }
    }

    /// The annotations of one function, given its marks at their final offsets.
    pub(super) fn rewrite(&self, func: Func, marks: &[(u32, Mark)], indices: &Indices) -> Written {
        let own = [Kind::Priority, Kind::Frequency]
            .into_iter()
            .filter_map(|kind| Some((kind, 0, self.payloads.get(&(kind, func, 0))?.to_vec())));
        let marked = marks.iter().filter_map(|&(offset, mark)| {
            let (kind, payload) = match mark {
                Mark::Hint(hint) => (Kind::BranchHint, vec![hint.likely.into()]),
                Mark::Frequency(frequency) => (Kind::Frequency, vec![frequency]),
                Mark::IndirectCall { loc } => (
                    Kind::CallTargets,
                    renumber_targets(self.at(Kind::CallTargets, loc)?, indices)?,
                ),
            };
            Some((kind, offset, payload))
        });
        own.chain(marked).collect()
    }
}

fn steer(payload: Option<&[u8]>) -> Option<Steer> {
    match payload? {
        [0] => Some(Steer::Never),
        [127] => Some(Steer::FORCED),
        _ => None,
    }
}

/// Renumbers the call targets, and drops those that were removed.
fn renumber_targets(payload: &[u8], indices: &Indices) -> Option<Vec<u8>> {
    let mut reader = BinaryReader::new(payload, 0);
    let mut renumbered = Vec::new();
    while !reader.eof() {
        let (func, percent) = (reader.read_var_u32().ok()?, reader.read_var_u32().ok()?);
        if let Some(index) = indices.get(&Item::Func(Func(func))) {
            index.encode(&mut renumbered);
            percent.encode(&mut renumbered);
        }
    }
    (!renumbered.is_empty()).then_some(renumbered)
}

/// Encodes the annotation sections. `functions` must be sorted by index.
pub(super) fn sections(functions: &[(u32, Written)]) -> Vec<CustomSection<'static>> {
    let mut by_kind: BTreeMap<Kind, (u32, Vec<u8>)> = BTreeMap::new();
    for (index, written) in functions {
        for (kind, _) in SECTIONS {
            let own = || written.iter().filter(|it| it.0 == kind);
            if own().next().is_none() {
                continue;
            }
            let (count, bytes) = by_kind.entry(kind).or_default();
            *count += 1;
            index.encode(bytes);
            own().count().encode(bytes);
            for (_, offset, payload) in own() {
                offset.encode(bytes);
                payload.encode(bytes);
            }
        }
    }
    let section = |(kind, name): (Kind, &'static str)| {
        let (count, entries) = by_kind.remove(&kind)?;
        let mut data = Vec::new();
        count.encode(&mut data);
        data.extend(entries);
        Some(CustomSection {
            name: Cow::Borrowed(name),
            data: Cow::Owned(data),
        })
    };
    SECTIONS.into_iter().filter_map(section).collect()
}
