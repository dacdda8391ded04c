//! What `package/engine.ts` can call.
//!
//! Requests and answers are JSON text. The caller takes a new instance after each call, so nothing
//! here has to survive a panic.

use inline_opt_core::{Optimized, Options, Progress, Settings};
use inline_opt_report::{json, list_functions, view};
use serde::Serialize;
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;

use crate::failure::Failure;
use crate::request::Request;
use crate::{fields, host, steer};

/// A finished run.
#[wasm_bindgen]
pub struct Run {
    optimized: Optimized,
    settings: Settings,
}

#[wasm_bindgen]
impl Run {
    pub fn wasm(&self) -> Vec<u8> {
        self.optimized.wasm.clone()
    }

    /// Without the compressed sizes: brotli would add more to the download than the optimizer can spare.
    pub fn report(&self, input_name: &str) -> String {
        json::render(input_name, &self.optimized.report, None)
    }

    /// `max-size`, `max-gzip` and `max-brotli`, for `package/limits.ts`.
    pub fn limits(&self) -> String {
        let settings = &self.settings;
        write(&[settings.max_size, settings.max_gzip, settings.max_brotli])
    }

    pub fn view(&self, input_name: &str, input: &[u8]) -> String {
        view::render(input_name, input, &self.settings, &self.optimized)
    }
}

#[wasm_bindgen(start)]
fn start() {
    std::panic::set_hook(Box::new(|panic| {
        let what = panic.payload_as_str().unwrap_or("no message");
        let place = panic.location().map(|at| format!(" at {at}"));
        host::panicked(&(what.to_owned() + &place.unwrap_or_default()));
    }));
}

#[wasm_bindgen]
pub fn optimize(
    wasm: &[u8],
    request: &str,
    pgo: Option<Vec<u8>>,
    decisions: bool,
) -> Result<Run, Failure> {
    let mut settings = read::<Request>(request).settings()?;
    settings.pgo_bytes = pgo.map(Into::into);
    let mut options = Options::default();
    options.decisions = decisions;
    options.progress = Some(&|it: Progress| host::progress(it.stage, it.done, it.total));
    Ok(Run {
        optimized: inline_opt_core::optimize_with(wasm, &settings, &options)?,
        settings,
    })
}

/// Returns the path of the profile that they name.
#[wasm_bindgen(js_name = checkSettings)]
pub fn check_settings(request: &str) -> Result<Option<String>, Failure> {
    let settings = read::<Request>(request).settings()?;
    Ok(settings.pgo.map(|path| path.display().to_string()))
}

/// Returns a `Checked`.
#[wasm_bindgen(js_name = inspectSettings)]
pub fn inspect_settings(request: &str) -> Result<String, Failure> {
    Ok(write(&read::<Request>(request).check()?))
}

/// Writes or removes the rule for one call, and returns a `Steered`.
#[wasm_bindgen]
pub fn steer(text: &str, profile: Option<String>, rule: &str) -> Result<String, Failure> {
    Ok(write(&steer::apply(text, profile.as_deref(), &read(rule))?))
}

/// Returns a list of strings for each in a list of keys.
#[wasm_bindgen(js_name = readKeys)]
pub fn read_keys(text: &str, profile: Option<String>, keys: &str) -> Result<String, Failure> {
    Ok(write(&fields::read(
        text,
        profile.as_deref(),
        &read::<Vec<_>>(keys),
    )?))
}

/// Carries out an `Assignment`, and returns the new text.
#[wasm_bindgen(js_name = writeKey)]
pub fn write_key(text: &str, profile: Option<String>, assignment: &str) -> Result<String, Failure> {
    fields::write(text, profile.as_deref(), &read(assignment))
}

#[wasm_bindgen(js_name = functionText)]
pub fn function_text(wasm: &[u8], index: u32) -> Result<String, Failure> {
    let mut found = String::new();
    list_functions(wasm, Some(index), |_, text| found += text)
        .map_err(inline_opt_core::Error::Internal)?;
    Ok(found)
}

#[wasm_bindgen(js_name = gzipSize)]
pub fn gzip_size(bytes: &[u8]) -> usize {
    inline_opt_report::gzip_size(bytes)
}

/// The message for a bug, in the core's words.
#[wasm_bindgen(js_name = internalError)]
pub fn internal_error(what: String) -> String {
    inline_opt_core::Error::Internal(what).to_string()
}

fn read<T: DeserializeOwned>(json: &str) -> T {
    serde_json::from_str(json).expect("the caller checks what it sends")
}

fn write(answer: &impl Serialize) -> String {
    serde_json::to_string(answer).expect("every key is a string")
}
