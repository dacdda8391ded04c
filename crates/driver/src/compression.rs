//! A module's size, raw and compressed.

use std::io::{self, Write};

use brotli::enc::BrotliEncoderParams;
use flate2::Compression;
use flate2::write::GzEncoder;
use inline_opt_report::Sizes;

pub fn sizes(wasm: &[u8]) -> Sizes {
    Sizes::new(wasm.len(), gzip_size(wasm), brotli_size(wasm))
}

/// At gzip's default level.
pub fn gzip_size(bytes: &[u8]) -> usize {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    let compressed = encoder.write_all(bytes).and_then(|()| encoder.finish());
    compressed.expect("a Vec accepts every write").len()
}

/// At brotli's default, which is its highest quality. That takes seconds for each megabyte.
pub fn brotli_size(mut bytes: &[u8]) -> usize {
    let params = BrotliEncoderParams::default();
    brotli::BrotliCompress(&mut bytes, &mut io::sink(), &params)
        .expect("a sink accepts every write")
}
