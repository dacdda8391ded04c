//! One fuzz case: a module, the calls to make, and settings. A seed decides all of them.

use std::fmt;

use fastrand::Rng;

use super::statistics::Counts;
use super::{program, smith};
use crate::fixture::check_thoroughly;
use crate::optimizer::PRESETS;
use crate::oracle::{Budget, Call, Oracle, check_contract};
use crate::{Configuration, Failure, FailureKind, optimize};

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
}

impl Case {
    pub(super) fn generate(seed: u64, only: Option<Generator>) -> Self {
        let mut rng = Rng::with_seed(seed);
        let drawn = match rng.u8(..10) {
            0..4 => Generator::Smith,
            4..8 => Generator::Program,
            _ => Generator::Legacy,
        };
        let generator = only.unwrap_or(drawn);
        let (wat, calls) = match generator {
            Generator::Smith => smith::generate(&mut rng),
            Generator::Program => program::generate(&mut rng, false),
            Generator::Legacy => program::generate(&mut rng, true),
        };
        Self {
            seed,
            generator,
            wat,
            calls,
            configuration: random_configuration(&mut rng, generator),
            thorough: rng.u8(..8) == 0,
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
        Ok(Counts::of_run(&baseline.trace.steps, &output.report))
    }

    pub(super) fn to_fixture(&self, failure: &Failure) -> String {
        let description = format!("Fuzz case: {self}\n{failure}");
        let mut lines: Vec<_> = description
            .lines()
            .map(|line| format!(";; {line}"))
            .collect();
        lines.push(format!(";;! under {}\n;;! start", self.configuration));
        lines.extend(self.thorough.then(|| ";;! thorough".to_owned()));
        lines.extend(self.calls.iter().map(|call| format!(";;! call {call}")));
        lines.join("\n") + "\n" + &self.wat
    }
}

fn random_configuration(rng: &mut Rng, generator: Generator) -> Configuration {
    const KEYS: [(&str, &[&str]); 11] = [
        ("threshold", &["-10", "20", "100", "1000"]),
        ("call-penalty", &["0", "5", "200"]),
        ("loop-penalty", &["0", "200"]),
        ("rounds", &["1", "2", "5"]),
        ("max-depth", &["1", "2", "4"]),
        ("max-unroll", &["1", "2", "3"]),
        ("max-growth", &["0", "10", "200"]),
        ("max-function-size", &["30", "200", "1500"]),
        ("max-locals", &["2", "8", "20", "1000"]),
        ("never", &["[\"*\"]", "[\"#*1\", \"#*4\", \"#*7\"]"]),
        ("names", &["\"strip\""]),
    ];
    let mut line = PRESETS[rng.usize(..PRESETS.len())].to_owned();
    if rng.bool() {
        line += " forced";
    }
    if rng.u8(..3) == 0 {
        for (key, values) in KEYS {
            if rng.u8(..4) == 0 {
                line += &format!("; {key} = {}", values[rng.usize(..values.len())]);
            }
        }
        // Not for programs: `host.poke` writes to an imported memory, used or not.
        if generator == Generator::Smith && rng.u8(..3) == 0 {
            line += "; unused-imports = \"remove\"";
        }
    }
    Configuration::parse(&line).expect("the fuzzer's settings are valid")
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (generator, seed, configuration) = (self.generator, self.seed, &self.configuration);
        write!(
            f,
            "--generator {generator} --seed {seed}, under `{configuration}`"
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
