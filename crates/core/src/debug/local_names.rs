//! Names each local of the output after the input's locals whose values it holds.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::function::Written;
use crate::ir::Func;
use crate::ir::trace::{Bound, Kind, Storage};
use crate::lower::Location;

/// A local that would have more names than this gets none.
const MAX_NAMES: usize = 3;

/// By function and local.
pub type LocalNames<'a> = FxHashMap<(Func, u32), &'a str>;

impl Written<'_> {
    /// Parameters are left out. A local that is reused is called `first/second`.
    pub fn local_names(&self, names: &LocalNames<'_>) -> Vec<(u32, String)> {
        let mut of_value = FxHashMap::default();
        for node in self.trace.nodes.values() {
            if let Kind::Bind {
                storage: Storage::Local(local),
                to: Bound::Value(value),
                loc,
            } = node.kind
                && let Some(func) = self.input.func_at(loc)
                && let Some(&name) = names.get(&(func, local))
            {
                of_value.entry(value).or_insert(name);
            }
        }
        let params = self.function.body.params().len() as u32;
        let mut of_local: BTreeMap<u32, Vec<&str>> = BTreeMap::new();
        for live in &self.debug_map.locations {
            if let (Location::Local(local), Some(name)) = (live.location, of_value.get(&live.value))
                && local >= params
            {
                let known = of_local.entry(local).or_default();
                if known.len() <= MAX_NAMES && !known.contains(name) {
                    known.push(name);
                }
            }
        }
        of_local.retain(|_, names| names.len() <= MAX_NAMES);
        let joined = |(local, names): (u32, Vec<&str>)| (local, names.join("/"));
        of_local.into_iter().map(joined).collect()
    }
}
