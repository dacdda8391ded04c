//! Finds a module's source map beside it, and writes the new one beside the output.

use std::path::{Path, PathBuf};

use inline_opt_core::{InputMap, source_map_url};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};

use crate::bounded::Bound;
use crate::files::{Files, Role, resolve};
use crate::{Failure, Input, Output};

const BOUND: Bound = Bound::json_object(512 << 20);

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');

/// The source map of one run, if the module names one. The default drops it.
#[derive(Debug, Default)]
pub struct SourceMap(Option<Result<Found, String>>);

#[derive(Debug)]
struct Found {
    json: Vec<u8>,
    new_url: String,
    output: Output,
}

impl SourceMap {
    /// `input` was read from `from` and is to be written to `to`. Its map goes to `to` plus `.map`.
    /// Adds both maps to the command's `files`.
    pub(crate) fn find(
        files: &mut Files,
        input: &Input,
        from: &Path,
        to: &Path,
        is_kept: bool,
    ) -> Result<Self, Failure> {
        let Some(url) = source_map_url(&input.wasm) else {
            return Ok(Self::default());
        };
        let (server, relative) = split(url);
        let path = from.with_file_name(&*percent_decode_str(relative).decode_utf8_lossy());
        let mut name = to.file_name().unwrap_or_default().to_owned();
        name.push(".map");
        let new_path: PathBuf = to.with_file_name(&name);
        let both_are_replaced =
            resolve(from) == resolve(to) && resolve(&path) == resolve(&new_path);
        if path.is_file() && !both_are_replaced {
            files.add(Role::InputMap, &path)?;
        }
        if !is_kept {
            return Ok(Self::default());
        }

        let unavailable = |reason: &str| Ok(Self::unavailable(reason));
        if !Output::new(to)?.is_file() {
            return unavailable("the output is not a file");
        }
        if from == Path::new("-") {
            return unavailable("the input is not a file");
        }
        if url.starts_with("data:") {
            return unavailable("it is inside the module; give it a file of its own");
        }
        let json = match BOUND.read_regular(&path) {
            Ok(json) => json,
            Err(error) => return unavailable(&format!("cannot read {}: {error}", path.display())),
        };
        files.add(Role::OutputMap, &new_path)?;
        let output = Output::new(&new_path)?;
        let new_url = format!(
            "{server}{}",
            percent_encode(name.as_encoded_bytes(), ESCAPED)
        );
        Ok(Self(Some(Ok(Found {
            json,
            new_url,
            output,
        }))))
    }

    /// The map at `from`, to be written to `to` and named by `new_url`.
    pub(crate) fn between(from: &Path, to: &Path, new_url: String) -> Result<Self, Failure> {
        let json = (BOUND.read_regular(from))
            .map_err(|error| Failure::Job(format!("cannot read {}: {error}", from.display())))?;
        let output = Output::new(to)?;
        Ok(Self(Some(Ok(Found {
            json,
            new_url,
            output,
        }))))
    }

    pub(crate) fn for_core(&self) -> InputMap<'_> {
        match &self.0 {
            Some(Ok(found)) => InputMap::new(&found.json, &found.new_url),
            Some(Err(reason)) => InputMap::unavailable(reason),
            None => InputMap::unavailable("this command does not rewrite one"),
        }
    }

    pub(crate) fn unavailable(reason: &str) -> Self {
        Self(Some(Err(reason.to_owned())))
    }

    /// The input's map, and the URL by which the output will name the new one.
    pub(crate) fn source(&self) -> Option<(&[u8], &str)> {
        self.found().map(|it| (&*it.json, &*it.new_url))
    }

    pub(crate) fn output(&self) -> Option<&Output> {
        self.found().map(|it| &it.output)
    }

    /// Why the map that the module names is dropped.
    pub(crate) fn obstacle(&self) -> Option<&String> {
        self.0.as_ref()?.as_ref().err()
    }

    /// Lets `original` put another map in place of the one that was read.
    pub(crate) fn restore(&mut self, original: impl FnOnce(&[u8]) -> Option<Vec<u8>>) {
        if let Some(Ok(found)) = &mut self.0
            && let Some(json) = original(&found.json)
        {
            found.json = json;
        }
    }

    fn found(&self) -> Option<&Found> {
        self.0.as_ref()?.as_ref().ok()
    }
}

/// Splits a map's URL into the folder that it is served from, if absolute, and its path relative to
/// the module.
fn split(url: &str) -> (&str, &str) {
    let url = url.split(['?', '#']).next().unwrap_or(url);
    match url.rfind('/') {
        Some(last) if url.starts_with('/') || url.contains("://") => url.split_at(last + 1),
        _ => ("", url),
    }
}
