//! Numbers: modular powers, long products, division, roots and decimal conversion.

use num_bigint::{BigInt, BigUint};
use workload::{Checksum, Rng};

#[unsafe(no_mangle)]
pub extern "C" fn run(seed: u32) -> u32 {
    let mut rng = Rng::new(seed);
    let mut checksum = Checksum::default();
    for _ in 0..8 {
        let modulus = number(&mut rng, 32) | BigUint::from(1u32);
        let power = number(&mut rng, 32).modpow(&number(&mut rng, 16), &modulus);
        checksum.bytes(power.to_bytes_le());

        let product = number(&mut rng, 600) * number(&mut rng, 500);
        checksum.bytes((&product / &modulus).to_bytes_le());
        checksum.bytes(product.sqrt().to_bytes_le());

        let difference = BigInt::from(power) - BigInt::from(product);
        let decimal = difference.to_string();
        assert!(decimal.parse::<BigInt>().unwrap() == difference);
        checksum.bytes(decimal);
    }
    checksum.finish()
}

fn number(rng: &mut Rng, digits: u32) -> BigUint {
    BigUint::new((0..digits).map(|_| rng.bits()).collect())
}
