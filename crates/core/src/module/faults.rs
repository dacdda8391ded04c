//! Names the function that an error is about.

use std::panic;

use wasmparser::{BinaryReaderError, Parser, Payload};

use super::known_names::FuncNames;
use super::read::read;
use crate::Error;
use crate::ir::Func;
use crate::support::fault;

/// Runs `job` on the module `wasm`, and turns a panic into an error.
pub fn guard<T>(wasm: &[u8], job: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    fault::guard(|index| describe(wasm, Func(index)), job)
}

/// Describes a function by name and index. Parses the module again, so use it only for errors.
pub fn describe(wasm: &[u8], func: Func) -> String {
    let name = panic::catch_unwind(|| {
        let input = read(wasm).ok()?;
        let names = FuncNames::new(
            &input.customs,
            &input.declarations.links(),
            input.env.funcs.len(),
        );
        Some(names.display(func))
    });
    let index = format!("#{}", func.0);
    match name {
        Ok(Some(name)) if name != index => format!("function `{name}` ({index})"),
        _ => format!("function {index}"),
    }
}

/// The error for an output that fails validation. `order` maps each body of `output` to its
/// function in `input`.
pub fn invalid_output(
    input: &[u8],
    output: &[u8],
    order: &[Func],
    error: &BinaryReaderError,
) -> Error {
    let what = format!("the output would be invalid: {error}");
    let payloads = Parser::new(0).parse_all(output).map_while(Result::ok);
    let bodies = payloads.filter_map(|payload| match payload {
        Payload::CodeSectionEntry(body) => Some(body.range()),
        _ => None,
    });
    Error::Internal(
        match (bodies.zip(order)).find(|(body, _)| body.contains(&error.offset())) {
            Some((_, &func)) => format!("in {}: {what}", describe(input, func)),
            None => what,
        },
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::parallel;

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
    fn an_invalid_body_is_named_as_in_the_input() {
        let output = wat::parse_str("(module (func i32.const 0) (func))").unwrap();
        let error = wasmparser::validate(&output).err().unwrap();
        let message = invalid_output(&input(), &output, &[Func(1), Func(0)], &error).to_string();
        assert!(message.contains("in function `second` (#1): the output would be invalid"));
        assert!(message.contains("please report it"));
    }
}
