//! Optimizes a module to fit its host's limits, retrying with tighter settings while it does not.

use inline_opt_config::{Goal, Limit, Preset, Settings};

use super::Demands;
use super::misfit::Misfit;
use crate::pipeline::CODE_SHARING;
use crate::{Error, Optimized, Options};

/// Each new attempt divides the limit on a function's growth by this.
const TIGHTENING: u32 = 4;

/// `optimize` runs the whole optimizer on the module.
pub fn optimize_to_fit(
    settings: &Settings,
    options: &Options<'_>,
    mut optimize: impl FnMut(&Settings, &Options<'_>) -> Result<Optimized, Error>,
) -> Result<Optimized, Error> {
    let demands = Demands::of(settings);
    let mut attempt = Attempt::first(settings, options);
    let mut first_excess = None;
    let misfits = loop {
        let mut optimized = optimize(&attempt.settings, &attempt.options)?;
        let misfits = demands.misfits(&optimized.wasm)?;
        let Some(first) = misfits.first() else {
            let warning = |it| format!("optimized less, since otherwise {it}");
            optimized.report.warnings.extend(first_excess.map(warning));
            return Ok(optimized);
        };
        first_excess.get_or_insert_with(|| first.describe(settings, |_| "a function".to_owned()));
        if attempt.hold_back(&misfits) {
            continue;
        }
        if !attempt.settings.goal.is_compressed() {
            break misfits;
        }
        // That goal spends bytes, which a host counts. Start again without it.
        attempt = Attempt::first(settings, options);
        attempt.settings.goal = Goal::Size;
    };

    // The output may have no names. The report has the input's, but only on request.
    let mut functions = Vec::new();
    if misfits.iter().any(|it| it.func().is_some()) {
        attempt.options.decisions = true;
        functions = (optimize(&attempt.settings, &attempt.options)?.report).functions;
    }
    let name = |index| match functions.iter().find(|it| it.output_index == Some(index)) {
        Some(function) => format!("function `{}`", function.name),
        None => "a function".to_owned(),
    };
    let sentences = misfits.iter().map(|it| it.describe(settings, name));
    Err(Error::Misfit(sentences.collect()))
}

struct Attempt<'a> {
    settings: Settings,
    options: Options<'a>,
}

impl<'a> Attempt<'a> {
    fn first(given: &Settings, options: &Options<'a>) -> Self {
        let mut settings = given.clone();
        for (limit, max) in given.limits() {
            match limit {
                Limit::Locals => settings.max_locals = settings.max_locals.min(max),
                // An instruction takes at least a byte.
                Limit::BodyBytes | Limit::Instructions => {
                    settings.max_function_size = settings.max_function_size.min(max);
                }
                _ => {}
            }
        }
        Self {
            settings,
            options: *options,
        }
    }

    /// Tightens the settings. Returns whether every violation still had a setting to tighten.
    fn hold_back(&mut self, misfits: &[Misfit]) -> bool {
        use Limit::*;
        let (old, settings) = (self.settings.clone(), &mut self.settings);
        misfits.iter().all(|misfit| match misfit {
            Misfit::Excess { limit, .. } => match limit {
                Locals | TotalLocals => {
                    settings.max_locals = old.max_locals.min(256) / TIGHTENING;
                    old.max_locals > 0
                }
                BodyBytes | Instructions | Blocks | TotalBlocks => {
                    settings.max_function_size = match old.max_function_size / TIGHTENING {
                        ..256 => 0,
                        size => size.min(20_000),
                    };
                    old.max_function_size > 0
                }
                Params | TotalParams | Functions | FunctionsWithImports | Types => {
                    let runs = |name: &&str| !old.skip_passes.iter().any(|it| it == name);
                    let running: Vec<_> = CODE_SHARING.into_iter().filter(runs).collect();
                    settings
                        .skip_passes
                        .extend(running.iter().map(|&it| it.to_owned()));
                    !running.is_empty()
                }
                FileBytes => {
                    settings.max_growth = Some(0.0);
                    old.max_growth
                        .map_or(old.preset != Preset::Size, |percent| percent > 0.0)
                }
                _ => false,
            },
            Misfit::Feature { .. } => false,
        })
    }
}
