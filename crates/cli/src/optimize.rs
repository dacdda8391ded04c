//! Calls the core on behalf of a user at a terminal.

use inline_opt_core::{Optimized, Options, Settings};

use crate::progress::Bar;
use crate::{Failure, Input, RunFlags, terminal};

/// Optimizes `input`, showing progress meanwhile and warnings afterwards.
pub fn optimize(input: &Input, settings: &Settings, run: &RunFlags) -> Result<Optimized, Failure> {
    let result = {
        let bar = if run.quiet { None } else { Bar::on_terminal() };
        let show = bar.map(|bar| move |progress| bar.show(progress));
        let mut options = Options::default();
        options.threads = run.threads;
        options.progress = show.as_ref().map(|show| show as _);
        inline_opt_core::optimize_with(&input.wasm, settings, &options)
    };
    let optimized = result.map_err(|error| Failure::Module {
        name: input.name.clone(),
        error,
    })?;
    for warning in &optimized.report.warnings {
        terminal::warning(&format!("{}: {warning}", input.name));
    }
    Ok(optimized)
}
