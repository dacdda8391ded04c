//! Keeps the output from growing: people run wasm-opt to shrink a module, even at `-O3`.

use inline_opt_config::{Preset, Settings};
use inline_opt_core::Optimized;

use crate::Failure;

/// Optimizes with tighter and tighter `max-growth`, until the output has at most `bytes` or no
/// tighter value is left.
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

/// The tighter settings to try. There are none if the user has steered the inliner, and so has
/// accepted the growth.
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
