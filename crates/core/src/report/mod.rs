//! What a run did.

mod decision;
mod functions;
mod stack_assumptions;

use serde::{Deserialize, Serialize};

pub use decision::{Counts, Decision, InputSite, Reason, Stage};
pub use functions::FunctionSizes;
pub use stack_assumptions::StackAssumptions;

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    pub calls_inlined: usize,
    /// Bytes of the input's code section.
    pub code_before: usize,
    /// Bytes of the output's code section.
    pub code_after: usize,
    /// Bytes of the output's name section; 0 when it has none.
    pub name_bytes: usize,
    /// Bytes of the output's DWARF sections.
    pub debug_bytes: usize,
    pub variables: Variables,
    pub shadow_stack: StackAssumptions,
    pub panics: PanicReport,
    pub data: DataReport,
    /// How many exports `keep-exports` and `remove-exports` removed.
    pub exports_removed: usize,
    /// `None` without a profile.
    pub profile: Option<ProfileMatch>,
    pub warnings: Vec<String>,
    /// Empty unless [`Options::decisions`](crate::Options) asks for them.
    pub decisions: Vec<Decision>,
    /// Empty unless [`Options::decisions`](crate::Options) asks for them.
    pub hint_conflicts: Vec<Conflict>,
    /// Empty unless [`Options::decisions`](crate::Options) asks for them.
    pub functions: Vec<FunctionSizes>,
    /// The globs and rules that match nothing, each with the index of its warning in `warnings`.
    pub(crate) unmatched: Vec<(Selector, usize)>,
}

/// Something in the settings that picks functions or calls.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Selector {
    Always(String),
    Never(String),
    /// A rule, by number. With `is_glob`, one of its globs; otherwise the rule as a whole.
    Rule {
        number: u32,
        is_glob: bool,
    },
}

impl Report {
    /// [`Self::functions`] if an id or an index alone identifies each. Empty for a component.
    pub fn indexed_functions(&self) -> &[FunctionSizes] {
        match self.functions.first() {
            Some(first) if first.module.is_some() => &[],
            _ => &self.functions,
        }
    }

    /// Whether a glob matches no function, as happens when names were stripped.
    pub fn has_unmatched_glob(&self) -> bool {
        let is_whole_rule = |it: &Selector| matches!(it, Selector::Rule { is_glob: false, .. });
        self.unmatched.iter().any(|(it, _)| !is_whole_rule(it))
    }

    pub(crate) fn warn_unmatched(&mut self, selector: Selector, warning: String) {
        self.unmatched.push((selector, self.warnings.len()));
        self.warnings.push(warning);
    }
}

/// How much of a profile applied.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ProfileMatch {
    /// The functions that the module defines.
    pub functions: usize,
    /// Those that the profile covers, even with counts of zero.
    pub matched: usize,
    /// The share of the profile's counts that are of such functions, from 0 to 1.
    pub share: f64,
}

/// What `panics = "trap"` did, or would save.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PanicReport {
    /// The setting is on.
    pub trap: bool,
    /// Entries to the panic machinery that now trap.
    pub entries: usize,
    /// Formatting functions that the output still has.
    pub formatting_left: usize,
    /// With the setting off: about how much of [`Report::code_before`] only panics need.
    pub removable_code: usize,
    /// The same for the bytes of data, if there are relocations.
    pub removable_data: usize,
}

/// What the linker's relocations allowed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct DataReport {
    /// The data and the table entries that nothing reaches were looked for.
    pub is_pruned: bool,
    pub bytes_removed: usize,
    pub entries_removed: usize,
    /// Read-only data was taken never to change.
    pub is_constant: bool,
}

/// What became of the variables in the DWARF. Each inlined copy of one counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Variables {
    /// Those that the input locates at some instruction that the output still has.
    pub before: usize,
    /// Of those, the ones whose value the output still computes there, or knows as a constant.
    pub surviving: usize,
    /// Of those, the ones that the output locates.
    pub kept: usize,
}

/// Two functions with the same code and different branch hints.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Conflict {
    /// The one that is kept if they are merged.
    pub first: String,
    pub second: String,
    /// How many of their branches disagree.
    pub branches: u32,
    pub merged: bool,
    /// Whether those branches lost their hints.
    pub dropped: bool,
}
