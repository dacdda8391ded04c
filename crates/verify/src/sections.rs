//! A module's sections, with a way to add entries to their ends.

use wasm_encoder::{
    ConstExpr, Encode, ExportKind, GlobalType, Module, RawSection, SectionId, ValType,
};
use wasmparser::{BinaryReader, FunctionBody, Parser, Payload};

/// In the order of a module.
const ORDER: [SectionId; 13] = [
    SectionId::Type,
    SectionId::Import,
    SectionId::Function,
    SectionId::Table,
    SectionId::Memory,
    SectionId::Tag,
    SectionId::Global,
    SectionId::Export,
    SectionId::Start,
    SectionId::Element,
    SectionId::DataCount,
    SectionId::Code,
    SectionId::Data,
];

#[derive(Default)]
pub struct Sections<'a> {
    /// Each is a count and that many entries.
    lists: [Option<(u32, Vec<u8>)>; ORDER.len()],
    pub start: Option<u32>,
    /// The contents of each, with whether it stands before all other sections, as `dylink.0` must.
    pub customs: Vec<(&'a [u8], bool)>,
}

impl<'a> Sections<'a> {
    /// Returns the function bodies separately, leaving the code section empty.
    pub fn read(wasm: &'a [u8]) -> wasmparser::Result<(Self, Vec<FunctionBody<'a>>)> {
        let (mut sections, mut bodies) = (Self::default(), Vec::new());
        for payload in Parser::new(0).parse_all(wasm) {
            match payload? {
                Payload::StartSection { func, .. } => sections.start = Some(func),
                Payload::CodeSectionEntry(body) => bodies.push(body),
                Payload::CodeSectionStart { .. } => {}
                Payload::CustomSection(section) => {
                    let is_first = sections.lists.iter().all(Option::is_none);
                    sections.customs.push((&wasm[section.range()], is_first));
                }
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
        Ok((sections, bodies))
    }

    /// Counts one more entry in a section, and returns the buffer to which the caller must append
    /// it.
    pub fn append(&mut self, id: SectionId) -> &mut Vec<u8> {
        let (count, entries) = self.slot(id.into()).get_or_insert_default();
        *count += 1;
        entries
    }

    pub fn clear(&mut self, id: SectionId) {
        *self.slot(id.into()) = None;
    }

    pub fn add_global(&mut self, val_type: ValType, value: &ConstExpr) {
        let ty = GlobalType {
            val_type,
            mutable: true,
            shared: false,
        };
        let entry = self.append(SectionId::Global);
        ty.encode(entry);
        value.encode(entry);
    }

    pub fn add_export(&mut self, name: &str, kind: ExportKind, index: u32) {
        let entry = self.append(SectionId::Export);
        name.encode(entry);
        kind.encode(entry);
        index.encode(entry);
    }

    pub fn finish(mut self) -> Vec<u8> {
        // The start section is just an index, which encodes like a count with no entries.
        *self.slot(SectionId::Start.into()) = self.start.map(|index| (index, Vec::new()));
        let add_customs = |module: &mut Module, first: bool| {
            for &(data, _) in self.customs.iter().filter(|it| it.1 == first) {
                let id = SectionId::Custom.into();
                module.section(&RawSection { id, data });
            }
        };
        let mut module = Module::new();
        add_customs(&mut module, true);
        for (id, section) in ORDER.into_iter().zip(self.lists) {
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
        add_customs(&mut module, false);
        module.finish()
    }

    fn slot(&mut self, id: u8) -> &mut Option<(u32, Vec<u8>)> {
        let place = ORDER.iter().position(|&known| u8::from(known) == id);
        &mut self.lists[place.expect("a valid module has no other section")]
    }
}
