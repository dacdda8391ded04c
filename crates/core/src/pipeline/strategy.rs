//! Picks the overall optimization strategy from the settings.

use inline_opt_config::{PerRound, Preset, Settings};

#[derive(Clone, Copy, PartialEq)]
pub enum Strategy {
    Size,
    /// Each call is decided from its caller and its callee alone.
    Independent,
    /// First minimize as for `Size`, then rank all calls and inline within `max-growth`, if set.
    Budget,
}

impl Strategy {
    pub fn of(settings: &Settings) -> Self {
        match (settings.max_growth, settings.preset, &settings.pgo_bytes) {
            (None, Preset::Size, _) => Self::Size,
            (None, _, None) => Self::Independent,
            _ => Self::Budget,
        }
    }
}

/// The length of the longest per-round list in the settings.
pub fn listed_rounds(settings: &Settings) -> u32 {
    let s = settings;
    let lists = [
        &s.threshold,
        &s.call_penalty,
        &s.loop_penalty,
        &s.alloc_cost,
        &s.prim_cost,
        &s.branch_cost,
        &s.indirect_cost,
        &s.branch_factor,
        &s.toplevel_threshold,
        &s.lifting_benefit,
    ];
    lists
        .iter()
        .map(|list| list.values().len() as u32)
        .max()
        .unwrap_or(1)
}

/// The `size` preset under the user's limits. `max-growth` is measured from its result.
pub fn baseline(settings: &Settings) -> Settings {
    let mut size = Settings::preset(Preset::Size);
    let lowest = |own: &PerRound| own.values().iter().copied().fold(0.0, f64::min).into();
    size.threshold = lowest(&settings.threshold);
    size.toplevel_threshold = lowest(&settings.toplevel_threshold);
    size.branch_factor = settings.branch_factor.clone();
    (size.rounds, size.converge, size.bisect) = (
        settings.rounds.min(size.rounds),
        settings.converge,
        settings.bisect,
    );
    (size.max_depth, size.max_function_size, size.max_locals) = (
        settings.max_depth,
        settings.max_function_size,
        settings.max_locals,
    );
    size
}
