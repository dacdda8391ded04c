//! Turns a bug of ours into an error that names the function being worked on.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};

use wasmparser::{BinaryReaderError, FuncToValidate, Parser, Payload};

use crate::Error;
use crate::ir::Func;
use crate::module::{self, FuncNames};

/// Starts the message of an internal error until [`guard`], which has the input, adds the name.
const IN_FUNCTION: &str = "in function #";

/// A piece of work that is about one function.
pub trait OfFunc {
    fn func(&self) -> Func;
}

/// Runs `job` on the module `wasm`. A panic must not take down the build tool that links us.
pub fn guard<T>(wasm: &[u8], job: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    let result = panic::catch_unwind(AssertUnwindSafe(job)).unwrap_or_else(|panic| {
        Err(Error::Internal(
            message_of(&*panic).unwrap_or("a panic").to_owned(),
        ))
    });
    if let Err(Error::Internal(message)) = &result
        && let Some((index, what)) =
            (message.strip_prefix(IN_FUNCTION)).and_then(|rest| rest.split_once(':'))
        && let Ok(index) = index.parse()
    {
        let function = describe(wasm, Func(index));
        return Err(Error::Internal(format!("in {function}:{what}")));
    }
    result
}

/// Runs `work`, and adds `func` to the message of a panic.
pub fn blame<T>(func: Func, work: impl FnOnce() -> T) -> T {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| match message_of(&*panic) {
        Some(what) => panic::resume_unwind(Box::new(in_function(func, what))),
        // The tuner unwinds like this to end a run.
        None => panic::resume_unwind(panic),
    })
}

/// `order` has the input's function for each body of `output`.
pub fn invalid_output(output: &[u8], order: &[Func], error: &BinaryReaderError) -> Error {
    let what = format!("the output would be invalid: {error}");
    let payloads = Parser::new(0).parse_all(output).map_while(Result::ok);
    let bodies = payloads.filter_map(|payload| match payload {
        Payload::CodeSectionEntry(body) => Some(body.range()),
        _ => None,
    });
    Error::Internal(
        match (bodies.zip(order)).find(|(body, _)| body.contains(&error.offset())) {
            Some((_, &func)) => in_function(func, &what),
            None => what,
        },
    )
}

/// Reads the module again for the name, so it is only for errors.
pub fn describe(wasm: &[u8], func: Func) -> String {
    let index = format!("#{}", func.0);
    let name = panic::catch_unwind(|| {
        let input = module::read(wasm).ok()?;
        let names = FuncNames::new(&input.customs, &input.shell.links(), input.env.funcs.len());
        Some(names.display(func))
    });
    match name {
        Ok(Some(name)) if name != index => format!("function `{name}` ({index})"),
        _ => format!("function {index}"),
    }
}

fn in_function(func: Func, what: &str) -> String {
    format!("{IN_FUNCTION}{}: {what}", func.0)
}

fn message_of(panic: &(dyn Any + Send)) -> Option<&str> {
    let owned = panic.downcast_ref::<String>().map(String::as_str);
    owned.or(panic.downcast_ref::<&str>().copied())
}

impl OfFunc for Func {
    fn func(&self) -> Func {
        *self
    }
}

impl<T> OfFunc for FuncToValidate<T> {
    fn func(&self) -> Func {
        Func(self.index)
    }
}

impl<F: OfFunc, A> OfFunc for (F, A) {
    fn func(&self) -> Func {
        self.0.func()
    }
}

impl<F: OfFunc, A, B> OfFunc for (F, A, B) {
    fn func(&self) -> Func {
        self.0.func()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::parallel;

    fn input() -> Vec<u8> {
        wat::parse_str("(module (func $first) (func $second) (func))").unwrap()
    }

    #[test]
    fn a_panic_names_its_function() {
        for (faulty, words) in [(1, "function `second` (#1)"), (2, "function #2")] {
            let result = guard(&input(), || {
                let funcs = vec![Func(0), Func(1), Func(2)];
                Ok(parallel::map_funcs(funcs, |func| {
                    assert!(func.0 != faulty, "a bug: here");
                }))
            });
            let expected = Error::Internal(format!("in {words}: a bug: here"));
            assert_eq!(result, Err(expected));
        }
    }

    #[test]
    fn an_unwinding_without_a_message_passes_through() {
        struct Stop;
        let stop = || blame(Func(0), || panic::resume_unwind(Box::new(Stop)));
        assert!(panic::catch_unwind(stop).is_err_and(|payload| payload.is::<Stop>()));
    }

    #[test]
    fn an_invalid_body_is_named_as_in_the_input() {
        let output = wat::parse_str("(module (func i32.const 0) (func))").unwrap();
        let error = wasmparser::validate(&output).err().unwrap();
        let job = || Err::<(), _>(invalid_output(&output, &[Func(1), Func(0)], &error));
        let message = guard(&input(), job).unwrap_err().to_string();
        assert!(message.contains("in function `second` (#1): the output would be invalid"));
        assert!(message.contains("please report it"));
    }
}
