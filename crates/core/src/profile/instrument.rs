//! Instruments a module to record a profile.

use wasm_encoder::{
    CodeSection, ConstExpr, ExportKind, ExportSection, FunctionSection, GlobalSection, GlobalType,
    MemorySection, MemoryType, SectionId, TypeSection, ValType,
};
use wasmparser::types::TypesRef;
use wasmparser::{FunctionBody, Validator};

use super::counters::Counters;
use super::probes::{self, Probes};
use super::sections::{self, Addition};
use super::targets::{self, KEPT};
use super::{Layout, Profile, export, identity, tables};
use crate::module::{self, FuncNames};
use crate::support::parallel;
use crate::{Error, limits};

/// The JavaScript API's limit on the number of globals.
const MAX_GLOBALS: u32 = 1_000_000;

/// The added types, as offsets from the module's own type count.
const RECORDER_32: u32 = 0;
const RECORDER_64: u32 = 1;
const READER: u32 = 2;

/// Gives a module that behaves as `wasm` does, and counts its calls, branches and indirect targets.
///
/// It has the same imports and indices, and one more export: see [`collect_profile`](super::collect_profile).
pub fn instrument(wasm: &[u8]) -> Result<Vec<u8>, Error> {
    limits::check_size(wasm)?;
    let input = module::read(wasm)?;
    let types = validator().validate_all(wasm)?;
    let links = input.declarations.links();
    if links.exports.iter().any(|it| it.0 == Profile::EXPORT) {
        return Err(Error::Instrumented);
    }
    let names = FuncNames::new(&input.customs, &links, input.env.funcs.len());
    let bodies: Vec<_> = input.bodies.iter().map(|(_, body)| body).collect();
    let first = (input.env.funcs.len() - bodies.len()) as u32;
    let mut layout = Layout::of(wasm, &bodies, first, &names)?;
    for (identity, body) in layout.funcs.iter_mut().zip(&bodies) {
        if !probes::fit(body, identity) {
            (identity.counters, identity.sites) = (0, 0);
        }
    }
    if layout.unsealed_words() > Profile::MAX_BYTES as u64 / Counters::BYTES {
        let limit = Profile::MAX_BYTES;
        let why = format!("its profile would be larger than {limit} bytes");
        return Err(Error::Limit(why));
    }
    let output = sections::extend(wasm, additions(&layout, &bodies, types.as_ref())?)?;
    // The input is valid, so this can only fail on a limit: too many functions, types or exports.
    validator()
        .validate_all(&output)
        .map_err(|error| Error::Limit(format!("with its counters, {}", error.message())))?;
    Ok(output)
}

impl Layout {
    /// `bodies` are those of the functions from `first` on.
    pub(super) fn of(
        wasm: &[u8],
        bodies: &[&FunctionBody<'_>],
        first: u32,
        names: &FuncNames<'_>,
    ) -> Result<Self, Error> {
        Ok(Self {
            funcs: identity::identify(bodies, first, names)?,
            elements: tables::elements(wasm, first)?,
        })
    }
}

fn validator() -> Validator {
    Validator::new_with_features(module::FEATURES)
}

fn additions(
    layout: &Layout,
    bodies: &[&FunctionBody<'_>],
    types: TypesRef<'_>,
) -> Result<Vec<Addition>, Error> {
    let count = layout.count_words() as u32;
    let scratch = types.global_count();
    let (counters, globals, memories) = storage(count, types);

    let mut next = Probes {
        counters,
        scratch,
        next_counter: 0,
        next_recorder: types.function_count(),
    };
    let mut work = Vec::new();
    for (identity, &body) in layout.funcs.iter().zip(bodies) {
        work.push((next, identity, body));
        next.next_counter += identity.words() as u32;
        next.next_recorder += identity.sites;
    }
    let probed = parallel::map(work, |(probes, identity, body)| {
        let (bytes, tables) = match identity.counters {
            0 => (body.as_bytes().to_vec(), Vec::new()),
            _ => probes.insert(body)?,
        };
        Ok::<_, Error>((bytes, tables, probes.next_counter + identity.counters))
    });

    let (mut code, mut sites) = (CodeSection::new(), Vec::new());
    for function in probed {
        let (bytes, tables, first) = function?;
        code.raw(&bytes);
        sites.extend(tables.into_iter().zip((first..).step_by(KEPT)));
    }
    let first_type = types.core_type_count_in_module();
    let mut functions = FunctionSection::new();
    for (table, first) in sites {
        let is_64 = types.table_at(table).table64;
        functions.function(first_type + if is_64 { RECORDER_64 } else { RECORDER_32 });
        code.function(&targets::recorder(counters, first, is_64));
    }
    for reader in export::readers(&layout.unsealed_head(), counters, count, next.next_recorder) {
        functions.function(first_type + READER);
        code.function(&reader);
    }
    let mut exports = ExportSection::new();
    let last = types.function_count() + functions.len() - 1;
    exports.export(Profile::EXPORT, ExportKind::Func, last);

    let mut signatures = TypeSection::new();
    signatures.ty().function([ValType::I32], [ValType::I32]);
    signatures.ty().function([ValType::I64], [ValType::I64]);
    signatures.ty().function([ValType::I32], [ValType::I64]);
    Ok(vec![
        Addition::new(SectionId::Type, &signatures)?,
        Addition::new(SectionId::Function, &functions)?,
        Addition::new(SectionId::Memory, &memories)?,
        Addition::new(SectionId::Global, &globals)?,
        Addition::new(SectionId::Export, &exports)?,
        Addition::all_code(&code)?,
    ])
}

/// Room for `count` counters. The first new global is the scratch one.
fn storage(count: u32, types: TypesRef<'_>) -> (Counters, GlobalSection, MemorySection) {
    const PAGE_BYTES: u64 = 1 << 16;
    let (mut globals, mut memories) = (GlobalSection::new(), MemorySection::new());
    let mutable = |val_type| GlobalType {
        val_type,
        mutable: true,
        shared: false,
    };
    globals.global(mutable(ValType::I32), &ConstExpr::i32_const(0));
    let first = types.global_count() + 1;
    if first + count <= MAX_GLOBALS {
        let zero = ConstExpr::i64_const(0);
        (0..count).for_each(|_| _ = globals.global(mutable(ValType::I64), &zero));
        return (Counters::Globals { first }, globals, memories);
    }
    let pages = (u64::from(count) * Counters::BYTES).div_ceil(PAGE_BYTES);
    memories.memory(MemoryType {
        minimum: pages,
        maximum: Some(pages),
        memory64: false,
        shared: false,
        page_size_log2: None,
    });
    let index = types.memory_count();
    (Counters::Memory { index }, globals, memories)
}
