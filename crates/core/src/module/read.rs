//! Checks the input and splits it into its parts. Function bodies are validated later, as they are lifted.

use wasm_encoder::{CodeSection, RawSection};
use wasmparser::types::TypesRef;
use wasmparser::{
    BinaryReader, BinaryReaderError, CompositeInnerType, FuncToValidate, FunctionBody, Parser,
    Payload, ValidPayload, Validator, ValidatorResources,
};

use super::declarations::Declarations;
use super::isolation::isolate_types;
use super::{Customs, FEATURES};
use crate::Error;
use crate::ir::{Canonical, Env, Func, FuncInfo, MemoryInfo, Signature, Steer, Summary};

const MAGIC: &[u8] = b"\0asm";
const HEADER_LEN: usize = 8;

pub struct Input<'a> {
    pub env: Env,
    pub canonical: Canonical,
    pub declarations: Declarations,
    pub customs: Customs<'a>,
    pub bodies: Vec<(FuncToValidate<ValidatorResources>, FunctionBody<'a>)>,
    pub code_size: usize,
    pub has_shared_memory: bool,
}

impl From<BinaryReaderError> for Error {
    fn from(error: BinaryReaderError) -> Self {
        Self::Invalid {
            message: error.message().to_owned(),
            offset: error.offset(),
        }
    }
}

pub fn read(wasm: &[u8]) -> Result<Input<'_>, Error> {
    check_framing(wasm)?;
    let payloads = super::parser().parse_all(wasm);
    let mut validator = Validator::new_with_features(FEATURES);
    let (mut customs, mut bodies, mut types) = (Customs::default(), Vec::new(), None);
    let mut stubbed = wasm_encoder::Module::new();
    let mut code_size = 0;
    let mut isolated = false;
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
            Payload::CodeSectionStart { count, range, .. } => {
                const NO_LOCALS_UNREACHABLE_END: &[u8] = &[0, 0, 0x0b];
                code_size = range.len();
                customs.debug_sections.code_start = range.start as u32;
                let mut stubs = CodeSection::new();
                (0..count).for_each(|_| _ = stubs.raw(NO_LOCALS_UNREACHABLE_END));
                stubbed.section(&stubs);
            }
            Payload::TypeSection(ref section) if let Some(data) = isolate_types(wasm, section)? => {
                isolated = true;
                stubbed.section(&RawSection {
                    id: wasm_encoder::SectionId::Type.into(),
                    data: &data,
                });
            }
            _ => {
                if let Some((id, range)) = payload.as_section() {
                    stubbed.section(&RawSection {
                        id,
                        data: &wasm[range],
                    });
                }
            }
        }
    }
    let types = types.expect("a parse without errors reaches the end");
    let types = types.as_ref();
    let canonical = Canonical::new(types);
    let declarations = Declarations::parse(&stubbed.finish(), isolated)?;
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

/// Gives specific errors for empty, truncated and non-wasm input, which the parser would all call
/// malformed.
pub fn check_framing(wasm: &[u8]) -> Result<(), Error> {
    let truncated = Error::Truncated { length: wasm.len() };
    match wasm {
        [] => return Err(Error::Empty),
        _ if !MAGIC.starts_with(&wasm[..wasm.len().min(MAGIC.len())]) => {
            return Err(Error::NotWasm);
        }
        _ if wasm.len() < HEADER_LEN => return Err(truncated),
        _ if Parser::is_component(wasm) => return Err(Error::Component),
        _ => {}
    }
    let mut reader = BinaryReader::new(&wasm[HEADER_LEN..], HEADER_LEN);
    while reader.read_u8().is_ok() {
        match reader.read_var_u32() {
            Ok(size) if reader.read_bytes(size as usize).is_ok() => {}
            Err(_) if !reader.eof() => break,
            _ => return Err(truncated),
        }
    }
    Ok(())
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
