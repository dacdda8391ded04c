//! Checks the input and splits it into its parts. Function bodies are validated later, as they are lifted.

use inline_opt_edit::{Editor, sections};
use wasm_encoder::{RawSection, SectionId};
use wasmparser::types::TypesRef;
use wasmparser::{
    CompositeInnerType, FuncToValidate, FunctionBody, Parser, Payload, ValidPayload, Validator,
    ValidatorResources,
};

use super::declarations::Declarations;
use super::isolation::isolate_types;
use super::{Customs, FEATURES};
use crate::Error;
use crate::ir::{Canonical, Env, Func, FuncInfo, MemoryInfo, Signature, Steer, Summary};

pub struct Input<'a> {
    pub env: Env,
    pub canonical: Canonical,
    pub declarations: Declarations,
    pub customs: Customs<'a>,
    pub bodies: Vec<(FuncToValidate<ValidatorResources>, FunctionBody<'a>)>,
    pub code_size: usize,
    pub has_shared_memory: bool,
}

pub fn read(wasm: &[u8]) -> Result<Input<'_>, Error> {
    check_framing(wasm)?;
    let payloads = super::parser().parse_all(wasm);
    let mut validator = Validator::new_with_features(FEATURES);
    let (mut customs, mut bodies, mut types) = (Customs::default(), Vec::new(), None);
    let (mut code_size, mut isolated_types) = (0, None);
    for payload in payloads {
        let payload = payload?;
        match validator.payload(&payload)? {
            ValidPayload::Func(validator, body) => {
                customs
                    .annotations
                    .add_body(Func(validator.index), body.range().start);
                customs
                    .debug_sections
                    .add_body(Func(validator.index), body.range());
                bodies.push((validator, body));
            }
            ValidPayload::End(all) => types = Some(all),
            _ => {}
        }
        match payload {
            Payload::CustomSection(section) => customs.add(section)?,
            Payload::CodeSectionStart { range, .. } => {
                code_size = range.len();
                customs.debug_sections.code_start = range.start as u32;
            }
            Payload::TypeSection(section) => isolated_types = isolate_types(wasm, &section)?,
            _ => {}
        }
    }
    let types = types.expect("a parse without errors reaches the end");
    let types = types.as_ref();
    let canonical = Canonical::new(types);
    let stubbed = for_walrus(wasm, bodies.len(), isolated_types.as_deref())?;
    let declarations = Declarations::parse(&stubbed, isolated_types.is_some())?;
    if let Some(section) = customs.linker_section
        && !(is_linked(&declarations) && (customs.has_symbols || bodies.is_empty()))
    {
        let section = section.to_owned();
        return Err(Error::ObjectFile { section });
    }
    if declarations
        .import_and_export_names()
        .any(|name| name.starts_with("__wbindgen_describe"))
    {
        return Err(Error::NeedsWasmBindgen);
    }
    let mut env = env(types, &canonical, &declarations);
    customs.annotations.steer_functions(&mut env);
    Ok(Input {
        env,
        has_shared_memory: (0..types.memory_count()).any(|index| types.memory_at(index).shared),
        canonical,
        declarations,
        customs,
        bodies,
        code_size,
    })
}

/// The module without custom sections, with stubs for its bodies, and with `types` if given.
fn for_walrus(wasm: &[u8], bodies: usize, types: Option<&[u8]>) -> Result<Vec<u8>, Error> {
    /// A size, no locals, `unreachable` and `end`.
    const SIZED_STUB: &[u8] = &[3, 0, 0, 0x0b];
    let mut editor = Editor::new(wasm)?;
    editor.remove_customs(&|_| true);
    editor.set_entries(SectionId::Code, &vec![SIZED_STUB; bodies]);
    if let Some(data) = types {
        let id = SectionId::Type.into();
        editor.set(&RawSection { id, data });
    }
    Ok(editor.finish())
}

/// Gives specific errors for empty, truncated and non-wasm input, which the parser would all call
/// malformed.
pub fn check_framing(wasm: &[u8]) -> Result<(), Error> {
    match wasm {
        [] => Err(Error::Empty),
        _ if Parser::is_component(wasm) => Err(Error::Component),
        _ => Ok(sections(wasm).try_for_each(|section| section.map(drop))?),
    }
}

/// A compiler's object file imports `__linear_memory`, and one from `wasm-ld -r` exports nothing.
fn is_linked(declarations: &Declarations) -> bool {
    let module = &declarations.module;
    module.memories.iter().next().is_some()
        && module.imports.iter().all(|it| it.name != "__linear_memory")
        && (module.exports.iter().next().is_some() || module.start.is_some())
}

fn env(types: TypesRef<'_>, canonical: &Canonical, declarations: &Declarations) -> Env {
    let signature = |index: u32| match &types[types.core_type_at_in_module(index)]
        .composite_type
        .inner
    {
        CompositeInnerType::Func(func) => Some(Signature {
            params: func.params().iter().map(|&ty| canonical.ty(ty)).collect(),
            results: func.results().iter().map(|&ty| canonical.ty(ty)).collect(),
        }),
        _ => None,
    };
    let func = |index: u32| FuncInfo {
        ty: canonical.of_id(types.core_function_at(index)),
        summary: Summary::UNKNOWN,
        reach: Box::default(),
        steer: Steer::Auto,
    };
    let memory = (types.memory_count() > 0).then(|| types.memory_at(0));
    Env {
        types: (0..types.core_type_count_in_module())
            .map(signature)
            .collect(),
        funcs: (0..types.function_count()).map(func).collect(),
        globals: declarations.globals(),
        memory: memory.map_or_else(MemoryInfo::default, |memory| MemoryInfo {
            is_64: memory.memory64,
            shared: memory.shared,
            min_bytes: memory.initial.saturating_mul(super::data::PAGE_BYTES),
        }),
        tags: (0..types.tag_count())
            .map(|tag| canonical.of_id(types.tag_at(tag)))
            .collect(),
        func_index_size: crate::ir::size::unsigned(types.function_count().into()),
        ..Env::default()
    }
}
