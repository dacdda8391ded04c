//! Copies a module with entries appended to its sections, so that no existing index changes.

use wasm_encoder::{CodeSection, Encode, Module, RawSection, SectionId};
use wasmparser::{BinaryReader, Payload};

use crate::{Error, module};

/// The order that the binary format demands.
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

/// The encoded entries to add to one section.
pub struct Addition {
    id: SectionId,
    count: u32,
    entries: Vec<u8>,
    /// Replace the section's entries instead of appending to them.
    replaces: bool,
}

impl Addition {
    pub fn new(id: SectionId, section: &impl Encode) -> Result<Self, Error> {
        let mut bytes = Vec::new();
        section.encode(&mut bytes);
        let mut reader = BinaryReader::new(&bytes, 0);
        let _size = reader.read_var_u32()?;
        Ok(Self {
            id,
            count: reader.read_var_u32()?,
            entries: bytes[reader.current_position()..].to_vec(),
            replaces: false,
        })
    }

    pub fn all_code(code: &CodeSection) -> Result<Self, Error> {
        Ok(Self {
            replaces: true,
            ..Self::new(SectionId::Code, code)?
        })
    }

    fn write(&self, module: &mut Module, existing: Option<&[u8]>) -> Result<(), Error> {
        const NO_ENTRIES: &[u8] = &[0];
        let existing = existing.filter(|_| !self.replaces).unwrap_or(NO_ENTRIES);
        let mut reader = BinaryReader::new(existing, 0);
        let mut data = Vec::new();
        (reader.read_var_u32()? + self.count).encode(&mut data);
        data.extend(&existing[reader.current_position()..]);
        data.extend(&self.entries);
        let id = self.id.into();
        module.section(&RawSection { id, data: &data });
        Ok(())
    }
}

pub fn extend(wasm: &[u8], mut additions: Vec<Addition>) -> Result<Vec<u8>, Error> {
    let rank = |id: u8| ORDER.iter().position(|&known| u8::from(known) == id);
    additions.retain(|addition| addition.count > 0);
    additions.sort_by_key(|addition| rank(addition.id.into()));
    let mut additions = additions.iter().peekable();
    let mut module = Module::new();
    let mut customs = Vec::new();
    for payload in module::parser().parse_all(wasm) {
        let payload = payload?;
        let Some((id, range)) = payload.as_section() else {
            continue;
        };
        let data = &wasm[range];
        if let Payload::CustomSection(section) = payload {
            match section.name() {
                name if describes_code(name) => {}
                "dylink" | "dylink.0" => _ = module.section(&RawSection { id, data }),
                // Deferred to the end: the name section must follow any section that we add.
                _ => customs.push(RawSection { id, data }),
            }
            continue;
        }
        while let Some(new) = additions.next_if(|it| rank(it.id.into()) < rank(id)) {
            new.write(&mut module, None)?;
        }
        match additions.next_if(|it| u8::from(it.id) == id) {
            Some(addition) => addition.write(&mut module, Some(data))?,
            None => _ = module.section(&RawSection { id, data }),
        }
    }
    additions.try_for_each(|new| new.write(&mut module, None))?;
    customs.iter().for_each(|it| _ = module.section(it));
    Ok(module.finish())
}

/// Whether a custom section describes the code, and so would be wrong after instrumenting.
fn describes_code(name: &str) -> bool {
    let prefixes = [".debug_", "metadata.code.", "binaryen."];
    prefixes.iter().any(|prefix| name.starts_with(prefix))
        || ["sourceMappingURL", "external_debug_info", "build_id"].contains(&name)
}
