//! A module's imports and exports, with their types.

use std::collections::HashMap;

use wasmparser::types::{CoreTypeId, EntityType, Types};
use wasmparser::{
    ExternalKind, FuncType, Parser, Payload, TypeRef, Validator, WasmFeatures as Features,
};

use crate::Error;

pub const SUPPORTED: Features = Features::WASM3
    .union(Features::LEGACY_EXCEPTIONS)
    .union(Features::WIDE_ARITHMETIC);

pub struct Interface {
    pub imports: Vec<Entry>,
    pub exports: Vec<Entry>,
    pub types: Types,
}

#[derive(Debug, PartialEq)]
pub struct Entry {
    /// Empty for an export.
    pub module: String,
    pub name: String,
    pub ty: EntityType,
}

/// How the imports or the exports differ, if they do.
pub fn difference(
    before: &[u8],
    after: &[u8],
    imports_may_go: bool,
) -> Result<Option<String>, Error> {
    // One validator gives equal types equal ids, whichever module defines them.
    let mut validator = Interface::validator();
    let before = Interface::read_with(&mut validator, before)
        .map_err(|error| Error::InvalidBefore(error.to_string()))?;
    validator.reset();
    let after = Interface::read_with(&mut validator, after)
        .map_err(|error| Error::InvalidAfter(error.to_string()))?;

    let difference = |what: &str, old: &[Entry], new: &[Entry]| {
        let at = (0..old.len().max(new.len())).find(|&i| old.get(i) != new.get(i))?;
        let (old, new) = (before.show(old.get(at)), after.show(new.get(at)));
        Some(crate::differs(&format!("{what} {at}"), old, new))
    };
    let mut remaining = before.imports.iter();
    let is_subsequence = (after.imports.iter()).all(|kept| remaining.any(|entry| entry == kept));
    let imports = difference("import", &before.imports, &after.imports)
        .filter(|_| !(imports_may_go && is_subsequence));
    Ok(difference("export", &before.exports, &after.exports).or(imports))
}

pub fn is_valid(wasm: &[u8]) -> bool {
    Interface::validator().validate_all(wasm).is_ok()
}

/// Whether the module uses legacy exceptions, which Wasmtime can't run.
pub fn needs_legacy_exceptions(wasm: &[u8]) -> bool {
    let mut validator = Validator::new_with_features(SUPPORTED - Features::LEGACY_EXCEPTIONS);
    validator.validate_all(wasm).is_err() && is_valid(wasm)
}

impl Interface {
    pub fn read(wasm: &[u8]) -> wasmparser::Result<Self> {
        Self::read_with(&mut Self::validator(), wasm)
    }

    pub fn validator() -> Validator {
        Validator::new_with_features(SUPPORTED)
    }

    pub fn signature(&self, id: CoreTypeId) -> &FuncType {
        self.types[id].unwrap_func()
    }

    fn show(&self, entry: Option<&Entry>) -> String {
        let Some(Entry { module, name, ty }) = entry else {
            return "none".to_owned();
        };
        let ty = match *ty {
            EntityType::Func(id) | EntityType::FuncExact(id) => self.signature(id).to_string(),
            EntityType::Tag(id) => format!("a tag of {}", self.signature(id)),
            EntityType::Table(ty) => format!("{ty:?}"),
            EntityType::Memory(ty) => format!("{ty:?}"),
            EntityType::Global(ty) => format!("{ty:?}"),
        };
        let dot = if module.is_empty() { "" } else { "." };
        format!(
            "`{}{dot}{}`, {ty}",
            module.escape_debug(),
            name.escape_debug()
        )
    }

    fn read_with(validator: &mut Validator, wasm: &[u8]) -> wasmparser::Result<Self> {
        let types = validator.validate_all(wasm)?;
        let (mut imports, mut exports) = (Vec::new(), Vec::new());
        let mut imported = HashMap::new();
        for payload in Parser::new(0).parse_all(wasm) {
            match payload? {
                Payload::ImportSection(section) => {
                    for import in section.into_imports() {
                        let import = import?;
                        let kind = kind_of(import.ty);
                        let count = imported.entry(kind as u8).or_insert(0);
                        imports.push(Entry {
                            module: import.module.to_owned(),
                            name: import.name.to_owned(),
                            ty: type_at(&types, kind, *count),
                        });
                        *count += 1;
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
