//! Copies blocks, and repairs SSA afterwards.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Block, Body, Edge, Pred, Region, Value, Values, Variables};

/// Maps each value of a copied block to its copy.
pub type Copies = FxHashMap<Value, Value>;

/// Remembers which values are copies. It is for bodies without a try.
#[derive(Default)]
pub struct Duplicator {
    originals: FxHashMap<Value, Value>,
}

impl Duplicator {
    /// Adds a block with the parameters of `old`, and nothing else yet.
    pub fn begin(&mut self, body: &mut Body, old: Block, copies: &mut Copies) -> Block {
        let block = body.add_block(Region::ROOT);
        for param in body[old].params.clone() {
            let copy = body.add_param(block, body.ty(param));
            self.originals.insert(copy, param);
            copies.insert(param, copy);
        }
        block
    }

    /// Appends the instructions of `old` to `block`, and gives it edges to the same targets.
    pub fn fill(&mut self, body: &mut Body, old: Block, block: Block, copies: &mut Copies) {
        let copied = |copies: &Copies, values: &[Value]| -> Values {
            (values.iter().map(|it| *copies.get(it).unwrap_or(it))).collect()
        };
        let data = body[old].clone();
        for &inst in &data.insts {
            let (args, types) = (copied(copies, body.args(inst)), body.result_types(inst));
            let copy = body.append(block, body[inst].op, &args, &types);
            (body[copy].note, body[copy].loc) = (body[inst].note, body[inst].loc);
            for (result, new) in body.results(inst).zip(body.results(copy)) {
                self.originals.insert(new, result);
                copies.insert(result, new);
            }
        }
        let edge = |old: &Edge| Edge::new(old.target, &copied(copies, &old.args));
        body[block].edges = data.edges.iter().map(edge).collect();
    }

    /// Gives the `edges` into a block a copy of it to themselves, which runs `runs` times.
    pub fn split_off(&mut self, body: &mut Body, edges: &[Pred], runs: f32) {
        let (old, mut copies) = (body[edges[0]].target, Copies::default());
        let block = self.begin(body, old, &mut copies);
        self.fill(body, old, block, &mut copies);
        body[block].runs = runs;
        body[old].runs = (body[old].runs - runs).max(0.0);
        edges.iter().for_each(|&edge| body[edge].target = block);
    }

    /// Renumbers the blocks. A use in another block gets the value from whichever copy ran last.
    pub fn finish(self, body: &mut Body) {
        body.restore_order();
        let copied: FxHashSet<Value> = self.originals.values().copied().collect();
        let homes = body.defining_blocks();
        let mut variables = Variables::default();
        for block in body.blocks.keys() {
            let results = body[block].insts.iter().flat_map(|&it| body.results(it));
            for value in body[block].params.iter().copied().chain(results) {
                if let Some(original) = self.originals.get(&value).or(copied.get(&value)) {
                    variables.write(original.0, block, value);
                }
            }
            variables.read_uses(body, block, |it| copied.contains(&it) && homes[it] != block);
        }
        variables.resolve(body, |_, _, before| before);
    }
}
