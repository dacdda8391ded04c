//! Stands in for LLVM's profiling runtime, which Rust does not ship for WebAssembly.
//!
//! `src/compiler/toolchain.rs` compiles it with the user's rustc, so it keeps to old syntax.

#![no_std]
// This keeps the crate out of link-time optimization, which would drop its symbols.
#![no_builtins]
#![feature(profiler_runtime)]
#![profiler_runtime]

use core::ptr::addr_of;

// LLVM defines the first, and the linker the others.
extern "C" {
    static __llvm_profile_raw_version: u8;
    static __start___llvm_prf_data: u8;
    static __stop___llvm_prf_data: u8;
    static __start___llvm_prf_names: u8;
    static __stop___llvm_prf_names: u8;
    static __start___llvm_prf_cnts: u8;
    static __stop___llvm_prf_cnts: u8;
}

#[no_mangle]
static __llvm_profile_runtime: u32 = 0;

/// For `src/compiler/counters.rs`.
#[no_mangle]
static mut __inline_opt_counters: [*const u8; 7] = unsafe {
    [
        addr_of!(__llvm_profile_raw_version),
        addr_of!(__start___llvm_prf_data),
        addr_of!(__stop___llvm_prf_data),
        addr_of!(__start___llvm_prf_names),
        addr_of!(__stop___llvm_prf_names),
        addr_of!(__start___llvm_prf_cnts),
        addr_of!(__stop___llvm_prf_cnts),
    ]
};

/// What `node/collect.cjs` reads: a magic number, the number of words, then the counters.
#[no_mangle]
unsafe extern "C" fn __inline_opt_profile(index: usize) -> u64 {
    let [.., start, stop] = __inline_opt_counters;
    match index {
        0 => u64::from_le_bytes(*b"\0ioplprf"),
        1 => 2 + (stop as u64 - start as u64) / 8,
        _ => *start.cast::<u64>().add(index - 2),
    }
}
