//! Hashing: Merkle trees under four hash functions, with Base64 between the levels.

use base64::prelude::{BASE64_STANDARD, Engine};
use blake2::Blake2s256;
use sha2::{Digest, Sha256, Sha512};
use sha3::Sha3_256;
use workload::{Checksum, Rng};

#[unsafe(no_mangle)]
pub extern "C" fn run(seed: u32) -> u32 {
    let mut rng = Rng::new(seed);
    let mut checksum = Checksum::default();
    let leaves: Vec<_> = (0..3000).map(|_| rng.words(40)).collect();
    checksum.bytes(merkle_root::<Sha256>(&leaves));
    checksum.bytes(merkle_root::<Sha512>(&leaves));
    checksum.bytes(merkle_root::<Sha3_256>(&leaves));
    checksum.bytes(merkle_root::<Blake2s256>(&leaves));
    checksum.finish()
}

fn merkle_root<D: Digest>(nodes: &[String]) -> Vec<u8> {
    if let [root] = nodes {
        return BASE64_STANDARD.decode(root).unwrap();
    }
    let parents: Vec<_> = nodes.chunks(2).map(parent::<D>).collect();
    merkle_root::<D>(&parents)
}

fn parent<D: Digest>(children: &[String]) -> String {
    let mut hasher = D::new();
    for child in children {
        hasher.update(child);
    }
    BASE64_STANDARD.encode(hasher.finalize())
}
