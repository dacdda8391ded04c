//! What the viewer shows, as JSON. `integrations/web/viewer/view.ts` is the reading side.
//!
//! A large module has a million verdicts, so they go in columns of numbers, and name functions by
//! their place in a list. The viewer always comes with the data, so this is no stored format.

use std::collections::BTreeMap;

use inline_opt_core::{Conflict, Decision, FunctionSizes, Optimized, Pass, Reason};
use serde::Serialize;

use crate::{Call, Outcome, Verdict, calls};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct View<'a> {
    input: &'a str,
    optimizer: &'a str,
    size_before: usize,
    size_after: usize,
    code_before: usize,
    code_after: usize,
    name_bytes: usize,
    calls_inlined: usize,
    warnings: &'a [String],
    hint_conflicts: &'a [Conflict],
    functions: Vec<Function<'a>>,
    /// Each function's name at its place in `functions`, then the others that the tables need.
    names: Vec<&'a str>,
    reasons: Vec<Explained>,
    passes: Vec<Pass>,
    calls: Table,
    verdicts: Table,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Function<'a> {
    unique_name: &'a str,
    input_index: Option<u32>,
    output_index: Option<u32>,
    before: usize,
    after: usize,
}

#[derive(Serialize)]
struct Explained {
    key: Reason,
    verdict: &'static str,
    words: String,
}

#[derive(Default, Serialize)]
struct Table(BTreeMap<&'static str, Vec<serde_json::Number>>);

pub fn render(input_name: &str, size_before: usize, optimized: &Optimized) -> String {
    let report = &optimized.report;
    let mut view = View {
        input: input_name,
        optimizer: env!("CARGO_PKG_VERSION"),
        size_before,
        size_after: optimized.wasm.len(),
        code_before: report.code_before,
        code_after: report.code_after,
        name_bytes: report.name_bytes,
        calls_inlined: report.calls_inlined,
        warnings: &report.warnings,
        hint_conflicts: &report.hint_conflicts,
        functions: report.functions.iter().map(Function::new).collect(),
        names: report.functions.iter().map(|it| &*it.name).collect(),
        reasons: Vec::new(),
        passes: Vec::new(),
        calls: Table::default(),
        verdicts: Table::default(),
    };
    let mut places = view.names.iter().copied().zip(0..).collect();
    let mut first = 0;
    for call in calls(&report.decisions) {
        view.add_call(&call, first, &mut places);
        first += call.verdicts.len();
    }
    serde_json::to_string(&view).expect("every key is a string")
}

/// The names of a module's functions by index, where `index` picks the input or the output.
pub fn names_by_index(
    functions: &[FunctionSizes],
    index: impl Fn(&FunctionSizes) -> Option<u32>,
) -> Vec<&str> {
    let indexed = (functions.iter()).filter_map(|it| Some((index(it)?, &*it.name)));
    BTreeMap::from_iter(indexed).into_values().collect()
}

impl<'a> View<'a> {
    /// `first` is the row that its first verdict gets.
    fn add_call(&mut self, call: &Call<'a>, first: usize, places: &mut BTreeMap<&'a str, usize>) {
        for &verdict in &call.verdicts {
            let row = [
                ("within", self.place_of(&verdict.caller, places) as f64),
                ("round", verdict.round.into()),
                ("pass", self.place_of_pass(verdict.pass) as f64),
                ("reason", self.place_of_reason(verdict.reason) as f64),
            ];
            self.verdicts.add(&row);
        }
        let id = call.id;
        let functions = match id.indices {
            Some((caller, callee)) if caller.max(callee) < self.functions.len() as u32 => {
                [caller as usize, callee as usize]
            }
            _ => [id.caller, id.callee].map(|name| self.place_of(name, places)),
        };
        let outcome = match call.outcome() {
            Outcome::Inlined => 0.0,
            Outcome::PartlyInlined => 1.0,
            Outcome::Kept => 2.0,
        };
        let deciding = call.deciding();
        let row = [
            ("caller", functions[0] as f64),
            ("callee", functions[1] as f64),
            ("site", id.site.into()),
            ("isDirect", id.indices.is_some().into()),
            ("outcome", outcome),
            ("reason", self.place_of_reason(deciding.reason) as f64),
            ("firstVerdict", first as f64),
            ("verdictCount", call.verdicts.len() as f64),
        ];
        self.calls.add(&row);
        self.calls.add(&numbers(deciding));
    }

    fn place_of(&mut self, name: &'a str, places: &mut BTreeMap<&'a str, usize>) -> usize {
        *places.entry(name).or_insert_with(|| {
            self.names.push(name);
            self.names.len() - 1
        })
    }

    fn place_of_pass(&mut self, pass: Pass) -> usize {
        let known = self.passes.iter().position(|&it| it == pass);
        known.unwrap_or_else(|| {
            self.passes.push(pass);
            self.passes.len() - 1
        })
    }

    fn place_of_reason(&mut self, key: Reason) -> usize {
        let known = self.reasons.iter().position(|it| it.key == key);
        known.unwrap_or_else(|| {
            self.reasons.push(Explained {
                key,
                verdict: Verdict::of(key).words(),
                words: key.to_string(),
            });
            self.reasons.len() - 1
        })
    }
}

fn numbers(decision: &Decision) -> [(&'static str, f64); 15] {
    let removed = decision.removed;
    [
        ("round", decision.round.into()),
        ("inLoop", decision.in_loop.into()),
        ("tried", decision.tried.into()),
        ("toplevel", decision.toplevel.into()),
        ("growth", decision.growth),
        ("freed", decision.freed),
        ("penalty", decision.penalty),
        ("benefit", decision.benefit),
        ("frequency", decision.frequency),
        ("threshold", decision.threshold),
        ("removedCalls", removed.calls.into()),
        ("removedAllocs", removed.allocs.into()),
        ("removedPrims", removed.prims.into()),
        ("removedBranches", removed.branches.into()),
        ("removedIndirect", removed.indirect.into()),
    ]
}

impl<'a> Function<'a> {
    fn new(function: &'a FunctionSizes) -> Self {
        Self {
            unique_name: &function.unique_name,
            input_index: function.input_index,
            output_index: function.output_index,
            before: function.before,
            after: function.after,
        }
    }
}

impl Table {
    fn add(&mut self, cells: &[(&'static str, f64)]) {
        for &(column, value) in cells {
            // Whole numbers go without their `.0`. Huge settings overflow to infinity, which JSON lacks.
            let number = match value as i32 {
                whole if f64::from(whole) == value => Some(whole.into()),
                _ => serde_json::Number::from_f64(value.clamp(f64::MIN, f64::MAX)),
            };
            let column = self.0.entry(column).or_default();
            column.push(number.unwrap_or(0.into()));
        }
    }
}
