//! Measures what `max-growth` is a percentage of, where the baseline stage does not show it.
//!
//! With a profile, that stage spares hot code and shares more of the cold code than the `size`
//! preset does. So that preset gets a run of its own.

use inline_opt_config::{DebugInfo, Preset, Settings};

use super::budget::{Budget, Reference};
use super::load::{Restraints, load};
use super::passes::Job;
use super::preparation::Preparation;
use super::runner::{self, Part};
use crate::inline::Record;
use crate::{Error, Options, Report};

/// Makes the separate runs that `settings` need, if any.
pub fn measure(
    wasm: &[u8],
    settings: &Settings,
    options: &Options<'_>,
) -> Result<(Budget, Restraints), Error> {
    let mut restraints = Restraints::default();
    if settings.preset == Preset::Size
        || settings.pgo_bytes.is_none()
        || settings.max_growth.is_none()
    {
        return Ok((Budget::default(), restraints));
    }
    let mut whole = settings.clone();
    (whole.bisect, whole.debug) = (None, DebugInfo::Strip);
    let mut size = whole.clone();
    (size.preset, size.pgo, size.pgo_bytes) = (Preset::Size, None, None);
    let budget = Budget::new(baseline(wasm, &size, options)?);
    // A bisected run must begin as the whole one does, and its own size can't tell how that is.
    if settings.bisect.is_some() {
        restraints.spares_nothing = budget.is_overdrawn(baseline(wasm, &whole, options)?, settings);
    }
    Ok((budget, restraints))
}

fn baseline(wasm: &[u8], settings: &Settings, options: &Options<'_>) -> Result<Reference, Error> {
    let options = Options {
        decisions: false,
        debug_copy: false,
        ..*options
    };
    options.begin_step("read");
    let mut report = Report::default();
    let it = load(
        wasm,
        settings,
        &options,
        &Restraints::default(),
        &mut report,
    )?;
    let preparation = Preparation::new(
        wasm,
        &it.declarations,
        &it.customs,
        &it.names,
        it.named_stack_pointer,
    );
    let module = (it.program, it.declarations, it.links);
    let record = Record::new(&it.names, None);
    let mut job = Job::new(module, preparation, record, report, settings, &options);
    runner::run(&mut job, Part::Baseline)?;
    Ok(Reference::of(&job.program))
}
