//! Renders a run's report, for both the native tools and the npm package. It reads and writes no
//! files.

pub mod json;
pub mod view;

mod breakdown;
mod call;
mod crate_name;
mod gzip;
mod kind;
mod limit;
mod listing;
mod parts;
mod printable;
mod selector;
mod sizes;
mod verdict;

pub use breakdown::{Breakdown, Group};
pub use call::{Call, CallId, Outcome, calls};
pub use crate_name::crate_of;
pub use gzip::gzip_size;
pub use limit::raised_limit;
pub use listing::list_functions;
pub use printable::is_printable;
pub use selector::{Selector, Selectors};
pub use sizes::Sizes;
pub use verdict::Verdict;
