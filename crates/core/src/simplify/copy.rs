//! The forward pass: copies the reachable blocks of a body into a [`Builder`], in topological
//! order.
//!
//! A block is visited after all its forward predecessors, so dead branches are never copied and a
//! block parameter with a single incoming value is never created. To inline a call, the callee is
//! walked with its parameters bound to the arguments; its returns become edges to the rest of the
//! caller.

use cranelift_entity::PrimaryMap;
use smallvec::SmallVec;

use super::builder::Builder;
use super::carry::Carrier;
use super::facts::Condition;
use super::tries::needed_regions;
use crate::ir::{
    Block, BlockData, Body, Callee, Edge, Env, Frame, FrameData, Note, Op, Pred, Region,
    RegionData, RegionKind, Type, Value, Values, Width, size, table,
};
use crate::report::Counts;
use crate::rules::Rule;

/// Transformations to apply during the copy, in addition to simplifying.
#[derive(Default)]
pub struct Plan<'a> {
    /// Calls to replace with the callee's body, sorted.
    pub inline: &'a [(Value, &'a Body)],
    /// The constant that each parameter is known to be, if any.
    pub known_params: &'a [Option<Op>],
    /// The function's results are unused, so the copy returns nothing.
    pub drop_results: bool,
    /// Give up once the copy has more than this many non-constant values.
    pub limit: Option<usize>,
}

pub struct Copied {
    pub body: Body,
    /// Counts of the source operations that the copy reached.
    pub visited: Counts,
    /// How many values the first copy had: what [`Plan::limit`] is compared with.
    pub values: usize,
}

pub fn copy(env: &Env, source: &Body, plan: &Plan<'_>) -> Option<Copied> {
    let mut out = Builder::new(env, source);
    out.carrier = Carrier::new(source, plan.limit.is_some());
    let mut args = Values::new();
    for (index, &param) in source.params().iter().enumerate() {
        let ty = source.ty(param);
        let param = out.body.add_param(Block::ENTRY, ty);
        args.push(match plan.known_params.get(index) {
            Some(&Some(constant)) => out.body.constant(constant, ty),
            _ => param,
        });
    }
    out.body[Block::ENTRY].runs = source[Block::ENTRY].runs;
    Walk::new(&mut out, source, plan, None).run(&args)?;
    out.carrier.finish(&mut out.body);
    let values = out.body.computed_values();
    (plan.limit.is_none_or(|limit| values <= limit)).then_some(Copied {
        body: out.body,
        visited: out.visited,
        values,
    })
}

type Edges = SmallVec<[Pred; 2]>;

/// The call site being inlined.
#[derive(Clone, Copy)]
struct Site {
    note: Note,
    is_tail: bool,
    runs: f32,
    /// The caller's innermost shadow-stack frame that is live at the call, in the new body.
    frame: Frame,
}

struct Walk<'a, 'env> {
    out: &'a mut Builder<'env>,
    source: &'a Body,
    plan: &'a Plan<'a>,
    site: Option<Site>,
    values: PrimaryMap<Value, Option<Value>>,
    uses: PrimaryMap<Value, u32>,
    /// For each source block, the new edges to it, whose target is set when it is visited.
    incoming: PrimaryMap<Block, Edges>,
    /// The new block of each loop header; `PENDING` until it is reached.
    headers: PrimaryMap<Block, Option<Block>>,
    regions: PrimaryMap<Region, Region>,
    needed_regions: PrimaryMap<Region, bool>,
    first_try_var: u32,
    first_frame: u32,
    returns: Edges,
    /// The source's entry frequency, relative to one run of the new body.
    scale: f32,
}

impl<'a, 'env> Walk<'a, 'env> {
    fn new(
        out: &'a mut Builder<'env>,
        source: &'a Body,
        plan: &'a Plan<'a>,
        site: Option<Site>,
    ) -> Self {
        let mut headers = table(source.blocks.len(), None);
        for (block, data) in source.blocks.iter() {
            for edge in data.edges.iter().filter(|edge| edge.target <= block) {
                headers[edge.target] = Some(Block::PENDING);
            }
        }
        let first_try_var = out.body.try_vars.len() as u32;
        out.body.try_vars.extend(&source.try_vars);
        out.body.frame_is_edited |= source.frame_is_edited;
        out.body.moves_stack_pointer |= source.moves_stack_pointer;
        let runs = site.map_or(1.0, |site| site.runs);
        out.carrier.enter(source, site.is_some());
        let walk = Self {
            first_frame: out.body.frames.len() as u32,
            values: table(source.insts.len(), None),
            uses: source.use_counts(),
            incoming: source.blocks.keys().map(|_| Edges::new()).collect(),
            headers,
            regions: table(source.regions.len(), out.body[out.block].region),
            needed_regions: needed_regions(out.env, source),
            first_try_var,
            returns: Edges::new(),
            scale: runs,
            out,
            source,
            plan,
            site,
        };
        for &data in source.frames.values() {
            let parent = walk.frame(data.parent);
            walk.out.body.frames.push(FrameData { parent, ..data });
        }
        walk
    }

    /// Maps a frame of the source to the new body.
    fn frame(&self, old: Frame) -> Frame {
        match old {
            Frame::NONE => self.site.map_or(Frame::NONE, |site| site.frame),
            Frame::ANY => Frame::ANY,
            Frame(index) => Frame(self.first_frame + index),
        }
    }

    /// The innermost frame of the new body that is live during a call of the source.
    fn frame_at(&self, call: Value) -> Frame {
        self.frame(match self.source[call].op {
            Op::Call(_, live) => live,
            // A tail call comes after its function's frames have ended.
            _ => Frame::NONE,
        })
    }

    /// Copies the source. Returns the edges that replace an inlined body's returns, or `None` if
    /// the plan's limit is exceeded.
    fn run(mut self, args: &[Value]) -> Option<Edges> {
        let source = self.source;
        self.bind(source.params().iter().copied(), args);
        for block in source.blocks.keys() {
            if block != Block::ENTRY && !self.enter(block) {
                continue;
            }
            let insts = &mut self.out.body[self.out.block].insts;
            if insts.is_empty() {
                insts.reserve_exact(source[block].insts.len());
            }
            let mut reaches_end = true;
            for &inst in source.straight(block) {
                if self
                    .plan
                    .limit
                    .is_some_and(|limit| self.out.body.computed_values() > limit)
                {
                    return None;
                }
                reaches_end = self.inst(inst);
                if !reaches_end {
                    break;
                }
            }
            if reaches_end {
                self.terminator(block);
            }
        }
        self.out.carrier.leave(source, &self.values, &self.out.body);
        Some(self.returns)
    }

    fn enter(&mut self, block: Block) -> bool {
        let edges = std::mem::take(&mut self.incoming[block]);
        let Some(first) = edges.first() else {
            return false;
        };
        let data = &self.source[block];
        let types: SmallVec<[Type; 8]> = data
            .params
            .iter()
            .map(|&param| self.source.ty(param))
            .collect();
        let is_landing = first.edge > 0 && self.out.body.terminator_op(first.block) == Op::Try;
        let all_params = is_landing || self.headers[block].is_some();
        let values = self.out.join(
            &edges,
            self.regions[data.region],
            data.runs * self.scale,
            &types,
            all_params,
        );
        if let Some(header) = &mut self.headers[block] {
            *header = self.out.block;
        }
        self.bind(data.params.iter().copied(), &values);
        true
    }

    fn bind(&mut self, olds: impl Iterator<Item = Value>, news: &[Value]) {
        olds.zip(news)
            .for_each(|(old, &new)| self.bind_one(old, new));
    }

    fn bind_one(&mut self, old: Value, new: Value) {
        self.values[old] = Some(new);
        let uses = &mut self.out.uses[new];
        *uses = (*uses + self.uses[old]).min(u32::MAX / 2);
    }

    fn value(&mut self, old: Value) -> Value {
        *self.values[old].get_or_insert_with(|| {
            debug_assert!(self.source[old].op.is_constant());
            self.out
                .body
                .constant(self.source[old].op, self.source.ty(old))
        })
    }

    #[inline]
    fn values(&mut self, olds: &[Value]) -> Values {
        // The common lengths skip `collect`, which is slow to set up.
        match *olds {
            [] => Values::new(),
            [a] => Values::from_buf_and_len([self.value(a); 4], 1),
            [a, b] => Values::from_buf_and_len([self.value(a), self.value(b), b, b], 2),
            _ => olds.iter().map(|&old| self.value(old)).collect(),
        }
    }

    /// Copies one instruction. Returns `false` if it is a call that never returns.
    fn inst(&mut self, inst: Value) -> bool {
        let data = &self.source[inst];
        let mut args = self.values(self.source.args(inst));
        self.out.loc = data.loc;
        self.out.carrier.visit(inst, &self.out.body);
        self.out.visited.add(self.out.env, data.op);
        let op = match data.op {
            Op::Call(callee, _) => {
                let types = self.source.result_types(inst);
                let results = self.call(inst, callee, &mut args, &types);
                return results
                    .map(|values| self.bind(self.source.results(inst), &values))
                    .is_some();
            }
            Op::Frame(frame) => {
                let address = self.out.begin_frame(self.frame(frame));
                self.bind_one(inst, address);
                return true;
            }
            Op::TryVarGet(try_var) => Op::TryVarGet(self.first_try_var + try_var),
            Op::TryVarSet(try_var) => Op::TryVarSet(self.first_try_var + try_var),
            op => op,
        };
        if self.source.results(inst).len() > 1 {
            let results = self.emit(op, &args, &self.source.result_types(inst), data.note);
            self.bind(self.source.results(inst), &results);
        } else if let Some(value) = self.out.inst(op, &args, data.ty.as_slice(), data.note)
            && data.ty.is_some()
        {
            self.bind_one(inst, value);
        }
        true
    }

    /// Adds an instruction that never folds, and returns its results.
    fn emit(&mut self, op: Op, args: &[Value], types: &[Type], note: Note) -> Values {
        let inst = self.out.inst(op, args, types, note);
        inst.map_or_else(Values::new, |it| self.out.body.results(it).collect())
    }

    /// Copies or inlines a call. Returns its results, or `None` if it never returns.
    fn call(
        &mut self,
        inst: Value,
        callee: Callee,
        args: &mut Values,
        types: &[Type],
    ) -> Option<Values> {
        let BlockData { region, runs, .. } = self.out.body[self.out.block];
        if let Some(returns) = self.inline(inst, args, false) {
            return (!returns.is_empty())
                .then(|| self.out.join(&returns, region, runs, types, false));
        }
        let (callee, note) = self.resolve(inst, callee, args, true);
        let mut results = self.emit(Op::Call(callee, self.frame_at(inst)), args, types, note);
        let summary = self.out.env.summary(callee);
        if !summary.returns {
            self.out.terminate(Op::Unreachable, &[], Note::default());
            return None;
        }
        // Propagate a constant result, unless that repeats a long encoding at several uses.
        if let (Some(bits), [ty]) = (summary.result, types)
            && (self.uses[inst] <= 1 || size::constant(Op::Const(bits), *ty) <= 3)
        {
            results[0] = self.out.body.constant(Op::Const(bits), *ty);
        }
        Some(results)
    }

    /// Inlines the call if the plan lists it, and returns the edges that replace the callee's
    /// returns.
    fn inline(&mut self, inst: Value, args: &[Value], is_tail: bool) -> Option<Edges> {
        let index = self
            .plan
            .inline
            .binary_search_by_key(&inst, |(site, _)| *site)
            .ok()?;
        let site = Site {
            note: self.source[inst].note,
            is_tail,
            frame: self.frame_at(inst),
            runs: self.out.body[self.out.block].runs,
        };
        for &arg in args {
            self.out.uses[arg] = self.out.uses[arg].saturating_sub(1);
        }
        let plan = Plan {
            drop_results: is_tail && self.plan.drop_results,
            ..Plan::default()
        };
        Walk::new(self.out, self.plan.inline[index].1, &plan, Some(site)).run(args)
    }

    fn note(&self, inst: Value) -> Note {
        let own = self.source[inst].note;
        self.site.map_or(own, |site| own.within(site.note))
    }

    /// The callee and the `Note` for a copied call. Devirtualizes it if the target is known.
    fn resolve(
        &self,
        inst: Value,
        callee: Callee,
        args: &mut Values,
        may_be_direct: bool,
    ) -> (Callee, Note) {
        let (env, note) = (self.out.env, self.note(inst));
        match args
            .last()
            .filter(|_| may_be_direct)
            .and_then(|&last| env.certain_target(callee, self.out.body[last].op))
        {
            Some(func) => {
                args.pop();
                (
                    Callee::Direct(func),
                    Note {
                        steer: note.steer.max(env.funcs[func].steer),
                        ..note
                    },
                )
            }
            None => (callee, note),
        }
    }

    fn terminator(&mut self, block: Block) {
        let source = self.source;
        let inst = source.terminator(block);
        let (data, edges) = (&source[inst], &source[block].edges[..]);
        let mut args = self.values(source.args(inst));
        self.out.loc = data.loc;
        self.out.carrier.visit(inst, &self.out.body);
        self.out.visited.add(self.out.env, data.op);
        match data.op {
            Op::Jump => self.jump(&edges[0]),
            Op::Branch => match self.out.condition(args[0]) {
                Condition::Known(holds) => self.jump(&edges[usize::from(!holds)]),
                Condition::NonZero(value) => self.fork(Op::Branch, &[value], data.note, edges),
                Condition::Zero(value) => {
                    self.fork(
                        Op::Branch,
                        &[value],
                        data.note.flipped(),
                        edges.iter().rev(),
                    );
                }
            },
            Op::Switch(id) => {
                let cases = &source.cases[id as usize];
                let (low, high) = self.out.range(args[0]);
                let default = cases.len() as u64 - 1;
                if low == high || low >= default {
                    let edge = cases[low.min(default) as usize] as usize;
                    let edge =
                        Rule::SwitchKnown.apply(Width::W32, edge, |it| (it + 1) % edges.len());
                    return self.jump(&edges[edge]);
                }
                self.out.body.cases.push(cases.clone());
                let op = Op::Switch(self.out.body.cases.len() as u32 - 1);
                self.fork(op, &args, data.note, edges);
            }
            Op::Try => self.open_try(block),
            Op::Return => self.leave(&args),
            Op::TailCall(callee) => {
                let stays_tail = self.site.is_none_or(|site| site.is_tail);
                if stays_tail && self.inline(inst, &args, true).is_some() {
                    return;
                }
                if stays_tail && !self.plan.drop_results {
                    let (callee, note) =
                        self.resolve(inst, callee, &mut args, self.out.env.has_tail_calls);
                    self.out.terminate(Op::TailCall(callee), &args, note);
                    return;
                }
                let types = &self.out.env.callee_signature(callee).results;
                if let Some(results) = self.call(inst, callee, &mut args, types) {
                    self.leave(&results);
                }
            }
            Op::Rethrow(region) => {
                self.fork(Op::Rethrow(self.regions[region]), &[], data.note, edges)
            }
            op => self.fork(op, &args, data.note, edges),
        }
    }

    fn leave(&mut self, results: &[Value]) {
        if self.site.is_some_and(|site| !site.is_tail) {
            let block = self.out.terminate(Op::Jump, &[], Note::default());
            self.out.body[block]
                .edges
                .push(Edge::new(Block::PENDING, results));
            self.returns.push(Pred { block, edge: 0 });
        } else {
            let results = if self.plan.drop_results { &[] } else { results };
            self.out.terminate(Op::Return, results, Note::default());
        }
    }

    fn open_try(&mut self, block: Block) {
        let source = self.source;
        let edges = &source[block].edges;
        let (outer, inner) = (source[block].region, source[edges[0].target].region);
        let parent = self.regions[outer];
        if !self.needed_regions[inner] {
            self.regions[inner] = parent;
            return self.jump(&edges[0]);
        }
        for region in edges
            .iter()
            .map(|edge| source[edge.target].region)
            .filter(|&it| it != outer)
        {
            let kind = match &source.regions[region].kind {
                RegionKind::Delegate(to) => RegionKind::Delegate(self.regions[*to]),
                kind => kind.clone(),
            };
            self.regions[region] = self.out.body.regions.push(RegionData { parent, kind });
        }
        self.fork(Op::Try, &[], Note::default(), edges);
    }

    fn jump(&mut self, edge: &Edge) {
        self.fork(Op::Jump, &[], Note::default(), [edge]);
    }

    /// Ends the current block, with a copy of each of `edges`.
    fn fork<'e>(
        &mut self,
        op: Op,
        args: &[Value],
        note: Note,
        edges: impl IntoIterator<Item = &'e Edge>,
    ) {
        let block = self.out.terminate(op, args, note);
        for (edge, old) in (0..).zip(edges) {
            let target = self.headers[old.target].unwrap_or(Block::PENDING);
            if target == Block::PENDING {
                self.incoming[old.target].push(Pred { block, edge });
            }
            let args = self.values(&old.args);
            self.out.body[block].edges.push(Edge { target, args });
        }
    }
}
