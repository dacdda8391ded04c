//! Holds an output to the stack that its input took.

use std::collections::HashSet;

use super::Stack;
use crate::oracle::{Outcome, Step, Trace};

/// How much deeper than its input an output may ever be, however long the path or the recursion.
pub const MAX_SWELLING: u32 = 1024;

impl Stack {
    /// The first moment at which `after` is more than `swelling` bytes deeper than `before`, whose
    /// calls to imports are the same.
    pub fn first_excess(&self, before: &Trace, after: &Trace, swelling: u32) -> Option<String> {
        before.first_in_steps(after, |before, after| self.excess(before, after, swelling))
    }

    fn excess(&self, before: &Step, after: &Step, swelling: u32) -> Option<String> {
        let (old, new) = (before.levels.as_ref()?, after.levels.as_ref()?);
        // An earlier trap may have left the pointers anywhere, so each counts from its own start.
        let depths = |old_level: u32, new_level: u32| {
            (
                i64::from(old.start) - i64::from(old_level),
                i64::from(new.start) - i64::from(new_level),
            )
        };
        let check = |moment: &str, (old, new): (i64, i64), allowed: u32| {
            (new > old + i64::from(allowed))
                .then(|| format!("{moment}, the stack is {new} bytes deep, and was {old}"))
        };

        let at_imports = old.at_imports.iter().zip(&new.at_imports).enumerate();
        for (index, (&old, &new)) in at_imports {
            let excess = check(
                &format!("at import call {index}"),
                depths(old, new),
                swelling,
            );
            if excess.is_some() {
                return excess;
            }
        }
        // Static data may lie in what is taken for the stack. Both change the same rows of that.
        let old_rows: HashSet<_> = self.rows(before).map(|(address, _)| address).collect();
        let new_rows = self.rows(after).map(|(address, _)| address);
        let new_rows = new_rows.filter(|address| !old_rows.contains(address));
        let lowest = depths(
            old_rows.iter().copied().fold(old.lowest, u32::min),
            new_rows.fold(new.lowest, u32::min),
        );
        let is_balanced = matches!(before.outcome, Outcome::Returned(_)) && old.end == old.start;
        check("at its lowest", lowest, swelling).or_else(|| {
            check("after the call", depths(old.end, new.end), 0).filter(|_| is_balanced)
        })
    }
}
