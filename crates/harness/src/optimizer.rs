//! Calls the optimizer under test, and turns its panics into failures.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::num::NonZeroUsize;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, Once};

use anyhow::{anyhow, bail};
use inline_opt_config::Settings;
use inline_opt_core::{Error, Optimized, Options};

use crate::oracle::{Call, Oracle};
use crate::{Failure, FailureKind, profile};

pub(crate) const PRESETS: [&str; 3] = ["size", "balanced", "speed"];

/// Settings, with their one-line form: `PRESET [forced] [profiled | misprofiled=SEED] [; KEY = VALUE]...`.
#[derive(Clone, Debug)]
pub struct Configuration {
    line: String,
    /// They have no profile, since that depends on the module.
    pub settings: Settings,
    pub(crate) profile: Option<ProfileSource>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ProfileSource {
    Recorded,
    /// With this seed.
    Invented(u64),
}

impl Configuration {
    pub fn parse(line: &str) -> anyhow::Result<Self> {
        let line = line.trim();
        let (head, keys) = line.split_once(';').unwrap_or((line, ""));
        let mut words = head.split_whitespace();
        let mut toml = format!("preset = \"{}\"\n", words.next().unwrap_or(""));
        let mut profile = None;
        for word in words {
            match (word, word.strip_prefix("misprofiled=").map(str::parse)) {
                ("forced", _) => toml += "always = [\"*\"]\n",
                ("profiled", _) => profile = Some(ProfileSource::Recorded),
                (_, Some(Ok(seed))) => profile = Some(ProfileSource::Invented(seed)),
                _ => bail!("`{word}` is none of `forced`, `profiled` and `misprofiled=SEED`"),
            }
        }
        toml += &keys.replace(';', "\n");
        let settings = Settings::from_toml(&toml).map_err(|error| anyhow!("`{line}`: {error}"))?;
        Ok(Self {
            line: line.to_owned(),
            settings,
            profile,
        })
    }

    /// The settings with their profile of `wasm`. If that is to be recorded, it is of `training`.
    pub fn settings_for(
        &self,
        oracle: &mut Oracle,
        wasm: &[u8],
        training: &[Call],
    ) -> Result<Settings, Failure> {
        self.settings_with(wasm, || profile::record_with_stubs(oracle, wasm, training))
    }

    /// `record` gives `None` if the module never ran.
    pub fn settings_with(
        &self,
        wasm: &[u8],
        record: impl FnOnce() -> Result<Option<Vec<u8>>, Failure>,
    ) -> Result<Settings, Failure> {
        let mut settings = self.settings.clone();
        let bytes = match self.profile {
            None => return Ok(settings),
            Some(ProfileSource::Recorded) => record()?.map_or_else(|| profile::blank(wasm), Ok)?,
            Some(ProfileSource::Invented(seed)) => profile::invent(wasm, seed)?,
        };
        settings.pgo_bytes = Some(bytes.into());
        Ok(settings)
    }
}

impl fmt::Display for Configuration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.line)
    }
}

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
