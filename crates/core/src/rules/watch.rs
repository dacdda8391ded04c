//! Lets a test see which rewrite rules fire, and inject a fault into one. Absent from release
//! builds.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::fmt;
use std::sync::{Arc, Mutex};

use super::{Rule, WIDTHS};
use crate::ir::Width;

/// A rule at one width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SizedRule {
    pub rule: Rule,
    pub bits: u32,
}

impl SizedRule {
    /// Every rule, at each width at which it can fire.
    pub fn all() -> impl Iterator<Item = Self> {
        (WIDTHS.iter()).flat_map(|&(rule, all)| all.iter().map(move |&bits| Self { rule, bits }))
    }
}

impl fmt::Display for SizedRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}/{}", self.rule, self.bits)
    }
}

struct Watch {
    broken: Option<SizedRule>,
    fired: Mutex<BTreeSet<SizedRule>>,
}

thread_local! {
    /// Not global, so that a broken rule leaves the other tests in the process alone.
    static CURRENT: RefCell<Option<Arc<Watch>>> = const { RefCell::new(None) };
}

/// Runs `job`, in which `broken` gives wrong results. Also returns the rules that fired.
pub fn watch<T>(broken: Option<SizedRule>, job: impl FnOnce() -> T) -> (T, BTreeSet<SizedRule>) {
    let fired = Mutex::default();
    let watch = Arc::new(Watch { broken, fired });
    let outer = CURRENT.replace(Some(watch.clone()));
    let result = job();
    CURRENT.set(outer);
    let fired = std::mem::take(&mut *watch.fired.lock().unwrap());
    (result, fired)
}

/// A start handler for worker threads, which puts them under this thread's watch.
pub(crate) fn inherit() -> impl Fn(usize) + Send + Sync {
    let watch = CURRENT.with_borrow(Clone::clone);
    move |_| CURRENT.set(watch.clone())
}

pub(super) fn note_and_ask_if_broken(rule: Rule, width: Width) -> bool {
    let bits = width.bits();
    let sized = SizedRule { rule, bits };
    CURRENT.with_borrow(|watch| {
        watch.as_ref().is_some_and(|watch| {
            watch.fired.lock().unwrap().insert(sized);
            watch.broken == Some(sized)
        })
    })
}
