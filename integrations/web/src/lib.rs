//! The optimizer's side of the npm package and the playground.
//!
//! Only the modules that speak to JavaScript need wasm-bindgen. The others are tested natively.

#[cfg(target_family = "wasm")]
mod exports;
#[cfg(target_family = "wasm")]
mod host;

pub mod failure;
pub mod request;
pub mod steer;
