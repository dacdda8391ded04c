//! Compares one step (instantiation or a call) of the two modules.
//!
//! The optimizer may move frames and change dead stack bytes. What that affects is found by
//! experiment: the original is rerun in variants with its frames shifted and prefilled, and a value
//! that differs among those may also differ after optimizing.

use std::collections::HashMap;
use std::mem::discriminant;

use crate::differs;
use crate::host::Outcome;
use crate::removed::Removed;
use crate::run::{ImportCall, Step};
use crate::stack::Stack;
use crate::state::{Snapshot, State};

/// How much deeper the optimized module's stack may reach.
const EXTRA_DEPTH: usize = 64 << 10;

pub struct Comparison<'a> {
    pub before: &'a Step,
    pub after: &'a Step,
    pub stack: Option<&'a Stack>,
    /// What only the module before optimizing has.
    pub removed: Option<&'a Removed>,
    /// The same step in each variant that has been run. All of them take the path of `before`.
    pub variants: &'a [&'a Step],
}

impl Comparison<'_> {
    pub fn difference(&self) -> Option<String> {
        let (before, after) = (self.before, self.after);
        let count = before.imports.len().max(after.imports.len());
        let in_imports = (0..count).find_map(|index| self.in_import_call(index));
        let end = || {
            let others: Vec<_> = self.variants.iter().map(|it| &it.state).collect();
            let is_balanced = before.leaves_instance_usable();
            self.in_state(&before.state, &after.state, &others, is_balanced)
        };
        self.in_outcome().or(in_imports).or_else(end)
    }

    pub fn in_outcome(&self) -> Option<String> {
        let (before, after) = (&self.before.outcome, &self.after.outcome);
        let others: Vec<_> = self.variants.iter().map(|it| text(&it.outcome)).collect();
        let is_same = discriminant(before) == discriminant(after)
            && self.lists_agree(text(before), text(after), &others);
        (!is_same).then(|| differs("the outcome", before, after))
    }

    fn in_import_call(&self, index: usize) -> Option<String> {
        let what = || format!("import call {}", index + 1);
        let calls = [self.before, self.after].map(|step| step.imports.get(index));
        let others: Vec<_> = self.variants.iter().map(|it| &it.imports[index]).collect();
        let args: Vec<_> = others.iter().map(|it| &*it.args).collect();
        let (before, after) = match calls {
            [Some(before), Some(after)]
                if before.name == after.name
                    && self.lists_agree(&before.args, &after.args, &args) =>
            {
                (before, after)
            }
            [before, after] => return Some(differs(&what(), show(before), show(after))),
        };
        let in_state = || {
            let others: Vec<_> = others.iter().filter_map(|it| it.state.as_ref()).collect();
            self.in_state(
                before.state.as_ref()?,
                after.state.as_ref()?,
                &others,
                false,
            )
        };
        let found = in_pointees(before, after, &others).or_else(in_state)?;
        Some(format!("during {}, to {}, {found}", what(), before.name))
    }

    fn in_state(
        &self,
        before: &State,
        after: &State,
        others: &[&State],
        is_balanced: bool,
    ) -> Option<String> {
        // By name, since an unused import may be gone.
        let values: HashMap<_, _> = after.values.iter().map(|it| (&it.0, &it.1)).rev().collect();
        for (index, (name, old)) in before.values.iter().enumerate() {
            let new = match after.values.get(index) {
                Some((same, new)) if same == name => new,
                _ => values.get(name).copied().unwrap_or(old),
            };
            let others = others
                .iter()
                .filter_map(|it| Some(&*it.values.get(index)?.1));
            let agrees = match self.stack.is_some_and(|it| it.pointer_names.contains(name)) {
                true => old == new || !is_balanced,
                false => self.lists_agree(old, new, &others.collect::<Vec<_>>()),
            };
            if !agrees {
                return Some(differs(name, old, new));
            }
        }
        (before.memories.iter().enumerate()).find_map(|(index, (name, old))| {
            let mut candidates = after.memories.get(index).into_iter().chain(&after.memories);
            let (_, new) = candidates.find(|it| it.0 == *name)?;
            let others: Vec<_> = others.iter().map(|it| &it.memories[index].1).collect();
            let stack = self.stack.filter(|it| it.memory_names.contains(name));
            let address = old.differences(new).find(|&address| {
                !(stack.is_some_and(|stack| self.is_in_stack(stack, old, address))
                    || self.is_removed(new, address)
                    || self.varies(old, &others, address)
                    || is_other_nan(old, new, address))
            })?;
            let row = |memory: &Snapshot| hex(&memory.aligned::<8>(address));
            let place = format!("{name}[{:#x}]", address / 8 * 8);
            Some(differs(&place, row(old), row(new)))
        })
    }

    /// Whether `address` is in the stack. Below the original's deepest frame, only bytes that it
    /// left zero count.
    fn is_in_stack(&self, stack: &Stack, before: &Snapshot, address: usize) -> bool {
        let deepest = (stack.top - self.before.readings.depth) as usize;
        let reach = deepest
            .saturating_sub(EXTRA_DEPTH)
            .max(stack.floor as usize);
        (reach..stack.top as usize).contains(&address)
            && (address >= deepest || before.aligned(address) == [0])
    }

    /// Whether the byte at `address` differs among the variants. A stack address is compared as a
    /// whole word, since moving a frame need not change all its bytes.
    fn varies(&self, before: &Snapshot, others: &[&Snapshot], address: usize) -> bool {
        let word: [u8; 4] = before.aligned(address);
        let is_address = self.is_address(u32::from_le_bytes(word).into());
        others.iter().any(|other| match is_address {
            true => other.aligned(address) != word,
            false => other.aligned::<1>(address) != before.aligned(address),
        })
    }

    /// Compares lists of values, such as a call's arguments.
    fn lists_agree(&self, before: &str, after: &str, others: &[&str]) -> bool {
        let words = |text: &'_ str| text.split(' ').map(str::to_owned).collect::<Vec<_>>();
        if before == after {
            return true;
        }
        let (before, after) = (words(before), words(after));
        let others: Vec<_> = others.iter().map(|text| words(text)).collect();
        let is_address = |word: &String| word.parse().is_ok_and(|it| self.is_address(it));
        let agrees = |(index, (old, new)): (usize, (&String, &String))| {
            let mut seen = others.iter().filter_map(|words| words.get(index));
            let varies = seen.clone().any(|other| other != old);
            // A stack address may change, but must remain a stack address.
            let is_slot = is_address(old) && seen.all(is_address);
            old == new || (varies && (!is_slot || is_address(new)))
        };
        before.len() == after.len() && before.iter().zip(&after).enumerate().all(agrees)
    }

    fn is_removed(&self, after: &Snapshot, address: usize) -> bool {
        self.removed.is_some_and(|it| it.has_address(address)) && after.aligned(address) == [0]
    }

    fn is_address(&self, value: i64) -> bool {
        (self.stack).is_some_and(|it| (it.floor.into()..=it.top.into()).contains(&value))
    }
}

fn in_pointees(before: &ImportCall, after: &ImportCall, others: &[&ImportCall]) -> Option<String> {
    fn pointee(call: &ImportCall, position: usize) -> Option<&[u8]> {
        Some(&call.pointees.iter().find(|it| it.0 == position)?.1)
    }
    before.pointees.iter().find_map(|(position, old)| {
        let new = pointee(after, *position)?;
        let others = others.iter().map(|other| pointee(other, *position));
        // By words, since the bytes of an address need not all vary.
        let varies = |offset: usize| {
            let word = offset / 4 * 4..(offset / 4 * 4 + 4).min(old.len());
            let own = &old[word.clone()];
            (others.clone()).any(|other| other.and_then(|it| it.get(word.clone())) != Some(own))
        };
        let length = old.len().min(new.len());
        let offset = (0..length).find(|&at| old[at] != new[at] && !varies(at))?;
        let what = format!("byte {offset} of what argument {} points to", position + 1);
        let shown = offset..length.min(offset + 8);
        Some(differs(&what, hex(&old[shown.clone()]), hex(&new[shown])))
    })
}

/// Whether the byte is part of a canonical NaN before and another quiet NaN after. The engine
/// canonicalizes computed NaNs, but the spec allows any quiet one.
fn is_other_nan(before: &Snapshot, after: &Snapshot, address: usize) -> bool {
    const NAN_32: u32 = 0x7fc0_0000;
    const NAN_64: u64 = 0x7ff8_0000_0000_0000;
    let narrow = [before, after].map(|it| u32::from_le_bytes(it.aligned(address)));
    let wide = [before, after].map(|it| u64::from_le_bytes(it.aligned(address)));
    (narrow[0] == NAN_32 && narrow[1] & NAN_32 == NAN_32)
        || (wide[0] == NAN_64 && wide[1] & NAN_64 == NAN_64)
}

fn text(outcome: &Outcome) -> &str {
    let (Outcome::Returned(text)
    | Outcome::Trapped(text)
    | Outcome::Threw(text)
    | Outcome::Exhausted(text)) = outcome;
    text
}

fn show(call: Option<&ImportCall>) -> String {
    call.map_or("none".to_owned(), |it| format!("{}({})", it.name, it.args))
}

fn hex(bytes: &[u8]) -> String {
    let bytes: Vec<_> = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
    bytes.join(" ")
}
