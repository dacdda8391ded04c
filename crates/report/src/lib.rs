//! Renders a run's report, for both the native tools and the npm package. It reads and writes no
//! files.

pub mod json;
pub mod view;

mod breakdown;
mod call;
mod crate_name;
mod kind;
mod limit;
mod listing;
mod parts;
mod selector;
mod sizes;
mod verdict;

pub use breakdown::{Breakdown, Group};
pub use call::{Call, CallId, Outcome, calls};
pub use crate_name::crate_of;
pub use limit::raised_limit;
pub use listing::list_functions;
pub use selector::{Selector, Selectors};
pub use sizes::Sizes;
pub use verdict::Verdict;

/// Whether a terminal would display the character, rather than interpret it as a control code.
pub fn is_printable(character: char) -> bool {
    let reorders_text = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    !character.is_control() && !reorders_text
}
