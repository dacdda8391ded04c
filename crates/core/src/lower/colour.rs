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
    /// How many of the first colours are final indices already.
    pub fixed: usize,
}

/// The local of each variable of a [`Draft`](super::Draft). Variables that conflict must differ.
pub struct Numbering {
    /// [`Self::NONE`] for a variable that the draft never accesses.
    pub locals: Vec<u32>,
    /// The type of each local, parameters first.
    pub types: Vec<Type>,
}

impl Numbering {
    pub const NONE: u32 = u32::MAX;
}

impl Colours {
    /// `None` for a value that has no local.
    pub fn get(&self, value: Value) -> Option<u32> {
        *self.of.get(value)?
    }

    pub fn of(&self, value: Value) -> usize {
        self.get(value).expect("a value in a local") as usize
    }

    /// Maps [`separate`] colours to their locals. A variable without one keeps a colour to itself,
    /// since it may no longer stay on the operand stack once the others share locals.
    pub fn numbered(mut self, numbering: &Numbering) -> Self {
        let (mut locals, mut types) = (numbering.locals.clone(), numbering.types.clone());
        for (local, &ty) in locals.iter_mut().zip(&self.types) {
            if *local == Numbering::NONE {
                *local = types.len() as u32;
                types.push(ty);
            }
        }
        for colour in self.of.values_mut().flatten() {
            *colour = locals[*colour as usize];
        }
        Self {
            of: self.of,
            types,
            fixed: numbering.types.len(),
        }
    }
}

pub fn assign(body: &Body, live: Liveness) -> Colours {
    colour(body, live, LOCALS_TRIED).0
}

/// Gives each class a colour of its own. Also returns the class of each colour.
pub fn separate(body: &Body, live: Liveness) -> (Colours, Vec<Class>) {
    colour(body, live, 0)
}

fn colour(body: &Body, mut live: Liveness, tries: usize) -> (Colours, Vec<Class>) {
    let mut of_class = vec![None; live.classes.len()];
    let mut locals: Vec<Class> = Vec::with_capacity(16);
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
    // Each local is taken at least up to this position. Classes come in order of their start, so
    // this rules out most locals without a search of their ranges.
    let mut taken_until = vec![0; locals.len() + order.len()];
    for (start, index) in order {
        let class = &live.classes[index];
        let oldest = locals.len().min(tries);
        let mut tried = (0..oldest).chain(oldest.max(locals.len() - oldest)..locals.len());
        let free = tried.find(|&it| {
            if taken_until[it] <= start {
                taken_until[it] = locals[it].ranges.first_gap(start);
            }
            taken_until[it] == start && locals[it].can_share_with(class)
        });
        match free {
            Some(local) => locals[local].absorb(class),
            None => locals.push(class.clone()),
        }
        of_class[index] = Some(free.unwrap_or(locals.len() - 1) as u32);
    }
    let colours = Colours {
        of: body
            .insts
            .keys()
            .map(|value| of_class[live.class(value)?])
            .collect(),
        types: locals.iter().map(|local| local.ty).collect(),
        fixed: body.params().len(),
    };
    (colours, locals)
}
