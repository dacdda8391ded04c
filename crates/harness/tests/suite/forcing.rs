//! Forcing calls that were inlined anyway, when first considered, changes no byte.

use std::collections::BTreeMap;

use inline_opt_core::Report;

use crate::subject::Subject;

#[test]
fn under_size() {
    check_preset("size");
}

#[test]
fn under_balanced() {
    check_preset("balanced");
}

#[test]
fn under_speed() {
    check_preset("speed");
}

fn check_preset(preset: &str) {
    let (mut forced, mut changed) = (0, Vec::new());
    for seed in 100..120 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut subject = Subject::generated(seed);
        for converge in [false, true] {
            let configuration = format!("{preset}; converge = {converge}");
            let chosen = subject.optimize(&configuration);
            let all = rules_for_calls_inlined_at_once(&chosen.report);
            let some = all.iter().filter(|_| rng.bool()).cloned().collect();
            for rules in [all, some] {
                forced += rules.len();
                let mut change = |rules: &[String]| {
                    let forcing = format!("{configuration}; rule = [{}]", rules.join(", "));
                    let output = subject.optimize(&forcing);
                    let warnings = &output.report.warnings;
                    assert!(!warnings.iter().any(|it| it.contains("matches no")));
                    (output.wasm != chosen.wasm).then(|| format!("seed {seed}: {forcing}"))
                };
                if let Some(by_all) = change(&rules) {
                    changed.push(rules.chunks(1).find_map(change).unwrap_or(by_all));
                }
            }
        }
    }
    assert!(changed.is_empty(), "{}", changed.join("\n"));
    assert!(forced > 100, "only {forced} calls were forced");
}

fn rules_for_calls_inlined_at_once(report: &Report) -> Vec<String> {
    let mut first_verdicts = BTreeMap::new();
    for decision in &report.decisions {
        let Some(origin) = &decision.origin else {
            continue;
        };
        // Of several copies that are judged in one round, a refused one sorts first.
        let verdict = (decision.round, decision.inlined);
        let call = (origin.caller_index, origin.callee_index, origin.site);
        let first = first_verdicts.entry(call).or_insert(verdict);
        *first = verdict.min(*first);
    }
    first_verdicts.retain(|_, (_, inlined)| *inlined);
    let rule = |(caller, callee, site)| {
        format!(
            "{{ caller = '#{caller}', callee = '#{callee}', site = {site}, inline = 'always' }}"
        )
    };
    first_verdicts.into_keys().map(rule).collect()
}
