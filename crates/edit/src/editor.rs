//! Removes, replaces, extends and inserts the sections of a core module.

use wasm_encoder::{
    CodeSection, ConstExpr, Encode, ExportKind, Function, GlobalType, Module, RawSection,
    SectionId, TypeSection, ValType,
};
use wasmparser::{BinaryReader, FromReader, FunctionBody, Parser, SectionLimited};

use crate::instrument::{Site, instrument};
use crate::section::{Error, Section, points_into_code, sections};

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

/// A section that is not edited keeps its place and its bytes. A new one goes where the format
/// demands, which is before a trailing name section.
pub struct Editor<'a> {
    parts: Vec<Part<'a>>,
    unpads: bool,
}

enum Part<'a> {
    Kept(Section<'a>),
    Edited {
        id: u8,
        /// If set, `data` holds only the entries, so that appending one is cheap.
        count: Option<u32>,
        data: Vec<u8>,
    },
}

impl<'a> Editor<'a> {
    pub fn new(module: &'a [u8]) -> Result<Self, Error> {
        let mut parts = Vec::new();
        for section in sections(module) {
            parts.push(Part::Kept(section?));
        }
        if !Parser::is_core_wasm(module) {
            return Err(Error::NotWasm);
        }
        let unpads = false;
        Ok(Self { parts, unpads })
    }

    /// The input's section, unless it has been edited or removed.
    pub fn get(&self, id: SectionId) -> Option<Section<'a>> {
        match self.parts[self.position(id.into())?] {
            Part::Kept(section) => Some(section),
            Part::Edited { .. } => None,
        }
    }

    /// The entries of the section that [`Self::get`] returns; none if there is no such section.
    pub fn entries<T: FromReader<'a>>(&self, id: SectionId) -> wasmparser::Result<Vec<T>> {
        match self.get(id) {
            Some(section) => SectionLimited::new(section.reader())?.into_iter().collect(),
            None => Ok(Vec::new()),
        }
    }

    pub fn bodies(&self) -> wasmparser::Result<Vec<FunctionBody<'a>>> {
        self.entries(SectionId::Code)
    }

    /// Removes each of the input's sections for which `keep` is false. Edited sections stay.
    pub fn retain(&mut self, keep: &dyn Fn(&Section<'a>) -> bool) {
        (self.parts).retain(|part| !matches!(part, Part::Kept(section) if !keep(section)));
    }

    pub fn remove_customs(&mut self, goes: &dyn Fn(&str) -> bool) {
        self.retain(&|section| !section.name().is_some_and(goes));
    }

    pub fn remove(&mut self, id: SectionId) {
        self.parts.retain(|part| part.id() != u8::from(id));
    }

    /// Replaces the section of the same id, or inserts this one. A custom section is added last.
    pub fn set(&mut self, section: &dyn wasm_encoder::Section) {
        self.set_part(Part::new(section));
    }

    /// Replaces a section with one of these encoded entries, or removes it if there are none.
    pub fn set_entries(&mut self, id: SectionId, entries: &[&[u8]]) {
        match entries.len() as u32 {
            0 => self.remove(id),
            count => self.set_part(Part::Edited {
                id: id.into(),
                count: Some(count),
                data: entries.concat(),
            }),
        }
    }

    /// Adds a custom section that must precede the code, such as branch hints.
    pub fn insert_before_code(&mut self, section: &dyn wasm_encoder::Section) {
        let code = SectionId::Code.into();
        let place = self.position(code).unwrap_or_else(|| self.place_for(code));
        self.parts.insert(place, Part::new(section));
    }

    /// Returns the bytes to which the caller must add exactly one encoded entry.
    pub fn append(&mut self, id: SectionId) -> &mut Vec<u8> {
        let id = id.into();
        let position = self.position(id).unwrap_or_else(|| {
            let (place, count, data) = (self.place_for(id), Some(0), Vec::new());
            self.parts.insert(place, Part::Edited { id, count, data });
            place
        });
        let part = &mut self.parts[position];
        if let Some((count, entries)) = part.whole_contents().map(split_number) {
            let (count, data) = (Some(count), entries.to_vec());
            *part = Part::Edited { id, count, data };
        }
        let Part::Edited {
            count: Some(count),
            data,
            ..
        } = part
        else {
            unreachable!("the count was split off above");
        };
        *count += 1;
        data
    }

    pub fn add_type(&mut self, params: &[ValType], results: &[ValType]) {
        let mut types = TypeSection::new();
        (types.ty()).function(params.iter().copied(), results.iter().copied());
        let data = contents(&types);
        let (_, entry) = split_number(&data);
        self.append(SectionId::Type).extend(entry);
    }

    pub fn add_function(&mut self, ty: u32, function: &Function) {
        ty.encode(self.append(SectionId::Function));
        function.encode(self.append(SectionId::Code));
    }

    /// Adds a mutable global of a numeric type, which starts as zero.
    pub fn add_global(&mut self, val_type: ValType) {
        let ty = GlobalType {
            val_type,
            mutable: true,
            shared: false,
        };
        let zero = match val_type {
            ValType::I64 => ConstExpr::i64_const(0),
            ValType::F32 => ConstExpr::f32_const(0.0.into()),
            ValType::F64 => ConstExpr::f64_const(0.0.into()),
            _ => ConstExpr::i32_const(0),
        };
        let entry = self.append(SectionId::Global);
        ty.encode(entry);
        zero.encode(entry);
    }

    pub fn add_export(&mut self, name: &str, kind: ExportKind, index: u32) {
        let entry = self.append(SectionId::Export);
        name.encode(entry);
        kind.encode(entry);
        index.encode(entry);
    }

    /// Removes the start section, and returns the function that it named.
    pub fn take_start(&mut self) -> Option<u32> {
        let (function, _) = split_number(self.get(SectionId::Start)?.data);
        self.remove(SectionId::Start);
        Some(function)
    }

    /// Calls [`instrument`] on each body in order, and removes the custom sections that this
    /// makes stale. Add functions afterwards.
    pub fn instrument(&mut self, mut probe: impl FnMut(&mut Site<'_>)) -> wasmparser::Result<()> {
        let mut code = CodeSection::new();
        for body in self.bodies()? {
            code.raw(&instrument(&body, &mut probe)?);
        }
        if !code.is_empty() {
            self.set(&code);
        }
        self.remove_customs(&points_into_code);
        Ok(())
    }

    /// Moves the custom sections behind all others, but for one that must come first.
    pub fn move_customs_last(&mut self) {
        let (ordered, customs) = self.parts.drain(..).partition(|it| it.rank().is_some());
        self.parts = ordered;
        self.parts.extend::<Vec<_>>(customs);
    }

    /// Writes each section's size in its shortest form. Some linkers pad it to five bytes.
    pub fn unpad_sizes(&mut self) {
        self.unpads = true;
    }

    pub fn finish(self) -> Vec<u8> {
        let mut module = Module::new();
        self.append_to(&mut module);
        module.finish()
    }

    /// Writes the sections after those that `module` has.
    pub fn append_to(self, module: &mut Module) {
        for part in self.parts {
            match part {
                Part::Kept(Section { id, data, .. }) if self.unpads => {
                    module.section(&RawSection { id, data })
                }
                part => module.section(&part),
            };
        }
    }

    fn set_part(&mut self, part: Part<'a>) {
        match self.position(part.id()) {
            _ if part.rank().is_none() => self.parts.push(part),
            Some(position) => self.parts[position] = part,
            None => self.parts.insert(self.place_for(part.id()), part),
        }
    }

    fn position(&self, id: u8) -> Option<usize> {
        self.parts.iter().position(|part| part.id() == id)
    }

    /// Right behind the last section that must precede one with this id.
    fn place_for(&self, id: u8) -> usize {
        let precedes = |part: &Part<'_>| part.rank().is_some_and(|it| Some(it) < rank(id));
        self.parts.iter().rposition(precedes).map_or(0, |it| it + 1)
    }
}

impl Part<'_> {
    fn new(section: &dyn wasm_encoder::Section) -> Self {
        Self::Edited {
            id: section.id(),
            count: None,
            data: contents(section),
        }
    }

    /// `None` if the count has been split off.
    fn whole_contents(&self) -> Option<&[u8]> {
        match self {
            Self::Kept(section) => Some(section.data),
            Self::Edited { count, data, .. } => count.is_none().then_some(data),
        }
    }

    /// `None` for a custom section that may stand anywhere.
    fn rank(&self) -> Option<usize> {
        match self {
            Self::Kept(it) if matches!(it.name(), Some("dylink" | "dylink.0")) => Some(0),
            _ => rank(self.id()),
        }
    }

    fn id(&self) -> u8 {
        match *self {
            Self::Kept(Section { id, .. }) | Self::Edited { id, .. } => id,
        }
    }
}

impl wasm_encoder::Section for Part<'_> {
    fn id(&self) -> u8 {
        Part::id(self)
    }
}

impl Encode for Part<'_> {
    fn encode(&self, sink: &mut Vec<u8>) {
        match self {
            Self::Kept(section) => sink.extend(&section.bytes[1..]),
            Self::Edited { count, data, .. } => {
                let mut head = Vec::new();
                count.inspect(|count| count.encode(&mut head));
                (head.len() + data.len()).encode(sink);
                sink.extend(head);
                sink.extend(data);
            }
        }
    }
}

/// Counts from 1, since `dylink` comes before them all.
fn rank(id: u8) -> Option<usize> {
    let index = ORDER.iter().position(|&known| u8::from(known) == id)?;
    Some(index + 1)
}

fn contents(section: &dyn wasm_encoder::Section) -> Vec<u8> {
    let mut data = Vec::new();
    section.encode(&mut data);
    let (size, _) = split_number(&data);
    data.drain(..data.len() - size as usize);
    data
}

/// Splits off a leading LEB128 number. A malformed one counts as 0, and a validator will reject
/// the result.
fn split_number(data: &[u8]) -> (u32, &[u8]) {
    let mut reader = BinaryReader::new(data, 0);
    let number = reader.read_var_u32().unwrap_or(0);
    (number, &data[reader.current_position()..])
}
