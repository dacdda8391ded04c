//! When each pass runs.

use inline_opt_config::{Limit, Settings};

use super::passes::*;
use super::strategy::Strategy;
use crate::inline::Phase;
use crate::report::Stage;

pub enum Step {
    Run(&'static Pass),
    /// Simplifies the stale (edited) functions, even though the next pass does not require it.
    Refresh,
    /// Undoes `defer-encoding` for the functions that no pass has encoded since.
    EndDeferral,
    /// Each of these steps in turn.
    All(&'static [Step]),
    /// Repeats these steps while they change something, at most `rounds` times.
    Rounds(&'static [Step]),
    /// These steps as one more round, if the step before changed something and `rounds` is not 0.
    ExtraRound(&'static [Step]),
    /// These steps, but in no later round, unless `converge` is set.
    InFirstRound(&'static [Step]),
    /// These steps, except in the extra rounds that only inline forced calls.
    UnlessOnlyForced(&'static [Step]),
}

use Step::*;

const PREPARE: &[Step] = &[
    Run(&REMOVE_EXPORTS),
    Run(&TRAP_PANICS),
    Run(&DEAD_DATA),
    Run(&CONSTANT_DATA),
];

/// The cheap passes that make the module smaller without inlining.
const SHRINK: &[Step] = &[
    Run(&MERGE_DUPLICATES),
    Run(&CONSTANT_GLOBALS),
    Run(&CONSTANT_TABLES),
];

const MINIMIZE: &[Step] = &[
    Run(&DEFER_ENCODING),
    Rounds(&[
        All(SHRINK),
        // Every caller of a pruned function is encoded again, so later findings wait for the end.
        InFirstRound(&[Run(&PRUNE_SIGNATURES)]),
        Run(&INLINE),
        EndDeferral,
    ]),
    EndDeferral,
    All(SHRINK),
    Run(&PRUNE_SIGNATURES),
];

/// Sharing code costs speed, so only the strategies that aim for size or have a budget use it.
const MINIMIZE_AND_SHARE: &[Step] = &[
    All(MINIMIZE),
    Run(&MERGE_SIMILAR),
    // Merged functions are now thin wrappers, which may be worth inlining.
    ExtraRound(&[Refresh, Run(&INLINE)]),
    Run(&OUTLINE),
];

const GROW_FREELY: &[Step] = &[
    Run(&ESTIMATE_HEAT),
    Rounds(&[
        Refresh,
        Run(&CONSTANT_TABLES),
        Run(&INLINE),
        UnlessOnlyForced(&[Run(&HOT_CODE)]),
    ]),
];

const GROW_WITHIN_BUDGET: &[Step] = &[
    Run(&SET_BUDGET),
    Run(&ESTIMATE_HEAT),
    Run(&UNPRICED_HOT_CODE),
    Rounds(&[
        Run(&INLINE_BY_WORTH),
        UnlessOnlyForced(&[Run(&HOT_CODE), Run(&SHORT_COPIES)]),
    ]),
];

/// The stages that `settings` ask for, each as the inliner's parameters and a list of steps.
/// `baseline` is the `size` preset under the same limits.
pub fn of<'a>(settings: &'a Settings, baseline: &'a Settings) -> Vec<(Phase<'a>, &'static [Step])> {
    let baseline = Phase::new(Stage::Baseline, baseline);
    let mut stages = match Strategy::of(settings) {
        Strategy::Size => vec![(Phase::new(Stage::Size, settings), MINIMIZE_AND_SHARE)],
        Strategy::Independent => vec![
            (Phase::new(Stage::Independent, settings), GROW_FREELY),
            (
                Phase {
                    skips_loops: true,
                    ..baseline
                },
                MINIMIZE,
            ),
        ],
        Strategy::Budget => vec![
            (
                Phase {
                    obeys_forcing: false,
                    ..baseline
                },
                MINIMIZE_AND_SHARE,
            ),
            (Phase::new(Stage::Budget, settings), GROW_WITHIN_BUDGET),
        ],
    };
    stages.insert(0, (baseline, PREPARE));
    if settings.allowed_features().is_some() {
        stages.push((baseline, &[Run(&LOWER_FEATURES)]));
    }
    if settings.limit(Limit::Locals).is_some() {
        stages.push((baseline, &[Run(&MEND_LOCALS)]));
    }
    stages
}
