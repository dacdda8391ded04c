//! People run wasm-opt to shrink a module, at `-O3` too. So a level inlines only what fits.

use inline_opt_config::{Preset, Settings};
use inline_opt_core::Optimized;

use crate::Failure;

/// Optimizes with less and less growth, until the output has at most `bytes`.
pub(super) fn within(
    bytes: usize,
    settings: &Settings,
    optimize: impl Fn(&Settings) -> Result<Optimized, Failure>,
) -> Result<Optimized, Failure> {
    let mut optimized = optimize(settings)?;
    for fallback in fallbacks(settings) {
        if optimized.wasm.len() > bytes {
            optimized = optimize(&fallback)?;
        }
    }
    Ok(optimized)
}

/// There are none if the user has steered the inliner, and so asked for the bytes.
fn fallbacks(settings: &Settings) -> Vec<Settings> {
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
