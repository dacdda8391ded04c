//! Each level of the recursion holds a small frame. Only the last one needs a large buffer.

use std::hint::black_box;

#[inline(never)]
fn leaf(seed: u32) -> u32 {
    let mut buffer = [seed as u8; 4096];
    black_box(&mut buffer).iter().map(|&it| u32::from(it)).sum()
}

#[inline(never)]
fn node(depth: u32, parent: &u32) -> u32 {
    let here = parent + 1;
    walk(depth - 1, black_box(&here)) + black_box(&here)
}

#[inline(never)]
fn walk(depth: u32, parent: &u32) -> u32 {
    match depth {
        0 => leaf(*parent) % 2,
        _ => node(depth, parent),
    }
}

/// The sum of the numbers up to `depth`.
#[unsafe(no_mangle)]
pub extern "C" fn run(depth: u32) -> u32 {
    walk(depth, &0)
}
