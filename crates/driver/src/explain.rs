//! Says why calls are inlined or not, and which setting would change that.

use std::num::NonZeroUsize;

use inline_opt_config::{Config, DebugInfo, Settings};
use inline_opt_core::Report;

use crate::decisions::flip::Search;
use crate::decisions::wording::counted;
use crate::decisions::{Selection, Selectors, calls, explanation, shortlist};
use crate::optimize::{run_core, show_warnings};
use crate::text::printable;
use crate::{Failure, Input, RunFlags, SourceMap, terminal};

/// The flags that choose the calls to explain.
#[derive(Debug, clap::Args)]
pub struct ExplainFlags {
    /// The calls in functions that match [default: the most valuable calls that were left]
    #[arg(long, value_name = "GLOB")]
    caller: Option<String>,
    /// The calls to functions that match
    #[arg(long, value_name = "GLOB")]
    callee: Option<String>,
    /// Explain at most N calls; each takes further runs of the optimizer
    #[arg(long, value_name = "N", default_value = "10")]
    limit: NonZeroUsize,
}

impl ExplainFlags {
    /// Validates the globs early, for a caller that has slow work to do before [`Self::explain`].
    pub fn check(&self) -> Result<(), Failure> {
        Selection::new(self.caller.as_deref(), self.callee.as_deref()).map(drop)
    }

    /// Answers on stdout.
    pub fn explain(
        &self,
        input: &Input,
        config: &Config,
        profile: Option<&str>,
        run: &RunFlags,
    ) -> Result<(), Failure> {
        let selection = Selection::new(self.caller.as_deref(), self.callee.as_deref())?;
        let settings = config.settings(profile);
        let report = decide(input, &settings, run)?;
        show_warnings(input, &report);

        let all = calls(&report.decisions);
        if all.is_empty() {
            return terminal::print(&[format!("{}: no call was considered", input.name)]);
        }
        let has_glob = self.caller.is_some() || self.callee.is_some();
        let chosen = match has_glob {
            true => all.iter().filter(|it| selection.includes(it)).collect(),
            false => shortlist::most_valuable(&all, &settings),
        };
        if !has_glob {
            terminal::print(&[self.heading(input, chosen.len(), all.len())])?;
        }
        if has_glob && chosen.is_empty() {
            let complaint = printable(&selection.complaint(&all));
            return Err(Failure::Job(format!("{}: {complaint}", input.name)));
        }

        let rerun = |assignments: &[String]| {
            let mut config = config.clone();
            assignments.iter().try_for_each(|it| config.set(it))?;
            let settings = config.settings(profile);
            let report = decide(input, &settings, run)?;
            Ok((settings, report.decisions))
        };
        let search = Search {
            settings: &settings,
            selectors: &Selectors::new(&input.wasm, &report),
            rerun: &rerun,
        };
        for (index, call) in chosen.iter().take(self.limit.get()).enumerate() {
            let mut lines = Vec::from_iter((index > 0 || !has_glob).then(String::new));
            let flip = match has_glob {
                true => search.flip(call)?,
                // A rule, since a threshold would also inline other calls.
                false => search.remove_obstacles(call)?,
            };
            lines.extend(explanation::lines(call, flip.as_deref()));
            terminal::print(&lines)?;
        }
        if has_glob && let Some(more @ 1..) = chosen.len().checked_sub(self.limit.get()) {
            terminal::warning(&format!(
                "{} left out; narrow `--caller` and `--callee`, or raise `--limit`",
                counted(more, "more call")
            ));
        }
        Ok(())
    }

    fn heading(&self, input: &Input, left: usize, all: usize) -> String {
        let (name, all) = (&input.name, counted(all, "call"));
        let next = match left.min(self.limit.get()) {
            0 => "`--caller` and `--callee` explain any call".to_owned(),
            1 => "this has the most benefit for each byte".to_owned(),
            shown => format!("these {shown} have the most benefit for each byte"),
        };
        format!("{name}: of {all}, {left} could still be inlined by force; {next}")
    }
}

/// Optimizes for the decisions alone. Debug info is stripped, since it takes time and changes none.
fn decide(input: &Input, settings: &Settings, run: &RunFlags) -> Result<Report, Failure> {
    let mut settings = settings.clone();
    settings.debug = DebugInfo::Strip;
    Ok(run_core(input, &SourceMap::default(), &settings, run, true)?.report)
}
