//! The order of everything.

use inline_opt_config::{HintConflict, Preset, Settings};

use crate::inline::{Inliner, Phase, Steering};
use crate::ir::{Func, Steer, table};
use crate::lift::{self, RareTable};
use crate::module::{self, FuncNames, Input, Links, Shell};
use crate::program::{Function, Program};
use crate::shrink::{self, Usage};
use crate::{Error, Optimized, Options, Report, parallel, simplify};

/// Each turn carries a removed parameter or result one level further along the call graph.
const MAX_SHRINK_TURNS: usize = 3;

pub fn run(wasm: &[u8], settings: &Settings, options: &Options<'_>) -> Result<Optimized, Error> {
    let mut input = module::read(wasm)?;
    let links = input.shell.links();
    let names = FuncNames::new(&input.customs, &links, input.env.funcs.len());
    let mut report = Report {
        code_before: input.code_size,
        ..Report::default()
    };
    report.warnings.extend(input.customs.warnings());
    let steering = Steering::new(settings, &names, &mut input.env)?;
    let program = lift_all(wasm, &mut input, &steering, options)?;
    report.warnings.extend(steering.into_warnings());

    let Input {
        shell, mut customs, ..
    } = input;
    let inliner = Inliner::new(&names, &links, options.decisions);
    let mut job = Job {
        program,
        shell,
        links,
        inliner,
        settings,
        options,
    };
    job.optimize();

    let usage = job.remove_unused();
    let Job {
        program,
        shell,
        inliner,
        ..
    } = job;
    inliner.finish(&mut report);
    customs.apply(settings.names);
    let order = shrink::function_order(&program, &usage);
    let wasm = module::write(program, shell, &customs, &usage, &order, &mut report)?;
    Ok(Optimized { wasm, report })
}

fn lift_all(
    wasm: &[u8],
    input: &mut Input<'_>,
    steering: &Steering<'_>,
    options: &Options<'_>,
) -> Result<Program, Error> {
    let mut env = std::mem::take(&mut input.env);
    let rare = RareTable::new(input.has_shared_memory);
    let cx = lift::Context {
        wasm,
        env: &env,
        canonical: &input.canonical,
        rare: &rare,
    };
    let progress = options.stage("reading", input.bodies.len());
    let bodies = parallel::map(std::mem::take(&mut input.bodies), |(validator, code)| {
        let func = Func(validator.index);
        let mut body = lift::lift(
            &cx,
            func,
            &code,
            validator.into_validator(Default::default()),
        )?;
        body.debug_verify(&env, "lifting");
        input
            .customs
            .annotations
            .apply(func, code.range().start as u32, &mut body);
        steering.mark(&env, func, &mut body);
        progress.advance(1);
        Ok((func, body))
    });
    let bodies = bodies.into_iter().collect::<Result<Vec<_>, Error>>()?;
    env.rare = rare.into_list();
    let mut funcs = table(env.funcs.len(), None);
    for (func, body) in parallel::map(bodies, |(func, body)| {
        (func, simplify::compact(&env, &body))
    }) {
        funcs[func] = Some(Function::new(body));
    }
    Ok(Program { env, funcs })
}

struct Job<'a> {
    program: Program,
    shell: Shell,
    links: Links,
    inliner: Inliner<'a>,
    settings: &'a Settings,
    options: &'a Options<'a>,
}

impl Job<'_> {
    fn optimize(&mut self) {
        let settings = self.settings;
        let own = Phase {
            settings,
            counts_freed: true,
            skips_loops: false,
            obeys_forcing: true,
        };
        match (settings.max_growth, settings.preset) {
            (None, Preset::Size) => self.minimize(own),
            (None, _) => {
                // First what can be decided from a caller and its callee alone.
                self.rounds(
                    Phase {
                        counts_freed: false,
                        ..own
                    },
                    |_| {},
                );
                self.minimize(Phase {
                    skips_loops: true,
                    ..own
                });
            }
            (Some(percent), _) => {
                self.minimize(Phase {
                    settings: &baseline(settings),
                    obeys_forcing: false,
                    ..own
                });
                self.grow(
                    Phase {
                        counts_freed: false,
                        ..own
                    },
                    percent,
                );
            }
        }
    }

    /// Rounds of inlining with the module passes between them.
    fn minimize(&mut self, phase: Phase<'_>) {
        self.shrink();
        self.rounds(phase, Self::shrink);
        if self.settings.preset != Preset::Speed || self.settings.max_growth.is_some() {
            self.remove_unused();
            if shrink::merge_similar(&mut self.program) {
                self.round(phase, phase.settings.rounds);
                self.shrink();
            }
        }
    }

    fn rounds(&mut self, phase: Phase<'_>, between: impl Fn(&mut Self)) {
        for round in 0.. {
            if !self.wants_round(phase, round) {
                break;
            }
            let inlined = self.round(phase, round);
            if inlined {
                between(self);
            } else if round + 1 >= phase.settings.rounds || is_steady(phase.settings, round) {
                break;
            }
        }
    }

    fn round(&mut self, phase: Phase<'_>, round: u32) -> bool {
        self.remove_unused();
        let progress = self
            .options
            .stage("inlining", self.program.defined().count());
        self.inliner
            .bottom_up(&mut self.program, phase, round, &progress)
    }

    /// Spends `percent` of the code on the calls that are worth most.
    fn grow(&mut self, phase: Phase<'_>, percent: f64) {
        self.remove_unused();
        // The share is of the bytes that are certain: indices may turn out shorter than estimated.
        let certain: usize = self
            .program
            .defined()
            .map(|(_, it)| it.code.bytes.len() + it.code.holes.len())
            .sum();
        let ceiling = self
            .program
            .footprint()
            .saturating_add((certain as f64 * percent / 100.0) as u64);
        for round in 0.. {
            if !self.wants_round(phase, round) {
                break;
            }
            let progress = self
                .options
                .stage("ranking", self.program.defined().count());
            let inlined =
                self.inliner
                    .within_budget(&mut self.program, phase, round, ceiling, &progress);
            self.remove_unused();
            if !inlined && round + 1 >= phase.settings.rounds {
                break;
            }
        }
    }

    /// A forced call that a copy has brought along gets its round even after the last one.
    /// `max-depth` ends that, and `converge`: each round's calls are deeper than the last one's.
    fn wants_round(&self, phase: Phase<'_>, round: u32) -> bool {
        let has_forced_call = |function: &Function| {
            let calls = function.code.calls.iter().map(|&call| &function.body[call]);
            calls
                .filter(|call| {
                    call.op
                        .direct_callee()
                        .is_some_and(|callee| self.program.funcs[callee].is_some())
                })
                .any(|call| matches!(call.note.steer, Steer::Always { .. }))
        };
        round < phase.settings.rounds
            || phase.settings.converge
            || (phase.obeys_forcing
                && self
                    .program
                    .defined()
                    .any(|(_, function)| has_forced_call(function)))
    }

    /// The module passes.
    fn shrink(&mut self) {
        let hints = match (self.settings.preset, self.settings.hint_conflict) {
            (Preset::Size, HintConflict::Separate) => HintConflict::KeepFirst,
            (_, hints) => hints,
        };
        for _ in 0..MAX_SHRINK_TURNS {
            let mut usage = self.remove_unused();
            if shrink::merge_duplicates(&mut self.program, &mut self.shell, &usage, hints) {
                self.links = self.shell.links();
                self.program.env.fixed_entries.clear();
                usage = self.remove_unused();
            }
            shrink::learn_constants(&mut self.program, &self.links, &usage);
            let pruned = shrink::prune_signatures(&mut self.program);
            if !pruned
                && !self
                    .program
                    .defined()
                    .any(|(_, function)| function.is_stale)
            {
                break;
            }
        }
    }

    /// Also brings every function's code up to date.
    fn remove_unused(&mut self) -> Usage {
        self.program.refresh(
            &self
                .options
                .stage("simplifying", self.program.defined().count()),
        );
        shrink::remove_unused(&mut self.program, &self.links, self.settings.unused_imports)
    }
}

/// Whether the rounds after `round` have the same values as it has.
fn is_steady(settings: &Settings, round: u32) -> bool {
    let s = settings;
    let lists = [
        &s.threshold,
        &s.call_penalty,
        &s.loop_penalty,
        &s.alloc_cost,
        &s.prim_cost,
        &s.branch_cost,
        &s.indirect_cost,
        &s.branch_factor,
        &s.toplevel_threshold,
        &s.lifting_benefit,
    ];
    lists
        .iter()
        .all(|list| list.values().len() <= round as usize + 1)
}

/// The `size` preset under the user's limits: what `max-growth` is measured from.
fn baseline(settings: &Settings) -> Settings {
    let mut size = Settings::preset(Preset::Size);
    let lowest =
        |own: &inline_opt_config::PerRound| own.values().iter().copied().fold(0.0, f64::min).into();
    size.threshold = lowest(&settings.threshold);
    size.toplevel_threshold = lowest(&settings.toplevel_threshold);
    (size.rounds, size.converge) = (settings.rounds, settings.converge);
    (size.max_depth, size.max_function_size, size.max_locals) = (
        settings.max_depth,
        settings.max_function_size,
        settings.max_locals,
    );
    size
}
