//! Generates small programs, each round one thing that can go wrong with the shadow stack.
//!
//! All but [`collector`] keep the assumptions about the stack, so any difference is a bug.

pub(super) mod captured;
pub(super) mod catches;
pub(super) mod collector;
pub(super) mod depth;
pub(super) mod lookalike;
pub(super) mod wipes;

mod module;
