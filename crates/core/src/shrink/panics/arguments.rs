//! Removes the stores that built a panic's arguments in the function's own frame.
//!
//! A store is removed only if every path from it reaches the trap without a load that affects
//! behaviour. Calls, other stores and anything else that may trap are kept, so a run that doesn't
//! panic is unchanged. So are the stores that may wipe a secret, such as those of `zeroize`.

use rustc_hash::FxHashSet;

use crate::analysis::Addresses;
use crate::ir::{Access, Block, Body, Env, Op, Value, table};

/// `panicking` lists, sorted, the blocks whose `unreachable` replaces a panic.
pub fn remove(env: &Env, body: &mut Body, panicking: &[Block], stack_pointer: u32) {
    let Some(frame) = OwnFrame::new(body, stack_pointer) else {
        return;
    };
    // A block is doomed if every path from its start panics without depending on the frame.
    let mut is_doomed = table::<Block, _>(body.blocks.len(), false);
    let (mut needed, mut dead) = (FxHashSet::default(), FxHashSet::default());
    // Loads from the frame whose results are not needed. Marked in bounds, they are dead code.
    let mut harmless = Vec::new();
    'blocks: for (block, data) in body.blocks.iter().rev() {
        let only_panics = match body.terminator_op(block) {
            Op::Unreachable => panicking.binary_search(&block).is_ok(),
            Op::Jump | Op::Branch | Op::Switch(_) => {
                data.edges.iter().all(|it| is_doomed[it.target])
            }
            _ => false,
        };
        if !only_panics {
            continue;
        }
        needed.extend(body.args(body.terminator(block)));
        for edge in &data.edges {
            for (param, &arg) in body[edge.target].params.iter().zip(&edge.args) {
                if needed.contains(param) {
                    needed.insert(arg);
                }
            }
        }
        let wipes = wipes(body, block, &frame);
        for &inst in body.straight(block).iter().rev() {
            match body[inst].op {
                Op::Load(_) if needed.contains(&inst) => continue 'blocks,
                Op::Load(access) if frame.holds(body, inst, access) => harmless.push(inst),
                Op::Store(access) if frame.holds(body, inst, access) => {
                    dead.extend((!wipes.contains(&inst)).then_some(inst))
                }
                Op::GlobalSet(global) if global == stack_pointer => _ = dead.insert(inst),
                // It may trap, so it is kept, and its address is needed.
                Op::Load(_) => needed.extend(body.args(inst)),
                Op::GlobalGet(_) if needed.contains(&inst) => continue 'blocks,
                Op::Int(..) | Op::Numeric(_) | Op::Select | Op::GlobalGet(_) => {
                    if needed.contains(&inst) || body.effects(env, inst).is_observable() {
                        needed.extend(body.args(inst));
                    }
                }
                _ => continue 'blocks,
            }
        }
        is_doomed[block] = true;
    }
    for load in harmless {
        body[load].note.in_bounds = true;
    }
    for data in body.blocks.values_mut() {
        data.insts.retain(|inst| !dead.contains(inst));
    }
}

/// The stores of `block` that may be wipes. Nothing marks a store as volatile after linking, but a wipe
/// fills its bytes with a pattern: a constant whose bytes are all the same, or one that is also stored
/// right beside it.
fn wipes(body: &Body, block: Block, frame: &OwnFrame) -> FxHashSet<Value> {
    let constant_store = |&inst: &Value| {
        let (Op::Store(access), &[address, value]) = (body[inst].op, body.args(inst)) else {
            return None;
        };
        let start = i64::from(frame.addresses[address].offset?) + i64::from(access.offset);
        Some((inst, start, access.bytes(), body.bits(value)?))
    };
    let stores = Vec::from_iter(body.straight(block).iter().filter_map(constant_store));
    let filled = FxHashSet::from_iter(stores.iter().map(|&(_, start, _, bits)| (start, bits)));
    let is_wipe = |&&(_, start, size, bits): &&(Value, i64, u32, u64)| {
        let bytes = &bits.to_le_bytes()[..size as usize];
        let beside = [start - i64::from(size), start + i64::from(size)];
        bytes.iter().all(|&it| it == bytes[0])
            || beside.iter().any(|&it| filled.contains(&(it, bits)))
    };
    stores.iter().filter(is_wipe).map(|it| it.0).collect()
}

struct OwnFrame {
    addresses: Addresses,
    /// For each root of `addresses`, the offset from it at which the caller's frame starts.
    ends: Vec<i64>,
}

impl OwnFrame {
    fn new(body: &Body, stack_pointer: u32) -> Option<Self> {
        let root = |(_, inst): (Block, Value)| match body[inst].op {
            Op::GlobalGet(global) if global == stack_pointer => Some((inst, 0)),
            Op::Frame(frame) => Some((inst, i64::from(body.frames[frame].bytes))),
            _ => None,
        };
        let roots = body.all_insts().filter_map(root).take(Addresses::MAX_ROOTS);
        let (roots, ends): (Vec<Value>, Vec<i64>) = roots.unzip();
        let addresses = Addresses::new(body, &roots)?;
        Some(Self { addresses, ends })
    }

    fn holds(&self, body: &Body, inst: Value, access: Access) -> bool {
        self.addresses[body.args(inst)[0]]
            .exact()
            .is_some_and(|(root, offset)| {
                i64::from(offset) + i64::from(access.offset) + i64::from(access.bytes())
                    <= self.ends[root]
            })
    }
}
