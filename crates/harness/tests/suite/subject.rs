//! A module under test, for tests that read the report. Every output is run against the input.

use std::collections::HashSet;

use inline_opt_core::{Decision, Optimized};
use inline_opt_harness::fuzz::Generator;
use inline_opt_harness::oracle::{Budget, Call, Liberties, Oracle};
use inline_opt_harness::{Configuration, optimize_with_decisions};

pub struct Subject {
    pub wasm: Vec<u8>,
    pub calls: Vec<Call>,
    compared: HashSet<Vec<u8>>,
}

impl Subject {
    #[track_caller]
    pub fn new(wat: &str, calls: &[&str]) -> Self {
        Self::with_calls(wat, calls.iter().map(|call| Call::parse(call)).collect())
    }

    #[track_caller]
    pub fn with_calls(wat: &str, calls: Vec<Call>) -> Self {
        Self {
            wasm: wat::parse_str(wat).unwrap(),
            calls,
            compared: HashSet::new(),
        }
    }

    pub fn generated(seed: u64) -> Self {
        let (wat, calls) = Generator::Program.module(seed);
        Self::with_calls(&wat, calls)
    }

    #[track_caller]
    pub fn optimize(&mut self, configuration: &str) -> Optimized {
        let settings = Configuration::parse(configuration).unwrap().settings;
        let checked = optimize_with_decisions(&self.wasm, &settings).and_then(|output| {
            if self.compared.insert(output.wasm.clone()) {
                let mut oracle = Oracle::default();
                let baseline = oracle.baseline(&self.wasm, &self.calls, Budget::Tight)?;
                let liberties = Liberties::of(&settings, &output.report);
                oracle.compare(&baseline, &output.wasm, liberties)?;
            }
            Ok(output)
        });
        checked.unwrap_or_else(|failure| panic!("under `{configuration}`: {failure}"))
    }

    /// The first verdict on a call from `caller` to `callee`.
    #[track_caller]
    pub fn decide(&mut self, configuration: &str, caller: &str, callee: &str) -> Decision {
        let output = self.optimize(configuration);
        let first = decisions(&output, caller, callee).into_iter().next();
        first.unwrap_or_else(|| panic!("no verdict on {callee} in {caller}: {:#?}", output.report))
    }
}

/// The verdicts on calls from `caller` to `callee`, by round and then by site.
pub fn decisions(output: &Optimized, caller: &str, callee: &str) -> Vec<Decision> {
    let mut found = output.report.decisions.clone();
    found.retain(|it| it.caller == caller && it.callee == callee);
    found.sort_by_key(|it| (it.round, it.site));
    found
}

/// Code that changes the `i32` on the stack, in two operations a step. It reads local 0, and does
/// not fold unless that is known.
pub fn arithmetic(steps: usize) -> String {
    let operations = ["mul", "xor", "rotl", "add"].iter().cycle();
    let step = |(index, operation)| match index % 2 {
        0 => format!(" i32.const {} i32.{operation}", 1001 + index),
        _ => format!(" local.get 0 i32.{operation}"),
    };
    (0..steps).zip(operations).map(step).collect()
}
