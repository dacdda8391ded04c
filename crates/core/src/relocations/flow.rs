//! Which of a function's constants and parameters can affect what the program does.
//!
//! A panic's `Location` is often handed down through several calls before it reaches the panic. So an
//! argument of a direct call counts only if the callee needs that parameter.

use fixedbitset::FixedBitSet;

use crate::ir::{Block, Body, Env, Func, Op, Preds, Type, Value, table};

/// An argument that is computed from more values than this counts as needed, which bounds the work.
const MAX_TRACED_VALUES: usize = 32;

#[derive(Clone, Copy)]
pub enum Source {
    Param(u32),
    /// An `i32` constant, or the offset of an access.
    Constant(u32),
}

#[derive(Default)]
pub struct Flow {
    /// What is needed whenever the function runs.
    pub needed: Vec<Source>,
    /// What is needed if a callee needs its parameter with this index.
    pub passed: Vec<(Func, u32, Source)>,
    /// The functions that it calls or refers to.
    pub funcs: Vec<Func>,
}

impl Flow {
    /// `body` must be as lifted: folding would hide which relocation a constant comes from.
    /// Functions below `first_defined` are imports.
    pub fn of(env: &Env, body: &Body, first_defined: Func) -> Self {
        let mut tracer = Tracer::new(body, first_defined);
        let mut flow = Self::default();
        let mut calls = Vec::new();
        for (_, inst) in body.all_insts() {
            let op = body[inst].op;
            if let Op::Load(access) | Op::Store(access) = op {
                flow.needed.push(Source::Constant(access.offset));
            }
            if let Some(callee) = tracer.defined_callee(inst) {
                calls.push((callee, inst));
            } else if !matches!(op, Op::Int(..) | Op::Numeric(_) | Op::Select | Op::Load(_))
                || body.effects(env, inst).is_observable()
            {
                tracer.need(inst, &mut flow.needed);
            }
        }
        for (callee, call) in calls {
            flow.funcs.push(callee);
            for (index, &arg) in (0..).zip(body.args(call)) {
                match tracer.sources(arg) {
                    Some(sources) => (flow.passed).extend(sources.map(|it| (callee, index, it))),
                    None => tracer.need(arg, &mut flow.needed),
                }
            }
        }
        for inst in body.insts.values() {
            if let Op::RefFunc(func) = inst.op {
                flow.funcs.push(func);
            }
        }
        flow
    }

    /// Forgets the constants for which `matters` is false.
    pub fn retain_constants(&mut self, matters: impl Fn(u32) -> bool) {
        let stays = |source: &Source| !matches!(*source, Source::Constant(it) if !matters(it));
        self.needed.retain(stays);
        self.passed.retain(|(_, _, source)| stays(source));
    }
}

struct Tracer<'a> {
    body: &'a Body,
    first_defined: Func,
    preds: Preds,
    /// The block and the index of each block parameter.
    places: cranelift_entity::PrimaryMap<Value, (Block, usize)>,
    is_needed: FixedBitSet,
}

impl<'a> Tracer<'a> {
    fn new(body: &'a Body, first_defined: Func) -> Self {
        let mut places = table(body.insts.len(), (Block::ENTRY, 0));
        for (block, data) in body.blocks.iter() {
            for (index, &param) in data.params.iter().enumerate() {
                places[param] = (block, index);
            }
        }
        Self {
            body,
            first_defined,
            preds: Preds::new(body),
            places,
            is_needed: FixedBitSet::with_capacity(body.insts.len()),
        }
    }

    fn defined_callee(&self, inst: Value) -> Option<Func> {
        (self.body[inst].op.direct_callee()).filter(|&it| it >= self.first_defined)
    }

    /// Adds the values that `value` is computed from to `work`.
    fn push_inputs(&self, value: Value, work: &mut Vec<Value>) {
        if self.body[value].op == Op::Param {
            let (block, index) = self.places[value];
            let edges = self.preds.of(block).iter().map(|&it| &self.body[it]);
            work.extend(edges.filter_map(|edge| edge.args.get(index)));
        } else if self.defined_callee(value).is_none() {
            work.extend(self.body.args(value));
        }
    }

    fn as_source(&self, value: Value) -> Option<Source> {
        match (self.body[value].op, self.places[value]) {
            (Op::Param, (Block::ENTRY, index)) => Some(Source::Param(index as u32)),
            (Op::Const(bits), _) if self.body.ty(value) == Type::I32 => {
                Some(Source::Constant(bits as u32))
            }
            _ => None,
        }
    }

    /// Marks `value` and all that it is computed from, and adds the new sources to `needed`.
    fn need(&mut self, value: Value, needed: &mut Vec<Source>) {
        let mut work = vec![value];
        while let Some(value) = work.pop() {
            if !self.is_needed.put(value.0 as usize) {
                needed.extend(self.as_source(value));
                self.push_inputs(value, &mut work);
            }
        }
    }

    /// The sources of `value` that are not needed anyway. `None` if it would take too long.
    fn sources(&self, value: Value) -> Option<impl Iterator<Item = Source> + use<>> {
        let (mut work, mut seen, mut sources) = (vec![value], Vec::new(), Vec::new());
        while let Some(value) = work.pop() {
            if self.is_needed.contains(value.0 as usize) || seen.contains(&value) {
                continue;
            }
            if seen.len() == MAX_TRACED_VALUES {
                return None;
            }
            seen.push(value);
            sources.extend(self.as_source(value));
            self.push_inputs(value, &mut work);
        }
        Some(sources.into_iter())
    }
}
