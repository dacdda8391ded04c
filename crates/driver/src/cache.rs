//! Caches the last run for each output file, so that unchanged work is not redone.
//!
//! An entry is a folder with a record, the files written and, after an in-place run, the input.
//! The record holds the digests of all, so a damaged or half-written entry is a cache miss.

use std::path::{Path, PathBuf};
use std::{env, fs, io, path};

use inline_opt_config::Settings;
use inline_opt_core::MAX_INPUT_BYTES;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::Extras;
use crate::bounded::Bound;
use crate::extras::Product;

const BOUND: Bound = Bound::any(MAX_INPUT_BYTES);

/// Its number is the format's version.
const FOLDER: &str = "inline-opt/cache-1";
const RECORD: &str = "record.json";
const INPUT: &str = "input";
const OUTPUT: &str = "output";
const DEBUG_FILE: &str = "debug";
const MAP: &str = "map";
/// The last source map that an in-place run rewrote, and the digests of it and of the new one. They
/// outlast the record, since a run that strips leaves the new map where it is.
const INPUT_MAP: &str = "input-map";
const MAP_RECORD: &str = "map.json";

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
    debug_file: Option<String>,
    map: Option<String>,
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

    /// Goes back to the original source map, if an in-place run wrote the one in `extras`.
    pub fn restore_map(&self, extras: &mut Extras) {
        extras.map.restore(|found| {
            let (input, output): (String, String) = self.parse(MAP_RECORD)?;
            (output == digest(found)).then(|| self.read(INPUT_MAP, &input))?
        });
    }

    /// The last run's files and remarks, if it had this input and recipe.
    pub(super) fn find(&self, input: &[u8], recipe: &Recipe) -> Option<(Product, Remarks)> {
        let is_same = |it: &Record| it.recipe == recipe.0 && it.input == digest(input);
        let record = self.record().filter(is_same)?;
        let read_optional = |name, expected: Option<String>| match expected {
            Some(expected) => self.read(name, &expected).map(Some),
            None => Some(None),
        };
        let product = Product {
            wasm: self.read(OUTPUT, &record.output)?,
            debug_file: read_optional(DEBUG_FILE, record.debug_file)?,
            map: read_optional(MAP, record.map)?,
        };
        Some((product, record.remarks))
    }

    pub(super) fn store(
        &self,
        input: &[u8],
        extras: &Extras,
        recipe: &Recipe,
        product: &Product,
        remarks: &Remarks,
    ) -> io::Result<()> {
        fs::create_dir_all(&self.folder)?;
        let save =
            |name, bytes: &[u8]| fs::write(self.folder.join(name), bytes).map(|()| digest(bytes));
        let save_optional = |name, bytes: Option<&[u8]>| bytes.map(|it| save(name, it)).transpose();
        let record = Record {
            recipe: recipe.0.clone(),
            input: match self.keeps_input {
                true => save(INPUT, input)?,
                false => digest(input),
            },
            output: save(OUTPUT, &product.wasm)?,
            debug_file: save_optional(DEBUG_FILE, product.debug_file.as_deref())?,
            map: save_optional(MAP, product.map.as_deref())?,
            remarks: remarks.clone(),
        };
        if self.keeps_input
            && let (Some((json, _)), Some(new)) = (extras.map.source(), &record.map)
        {
            save(
                MAP_RECORD,
                &serde_json::to_vec(&(save(INPUT_MAP, json)?, new))?,
            )?;
        }
        fs::write(self.folder.join(RECORD), serde_json::to_vec(&record)?)
    }

    pub(super) fn folder(&self) -> &Path {
        &self.folder
    }

    fn record(&self) -> Option<Record> {
        self.parse(RECORD)
    }

    fn parse<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        serde_json::from_slice(&BOUND.read_regular(&self.folder.join(name)).ok()?).ok()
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
    pub fn new(settings: &Settings, dropped_sections: &[&str], extras: &Extras) -> Option<Self> {
        let program = env::current_exe().ok()?;
        let file = fs::metadata(&program).ok()?;
        let build = (program, file.len(), file.modified().ok()?);
        // `Debug` is derived, so it covers every key that the settings will ever have.
        let map = extras.map.source().map(|(json, url)| (digest(json), url));
        let extras = (extras.debug_file().is_some(), map, extras.map.obstacle());
        let text = format!("{build:?} {settings:?} {dropped_sections:?} {extras:?}");
        Some(Self(digest(text.as_bytes())))
    }
}

fn digest(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}
