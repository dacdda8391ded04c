//! The references that the non-code sections make, as [`Item`]s rather than walrus ids.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use walrus::{ConstExpr, ConstOp, DataKind, ElementItems, ElementKind, ExportItem, GlobalKind};

use super::data::PAGE_BYTES;
use super::declarations::{Declarations, constant_bits, imported};
use crate::ir::{Func, Item};

#[derive(Default)]
pub struct Links {
    pub imports: Vec<Item>,
    pub exports: Vec<(String, Item)>,
    pub start: Option<Func>,
    /// Segments whose initialization is observable even if their target is unused: they fill an
    /// import, or may trap.
    pub active_segments: Vec<Item>,
    /// The items that each item keeps alive, except types.
    pub needs: FxHashMap<Item, Vec<Item>>,
    /// The table that each active element segment fills.
    pub element_tables: FxHashMap<u32, u32>,
    /// The value that each global starts with, where that is a numeric constant.
    pub initial_values: Vec<Option<u64>>,
    /// The addresses that active data segments fill, where those are constant.
    pub static_data: Vec<Range<u64>>,
    pub tables: Vec<TableUse>,
    /// Some function type has a supertype, so an indirect call can reach other types than its own.
    pub has_subtypes: bool,
}

pub struct TableUse {
    /// Neither imported nor exported.
    pub is_private: bool,
    /// Its entries after instantiation, where all are known.
    pub entries: Option<Vec<(u64, Func)>>,
}

fn named_items(expression: &ConstExpr) -> Vec<Item> {
    let func = |id: walrus::FunctionId| Item::Func(Func(id.index() as u32));
    match expression {
        ConstExpr::Global(id) => vec![Item::Global(id.index() as u32)],
        ConstExpr::RefFunc(id) => vec![func(*id)],
        ConstExpr::Extended(ops) => (ops.iter())
            .filter_map(|op| match *op {
                ConstOp::GlobalGet(id) => Some(Item::Global(id.index() as u32)),
                ConstOp::RefFunc(id) => Some(func(id)),
                _ => None,
            })
            .collect(),
        ConstExpr::Value(_) | ConstExpr::RefNull(_) => Vec::new(),
    }
}

fn fits(offset: &ConstExpr, len: usize, capacity: u64) -> bool {
    constant_bits(offset)
        .and_then(|start| start.checked_add(len as u64))
        .is_some_and(|end| end <= capacity)
}

impl Declarations {
    pub fn links(&self) -> Links {
        let module = &self.module;
        let mut links = Links {
            imports: module
                .imports
                .iter()
                .map(|import| imported(&import.kind))
                .collect(),
            exports: module
                .exports
                .iter()
                .map(|export| (export.name.clone(), exported(export.item)))
                .collect(),
            start: module.start.map(|id| Func(id.index() as u32)),
            has_subtypes: module
                .types
                .iter()
                .any(|ty| ty.is_function() && ty.supertype.is_some()),
            ..Links::default()
        };
        for (index, global) in (0..).zip(module.globals.iter()) {
            let initializer = match &global.kind {
                GlobalKind::Local(initializer) => Some(initializer),
                GlobalKind::Import(_) => None,
            };
            links
                .initial_values
                .push(initializer.and_then(constant_bits));
            links.need(
                Item::Global(index),
                initializer.into_iter().flat_map(named_items),
            );
        }
        let exported: FxHashSet<Item> = links.exports.iter().map(|&(_, item)| item).collect();
        for (index, table) in (0..).zip(module.tables.iter()) {
            let is_private = table.import.is_none() && !exported.contains(&Item::Table(index));
            links.tables.push(TableUse {
                is_private,
                entries: is_private.then(Vec::new),
            });
            links.need(Item::Table(index), table.init.iter().flat_map(named_items));
        }
        self.link_elements(&mut links);
        for (index, data) in (0..).zip(module.data.iter()) {
            if let DataKind::Active { memory: id, offset } = &data.kind {
                let (segment, target) = (Item::Data(index), Item::Memory(id.index() as u32));
                let memory = module.memories.get(*id);
                let is_safe = fits(
                    offset,
                    data.value.len(),
                    memory.initial.saturating_mul(PAGE_BYTES),
                );
                let filled = |start: u64| start..start.saturating_add(data.value.len() as u64);
                links.static_data.extend(constant_bits(offset).map(filled));
                links.activate(segment, target, offset, memory.import.is_some() || !is_safe);
            }
        }
        links
    }

    fn link_elements(&self, links: &mut Links) {
        let mut fills_import = false;
        for (index, element) in (0..).zip(self.module.elements.iter()) {
            let segment = Item::Element(index);
            let entries: Vec<ConstExpr> = match &element.items {
                _ if matches!(element.kind, ElementKind::Declared) => continue,
                ElementItems::Functions(ids) => {
                    ids.iter().map(|&id| ConstExpr::RefFunc(id)).collect()
                }
                ElementItems::Expressions(_, expressions) => expressions.clone(),
            };
            links.need(segment, entries.iter().flat_map(named_items));
            let ElementKind::Active { table: id, offset } = &element.kind else {
                continue;
            };
            let table = self.module.tables.get(*id);
            let is_safe = fits(offset, entries.len(), table.initial);
            fills_import |= table.import.is_some();
            links.element_tables.insert(index, id.index() as u32);
            links.activate(
                segment,
                Item::Table(id.index() as u32),
                offset,
                table.import.is_some() || !is_safe,
            );

            let funcs = entries.iter().map(|entry| match entry {
                ConstExpr::RefFunc(id) => Some(Func(id.index() as u32)),
                _ => None,
            });
            let known = &mut links.tables[id.index()].entries;
            match (
                known.as_mut(),
                constant_bits(offset),
                funcs.collect::<Option<Vec<Func>>>(),
            ) {
                (Some(known), Some(start), Some(funcs)) if is_safe => {
                    known.extend((start..).zip(funcs))
                }
                _ => *known = None,
            }
        }
        // An imported table keeps our functions callable even if instantiation fails half way, when
        // our own tables are only partly filled.
        if fills_import {
            links
                .tables
                .iter_mut()
                .for_each(|table| table.entries = None);
        }
    }
}

impl Links {
    fn need(&mut self, item: Item, needed: impl IntoIterator<Item = Item>) {
        self.needs.entry(item).or_default().extend(needed);
    }

    fn activate(&mut self, segment: Item, target: Item, offset: &ConstExpr, is_observable: bool) {
        self.need(segment, named_items(offset).into_iter().chain([target]));
        self.need(target, [segment]);
        if is_observable {
            self.active_segments.push(segment);
        }
    }
}

pub(super) fn exported(item: ExportItem) -> Item {
    match item {
        ExportItem::Function(id) => Item::Func(Func(id.index() as u32)),
        ExportItem::Table(id) => Item::Table(id.index() as u32),
        ExportItem::Memory(id) => Item::Memory(id.index() as u32),
        ExportItem::Global(id) => Item::Global(id.index() as u32),
        ExportItem::Tag(id) => Item::Tag(id.index() as u32),
    }
}
