//! Chooses which block parameters are passed on the operand stack, as the result of a wasm `block`
//! or `if`, rather than in a local.

use cranelift_entity::PrimaryMap;

use crate::ir::{Block, Body, Op, Pred, Preds, Value, size, table};

const LOCAL_ACCESS: i64 = size::LOCAL_ACCESS as i64;
/// Bytes of the `drop` that follows a `br_if` with a value.
const DROP: i64 = 1;
const MAX_PARAMS_WEIGHED: usize = 16;
const MAX_COPIES_REMEMBERED: usize = 8;

/// Returns the chosen parameters, sorted: at most one per block.
pub fn choose(body: &Body) -> Vec<Value> {
    let mut chosen = Vec::new();
    if body
        .blocks
        .values()
        .skip(1)
        .all(|data| data.params.is_empty())
    {
        return chosen;
    }
    let mut scale = Scale::new(body);
    for (block, data) in body.blocks.iter() {
        let preds = &scale.preds;
        // A `br_table` would have to pass the value to all its targets.
        let from_switch = || {
            preds
                .of(block)
                .iter()
                .any(|it| matches!(body.terminator_op(it.block), Op::Switch(_)))
        };
        if data.params.is_empty()
            || preds.is_entry(body, block)
            || preds.is_loop_header(block)
            || from_switch()
        {
            continue;
        }
        let params = data.params.iter().enumerate().take(MAX_PARAMS_WEIGHED);
        if let Some((1.., param)) = params
            .map(|(index, &param)| (scale.saving(block, index), param))
            .max()
        {
            scale.rides[param] = true;
            chosen.push(param);
        }
    }
    chosen.sort_unstable();
    chosen
}

/// Estimates the bytes saved by passing a parameter on the operand stack.
struct Scale<'a> {
    body: &'a Body,
    preds: Preds,
    uses: PrimaryMap<Value, u32>,
    homes: PrimaryMap<Value, Block>,
    /// The last block that uses each value: a cheap approximation of its live range.
    last_use: PrimaryMap<Value, Block>,
    rides: PrimaryMap<Value, bool>,
}

impl<'a> Scale<'a> {
    fn new(body: &'a Body) -> Self {
        let mut last_use = table(body.insts.len(), Block::ENTRY);
        let mut uses = table(body.insts.len(), 0);
        for block in body.blocks.keys() {
            body.for_each_use(block, |value| {
                last_use[value] = block;
                uses[value] += 1;
            });
        }
        Self {
            body,
            preds: Preds::new(body),
            uses,
            homes: body.defining_blocks(),
            last_use,
            rides: table(body.insts.len(), false),
        }
    }

    fn saving(&self, block: Block, index: usize) -> i64 {
        let mut copied = Vec::new();
        let on_edges: i64 = (self.preds.of(block).iter())
            .map(|&pred| self.on_edge(pred, self.body[pred].args[index], &mut copied))
            .sum();
        on_edges + self.on_arrival(block, self.body[block].params[index])
    }

    fn on_arrival(&self, block: Block, param: Value) -> i64 {
        let data = &self.body[block];
        let is_used_here = data
            .insts
            .iter()
            .any(|&inst| self.body.args(inst).contains(&param));
        let is_passed_on = || data.edges.iter().any(|edge| edge.args.contains(&param));
        match (self.uses[param], is_used_here) {
            (1, true) => LOCAL_ACCESS,
            (_, true) => 0,
            (1, false) if is_passed_on() => 0,
            _ => -LOCAL_ACCESS,
        }
    }

    /// Bytes saved on one incoming edge. `copied` lists the arguments that earlier edges would copy
    /// to the local anyway, since they can share one copy.
    fn on_edge(&self, pred: Pred, arg: Value, copied: &mut Vec<Value>) -> i64 {
        let (body, target) = (self.body, self.body[pred].target);
        let edges = &body[pred.block].edges;
        let is_fresh = self.uses[arg] == 1
            && self.homes[arg] == pred.block
            && (body[arg].op != Op::Param || self.rides[arg]);
        let needs_copy = body[arg].op.is_constant() || self.last_use[arg] >= target;
        if edges.len() == 1 {
            return if is_fresh || needs_copy {
                LOCAL_ACCESS
            } else {
                -LOCAL_ACCESS
            };
        }
        let is_shared = copied.contains(&arg);
        if needs_copy && copied.len() < MAX_COPIES_REMEMBERED {
            copied.push(arg);
        }
        let may_be_else =
            edges.iter().all(|edge| edge.target > pred.block) && self.preds.of(target).len() == 2;
        match (needs_copy, is_shared) {
            (true, false) if may_be_else => LOCAL_ACCESS,
            (true, false) => LOCAL_ACCESS - DROP,
            (false, _) if is_fresh => -LOCAL_ACCESS,
            _ => -LOCAL_ACCESS - DROP,
        }
    }
}
