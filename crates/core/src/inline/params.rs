//! How a callee uses its parameters, and what each kind of argument therefore costs when inlined.

use smallvec::SmallVec;

use super::site::Argument;
use crate::ir::{Block, Body, Op, size, table};

const LOCAL_ACCESS: i64 = size::LOCAL_ACCESS as i64;
/// Bytes to add a slot's offset to the frame address. Once inlined, that folds into the offset of
/// each load or store.
const SLOT_ADDRESS_BYTES: i64 = 3;
/// Average bytes saved by store-to-load forwarding, per slot access that inlining exposes.
const SLOT_ACCESS_GAIN: i64 = 3;

#[derive(Clone, Copy, Default)]
pub struct ParamUse {
    count: u32,
    /// Some use is in the entry block, where the argument can still be on the stack.
    is_early: bool,
    /// It is passed to a block parameter, so an argument that is still live needs a copy.
    is_assigned: bool,
    /// How many uses are the address of a load or a store.
    pub accesses: u32,
    /// How often those run in a call, by the blocks' frequencies.
    pub access_runs: f32,
}

pub fn param_uses(body: &Body) -> SmallVec<[ParamUse; 4]> {
    let mut uses = table(body.insts.len(), ParamUse::default());
    for (block, data) in body.blocks.iter() {
        body.for_each_use(block, |value| {
            uses[value].count += 1;
            uses[value].is_early |= block == Block::ENTRY;
        });
        for &inst in &data.insts {
            if let Op::Load(_) | Op::Store(_) = body[inst].op {
                let address = &mut uses[body.args(inst)[0]];
                address.accesses += 1;
                address.access_runs += data.runs;
            }
        }
        data.edges
            .iter()
            .flat_map(|edge| &edge.args)
            .for_each(|&arg| uses[arg].is_assigned = true);
    }
    body.params().iter().map(|&param| uses[param]).collect()
}

/// The change in bytes from binding an argument in the inlined body instead of pushing it for a
/// call.
pub fn passing_cost(arg: Argument, param: ParamUse) -> i64 {
    match arg {
        Argument::Constant(_) => 0,
        Argument::Slot if param.accesses == param.count => {
            -LOCAL_ACCESS - SLOT_ADDRESS_BYTES - i64::from(param.accesses) * SLOT_ACCESS_GAIN
        }
        Argument::Slot => 0,
        Argument::Local if param.is_assigned => 0,
        Argument::Local => -LOCAL_ACCESS,
        Argument::Temporary => match param {
            ParamUse { count: 0, .. }
            | ParamUse {
                count: 1,
                is_early: true,
                is_assigned: false,
                ..
            } => -LOCAL_ACCESS,
            ParamUse { is_early: true, .. } => 0,
            _ => LOCAL_ACCESS,
        },
    }
}

/// For each parameter, whether it reaches a branch condition or the result through pure arithmetic.
pub fn decisive_params(body: &Body) -> Vec<bool> {
    let mut decisive = table(body.insts.len(), false);
    for (block, data) in body.blocks.iter().rev() {
        for edge in data.edges.iter().filter(|edge| edge.target > block) {
            for (&param, &arg) in body[edge.target].params.iter().zip(&edge.args) {
                decisive[arg] |= decisive[param];
            }
        }
        for &inst in data.insts.iter().rev() {
            let passes_on = match body[inst].op {
                Op::Branch | Op::Switch(_) | Op::Return => true,
                Op::Int(..) | Op::Numeric(_) | Op::Select => decisive[inst],
                _ => false,
            };
            body.args(inst)
                .iter()
                .for_each(|&arg| decisive[arg] |= passes_on);
        }
    }
    body.params().iter().map(|&param| decisive[param]).collect()
}
