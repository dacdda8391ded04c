//! Emits the declarations through walrus, and finds out each item's final index.

use std::borrow::Cow;
use std::sync::{Arc, Mutex};

use rustc_hash::{FxHashMap, FxHashSet};
use walrus::{
    ConstExpr, ConstOp, ElementItems, GlobalKind, HeapType, IdsToIndices, RefType, TypeId, ValType,
};

use super::declarations::{Declarations, lock};
use crate::ir::{Func, Item};

/// From an item's index in the input to the one in the output. Removed items have none.
pub type Indices = FxHashMap<Item, u32>;

type Lookup = Box<dyn Fn(&IdsToIndices) -> u32 + Send + Sync>;

/// A dummy custom section: walrus reveals its final indices only to custom sections.
struct Probe {
    lookups: Vec<(Item, Lookup)>,
    found: Arc<Mutex<Indices>>,
}

impl std::fmt::Debug for Probe {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Probe")
    }
}

impl walrus::CustomSection for Probe {
    fn name(&self) -> &str {
        "probe"
    }

    fn data(&self, ids: &IdsToIndices) -> Cow<'_, [u8]> {
        lock(&self.found).extend(
            self.lookups
                .iter()
                .map(|(item, lookup)| (*item, lookup(ids))),
        );
        Cow::Borrowed(&[])
    }
}

impl Declarations {
    /// Emits the module with stub bodies. `live` lists the types that code uses, and `order` the
    /// defined functions in output order.
    pub(super) fn emit(mut self, live: &FxHashSet<Item>, order: &[Func]) -> (Vec<u8>, Indices) {
        let kept_types = self.retain_types(live);
        lock(&self.ranks).extend(
            order
                .iter()
                .enumerate()
                .map(|(rank, func)| (self.funcs[func.0 as usize], rank)),
        );

        let mut lookups: Vec<(Item, Lookup)> = Vec::new();
        macro_rules! look_up {
            ($($arena:ident $item:expr, $method:ident;)*) => {$(
                for id in self.module.$arena.iter().map(|it| it.id()) {
                    lookups.push(($item(id.index() as u32), Box::new(move |ids| ids.$method(id))));
                }
            )*};
        }
        look_up! {
            funcs |index| Item::Func(Func(index)), get_func_index;
            globals Item::Global, get_global_index;
            tables Item::Table, get_table_index;
            memories Item::Memory, get_memory_index;
            tags Item::Tag, get_tag_index;
            elements Item::Element, get_element_index;
        }
        for (index, id) in (0..)
            .zip(&self.data)
            .filter_map(|(index, id)| Some((index, (*id)?)))
        {
            lookups.push((
                Item::Data(index),
                Box::new(move |ids| ids.get_data_index(id)),
            ));
        }
        for (index, &id) in (0..)
            .zip(&self.types)
            .filter(|(_, id)| kept_types.contains(id))
        {
            lookups.push((
                Item::Type(index),
                Box::new(move |ids| ids.get_type_index(id)),
            ));
        }
        let found = Arc::default();
        self.module.customs.add(Probe {
            lookups,
            found: Arc::clone(&found),
        });
        let bytes = self.module.emit_wasm();
        let indices = std::mem::take(&mut *lock(&found));
        (bytes, indices)
    }

    /// Deletes the unreferenced `rec` groups. Returns the remaining types.
    fn retain_types(&mut self, live: &FxHashSet<Item>) -> FxHashSet<TypeId> {
        let module = &self.module;
        let in_code = (0..)
            .zip(&self.types)
            .filter(|&(index, _)| live.contains(&Item::Type(index)));
        let mut work: Vec<TypeId> = in_code.map(|(_, &id)| id).collect();
        work.extend(module.funcs.iter().map(|func| func.ty()));
        work.extend(module.tags.iter().map(|tag| tag.ty()));
        for global in module.globals.iter() {
            if let ValType::Ref(reference) = global.ty {
                work.extend(concrete(reference));
            }
            if let GlobalKind::Local(initializer) = &global.kind {
                add_types(initializer, &mut work);
            }
        }
        for table in module.tables.iter() {
            work.extend(concrete(table.element_ty));
            table
                .init
                .iter()
                .for_each(|initializer| add_types(initializer, &mut work));
        }
        for element in module.elements.iter() {
            if let ElementItems::Expressions(reference, expressions) = &element.items {
                work.extend(concrete(*reference));
                expressions
                    .iter()
                    .for_each(|expression| add_types(expression, &mut work));
            }
        }
        let mut kept = FxHashSet::default();
        while let Some(id) = work.pop() {
            let group = module
                .types
                .rec_group_for_type(id)
                .filter(|_| !kept.contains(&id));
            for &member in group.iter().flat_map(|group| &group.types) {
                kept.insert(member);
                module.types.get(member).referenced_types(&mut work);
            }
        }
        let firsts = module
            .types
            .rec_groups()
            .iter()
            .filter_map(|group| group.types.first().copied());
        for id in firsts.filter(|id| !kept.contains(id)).collect::<Vec<_>>() {
            self.module.types.delete_entire_group(id);
        }
        kept
    }
}

fn concrete(reference: RefType) -> Option<TypeId> {
    match reference.heap_type {
        HeapType::Concrete(id) | HeapType::Exact(id) => Some(id),
        _ => None,
    }
}

fn add_types(expression: &ConstExpr, types: &mut Vec<TypeId>) {
    match expression {
        ConstExpr::RefNull(reference) => types.extend(concrete(*reference)),
        ConstExpr::Extended(ops) => types.extend(ops.iter().filter_map(|op| match *op {
            ConstOp::RefNull(reference) => concrete(reference),
            ConstOp::StructNew(ty) | ConstOp::StructNewDefault(ty) => Some(ty),
            ConstOp::ArrayNew(ty)
            | ConstOp::ArrayNewDefault(ty)
            | ConstOp::ArrayNewFixed { ty, .. } => Some(ty),
            _ => None,
        })),
        _ => {}
    }
}
