//! The order of everything.

use inline_opt_config::Settings;

use crate::analysis::CallGraph;
use crate::census::Census;
use crate::hot::{self, Terms};
use crate::inline::{Inliner, Phase, Record};
use crate::ir::{Func, Steer};
use crate::load::{Loaded, load};
use crate::module::{self, Links, Shell};
use crate::program::{Function, Program};
use crate::shrink::{self, Conflicts, Usage};
use crate::strategy::{Strategy, baseline, listed_rounds};
use crate::{Error, Optimized, Options, Pass, Report, limits};

const NO_CEILING: i64 = u32::MAX as i64;

pub fn run(wasm: &[u8], settings: &Settings, options: &Options<'_>) -> Result<Optimized, Error> {
    if !(settings.converge && Strategy::of(settings) == Strategy::Size) {
        return run_once(wasm, settings, options, &[]);
    }
    // Only the written module shows whether a round has paid, so each count of rounds is tried in full.
    let mut fixed = settings.clone();
    (fixed.converge, fixed.rounds) = (false, 0);
    let mut best = run_once(wasm, &fixed, options, &[])?;
    let mut inlined = best.report.calls_inlined;
    let asked = settings.rounds.max(listed_rounds(settings));
    let mut is_settled = false;
    while !is_settled || fixed.rounds < asked {
        // Once a round adds nothing, one run stands for all the counts up to the one asked for.
        fixed.rounds = if is_settled {
            asked
        } else {
            fixed.rounds.saturating_add(1)
        };
        let next = run_once(wasm, &fixed, options, &[])?;
        is_settled = std::mem::replace(&mut inlined, next.report.calls_inlined) >= inlined;
        if (next.report.code_after, next.wasm.len()) <= (best.report.code_after, best.wasm.len()) {
            best = next;
        }
    }
    Ok(best)
}

/// The functions in `frugal` are to reuse no values.
fn run_once(
    wasm: &[u8],
    settings: &Settings,
    options: &Options<'_>,
    frugal: &[Func],
) -> Result<Optimized, Error> {
    let mut report = Report::default();
    let Loaded {
        program,
        shell,
        links,
        mut customs,
        names,
        input_calls,
    } = load(wasm, settings, options, frugal, &mut report)?;
    let mut record = Record::new(&names, options.decisions.then_some(&input_calls));
    record.verdicts = options.traces.then(Vec::new);
    let inliner = Inliner::new(record, &links);
    let mut job = Job {
        program,
        shell,
        links,
        inliner,
        conflicts: Conflicts::new(settings),
        settings,
        options,
    };
    job.optimize();
    job.lower_features();

    let usage = job.refresh();
    let Job {
        program,
        shell,
        inliner,
        conflicts,
        ..
    } = job;
    let crowded = limits::past_max_locals(&program, settings);
    if frugal.is_empty() && !crowded.is_empty() {
        drop((program, shell));
        return run_once(wasm, settings, options, &crowded);
    }
    limits::check(&program, &names, &crowded, settings, &mut report)?;
    inliner.record.finish(&mut report);
    if options.decisions {
        report.hint_conflicts = conflicts.list(&names);
    }
    customs.apply(settings.names);
    customs.restrict_features(settings.allowed_features());
    let order = shrink::function_order(&program, &usage);
    if options.traces {
        report.trace.note_functions(&program, &order);
    }
    let census = (options.decisions).then(|| (Census::new(&program, &usage, &order), wasm));
    let mut optimized = module::write(program, shell, &customs, &usage, &order, settings, report)?;
    if let Some((census, input)) = census {
        optimized.report.functions = census.list(&names, input, &optimized.wasm);
    }
    Ok(optimized)
}

struct Job<'a> {
    program: Program,
    shell: Shell,
    links: Links,
    inliner: Inliner<'a>,
    conflicts: Conflicts,
    settings: &'a Settings,
    options: &'a Options<'a>,
}

impl Job<'_> {
    fn optimize(&mut self) {
        let (settings, baseline) = (self.settings, &baseline(self.settings));
        match Strategy::of(settings) {
            Strategy::Size => {
                self.minimize(Phase::new(Pass::Size, settings));
                self.share_code(Phase::new(Pass::Size, settings));
            }
            Strategy::Independent => {
                self.estimate_runs();
                self.rounds(Phase::new(Pass::Independent, settings), |job, phase| {
                    let usage = job.refresh();
                    shrink::learn_tables(&mut job.program, &job.links, &usage);
                    job.refresh();
                    job.inline(phase) | job.sharpen(phase, None, NO_CEILING)
                });
                // Sharing code costs speed, and there is no cap to spend the bytes under.
                self.minimize(Phase {
                    skips_loops: true,
                    ..Phase::new(Pass::Baseline, baseline)
                });
            }
            Strategy::Budget(percent) => {
                let first = Phase {
                    obeys_forcing: false,
                    ..Phase::new(Pass::Baseline, baseline)
                };
                self.minimize(first);
                self.share_code(first);
                self.grow(Phase::new(Pass::Budget, settings), percent);
            }
        }
    }

    fn lower_features(&mut self) {
        if let Some(allowed) = self.settings.allowed_features() {
            self.refresh();
            crate::features::lower_features(&mut self.program, &mut self.shell, allowed);
        }
    }

    /// Rounds of inlining, with the module passes before each and after the last.
    fn minimize(&mut self, phase: Phase<'_>) {
        self.rounds(phase, |job, phase| {
            let changed = job.shrink();
            job.inline(phase) || changed
        });
        self.shrink();
    }

    /// Lets similar functions, and repeated runs of instructions, share their code.
    fn share_code(&mut self, phase: Phase<'_>) {
        if self.options.shares_no_code {
            return;
        }
        let max_locals = phase.settings.max_locals;
        self.refresh();
        let shared = shrink::merge_similar(&mut self.program, max_locals, &mut self.conflicts);
        if shared && phase.settings.rounds > 0 {
            // The functions that now only pass constants on may be worth inlining.
            self.refresh();
            self.inline(Phase {
                round: phase.settings.rounds,
                ..phase
            });
        }
        self.refresh();
        shrink::outline(&mut self.program, max_locals);
    }

    /// Spends `percent` of the code on what is worth most.
    fn grow(&mut self, phase: Phase<'_>, percent: Option<f64>) {
        self.refresh();
        self.estimate_runs();
        // The share is of the bytes that are certain: indices may turn out shorter than estimated.
        let codes = self.program.defined().map(|(_, it)| &it.code);
        let certain: usize = codes.map(|it| it.bytes.len() + it.holes.len()).sum();
        let ceiling = percent.map_or(NO_CEILING, |percent| {
            self.program.footprint() + i64::from((certain as f64 * percent / 100.0) as u32)
        });
        self.rounds(phase, |job, phase| {
            job.refresh();
            let progress = job.options.stage("ranking", job.program.defined().count());
            let spent = (job.inliner).within_budget(&mut job.program, phase, ceiling, &progress);
            spent.has_inlined | job.sharpen(phase, Some(spent.price), ceiling)
        });
    }

    fn estimate_runs(&mut self) {
        if !self.program.is_profiled {
            for function in self.program.funcs.values_mut().flatten() {
                hot::estimate_runs(&mut function.body, self.settings.branch_factor.at(0));
            }
        }
    }

    /// The edits to hot code other than inlining; tells whether there were any.
    fn sharpen(&mut self, phase: Phase<'_>, price: Option<f64>, ceiling: i64) -> bool {
        if phase.only_forced {
            return false;
        }
        self.refresh();
        let graph = CallGraph::new(&self.program);
        hot::count_entries(&mut self.program, &graph);
        let terms = Terms {
            settings: phase.settings,
            round: phase.round,
            price,
            bytes: ceiling - self.program.footprint(),
        };
        hot::sharpen(&mut self.program, &graph, terms)
    }

    /// Runs `round`, which tells whether another one could achieve more.
    ///
    /// Forced calls that a copy has brought along get rounds of their own after the last one.
    /// `max-depth` ends those, and `converge`: a copy's calls are deeper than the call it replaces.
    fn rounds(&mut self, phase: Phase<'_>, round: impl Fn(&mut Self, Phase<'_>) -> bool) {
        let settings = phase.settings;
        let mut next = 0;
        while next < settings.rounds || settings.converge {
            let goes_on = round(
                self,
                Phase {
                    round: next,
                    ..phase
                },
            );
            next += 1;
            if !goes_on && next >= listed_rounds(settings) {
                break;
            }
        }
        while phase.obeys_forcing
            && self
                .program
                .defined()
                .any(|(_, function)| self.has_forced_call(function))
        {
            let before = self.inliner.record.inlined;
            round(
                self,
                Phase {
                    round: next,
                    only_forced: true,
                    ..phase
                },
            );
            next += 1;
            if self.inliner.record.inlined == before {
                break;
            }
        }
    }

    fn has_forced_call(&self, function: &Function) -> bool {
        let has_body = |callee: Func| self.program.funcs[callee].is_some();
        let mut calls = function.code.calls.iter().map(|&call| &function.body[call]);
        calls.any(|call| {
            matches!(call.note.steer, Steer::Always { .. })
                && call.op.direct_callee().is_some_and(has_body)
        })
    }

    fn inline(&mut self, phase: Phase<'_>) -> bool {
        let progress = self
            .options
            .stage("inlining", self.program.defined().count());
        self.inliner.bottom_up(&mut self.program, phase, &progress)
    }

    /// The module passes; tells whether they changed anything. The functions that they edit are left stale.
    fn shrink(&mut self) -> bool {
        let mut usage = self.refresh();
        if shrink::merge_duplicates(
            &mut self.program,
            &mut self.shell,
            &usage,
            &mut self.conflicts,
        ) {
            self.links = self.shell.links();
            usage = self.refresh();
        }
        shrink::learn_globals(&mut self.program, &self.links);
        if shrink::learn_tables(&mut self.program, &self.links, &usage) {
            // The calls that become direct are candidates in this very round.
            self.refresh();
        }
        shrink::prune_signatures(&mut self.program);
        self.program
            .defined()
            .any(|(_, function)| function.is_stale)
    }

    /// Brings every function's code up to date, and removes the unused ones.
    fn refresh(&mut self) -> Usage {
        self.program.refresh(
            &self
                .options
                .stage("simplifying", self.program.defined().count()),
        );
        shrink::remove_unused(&mut self.program, &self.links, self.settings.unused_imports)
    }
}
