//! One core module of a debug file: its functions, and where each can stand in a trace.

use std::cell::OnceCell;
use std::collections::HashMap;

use inline_opt_core::demangle;
use wasmparser::{
    BinaryReaderError, ExternalKind, FunctionBody, KnownCustom, Name, Operator, Parser, Payload,
    TypeRef,
};

use super::lines::{Lines, Source};
use super::trace::Frame;
use crate::debug_file;

pub(super) struct Module<'a> {
    /// Where it starts in the shipped file.
    start: u64,
    imports: u32,
    functions: Vec<Function<'a>>,
    names: HashMap<u32, &'a str>,
    /// DWARF counts from here.
    code_start: usize,
    lines: Lines<'a>,
}

struct Function<'a> {
    body: FunctionBody<'a>,
    /// By offset. Read when first needed.
    stops: OnceCell<Vec<(usize, Stop)>>,
}

/// An instruction that a frame can be at.
#[derive(Clone, Copy, PartialEq)]
enum Stop {
    Call(u32),
    IndirectCall,
    /// It leaves no frame behind, so a call to its function can seem to lead anywhere.
    TailCall,
    /// Only for the top frame. Engines may blame a trap on an instruction that it was fused with.
    Other,
}

/// A frame, in its module.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub function: u32,
    offset: Option<usize>,
}

impl<'a> Module<'a> {
    /// `start` is where `wasm` starts in its own file.
    pub fn read(wasm: &'a [u8], start: usize) -> Result<Self, BinaryReaderError> {
        let (mut imports, mut code_start) = (0, 0);
        let (mut functions, mut names, mut customs) = (Vec::new(), HashMap::new(), HashMap::new());
        for payload in Parser::new(0).parse_all(wasm) {
            match payload? {
                Payload::ImportSection(section) => {
                    for import in section.into_imports() {
                        imports += u32::from(matches!(import?.ty, TypeRef::Func(_)));
                    }
                }
                Payload::ExportSection(section) => {
                    for export in section {
                        let export = export?;
                        if export.kind == ExternalKind::Func {
                            names.entry(export.index).or_insert(export.name);
                        }
                    }
                }
                Payload::CodeSectionStart { range, .. } => code_start = range.start,
                Payload::CodeSectionEntry(body) => functions.push(Function {
                    body,
                    stops: OnceCell::new(),
                }),
                Payload::CustomSection(section) => {
                    customs.insert(section.name(), section.data());
                    let KnownCustom::Name(subsections) = section.as_known() else {
                        continue;
                    };
                    for subsection in subsections {
                        let Name::Function(map) = subsection? else {
                            continue;
                        };
                        for naming in map {
                            names.extend([naming.map(|it| (it.index, it.name))?]);
                        }
                    }
                }
                _ => {}
            }
        }
        Ok(Self {
            start: debug_file::shipped_start(wasm).unwrap_or(start as u64),
            imports,
            functions,
            names,
            code_start,
            lines: Lines::new(customs),
        })
    }

    /// `None` if no frame of this module can look like `frame`.
    pub fn place(&self, frame: &Frame<'_>) -> Option<Place> {
        let Some(offset) = frame.offset else {
            let function = frame.function.filter(|&it| self.function(it).is_some())?;
            let offset = None;
            return Some(Place { function, offset });
        };
        // Wasmtime runs a component whole. JavaScript runs each module from a file of its own.
        let start = frame.number.map_or(0, |_| self.start);
        let offset = usize::try_from(offset.checked_sub(start)?).ok()?;
        let at = (self.functions).partition_point(|it| it.body.range().end <= offset);
        let (function, index) = (self.functions.get(at)?, self.imports + at as u32);
        let fits = frame.function.is_none_or(|it| it == index)
            && (function.stop(offset).is_some() || function.is_entry(offset));
        fits.then_some(Place {
            function: index,
            offset: Some(offset),
        })
    }

    /// Whether a frame of `callee` can stand right above `caller`.
    pub fn can_call(&self, caller: Place, callee: u32) -> bool {
        let leads_there = |stop: Stop| match stop {
            // Through an import, the host may have called back.
            Stop::Call(target) => {
                target == callee || self.function(target).is_none_or(Function::has_tail_call)
            }
            Stop::IndirectCall => true,
            Stop::TailCall | Stop::Other => false,
        };
        self.function(caller.function)
            .is_some_and(|function| match caller.offset {
                Some(offset) => function.stop(offset).is_some_and(leads_there),
                None => function.stops().iter().any(|&(_, stop)| leads_there(stop)),
            })
    }

    /// The calls that were inlined at `place`, the innermost first, and then its function.
    pub fn sources(&self, place: Place) -> Result<Vec<Source>, addr2line::gimli::Error> {
        let mut sources = match place.offset {
            Some(offset) => self.lines.at((offset - self.code_start) as u64)?,
            None => Vec::new(),
        };
        let mut own = sources.pop().unwrap_or_default();
        // The name section has whole paths, which DWARF may lack.
        let name = self.names.get(&place.function);
        let name = name.map(|&raw| demangle(raw).unwrap_or_else(|| raw.to_owned()));
        let by_index = || Some(format!("wasm-function[{}]", place.function));
        own.name = name.or(own.name).or_else(by_index);
        sources.push(own);
        Ok(sources)
    }

    /// `None` for an import too.
    fn function(&self, index: u32) -> Option<&Function<'a>> {
        self.functions
            .get(index.checked_sub(self.imports)? as usize)
    }
}

impl Function<'_> {
    /// Where engines report that the stack ran out.
    fn is_entry(&self, offset: usize) -> bool {
        let first = self.body.get_operators_reader();
        first.is_ok_and(|it| (self.body.range().start..=it.original_position()).contains(&offset))
    }

    fn has_tail_call(&self) -> bool {
        self.stops().iter().any(|it| it.1 == Stop::TailCall)
    }

    fn stop(&self, offset: usize) -> Option<Stop> {
        let at = self.stops().binary_search_by_key(&offset, |it| it.0).ok()?;
        Some(self.stops()[at].1)
    }

    fn stops(&self) -> &[(usize, Stop)] {
        self.stops.get_or_init(|| {
            let readers = self.body.get_operators_reader().into_iter();
            let operators = readers.flat_map(|it| it.into_iter_with_offsets());
            let stop = |(operator, offset)| Some((offset, Stop::of(&operator)?));
            operators.map_while(Result::ok).filter_map(stop).collect()
        })
    }
}

impl Stop {
    fn of(operator: &Operator<'_>) -> Option<Self> {
        use Operator::*;
        Some(match *operator {
            Call { function_index } => Self::Call(function_index),
            CallIndirect { .. } | CallRef { .. } => Self::IndirectCall,
            ReturnCall { .. } | ReturnCallIndirect { .. } | ReturnCallRef { .. } => Self::TailCall,
            LocalGet { .. } | LocalSet { .. } | LocalTee { .. } | Drop => return None,
            I32Const { .. } | I64Const { .. } | F32Const { .. } | F64Const { .. } => return None,
            _ => Self::Other,
        })
    }
}
