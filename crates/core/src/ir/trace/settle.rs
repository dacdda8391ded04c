//! Repairs a trace after passes that edited the body without updating it.
//!
//! A variable binding acts as a use of its value by every instruction below its node, but passes
//! don't rewrite it. So it is valid only if the value dominates all those instructions and has not
//! been cloned.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Bound, Common, Kind, Node, Place, Trace};
use crate::ir::{Block, Body, Dominators, Preds, Value, table};

impl Body {
    pub fn settled_trace(&self) -> Option<Trace> {
        let mut trace = Trace::clone(self.trace.as_ref()?);
        let cloned = place_strangers(&mut trace, self);
        if self.blocks.len() > 1 || !cloned.is_empty() {
            unbind_unsound(&mut trace, self, &cloned);
        }
        Some(trace)
    }
}

/// Gives each instruction that has a `loc` but no valid place the inlining chain of the other
/// instructions with that `loc`, and no bindings. Returns the instructions that appear to have been
/// cloned.
fn place_strangers(trace: &mut Trace, body: &Body) -> FxHashSet<Value> {
    let mut cloned = FxHashSet::default();
    let strangers: Vec<Value> = (body.all_insts().map(|(_, inst)| inst))
        .filter(|&inst| trace.place(inst).loc != body[inst].loc)
        .collect();
    if strangers.is_empty() {
        return cloned;
    }
    let mut twins: FxHashMap<u32, Vec<Value>> = FxHashMap::default();
    for inst in body.insts.keys() {
        let twins = twins.entry(trace.place(inst).loc).or_default();
        twins.push(inst);
    }
    twins.remove(&0);
    let mut nodes = FxHashMap::default();
    for inst in strangers {
        let (loc, op) = (body[inst].loc, body[inst].op);
        let twins = twins.get(&loc).map_or(&[][..], Vec::as_slice);
        let kind = std::mem::discriminant(&op);
        let node = *nodes.entry((loc, kind)).or_insert_with(|| {
            let is_alike = |twin: &&Value| std::mem::discriminant(&body[**twin].op) == kind;
            cloned.extend(twins.iter().filter(is_alike));
            node_like(trace, twins, loc)
        });
        trace.set_place(inst, Place { loc, node });
    }
    cloned
}

fn node_like(trace: &mut Trace, twins: &[Value], loc: u32) -> Node {
    let innermost = |&twin: &Value| {
        let activation = trace.stack(trace.place(twin)).activations.pop();
        activation.map(|it| (it.call, it.at))
    };
    let known: Vec<_> = twins.iter().map(innermost).collect();
    let (call, common) = match known.first() {
        Some(&Some(agreed)) if known.iter().all(|&it| it == Some(agreed)) => agreed,
        _ => {
            // A twin that was merged with other code stands for more than `loc`.
            let is_plain =
                |it: &Option<(Node, Common)>| it.is_some_and(|it| it.1 == Common::all(loc));
            let shown = if known.iter().all(is_plain) { loc } else { 0 };
            (
                trace.add(Node::ROOT, Kind::Call { loc: 0 }),
                Common::all(shown),
            )
        }
    };
    trace.add(call, Kind::Merged(common))
}

fn unbind_unsound(trace: &mut Trace, body: &Body, cloned: &FxHashSet<Value>) {
    let dominators = Dominators::new(body, &Preds::new(body));
    let widen = |reach: &mut Option<Block>, block: Block| {
        *reach = Some(reach.map_or(block, |known| dominators.common(known, block)));
    };
    // For each node, the nearest common dominator of all the instructions below it.
    let mut reach = table::<Node, _>(trace.nodes.len(), None);
    let mut is_cloned = table(body.blocks.len(), false);
    for (block, inst) in body.all_insts() {
        widen(&mut reach[trace.place(inst).node], block);
        is_cloned[block] |= cloned.contains(&inst);
    }
    let homes = body.defining_blocks();
    for (node, data) in trace.nodes.iter_mut().rev() {
        let Some(lowest) = reach[node] else {
            continue;
        };
        if let Kind::Bind { to, .. } = &mut data.kind
            && let Bound::Value(value) = *to
            && (is_cloned[homes[value]] || !dominators.dominates(homes[value], lowest))
        {
            *to = Bound::Lost;
        }
        if !matches!(data.kind, Kind::Merged(_)) {
            widen(&mut reach[data.parent], lowest);
        }
    }
}
