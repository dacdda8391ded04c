//! What every layer needs, and that knows nothing of WebAssembly: errors, options and threads.

mod bits;
mod error;
pub mod fault;
mod grouping;
mod options;
pub mod parallel;
pub mod profile_error;

pub use bits::members;
pub use error::Error;
pub use grouping::equal_sets;
pub use options::{InputMap, Meter, Options, Progress};
pub use profile_error::ProfileError;
