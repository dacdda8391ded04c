//! JavaScript throws through a frame of ours, and a `catch` import catches it.

use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    /// Calls `fails`.
    #[wasm_bindgen(catch)]
    fn attempt(number: u32) -> Result<(), JsValue>;
    /// Throws.
    fn fail(bytes: &[u8]);
}

/// Never gets to its epilogue.
#[wasm_bindgen]
pub fn fails(number: u32) {
    fail(&[number as u8; 1024]);
}

/// Its result goes through the caller's frame.
#[inline(never)]
fn next(number: u32) -> (u64, u64) {
    (u64::from(number) * 3, u64::from(number) + 1)
}

/// Whether the attempt failed. Its epilogue puts the stack pointer right.
#[wasm_bindgen]
pub fn guarded(number: u32) -> bool {
    let (first, second) = next(number);
    attempt((first ^ second) as u32).is_err()
}
