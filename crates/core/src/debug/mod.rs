//! Keeps DWARF, source maps and the names of locals true to the optimized code.
//!
//! ```text
//! record (lifting) -> carry (each copy), merge -> trail (lowering) -> dwarf, source_map, local_names
//! ```
//!
//! Nothing here may affect the code. A module without debug info has no [`Trace`], and skips it all.

mod carry;
mod cells;
mod dwarf;
mod function;
mod local_names;
mod merge;
mod record;
mod sections;
mod settle;
mod source_map;
mod sources;
mod trace;

pub use carry::Carrier;
pub use function::Written;
pub use local_names::LocalNames;
pub use merge::{merge_duplicate, merge_outlined, merge_run, merge_similar, merge_tails};
pub use record::Recorder;
pub use sections::{DebugInfo, InputMap, Module, Sections, source_map_url};
pub use trace::Trace;
