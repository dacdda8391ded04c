//! The bytes of a file by kind of section.

use std::collections::BTreeMap;

use serde::Serialize;
use wasmparser::Parser;

use crate::kind::{Kind, classify};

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
        for (kind, range) in payloads.filter_map(|it| classify(&it)) {
            sizes.entry(kind).or_default()[side] += range.len();
            rest -= range.len();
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
