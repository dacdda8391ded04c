//! Disassembles a module's functions to the text format.

use std::io;
use std::ops::Range;

use inline_opt_edit::{Editor, Error, sections};
use wasm_encoder::{CodeSection, NameSection, SectionId};
use wasmparser::{BinaryReader, BinaryReaderError, ImportSectionReader, TypeRef};

/// Gives `emit` the index and text of each function with a body, in order; or only of the one `wanted`.
///
/// The text gives functions by index, never by name, so that a reader can tell which one is meant.
pub fn list_functions(
    wasm: &[u8],
    wanted: Option<u32>,
    mut emit: impl FnMut(u32, &str),
) -> Result<(), String> {
    let (reduced, imports) = reduce(wasm, wanted).map_err(|error| error.to_string())?;
    let bodies = Editor::new(&reduced).and_then(|editor| Ok(editor.bodies()?));
    let bodies = bodies.map_err(|error| error.to_string())?;
    let bodies: Vec<_> = bodies.iter().map(|body| body.range()).collect();
    let mut splitter = Splitter {
        bodies: &bodies,
        started: 0,
        text: None,
        emit: &mut |ordinal, text| {
            let index = imports + ordinal;
            if wanted.is_none_or(|wanted| wanted == index) {
                emit(index, text);
            }
        },
    };
    let printed = wasmprinter::Config::new()
        .indent_text(" ")
        .print(&reduced, &mut splitter);
    splitter.end_function();
    printed.map_err(|error| error.to_string())
}

/// wasmprinter prints only whole modules, so this strips everything that the listing doesn't need.
/// Also returns the number of imported functions.
fn reduce(wasm: &[u8], wanted: Option<u32>) -> Result<(Vec<u8>, u32), Error> {
    const NO_LOCALS_END: &[u8] = &[0, 0x0b];
    const NEEDED: [SectionId; 3] = [SectionId::Type, SectionId::Import, SectionId::Function];
    let (mut editor, mut code, mut imports) = (Editor::new(wasm)?, CodeSection::new(), 0);
    if let Some(section) = editor.get(SectionId::Import) {
        for import in ImportSectionReader::new(section.reader())?.into_imports() {
            imports += u32::from(matches!(import?.ty, TypeRef::Func(_)));
        }
    }
    for (index, body) in (imports..).zip(editor.bodies()?) {
        match wanted.is_none_or(|wanted| wanted == index) {
            true => code.raw(body.as_bytes()),
            false => code.raw(NO_LOCALS_END),
        };
    }
    editor.retain(&|section| NEEDED.iter().any(|&id| section.is(id)));
    editor.set(&code);
    let customs = sections(wasm).filter_map(|section| section.ok()?.custom());
    let names = customs.filter(|it| it.name() == "name").last();
    // Engines ignore a malformed name section, and so does the optimizer.
    if let Some(Ok(names)) = names.map(|it| without_function_names(it.data())) {
        editor.set(&names);
    }
    Ok((editor.finish(), imports))
}

fn without_function_names(section: &[u8]) -> Result<NameSection, BinaryReaderError> {
    const FUNCTION_NAMES: u8 = 1;
    let (mut reader, mut names) = (BinaryReader::new(section, 0), NameSection::new());
    while !reader.eof() {
        let (id, size) = (reader.read_u8()?, reader.read_var_u32()?);
        let contents = reader.read_bytes(size as usize)?;
        if id != FUNCTION_NAMES {
            names.raw(id, contents);
        }
    }
    Ok(names)
}

/// Cuts the printed module into functions, by the offset that comes with each line.
struct Splitter<'a> {
    bodies: &'a [Range<usize>],
    /// How many functions have begun.
    started: usize,
    /// The text so far of the function being printed.
    text: Option<String>,
    emit: &'a mut dyn FnMut(u32, &str),
}

impl Splitter<'_> {
    fn end_function(&mut self) {
        if let Some(text) = self.text.take() {
            (self.emit)(self.started as u32 - 1, text.trim_end());
        }
    }
}

impl wasmprinter::Print for Splitter<'_> {
    fn write_str(&mut self, piece: &str) -> io::Result<()> {
        if let Some(text) = &mut self.text {
            text.push_str(piece);
        }
        Ok(())
    }

    fn start_line(&mut self, offset: Option<usize>) {
        let Some(offset) = offset else { return };
        match self.bodies.get(self.started) {
            Some(next) if offset == next.start => {
                self.end_function();
                self.started += 1;
                self.text = Some(String::new());
            }
            None if self.bodies.last().is_some_and(|last| offset > last.end) => self.end_function(),
            _ => {}
        }
    }
}
