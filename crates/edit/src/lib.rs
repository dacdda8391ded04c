//! Edits a WebAssembly binary without decoding the parts that stay.
//!
//! [`sections`] walks a binary, an [`Editor`] changes a module's sections, [`map_modules`] reaches
//! the modules inside a component, and [`instrument`] inserts code into a function. Nothing here
//! validates or renumbers: new items go at the ends of their index spaces.

mod component;
mod editor;
mod instrument;
mod section;

pub use component::{map_modules, remove_custom_sections};
pub use editor::Editor;
pub use instrument::{Access, Site, instrument};
pub use section::{Error, Section, points_into_code, sections};
