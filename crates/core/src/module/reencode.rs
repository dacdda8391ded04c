//! Writes a module's instructions in their shortest form, and changes nothing else.
//!
//! Linkers leave indices padded to five bytes. Engines without reference types refuse that in the
//! table index of a `call_indirect`.

use inline_opt_edit::{Editor, Error, points_into_code, sections};
use wasm_encoder::reencode::{Reencode, RoundtripReencoder};
use wasm_encoder::{CodeSection, SectionId};
use wasmparser::{BinaryReader, FunctionBody, Operator};

const NOP: u8 = 0x01;

/// `module` must be a valid core module. If a custom section holds offsets into the code, no
/// instruction moves: only table indices are shortened, padded with `nop`s. An object file is
/// returned unchanged, since the linker needs the padding.
pub fn reencode(module: &[u8]) -> Result<Vec<u8>, Error> {
    let names = || sections(module).filter_map(|section| section.ok()?.name());
    if names().any(|name| name.starts_with("reloc.")) {
        return Ok(module.to_vec());
    }
    let mut editor = Editor::new(module)?;
    if names().any(points_into_code) {
        let mut patched = module.to_vec();
        for body in editor.bodies()? {
            shorten_table_indices(&body, &mut patched)?;
        }
        return Ok(patched);
    }
    let mut code = CodeSection::new();
    for body in editor.bodies()? {
        (RoundtripReencoder.parse_function_body(&mut code, body)).expect("valid code");
    }
    if editor.get(SectionId::Code).is_some() {
        editor.set(&code);
    }
    editor.unpad_sizes();
    Ok(editor.finish())
}

fn shorten_table_indices(body: &FunctionBody<'_>, module: &mut [u8]) -> wasmparser::Result<()> {
    let mut operators = body.get_operators_reader()?;
    while !operators.eof() {
        let (operator, start) = operators.read_with_offset()?;
        if let Operator::CallIndirect { table_index: 0, .. } = operator {
            let immediates = &mut module[start + 1..operators.original_position()];
            let mut reader = BinaryReader::new(immediates, 0);
            reader.read_var_u32()?;
            let table = reader.current_position();
            immediates[table..].fill(NOP);
            immediates[table] = 0;
        }
    }
    Ok(())
}
