//! Edits the core modules inside a component.

use wasm_encoder::{ComponentSectionId, Encode};
use wasmparser::Parser;

use crate::editor::Editor;
use crate::section::{Error, HEADER_LEN, MAX_NESTING, Walk};

type Edit<'a, E> = dyn FnMut(&[u8]) -> Result<Vec<u8>, E> + 'a;

/// Replaces each core module of a component, nested ones too, with what `edit` returns for it. They
/// come in the order of the file. Anything but a component counts as one module.
pub fn map_modules<E: From<Error>>(
    wasm: &[u8],
    mut edit: impl FnMut(&[u8]) -> Result<Vec<u8>, E>,
) -> Result<Vec<u8>, E> {
    match Parser::is_component(wasm) {
        true => map_component(wasm, 0, 0, &mut edit),
        false => edit(wasm),
    }
}

/// Removes custom sections by name from a module, or from each core module of a component.
pub fn remove_custom_sections(wasm: &[u8], goes: &dyn Fn(&str) -> bool) -> Result<Vec<u8>, Error> {
    map_modules(wasm, |module| {
        let mut editor = Editor::new(module)?;
        editor.remove_customs(goes);
        Ok(editor.finish())
    })
}

/// `component` starts at `offset` in the file.
fn map_component<E: From<Error>>(
    component: &[u8],
    offset: usize,
    depth: usize,
    edit: &mut Edit<'_, E>,
) -> Result<Vec<u8>, E> {
    if depth > MAX_NESTING {
        return Err(Error::TooDeep.into());
    }
    let mut output = component.get(..HEADER_LEN).unwrap_or_default().to_vec();
    for section in Walk::new(component, offset) {
        let section = section.map_err(|error| match error {
            // The file goes on, so it is the size of the enclosing section that is wrong.
            Error::Truncated { cause, .. } if depth > 0 => Error::Malformed(cause),
            other => other,
        })?;
        let edited = if section.is(ComponentSectionId::CoreModule) {
            edit(section.data)?
        } else if section.is(ComponentSectionId::Component) {
            map_component(section.data, section.offset, depth + 1, edit)?
        } else {
            output.extend(section.bytes);
            continue;
        };
        output.push(section.id);
        edited.encode(&mut output);
    }
    Ok(output)
}
