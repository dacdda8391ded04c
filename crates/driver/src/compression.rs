//! A module's size, raw and compressed.

use std::io;

use brotli::enc::BrotliEncoderParams;
use inline_opt_report::Sizes;
pub use inline_opt_report::gzip_size;

pub fn sizes(wasm: &[u8]) -> Sizes {
    Sizes::new(wasm.len(), gzip_size(wasm), brotli_size(wasm))
}

/// At brotli's default, which is its highest quality. That takes seconds for each megabyte.
pub fn brotli_size(mut bytes: &[u8]) -> usize {
    let params = BrotliEncoderParams::default();
    brotli::BrotliCompress(&mut bytes, &mut io::sink(), &params)
        .expect("a sink accepts every write")
}
