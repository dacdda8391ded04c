//! Sorts every byte of a module or a component into parts, and its code into crates.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use inline_opt_core::{Error, FunctionSizes, demangle};
use wasmparser::{Encoding, ExternalKind, KnownCustom, Name, Parser, Payload, TypeRef};

use crate::crate_name::{OTHER, crate_of};
use crate::kind::{Kind, classify};

/// Each group is compressed by itself, so their number is bounded.
const MAX_CRATES: usize = 40;

pub struct Breakdown {
    /// Their sizes add up to that of the file.
    pub parts: Vec<Group>,
    /// They add up to the part called [`Self::CODE`]. The largest comes first.
    pub crates: Vec<Group>,
    /// Each name, with the bytes of its body. The largest comes first.
    pub functions: Vec<(String, usize)>,
}

/// A subset of the file's bytes, in file order.
pub struct Group {
    pub name: String,
    pub bytes: Vec<u8>,
}

impl Breakdown {
    pub const CODE: &str = "code";

    /// If `wasm` is the optimizer's output, `functions` from its report supply any names that were
    /// stripped.
    pub fn new(wasm: &[u8], functions: &[FunctionSizes]) -> Result<Self, Error> {
        if !wasm.starts_with(b"\0asm") {
            return Err(if wasm.is_empty() {
                Error::Empty
            } else {
                Error::NotWasm
            });
        }
        let known: HashMap<_, _> = (functions.iter())
            .filter_map(|it| Some(((it.module.unwrap_or(0), it.output_index?), &*it.name)))
            .collect();
        let mut modules = 0;
        let mut parts: BTreeMap<Kind, Vec<u8>> = BTreeMap::new();
        let mut add = |kind, bytes: &[u8]| parts.entry(kind).or_default().extend_from_slice(bytes);
        let (mut module, mut bodies, mut sorted) = (Module::default(), Vec::new(), 0);
        for payload in Parser::new(0).parse_all(wasm) {
            let payload = payload?;
            if let Some((kind, range)) = classify(&payload) {
                add(Kind::Structure, &wasm[sorted..range.start]);
                sorted = range.end;
                add(kind, &wasm[range]);
            }
            match payload {
                Payload::Version {
                    encoding: Encoding::Module,
                    ..
                } => (module.number, modules) = (modules, modules + 1),
                Payload::End(_) => bodies.extend(std::mem::take(&mut module).named_bodies(&known)),
                payload => module.read(payload)?,
            }
        }
        add(Kind::Structure, &wasm[sorted..]);
        let part = |(kind, bytes)| Group {
            name: label(kind).to_owned(),
            bytes,
        };
        let crates = by_crate(&bodies);
        let mut functions =
            Vec::from_iter(bodies.into_iter().map(|(name, body)| (name, body.len())));
        functions.sort_by_key(|&(_, size)| Reverse(size));
        Ok(Self {
            parts: parts.into_iter().map(part).collect(),
            crates,
            functions,
        })
    }
}

fn label(kind: Kind) -> &'static str {
    match kind {
        Kind::Bodies => Breakdown::CODE,
        Kind::Data => "data",
        Kind::Names => "names",
        Kind::Debug => "DWARF",
        Kind::Custom => "other custom sections",
        Kind::Structure => "the rest",
    }
}

/// The smallest crates count as [`OTHER`] if there are too many.
fn by_crate(bodies: &[(String, &[u8])]) -> Vec<Group> {
    let mut crates: BTreeMap<&str, Vec<u8>> = BTreeMap::new();
    for (name, body) in bodies {
        crates
            .entry(crate_of(name))
            .or_default()
            .extend_from_slice(body);
    }
    let mut other = crates.remove(OTHER).unwrap_or_default();
    let mut crates = Vec::from_iter(crates);
    crates.sort_by_key(|(_, bytes)| Reverse(bytes.len()));
    let smallest = crates.split_off(crates.len().min(MAX_CRATES));
    other.extend(smallest.into_iter().flat_map(|(_, bytes)| bytes));
    crates.extend((!other.is_empty()).then_some((OTHER, other)));
    crates.sort_by_key(|(_, bytes)| Reverse(bytes.len()));
    let group = |(name, bytes): (&str, _)| Group {
        name: name.to_owned(),
        bytes,
    };
    crates.into_iter().map(group).collect()
}

/// The functions of one core module.
#[derive(Default)]
struct Module<'a> {
    /// Among the core modules of a component.
    number: u32,
    imported: u32,
    bodies: Vec<&'a [u8]>,
    /// From the name section, or else an export.
    names: HashMap<u32, &'a str>,
}

impl<'a> Module<'a> {
    fn read(&mut self, payload: Payload<'a>) -> wasmparser::Result<()> {
        match payload {
            Payload::ImportSection(section) => {
                for import in section.into_imports() {
                    let is_function =
                        matches!(import?.ty, TypeRef::Func(_) | TypeRef::FuncExact(_));
                    self.imported += u32::from(is_function);
                }
            }
            Payload::ExportSection(section) => {
                for export in section {
                    let export = export?;
                    if export.kind == ExternalKind::Func {
                        self.names.entry(export.index).or_insert(export.name);
                    }
                }
            }
            Payload::CodeSectionEntry(body) => self.bodies.push(body.as_bytes()),
            // A malformed name section leaves the module valid.
            Payload::CustomSection(section)
                if let KnownCustom::Name(names) = section.as_known() =>
            {
                for subsection in names.into_iter().map_while(Result::ok) {
                    if let Name::Function(map) = subsection {
                        let names = map.into_iter().map_while(Result::ok);
                        self.names.extend(names.map(|it| (it.index, it.name)));
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn named_bodies(self, known: &HashMap<(u32, u32), &str>) -> Vec<(String, &'a [u8])> {
        let name = |index: u32| match (known.get(&(self.number, index)), self.names.get(&index)) {
            (Some(&name), _) => name.to_owned(),
            (None, Some(&raw)) => demangle(raw).unwrap_or_else(|| raw.to_owned()),
            (None, None) => format!("#{index}"),
        };
        (self.imported..)
            .map(name)
            .zip(self.bodies.iter().copied())
            .collect()
    }
}
