//! How Wasmtime is set up, so that two runs can be compared.

use std::sync::LazyLock;
use std::{io, thread};

use wasmtime::{Collector, Config, Engine, Memory, MemoryType, OptLevel, Store};

/// The most native stack that a run may be given.
pub const AMPLE_STACK: usize = 8 << 20;
const THREAD_STACK: usize = 4 * AMPLE_STACK;
/// All of a memory is read after each call, so its growth is limited.
pub const MAX_GROWTH_BYTES: u64 = 128 << 20;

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
        // These two make the spec's nondeterministic results deterministic.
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

/// Under a cap on address space, memories reserve only what they may grow to, and code checks
/// each access.
pub fn engine(stack: usize) -> wasmtime::Result<Engine> {
    let mut config = config(stack);
    if is_address_space_capped() {
        config
            .memory_reservation(0)
            .memory_guard_size(1 << 16)
            .memory_reservation_for_growth(MAX_GROWTH_BYTES);
    }
    Engine::new(&config)
}

/// Whether there is too little room for Wasmtime's usual 4 GiB a memory, as under `ulimit -v`.
pub fn is_address_space_capped() -> bool {
    /// More than a check holds at once.
    const MEMORIES: usize = 32;
    static IS_CAPPED: LazyLock<bool> = LazyLock::new(|| {
        Engine::new(&config(AMPLE_STACK)).is_ok_and(|engine| {
            let mut store = Store::new(&engine, ());
            (0..MEMORIES).any(|_| Memory::new(&mut store, MemoryType::new(0, None)).is_err())
        })
    });
    *IS_CAPPED
}

/// A failed allocation in the compiler would abort the process, so test for room beforehand.
pub fn has_room_to_compile(wasm_bytes: usize) -> bool {
    let estimate = wasm_bytes.saturating_mul(32).saturating_add(256 << 20);
    let mut room = Vec::<u8>::new();
    let has_room = !is_address_space_capped() || room.try_reserve_exact(estimate).is_ok();
    // An allocation that is never used may be optimized away.
    std::hint::black_box(room);
    has_room
}

/// Runs `job` on a stack that holds [`AMPLE_STACK`]: wasm runs on its caller's stack.
pub fn try_on_large_stack<T: Send>(job: impl FnOnce() -> T + Send) -> io::Result<T> {
    thread::scope(|scope| {
        let builder = thread::Builder::new().stack_size(THREAD_STACK);
        let result = builder.spawn_scoped(scope, job)?.join();
        Ok(result.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

pub fn on_large_stack<T: Send>(job: impl FnOnce() -> T + Send) -> T {
    try_on_large_stack(job).expect("a thread starts")
}
