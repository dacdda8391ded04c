//! Work spread over threads. Results keep their order, so the thread count never shows in the output.

use std::num::NonZeroUsize;

use super::Error;
use super::fault::{self, OfFunc};

/// Like [`map`], but a panic is attributed to the item's function.
pub fn map_funcs<T: OfFunc + Send, R: Send>(
    items: Vec<T>,
    work: impl Fn(T) -> R + Send + Sync,
) -> Vec<R> {
    map(items, |item| fault::blame(item.func_index(), || work(item)))
}

#[cfg(not(target_family = "wasm"))]
pub fn map<T: Send, R: Send>(items: Vec<T>, work: impl Fn(T) -> R + Send + Sync) -> Vec<R> {
    use rayon::prelude::*;
    if workers() == 1 || items.len() <= 1 {
        return items.into_iter().map(work).collect();
    }
    // Functions differ a thousandfold in size, so each thread takes few at a time.
    items.into_par_iter().with_max_len(2).map(work).collect()
}

/// How many threads an input of this size can keep busy. More would mostly spin.
pub fn threads_for(bytes: usize) -> Option<NonZeroUsize> {
    const BYTES_PER_THREAD: usize = 256 << 10;
    let cores = std::thread::available_parallelism().ok()?;
    Some(cores.min(NonZeroUsize::MIN.saturating_add(bytes / BYTES_PER_THREAD)))
}

/// Runs `job` in a pool of `threads` workers for [`map`], or one per core for `None`. Each worker
/// calls `on_start` first.
///
/// Idle workers search each other's queues, at a cost that is quadratic in their number. So the
/// count is capped at the number of cores, or at a few on a small machine.
#[cfg(not(target_family = "wasm"))]
pub fn with_threads<R: Send>(
    threads: Option<NonZeroUsize>,
    on_start: impl Fn(usize) + Send + Sync + 'static,
    job: impl FnOnce() -> R + Send,
) -> Result<R, Error> {
    const ALWAYS_GRANTED: usize = 8;
    let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
    let threads = threads.map_or(cores, |it| it.get().min(cores.max(ALWAYS_GRANTED)));
    // Allocating is markedly quicker in a process that never starts a second thread.
    if threads == 1 && workers() == 1 {
        return Ok(job());
    }
    let builder = rayon::ThreadPoolBuilder::new().num_threads(threads);
    let pool = builder.start_handler(on_start).build();
    Ok(pool
        .map_err(|error| Error::Threads(error.to_string()))?
        .install(job))
}

#[cfg(target_family = "wasm")]
pub fn map<T, R>(items: Vec<T>, work: impl Fn(T) -> R) -> Vec<R> {
    items.into_iter().map(work).collect()
}

#[cfg(target_family = "wasm")]
pub fn with_threads<R>(
    _: Option<NonZeroUsize>,
    _: impl Fn(usize),
    job: impl FnOnce() -> R,
) -> Result<R, Error> {
    Ok(job())
}

/// How many workers are behind [`map`].
pub fn workers() -> usize {
    #[cfg(not(target_family = "wasm"))]
    return rayon::current_thread_index().map_or(1, |_| rayon::current_num_threads());
    #[cfg(target_family = "wasm")]
    1
}

/// Splits `items` into batches of limited total size, to bound the memory that pending results
/// take. `bytes` gives an item's size.
pub fn batches<T>(items: Vec<T>, bytes: impl Fn(&T) -> usize) -> Vec<Vec<T>> {
    const BATCH_BYTES: usize = 128 << 10;
    let mut batches: Vec<Vec<T>> = Vec::new();
    let mut total = BATCH_BYTES;
    for item in items {
        if total >= BATCH_BYTES {
            batches.push(Vec::new());
            total = 0;
        }
        total += bytes(&item);
        batches.last_mut().expect("pushed above").push(item);
    }
    batches
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_few_threads_are_granted_and_thousands_are_not() {
        let granted = |asked| with_threads(NonZeroUsize::new(asked), |_| {}, workers).unwrap();
        assert_eq!(granted(3), 3);
        assert_eq!(granted(2000), granted(0).max(8));
    }
}
