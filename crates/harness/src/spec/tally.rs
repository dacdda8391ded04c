//! The counts of one pass over the suite.

use std::collections::BTreeMap;
use std::fmt;

/// One bad module fails all of its assertions, and the first few say enough.
const FAILURES_SHOWN_PER_FILE: usize = 3;

#[derive(Default)]
pub(super) struct Tally {
    counts: BTreeMap<&'static str, usize>,
    /// By reason, then by file: the lines.
    listed: BTreeMap<String, BTreeMap<String, Vec<usize>>>,
    /// File, line and message.
    pub failures: Vec<(String, usize, String)>,
}

impl Tally {
    pub(super) fn add(&mut self, what: &'static str, count: usize) {
        *self.counts.entry(what).or_default() += count;
    }

    pub(super) fn list(&mut self, reason: &str, file: &str, line: usize) {
        let files = self.listed.entry(reason.to_owned()).or_default();
        files.entry(file.to_owned()).or_default().push(line);
    }

    pub(super) fn merge(mut self, other: Self) -> Self {
        for (what, count) in other.counts {
            self.add(what, count);
        }
        for (reason, files) in other.listed {
            self.listed.entry(reason).or_default().extend(files);
        }
        self.failures.extend(other.failures);
        self.failures.sort();
        self
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for in_file in self.failures.chunk_by(|a, b| a.0 == b.0) {
            for (file, line, message) in in_file.iter().take(FAILURES_SHOWN_PER_FILE) {
                writeln!(f, "FAILED {file}:{line}: {message}")?;
            }
            if let Some((file, ..)) = in_file.get(FAILURES_SHOWN_PER_FILE) {
                let more = in_file.len() - FAILURES_SHOWN_PER_FILE;
                writeln!(f, "  and {more} more in {file}")?;
            }
        }
        for (what, count) in &self.counts {
            writeln!(f, "{count:>8} {what}")?;
        }
        for (reason, files) in &self.listed {
            let count: usize = files.values().map(Vec::len).sum();
            writeln!(f, "{count:>8} {reason}")?;
            for (file, lines) in files {
                writeln!(f, "           {file}, lines {lines:?}")?;
            }
        }
        writeln!(f, "{:>8} failures", self.failures.len())
    }
}
