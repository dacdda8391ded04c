//! People run wasm-opt to shrink a module, at `-O3` too. So a level alone never makes one larger.

use inline_opt_config::{Preset, Settings};

/// The settings to try in turn while the output is larger than the input. There are none if the
/// user has steered the inliner, and so asked for the bytes.
pub(super) fn fallbacks(settings: &Settings) -> Vec<Settings> {
    let level = Settings::preset(settings.preset);
    let steering = |it: &Settings| {
        let costs = (
            it.threshold.clone(),
            it.call_penalty.clone(),
            it.loop_penalty.clone(),
        );
        (
            costs,
            it.max_growth,
            it.always.len(),
            it.rules.len(),
            it.pgo.is_some(),
        )
    };
    if steering(settings) != steering(&level) {
        return Vec::new();
    }
    let caps = match settings.preset {
        Preset::Speed => vec![Settings::preset(Preset::Balanced).max_growth, Some(0.0)],
        Preset::Balanced => vec![Some(0.0)],
        _ => Vec::new(),
    };
    let capped = |cap| {
        let mut settings = settings.clone();
        settings.max_growth = cap;
        settings
    };
    caps.into_iter().map(capped).collect()
}
