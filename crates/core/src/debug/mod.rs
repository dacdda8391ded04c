//! Keeps DWARF, source maps and the names of locals true to the optimized code.
//!
//! Each body carries a [trace](crate::ir::trace) from lifting to lowering. This module reads the
//! formats before that, and writes them from the traces afterwards.
//!
//! Nothing here may affect the code. A module without debug info has no traces, and skips it all.

mod bodies;
mod duplicates;
mod dwarf;
mod function;
mod local_names;
mod sections;
mod source_map;
mod sources;

pub use duplicates::merge_duplicate;
pub use function::{Module, Written};
pub use local_names::LocalNames;
pub use sections::{DebugInfo, Sections, source_map_url};
