//! How Wasmtime is set up, so that two runs can be compared.

use std::thread;

use wasmtime::{Collector, Config, OptLevel};

/// The most native stack that a run may be given.
pub const AMPLE_STACK: usize = 8 << 20;
const THREAD_STACK: usize = 4 * AMPLE_STACK;

pub fn config(stack: usize) -> Config {
    let mut config = Config::new();
    config
        .wasm_gc(true)
        .wasm_function_references(true)
        .wasm_exceptions(true)
        .wasm_threads(true)
        .wasm_wide_arithmetic(true)
        .shared_memory(true)
        .consume_fuel(true)
        .async_stack_size(THREAD_STACK)
        .max_wasm_stack(stack)
        // These two fix what the spec leaves open.
        .cranelift_nan_canonicalization(true)
        .relaxed_simd_deterministic(true)
        // Each module runs briefly: compiling is the cost.
        .cranelift_opt_level(OptLevel::None)
        .collector(Collector::Null)
        .memory_init_cow(false)
        .native_unwind_info(false)
        .generate_address_map(false)
        .wasm_backtrace_max_frames(None);
    config
}

/// Runs `job` on a stack that holds [`AMPLE_STACK`]: wasm runs on its caller's stack.
pub fn on_large_stack<T: Send>(job: impl FnOnce() -> T + Send) -> T {
    thread::scope(|scope| {
        let builder = thread::Builder::new().stack_size(THREAD_STACK);
        let handle = builder.spawn_scoped(scope, job).expect("a thread starts");
        handle
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
