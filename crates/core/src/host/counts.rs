//! Measures the quantities in a module that hosts limit.

use std::collections::BTreeMap;
use std::ops::Range;

use inline_opt_config::Limit;
use wasmparser::{CompositeInnerType, FunctionBody, Operator, Payload, Result, TypeRef};

use super::misfit::Misfit;
use crate::module;

#[derive(Default)]
pub struct Counts {
    /// For a limit on each function, the highest count, and the function that has it.
    counts: BTreeMap<Limit, (u64, Option<u32>)>,
    /// The number of parameters, by type.
    type_params: Vec<u64>,
    /// The type of each function, imports first.
    func_types: Vec<u32>,
    imported_funcs: u32,
    bodies: Vec<Range<usize>>,
    /// The first import or export whose type has several results.
    pub multi_value_boundary: Option<u32>,
}

impl Counts {
    /// `wasm` must be a valid module.
    pub fn of(wasm: &[u8]) -> Result<Self> {
        let mut counts = Self::default();
        let mut has_several_results = Vec::new();
        let mut exported = Vec::new();
        counts.add(Limit::FileBytes, wasm.len() as u64);
        for payload in module::parser().parse_all(wasm) {
            match payload? {
                Payload::TypeSection(groups) => {
                    for group in groups {
                        for ty in group?.types() {
                            let (params, results) = match &ty.composite_type.inner {
                                CompositeInnerType::Func(it) => {
                                    (it.params().len(), it.results().len())
                                }
                                _ => (0, 0),
                            };
                            counts.add(Limit::Types, 1);
                            counts.type_params.push(params as u64);
                            has_several_results.push(results > 1);
                        }
                    }
                }
                Payload::ExportSection(exports) => {
                    counts.add(Limit::Exports, exports.count());
                    for export in exports {
                        let export = export?;
                        if export.kind == wasmparser::ExternalKind::Func {
                            exported.push(export.index);
                        }
                    }
                }
                payload => counts.add_section(payload)?,
            }
        }
        counts.multi_value_boundary = ((0..counts.imported_funcs).chain(exported))
            .find(|&func| has_several_results[counts.func_types[func as usize] as usize]);
        // Done after the functions, so that the error names a function if one has this type.
        let widest = counts.type_params.iter().copied().max().unwrap_or(0);
        counts.raise(Limit::Params, widest, None);
        Ok(counts)
    }

    pub fn excess(&self, limit: Limit, max: u32) -> Option<Misfit> {
        let &(count, func) = self.counts.get(&limit)?;
        (count > max.into()).then_some(Misfit::Excess {
            limit,
            count,
            max,
            func,
        })
    }

    /// The function whose body holds this offset.
    pub fn func_at(&self, offset: usize) -> Option<u32> {
        let body = self.bodies.iter().position(|it| it.contains(&offset))?;
        Some(self.imported_funcs + body as u32)
    }

    fn add_section(&mut self, payload: Payload<'_>) -> Result<()> {
        match payload {
            Payload::ImportSection(imports) => {
                for import in imports.into_imports() {
                    self.add(Limit::Imports, 1);
                    match import?.ty {
                        TypeRef::Func(ty) => {
                            self.add_func(ty);
                            self.imported_funcs += 1;
                        }
                        TypeRef::Table(table) => self.add_table(table.initial),
                        TypeRef::Memory(it) => self.raise(Limit::MemoryPages, it.initial, None),
                        _ => {}
                    }
                }
            }
            Payload::FunctionSection(types) => {
                for ty in types {
                    let params = self.add_func(ty?);
                    self.add(Limit::Functions, 1);
                    self.add(Limit::TotalParams, params);
                }
            }
            Payload::TableSection(tables) => {
                for table in tables {
                    self.add_table(table?.ty.initial);
                }
            }
            Payload::MemorySection(memories) => {
                for memory in memories {
                    self.raise(Limit::MemoryPages, memory?.initial, None);
                }
            }
            Payload::GlobalSection(globals) => self.add(Limit::Globals, globals.count()),
            Payload::StartSection { .. } => self.add(Limit::StartFunctions, 1),
            Payload::ElementSection(all) => self.add(Limit::ElementSegments, all.count()),
            Payload::DataSection(all) => self.add(Limit::DataSegments, all.count()),
            Payload::CodeSectionEntry(body) => self.add_body(&body)?,
            _ => {}
        }
        Ok(())
    }

    /// Returns its number of parameters.
    fn add_func(&mut self, ty: u32) -> u64 {
        let params = self.type_params[ty as usize];
        self.raise(Limit::Params, params, Some(self.func_types.len() as u32));
        self.add(Limit::FunctionsWithImports, 1);
        self.func_types.push(ty);
        params
    }

    fn add_table(&mut self, entries: u64) {
        self.add(Limit::Tables, 1);
        self.add(Limit::TableEntries, entries);
    }

    fn add_body(&mut self, body: &FunctionBody<'_>) -> Result<()> {
        let func = Some(self.imported_funcs + self.bodies.len() as u32);
        self.bodies.push(body.range());
        let (mut locals, mut instructions, mut blocks) = (0, 0, 0);
        for group in body.get_locals_reader()? {
            locals += u64::from(group?.0);
        }
        for operator in body.get_operators_reader()? {
            use Operator::{Block, If, Loop};
            instructions += 1;
            blocks += u64::from(matches!(operator?, Block { .. } | Loop { .. } | If { .. }));
        }
        self.raise(Limit::Locals, locals, func);
        self.raise(Limit::BodyBytes, body.range().len() as u64, func);
        self.raise(Limit::Instructions, instructions, func);
        self.raise(Limit::Blocks, blocks, func);
        self.add(Limit::TotalLocals, locals);
        self.add(Limit::TotalBlocks, blocks);
        Ok(())
    }

    fn add(&mut self, limit: Limit, count: impl TryInto<u64>) {
        let total = &mut self.counts.entry(limit).or_default().0;
        *total = total.saturating_add(count.try_into().unwrap_or(u64::MAX));
    }

    fn raise(&mut self, limit: Limit, count: u64, func: Option<u32>) {
        let highest = self.counts.entry(limit).or_default();
        if count > highest.0 {
            *highest = (count, func);
        }
    }
}
