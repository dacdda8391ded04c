//! Where a module's bytes are, and how they grew.

pub mod growth;
mod table;

pub use table::Table;
