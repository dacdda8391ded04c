//! Where a module's bytes are, how they grew, and whether they are within the limits.

pub mod growth;
pub mod limits;
mod table;

pub use table::Table;
