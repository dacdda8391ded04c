//! A module's sections, with a way to add entries to their ends.

use wasm_encoder::{Encode, Module, RawSection, SectionId};
use wasmparser::{BinaryReader, FunctionBody, Parser, Payload};

/// Those that are kept, in the order of a module.
const ORDER: [SectionId; 12] = [
    SectionId::Type,
    SectionId::Import,
    SectionId::Function,
    SectionId::Table,
    SectionId::Memory,
    SectionId::Tag,
    SectionId::Global,
    SectionId::Export,
    SectionId::Element,
    SectionId::DataCount,
    SectionId::Code,
    SectionId::Data,
];

/// Each is a count and that many entries.
#[derive(Default)]
pub struct Sections([Option<(u32, Vec<u8>)>; ORDER.len()]);

impl Sections {
    /// Leaves out the custom sections, and gives the bodies and the start function apart.
    pub fn read(wasm: &[u8]) -> wasmparser::Result<(Self, Vec<FunctionBody<'_>>, Option<u32>)> {
        let (mut sections, mut bodies, mut start) = (Self::default(), Vec::new(), None);
        for payload in Parser::new(0).parse_all(wasm) {
            match payload? {
                Payload::StartSection { func, .. } => start = Some(func),
                Payload::CodeSectionEntry(body) => bodies.push(body),
                Payload::CodeSectionStart { .. } | Payload::CustomSection(_) => {}
                other => {
                    if let Some((id, range)) = other.as_section() {
                        let mut reader = BinaryReader::new(&wasm[range], 0);
                        let count = reader.read_var_u32()?;
                        let entries = reader.read_bytes(reader.bytes_remaining())?;
                        *sections.slot(id) = Some((count, entries.to_vec()));
                    }
                }
            }
        }
        Ok((sections, bodies, start))
    }

    /// Gives the bytes to which exactly one entry is to be added.
    pub fn append(&mut self, id: SectionId) -> &mut Vec<u8> {
        let (count, entries) = self.slot(id.into()).get_or_insert_default();
        *count += 1;
        entries
    }

    pub fn finish(self) -> Vec<u8> {
        let mut module = Module::new();
        for (id, section) in ORDER.into_iter().zip(self.0) {
            let Some((count, entries)) = section else {
                continue;
            };
            let mut data = Vec::new();
            count.encode(&mut data);
            data.extend(entries);
            module.section(&RawSection {
                id: id.into(),
                data: &data,
            });
        }
        module.finish()
    }

    fn slot(&mut self, id: u8) -> &mut Option<(u32, Vec<u8>)> {
        let place = ORDER.iter().position(|&known| u8::from(known) == id);
        &mut self.0[place.expect("a valid module has no other section")]
    }
}
