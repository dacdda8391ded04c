//! Checks the finished functions against the limits that inlining alone does not decide.

use inline_opt_config::{Limit, Settings};

use super::{ENGINE_BODY_BYTES, ENGINE_LOCALS};
use crate::ir::Func;
use crate::module::FuncNames;
use crate::program::Program;
use crate::{Error, Report};

/// Whether the host limits locals. If so, `host` checks the finished module by the host's own
/// count.
fn host_counts_locals(settings: &Settings) -> bool {
    (settings.limit(Limit::Locals))
        .or(settings.limit(Limit::TotalLocals))
        .is_some()
}

/// The input functions that have grown past `max-locals`. If the host limits locals, also those
/// that were already past it.
pub fn past_max_locals(program: &Program, settings: &Settings) -> Vec<Func> {
    let (max, is_strict) = (
        settings.max_locals.min(ENGINE_LOCALS),
        host_counts_locals(settings),
    );
    let crowded = program
        .defined()
        .filter(|(_, it)| it.code.locals > max && (is_strict || it.code.locals > it.origin.locals));
    crowded
        .map(|(func, function)| function.origin.named_after.unwrap_or(func))
        .collect()
}

/// Warns of the `crowded` functions, which exceed `max-locals`, and refuses any function that
/// engines would reject.
pub fn check(
    program: &Program,
    names: &FuncNames<'_>,
    crowded: &[Func],
    settings: &Settings,
    report: &mut Report,
) -> Result<(), Error> {
    for (func, function) in program.defined() {
        let excess = match &function.code {
            code if code.locals > ENGINE_LOCALS => format!("{ENGINE_LOCALS} locals"),
            code if code.size > ENGINE_BODY_BYTES => format!("{ENGINE_BODY_BYTES} bytes"),
            _ => continue,
        };
        return Err(Error::Limit(format!(
            "`{}` would need more than {excess}, which engines refuse",
            names.display(func)
        )));
    }
    let warning = |&func: &Func| {
        format!(
            "`{}` needs more locals than it had, and than `max-locals` allows",
            names.display(func)
        )
    };
    if !host_counts_locals(settings) {
        report.warnings.extend(crowded.iter().map(warning));
    }
    Ok(())
}
