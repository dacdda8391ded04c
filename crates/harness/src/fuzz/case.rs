//! One fuzz case: a module, the calls to make, and settings. A seed decides all of them.

use std::fmt;

use fastrand::Rng;

use super::statistics::Counts;
use super::{Args, Generator, settings};
use crate::fixture::check_thoroughly;
use crate::oracle::shadow_stack::Stack;
use crate::oracle::{Budget, Call, Liberties, Oracle, check_contract};
use crate::{Configuration, Failure, assemble, hints, optimize};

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
