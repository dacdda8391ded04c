//! Random numbers, biased towards edge cases. Their text is valid both as a call's argument and in
//! a `const` instruction.

use fastrand::Rng;

pub fn integer(rng: &mut Rng, bits: u32) -> i64 {
    let value = match rng.u8(..10) {
        0..3 => rng.i64(0..=3),
        3..5 => rng.i64(-4..=40),
        5..8 => {
            let power = match rng.bool() {
                true => [7, 8, 15, 16, 31, 32, 63][rng.usize(..7)] % bits,
                false => rng.u32(..bits),
            };
            let near = (1i64 << power).wrapping_add(rng.i64(-1..=1));
            if rng.u8(..4) == 0 {
                near.wrapping_neg()
            } else {
                near
            }
        }
        8 => rng.i64(..) >> rng.u32(..bits),
        _ => rng.i64(..),
    };
    (value << (64 - bits)) >> (64 - bits)
}

pub fn float(rng: &mut Rng) -> String {
    const EDGES: [&str; 16] = [
        "0",
        "-0",
        "1",
        "-1",
        "2",
        "0.5",
        "-0.5",
        "2.5",
        "inf",
        "-inf",
        "nan",
        "2147483648",
        "-2147483649",
        "4294967296",
        "1e-40",
        "3e38",
    ];
    match rng.bool() {
        true => EDGES[rng.usize(..EDGES.len())].to_owned(),
        false => (f64::from(rng.i16(..)) / 10.0).to_string(),
    }
}
