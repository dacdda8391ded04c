//! One fuzz case: a module, the calls to make, and settings. A seed decides all of them.

use std::{fmt, iter};

use clap::ValueEnum;
use fastrand::Rng;

use super::statistics::Counts;
use super::{Args, frames, program, settings, smith, stack};
use crate::fixture::check_thoroughly;
use crate::oracle::shadow_stack::Stack;
use crate::oracle::{Budget, Call, Liberties, Oracle, check_contract};
use crate::{Configuration, Failure, assemble, hints, optimize};

#[derive(ValueEnum, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Generator {
    /// wasm-smith: any instruction, in any arrangement
    Smith,
    /// Call graphs, and code like a compiler's
    Program,
    /// The same with legacy exceptions, run on Node
    Legacy,
    /// Frames on a shadow stack, whose addresses escape in every way
    Frames,
    /// Large frames that are never live together
    Nesting,
    /// Deep recursion: direct, through a table or through the host
    Recursion,
    /// Frames read through a captured address, by code that is outlined or merged
    Captured,
    /// Secrets in frames, overwritten before the frames end
    Wipes,
    /// Imports that catch, and return with the stack pointer too low
    Catches,
    /// A global that only looks like the stack pointer
    Lookalike,
    /// A conservative collector, in a module that rustc did not build
    Collector,
}

/// Each generator, and its share of the cases in percent.
const SHARES: [(Generator, u8); 11] = [
    (Generator::Smith, 22),
    (Generator::Program, 22),
    (Generator::Legacy, 7),
    (Generator::Frames, 25),
    (Generator::Nesting, 4),
    (Generator::Recursion, 5),
    (Generator::Captured, 4),
    (Generator::Wipes, 4),
    (Generator::Catches, 3),
    (Generator::Lookalike, 2),
    (Generator::Collector, 2),
];

#[derive(Clone)]
pub(super) struct Case {
    pub seed: u64,
    pub generator: Generator,
    pub wat: String,
    pub calls: Vec<Call>,
    /// A profile is recorded from this many of the first calls.
    pub training_calls: usize,
    pub configuration: Configuration,
    /// Also optimize on several threads, and twice over.
    pub thorough: bool,
    /// Also run the hint oracle.
    pub checks_hints: bool,
}

impl Generator {
    /// The module that `seed` gives, as text, and calls to make to it.
    pub fn module(self, seed: u64) -> (String, Vec<Call>) {
        self.generate(&mut Rng::with_seed(seed))
    }

    fn generate(self, rng: &mut Rng) -> (String, Vec<Call>) {
        match self {
            Self::Smith => smith::generate(rng),
            Self::Program => program::generate(rng, false),
            Self::Legacy => program::generate(rng, true),
            Self::Frames => frames::generate(rng),
            Self::Nesting => stack::depth::nesting(rng),
            Self::Recursion => stack::depth::recursion(rng),
            Self::Captured => stack::captured::generate(rng),
            Self::Wipes => stack::wipes::generate(rng),
            Self::Catches => stack::catches::generate(rng),
            Self::Lookalike => stack::lookalike::generate(rng),
            Self::Collector => stack::collector::generate(rng),
        }
    }

    fn random(rng: &mut Rng) -> Self {
        let shares = SHARES.iter();
        let lots = shares.flat_map(|&(generator, share)| iter::repeat_n(generator, share.into()));
        rng.choice(lots.collect::<Vec<_>>())
            .expect("there are generators")
    }

    /// Whether its programs are built round a shadow stack, or something like one.
    pub(super) fn has_stack(self) -> bool {
        !matches!(self, Self::Smith | Self::Program | Self::Legacy)
    }
}

impl Case {
    pub(super) fn generate(seed: u64, args: &Args) -> Self {
        let mut rng = Rng::with_seed(seed);
        let drawn = Generator::random(&mut rng);
        let generator = args.generator.unwrap_or(drawn);
        let (mut wat, calls) = generator.generate(&mut rng);
        let checks_hints = rng.u8(..5) == 0 || args.hints;
        let keeps_assumptions = match generator {
            Generator::Collector => false,
            // A module that only happens to look as if it had a shadow stack may break them.
            _ => generator.has_stack() || !seems_to_have_stack(&wat),
        };
        let (shadow_stack, producers) = settings::random_trust(&mut rng, keeps_assumptions);
        if generator.has_stack() {
            wat = wat.replacen("(module\n", &format!("(module\n{producers}\n"), 1);
        }
        Self {
            seed,
            generator,
            wat,
            training_calls: if rng.u8(..3) == 0 { 1 } else { usize::MAX },
            calls,
            configuration: settings::random(&mut rng, generator, checks_hints, shadow_stack),
            thorough: rng.u8(..8) == 0,
            checks_hints,
        }
    }

    pub(super) fn check(&self, oracle: &mut Oracle) -> Result<Counts, Failure> {
        let input = assemble(&self.wat)?;
        // These always end, and each level through the host takes kilobytes of the native stack.
        let budget = match self.generator {
            Generator::Recursion => Budget::Ample,
            _ => Budget::Tight,
        };
        let baseline = match oracle.baseline(&input, &self.calls, budget) {
            Ok(baseline) => baseline,
            // wasm-smith may import what no host can make, such as a non-null struct.
            Err(_) if self.generator == Generator::Smith => {
                let settings = self.configuration.settings_with(&input, || Ok(None))?;
                let output = optimize(&input, &settings, 1)?;
                check_contract(&input, &output.wasm, settings.unused_imports)?;
                return Ok(Counts::of_run(&[], &output.report));
            }
            Err(error) => return Err(error.into()),
        };
        let settings = &(self.configuration).settings_for(oracle, &input, self.training())?;
        let output = optimize(&input, settings, 1)?;
        let liberties = Liberties::of(settings, &output.report);
        oracle.compare(&baseline, &output.wasm, liberties)?;
        if self.thorough {
            check_thoroughly(oracle, &baseline, &input, settings, &output)?;
        }
        let mut counts = Counts::of_run(&baseline.trace.steps, &output.report);
        if self.checks_hints {
            let optimize = |wasm: &[u8]| Ok(optimize(wasm, settings, 1)?.wasm);
            counts.hints = hints::check(oracle, &baseline, liberties.assumes_stack, optimize)?;
        }
        Ok(counts)
    }

    pub(super) fn training(&self) -> &[Call] {
        &self.calls[..self.training_calls.min(self.calls.len())]
    }

    pub(super) fn to_fixture(&self, failure: &Failure) -> String {
        let description = format!("Fuzz case: {self}\n{failure}");
        let mut lines: Vec<_> = description
            .lines()
            .map(|line| format!(";; {line}"))
            .collect();
        lines.push(format!(";;! under {}\n;;! start", self.configuration));
        lines.extend(self.checks_hints.then(|| ";;! hint-oracle".to_owned()));
        lines.extend(self.thorough.then(|| ";;! thorough".to_owned()));
        if self.training().len() < self.calls.len() {
            lines.extend((self.training().iter()).map(|call| format!(";;! train {call}")));
        }
        lines.extend(self.calls.iter().map(|call| format!(";;! call {call}")));
        lines.join("\n") + "\n" + &self.wat
    }
}

fn seems_to_have_stack(wat: &str) -> bool {
    assemble(wat).is_ok_and(|wasm| matches!(Stack::find(&wasm), Ok(Some(_))))
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (generator, seed, configuration) = (self.generator, self.seed, &self.configuration);
        let hints = if self.checks_hints { " --hints" } else { "" };
        write!(
            f,
            "--generator {generator} --seed {seed}{hints}, under `{configuration}`"
        )
    }
}

impl fmt::Display for Generator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let value = self.to_possible_value().expect("no generator is hidden");
        f.pad(value.get_name())
    }
}
