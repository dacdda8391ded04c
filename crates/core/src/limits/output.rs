//! Checks the finished functions against the limits that inlining alone does not decide.

use super::{ENGINE_BODY_BYTES, ENGINE_LOCALS};
use crate::ir::Func;
use crate::module::FuncNames;
use crate::program::Program;
use crate::{Error, Report};

/// The input's functions that have grown past `max_locals`.
pub fn past_max_locals(program: &Program, max_locals: u32) -> Vec<Func> {
    let crowded = program
        .defined()
        .filter(|(_, it)| it.code.locals > max_locals.min(ENGINE_LOCALS).max(it.origin.locals));
    crowded
        .map(|(func, function)| function.origin.named_after.unwrap_or(func))
        .collect()
}

/// Warns of the `crowded` functions, and refuses those that no engine would take.
pub fn check(
    program: &Program,
    names: &FuncNames<'_>,
    crowded: &[Func],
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
    report.warnings.extend(crowded.iter().map(warning));
    Ok(())
}
