//! Copies the sections that walrus wrote, with our code in place of its stubs.

use inline_opt_edit::{Editor, Error};
use wasm_encoder::{CodeSection, CustomSection, DataCountSection, Encode, SectionId};
use wasmparser::{Element, TypeSectionReader};

use super::isolation::unwrapped_groups;

/// Corrections to the sections that walrus wrote.
pub struct Sections {
    /// How many element segments to keep. walrus may append a declarative one, which would need
    /// bulk memory.
    pub elements: usize,
    pub isolated_types: bool,
    /// Set if code names a data segment, which walrus can't see in the stubs.
    pub data_count: Option<u32>,
}

impl Sections {
    /// Writes the sections to `module`.
    pub fn splice(
        &self,
        stubbed: &[u8],
        declared: &[u32],
        annotations: &[CustomSection<'_>],
        code: CodeSection,
        module: &mut wasm_encoder::Module,
    ) -> Result<(), Error> {
        const DECLARED_FUNCTIONS: [u8; 2] = [3, 0];
        let mut editor = Editor::new(stubbed)?;
        editor.retain(&|it| !it.is(SectionId::Custom) && !it.is(SectionId::DataCount));
        if let Some(types) = editor.get(SectionId::Type).filter(|_| self.isolated_types) {
            let groups = unwrapped_groups(stubbed, &TypeSectionReader::new(types.reader())?)?;
            editor.set_entries(SectionId::Type, &groups);
        }
        let elements: Vec<Element<'_>> = editor.entries(SectionId::Element)?;
        let ours = elements.into_iter().take(self.elements);
        let segments: Vec<&[u8]> = ours.map(|it| &stubbed[it.range]).collect();
        editor.set_entries(SectionId::Element, &segments);
        if !declared.is_empty() {
            let segment = editor.append(SectionId::Element);
            segment.extend(DECLARED_FUNCTIONS);
            declared.encode(segment);
        }
        if let Some(count) = self.data_count {
            editor.set(&DataCountSection { count });
        }
        editor.remove(SectionId::Code);
        if !code.is_empty() {
            editor.set(&code);
        }
        // The editor has a copy now, and `module` is about to get another.
        drop(code);
        (annotations.iter()).for_each(|section| editor.insert_before_code(section));
        editor.append_to(module);
        Ok(())
    }
}
