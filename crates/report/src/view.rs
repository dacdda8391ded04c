//! What the viewer shows, as JSON. `integrations/web/viewer/view.ts` is the reading side.
//!
//! A large module has a million verdicts, so they go in columns of numbers, and name functions by
//! their place in a list. The viewer always comes with the data, so this is no stored format.

use std::collections::BTreeMap;

use inline_opt_core::{Conflict, Decision, FunctionSizes, Optimized, Reason, Settings, Stage};
use serde::Serialize;

use crate::crate_name::crate_of;
use crate::parts::{self, Part};
use crate::{Call, Outcome, Selector, Selectors, Verdict, calls, raised_limit};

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
    shadow_stack: String,
    panics: Panics,
    exports_removed: usize,
    host: Option<&'a str>,
    warnings: &'a [String],
    hint_conflicts: &'a [Conflict],
    parts: Vec<Part>,
    functions: Vec<Function<'a>>,
    /// The name of each entry of `functions`, at the same index, then other names that the tables
    /// need.
    names: Vec<&'a str>,
    /// The crate of each entry of `functions`.
    crates: Vec<&'a str>,
    /// The globs and `key = value` texts that the tables need. Entry 0 is empty, and means none.
    texts: Vec<String>,
    reasons: Vec<Explained>,
    passes: Vec<Stage>,
    calls: Table,
    /// The verdicts that account for the calls' outcomes, with their numbers.
    accounts: Table,
    verdicts: Table,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Function<'a> {
    exports: &'a [String],
    input_index: Option<u32>,
    output_index: Option<u32>,
    before: usize,
    after: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    heat: Option<f64>,
}

#[derive(Serialize)]
struct Panics {
    trap: bool,
    entries: usize,
    saving: u64,
}

#[derive(Serialize)]
struct Explained {
    key: Reason,
    inlines: bool,
    verdict: &'static str,
    words: String,
}

#[derive(Default, Serialize)]
struct Table(BTreeMap<&'static str, Vec<serde_json::Number>>);

struct Builder<'a> {
    view: View<'a>,
    settings: &'a Settings,
    /// Indices into `view.names`, by function id. `unlisted` has those that `functions` lacks.
    listed: BTreeMap<u32, usize>,
    unlisted: BTreeMap<(Option<u32>, &'a str), usize>,
    texts: BTreeMap<String, usize>,
}

pub fn render(input_name: &str, input: &[u8], settings: &Settings, run: &Optimized) -> String {
    let report = &run.report;
    let functions = report.indexed_functions();
    let view = View {
        input: input_name,
        optimizer: env!("CARGO_PKG_VERSION"),
        size_before: input.len(),
        size_after: run.wasm.len(),
        code_before: report.code_before,
        code_after: report.code_after,
        name_bytes: report.name_bytes,
        calls_inlined: report.calls_inlined,
        shadow_stack: report.shadow_stack.to_string(),
        panics: Panics {
            trap: report.panics.trap,
            entries: report.panics.entries,
            saving: report.panics.removable_code as u64 * report.code_after as u64
                / report.code_before.max(1) as u64,
        },
        exports_removed: report.exports_removed,
        host: settings.host.map(|it| it.name),
        warnings: &report.warnings,
        hint_conflicts: &report.hint_conflicts,
        parts: parts::measure(input, &run.wasm),
        functions: functions.iter().map(Function::new).collect(),
        names: functions.iter().map(|it| &*it.name).collect(),
        crates: functions.iter().map(|it| crate_of(&it.name)).collect(),
        texts: vec![String::new()],
        reasons: Vec::new(),
        passes: Vec::new(),
        calls: Table::default(),
        accounts: Table::default(),
        verdicts: Table::default(),
    };
    let mut builder = Builder {
        view,
        settings,
        listed: functions.iter().map(|it| it.id).zip(0..).collect(),
        unlisted: BTreeMap::new(),
        texts: BTreeMap::new(),
    };
    let selectors = Selectors::new(input, report);
    for call in calls(&report.decisions) {
        builder.add_call(&call, selectors.of(call.id));
    }
    serde_json::to_string(&builder.view).expect("every key is a string")
}

impl<'a> Builder<'a> {
    fn add_call(&mut self, call: &Call<'a>, selector: Option<Selector>) {
        let (id, accounts) = (call.id, call.accounts());
        let outcome = match call.outcome() {
            Outcome::Inlined => 0,
            Outcome::PartlyInlined => 1,
            Outcome::Kept => 2,
        };
        let is_lasting = selector.as_ref().is_some_and(|it| it.is_lasting);
        let (caller_glob, callee_glob) = selector.map(|it| (it.caller, it.callee)).unzip();
        let (caller, callee) = id.functions.unzip();
        let row = [
            ("caller", self.function(caller, id.caller)),
            ("callee", self.function(callee, id.callee)),
            ("site", id.site as usize),
            ("isDirect", id.indices.is_some().into()),
            ("outcome", outcome),
            ("callerGlob", self.text(caller_glob.flatten())),
            ("calleeGlob", self.text(callee_glob)),
            ("isLasting", is_lasting.into()),
            ("firstAccount", self.view.accounts.len()),
            ("accountCount", accounts.len()),
            ("firstVerdict", self.view.verdicts.len()),
            ("verdictCount", call.verdicts.len()),
        ];
        self.view.calls.add_whole(&row);
        for verdict in accounts {
            let row = self.verdict_row(verdict);
            let limit = self.text(
                raised_limit(verdict, self.settings).map(|(key, value)| format!("{key} = {value}")),
            );
            self.view.accounts.add_whole(&row);
            self.view.accounts.add_whole(&[("limit", limit)]);
            self.view.accounts.add(&numbers(verdict));
        }
        for verdict in &call.verdicts {
            let row = self.verdict_row(verdict);
            self.view.verdicts.add_whole(&row);
        }
    }

    fn verdict_row(&mut self, verdict: &'a Decision) -> [(&'static str, usize); 4] {
        let caller = verdict.functions.map(|it| it.0);
        [
            ("within", self.function(caller, &verdict.caller)),
            ("round", verdict.round as usize),
            ("pass", self.pass(verdict.pass)),
            ("reason", self.reason(verdict.reason)),
        ]
    }

    fn function(&mut self, id: Option<u32>, name: &'a str) -> usize {
        if let Some(&place) = id.and_then(|id| self.listed.get(&id)) {
            return place;
        }
        *self.unlisted.entry((id, name)).or_insert_with(|| {
            self.view.names.push(name);
            self.view.names.len() - 1
        })
    }

    fn text(&mut self, text: Option<String>) -> usize {
        let Some(text) = text else { return 0 };
        *self.texts.entry(text).or_insert_with_key(|text| {
            self.view.texts.push(text.clone());
            self.view.texts.len() - 1
        })
    }

    fn pass(&mut self, pass: Stage) -> usize {
        let passes = &mut self.view.passes;
        passes.iter().position(|&it| it == pass).unwrap_or_else(|| {
            passes.push(pass);
            passes.len() - 1
        })
    }

    fn reason(&mut self, key: Reason) -> usize {
        let reasons = &mut self.view.reasons;
        reasons
            .iter()
            .position(|it| it.key == key)
            .unwrap_or_else(|| {
                reasons.push(Explained {
                    key,
                    inlines: key.inlines(),
                    verdict: Verdict::of(key).words(),
                    words: key.to_string(),
                });
                reasons.len() - 1
            })
    }
}

fn numbers(decision: &Decision) -> [(&'static str, f64); 14] {
    let removed = decision.removed;
    [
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
            exports: &function.exports,
            input_index: function.input_index,
            output_index: function.output_index,
            before: function.before,
            after: function.after,
            heat: function.heat,
        }
    }
}

impl Table {
    fn len(&self) -> usize {
        self.0.values().next().map_or(0, Vec::len)
    }

    fn add_whole(&mut self, cells: &[(&'static str, usize)]) {
        for &(column, value) in cells {
            self.0.entry(column).or_default().push(value.into());
        }
    }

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
