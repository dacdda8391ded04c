//! Puts the output together: walrus's sections, our code, and the custom sections.

use inline_opt_config::{DebugInfo, Names};
use rustc_hash::{FxHashMap, FxHashSet};
use wasm_encoder::{CodeSection, Encode, SectionId};
use wasmparser::{BinaryReader, BinaryReaderError, OperatorsReader, Parser, Validator};

use super::indices::Indices;
use super::splice::Sections;
use super::{Customs, Declarations, FEATURES, annotations};
use crate::debug::{self, Written};
use crate::ir::{Func, Item, Rare, Signature, Type, size};
use crate::lower::{Code, Hole, Mark};
use crate::program::{Program, Usage};
use crate::support::parallel;
use crate::{Error, Report};

/// The module, which has yet to be validated, its source map, and its debug copy.
type Files = (Vec<u8>, Option<String>, Option<Vec<u8>>);

/// `order` lists the defined functions as they are to be written.
pub fn write(
    mut program: Program,
    mut declarations: Declarations,
    customs: &Customs<'_>,
    usage: &Usage,
    order: &[Func],
    settings: &inline_opt_config::Settings,
    report: &mut Report,
) -> Result<Files, Error> {
    let mut live = usage.live.clone();
    let block_types = intern_block_types(&mut program, &mut live);
    declarations.add_new_types(&program.env);
    for (func, function) in program.funcs.iter() {
        // Declare even a new function that was removed again, so that walrus ids still match our
        // indices.
        if func.0 as usize >= declarations.funcs.len()
            || function.as_ref().is_some_and(|it| it.origin.has_new_type)
        {
            declarations.declare(&program.env, func);
        }
    }
    declarations.retain(&live);
    declarations.pack_data(&usage.named_by_code, settings);
    let undeclared = declarations.declare_in_globals(&usage.undeclared);
    let sections = Sections {
        elements: declarations.module.elements.iter().count(),
        isolated_types: declarations.isolated_types,
        data_count: (usage
            .named_by_code
            .iter()
            .any(|item| matches!(item, Item::Data(_))))
        .then(|| declarations.module.data.iter().count() as u32),
    };
    let (stubbed, indices) = declarations.emit(&live, order);

    let filler = Filler {
        rare: renumbered_rare(&program, &indices),
        block_types,
        indices: &indices,
    };
    let bodies = parallel::map_funcs(order.to_vec(), |func| {
        let (bytes, marks, filled) = filler.fill(&program[func].code);
        (
            bytes,
            filled,
            (
                indices[&Item::Func(func)],
                customs.annotations.rewrite(func, &marks, &indices),
            ),
        )
    });
    let mut code = CodeSection::new();
    let mut annotated = Vec::new();
    let mut traced = Vec::new();
    let count_size = size::unsigned(order.len() as u64) as usize;
    for (&func, (bytes, filled, annotations)) in order.iter().zip(bodies) {
        code.raw(&bytes);
        let start = count_size + code.byte_len() - bytes.len();
        let written = |input| Written::new(input, func, &program[func], start as u32, &filled);
        traced.extend(customs.debug.bodies().and_then(written));
        annotated.push(annotations);
    }
    let annotations = annotations::sections(&annotated);
    report.code_after = if code.is_empty() {
        0
    } else {
        code.byte_len() + count_size
    };
    let mut declared: Vec<u32> = undeclared
        .iter()
        .map(|&func| indices[&Item::Func(func)])
        .collect();
    declared.sort_unstable();

    let mut module = wasm_encoder::Module::new();
    customs.write_leading(&mut module);
    sections
        .splice(&stubbed, &declared, &annotations, code, &mut module)
        .map_err(|error| Error::Internal(format!("the output would be invalid: {error}")))?;
    let code_start = inline_opt_edit::sections(module.as_slice())
        .flatten()
        .find(|it| it.is(SectionId::Code))
        .map_or(0, |it| it.offset as u32);
    let names = customs.names.iter().filter(|_| !traced.is_empty());
    let described = debug::Module {
        functions: &traced,
        code_start,
        global: &|global| indices.get(&Item::Global(global)).copied(),
        has_edited_frames: program.defined().any(|(_, it)| it.body.frame_is_edited),
        func_names: names.flat_map(|it| it.functions()).collect(),
    };
    let mut source_map = None;
    let mut finish = |mut module, names, debug| {
        report.name_bytes = customs.write_trailing(&mut module, &program, &indices, &traced, names);
        (report.debug_bytes, report.variables) = Default::default();
        if debug == DebugInfo::Keep {
            source_map = customs.debug.write(&described, &mut module, report);
            // Writing twice would warn twice.
            report.warnings.dedup();
        }
        module.finish()
    };
    let debug_copy =
        (customs.writes_debug_copy).then(|| finish(module.clone(), Names::Keep, DebugInfo::Keep));
    let wasm = finish(module, settings.names, settings.debug);
    Ok((wasm, source_map, debug_copy))
}

pub fn validate(wasm: &[u8]) -> Result<(), BinaryReaderError> {
    let mut validator = Validator::new_with_features(FEATURES);
    let mut bodies = Vec::new();
    for payload in Parser::new(0).parse_all(wasm) {
        if let wasmparser::ValidPayload::Func(func, body) = validator.payload(&payload?)? {
            bodies.push((func, body));
        }
    }
    let results = parallel::map(bodies, |(func, body)| {
        func.into_validator(Default::default()).validate(&body)
    });
    results.into_iter().collect()
}

/// Finds a type for each block that has several results.
fn intern_block_types(
    program: &mut Program,
    live: &mut FxHashSet<Item>,
) -> FxHashMap<Box<[Type]>, u32> {
    let mut types = FxHashMap::default();
    for function in program.funcs.values().flatten() {
        for (_, hole) in &function.code.holes {
            if let Hole::BlockType(results) = hole {
                let ty = program.env.intern_signature(Signature {
                    params: Vec::new(),
                    results: results.to_vec(),
                });
                live.insert(Item::Type(ty));
                types.insert(results.clone(), ty);
            }
        }
    }
    types
}

/// Renumbers the indices in each `Op::Rare` operator. Those that refer to removed items occur only
/// in dead code, so their bytes don't matter.
fn renumbered_rare(program: &Program, indices: &Indices) -> Vec<Vec<u8>> {
    let renumber = |rare: &Rare| {
        let operator = OperatorsReader::new(BinaryReader::new(&rare.bytes, 0)).read();
        Rare::encode(&operator.expect("our own encoding"), |item, old| {
            indices.get(&item).copied().unwrap_or(old)
        })
        .0
    };
    program.env.rare.iter().map(renumber).collect()
}

struct Filler<'a> {
    indices: &'a Indices,
    rare: Vec<Vec<u8>>,
    block_types: FxHashMap<Box<[Type]>, u32>,
}

impl Filler<'_> {
    /// Fills the holes with final indices. Also returns the marks at their final offsets and, for
    /// debug info, the bytes inserted before each hole.
    fn fill(&self, code: &Code) -> (Vec<u8>, Vec<(u32, Mark)>, Vec<u32>) {
        let mut filled = Vec::new();
        let mut bytes = Vec::with_capacity(code.size as usize);
        let mut marks = Vec::new();
        let mut waiting = code.marks.iter().peekable();
        let mut copied = 0;
        let holes = code
            .holes
            .iter()
            .map(|(offset, hole)| (*offset, Some(hole)));
        for (offset, hole) in holes.chain([(code.bytes.len() as u32, None)]) {
            while let Some(&(at, mark)) = waiting.next_if(|(at, _)| *at < offset) {
                marks.push((bytes.len() as u32 + (at - copied), mark));
            }
            bytes.extend(&code.bytes[copied as usize..offset as usize]);
            copied = offset;
            filled.extend(
                code.debug_map
                    .is_some()
                    .then_some(bytes.len() as u32 - offset),
            );
            let index = |item: Item| self.indices[&item];
            match hole {
                Some(&Hole::Callee(func)) => index(Item::Func(func)).encode(&mut bytes),
                Some(&Hole::Indirect { ty, table }) => {
                    index(Item::Type(ty)).encode(&mut bytes);
                    index(Item::Table(table)).encode(&mut bytes);
                }
                Some(&Hole::Index(item)) => index(item).encode(&mut bytes),
                // These two are signed LEB128, to distinguish them from the one-byte type codes.
                Some(&Hole::HeapType(ty)) => i64::from(index(Item::Type(ty))).encode(&mut bytes),
                Some(Hole::BlockType(results)) => {
                    i64::from(index(Item::Type(self.block_types[results]))).encode(&mut bytes)
                }
                Some(&Hole::Rare(id)) => bytes.extend(&self.rare[id as usize]),
                None => {}
            }
        }
        (bytes, marks, filled)
    }
}
