//! Writes a module's instructions in their shortest form, and changes nothing else.
//!
//! Linkers leave indices padded to five bytes. Engines without reference types refuse that in the
//! table index of a `call_indirect`.

use wasm_encoder::reencode::{Reencode, RoundtripReencoder};
use wasm_encoder::{CodeSection, RawSection};
use wasmparser::{
    BinaryReader, CodeSectionReader, FunctionBody, Operator, Parser, Payload, Result,
};

const NOP: u8 = 0x01;

/// `module` must be a valid core module. If a custom section holds offsets into the code, no
/// instruction moves: only table indices are shortened, padded with `nop`s. An object file is
/// returned unchanged, since the linker needs the padding.
pub fn reencode(module: &[u8]) -> Result<Vec<u8>> {
    let payloads: Vec<_> = Parser::new(0).parse_all(module).collect::<Result<_>>()?;
    let has_section = |prefixes: &[&str]| {
        payloads.iter().any(|payload| {
            matches!(payload, Payload::CustomSection(section)
                if prefixes.iter().any(|it| section.name().starts_with(it)))
        })
    };
    if has_section(&["reloc."]) {
        return Ok(module.to_vec());
    }
    if has_section(&[
        ".debug_",
        "external_debug_info",
        "sourceMappingURL",
        "metadata.code.",
        "binaryen.",
    ]) {
        let mut patched = module.to_vec();
        for payload in &payloads {
            if let Payload::CodeSectionEntry(body) = payload {
                shorten_table_indices(body, &mut patched)?;
            }
        }
        return Ok(patched);
    }

    let mut output = wasm_encoder::Module::new();
    for payload in &payloads {
        let Some((id, range)) = payload.as_section() else {
            continue;
        };
        let data = &module[range.clone()];
        if let Payload::CodeSectionStart { .. } = payload {
            let bodies = CodeSectionReader::new(BinaryReader::new(data, range.start))?;
            let mut code = CodeSection::new();
            (RoundtripReencoder.parse_code_section(&mut code, bodies)).expect("valid code");
            output.section(&code);
        } else {
            output.section(&RawSection { id, data });
        }
    }
    Ok(output.finish())
}

fn shorten_table_indices(body: &FunctionBody<'_>, module: &mut [u8]) -> Result<()> {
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
