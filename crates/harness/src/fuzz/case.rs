//! One fuzz case: a module, the calls to make, and settings. A seed decides all of them.

use std::fmt;

use fastrand::Rng;

use super::statistics::Counts;
use super::{Args, program, settings, smith};
use crate::fixture::check_thoroughly;
use crate::oracle::{Budget, Call, Oracle, check_contract};
use crate::{Configuration, Failure, FailureKind, hints, optimize};

#[derive(clap::ValueEnum, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Generator {
    /// wasm-smith: any instruction, in any arrangement
    Smith,
    /// Call graphs, and code like a compiler's
    Program,
    /// The same with legacy exceptions, run on Node
    Legacy,
}

#[derive(Clone)]
pub(super) struct Case {
    pub seed: u64,
    pub generator: Generator,
    pub wat: String,
    pub calls: Vec<Call>,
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
        }
    }
}

impl Case {
    pub(super) fn generate(seed: u64, args: &Args) -> Self {
        let mut rng = Rng::with_seed(seed);
        let drawn = match rng.u8(..10) {
            0..4 => Generator::Smith,
            4..8 => Generator::Program,
            _ => Generator::Legacy,
        };
        let generator = args.generator.unwrap_or(drawn);
        let (wat, calls) = generator.generate(&mut rng);
        let checks_hints = rng.u8(..5) == 0 || args.hints;
        Self {
            seed,
            generator,
            wat,
            calls,
            configuration: settings::random(&mut rng, generator, checks_hints),
            thorough: rng.u8(..8) == 0,
            checks_hints,
        }
    }

    pub(super) fn check(&self, oracle: &mut Oracle) -> Result<Counts, Failure> {
        let input =
            wat::parse_str(&self.wat).map_err(|error| FailureKind::Harness.because(error))?;
        let settings = &self.configuration.settings;
        let output = optimize(&input, settings, 1)?;
        let baseline = match oracle.baseline(&input, &self.calls, Budget::Tight) {
            Ok(baseline) => baseline,
            // wasm-smith may import what no host can make, such as a non-null struct.
            Err(_) if self.generator == Generator::Smith => {
                check_contract(&input, &output.wasm, settings.unused_imports)?;
                return Ok(Counts::of_run(&[], &output.report));
            }
            Err(error) => return Err(error.into()),
        };
        oracle.compare(&baseline, &output.wasm, settings.unused_imports)?;
        if self.thorough {
            check_thoroughly(oracle, &baseline, &input, &self.configuration, &output)?;
        }
        let mut counts = Counts::of_run(&baseline.trace.steps, &output.report);
        if self.checks_hints {
            let optimize = |wasm: &[u8]| Ok(optimize(wasm, settings, 1)?.wasm);
            counts.hints = hints::check(oracle, &baseline, optimize)?;
        }
        Ok(counts)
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
        lines.extend(self.calls.iter().map(|call| format!(";;! call {call}")));
        lines.join("\n") + "\n" + &self.wat
    }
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
        })
    }
}
