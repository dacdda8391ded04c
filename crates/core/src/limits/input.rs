//! Refuses an input that is past a limit, before any costly work.

use inline_opt_config::Settings;
use wasmparser::{FunctionBody, Parser, Payload, TypeRef};

use super::shape::Shape;
use super::{ENGINE_BODY_BYTES, ENGINE_LOCALS, MAX_INPUT_BYTES};
use crate::ir::Func;
use crate::{Error, module};

const MAX_TYPES: usize = 200_000;
const MAX_NESTING: usize = 100_000;
const MAX_SPANS: u64 = 50_000_000;
const MAX_MERGES: u64 = 1_000_000;
/// A smaller body has too few instructions to exceed any of the three limits above.
const SMALL_BODY_BYTES: usize = 4096;
/// Each is matched against the names of every function.
const MAX_GLOBS_AND_RULES: usize = 10_000;

pub fn check_size(wasm: &[u8]) -> Result<(), Error> {
    match wasm.len() > MAX_INPUT_BYTES {
        true => Err(Error::too_large()),
        false => Ok(()),
    }
}

pub fn check_settings(settings: &Settings) -> Result<(), Error> {
    // The tuner's rules don't count: they hold plain names, which take only a hash lookup.
    let rules = settings.rules.iter().filter(|rule| !rule.tuned).count();
    let count = settings.always.len() + settings.never.len() + rules;
    if count > MAX_GLOBS_AND_RULES {
        return Err(Error::Settings(format!(
            "they have {count} globs and rules, and the limit is {MAX_GLOBS_AND_RULES}"
        )));
    }
    Ok(())
}

/// Accepts a malformed module, since the reader gives a better message for it.
pub fn check_module(wasm: &[u8]) -> Result<(), Error> {
    match first_excess(wasm) {
        Ok(Some(excess)) => Err(Error::Limit(excess)),
        Ok(None) | Err(_) => Ok(()),
    }
}

fn first_excess(wasm: &[u8]) -> wasmparser::Result<Option<String>> {
    let mut next = Func(0);
    for payload in Parser::new(0).parse_all(wasm) {
        match payload? {
            Payload::TypeSection(section) => {
                let mut types = 0;
                for group in section {
                    types += group?.types().len();
                    if types > MAX_TYPES {
                        return Ok(Some(format!("it has more than {MAX_TYPES} types")));
                    }
                }
            }
            Payload::ImportSection(section) => {
                for import in section.into_imports() {
                    let is_func = matches!(import?.ty, TypeRef::Func(_) | TypeRef::FuncExact(_));
                    next.0 += u32::from(is_func);
                }
            }
            Payload::CodeSectionEntry(body) => {
                if let Some(excess) = excess_of(&body)? {
                    return Ok(Some(format!("{} {excess}", module::describe(wasm, next))));
                }
                next.0 += 1;
            }
            _ => {}
        }
    }
    Ok(None)
}

fn excess_of(body: &FunctionBody<'_>) -> wasmparser::Result<Option<String>> {
    let mut locals = 0;
    for group in body.get_locals_reader()? {
        locals += u64::from(group?.0);
    }
    if locals > ENGINE_LOCALS.into() {
        return Ok(Some(format!("has more than {ENGINE_LOCALS} locals")));
    }
    if body.range().len() > ENGINE_BODY_BYTES as usize {
        return Ok(Some(format!("has more than {ENGINE_BODY_BYTES} bytes")));
    }
    if body.range().len() < SMALL_BODY_BYTES {
        return Ok(None);
    }
    let shape = Shape::of(body)?;
    Ok(if shape.nesting > MAX_NESTING {
        Some(format!("nests more than {MAX_NESTING} blocks"))
    } else if shape.spans() > MAX_SPANS {
        Some(format!(
            "keeps too many locals across too many branches: more than {MAX_SPANS} spans"
        ))
    } else if shape.merges().nth(MAX_MERGES as usize).is_some() {
        Some(format!(
            "changes too many locals inside too many nested blocks: more than {MAX_MERGES} merges"
        ))
    } else {
        None
    })
}

impl Error {
    /// For an input of more than [`MAX_INPUT_BYTES`], which an adapter need not read to its end.
    pub fn too_large() -> Self {
        Self::Limit(format!("it is larger than {MAX_INPUT_BYTES} bytes"))
    }
}
