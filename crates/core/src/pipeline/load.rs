//! Builds a [`Program`] from the input's bytes: parses the module, lifts every function, and
//! applies annotations, inlining rules and the profile.

use cranelift_entity::PrimaryMap;
use inline_opt_config::{Preset, Settings};
use rustc_hash::FxHashSet;

use super::strategy::Strategy;
use crate::frame::Prologue;
use crate::hot;
use crate::inline::{InputCalls, Steering};
use crate::ir::{Body, Callee, Env, Func, Item, Op, opcode, table};
use crate::lift::{self, RareTable};
use crate::module::{self, Customs, Declarations, FuncNames, Input, Links};
use crate::profile::{FuncCounts, ModuleCounts};
use crate::program::{Entries, Function, Program};
use crate::support::fault::OfFunc;
use crate::support::parallel;
use crate::{Error, Options, Report, frame, simplify, stack};

pub struct Loaded<'a> {
    pub program: Program,
    pub declarations: Declarations,
    pub links: Links,
    pub customs: Customs<'a>,
    pub names: FuncNames<'a>,
    /// The global called `__stack_pointer`.
    pub named_stack_pointer: Option<u32>,
    /// Empty unless the report is to list the decisions.
    pub input_calls: InputCalls,
}

/// What a run gives up, because an earlier one passed a limit.
#[derive(Clone, Default)]
pub struct Restraints {
    /// With value numbering, these functions exceeded `max-locals`.
    pub without_numbering: Vec<Func>,
    /// Hot code is minimized like the rest, since sparing it cost more than `max-growth`.
    pub spares_nothing: bool,
}

pub fn load<'a>(
    wasm: &'a [u8],
    settings: &Settings,
    options: &Options<'_>,
    restraints: &Restraints,
    report: &mut Report,
) -> Result<Loaded<'a>, Error> {
    let Input {
        mut env,
        canonical,
        declarations,
        mut customs,
        bodies,
        code_size,
        has_shared_memory,
    } = module::read(wasm)?;
    env.goal = settings.goal;
    report.code_before = code_size;
    customs.read_debug_info(settings, options, &env);
    report.warnings.extend(customs.warnings());
    if Strategy::of(settings) == Strategy::Independent {
        // A fixed size, so that adding functions elsewhere can't change an inlining decision.
        env.func_index_size = 2;
    }
    let links = declarations.links();
    let names = FuncNames::new(&customs, &links, env.funcs.len());
    let steering = Steering::new(settings, &names, &mut env)?;
    let code: Vec<_> = bodies.iter().map(|(_, code)| code).collect();
    let first = (env.funcs.len() - code.len()) as u32;
    let counts = ModuleCounts::load(settings, wasm, &code, first, &names, report)?;
    let spares_hot_code = settings.preset != Preset::Size && !restraints.spares_nothing;
    let hot_count = (counts.as_ref().filter(|_| spares_hot_code)).map_or(f64::INFINITY, |it| {
        hot::hot_count(it.mean, settings.max_growth)
    });

    let progress = options.stage("reading", bodies.len());
    let named_outside_code: FxHashSet<Item> = links
        .exports
        .iter()
        .map(|&(_, item)| item)
        .chain(links.needs.values().flatten().copied())
        .collect();
    let rare = RareTable::new(has_shared_memory);
    let mut funcs: PrimaryMap<Func, Option<Function>> = table(env.funcs.len(), None);
    let mut input_calls = InputCalls::default();
    // In batches to limit memory: a body is several times larger until it is compacted.
    for batch in parallel::batches(bodies, |(_, code)| code.range().len()) {
        let cx = lift::Context {
            wasm,
            env: &env,
            canonical: &canonical,
            rare: &rare,
            recorder: &|func, body| customs.debug.recorder(func, body),
        };
        let lifted = parallel::map_funcs(batch, |(validator, code)| {
            let func = Func(validator.index);
            let (mut body, locals) = lift::lift(
                &cx,
                func,
                &code,
                validator.into_validator(Default::default()),
            )?;
            body.skips_value_numbering = restraints.without_numbering.contains(&func);
            body.debug_verify(&env, "lifting");
            customs.annotations.apply(&mut body);
            steering.mark(&env, func, &mut body);
            let mut function = Lifted {
                func,
                locals,
                prologue: frame::prologue(&body),
                body,
                entries: Entries::default(),
                targets: Vec::new(),
            };
            if let Some(counts) = &counts {
                function.apply(counts.of(func), settings);
                function.body.hot_runs = (hot_count / function.entries.now) as f32;
            }
            Ok(function)
        });
        let mut lifted = lifted.into_iter().collect::<Result<Vec<_>, Error>>()?;
        rare.update(&mut env.rare);
        for Lifted {
            func,
            body,
            targets,
            ..
        } in &mut lifted
        {
            note_features(body, &mut env);
            env.dominant_targets.extend(targets.drain(..));
            if options.decisions {
                let calls = body.numbered_calls();
                input_calls.extend(
                    calls.map(|(_, call, callee, ordinal)| {
                        (body[call].loc, (*func, callee, ordinal))
                    }),
                );
            }
        }
        progress.advance(lifted.len())?;
        let compacted = parallel::map_funcs(lifted, |it| Lifted {
            body: simplify::compact(&env, &it.body),
            ..it
        });
        for Lifted {
            func,
            body,
            locals,
            prologue,
            entries,
            ..
        } in compacted
        {
            let function = funcs[func].insert(Function::new(body));
            (function.origin.locals, function.origin.prologue) = (locals, prologue);
            function.entries = entries;
            // An approximation for the first summaries; `remove_unused` computes it exactly.
            function.is_pinned = named_outside_code.contains(&Item::Func(func));
        }
    }
    steering.finish(report);
    let mut program = Program {
        env,
        funcs,
        is_profiled: counts.is_some(),
        hot_count,
    };
    if let Some(counts) = &counts {
        hot::scale_entries(&mut program, code_size, counts.is_steered);
    }
    let facts = stack::Facts {
        links: &links,
        names: &names,
        global_names: module::global_names(&declarations, &customs),
        producers: customs.producers(),
    };
    report.shadow_stack = stack::recover_frames(&mut program, &facts, settings);
    let named_stack_pointer = facts.named_pointer();
    Ok(Loaded {
        program,
        declarations,
        links,
        customs,
        names,
        named_stack_pointer,
        input_calls,
    })
}

struct Lifted {
    func: Func,
    body: Body,
    locals: u32,
    prologue: Option<Prologue>,
    entries: Entries,
    targets: Vec<(u32, (u32, f32))>,
}

impl OfFunc for Lifted {
    fn func_index(&self) -> u32 {
        self.func.0
    }
}

impl Lifted {
    /// Applies the function's profile counts, or estimates frequencies if it has none.
    fn apply(&mut self, counts: Option<&FuncCounts>, settings: &Settings) {
        if let Some(counts) = counts {
            self.entries = Entries::recorded(counts.entries() as f64);
        }
        match counts.filter(|it| it.entries() > 0) {
            Some(counts) => {
                hot::record_runs(&mut self.body, counts);
                if settings.preset != Preset::Size {
                    hot::add_hints(&mut self.body, counts);
                }
                self.targets = hot::dominant_targets(&self.body, counts);
                self.targets.extend(hot::dominant_cases(&self.body, counts));
            }
            None => hot::estimate_runs(&mut self.body, settings.branch_factor.at(0)),
        }
    }
}

/// Notes which features the input uses, since the optimizer may then emit them elsewhere too.
fn note_features(body: &Body, env: &mut Env) {
    for inst in body.insts.values() {
        match inst.op {
            Op::Numeric(opcode::I32_EXTEND8..=opcode::I64_EXTEND32) => {
                env.has_sign_extension = true
            }
            Op::TailCall(Callee::Direct(_) | Callee::Indirect { .. }) => env.has_tail_calls = true,
            _ => {}
        }
    }
}
