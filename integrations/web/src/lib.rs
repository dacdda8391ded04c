//! The optimizer's side of the npm package and the playground.
//!
//! It is tested as WebAssembly, by the Node tests in `tests`.

#[cfg(target_family = "wasm")]
mod document;
#[cfg(target_family = "wasm")]
mod exports;
#[cfg(target_family = "wasm")]
mod fields;
#[cfg(target_family = "wasm")]
mod host;
#[cfg(target_family = "wasm")]
mod steer;

pub mod failure;
pub mod request;
