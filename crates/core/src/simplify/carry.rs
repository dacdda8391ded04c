//! Carries debug info through a copy: builds the new body's [`Trace`] from the traces of the source
//! body and of the callees inlined into it.

use std::ops::Range;

use cranelift_entity::PrimaryMap;

use crate::ir::trace::{Bound, Kind, Node, Place, Trace};
use crate::ir::{Block, Body, Value, table};

/// Does nothing for a body without a trace.
#[derive(Default)]
pub struct Carrier(Option<Box<Carried>>);

struct Carried {
    trace: Trace,
    /// The debug location to give the instructions now being created.
    current: Place,
    walks: Vec<Walk>,
}

struct Walk {
    source: Trace,
    /// Maps each trace node of the source to its copy, once it has one.
    nodes: PrimaryMap<Node, Option<Node>>,
    /// The nodes created by this walk. Their bindings name source values until `leave` remaps them.
    made: Vec<Range<u32>>,
    visits: PrimaryMap<Value, u8>,
}

impl Carrier {
    /// A trial copy is only measured and then discarded, so it needs no trace.
    pub fn new(source: &Body, is_trial: bool) -> Self {
        let trace = source.trace.as_ref().filter(|_| !is_trial);
        Self(trace.map(|trace| {
            Box::new(Carried {
                trace: Trace::new(&trace.positions),
                current: Place::default(),
                walks: Vec::new(),
            })
        }))
    }

    /// Starts a walk over `source`. If `is_inlined`, it replaces the call that was last visited.
    pub fn enter(&mut self, source: &Body, is_inlined: bool) {
        let Some(copy) = &mut self.0 else {
            return;
        };
        let trace = source.settled_trace().unwrap_or_else(|| {
            let mut source = source.clone();
            source.trace = Some(Box::new(Trace::new(&copy.trace.positions)));
            source.settled_trace().expect("set above")
        });
        let Place { loc, node } = copy.current;
        let mut nodes = table(trace.nodes.len(), None);
        nodes[Node::ROOT] = Some(match is_inlined {
            true => copy.trace.add(node, Kind::Call { loc }),
            false => Node::ROOT,
        });
        copy.walks.push(Walk {
            source: trace,
            nodes,
            made: Vec::new(),
            visits: table(source.insts.len(), 0),
        });
    }

    /// Attributes the instructions added to `out` from now on to the source instruction `inst`.
    #[inline]
    pub fn visit(&mut self, inst: Value, out: &Body) {
        if let Some(copy) = &mut self.0 {
            copy.visit(inst, out);
        }
    }

    /// Ends the walk over `source`. `values` maps its values to those of `out`.
    pub fn leave(&mut self, source: &Body, values: &PrimaryMap<Value, Option<Value>>, out: &Body) {
        let Some(copy) = &mut self.0 else {
            return;
        };
        let walk = copy.walks.pop().expect("a walk that has begun");
        // A block that was walked twice has two sets of values, and only the last is known here.
        let is_repeated = |block: Block| walk.visits[source[block].insts[0]] > 1;
        let homes = (walk.visits.values().any(|&it| it > 1)).then(|| source.defining_blocks());
        for node in walk.made.iter().cloned().flatten() {
            if let Kind::Bind { to, .. } = &mut copy.trace.nodes[Node::from_u32(node)].kind
                && let Bound::Value(old) = *to
            {
                *to = match (&homes, values[old]) {
                    (Some(homes), _) if is_repeated(homes[old]) => Bound::Lost,
                    (_, Some(new)) => Bound::of(out, new),
                    (_, None) => Bound::Gone,
                };
            }
        }
    }

    pub fn finish(self, out: &mut Body) {
        if let Some(mut copy) = self.0 {
            copy.trace.places.resize(out.insts.len(), copy.current);
            out.trace = Some(Box::new(copy.trace));
        }
    }
}

impl Carried {
    fn visit(&mut self, inst: Value, out: &Body) {
        self.trace.places.resize(out.insts.len(), self.current);
        let walk = self.walks.last_mut().expect("a walk that has begun");
        walk.visits[inst] = walk.visits[inst].saturating_add(1);
        let Place { loc, mut node } = walk.source.place(inst);
        let mut missing = Vec::new();
        let mut copied = loop {
            match walk.nodes[node] {
                Some(copied) => break copied,
                None => missing.push(node),
            }
            node = walk.source.nodes[node].parent;
        };
        let first = self.trace.nodes.len() as u32;
        for &node in missing.iter().rev() {
            copied = self.trace.add(copied, walk.source.nodes[node].kind);
            walk.nodes[node] = Some(copied);
        }
        let made = first..self.trace.nodes.len() as u32;
        match walk.made.last_mut() {
            Some(last) if last.end == first => last.end = made.end,
            _ => walk.made.push(made),
        }
        self.current = Place { loc, node: copied };
    }
}
