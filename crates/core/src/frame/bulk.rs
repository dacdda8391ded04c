//! Expands a hot `memory.copy` or `memory.fill` of a few bytes into loads and stores.
//!
//! Engines implement those as runtime calls, and store-to-load forwarding can't see through them.

use super::pieces::Pieces;
use crate::ir::{Access, Body, Bulk, Env, IntOp, Type, Value, Values, Width};

const MAX_BYTES: u64 = 64;

/// Returns whether it expanded any.
pub fn expand_bulk(env: &Env, body: &mut Body) -> bool {
    if !body.may_grow || env.memory.shared {
        return false;
    }
    let short = |body: &Body, inst: Value| {
        let kind = env.bulk(body[inst].op)?;
        // Not for length 0, which still checks its bounds.
        let bytes = body
            .bits(body.args(inst)[2])
            .filter(|it| (1..=MAX_BYTES).contains(it))?;
        Some((kind, bytes as u32))
    };
    let mut changed = false;
    for block in body.blocks.keys() {
        if !body.is_hot(block)
            || !body[block]
                .insts
                .iter()
                .any(|&it| short(body, it).is_some())
        {
            continue;
        }
        let mut insts = Values::new();
        for inst in std::mem::take(&mut body[block].insts) {
            match short(body, inst) {
                Some((kind, bytes)) => expand(
                    Pieces {
                        body,
                        insts: &mut insts,
                        origin: inst,
                    },
                    inst,
                    kind,
                    bytes,
                ),
                None => insts.push(inst),
            }
        }
        body[block].insts = insts;
        changed = true;
    }
    changed
}

/// All loads come before the stores, since the two ranges may overlap. The highest part of each goes
/// first, so that a trap comes before anything is written.
fn expand(mut out: Pieces<'_>, inst: Value, kind: Bulk, bytes: u32) {
    let (target, source) = (out.body.args(inst)[0], out.body.args(inst)[1]);
    let (mut parts, mut done) = (Vec::new(), 0);
    while done < bytes {
        let part = 1 << (bytes - done).ilog2().min(3);
        let ty = if part == 8 { Type::I64 } else { Type::I32 };
        parts.push(Access {
            align: 0,
            ..Access::load(ty, part, done)
        });
        done += part;
    }
    parts.reverse();
    let values: Values = (parts.iter().enumerate())
        .map(|(index, &part)| match kind {
            Bulk::Copy => out.load(part, source, index > 0),
            Bulk::Fill => {
                let byte = out.with_constant(IntOp::And, source, 0xff);
                let byte = out.as_int(byte, Width::of(part.ty()).expect("an integer"));
                out.with_constant(IntOp::Mul, byte, u64::MAX / 0xff)
            }
        })
        .collect();
    for (index, (part, value)) in parts.into_iter().zip(values).enumerate() {
        out.store(part.as_store(), target, value, index > 0);
    }
}
