//! One report for all the core modules of a component.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::report::{Report, Selector};

pub fn merge(reports: Vec<Report>) -> Report {
    let mut whole = Report::default();
    merge_warnings(&reports, &mut whole);
    // If any module used the stack assumptions, report that. Otherwise report the largest module:
    // the rest are mostly glue.
    let stack = (reports.iter()).max_by_key(|it| (it.shadow_stack.is_assumed(), it.code_before));
    whole.shadow_stack = stack.map(|it| it.shadow_stack.clone()).unwrap_or_default();
    whole.profile = (reports.iter().filter_map(|it| it.profile)).max_by_key(|it| it.matched);
    for report in reports {
        // Destructured, so that a new field can't be forgotten.
        let Report {
            calls_inlined,
            code_before,
            code_after,
            name_bytes,
            debug_bytes,
            variables,
            panics,
            exports_removed: _,
            decisions,
            hint_conflicts,
            // Their indices mean nothing outside their own module.
            functions: _,
            shadow_stack: _,
            profile: _,
            warnings: _,
            unmatched: _,
        } = report;
        whole.calls_inlined += calls_inlined;
        whole.code_before += code_before;
        whole.code_after += code_after;
        whole.name_bytes += name_bytes;
        whole.debug_bytes += debug_bytes;
        whole.variables.before += variables.before;
        whole.variables.surviving += variables.surviving;
        whole.variables.kept += variables.kept;
        whole.panics.trap |= panics.trap;
        whole.panics.data_removed |= panics.data_removed;
        whole.panics.entries += panics.entries;
        whole.panics.formatting_left += panics.formatting_left;
        whole.panics.removable_code += panics.removable_code;
        whole.decisions.extend(decisions);
        whole.hint_conflicts.extend(hint_conflicts);
    }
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
