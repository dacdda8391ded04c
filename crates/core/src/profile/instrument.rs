//! Instruments a module to record a profile.

use inline_opt_edit::{Editor, points_into_code};
use wasm_encoder::{CodeSection, Encode, ExportKind, MemoryType, SectionId, ValType};
use wasmparser::types::TypesRef;
use wasmparser::{FunctionBody, Validator};

use super::counters::Counters;
use super::probes::{self, Probes};
use super::targets::{self, KEPT};
use super::{Layout, Profile, export};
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
    let threads = parallel::threads_for(wasm.len());
    parallel::with_threads(threads, |_| {}, || add_counters(wasm))?
}

fn add_counters(wasm: &[u8]) -> Result<Vec<u8>, Error> {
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
    let mut editor = Editor::new(wasm)?;
    editor.remove_customs(&|name| {
        points_into_code(name) || module::holds_relocations(name) || name == "build_id"
    });
    editor.move_customs_last();
    editor.unpad_sizes();
    add_counting(&mut editor, &layout, &bodies, types.as_ref())?;
    let output = editor.finish();
    // The input is valid, so this can only fail on a limit: too many functions, types or exports.
    validator()
        .validate_all(&output)
        .map_err(|error| Error::Limit(format!("with its counters, {}", error.message())))?;
    Ok(output)
}

fn validator() -> Validator {
    Validator::new_with_features(module::FEATURES)
}

fn add_counting(
    editor: &mut Editor<'_>,
    layout: &Layout,
    bodies: &[&FunctionBody<'_>],
    types: TypesRef<'_>,
) -> Result<(), Error> {
    let count = layout.count_words() as u32;
    let scratch = types.global_count();
    let counters = add_storage(editor, count, types);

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
    editor.set(&code);
    let first_type = types.core_type_count_in_module();
    editor.add_type(&[ValType::I32], &[ValType::I32]);
    editor.add_type(&[ValType::I64], &[ValType::I64]);
    editor.add_type(&[ValType::I32], &[ValType::I64]);
    for (table, first) in sites {
        let is_64 = types.table_at(table).table64;
        let ty = first_type + if is_64 { RECORDER_64 } else { RECORDER_32 };
        editor.add_function(ty, &targets::recorder(counters, first, is_64));
    }
    let readers = export::readers(&layout.unsealed_head(), counters, count, next.next_recorder);
    (readers.iter()).for_each(|reader| editor.add_function(first_type + READER, reader));
    let last = next.next_recorder + readers.len() as u32 - 1;
    editor.add_export(Profile::EXPORT, ExportKind::Func, last);
    Ok(())
}

/// Adds room for `count` counters. The first new global is the scratch one.
fn add_storage(editor: &mut Editor<'_>, count: u32, types: TypesRef<'_>) -> Counters {
    const PAGE_BYTES: u64 = 1 << 16;
    editor.add_global(ValType::I32);
    let first = types.global_count() + 1;
    if first + count <= MAX_GLOBALS {
        (0..count).for_each(|_| editor.add_global(ValType::I64));
        return Counters::Globals { first };
    }
    let pages = (u64::from(count) * Counters::BYTES).div_ceil(PAGE_BYTES);
    let memory = MemoryType {
        minimum: pages,
        maximum: Some(pages),
        memory64: false,
        shared: false,
        page_size_log2: None,
    };
    memory.encode(editor.append(SectionId::Memory));
    let index = types.memory_count();
    Counters::Memory { index }
}
