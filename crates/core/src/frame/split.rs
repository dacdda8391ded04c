//! Splits a hot load from a frame into pieces that match the narrower stores that wrote its bytes.
//!
//! That lets the stores be forwarded, and avoids a store-forwarding stall in the processor.
//! Splitting is always correct, so a guess at the most recent stores is enough.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::events::{Action, Cell, Events, access_of};
use super::pieces::{Pieces, int_width};
use crate::ir::{Access, Body, IntOp, Op, Type, Value, Values};

/// The pieces of a wide access, as loads with offsets relative to its first byte.
type Parts = SmallVec<[Access; 4]>;

/// The most recent hot stores, in block order: maps (frame, offset) to (type, size).
#[derive(Default)]
struct Written(BTreeMap<(usize, u32), (Type, u32)>);

impl Written {
    fn clear(&mut self, frame: usize, start: u32, end: u32) {
        let near = self.0.range((frame, start.saturating_sub(7))..(frame, end));
        let overlapping = near.filter(|&(&(_, offset), &(_, bytes))| offset + bytes > start);
        for key in overlapping
            .map(|(&key, _)| key)
            .collect::<SmallVec<[_; 8]>>()
        {
            self.0.remove(&key);
        }
    }

    fn store(&mut self, cell: Cell, parts: &[Access]) {
        self.clear(cell.frame, cell.offset, cell.end());
        for part in parts {
            let key = (cell.frame, cell.offset + part.offset);
            self.0.insert(key, (part.ty(), part.bytes()));
        }
    }

    /// Splits `cell` into loads at the stores' boundaries. Also returns whether stores cover all of
    /// it.
    fn parts(&self, cell: Cell) -> (Parts, bool) {
        let (mut parts, mut is_whole) = (Parts::new(), true);
        let mut done = 0;
        while done < cell.bytes {
            let here = cell.offset + done;
            let next = (self.0.range((cell.frame, here)..(cell.frame, cell.end()))).next();
            let part = match next {
                Some((&(_, offset), &(ty, bytes)))
                    if offset == here && done + bytes <= cell.bytes =>
                {
                    Access::load(ty, bytes, done)
                }
                _ => {
                    let later = self
                        .0
                        .range((cell.frame, here + 1)..(cell.frame, cell.end()))
                        .next();
                    let gap = later.map_or(cell.end(), |(&(_, offset), _)| offset) - here;
                    let bytes = 1 << gap.ilog2().min((done | 8).trailing_zeros());
                    is_whole = false;
                    Access::load(if bytes == 8 { Type::I64 } else { Type::I32 }, bytes, done)
                }
            };
            done += part.bytes();
            parts.push(part);
        }
        (parts, is_whole)
    }
}

struct Split {
    parts: Parts,
    values: Values,
    is_whole: bool,
}

/// Tells whether it split any.
pub fn split_loads(body: &mut Body, events: &Events<'_>) -> bool {
    let mut written = Written::default();
    let mut splits: FxHashMap<Value, Split> = FxHashMap::default();
    for block in body.blocks.keys() {
        if !body.is_hot(block) {
            continue;
        }
        let mut listed = events.of[block].iter().peekable();
        let mut insts = Values::new();
        for inst in std::mem::take(&mut body[block].insts) {
            let mut own = None;
            while let Some(event) = listed.next_if(|event| event.inst == inst) {
                match event.action {
                    Action::Load(cell) | Action::Store(cell) => own = Some(events.cells[cell]),
                    Action::Begin(ref cells)
                    | Action::Use {
                        ref cells,
                        writes: true,
                        ..
                    } => {
                        if let Some((first, rest)) = events.cells[cells.clone()].split_first() {
                            let end = rest.last().unwrap_or(first).end();
                            written.clear(first.frame, first.offset, end);
                        }
                    }
                    Action::Use { .. } => {}
                }
            }
            let out = &mut Pieces {
                body,
                insts: &mut insts,
                origin: inst,
            };
            match (out.body[inst].op, own) {
                (Op::Load(load), Some(cell))
                    if !load.is_signed() && load.ty() == int_width(load.ty()).ty() =>
                {
                    let (parts, is_whole) = written.parts(cell);
                    if parts.len() > 1 {
                        let values = load_in_parts(out, inst, &parts);
                        splits.insert(
                            inst,
                            Split {
                                parts,
                                values,
                                is_whole,
                            },
                        );
                    }
                }
                (Op::Store(store), _) => {
                    let whole = [Access::load(store.ty(), store.bytes(), 0)];
                    // Split the store of a split load too. If some pieces are only padding, do so
                    // only within a frame, where the extra stores may turn out dead.
                    let split = splits.get(&out.body.args(inst)[1]).filter(|split| {
                        let bytes: u32 = split.parts.iter().map(|part| part.bytes()).sum();
                        bytes == store.bytes() && (split.is_whole || own.is_some())
                    });
                    if let Some(cell) = own {
                        written.store(cell, split.map_or(&whole, |split| &split.parts));
                    }
                    if let Some(split) = split {
                        store_in_parts(out, inst, split);
                        continue;
                    }
                }
                _ => {}
            }
            insts.push(inst);
        }
        body[block].insts = insts;
    }
    !splits.is_empty()
}

/// Rewrites `load` to combine the loads of `parts`, and returns those.
fn load_in_parts(out: &mut Pieces<'_>, load: Value, parts: &[Access]) -> Values {
    let (wide, base) = (access_of(out.body, load), out.body.args(load)[0]);
    let width = int_width(wide.ty());
    let values: Values = (parts.iter())
        .map(|part| out.load(part.within(wide), base, true))
        .collect();
    let mut shifted: Values = (parts.iter().zip(&values))
        .map(|(part, &value)| {
            let bits = out.as_int(value, width);
            out.with_constant(IntOp::Shl, bits, (part.offset * 8).into())
        })
        .collect();
    let or = Op::Int(IntOp::Or, width);
    let last = shifted.pop().expect("several parts");
    let rest = (shifted.into_iter()).reduce(|a, b| out.make(or, &[a, b], &[width.ty()]));
    out.body[load].op = or;
    out.body
        .set_args(load, &[rest.expect("several parts"), last]);
    values
}

/// Stores the highest part first: if it traps, nothing is written; if not, no other part can trap.
fn store_in_parts(out: &mut Pieces<'_>, store: Value, split: &Split) {
    let (wide, base) = (access_of(out.body, store), out.body.args(store)[0]);
    let mut in_bounds = out.body[store].note.in_bounds;
    for (part, &value) in split.parts.iter().zip(&split.values).rev() {
        out.store(part.within(wide).as_store(), base, value, in_bounds);
        in_bounds = true;
    }
}
