//! Turns a bug of ours into an error that names the function being worked on.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};

use wasmparser::FuncToValidate;

use super::Error;

/// A piece of work that is about one function.
pub trait OfFunc {
    /// Its index in the input.
    fn func_index(&self) -> u32;
}

/// A panic, and the function that was being worked on.
struct Blamed {
    func_index: u32,
    what: String,
}

/// A panic must not take down the build tool that links us. `describe` names a function by its index.
pub fn guard<T>(
    describe: impl FnOnce(u32) -> String,
    job: impl FnOnce() -> Result<T, Error>,
) -> Result<T, Error> {
    panic::catch_unwind(AssertUnwindSafe(job)).unwrap_or_else(|panic| {
        Err(Error::Internal(match panic.downcast_ref::<Blamed>() {
            Some(it) => format!("in {}: {}", describe(it.func_index), it.what),
            None => message_of(&*panic).unwrap_or("a panic").to_owned(),
        }))
    })
}

/// Runs `work`, and tells [`guard`] which function a panic in it is about.
pub fn blame<T>(func_index: u32, work: impl FnOnce() -> T) -> T {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        panic::resume_unwind(match message_of(&*panic).map(str::to_owned) {
            Some(what) => Box::new(Blamed { func_index, what }),
            None => panic,
        })
    })
}

fn message_of(panic: &(dyn Any + Send)) -> Option<&str> {
    let owned = panic.downcast_ref::<String>().map(String::as_str);
    owned.or(panic.downcast_ref::<&str>().copied())
}

impl<T> OfFunc for FuncToValidate<T> {
    fn func_index(&self) -> u32 {
        self.index
    }
}

impl<F: OfFunc, A> OfFunc for (F, A) {
    fn func_index(&self) -> u32 {
        self.0.func_index()
    }
}

impl<F: OfFunc, A, B> OfFunc for (F, A, B) {
    fn func_index(&self) -> u32 {
        self.0.func_index()
    }
}
