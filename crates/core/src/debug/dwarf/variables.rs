//! Locates a variable in the output: from its storage in the input, to the SSA value stored there,
//! to the local or stack entry that now holds that value.

use std::ops::Range;

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

use super::expression::{Expression, Operand, Piece};
use super::index::Variable;
use crate::debug::Module;
use crate::debug::function::{Run, Written};
use crate::ir::trace::{Activation, Bound, Kind, Node, Stack, Storage, Trace};
use crate::ir::{Value, table};

#[derive(Clone, Default)]
pub struct Whereabouts {
    /// Expressions, each with its addresses, in order.
    pub locations: Vec<(Range<u32>, Vec<u8>)>,
    /// The input gives it a location at some instruction that the output still has.
    pub was_located: bool,
    /// As far as we can tell, the output also still computes its value there.
    pub survives: bool,
}

pub struct Locator<'a> {
    function: &'a Written<'a>,
    module: &'a Module<'a>,
    is_computed: PrimaryMap<Value, bool>,
    bindings: Bindings<'a>,
    steps: Range<u32>,
    has_stale_memory: bool,
    scratch: Vec<u8>,
}

impl<'a> Locator<'a> {
    pub fn new(function: &'a Written<'a>, module: &'a Module<'a>) -> Self {
        let body = &function.function.body;
        let mut is_computed = table(body.insts.len(), false);
        for data in body.blocks.values() {
            let values = data.params.iter().chain(&data.insts);
            (values.flat_map(|&it| body.results(it))).for_each(|it| is_computed[it] = true);
        }
        Self {
            function,
            module,
            is_computed,
            bindings: Bindings::new(&function.trace),
            steps: 0..0,
            has_stale_memory: false,
            scratch: Vec::new(),
        }
    }

    pub fn move_to(&mut self, run: &Run, stack: &Stack) {
        self.steps = if run.is_stray {
            0..0
        } else {
            run.steps.clone()
        };
        self.has_stale_memory = stack.has_stale_memory;
        if let Some(place) = run.place {
            self.bindings.move_to(place.node);
        }
    }

    /// Adds where `variable` is during the current run.
    pub fn locate(&mut self, variable: &Variable, activation: &Activation, out: &mut Whereabouts) {
        let location = variable.location(activation.at.loc);
        let Some(expression) = location.filter(|_| !self.steps.is_empty()) else {
            return;
        };
        out.was_located = true;
        let Some(expression) = expression.as_ref().filter(|_| activation.has_bindings) else {
            out.survives = true;
            return;
        };
        let has_moved = |piece: &Piece| piece.is_in_own_frame() && !self.can_read(piece);
        if !expression.pieces.iter().any(has_moved) {
            return self.add(expression, activation.call, out);
        }
        let mut pieces = Vec::new();
        for piece in &expression.pieces {
            let by_value = self.by_value(variable, piece, activation);
            out.survives |= has_moved(piece) && by_value.as_ref().is_none_or(|it| it.1);
            pieces.extend(by_value.map_or_else(|| vec![piece.clone()], |it| it.0));
        }
        self.add(&Expression { pieces }, activation.call, out);
    }

    /// Whether the storage that `piece` reads holds the same value as in the input.
    fn can_read(&self, piece: &Piece) -> bool {
        // A pointer may lead into any caller's frame.
        let may_be_edited = match piece.is_in_own_frame() {
            true => self.function.function.body.frame_is_edited,
            false => self.module.has_edited_frames && !piece.is_static(),
        };
        !piece.is_a_global() && !(piece.reads_memory() && (may_be_edited || self.has_stale_memory))
    }

    /// Describes a piece in the frame by the SSA values that the input stored there. Also returns
    /// whether its address escapes, so that it may have other values too.
    fn by_value(
        &self,
        variable: &Variable,
        piece: &Piece,
        activation: &Activation,
    ) -> Option<(Vec<Piece>, bool)> {
        let bytes = piece.frame_bytes(variable.bytes?)?;
        let frame = self.function.input.stack_frame_at(activation.at.loc)?;
        let mut end = 0;
        let cells = frame.cells_of(&bytes)?.filter(|&cell| {
            let is_taken = cell.offset >= end && self.exists(activation.call, Storage::Cell(cell));
            end = if is_taken { cell.end() } else { end };
            is_taken
        });
        Some((piece.by_value(&bytes, cells), frame.escapes(&bytes)))
    }

    fn exists(&self, call: Node, storage: Storage) -> bool {
        match self.bindings.get(call, storage) {
            Bound::Value(value) => self.is_computed[value],
            other => other != Bound::Gone,
        }
    }

    fn add(&mut self, expression: &Expression, call: Node, out: &mut Whereabouts) {
        let survives = |piece: &Piece| {
            !piece.is_empty() && piece.storages().all(|storage| self.exists(call, storage))
        };
        if !expression.pieces.iter().any(survives) {
            return;
        }
        out.survives = true;

        let mut scratch = std::mem::take(&mut self.scratch);
        let mut step = self.steps.start;
        while step < self.steps.end {
            let mut until = self.steps.end;
            let operand = |storage| match self.bindings.get(call, storage) {
                Bound::Constant(bits) => Some(Operand::Constant(bits)),
                Bound::Value(value) => {
                    let (location, changes) = self.function.debug_map.location(value, step);
                    until = until.min(changes);
                    location.map(Operand::Location)
                }
                Bound::Gone | Bound::Lost => None,
            };
            let wanted = |piece: &Piece| self.can_read(piece);
            scratch.clear();
            let is_found = expression.encode(&mut scratch, wanted, self.module.global, operand);
            let addresses = self.function.addresses(&(step..until));
            match out.locations.last_mut() {
                _ if !is_found || addresses.is_empty() => {}
                Some((last, bytes)) if last.end == addresses.start && *bytes == scratch => {
                    last.end = addresses.end;
                }
                _ => out.locations.push((addresses, scratch.clone())),
            }
            step = until;
        }
        self.scratch = scratch;
    }
}

/// The variable bindings in effect at one trace node. Neighbouring instructions share most, so
/// moving is cheap.
struct Bindings<'a> {
    trace: &'a Trace,
    /// From the root down: each node, its enclosing inlined call, and the binding that it shadows.
    path: Vec<(Node, Node, Option<Bound>)>,
    is_on_path: PrimaryMap<Node, bool>,
    current: FxHashMap<(Node, Storage), Bound>,
}

impl<'a> Bindings<'a> {
    fn new(trace: &'a Trace) -> Self {
        let mut is_on_path = table(trace.nodes.len(), false);
        is_on_path[Node::ROOT] = true;
        Self {
            trace,
            path: vec![(Node::ROOT, Node::ROOT, None)],
            is_on_path,
            current: FxHashMap::default(),
        }
    }

    fn get(&self, call: Node, storage: Storage) -> Bound {
        let bound = self.current.get(&(call, storage));
        bound.copied().unwrap_or(Bound::Gone)
    }

    fn move_to(&mut self, mut node: Node) {
        let mut below = Vec::new();
        while !self.is_on_path[node] {
            below.push(node);
            node = self.trace.nodes[node].parent;
        }
        while let Some((left, call, hidden)) = self.path.pop_if(|last| last.0 != node) {
            self.is_on_path[left] = false;
            if let Kind::Bind { storage, .. } = self.trace.nodes[left].kind {
                (self.current).insert((call, storage), hidden.unwrap_or(Bound::Gone));
            }
        }
        let mut call = self.path[self.path.len() - 1].1;
        for &node in below.iter().rev() {
            let mut hidden = None;
            match self.trace.nodes[node].kind {
                Kind::Bind { storage, to, .. } => hidden = self.current.insert((call, storage), to),
                Kind::Call { .. } => call = node,
                _ => {}
            }
            self.is_on_path[node] = true;
            self.path.push((node, call, hidden));
        }
    }
}
