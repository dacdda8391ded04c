//! Merges debug locations: an instruction that replaces several keeps only what their source
//! positions have in common.

use super::{Common, Kind, Node, NodeData, Place, Positions, Precision, SourceFrame, Stack, Trace};
use crate::ir::{Body, Effects, Env, Value, Values};

/// Call when `kept` replaces `gone`, an instruction of the same body.
pub fn merge_tails(body: &mut Body, kept: Value, gone: Value) {
    let locs = [body[kept].loc, body[gone].loc];
    let Some(trace) = &mut body.trace else {
        return;
    };
    let other = match trace.place(gone) {
        place if [trace.place(kept).loc, place.loc] == locs => trace.stack(place),
        _ => Stack::default(),
    };
    narrow(trace, kept, locs[0], &other, false);
}

/// Call when `shared`, a clone of one function, also replaces `other`, which differs only in
/// constants.
pub fn merge_similar(shared: &mut Body, other: &Body) {
    let (Some(mut trace), Some(others)) = (shared.settled_trace(), other.settled_trace()) else {
        return;
    };
    for ((_, inst), (_, twin)) in shared.all_insts().zip(other.all_insts()) {
        let other = others.stack(others.place(twin));
        narrow(&mut trace, inst, shared[inst].loc, &other, false);
    }
    shared.trace = Some(Box::new(trace));
}

/// The trace for `kept` once it replaces the identical function `gone`. `twins` pairs each emitted
/// instruction of `kept` with its counterpart in `gone`.
pub fn merge_equal(
    kept: &Body,
    gone: &Body,
    twins: impl Iterator<Item = (Value, Option<Value>)>,
) -> Option<Trace> {
    let (mut trace, others) = kept.settled_trace().zip(gone.settled_trace())?;
    for (inst, twin) in twins {
        let other = twin.map(|it| others.stack(others.place(it)));
        narrow(
            &mut trace,
            inst,
            kept[inst].loc,
            &other.unwrap_or_default(),
            true,
        );
    }
    Some(trace)
}

/// Call when `outlined` is made from instructions of `host`. It will have many callers, so it gets
/// no source position.
pub fn merge_outlined(outlined: &mut Body, host: &Body) {
    outlined.trace_instead_of(host);
    if let Some(trace) = &mut outlined.trace {
        let node = trace.add(Node::ROOT, Kind::Merged(Common::all(0)));
        let places = outlined
            .insts
            .values()
            .map(|it| Place { loc: it.loc, node });
        trace.places = places.collect();
    }
}

/// Call when `call` replaces the outlined instructions `run`. It takes the merged position of those
/// that may trap, since a backtrace shows it only for them.
pub fn merge_run(env: &Env, body: &mut Body, call: Value, run: &[Value]) {
    let Some(mut trace) = body.trace.take() else {
        return;
    };
    let may_trap = |inst: &Value| {
        body.effects(env, *inst)
            .intersects(Effects::TRAPS | Effects::OUT_OF_BOUNDS)
    };
    let shown: Values = run.iter().copied().filter(may_trap).collect();
    let stack_of = |&inst: &Value| stack_at(&trace, inst, body[inst].loc);
    let first = stack_of(shown.first().unwrap_or(&call));
    let others: Vec<Stack> = shown.iter().skip(1).map(stack_of).collect();
    let loc = body[call].loc;
    narrow_from(&mut trace, call, loc, &first, &first);
    for other in &others {
        narrow(&mut trace, call, loc, other, false);
    }
    body.trace = Some(trace);
}

/// The input's call stack at `inst`. Empty if its `loc` has changed since its place was recorded.
fn stack_at(trace: &Trace, inst: Value, loc: u32) -> Stack {
    match trace.place(inst) {
        place if place.loc == loc => trace.stack(place),
        _ => Stack::default(),
    }
}

/// Merges the call stack `other` into the place of `inst`. With `same_values`, variable bindings
/// are kept if the two have identical source positions.
fn narrow(trace: &mut Trace, inst: Value, loc: u32, other: &Stack, same_values: bool) {
    let own = stack_at(trace, inst, loc);
    let positions = |stack| {
        frames(&*trace.positions, stack)
            .into_iter()
            .map(|it| it.frame.position)
    };
    if !(same_values && positions(&own).eq(positions(other))) {
        narrow_from(trace, inst, loc, &own, other);
    }
}

/// Sets the place of `inst` to the common prefix of the two call stacks, with no variable bindings.
fn narrow_from(trace: &mut Trace, inst: Value, loc: u32, own: &Stack, other: &Stack) {
    let sources = &*trace.positions;
    let (ours, theirs) = (frames(sources, own), frames(sources, other));
    let pairs = ours.iter().zip(&theirs);
    let equal = (pairs.take_while(|(a, b)| a.frame.position == b.frame.position)).count();
    let shared = match (ours.get(equal), theirs.get(equal)) {
        (Some(a), Some(b)) if a.frame.position.has_line_of(b.frame.position) => {
            Some((equal, Precision::Line))
        }
        (Some(a), Some(b)) if a.frame.routine == b.frame.routine => {
            Some((equal, Precision::Function))
        }
        _ => equal.checked_sub(1).map(|last| (last, Precision::Column)),
    };
    let (call, common) = match shared {
        Some((last, precision)) => {
            let frame = &ours[last];
            let activation = own.activations[frame.activation];
            let is_innermost = ours.get(last + 1).is_none_or(|next| next.depth == 1);
            let common = Common {
                loc: activation.at.loc,
                frames: match is_innermost {
                    true => activation.at.frames,
                    false => frame.depth,
                },
                precision: match is_innermost {
                    true => precision.min(activation.at.precision),
                    false => precision,
                },
            };
            (activation.call, common)
        }
        // Nothing in common. If this body is inlined, the call's position is shown.
        None => (Node::ROOT, Common::all(0)),
    };
    // Reuse an equal node: one body may replace thousands, and its trace must not grow with each.
    let old = trace.place(inst).node;
    let node = match trace.nodes[old] {
        NodeData {
            parent,
            kind: Kind::Merged(known),
            ..
        } if (parent, known) == (call, common) => old,
        _ => trace.add(call, Kind::Merged(common)),
    };
    trace.set_place(inst, Place { loc, node });
}

struct Level {
    frame: SourceFrame,
    activation: usize,
    /// The frame's inlining depth within the activation, from 1.
    depth: u16,
}

/// The frames that a backtrace shows, from the outermost.
fn frames(sources: &dyn Positions, stack: &Stack) -> Vec<Level> {
    let levels = stack.activations.iter().enumerate();
    let levels = levels.flat_map(|(activation, it)| {
        (sources.frames(it.at).into_iter().zip(1..)).map(move |(frame, depth)| Level {
            frame,
            activation,
            depth,
        })
    });
    levels.collect()
}
