//! Reads and writes the parts of the module other than function bodies.
//!
//! walrus holds every section but the code and the custom ones. It is given stub bodies, since its
//! own IR takes 45 bytes or more for each byte of input.

mod annotations;
mod custom;
mod data;
mod declarations;
mod exports;
mod faults;
mod indices;
mod isolation;
mod known_names;
mod links;
mod names;
mod producers;
mod pruning;
mod read;
mod reencode;
mod splice;
mod target_features;
mod write;

pub use custom::{Customs, LINKED_SECTION, holds_relocations};
pub use declarations::Declarations;
pub use faults::{describe, guard, invalid_output};
pub use known_names::{FuncNames, demangle, global_names};
pub use links::Links;
pub use producers::Producer;
pub use read::{Input, check_framing, read};
pub use reencode::reencode;
pub use write::{validate, write};

use wasmparser::WasmFeatures;

/// The wasm features that the optimizer accepts.
pub const FEATURES: WasmFeatures = WasmFeatures::WASM3
    .union(WasmFeatures::THREADS)
    .union(WasmFeatures::LEGACY_EXCEPTIONS)
    .union(WasmFeatures::WIDE_ARITHMETIC);

pub fn parser() -> wasmparser::Parser {
    let mut parser = wasmparser::Parser::new(0);
    parser.set_features(FEATURES);
    parser
}
