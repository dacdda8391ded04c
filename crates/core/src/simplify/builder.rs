//! Builds the new body one instruction at a time, with folding and value numbering on the fly.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::carry::Carrier;
use super::contents::Contents;
use super::fact_table::Facts;
use crate::ir::{
    Block, Body, Dominators, Env, IntOp, Note, Op, Pred, Region, Type, Value, Values, Width,
};
use crate::report::Counts;
use crate::rules::Rule;

pub struct Builder<'a> {
    pub env: &'a Env,
    pub body: Body,
    pub block: Block,
    /// The input offset given to new instructions.
    pub loc: u32,
    pub carrier: Carrier,
    pub visited: Counts,
    pub(super) dominators: Dominators,
    pub(super) facts: Facts,
    /// The known contents of memory and globals at the insertion point.
    pub(super) contents: Contents,
    contents_on_exit: SecondaryMap<Block, Contents>,
    /// The value-numbering table: the latest instruction for each expression, and its block.
    numbering: FxHashMap<Computation, (Value, Block)>,
    /// For each integer value, the bits that may be nonzero.
    pub(super) possible: SecondaryMap<Value, u64>,
    /// Each value's use count in the source body. Only for profitability, never for correctness.
    pub uses: SecondaryMap<Value, u32>,
}

/// An operator and its operands, packed so that they hash and compare as one number.
#[derive(PartialEq, Eq, Hash)]
struct Computation([u64; 2]);

impl Computation {
    /// `a < b` and `b > a` give the same.
    fn new(op: Op, args: &[Value]) -> Self {
        let arg = |index: usize| u64::from(args.get(index).map_or(u32::MAX, |it| it.0));
        let (op, a, b) = match op.swapped().filter(|_| args[0] > args[1]) {
            Some(swapped) => (swapped, arg(1), arg(0)),
            None => (op, arg(0), arg(1)),
        };
        const SELECT: u64 = 0x1b;
        let code = match op {
            Op::Int(op, width) => op.opcode(width).into(),
            Op::Numeric(code) => code.into(),
            Op::Select => SELECT,
            Op::Rare(id) => 0x100 + u64::from(id),
            _ => unreachable!("{op:?} is not repeatable"),
        };
        Self([code << 32 | arg(2), a << 32 | b])
    }
}

impl<'a> Builder<'a> {
    pub fn new(env: &'a Env, source: &Body) -> Self {
        let mut body = Body::sized_like(source);
        let mut dominators = Dominators::default();
        dominators.push(std::iter::empty());
        let mut builder = Self {
            env,
            block: body.add_block(Region::ROOT),
            body,
            loc: 0,
            carrier: Carrier::default(),
            visited: Counts::default(),
            dominators,
            facts: Facts::sized_like(source),
            contents: Contents::default(),
            contents_on_exit: SecondaryMap::with_capacity(source.blocks.len()),
            numbering: FxHashMap::default(),
            possible: SecondaryMap::with_default(u64::MAX),
            uses: SecondaryMap::new(),
        };
        builder.numbering.reserve(source.insts.len() / 2);
        builder.possible.resize(source.insts.len());
        builder.uses.resize(source.insts.len());
        builder
    }

    /// Moves the insertion point to the block where `edges` meet, and returns the merged value of
    /// each edge argument. An argument that is the same on all edges needs no block parameter.
    /// `all_params` creates every parameter anyway, as loop headers and landing blocks require.
    pub fn join(
        &mut self,
        edges: &[Pred],
        region: Region,
        runs: f32,
        types: &[Type],
        all_params: bool,
    ) -> Values {
        let first = edges[0];
        let first_args = match types {
            [] => Values::new(),
            _ => Values::from_slice(&self.body[first].args),
        };
        let came_by = self.body.terminator_op(first.block);
        if edges.len() == 1
            && !all_params
            && came_by == Op::Jump
            && self.body[first.block].region == region
        {
            self.block = first.block;
            self.body[first.block].insts.pop();
            self.body[first.block].edges.clear();
            self.contents = std::mem::take(&mut self.contents_on_exit[first.block]);
            return first_args;
        }

        self.block = self.body.add_block(region);
        self.body[self.block].runs = runs;
        self.dominators.push(edges.iter().map(|edge| edge.block));
        let mut values = Values::new();
        for (index, &ty) in types.iter().enumerate() {
            let arg = |&edge: &Pred| self.body[edge].args[index];
            if all_params {
                values.push(self.body.add_param(self.block, ty));
            } else if edges.iter().all(|edge| arg(edge) == first_args[index]) {
                values.push(first_args[index]);
            } else {
                let possible = edges
                    .iter()
                    .fold(0, |bits, edge| bits | self.possible_bits(arg(edge)));
                let param = self.body.add_param(self.block, ty);
                let width = self.width_of(param);
                self.possible[param] =
                    Rule::BitsOfJoin.apply(width, possible, |bits| bits >> 1 & bits);
                values.push(param);
            }
        }
        for &pred in edges {
            let edge = &mut self.body[pred];
            edge.target = self.block;
            let mut differs = values
                .iter()
                .zip(&first_args)
                .map(|(value, arg)| value != arg);
            edge.args.retain(|_| differs.next() == Some(true));
        }

        self.contents = match all_params || came_by == Op::Try {
            true => Contents::default(),
            false => Contents::common(edges.iter().map(|edge| &self.contents_on_exit[edge.block])),
        };
        if edges.len() == 1 {
            self.learn_from_edge(first);
        }
        values
    }

    pub fn terminate(&mut self, op: Op, args: &[Value], note: Note) -> Block {
        self.append(op, args, &[], note);
        self.contents_on_exit[self.block] = std::mem::take(&mut self.contents);
        self.block
    }

    /// Appends an instruction, unless it folds to an existing value. Returns its one result,
    /// or else the instruction, unless that is a store or sets a global.
    pub fn inst(&mut self, op: Op, args: &[Value], results: &[Type], note: Note) -> Option<Value> {
        Some(match op {
            Op::Int(..) | Op::Select if let Some(test) = self.one_comparison(op, args) => test,
            Op::Int(op, width) if op.is_unary() => self.unary(op, width, args[0]),
            Op::Int(op, width) => self.binary(op, width, args[0], args[1]),
            Op::Numeric(code) => self.numeric(code, args, results[0]),
            Op::Select => self.select(args[0], args[1], args[2], results[0]),
            Op::Load(access) => self.load(access, args[0], note),
            Op::GlobalGet(global) => self.global_get(global, results[0]),
            Op::Store(access) => {
                self.store(access, args[0], args[1], note);
                return None;
            }
            Op::GlobalSet(global) => {
                self.global_set(global, args[0]);
                return None;
            }
            Op::Rare(id)
                if self.env.rare[id as usize].effects.is_repeatable()
                    && args.len() <= 3
                    && results.len() == 1 =>
            {
                self.numbered(op, args, results[0])
            }
            _ => {
                let inst = self.append(op, args, results, note);
                self.contents.forget(self.body.effects(self.env, inst));
                inst
            }
        })
    }

    pub(super) fn append(&mut self, op: Op, args: &[Value], results: &[Type], note: Note) -> Value {
        let inst = self.body.append(self.block, op, args, results);
        self.body[inst].note = note;
        self.body[inst].loc = self.loc;
        inst
    }

    /// Value-numbers a pure computation: reuses an equal one that dominates the insertion point.
    pub(super) fn numbered(&mut self, op: Op, args: &[Value], ty: Type) -> Value {
        let key = Computation::new(op, args);
        if let Some(&(value, home)) = self.numbering.get(&key)
            && self.body[value].ty == Some(ty)
            && self.dominators.dominates(home, self.block)
        {
            return value;
        }
        let possible = self.result_bits(op, args);
        let value = self.append(op, args, &[ty], Note::default());
        if let Some(width) = Width::of(ty).filter(|width| possible & width.mask() == 0) {
            // The result is zero, but the instruction may trap, so the sweep decides whether to
            // remove it.
            return self
                .body
                .int(width, Rule::NoBitsIsZero.apply(width, 0, |_| 1));
        }
        self.possible[value] = possible;
        if !self.body.skips_value_numbering {
            self.numbering.insert(key, (value, self.block));
        }
        value
    }

    /// Whether a rewrite that stops using `value` is likely to make it dead.
    pub(super) fn is_single_use(&self, value: Value) -> bool {
        self.uses[value] <= 1
    }

    /// The operands of `value`, if it is this binary operator.
    pub(super) fn operands(&self, value: Value, wanted: IntOp) -> Option<(Value, Value)> {
        match (self.body[value].op, self.body.args(value)) {
            (Op::Int(op, _), &[a, b]) if op == wanted => Some((a, b)),
            _ => None,
        }
    }

    /// The operands of `value`, if it is this binary operator with a constant on the right.
    pub(super) fn with_constant(&self, value: Value, wanted: IntOp) -> Option<(Value, u64)> {
        let (a, b) = self.operands(value, wanted)?;
        Some((a, self.body.bits(b)?))
    }

    /// The operand of `value`, if `value` is a conversion whose opcode is in `codes`.
    pub(super) fn converted(&self, value: Value, codes: &[u8]) -> Option<Value> {
        match self.body[value].op {
            Op::Numeric(code) if codes.contains(&code) => Some(self.body.args(value)[0]),
            _ => None,
        }
    }
}
