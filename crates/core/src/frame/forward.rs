//! Store-to-load forwarding for frames, like `mem2reg`: replaces a load whose value is known on
//! every path.
//!
//! Each cell (the byte range of an access) becomes an SSA variable, with the type and extension of
//! the cell's first redundant load.

use cranelift_entity::PrimaryMap;
use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use super::events::{Action, Events, access_of};
use super::pieces::Pieces;
use crate::ir::{Access, Block, Body, Value, Values, Variables, table};

/// Returns whether any load was replaced. Replaced loads are removed from `events`.
pub fn forward(body: &mut Body, events: &mut Events<'_>) -> bool {
    let (redundant, forms) = redundant_loads(body, events);
    if redundant.is_clear() {
        return false;
    }
    let mut rewrite = Rewrite {
        events,
        forms,
        variables: Variables::default(),
        held: FxHashMap::default(),
        replaced: FxHashMap::default(),
    };
    for block in body.blocks.keys() {
        rewrite.block(body, block, &redundant);
    }
    let Rewrite {
        variables,
        replaced,
        ..
    } = rewrite;
    for block in body.blocks.keys() {
        body.map_uses(block, |value| {
            replaced.get(&value).copied().unwrap_or(value)
        });
        events.of[block].retain(|event| !redundant.contains(event.inst.0 as usize));
    }
    variables.resolve(body, |_, _, before| before);
    true
}

/// The transfer function: updates the set of cells whose value is known.
fn advance(events: &Events<'_>, action: &Action, known: &mut FixedBitSet) {
    match *action {
        // Any value will do for bytes that were never written.
        Action::Begin(ref cells) => known.insert_range(cells.clone()),
        Action::Load(cell) => known.insert(cell),
        Action::Store(cell) => {
            for other in events.overlapping(cell) {
                known.set(other, events.cells[cell].covers(events.cells[other]));
            }
        }
        Action::Use {
            ref cells,
            writes: true,
            ..
        } => known.remove_range(cells.clone()),
        Action::Use { .. } => {}
    }
}

/// Returns the set of redundant loads, and each cell's first redundant load, if any.
fn redundant_loads(body: &Body, events: &Events<'_>) -> (FixedBitSet, Vec<Option<Access>>) {
    let mut all = FixedBitSet::with_capacity(events.cells.len());
    all.insert_range(..);
    let mut on_entry: PrimaryMap<Block, FixedBitSet> = table(body.blocks.len(), all.clone());
    let mut redundant = FixedBitSet::with_capacity(body.insts.len());
    let mut forms = vec![None; events.cells.len()];
    let mut known = all;
    let mut is_settled = false;
    while !std::mem::replace(&mut is_settled, true) {
        redundant.clear();
        forms.fill(None);
        for (block, data) in body.blocks.iter() {
            known.clone_from(&on_entry[block]);
            for event in &events.of[block] {
                if let Action::Load(cell) = event.action
                    && known.contains(cell)
                {
                    redundant.insert(event.inst.0 as usize);
                    forms[cell].get_or_insert(access_of(body, event.inst));
                }
                advance(events, &event.action, &mut known);
            }
            for edge in &data.edges {
                is_settled &= edge.target > block || on_entry[edge.target].is_subset(&known);
                on_entry[edge.target].intersect_with(&known);
            }
        }
    }
    (redundant, forms)
}

struct Rewrite<'a> {
    events: &'a Events<'a>,
    forms: Vec<Option<Access>>,
    variables: Variables,
    /// The cells' values so far in this block.
    held: FxHashMap<usize, Value>,
    replaced: FxHashMap<Value, Value>,
}

impl Rewrite<'_> {
    fn block(&mut self, body: &mut Body, block: Block, redundant: &FixedBitSet) {
        let mut events = self.events.of[block].iter().peekable();
        if events.peek().is_none() {
            return;
        }
        self.held.clear();
        let mut insts = Values::new();
        for inst in std::mem::take(&mut body[block].insts) {
            let is_redundant = redundant.contains(inst.0 as usize);
            insts.extend((!is_redundant).then_some(inst));
            while let Some(event) = events.next_if(|event| event.inst == inst) {
                let out = &mut Pieces {
                    body,
                    insts: &mut insts,
                    origin: inst,
                };
                match event.action {
                    Action::Load(cell) if is_redundant => self.replace(out, block, inst, cell),
                    Action::Load(cell) => self.define(out, block, cell, inst, 0),
                    Action::Store(cell) => self.store(out, block, cell, inst),
                    Action::Begin(ref cells) => {
                        for cell in cells.clone() {
                            if let Some(form) = self.forms[cell] {
                                self.hold(block, cell, body.zero(form.ty()));
                            }
                        }
                    }
                    Action::Use { .. } => {}
                }
            }
        }
        body[block].insts = insts;
    }

    fn hold(&mut self, block: Block, cell: usize, value: Value) {
        self.held.insert(cell, value);
        self.variables.write(cell as u32, block, value);
    }

    fn define(
        &mut self,
        out: &mut Pieces<'_>,
        block: Block,
        cell: usize,
        value: Value,
        skipped: u32,
    ) {
        if let Some(form) = self.forms[cell] {
            let value = out.extract(value, skipped, form);
            self.hold(block, cell, value);
        }
    }

    fn store(&mut self, out: &mut Pieces<'_>, block: Block, cell: usize, store: Value) {
        let events = self.events;
        let value = out.body.args(store)[1];
        let value = self.replaced.get(&value).copied().unwrap_or(value);
        for other in events.overlapping(cell) {
            let (outer, inner) = (events.cells[cell], events.cells[other]);
            if outer.covers(inner) {
                self.define(out, block, other, value, inner.offset - outer.offset);
            }
        }
    }

    fn replace(&mut self, out: &mut Pieces<'_>, block: Block, load: Value, cell: usize) {
        let (form, own) = (
            self.forms[cell].expect("it has this load"),
            access_of(out.body, load),
        );
        let held = *(self.held.entry(cell))
            .or_insert_with(|| self.variables.read(out.body, cell as u32, block, form.ty()));
        let value = match own.opcode == form.opcode {
            true => held,
            false => out.extract(held, 0, own),
        };
        self.replaced.insert(load, value);
    }
}
