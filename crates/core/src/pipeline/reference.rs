//! Measures what `max-growth` is a percentage of, where the baseline stage does not show it.
//!
//! With a profile, that stage spares hot code and shares more of the cold code than the `size`
//! preset does. So that preset gets a run of its own.

use inline_opt_config::{DebugInfo, Preset, Settings};

use super::budget::Reference;
use super::load::{Restraints, load};
use super::passes::Job;
use super::preparation::Preparation;
use super::runner;
use crate::inline::Record;
use crate::{Error, Options, Report};

/// `None` if the settings need no such run.
pub fn measure(
    wasm: &[u8],
    settings: &Settings,
    options: &Options<'_>,
) -> Result<Option<Reference>, Error> {
    if settings.preset == Preset::Size
        || settings.pgo_bytes.is_none()
        || settings.max_growth.is_none()
    {
        return Ok(None);
    }
    let mut size = settings.clone();
    (size.preset, size.debug) = (Preset::Size, DebugInfo::Strip);
    (size.pgo, size.pgo_bytes) = (None, None);
    let options = Options {
        decisions: false,
        debug_copy: false,
        ..*options
    };
    options.begin_step("read");
    let mut report = Report::default();
    let it = load(wasm, &size, &options, &Restraints::default(), &mut report)?;
    let preparation = Preparation::new(
        wasm,
        &it.declarations,
        &it.customs,
        &it.names,
        it.named_stack_pointer,
    );
    let module = (it.program, it.declarations, it.links);
    let record = Record::new(&it.names, None);
    let mut job = Job::new(module, preparation, record, report, &size, &options);
    runner::run_baseline(&mut job)?;
    Ok(Some(Reference::of(&job.program)))
}
