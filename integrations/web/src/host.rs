//! What the JavaScript side provides.

use wasm_bindgen::prelude::*;

use crate::failure::Failure;

// Relative to the `generated` folder, where wasm-bindgen writes.
#[wasm_bindgen(raw_module = "../package/host.ts")]
extern "C" {
    pub fn progress(stage: &str, done: usize, total: usize);
    /// The trap that follows carries no message.
    pub fn panicked(message: &str);
    fn failure(kind: &str, message: &str, line: Option<usize>) -> JsValue;
}

impl From<Failure> for JsValue {
    fn from(it: Failure) -> Self {
        failure(it.kind, &it.message, it.line)
    }
}
