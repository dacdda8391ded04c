//! Caches the last run for each output file, so that unchanged work is not redone.
//!
//! An entry is a folder with a record, the output and, after an in-place run, the input. The record
//! holds the digests of both, so a damaged or half-written entry is a cache miss.

use std::path::{Path, PathBuf};
use std::{env, fs, io, path};

use inline_opt_config::Settings;
use inline_opt_core::MAX_INPUT_BYTES;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::bounded::Bound;

const BOUND: Bound = Bound::any(MAX_INPUT_BYTES);

/// Its number is the format's version.
const FOLDER: &str = "inline-opt/cache-1";
const RECORD: &str = "record.json";
const INPUT: &str = "input";
const OUTPUT: &str = "output";

/// The entry of one output file.
pub struct Cache {
    folder: PathBuf,
    keeps_input: bool,
}

#[derive(Serialize, Deserialize)]
struct Record {
    recipe: String,
    input: String,
    output: String,
    remarks: Remarks,
}

/// A run's messages to the user, which are repeated on a cache hit.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Remarks {
    pub warnings: Vec<String>,
    pub has_unmatched_glob: bool,
    /// The summary's lines about changes in behaviour: the stack assumptions and trapping panics.
    pub liberties: Vec<String>,
}

impl Cache {
    /// `target_dir` is cargo's.
    pub fn new(target_dir: &Path, output: &Path) -> Self {
        let place = path::absolute(output).unwrap_or_else(|_| output.to_owned());
        let name = digest(place.as_os_str().as_encoded_bytes());
        Self {
            folder: target_dir.join(FOLDER).join(&name[..32]),
            keeps_input: false,
        }
    }

    /// For a module that is overwritten by its optimized form. The entry also keeps the input.
    pub fn in_place(target_dir: &Path, module: &Path) -> Self {
        let module = fs::canonicalize(module).unwrap_or_else(|_| module.to_owned());
        Self {
            keeps_input: true,
            ..Self::new(target_dir, &module)
        }
    }

    /// The original module, if `wasm` is the output of the last in-place run.
    pub fn original_of(&self, wasm: &[u8]) -> Option<Vec<u8>> {
        let record = self.record().filter(|it| it.output == digest(wasm))?;
        self.read(INPUT, &record.input)
    }

    /// The last run's output and remarks, if it had this input and recipe.
    pub(super) fn find(&self, input: &[u8], recipe: &Recipe) -> Option<(Vec<u8>, Remarks)> {
        let is_same = |it: &Record| it.recipe == recipe.0 && it.input == digest(input);
        let record = self.record().filter(is_same)?;
        Some((self.read(OUTPUT, &record.output)?, record.remarks))
    }

    pub(super) fn store(
        &self,
        input: &[u8],
        recipe: &Recipe,
        output: &[u8],
        remarks: &Remarks,
    ) -> io::Result<()> {
        fs::create_dir_all(&self.folder)?;
        if self.keeps_input {
            fs::write(self.folder.join(INPUT), input)?;
        }
        fs::write(self.folder.join(OUTPUT), output)?;
        let record = Record {
            recipe: recipe.0.clone(),
            input: digest(input),
            output: digest(output),
            remarks: remarks.clone(),
        };
        fs::write(self.folder.join(RECORD), serde_json::to_vec(&record)?)
    }

    pub(super) fn folder(&self) -> &Path {
        &self.folder
    }

    fn record(&self) -> Option<Record> {
        serde_json::from_slice(&BOUND.read_regular(&self.folder.join(RECORD)).ok()?).ok()
    }

    fn read(&self, name: &str, expected: &str) -> Option<Vec<u8>> {
        let bytes = BOUND.read_regular(&self.folder.join(name)).ok()?;
        (digest(&bytes) == expected).then_some(bytes)
    }
}

/// A digest of everything but the input that determines the output: the executable and the
/// settings.
pub(super) struct Recipe(String);

impl Recipe {
    /// `None` if the running executable can't be identified.
    pub fn new(settings: &Settings, dropped_sections: &[&str]) -> Option<Self> {
        let program = env::current_exe().ok()?;
        let file = fs::metadata(&program).ok()?;
        let build = (program, file.len(), file.modified().ok()?);
        // `Debug` is derived, so it covers every key that the settings will ever have.
        let text = format!("{build:?} {settings:?} {dropped_sections:?}");
        Some(Self(digest(text.as_bytes())))
    }
}

fn digest(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}
