//! Runs our three programs with the real wasm-bindgen, wasm-pack, Trunk, Node and Chromium.
//! `cargo xtask test` provides those.

mod browser;
mod building;
mod data;
mod debugging;
mod failures;
mod folders;
mod linking;
mod other_tools;
mod profiles;
mod project;
mod stripping;
mod test_runner;
#[cfg(feature = "verify")]
mod verify;
