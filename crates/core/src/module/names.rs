//! Reads and rewrites the name section.

use rustc_hash::FxHashMap;
use wasm_encoder::{IndirectNameMap, NameMap};
use wasmparser::{BinaryReader, BinaryReaderError, CustomSectionReader, Name, NameSectionReader};

use super::indices::Indices;
use crate::debug::LocalNames;
use crate::ir::{Env, Func, Item};
use crate::program::Program;

type Map<'a> = Vec<(u32, &'a str)>;

/// Label names are dropped, since lowering rebuilds all control flow.
#[derive(Default)]
pub struct NameSection<'a> {
    module: Option<&'a str>,
    pub(super) items: Vec<(Item, &'a str)>,
    locals: Vec<(u32, Map<'a>)>,
    fields: Vec<(u32, Map<'a>)>,
}

fn read_map(map: wasmparser::NameMap<'_>) -> Result<Map<'_>, BinaryReaderError> {
    map.into_iter()
        .map(|naming| naming.map(|it| (it.index, it.name)))
        .collect()
}

fn read_nested(
    map: wasmparser::IndirectNameMap<'_>,
) -> Result<Vec<(u32, Map<'_>)>, BinaryReaderError> {
    map.into_iter()
        .map(|naming| naming.and_then(|it| Ok((it.index, read_map(it.names)?))))
        .collect()
}

fn write_map(mut names: Map<'_>) -> Option<NameMap> {
    names.sort_by_key(|&(index, _)| index);
    names.dedup_by_key(|&mut (index, _)| index);
    let mut map = NameMap::new();
    names
        .iter()
        .for_each(|&(index, name)| map.append(index, name));
    (!names.is_empty()).then_some(map)
}

fn write_nested<'a>(names: impl Iterator<Item = (u32, Map<'a>)>) -> Option<IndirectNameMap> {
    let mut names: Vec<_> = names
        .filter_map(|(index, map)| Some((index, write_map(map)?)))
        .collect();
    names.sort_by_key(|&(index, _)| index);
    names.dedup_by_key(|&mut (index, _)| index);
    let mut map = IndirectNameMap::new();
    names
        .iter()
        .for_each(|(index, names)| map.append(*index, names));
    (!names.is_empty()).then_some(map)
}

impl<'a> NameSection<'a> {
    pub(super) fn parse(section: &CustomSectionReader<'a>) -> Result<Self, BinaryReaderError> {
        let mut names = Self::default();
        for subsection in
            NameSectionReader::new(BinaryReader::new(section.data(), section.data_offset()))
        {
            let mut add = |map, item: fn(u32) -> Item| {
                read_map(map).map(|map| {
                    names
                        .items
                        .extend(map.into_iter().map(|(index, name)| (item(index), name)))
                })
            };
            match subsection? {
                Name::Module { name, .. } => names.module = Some(name),
                Name::Function(map) => add(map, |index| Item::Func(Func(index)))?,
                Name::Type(map) => add(map, Item::Type)?,
                Name::Table(map) => add(map, Item::Table)?,
                Name::Memory(map) => add(map, Item::Memory)?,
                Name::Global(map) => add(map, Item::Global)?,
                Name::Element(map) => add(map, Item::Element)?,
                Name::Data(map) => add(map, Item::Data)?,
                Name::Tag(map) => add(map, Item::Tag)?,
                Name::Local(map) => names.locals = read_nested(map)?,
                Name::Field(map) => names.fields = read_nested(map)?,
                Name::Label(_) | Name::Unknown { .. } => {}
            }
        }
        Ok(names)
    }

    /// The names of the locals to track through optimization. Empty if only parameters have names,
    /// since those need no debug trace.
    pub(super) fn locals_to_follow(&self, env: &Env) -> LocalNames<'a> {
        let locals = self
            .locals
            .iter()
            .filter(|it| (it.0 as usize) < env.funcs.len());
        let locals = locals.flat_map(|(func, names)| {
            names
                .iter()
                .map(|&(local, name)| ((Func(*func), local), name))
        });
        let is_param = |((func, local), _)| (local as usize) < env.signature(func).params.len();
        match locals.clone().all(is_param) {
            true => LocalNames::default(),
            false => locals.collect(),
        }
    }

    pub(super) fn functions(&self) -> impl Iterator<Item = (Func, &'a str)> {
        self.items.iter().filter_map(|&(item, name)| match item {
            Item::Func(func) => Some((func, name)),
            _ => None,
        })
    }

    /// `locals` has the names of the output's locals other than parameters.
    pub(super) fn write(
        &self,
        module: &mut wasm_encoder::Module,
        program: &Program,
        indices: &Indices,
        locals: Vec<(Func, Vec<(u32, String)>)>,
    ) {
        let shared: FxHashMap<Item, Item> = (program.defined())
            .filter_map(|(func, it)| Some((Item::Func(it.origin.named_after?), Item::Func(func))))
            .collect();
        let of_kind = |example: Item| {
            let same_kind = self.items.iter().filter(|(item, _)| {
                std::mem::discriminant(item) == std::mem::discriminant(&example)
            });
            let named = same_kind.flat_map(|&(item, name)| {
                [Some(item), shared.get(&item).copied()]
                    .map(|item| Some((*indices.get(&item?)?, name)))
            });
            write_map(named.flatten().collect())
        };
        let params = self.locals.iter().filter_map(|(func, names)| {
            let (index, function) = (
                indices.get(&Item::Func(Func(*func)))?,
                program.funcs[Func(*func)].as_ref()?,
            );
            let renumber = |&(old, name): &(u32, &'a str)| {
                Some((
                    function.origin.params.binary_search(&old).ok()? as u32,
                    name,
                ))
            };
            Some((*index, names.iter().filter_map(renumber).collect()))
        });
        let mut by_function: FxHashMap<u32, Map<'_>> = params.collect();
        for (func, names) in &locals {
            let own = by_function.entry(indices[&Item::Func(*func)]).or_default();
            own.extend(names.iter().map(|(local, name)| (*local, name.as_str())));
        }
        let fields = self
            .fields
            .iter()
            .filter_map(|(ty, names)| Some((*indices.get(&Item::Type(*ty))?, names.clone())));

        // Subsections must be in the order of their ids.
        let mut section = wasm_encoder::NameSection::new();
        self.module.inspect(|name| section.module(name));
        of_kind(Item::Func(Func(0))).inspect(|map| section.functions(map));
        write_nested(by_function.into_iter()).inspect(|map| section.locals(map));
        of_kind(Item::Type(0)).inspect(|map| section.types(map));
        of_kind(Item::Table(0)).inspect(|map| section.tables(map));
        of_kind(Item::Memory(0)).inspect(|map| section.memories(map));
        of_kind(Item::Global(0)).inspect(|map| section.globals(map));
        of_kind(Item::Element(0)).inspect(|map| section.elements(map));
        of_kind(Item::Data(0)).inspect(|map| section.data(map));
        write_nested(fields).inspect(|map| section.fields(map));
        of_kind(Item::Tag(0)).inspect(|map| section.tags(map));
        if !section.as_custom().data.is_empty() {
            module.section(&section);
        }
    }
}
