//! One report for all the core modules of a component.

use rustc_hash::FxHashSet;

use crate::Report;

pub fn merge(reports: Vec<Report>) -> Report {
    let mut whole = Report {
        warnings: warnings(&reports),
        profile: (reports.iter().filter_map(|it| it.profile)).max_by_key(|it| it.matched),
        // A liberty taken in any module must show. Otherwise the largest speaks: the rest are mostly glue.
        shadow_stack: (reports.iter())
            .max_by_key(|it| (it.shadow_stack.is_assumed(), it.code_before))
            .map(|it| it.shadow_stack.clone())
            .unwrap_or_default(),
        ..Report::default()
    };
    for report in reports {
        whole.calls_inlined += report.calls_inlined;
        whole.code_before += report.code_before;
        whole.code_after += report.code_after;
        whole.name_bytes += report.name_bytes;
        whole.decisions.extend(report.decisions);
        whole.hint_conflicts.extend(report.hint_conflicts);
    }
    whole
}

pub fn in_module(index: usize, message: &str) -> String {
    format!("core module {index}: {message}")
}

/// A glob or a rule is meant for one module, so it is a mistake only if it matches in none. The
/// largest module then gives the advice: the others are mostly glue.
fn warnings(reports: &[Report]) -> Vec<String> {
    let idle: Vec<FxHashSet<&str>> = (reports.iter())
        .map(|it| it.warnings.iter().filter_map(|it| unmatched(it)).collect())
        .collect();
    let largest = (0..reports.len()).max_by_key(|&index| reports[index].code_before);
    let mut warnings = Vec::new();
    for (index, report) in reports.iter().enumerate() {
        for warning in &report.warnings {
            match unmatched(warning) {
                None => warnings.push(in_module(index, warning)),
                Some(key) if Some(index) == largest && idle.iter().all(|it| it.contains(key)) => {
                    warnings.push(warning.clone());
                }
                Some(_) => {}
            }
        }
    }
    warnings
}

/// The glob or the rule that a warning says matches nothing.
fn unmatched(warning: &str) -> Option<&str> {
    let (subject, _) = warning.split_once(" matches no ")?;
    match subject.split_once(' ')? {
        ("always" | "never", _) => Some(subject),
        ("rule", _) => subject.split(':').next(),
        _ => None,
    }
}
