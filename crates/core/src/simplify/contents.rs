//! The values that memory and the globals are known to hold at one point.

use crate::ir::{Access, Effects, Value};

/// Older entries are forgotten, which bounds the work for each access.
const MAX_ENTRIES: usize = 24;
/// Room for what a typical block adds, to spare it a reallocation.
const SPARE_ENTRIES: usize = 8;

#[derive(Clone, Default)]
pub struct Contents(pub Vec<(Place, Value)>);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    /// A base address and the load or store that last accessed it. The opcode says how the value
    /// was extended or truncated.
    Memory(Value, Access),
    Global(u32),
}

impl Contents {
    /// The entries common to all predecessors.
    pub fn common<'a>(mut ways: impl Iterator<Item = &'a Self>) -> Self {
        let mut common = Self::default();
        if let Some(Self(first)) = ways.next().filter(|it| !it.0.is_empty()) {
            common.0.reserve(first.len() + SPARE_ENTRIES);
            common.0.extend_from_slice(first);
        }
        for way in ways {
            common.0.retain(|entry| way.0.contains(entry));
        }
        common
    }

    pub fn forget(&mut self, effects: Effects) {
        self.0.retain(|(place, _)| match place {
            Place::Memory(..) => !effects.contains(Effects::WRITES_MEMORY),
            Place::Global(_) => !effects.contains(Effects::WRITES_GLOBAL),
        });
    }

    pub fn remember(&mut self, place: Place, value: Value) {
        if self.0.len() == MAX_ENTRIES {
            self.0.remove(0);
        } else if self.0.capacity() == 0 {
            self.0.reserve(SPARE_ENTRIES);
        }
        self.0.push((place, value));
    }

    /// The entries for exactly the bytes of `access`.
    pub fn at(&self, base: Value, access: Access) -> impl Iterator<Item = (Access, Value)> {
        self.0
            .iter()
            .filter_map(move |&(place, value)| match place {
                Place::Memory(known_base, known) if known_base == base => {
                    (known.offset == access.offset && known.bytes() == access.bytes())
                        .then_some((known, value))
                }
                _ => None,
            })
    }

    pub fn global(&self, global: u32) -> Option<Value> {
        self.0
            .iter()
            .rev()
            .find_map(|&(place, value)| (place == Place::Global(global)).then_some(value))
    }
}
