//! Colours one function's variables for the best score: greedily at first, then by local search.
//! No step gives two conflicting variables one local.

use std::cmp::Reverse;

use smallvec::{SmallVec, smallvec};

use super::model::{BYTE, Model, PADDING};
use crate::lower::{Draft, Numbering};

/// A variable tries this many of the lowest locals that are free for it.
const MAX_CANDIDATES: usize = 24;
/// A variable tries to trade with this many of the lowest locals, and with its own neighbours.
const LOW_PARTNERS: u32 = 32;
const NEAR_PARTNERS: u32 = 4;
/// These two bound the work for one trade.
const MAX_CHAIN: usize = 7;
const MAX_CONFLICTS: usize = 200;
/// The first index that takes two bytes.
const LONG_INDEX: u32 = 128;

type Chain = SmallVec<[usize; MAX_CHAIN]>;

pub struct Search {
    draft: Draft,
    pub numbering: Numbering,
}

impl Search {
    /// Adds the draft to the model, with a first numbering.
    pub fn start(mut draft: Draft, model: &mut Model) -> Self {
        draft.text.extend([0; PADDING]);
        let (params, count) = (draft.params, draft.variables.len());
        let numbering = Numbering {
            locals: vec![Numbering::NONE; count],
            types: draft.variables[..params].iter().map(|it| it.ty).collect(),
        };
        let mut search = Self { draft, numbering };
        let mut order = Vec::new();
        for index in 0..count {
            search.set(
                index,
                if index < params {
                    index as u32
                } else {
                    Numbering::NONE
                },
            );
            let variable = &search.draft.variables[index];
            if let (Some(first), Some(last)) = (variable.accesses.first(), variable.accesses.last())
                && index >= params
            {
                // Many accesses close together go first: they use a low local best.
                let density =
                    ((variable.accesses.len() as u64) << 20) / u64::from(last - first + 10);
                order.push((variable.ty, Reverse(density), index));
            }
        }
        model.add(&search.draft.text, &search.accesses(0..count));

        // By type, since locals of one type are declared together.
        order.sort_unstable();
        for (ty, _, variable) in order {
            let new = search.numbering.types.len() as u32;
            search.choose(model, variable, new);
            if search.numbering.locals[variable] == new {
                search.numbering.types.push(ty);
            }
        }
        search
    }

    /// Tries each variable in the other locals.
    pub fn improve(&mut self, model: &mut Model) {
        for variable in self.draft.params..self.draft.variables.len() {
            if self.numbering.locals[variable] == Numbering::NONE {
                continue;
            }
            self.choose(model, variable, self.numbering.locals[variable]);
            for partner in self.partners(variable) {
                self.trade(model, variable, partner);
            }
        }
    }

    /// Moves `variable` to the best of `fallback` and the locals that are free for it.
    fn choose(&mut self, model: &mut Model, variable: usize, fallback: u32) {
        let own = &self.draft.variables[variable];
        let mut is_free: Vec<bool> = (self.numbering.types.iter())
            .map(|&it| it == own.ty)
            .collect();
        for local in self.taken(variable).chain([fallback]) {
            if let Some(is_free) = is_free.get_mut(local as usize) {
                *is_free = false;
            }
        }
        let free = (0..).zip(is_free).filter(|it| it.1).map(|it| it.0);
        model.lift(&self.draft.text, &own.accesses);
        let mut best = (i64::MIN, Reverse(fallback));
        for local in free.take(MAX_CANDIDATES).chain([fallback]) {
            self.set(variable, local);
            best = best.max((self.score(model, &[variable]), Reverse(local)));
        }
        self.set(variable, best.1.0);
        model.put_back(&self.draft.text);
    }

    /// The locals of the variables that conflict with `variable`.
    fn taken(&self, variable: usize) -> impl Iterator<Item = u32> {
        let conflicts = self.draft.variables[variable].conflicts.iter();
        conflicts.map(|&it| self.numbering.locals[it as usize])
    }

    /// The taken locals that `variable` is to try to get by a trade.
    fn partners(&self, variable: usize) -> Vec<u32> {
        let own = self.numbering.locals[variable];
        let is_worth_trying = |&it: &u32| it < LOW_PARTNERS || it.abs_diff(own) <= NEAR_PARTNERS;
        let mut partners: Vec<u32> = self.taken(variable).filter(is_worth_trying).collect();
        partners.sort_unstable();
        partners.dedup();
        partners
    }

    /// Exchanges the local of `variable` with `partner` along their Kempe chain, if that scores better.
    fn trade(&mut self, model: &mut Model, variable: usize, partner: u32) {
        let both = self.numbering.locals[variable] ^ partner;
        let Some(chain) = self.chain(variable, partner) else {
            return;
        };
        let exchange = |search: &mut Self| {
            for &member in &chain {
                search.set(member, search.numbering.locals[member] ^ both);
            }
        };
        model.lift(&self.draft.text, &self.accesses(chain.iter().copied()));
        let before = self.score(model, &chain);
        exchange(self);
        if self.score(model, &chain) <= before {
            exchange(self);
        }
        model.put_back(&self.draft.text);
    }

    /// The variables that must all change sides for `first` to get the local `partner`. `None` if
    /// they are too many, or one comes before `first`: that one has had its turn, or is a parameter.
    fn chain(&self, first: usize, partner: u32) -> Option<Chain> {
        let locals = &self.numbering.locals;
        let mut chain: Chain = smallvec![first];
        let mut visited = 0;
        while let Some(&member) = chain.get(visited) {
            visited += 1;
            let conflicts = &self.draft.variables[member].conflicts;
            if conflicts.len() > MAX_CONFLICTS {
                return None;
            }
            let wanted = locals[member] ^ locals[first] ^ partner;
            for other in conflicts.iter().map(|&it| it as usize) {
                if locals[other] == wanted && !chain.contains(&other) {
                    if other < first || chain.len() == MAX_CHAIN {
                        return None;
                    }
                    chain.push(other);
                }
            }
        }
        Some(chain)
    }

    fn accesses(&self, variables: impl Iterator<Item = usize>) -> Vec<u32> {
        let mut offsets: Vec<u32> = Vec::new();
        variables.for_each(|it| offsets.extend(&self.draft.variables[it].accesses));
        offsets.sort_unstable();
        offsets
    }

    /// Of the lifted `variables`. The text has one byte for every index, so long ones are charged here.
    fn score(&self, model: &Model, variables: &[usize]) -> i64 {
        let long = (variables.iter()).filter(|&&it| self.numbering.locals[it] >= LONG_INDEX);
        let extra: usize = long
            .map(|&it| self.draft.variables[it].accesses.len())
            .sum();
        model.score(&self.draft.text) - BYTE * extra as i64
    }

    fn set(&mut self, variable: usize, local: u32) {
        self.numbering.locals[variable] = local;
        for &offset in &self.draft.variables[variable].accesses {
            self.draft.text[offset as usize] = local.min(u8::MAX.into()) as u8;
        }
    }
}
