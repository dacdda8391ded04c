//! Applies to the original module the changes in behaviour that the user asked for, so that
//! everything else can be compared as usual. It shares no logic with the optimizer.

use std::collections::HashSet;

use inline_opt_edit::Editor;
use wasm_encoder::{CodeSection, Encode, SectionId};
use wasmparser::{Export, ExternalKind, KnownCustom, Name, Parser, Payload, TypeRef};

use crate::Error;
use crate::interface::Interface;

/// Every Rust panic passes through one of these before it has any effect. Each is given as
/// substrings, which appear in every mangling.
const PANIC_ROOTS: [&[&str]; 5] = [
    &["core", "panicking", "panic_fmt"],
    &["core", "panicking", "panic_nounwind_fmt"],
    &["std", "panicking", "panic_with"],
    &["std", "panicking", "resume_unwind"],
    &["rust_begin_unwind"],
];

const NO_LOCALS_UNREACHABLE_END: &[u8] = &[0, 0, 0x0b];
const DECLARED_FUNCTIONS: [u8; 2] = [3, 0];

/// The core module `before`, without the exports that `after` lacks.
pub fn with_exports_of(before: &[u8], after: &[u8]) -> Result<Vec<u8>, Error> {
    let after = Interface::read(after).map_err(|error| Error::InvalidAfter(error.to_string()))?;
    let kept: HashSet<&str> = after.exports.iter().map(|it| &*it.name).collect();
    edit(before, |editor| {
        let exports: Vec<Export<'_>> = editor.entries(SectionId::Export)?;
        editor.remove(SectionId::Export);
        let mut removed = Vec::new();
        for export in exports {
            if kept.contains(export.name) {
                editor.add_export(export.name, export.kind.into(), export.index);
            } else if export.kind == ExternalKind::Func {
                removed.push(export.index);
            }
        }
        // The target of a `ref.func` must be declared outside the code, which a removed export may
        // have done.
        let segment = editor.append(SectionId::Element);
        segment.extend(DECLARED_FUNCTIONS);
        removed.encode(segment);
        Ok(())
    })
}

/// The core module `before`, in which a Rust panic traps before it calls a hook or a handler.
pub fn with_trapping_panics(before: &[u8]) -> Result<Vec<u8>, Error> {
    edit(before, |editor| {
        let mut bodies: Vec<_> = editor.bodies()?.iter().map(|it| it.as_bytes()).collect();
        let mut imported = 0;
        for payload in Parser::new(0).parse_all(before) {
            match payload? {
                Payload::ImportSection(section) => {
                    for import in section.into_imports() {
                        imported += u32::from(matches!(import?.ty, TypeRef::Func(_)));
                    }
                }
                Payload::CustomSection(section)
                    if let KnownCustom::Name(names) = section.as_known() =>
                {
                    for subsection in names.into_iter().map_while(Result::ok) {
                        let Name::Function(map) = subsection else {
                            continue;
                        };
                        for root in map
                            .into_iter()
                            .map_while(Result::ok)
                            .filter(|it| is_panic_root(it.name))
                        {
                            let place = root.index.checked_sub(imported);
                            if let Some(body) = place.and_then(|it| bodies.get_mut(it as usize)) {
                                *body = NO_LOCALS_UNREACHABLE_END;
                            }
                        }
                    }
                }
                _ => {}
            }
        }
        let mut code = CodeSection::new();
        bodies.iter().for_each(|body| _ = code.raw(body));
        editor.set(&code);
        Ok(())
    })
}

fn is_panic_root(name: &str) -> bool {
    (PANIC_ROOTS.iter()).any(|parts| parts.iter().all(|part| name.contains(part)))
}

fn edit(
    wasm: &[u8],
    change: impl FnOnce(&mut Editor<'_>) -> wasmparser::Result<()>,
) -> Result<Vec<u8>, Error> {
    let edited = || -> Result<_, inline_opt_edit::Error> {
        Interface::read(wasm)?;
        let mut editor = Editor::new(wasm)?;
        change(&mut editor)?;
        Ok(editor.finish())
    };
    edited().map_err(|error| Error::InvalidBefore(error.to_string()))
}
