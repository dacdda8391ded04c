//! Takes from a trace what may differ when frames change.
//!
//! The bytes of the stack go, since a host may reach them only through an address that it was
//! given: what it reads there is an event of its own, and stays.

use std::collections::HashMap;

use super::Stack;
use crate::oracle::{Outcome, Step, Trace};

impl Stack {
    /// Two runs that differ only by the liberties have equal views.
    pub fn view(&self, trace: &Trace) -> Trace {
        let mut viewer = Viewer {
            stack: self,
            pointer: self.bytes.end.into(),
            last: HashMap::new(),
        };
        let steps = trace.steps.iter().map(|step| viewer.step(step));
        Trace {
            steps: steps.collect(),
            profile: None,
        }
    }

    /// Each change to a row of the stack: its address, and its new bytes.
    pub(super) fn rows(&self, step: &Step) -> impl Iterator<Item = (u32, [u8; 16])> {
        step.events.iter().filter_map(|event| {
            let (place, hex) = event.rsplit_once(" = ")?;
            let address = self
                .row_address(place)
                .filter(|it| self.bytes.contains(it))?;
            Some((address, u128::from_str_radix(hex, 16).ok()?.to_be_bytes()))
        })
    }

    fn mask_value(&self, value: u32) -> Option<String> {
        Some(format!("<stack+{}>", self.alignment_of(value)?))
    }

    fn mask_values(&self, text: &str) -> String {
        let mask = |word: &str| {
            let masked = word.parse().ok().and_then(|value| self.mask_value(value));
            masked.unwrap_or_else(|| word.to_owned())
        };
        text.split(' ').map(mask).collect::<Vec<_>>().join(" ")
    }

    /// `None` if the whole row is in the stack.
    fn mask_row(&self, start: u32, hex: &str) -> Option<String> {
        let words = (0..hex.len() / 8).filter_map(|index| {
            let digits = &hex[index * 8..][..8];
            let value = u32::from_str_radix(digits, 16).ok()?.swap_bytes();
            let is_outside = !self.bytes.contains(&(start + index as u32 * 4));
            is_outside.then(|| self.mask_value(value).unwrap_or_else(|| digits.to_owned()))
        });
        Some(words.collect::<String>()).filter(|row| !row.is_empty())
    }

    /// The address in `MEMORY[0xADDRESS]`, if that is the stack's memory.
    fn row_address(&self, place: &str) -> Option<u32> {
        let (name, address) = place.strip_suffix(']')?.rsplit_once("[0x")?;
        let address = u32::from_str_radix(address, 16).ok()?;
        (self.memory_names.iter().any(|known| known == name)).then_some(address)
    }
}

struct Viewer<'a> {
    stack: &'a Stack,
    pointer: i64,
    /// How each place looked last. One stack address in place of another may be no change.
    last: HashMap<&'a str, String>,
}

impl<'a> Viewer<'a> {
    fn step(&mut self, step: &'a Step) -> Step {
        let pointer_before = self.pointer;
        let mut events: Vec<_> = (step.events.iter())
            .filter_map(|event| self.event(event))
            .collect();
        let outcome = match &step.outcome {
            Outcome::Returned(values) => {
                // An earlier trap may have left it anywhere, so only the distance counts.
                let distance = self.pointer - pointer_before;
                events.extend(
                    (distance != 0).then(|| format!("the stack pointer moved by {distance}")),
                );
                Outcome::Returned(self.stack.mask_values(values))
            }
            Outcome::Threw(payload) => Outcome::Threw(self.stack.mask_values(payload)),
            other => other.clone(),
        };
        Step {
            label: step.label.clone(),
            events,
            outcome,
            fuel_used: step.fuel_used,
            levels: None,
        }
    }

    fn event(&mut self, event: &'a str) -> Option<String> {
        let stack = self.stack;
        let Some((place, value)) = event.rsplit_once(" = ") else {
            let call = (event.strip_suffix(')')).and_then(|call| call.split_once('('));
            return Some(match call {
                Some((import, args)) => format!("{import}({})", stack.mask_values(args)),
                None => event.to_owned(),
            });
        };
        if stack.pointer_names.iter().any(|name| name == place) {
            self.pointer = value.parse().expect("the stack pointer is an i32");
            return None;
        }
        let value = match stack.row_address(place) {
            Some(address) => stack.mask_row(address, value)?,
            None if place.starts_with("size of ") => value.to_owned(),
            None => stack.mask_values(value),
        };
        let is_change = self.last.insert(place, value.clone()).as_ref() != Some(&value);
        is_change.then(|| format!("{place} = {value}"))
    }
}
