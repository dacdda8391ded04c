//! What a run has shown of each rule.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use inline_opt_core::SizedRule;

#[derive(Clone, Copy, Debug, Default)]
pub struct Evidence {
    /// Proved functions in which the rule fired.
    pub proofs: u64,
    /// The seed of a function that got a counterexample when the rule was broken.
    pub caught_by: Option<u64>,
}

pub struct Tally {
    pub generated: u64,
    pub proved: u64,
    /// The seeds on which the solver gave up.
    pub undecided: Vec<u64>,
    /// A description of each function that the optimizer got wrong.
    pub refuted: Vec<String>,
    pub rules: BTreeMap<SizedRule, Evidence>,
    /// The proofs that each rule needs.
    quota: u64,
}

impl Tally {
    pub(super) fn new(quota: u64) -> Self {
        Self {
            generated: 0,
            proved: 0,
            undecided: Vec::new(),
            refuted: Vec::new(),
            rules: SizedRule::all()
                .map(|rule| (rule, Evidence::default()))
                .collect(),
            quota,
        }
    }

    /// The rules that lack proofs, or that have not been caught when broken.
    pub fn wanting(&self) -> BTreeSet<SizedRule> {
        let wants = |it: &Evidence| it.proofs < self.quota || it.caught_by.is_none();
        (self.rules.iter())
            .filter_map(|(&rule, it)| wants(it).then_some(rule))
            .collect()
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "{:<24}{:>8}  broken, it is caught by",
            "rule/width", "proofs"
        )?;
        for (rule, evidence) in &self.rules {
            let caught =
                (evidence.caught_by).map_or("nothing".to_owned(), |it| format!("seed {it}"));
            writeln!(
                f,
                "{:<24}{:>8}  {caught}",
                rule.to_string(),
                evidence.proofs
            )?;
        }
        let count = |has: fn(&Evidence) -> bool| self.rules.values().filter(|it| has(it)).count();
        writeln!(f, "undecided seeds: {:?}", self.undecided)?;
        writeln!(
            f,
            "functions: {} generated; {} proved, {} undecided, {} refuted",
            self.generated,
            self.proved,
            self.undecided.len(),
            self.refuted.len()
        )?;
        write!(
            f,
            "rules, by width: {}; {} fired in a proved function, {} were caught when broken",
            self.rules.len(),
            count(|it| it.proofs > 0),
            count(|it| it.caught_by.is_some())
        )
    }
}
