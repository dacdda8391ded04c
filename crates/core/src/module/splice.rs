//! Copies the sections that walrus wrote, with our code in place of its stubs.

use wasm_encoder::{CodeSection, CustomSection, DataCountSection, Encode, RawSection, SectionId};
use wasmparser::{BinaryReaderError, Parser, Payload};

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
    /// Writes the sections to `module`. Returns the offset at which the code section ends.
    pub fn splice(
        &self,
        stubbed: &[u8],
        declared: &[u32],
        annotations: &[CustomSection<'_>],
        code: &CodeSection,
        module: &mut wasm_encoder::Module,
    ) -> Result<usize, BinaryReaderError> {
        let mut segments: Vec<&[u8]> = Vec::new();
        let mut data = None;
        for payload in Parser::new(0).parse_all(stubbed) {
            match payload? {
                Payload::CustomSection(_)
                | Payload::DataCountSection { .. }
                | Payload::CodeSectionStart { .. } => {}
                Payload::DataSection(section) => data = Some(&stubbed[section.range()]),
                Payload::ElementSection(section) => {
                    for element in section.into_iter().take(self.elements) {
                        segments.push(&stubbed[element?.range]);
                    }
                }
                Payload::TypeSection(section) if self.isolated_types => {
                    write_list(
                        module,
                        SectionId::Type,
                        &unwrapped_groups(stubbed, &section)?,
                    );
                }
                payload => {
                    if let Some((id, range)) = payload.as_section() {
                        module.section(&RawSection {
                            id,
                            data: &stubbed[range],
                        });
                    }
                }
            }
        }
        const DECLARED_FUNCTIONS: [u8; 2] = [3, 0];
        let mut declaration = DECLARED_FUNCTIONS.to_vec();
        declared.encode(&mut declaration);
        segments.extend((!declared.is_empty()).then_some(&declaration[..]));
        write_list(module, SectionId::Element, &segments);
        if let Some(count) = self.data_count {
            module.section(&DataCountSection { count });
        }
        annotations
            .iter()
            .for_each(|section| _ = module.section(section));
        if !code.is_empty() {
            module.section(code);
        }
        let code_end = module.as_slice().len();
        if let Some(data) = data {
            module.section(&RawSection {
                id: SectionId::Data.into(),
                data,
            });
        }
        Ok(code_end)
    }
}

fn write_list(module: &mut wasm_encoder::Module, id: SectionId, entries: &[&[u8]]) {
    if !entries.is_empty() {
        let mut data = Vec::new();
        entries.len().encode(&mut data);
        data.extend(entries.concat());
        module.section(&RawSection {
            id: id.into(),
            data: &data,
        });
    }
}
