//! Uses collections and formatting, so that the standard library's DWARF is inlined too.

use std::collections::BTreeMap;

#[link(wasm_import_module = "host")]
unsafe extern "C" {
    safe fn log(value: u32);
}

#[inline(never)]
fn share(total: u32, parts: u32) -> u32 {
    let padded = total + parts - 1;
    log(padded);
    if parts == 0 {
        // Past the end of memory.
        return u32::from(unsafe { *(!(padded as usize) as *const u8) }); // frame 1
    }
    padded / parts
}

#[inline(always)]
fn doubled_share(total: u32, parts: u32) -> u32 {
    let each = share(total, parts); // frame 2
    log(each);
    each * 2
}

#[inline(never)]
fn sum_of_shares(count: u32, parts: u32) -> u32 {
    let mut sum = 0;
    let mut labels = BTreeMap::new();
    for step in 0..count {
        sum += doubled_share(100 + step, parts); // frame 3
        labels.insert(sum % 5, format!("{step}: {sum}"));
    }
    sum + labels.values().map(|label| label.len() as u32).sum::<u32>()
}

#[unsafe(no_mangle)]
pub extern "C" fn run(parts: u32) -> u32 {
    let count = parts + 3;
    let result = sum_of_shares(count, parts); // frame 4
    log(result);
    result
}
