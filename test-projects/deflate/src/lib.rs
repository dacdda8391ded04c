//! Compression: deflates text at several levels, and inflates it whole and damaged.

use miniz_oxide::deflate::compress_to_vec_zlib;
use miniz_oxide::inflate::decompress_to_vec_zlib;
use workload::{Checksum, Rng};

#[unsafe(no_mangle)]
pub extern "C" fn run(seed: u32) -> u32 {
    let mut rng = Rng::new(seed);
    let mut checksum = Checksum::default();
    for level in [0, 1, 3, 6, 9] {
        let text = rng.words(30_000).into_bytes();
        let mut packed = compress_to_vec_zlib(&text, level);
        checksum.bytes(&packed);
        assert!(decompress_to_vec_zlib(&packed).unwrap() == text);

        let position = rng.within(0..packed.len() as u32) as usize;
        packed[position] ^= 0x55;
        if let Err(error) = decompress_to_vec_zlib(&packed) {
            checksum.bytes(error.to_string());
            checksum.bytes(error.output);
        }
    }
    checksum.finish()
}
