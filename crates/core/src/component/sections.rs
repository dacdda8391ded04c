//! Finds the core modules in a component, and puts others in their place.

use wasm_encoder::{ComponentSectionId, Encode};
use wasmparser::{BinaryReader, Parser};

use crate::Error;

const HEADER_LEN: usize = 8;
/// Each level of nesting costs a copy of its contents and a level of recursion.
const MAX_NESTING: usize = 100;

/// Replaces each core module of a component, nested ones too, with what `edit` makes of it. They
/// come in the order of the file. Anything but a component counts as one module.
pub fn map_modules(
    wasm: &[u8],
    mut edit: impl FnMut(&[u8]) -> Result<Vec<u8>, Error>,
) -> Result<Vec<u8>, Error> {
    match Parser::is_component(wasm) {
        true => map_component(wasm, 0, 0, &mut edit),
        false => edit(wasm),
    }
}

/// `start` is the component's offset in the file.
fn map_component(
    component: &[u8],
    start: usize,
    depth: usize,
    edit: &mut impl FnMut(&[u8]) -> Result<Vec<u8>, Error>,
) -> Result<Vec<u8>, Error> {
    if depth > MAX_NESTING {
        return Err(Error::Limit(format!(
            "it nests more than {MAX_NESTING} components"
        )));
    }
    let mut reader = BinaryReader::new(component, start);
    let mut output = reader.read_bytes(HEADER_LEN)?.to_vec();
    while !reader.eof() {
        let section_start = reader.current_position();
        let id = reader.read_u8()?;
        let size = reader.read_var_u32();
        let contents_start = reader.original_position();
        let contents = match size.map(|size| reader.read_bytes(size as usize)) {
            Ok(Ok(contents)) => contents,
            Err(error) if !reader.eof() => return Err(error.into()),
            Err(error) | Ok(Err(error)) if depth > 0 => return Err(error.into()),
            _ => {
                let length = component.len();
                return Err(Error::Truncated { length });
            }
        };
        let edited = if id == u8::from(ComponentSectionId::CoreModule) {
            edit(contents)?
        } else if id == u8::from(ComponentSectionId::Component) {
            map_component(contents, contents_start, depth + 1, edit)?
        } else {
            output.extend(&component[section_start..reader.current_position()]);
            continue;
        };
        output.push(id);
        edited.encode(&mut output);
    }
    Ok(output)
}
