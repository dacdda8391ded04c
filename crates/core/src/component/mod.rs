//! Components: each core module inside is optimized, and every other byte stays as it is.

mod reports;

use inline_opt_config::Settings;
use inline_opt_edit::map_modules;
use wasmparser::{Parser, Validator, WasmFeatures};

use crate::{Error, Optimized, Options, ProfileError, Report};

pub fn optimize(
    component: &[u8],
    settings: &Settings,
    options: &Options<'_>,
    optimize_module: impl Fn(&[u8], &Settings, &Options<'_>) -> Result<Optimized, Error>,
) -> Result<Optimized, Error> {
    // The framing first, since that tells a truncated component from an invalid one.
    map_modules::<Error>(component, |_| Ok(Vec::new()))?;
    validate_outline(component)?;
    if !(settings.keep_exports.is_empty() && settings.remove_exports.is_empty()) {
        return Err(Error::Settings(
            "`keep-exports` and `remove-exports` need a core module, and the input is a component; remove the exports from its WIT world".to_owned(),
        ));
    }

    // `bisect` counts calls through all the modules, and only the decisions have their numbers.
    let mut module_options = *options;
    module_options.decisions |= settings.bisect.is_some();
    let mut numbered = 0;
    let mut reports: Vec<Report> = Vec::new();
    // A profile is for one module, so it is an error only if it matches none of them.
    let mut foreign_profile = None;
    let mut debug_copies = Vec::new();
    let wasm = map_modules::<Error>(component, |module| {
        let mut settings = settings.clone();
        settings.bisect = settings.bisect.map(|limit| limit.saturating_sub(numbered));
        let start = module.as_ptr().addr() - component.as_ptr().addr();
        let mut result = optimize_module(module, &settings, &module_options);
        if let Err(
            refusal @ Error::Profile {
                error: ProfileError::Foreign { .. },
                ..
            },
        ) = &result
        {
            foreign_profile.get_or_insert_with(|| refusal.clone());
            (settings.pgo, settings.pgo_bytes) = (None, None);
            result = optimize_module(module, &settings, &module_options);
        }
        let mut optimized = result.map_err(|error| locate(error, reports.len(), start))?;
        let earlier = numbered;
        let decisions = &mut optimized.report.decisions;
        for number in decisions.iter_mut().filter_map(|it| it.number.as_mut()) {
            *number += earlier;
            numbered = numbered.max(*number);
        }
        if !options.decisions {
            optimized.report.decisions.clear();
            optimized.report.hint_conflicts.clear();
            optimized.report.functions.clear();
        }
        reports.push(optimized.report);
        debug_copies.extend(optimized.debug_copy);
        Ok(optimized.wasm)
    })?;
    validate_outline(&wasm)
        .map_err(|error| Error::Internal(format!("the component would be invalid: {error}")))?;
    let report = reports::merge(reports);
    let mut debug_copies = debug_copies.into_iter();
    let next_copy = |_: &[u8]| Ok(debug_copies.next().expect("each module has one"));
    let debug_copy = (options.debug_copy).then(|| map_modules::<Error>(component, next_copy));
    match foreign_profile {
        Some(refusal) if report.profile.is_none() => Err(refusal),
        _ => Ok(Optimized {
            wasm,
            report,
            source_map: None,
            debug_copy: debug_copy.transpose()?,
        }),
    }
}

/// Validates everything except function bodies, which are validated as each module is optimized.
fn validate_outline(component: &[u8]) -> Result<(), Error> {
    let mut validator = Validator::new_with_features(WasmFeatures::all());
    for payload in Parser::new(0).parse_all(component) {
        validator.payload(&payload?)?;
    }
    Ok(())
}

/// Says where in the component a module's error is. The module begins at byte `start`.
fn locate(error: Error, module: usize, start: usize) -> Error {
    match error {
        Error::Invalid { message, offset } => Error::Invalid {
            message,
            offset: start + offset,
        },
        Error::Limit(what) => Error::Limit(reports::in_module(module, &what)),
        Error::Internal(what) => Error::Internal(reports::in_module(module, &what)),
        other => other,
    }
}
