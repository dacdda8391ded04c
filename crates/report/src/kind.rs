//! The kinds of bytes that a file's size is split into.

use std::ops::Range;

use serde::Serialize;
use wasmparser::Payload;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Kind {
    Bodies,
    Data,
    Names,
    Debug,
    Custom,
    /// The other sections, and every header.
    Structure,
}

/// `None` for [`Kind::Structure`], which is all that is left.
pub fn classify(payload: &Payload<'_>) -> Option<(Kind, Range<usize>)> {
    match payload {
        Payload::CodeSectionEntry(body) => Some((Kind::Bodies, body.range())),
        Payload::DataSection(section) => Some((Kind::Data, section.range())),
        Payload::CustomSection(section) => {
            let kind = match section.name() {
                "name" => Kind::Names,
                name if name.starts_with(".debug_") => Kind::Debug,
                _ => Kind::Custom,
            };
            Some((kind, section.range()))
        }
        _ => None,
    }
}
