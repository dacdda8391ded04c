//! Finds candidates for outlining: straight-line instruction sequences ("runs") that occur in many
//! places in cold code.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::ir::{Block, Body, Env, Func, Loops, Op, Preds, Type, Value, size};
use crate::program::Program;
use crate::support::{equal_sets, parallel};

/// Caps the work for each instruction.
const MAX_LENGTH: usize = 32;
/// About as many arguments as engines pass in registers.
const MAX_INPUTS: usize = 5;
/// gzip encodes a short or infrequent repeat in fewer bits than a call. Above these two minimums,
/// outlining also reduces the compressed size.
const MIN_BYTES: u32 = 16;
const MIN_SAVING: i64 = 100;

/// Where a run starts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub func: Func,
    pub block: Block,
    pub start: u32,
}

/// One instruction of a run.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Step {
    pub op: Op,
    pub ty: Option<Type>,
    pub operands: SmallVec<[Operand; 3]>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Operand {
    Constant(Op, Type),
    /// A value defined before the run, numbered in order of first use.
    Input(u8, Type),
    Step(u8),
}

#[derive(Clone)]
pub struct Repeat {
    pub steps: Vec<Step>,
    /// The only step whose value is used after the run.
    pub result: Option<usize>,
    /// The occurrences, sorted. They may overlap.
    pub places: Vec<Place>,
}

pub type Inputs = SmallVec<[Value; MAX_INPUTS]>;

impl Place {
    /// The instructions from here up to the block's terminator.
    pub fn insts(self, body: &Body) -> &[Value] {
        &body.straight(self.block)[self.start as usize..]
    }
}

impl Repeat {
    /// The estimated bytes saved by outlining it; `None` if below the minimum.
    pub fn saving(&self, env: &Env) -> Option<i64> {
        saving(&self.steps, self.places.len(), env)
    }
}

/// Extends all runs one instruction at a time, and drops each as soon as it is unique.
pub fn repeats(program: &Program) -> Vec<Repeat> {
    let places = starts(program).map(|it| (it, Inputs::new()));
    let mut work: Vec<(Vec<Step>, Vec<_>)> = vec![(Vec::new(), places.collect())];
    let mut found = Vec::new();
    while let Some((steps, places)) = work.pop() {
        let next_step = |place: Place, inputs: &mut Inputs| {
            let body = &program[place.func].body;
            step(body, place.insts(body).get(..=steps.len())?, inputs)
        };
        let longer = places.into_iter().filter_map(|(place, mut inputs)| {
            Some((next_step(place, &mut inputs)?, (place, inputs)))
        });
        for set in equal_sets(longer) {
            let (first, mut inputs) = set[0].clone();
            let mut steps = steps.clone();
            steps.extend(next_step(first, &mut inputs));
            if saving(&steps, set.len(), &program.env).is_some() {
                found.extend(by_result(program, &steps, set.iter().map(|it| it.0)));
            }
            if steps.len() < MAX_LENGTH {
                work.push((steps, set));
            }
        }
    }
    found
}

/// Where a run may start: in the blocks that a profile shows to be cold. Without one, not in a loop,
/// not in a function that a loop calls, and not in one that is called through a table or from
/// outside, since those calls may be in a loop too.
fn starts(program: &Program) -> impl Iterator<Item = Place> {
    const MIN_LENGTH: usize = 3;
    let is_measured =
        |func: Func| program.hot_count.is_finite() && program[func].entries.recorded.is_some();
    let funcs = program.defined().map(|(func, _)| func).collect();
    let (places, hot): (Vec<_>, Vec<_>) = parallel::map_funcs(funcs, |func| {
        let body = &program[func].body;
        let loops = Loops::new(body, &Preds::new(body));
        let is_open = |&block: &Block| match is_measured(func) {
            true => !body.is_hot(block),
            false => !program[func].is_pinned && loops.depth(block) == 0,
        };
        let mut places = Vec::new();
        for block in body.blocks.keys().filter(is_open) {
            for (start, run) in (0..).zip(body.straight(block).windows(MIN_LENGTH)) {
                if run.iter().all(|&inst| is_plain(body, inst)) {
                    places.push(Place { func, block, start });
                }
            }
        }
        let in_loops = body.direct_calls().filter(|it| loops.depth(it.0) > 0);
        (places, in_loops.map(|it| it.2).collect::<Vec<Func>>())
    })
    .into_iter()
    .unzip();
    let hot: FxHashSet<Func> = hot.into_iter().flatten().collect();
    places
        .into_iter()
        .flatten()
        .filter(move |it| is_measured(it.func) || !hot.contains(&it.func))
}

/// Whether an instruction may be outlined. Calls may not, since they would lose their `always` or
/// `never` marks. Nor may global accesses, since the global may be the stack pointer.
fn is_plain(body: &Body, inst: Value) -> bool {
    match body[inst].op {
        Op::Int(..) | Op::Numeric(_) | Op::Load(_) | Op::Store(_) => true,
        Op::Select => !body.ty(inst).is_reference_type(),
        _ => false,
    }
}

/// Describes the last instruction of `run`, and adds its operands from outside the run to `inputs`.
/// `None` if it can't be outlined.
pub fn step(body: &Body, run: &[Value], inputs: &mut Inputs) -> Option<Step> {
    let (&inst, earlier) = run.split_last().filter(|(it, _)| is_plain(body, **it))?;
    let operand = |&arg: &Value| {
        if body[arg].op.is_constant() {
            return Operand::Constant(body[arg].op, body.ty(arg));
        }
        if let Some(step) = earlier.iter().rposition(|&it| it == arg) {
            return Operand::Step(step as u8);
        }
        let known = inputs.iter().position(|&it| it == arg);
        let input = known.unwrap_or_else(|| {
            inputs.push(arg);
            inputs.len() - 1
        });
        Operand::Input(input as u8, body.ty(arg))
    };
    let operands = body.args(inst).iter().map(operand).collect();
    (inputs.len() <= MAX_INPUTS).then_some(Step {
        op: body[inst].op,
        ty: body[inst].ty,
        operands,
    })
}

/// Groups occurrences by which value is live after the run. Drops those with more than one.
fn by_result(
    program: &Program,
    steps: &[Step],
    places: impl Iterator<Item = Place>,
) -> impl Iterator<Item = Repeat> {
    let mut inner_uses = [0u8; MAX_LENGTH];
    for operand in steps.iter().flat_map(|it| &it.operands) {
        if let Operand::Step(step) = *operand {
            inner_uses[usize::from(step)] += 1;
        }
    }
    let result = move |place: Place| {
        let function = &program[place.func];
        let insts = place.insts(&function.body);
        let mut escaping = (0..steps.len()).filter(|&it| function.uses[insts[it]] > inner_uses[it]);
        let first = escaping.next();
        escaping.next().is_none().then_some(first)
    };
    let sets = equal_sets(places.filter_map(|place| Some((result(place)?, place))));
    sets.into_iter().map(move |places| Repeat {
        steps: steps.to_vec(),
        result: result(places[0]).flatten(),
        places,
    })
}

fn saving(steps: &[Step], places: usize, env: &Env) -> Option<i64> {
    /// The overhead of a new function, with an entry in the type section, which may be new.
    const FUNCTION_BYTES: u32 = size::EMPTY_FUNCTION + 6;
    let (mut bytes, mut inputs, mut used) = (0, 0, 0u64);
    for step in steps {
        bytes += size::operator(env, step.op);
        for operand in &step.operands {
            bytes += match *operand {
                Operand::Constant(op, ty) => size::constant(op, ty),
                Operand::Input(input, _) => {
                    inputs = inputs.max(u32::from(input) + 1);
                    size::LOCAL_ACCESS
                }
                // The first use takes the value from the operand stack, for free.
                Operand::Step(step) => {
                    let is_reused = used & 1 << step != 0;
                    used |= 1 << step;
                    u32::from(is_reused) * size::LOCAL_ACCESS
                }
            };
        }
    }
    let each = i64::from(bytes) - i64::from(size::call(env, inputs));
    let saving = each * places as i64 - i64::from(bytes + FUNCTION_BYTES);
    (bytes >= MIN_BYTES && saving >= MIN_SAVING).then_some(saving)
}
