//! One report for all the core modules of a component.

use std::mem::take;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::report::{DataReport, FunctionSizes, PanicReport, Report, Selector, Variables};

/// The report is built field by field, with no `..`, so that a new field can't be forgotten.
pub fn merge(mut reports: Vec<Report>) -> Report {
    let decisions = reports.iter_mut().flat_map(|it| take(&mut it.decisions));
    let decisions = decisions.collect();
    let functions = reports.iter().zip(0..).flat_map(|(report, index)| {
        report.functions.iter().map(move |function| FunctionSizes {
            module: Some(index),
            ..function.clone()
        })
    });
    let sum = |field: fn(&Report) -> usize| reports.iter().map(field).sum();
    let any = |field: fn(&Report) -> bool| reports.iter().any(field);
    // If any module used the stack assumptions, report that. Otherwise report the largest module:
    // the rest are mostly glue.
    let stack = (reports.iter()).max_by_key(|it| (it.shadow_stack.is_assumed(), it.code_before));
    let mut whole = Report {
        calls_inlined: sum(|it| it.calls_inlined),
        code_before: sum(|it| it.code_before),
        code_after: sum(|it| it.code_after),
        name_bytes: sum(|it| it.name_bytes),
        debug_bytes: sum(|it| it.debug_bytes),
        variables: Variables {
            before: sum(|it| it.variables.before),
            surviving: sum(|it| it.variables.surviving),
            kept: sum(|it| it.variables.kept),
        },
        shadow_stack: stack.map(|it| it.shadow_stack.clone()).unwrap_or_default(),
        panics: PanicReport {
            trap: any(|it| it.panics.trap),
            entries: sum(|it| it.panics.entries),
            formatting_left: sum(|it| it.panics.formatting_left),
            removable_code: sum(|it| it.panics.removable_code),
            removable_data: sum(|it| it.panics.removable_data),
        },
        data: DataReport {
            is_pruned: any(|it| it.data.is_pruned),
            bytes_removed: sum(|it| it.data.bytes_removed),
            entries_removed: sum(|it| it.data.entries_removed),
            is_constant: any(|it| it.data.is_constant),
        },
        exports_removed: sum(|it| it.exports_removed),
        // A profile is of one module.
        profile: (reports.iter().filter_map(|it| it.profile)).max_by_key(|it| it.matched),
        decisions,
        hint_conflicts: (reports.iter().flat_map(|it| it.hint_conflicts.clone())).collect(),
        functions: functions.collect(),
        warnings: Vec::new(),
        unmatched: Vec::new(),
    };
    merge_warnings(&reports, &mut whole);
    whole
}

pub fn in_module(index: usize, message: &str) -> String {
    format!("core module {index}: {message}")
}

/// A glob or a rule is meant for one module, so warn only if it matches in none. Use the largest
/// module's warning, since the others are mostly glue.
fn merge_warnings(reports: &[Report], whole: &mut Report) {
    // Treat a rule's two warnings alike: a glob that matches no function, and a rule that matches
    // no call.
    let identity = |selector: &Selector| match *selector {
        Selector::Rule { number, .. } => Selector::Rule {
            number,
            is_glob: false,
        },
        ref glob => glob.clone(),
    };
    let idle: Vec<FxHashSet<Selector>> = (reports.iter())
        .map(|report| report.unmatched.iter().map(|it| identity(&it.0)).collect())
        .collect();
    let largest = (0..reports.len()).max_by_key(|&index| reports[index].code_before);
    for (index, report) in reports.iter().enumerate() {
        let selectors: FxHashMap<usize, &Selector> =
            report.unmatched.iter().map(|it| (it.1, &it.0)).collect();
        for (place, warning) in report.warnings.iter().enumerate() {
            match selectors.get(&place) {
                None => whole.warnings.push(in_module(index, warning)),
                Some(&it)
                    if Some(index) == largest
                        && idle.iter().all(|set| set.contains(&identity(it))) =>
                {
                    whole.warn_unmatched(it.clone(), warning.clone());
                }
                Some(_) => {}
            }
        }
    }
}
