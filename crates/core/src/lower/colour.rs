//! Local allocation: greedily colours the classes of coalesced values, so that classes with
//! disjoint live ranges share a local. Dead parameters are reused too.

use cranelift_entity::PrimaryMap;

use super::liveness::{Class, Liveness};
use crate::ir::{Body, Type, Value};

/// Bounds the search: a class tries this many of the oldest locals and as many of the newest, then
/// gets a new one.
const LOCALS_TRIED: usize = 200;

/// Each value's colour: its local, before the final numbering. Parameters come first.
pub struct Colours {
    of: PrimaryMap<Value, Option<u32>>,
    pub types: Vec<Type>,
}

impl Colours {
    /// `None` for a value that has no local.
    pub fn get(&self, value: Value) -> Option<u32> {
        *self.of.get(value)?
    }

    pub fn of(&self, value: Value) -> usize {
        self.get(value).expect("a value in a local") as usize
    }
}

pub fn assign(body: &Body, mut live: Liveness) -> Colours {
    let mut of_class = vec![None; live.classes.len()];
    let mut locals: Vec<Class> = Vec::new();
    for &param in body.params() {
        let class = live.class(param).expect("a parameter's class");
        of_class[class] = Some(locals.len() as u32);
        locals.push(live.classes[class].clone());
    }
    let starts = live
        .classes
        .iter()
        .enumerate()
        .filter_map(|(index, class)| Some((class.ranges.start()?, index)));
    let mut order: Vec<(u32, usize)> = starts
        .filter(|&(_, index)| of_class[index].is_none())
        .collect();
    order.sort_unstable();
    for (_, index) in order {
        let class = &live.classes[index];
        let oldest = locals.len().min(LOCALS_TRIED);
        let mut tried = (0..oldest).chain(oldest.max(locals.len() - oldest)..locals.len());
        let free = tried.find(|&it| locals[it].can_share_with(class));
        match free {
            Some(local) => locals[local].absorb(class),
            None => locals.push(class.clone()),
        }
        of_class[index] = Some(free.unwrap_or(locals.len() - 1) as u32);
    }
    Colours {
        of: body
            .insts
            .keys()
            .map(|value| of_class[live.class(value)?])
            .collect(),
        types: locals.iter().map(|local| local.ty).collect(),
    }
}
