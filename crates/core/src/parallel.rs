//! Work spread over threads. Results keep their order, so the thread count never shows in the output.

use std::num::NonZeroUsize;

use crate::Error;

#[cfg(not(target_family = "wasm"))]
pub fn map<T: Send, R: Send>(items: Vec<T>, work: impl Fn(T) -> R + Send + Sync) -> Vec<R> {
    use rayon::prelude::*;
    // Functions differ a thousandfold in size, so batches must stay small.
    items.into_par_iter().with_max_len(4).map(work).collect()
}

/// Runs `job` with `threads` workers behind [`map`]; with all cores for `None`.
#[cfg(not(target_family = "wasm"))]
pub fn with_threads<R: Send>(
    threads: Option<NonZeroUsize>,
    job: impl FnOnce() -> R + Send,
) -> Result<R, Error> {
    let threads = threads.or_else(|| std::thread::available_parallelism().ok());
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(threads.map_or(1, NonZeroUsize::get))
        .build();
    Ok(pool
        .map_err(|error| Error::Threads(error.to_string()))?
        .install(job))
}

#[cfg(target_family = "wasm")]
pub fn map<T, R>(items: Vec<T>, work: impl Fn(T) -> R) -> Vec<R> {
    items.into_iter().map(work).collect()
}

#[cfg(target_family = "wasm")]
pub fn with_threads<R>(_: Option<NonZeroUsize>, job: impl FnOnce() -> R) -> Result<R, Error> {
    Ok(job())
}

/// How many functions to work on at once, where each takes much memory until the batch is done.
pub const BATCH: usize = 128;
