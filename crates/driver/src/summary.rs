//! The lines that say what a run achieved.

use std::time::Duration;

use indicatif::HumanCount;
use inline_opt_core::{
    Decision, Optimized, ProfileMatch, Reason, Report, Settings, StackAssumptions, Variables,
};

use crate::compression::gzip_size;
use crate::decisions::CallId;
use crate::decisions::wording::counted;
use crate::{Output, terminal};

#[derive(Clone, Debug)]
pub struct Summary {
    name: String,
    before: usize,
    after: usize,
    gzipped: usize,
    name_bytes: usize,
    debug_bytes: usize,
    variables: Variables,
    calls_inlined: usize,
    shadow_stack: StackAssumptions,
    exports_removed: usize,
    panics: Option<String>,
    data: Option<String>,
    time: Duration,
    profile: Option<ProfileMatch>,
    bisection: Option<String>,
}

impl Summary {
    /// Compresses the module to measure it, so make one only to print it.
    pub fn new(
        output: &Output,
        size_before: usize,
        optimized: &Optimized,
        settings: &Settings,
        time: Duration,
    ) -> Self {
        Self {
            name: output.name().to_owned(),
            before: size_before,
            after: optimized.wasm.len(),
            gzipped: gzip_size(&optimized.wasm),
            name_bytes: optimized.report.name_bytes,
            debug_bytes: optimized.report.debug_bytes,
            variables: optimized.report.variables,
            calls_inlined: optimized.report.calls_inlined,
            shadow_stack: optimized.report.shadow_stack.clone(),
            exports_removed: optimized.report.exports_removed,
            panics: panics(&optimized.report),
            data: data(&optimized.report),
            time,
            profile: optimized.report.profile,
            bisection: settings
                .bisect
                .map(|limit| bisection(limit, &optimized.report.decisions)),
        }
    }

    pub fn print(&self) {
        for line in self.lines() {
            terminal::line(&line);
        }
    }

    fn lines(&self) -> Vec<String> {
        let count = |number: usize| HumanCount(number as u64);
        let percent = |part: usize, whole: usize| 100.0 * part as f64 / whole.max(1) as f64;
        let mut lines = vec![format!(
            "{}: {} -> {} bytes ({:+.1}%), {} with gzip; {} {} inlined in {:.2} s",
            self.name,
            count(self.before),
            count(self.after),
            percent(self.after, self.before) - 100.0,
            count(self.gzipped),
            count(self.calls_inlined),
            if self.calls_inlined == 1 {
                "call"
            } else {
                "calls"
            },
            self.time.as_secs_f64(),
        )];
        lines.push(stack_line(&self.shadow_stack));
        lines.extend(self.panics.clone());
        lines.extend(self.data.clone());
        if self.exports_removed > 0 {
            lines.push(format!(
                "  {} removed",
                counted(self.exports_removed, "export")
            ));
        }
        if self.name_bytes > 0 {
            lines.push(format!(
                "  names take {} bytes ({:.1}%); `--set names=strip` removes them",
                count(self.name_bytes),
                percent(self.name_bytes, self.after),
            ));
        }
        if self.debug_bytes > 0 {
            lines.push(format!(
                "  DWARF takes {} bytes ({:.1}%); `--set debug=strip` removes it",
                count(self.debug_bytes),
                percent(self.debug_bytes, self.after),
            ));
        }
        let Variables {
            before,
            surviving,
            kept,
            ..
        } = self.variables;
        if surviving > 0 {
            lines.push(format!(
                "  {} of the {} variables whose values survive have a location ({:.1}%); {} more were optimized away",
                count(kept),
                count(surviving),
                percent(kept, surviving),
                count(before - surviving),
            ));
        }
        lines.extend(self.profile.map(|it| {
            format!(
                "  the profile matches {} of {} functions, with {:.1}% of its counts",
                count(it.matched),
                count(it.functions),
                100.0 * it.share,
            )
        }));
        lines.extend(self.bisection.clone());
        lines
    }
}

/// The summary lines about changes in behaviour: the stack assumptions and trapping panics.
pub(crate) fn liberties(report: &Report) -> Vec<String> {
    let stack = report
        .shadow_stack
        .is_assumed()
        .then(|| stack_line(&report.shadow_stack));
    stack
        .into_iter()
        .chain(panics(report).filter(|_| report.panics.trap))
        .chain(data(report))
        .collect()
}

fn stack_line(assumptions: &StackAssumptions) -> String {
    format!("  shadow stack: {assumptions}")
}

/// What `panics = "trap"` did and had to leave, or else what it would save.
fn panics(report: &Report) -> Option<String> {
    const ROUNDING: u64 = 100;
    let panics = report.panics;
    if !panics.trap {
        let share = panics.removable_code as f64 / report.code_before.max(1) as f64;
        let bytes = (share * report.code_after as f64) as u64 + panics.removable_data as u64;
        let bytes = bytes / ROUNDING * ROUNDING;
        let what = match panics.removable_data {
            0 => format!("code ({:.0}%)", 100.0 * share),
            _ => "code and data".to_owned(),
        };
        return (bytes > 0).then(|| {
            format!(
                "  panics take about {} bytes of {what}; `--set panics=trap` makes them trap with no message",
                HumanCount(bytes),
            )
        });
    }
    if panics.entries == 0 {
        return Some("  panics: none of Rust's was found".to_owned());
    }
    let data = match report.data.is_pruned {
        true => "the data that only they reach is removed",
        false => "their messages and file names are left, for lack of usable relocations",
    };
    let code = match panics.formatting_left {
        0 => String::new(),
        count => format!(
            "; other code or the table still reaches {}",
            counted(count, "formatting function")
        ),
    };
    Some(format!(
        "  panics: trap at once, as `panics = \"trap\"` asks; {data}{code}"
    ))
}

/// The liberties that the linker's relocations allowed.
fn data(report: &Report) -> Option<String> {
    let data = report.data;
    let counts = [data.bytes_removed, data.entries_removed];
    let removed = (counts != [0, 0]).then(|| {
        let [bytes, entries] = counts.map(|it| HumanCount(it as u64));
        format!("what nothing reaches is removed (bytes: {bytes}, table entries: {entries})")
    });
    let constant = (data.is_constant).then(|| "read-only data is taken as constant".to_owned());
    let parts: Vec<_> = removed.into_iter().chain(constant).collect();
    (!parts.is_empty())
        .then(|| format!("  data, by the linker's relocations: {}", parts.join("; ")))
}

/// Names the last call that `bisect = limit` let through.
fn bisection(limit: u32, decisions: &[Decision]) -> String {
    let is_held_back = |decision: &Decision| decision.reason == Reason::Bisected;
    let let_through = decisions.iter().filter(|it| !is_held_back(it));
    let numbered = let_through.filter_map(|it| Some((it.number?, it)));
    let last = match numbered.max_by_key(|&(number, _)| number) {
        Some((number, it)) => {
            let call = CallId::of(it);
            format!(
                "the last call let through is number {number}, {} -> {} (site {}, round {})",
                call.caller, call.callee, call.site, it.round
            )
        }
        None => "no call is let through".to_owned(),
    };
    let rest = match decisions.iter().any(is_held_back) {
        true => "",
        false => "; none is held back",
    };
    format!("  bisect = {limit}: {last}{rest}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shows_each_figure() {
        let mut variables = Variables::default();
        (variables.before, variables.surviving, variables.kept) = (2_100, 2_000, 1_850);
        let summary = Summary {
            name: "app.wasm".to_owned(),
            before: 20_000,
            after: 15_000,
            gzipped: 6_100,
            name_bytes: 1_500,
            debug_bytes: 7_500,
            variables,
            calls_inlined: 1_234,
            shadow_stack: StackAssumptions::Vouched,
            exports_removed: 2,
            panics: None,
            data: None,
            time: Duration::from_millis(420),
            profile: None,
            bisection: None,
        };
        assert_eq!(
            summary.lines(),
            [
                "app.wasm: 20,000 -> 15,000 bytes (-25.0%), 6,100 with gzip; 1,234 calls inlined in 0.42 s",
                "  shadow stack: assumptions used, as `shadow-stack = \"assume\"` asks",
                "  2 exports removed",
                "  names take 1,500 bytes (10.0%); `--set names=strip` removes them",
                "  DWARF takes 7,500 bytes (50.0%); `--set debug=strip` removes it",
                "  1,850 of the 2,000 variables whose values survive have a location (92.5%); 100 more were optimized away",
            ]
        );
    }
}
