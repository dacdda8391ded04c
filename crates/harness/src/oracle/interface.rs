//! A module's imports and exports, with their types.

use inline_opt_config::UnusedImports;
use wasmparser::types::{CoreTypeId, EntityType, Types};
use wasmparser::{ExternalKind, FuncType, Parser, Payload, TypeRef, Validator};

use super::features::SUPPORTED;
use crate::{Failure, FailureKind};

pub(crate) struct Interface {
    pub imports: Vec<Entry>,
    pub exports: Vec<Entry>,
    pub types: Types,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Entry {
    /// Empty for an export.
    pub module: String,
    pub name: String,
    pub ty: EntityType,
}

pub(super) fn check_unchanged(
    input: &[u8],
    output: &[u8],
    imports: UnusedImports,
) -> Result<(), Failure> {
    // One validator gives equal types equal ids, whichever module defines them.
    let mut validator = Interface::validator();
    let before = Interface::read_with(&mut validator, input)
        .map_err(|error| FailureKind::Harness.because(format!("invalid input: {error}")))?;
    validator.reset();
    let after = Interface::read_with(&mut validator, output)
        .map_err(|error| FailureKind::InvalidOutput.because(error))?;

    check_same("export", &before.exports, &after.exports)?;
    let mut remaining = before.imports.iter();
    let is_subsequence = (after.imports.iter()).all(|kept| remaining.any(|entry| entry == kept));
    if imports == UnusedImports::Remove && is_subsequence {
        return Ok(());
    }
    check_same("import", &before.imports, &after.imports)
}

fn check_same(what: &str, before: &[Entry], after: &[Entry]) -> Result<(), Failure> {
    match (0..before.len().max(after.len())).find(|&i| before.get(i) != after.get(i)) {
        None => Ok(()),
        Some(i) => Err(FailureKind::Interface.because(format!(
            "{what} {i} differs\n  before: {:?}\n  after:  {:?}",
            before.get(i),
            after.get(i)
        ))),
    }
}

impl Interface {
    pub(crate) fn read(wasm: &[u8]) -> wasmparser::Result<Self> {
        Self::read_with(&mut Self::validator(), wasm)
    }

    pub(crate) fn validator() -> Validator {
        Validator::new_with_features(SUPPORTED)
    }

    pub(crate) fn signature(&self, id: CoreTypeId) -> &FuncType {
        self.types[id].unwrap_func()
    }

    fn read_with(validator: &mut Validator, wasm: &[u8]) -> wasmparser::Result<Self> {
        let types = validator.validate_all(wasm)?;
        let (mut imports, mut exports) = (Vec::new(), Vec::new());
        let mut imported_kinds = Vec::new();
        for payload in Parser::new(0).parse_all(wasm) {
            match payload? {
                Payload::ImportSection(section) => {
                    for import in section.into_imports() {
                        let import = import?;
                        let kind = kind_of(import.ty);
                        let index = imported_kinds.iter().filter(|&&k| k == kind).count();
                        imported_kinds.push(kind);
                        imports.push(Entry {
                            module: import.module.to_owned(),
                            name: import.name.to_owned(),
                            ty: type_at(&types, kind, index as u32),
                        });
                    }
                }
                Payload::ExportSection(section) => {
                    for export in section {
                        let export = export?;
                        exports.push(Entry {
                            module: String::new(),
                            name: export.name.to_owned(),
                            ty: type_at(&types, export.kind, export.index),
                        });
                    }
                }
                _ => {}
            }
        }
        Ok(Self {
            imports,
            exports,
            types,
        })
    }
}

fn kind_of(ty: TypeRef) -> ExternalKind {
    match ty {
        TypeRef::Func(_) | TypeRef::FuncExact(_) => ExternalKind::Func,
        TypeRef::Table(_) => ExternalKind::Table,
        TypeRef::Memory(_) => ExternalKind::Memory,
        TypeRef::Global(_) => ExternalKind::Global,
        TypeRef::Tag(_) => ExternalKind::Tag,
    }
}

fn type_at(types: &Types, kind: ExternalKind, index: u32) -> EntityType {
    let types = types.as_ref();
    match kind {
        ExternalKind::Func | ExternalKind::FuncExact => {
            EntityType::Func(types.core_function_at(index))
        }
        ExternalKind::Table => EntityType::Table(types.table_at(index)),
        ExternalKind::Memory => EntityType::Memory(types.memory_at(index)),
        ExternalKind::Global => EntityType::Global(types.global_at(index)),
        ExternalKind::Tag => EntityType::Tag(types.tag_at(index)),
    }
}
