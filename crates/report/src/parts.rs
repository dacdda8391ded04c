//! The bytes of a file by kind of section.

use std::collections::BTreeMap;

use serde::Serialize;
use wasmparser::{Parser, Payload};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
enum Kind {
    Bodies,
    Data,
    Names,
    Debug,
    Custom,
    /// The other sections, and every header.
    Structure,
}

#[derive(Serialize)]
pub struct Part {
    kind: Kind,
    before: usize,
    after: usize,
}

/// The parts add up to each file, be it a module or a component.
pub fn measure(input: &[u8], output: &[u8]) -> Vec<Part> {
    let mut sizes: BTreeMap<Kind, [usize; 2]> = BTreeMap::new();
    for (side, wasm) in [input, output].into_iter().enumerate() {
        let mut rest = wasm.len();
        let payloads = Parser::new(0).parse_all(wasm).map_while(Result::ok);
        for (kind, size) in payloads.filter_map(classify) {
            sizes.entry(kind).or_default()[side] += size;
            rest -= size;
        }
        sizes.entry(Kind::Structure).or_default()[side] = rest;
    }
    let part = |(kind, [before, after]): (Kind, [usize; 2])| Part {
        kind,
        before,
        after,
    };
    sizes.into_iter().map(part).collect()
}

fn classify(payload: Payload<'_>) -> Option<(Kind, usize)> {
    match payload {
        Payload::CodeSectionEntry(body) => Some((Kind::Bodies, body.range().len())),
        Payload::DataSection(section) => Some((Kind::Data, section.range().len())),
        Payload::CustomSection(section) => {
            let kind = match section.name() {
                "name" => Kind::Names,
                name if name.starts_with(".debug_") => Kind::Debug,
                _ => Kind::Custom,
            };
            Some((kind, section.range().len()))
        }
        _ => None,
    }
}
