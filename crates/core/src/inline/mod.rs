//! The inliner: finds call sites, measures a trial inlining of each, lets the policy decide, and
//! inlines.

mod apply;
mod budget;
mod lookup;
mod params;
mod policy;
mod ranking;
mod record;
mod recursion;
mod round;
mod sieve;
mod site;
mod steer;
mod trial;

pub use lookup::Lookup;
pub use policy::Phase;
pub use record::{InputCalls, Record, Verdict};
pub use round::Inliner;
pub use steer::Steering;
