//! What is refused for its size. `docs/limits.md` lists the limits, with what real modules need.

mod input;
mod output;
mod shape;

pub use input::{check_module, check_settings, check_size};
pub use output::{check, past_max_locals};

/// The largest module or component that is accepted. Engines accept no more either.
pub const MAX_INPUT_BYTES: usize = 1 << 30;

/// What every engine accepts, by the JS API's list of limits.
const ENGINE_LOCALS: u32 = 50_000;
const ENGINE_BODY_BYTES: u32 = 7_654_321;
