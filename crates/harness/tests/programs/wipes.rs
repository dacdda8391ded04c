//! Keys that live in frames, and that `zeroize` overwrites.

use zeroize::{Zeroize, Zeroizing};

#[link(wasm_import_module = "host")]
unsafe extern "C" {
    /// Tells the oracle which bytes to look for.
    safe fn secret(value: u32);
    safe fn read(address: *const u8, size: usize);
}

/// Wipes by hand, a word at a time.
#[unsafe(no_mangle)]
pub extern "C" fn sign(word: u32) {
    secret(word);
    let mut key = [word; 4];
    read(key.as_ptr().cast(), size_of_val(&key));
    key.zeroize();
}

/// Wipes on drop, a byte at a time.
#[unsafe(no_mangle)]
pub extern "C" fn seal(word: u32) {
    secret(word);
    let mut key = Zeroizing::new([0; 8]);
    key[..4].copy_from_slice(&word.to_le_bytes());
    read(key.as_ptr(), key.len());
}
