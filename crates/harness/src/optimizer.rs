//! Calls the optimizer under test, and turns its panics into failures.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroUsize;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, Once};

use inline_opt_config::Settings;
use inline_opt_core::{Error, Optimized, Options};

use crate::{Failure, FailureKind};

/// Optimizes `wasm` on that many threads.
pub fn optimize(wasm: &[u8], settings: &Settings, threads: usize) -> Result<Optimized, Failure> {
    let mut options = Options::default();
    options.threads = NonZeroUsize::new(threads);
    run(wasm, settings, &options)
}

/// Optimizes `wasm` on one thread, with the report's lists filled.
pub fn optimize_with_decisions(wasm: &[u8], settings: &Settings) -> Result<Optimized, Failure> {
    let mut options = Options::default();
    (options.threads, options.decisions) = (Some(NonZeroUsize::MIN), true);
    run(wasm, settings, &options)
}

fn run(wasm: &[u8], settings: &Settings, options: &Options<'_>) -> Result<Optimized, Failure> {
    guarded(|| inline_opt_core::optimize_with(wasm, settings, options))
}

pub(crate) fn guarded<T>(call: impl FnOnce() -> Result<T, Error>) -> Result<T, Failure> {
    INSTALL_HOOK.call_once(record_panic_locations);
    RUNNING.fetch_add(1, Ordering::SeqCst);
    let result = panic::catch_unwind(AssertUnwindSafe(call));
    RUNNING.fetch_sub(1, Ordering::SeqCst);

    match result {
        Ok(Ok(value)) => Ok(value),
        Ok(Err(Error::Internal(message))) => Err(FailureKind::InternalError.because(message)),
        Ok(Err(error @ (Error::Settings(_) | Error::Threads(_)))) => {
            Err(FailureKind::Harness.because(error))
        }
        Ok(Err(error)) => Err(FailureKind::Refused.because(error)),
        Err(payload) => {
            let owned = payload.downcast_ref::<String>().map(String::as_str);
            let message = owned.or(payload.downcast_ref().copied()).unwrap_or("");
            let location = LOCATIONS.lock().unwrap().get(message).cloned();
            let location = location.unwrap_or_else(|| "an unknown place".to_owned());
            Err(FailureKind::Panic { location }.because(message))
        }
    }
}

static INSTALL_HOOK: Once = Once::new();
static RUNNING: AtomicUsize = AtomicUsize::new(0);
/// Keyed by message, since the panic may come from one of the optimizer's own threads.
static LOCATIONS: Mutex<BTreeMap<String, String>> = Mutex::new(BTreeMap::new());

/// The optimizer's panics are printed once for each place: shrinking repeats them many times.
fn record_panic_locations() {
    let print = panic::take_hook();
    let printed = Mutex::new(BTreeSet::new());
    panic::set_hook(Box::new(move |info| {
        let location = info.location().map_or(String::new(), |at| at.to_string());
        let is_ours = RUNNING.load(Ordering::SeqCst) == 0 || location.contains("harness");
        let message = info.payload_as_str().unwrap_or("").to_owned();
        LOCATIONS.lock().unwrap().insert(message, location.clone());
        if is_ours || printed.lock().unwrap().insert(location) {
            print(info);
        }
    }));
}
