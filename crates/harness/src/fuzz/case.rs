//! One fuzz case: a module, the calls to make, and settings. A seed decides all of them.

use std::fmt;

use fastrand::Rng;

use super::statistics::Counts;
use super::{Args, frames, program, settings, smith};
use crate::fixture::check_thoroughly;
use crate::oracle::shadow_stack::Stack;
use crate::oracle::{Budget, Call, Oracle, check_contract};
use crate::{Configuration, Failure, assemble, hints, optimize};

#[derive(clap::ValueEnum, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Generator {
    /// wasm-smith: any instruction, in any arrangement
    Smith,
    /// Call graphs, and code like a compiler's
    Program,
    /// The same with legacy exceptions, run on Node
    Legacy,
    /// Frames on a shadow stack, whose addresses escape in every way
    Frames,
}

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
        }
    }
}

impl Case {
    pub(super) fn generate(seed: u64, args: &Args) -> Self {
        let mut rng = Rng::with_seed(seed);
        let drawn = match rng.u8(..10) {
            0..3 => Generator::Smith,
            3..6 => Generator::Program,
            6 => Generator::Legacy,
            _ => Generator::Frames,
        };
        let generator = args.generator.unwrap_or(drawn);
        let (wat, calls) = generator.generate(&mut rng);
        let checks_hints = rng.u8(..5) == 0 || args.hints;
        // A module that only happens to look as if it had a shadow stack breaks the assumptions.
        let may_assume = generator == Generator::Frames || !seems_to_have_stack(&wat);
        Self {
            seed,
            generator,
            wat,
            training_calls: if rng.u8(..3) == 0 { 1 } else { usize::MAX },
            calls,
            configuration: settings::random(&mut rng, generator, checks_hints, may_assume),
            thorough: rng.u8(..8) == 0,
            checks_hints,
        }
    }

    pub(super) fn check(&self, oracle: &mut Oracle) -> Result<Counts, Failure> {
        let input = assemble(&self.wat)?;
        let baseline = match oracle.baseline(&input, &self.calls, Budget::Tight) {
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
        oracle.compare(&baseline, &output.wasm, settings)?;
        if self.thorough {
            check_thoroughly(oracle, &baseline, &input, settings, &output)?;
        }
        let mut counts = Counts::of_run(&baseline.trace.steps, &output.report);
        if self.checks_hints {
            let optimize = |wasm: &[u8]| Ok(optimize(wasm, settings, 1)?.wasm);
            counts.hints = hints::check(oracle, &baseline, settings.shadow_stack, optimize)?;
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
        let mut configuration = self.configuration.to_string();
        if configuration.contains(settings::ASSUME_NOTHING) && self.generator != Generator::Frames {
            configuration = configuration.replace(&format!("; {}", settings::ASSUME_NOTHING), "");
            lines.push(format!(";;! with {}", settings::ASSUME_NOTHING));
        }
        lines.push(format!(";;! under {configuration}\n;;! start"));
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
        f.pad(match self {
            Self::Smith => "smith",
            Self::Program => "program",
            Self::Legacy => "legacy",
            Self::Frames => "frames",
        })
    }
}
