//! Gathers the verdicts on one call of the input, from every round and every copy of it.

use std::collections::BTreeMap;

use inline_opt_core::{Decision, InputSite, Reason, Stage};

#[non_exhaustive]
pub struct Call<'a> {
    pub id: CallId<'a>,
    /// In the order of their rounds; at least one.
    pub verdicts: Vec<&'a Decision>,
}

/// Identifies a call. It is the same in every run on one input.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct CallId<'a> {
    pub caller: &'a str,
    pub callee: &'a str,
    pub site: u32,
    /// The function indices of the caller and the callee. `None` for a call that was indirect in
    /// the input.
    pub indices: Option<(u32, u32)>,
    /// Like `indices`, but for a devirtualized call, the ids of its caller and callee at that
    /// point.
    pub functions: Option<(u32, u32)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Inlined,
    /// Inlined in some copies of the call and not in others.
    PartlyInlined,
    Kept,
}

/// Sorted by caller, callee and site.
pub fn calls(decisions: &[Decision]) -> Vec<Call<'_>> {
    let mut by_id: BTreeMap<CallId<'_>, Vec<&Decision>> = BTreeMap::new();
    for decision in decisions {
        let verdicts = by_id.entry(CallId::of(decision)).or_default();
        verdicts.push(decision);
    }
    let call = |(id, verdicts)| Call { id, verdicts };
    by_id.into_iter().map(call).collect()
}

impl<'a> CallId<'a> {
    /// The call that `decision` is about, with the names and the `site` that a rule would give.
    pub fn of(decision: &'a Decision) -> Self {
        match &decision.origin {
            Some(origin) => Self::of_input(origin),
            None => Self {
                caller: &decision.caller,
                callee: &decision.callee,
                site: decision.site,
                indices: None,
                functions: decision.functions,
            },
        }
    }

    fn of_input(origin: &'a InputSite) -> Self {
        let indices = Some((origin.caller_index, origin.callee_index));
        Self {
            caller: &origin.caller,
            callee: &origin.callee,
            site: origin.site,
            indices,
            functions: indices,
        }
    }
}

impl std::fmt::Display for CallId<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} -> {} (site {})", self.caller, self.callee, self.site)
    }
}

impl<'a> Call<'a> {
    pub fn outcome(&self) -> Outcome {
        if self.standing_refusals().next().is_none() {
            Outcome::Inlined
        } else if self.verdicts.iter().any(|it| it.inlined) {
            Outcome::PartlyInlined
        } else {
            Outcome::Kept
        }
    }

    /// The verdict that best accounts for the outcome.
    pub fn deciding(&self) -> &'a Decision {
        let mut verdicts = self.verdicts.iter().copied();
        // A refusal by `bisect` comes first: without it, there would have been no later verdicts.
        if let Some(held_back) = verdicts.clone().find(|it| it.reason == Reason::Bisected) {
            return held_back;
        }
        let deciding = match self.standing_refusals().next_back() {
            None => verdicts.find(|it| it.inlined),
            Some(refusal) => Some(self.with_users_values(refusal)),
        };
        deciding.expect("a call has a verdict")
    }

    /// The deciding verdict. For a partly inlined call, it is followed by one verdict for each
    /// other reason why a copy was or was not inlined.
    pub fn accounts(&self) -> Vec<&'a Decision> {
        let mut accounts = vec![self.deciding()];
        if self.outcome() == Outcome::PartlyInlined {
            let inlined = self.verdicts.iter().copied().filter(|it| it.inlined);
            let refused = self
                .standing_refusals()
                .map(|it| self.with_users_values(it));
            for verdict in refused.chain(inlined) {
                if accounts.iter().all(|it| it.reason != verdict.reason) {
                    accounts.push(verdict);
                }
            }
        }
        accounts
    }

    /// Swaps a refusal from the baseline stage, which ignores the user's values, for an earlier one
    /// that used them.
    fn with_users_values(&self, refusal: &'a Decision) -> &'a Decision {
        if refusal.pass != Stage::Baseline || !refusal.reason.yields_to_forcing() {
            return refusal;
        }
        let earlier = (self.verdicts.iter().copied())
            .filter(|it| !it.inlined && it.pass != Stage::Baseline)
            // The last one, of the same copy if there is one.
            .max_by_key(|it| it.caller == refusal.caller);
        earlier.unwrap_or(refusal)
    }

    /// The refusals that no later round reconsidered.
    fn standing_refusals(&self) -> impl DoubleEndedIterator<Item = &'a Decision> {
        let last_round = self.verdicts.last().map(|it| it.round);
        // The stages after the independent one skip the calls in loops.
        let last_independent = self
            .verdicts
            .iter()
            .rfind(|it| it.pass == Stage::Independent);
        let last_round_for_loops = last_independent.map(|it| it.round);
        self.verdicts.iter().copied().filter(move |it| {
            let round = Some(it.round);
            !it.inlined && (round == last_round || (it.in_loop && round == last_round_for_loops))
        })
    }
}

impl Outcome {
    pub fn words(self) -> &'static str {
        match self {
            Self::Inlined => "inlined",
            Self::PartlyInlined => "inlined in some copies",
            Self::Kept => "not inlined",
        }
    }
}
