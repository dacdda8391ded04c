//! The compiler's block counts, as a profile stores them: JSON, compressed with gzip.

use std::collections::BTreeMap;
use std::io::{BufReader, Read};

use flate2::Compression;
use flate2::read::{GzDecoder, GzEncoder};
use inline_opt_config::{ColdOptLevel, Preset, Settings};
use inline_opt_core::{Profile, ProfileError};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct Training {
    /// Whether cold code was compiled as at opt-level z, or as at s.
    pub(super) is_minsize: bool,
    /// The `max-growth` that the compiler was given. Later builds keep to it, so that they give the
    /// module that the rest of the profile is of.
    pub(super) growth: Option<f64>,
    /// Sorted. It has those that never ran too, which tells them from new ones.
    pub(super) functions: Vec<Function>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Function {
    /// The symbol. For a local one, after the name of its codegen unit and a semicolon.
    pub name: String,
    /// Of its control flow.
    pub hash: u64,
    pub counts: Vec<u64>,
}

impl Function {
    pub fn symbol(&self) -> &str {
        self.name.split_once(';').map_or(&self.name, |it| it.1)
    }

    pub fn peak(&self) -> u64 {
        self.counts.iter().copied().max().unwrap_or(0)
    }

    /// A proxy for the time spent in it.
    pub fn weight(&self) -> f64 {
        self.counts.iter().fold(0.0, |sum, &it| sum + it as f64)
    }
}

impl Training {
    pub fn new(functions: Vec<Function>, settings: &Settings) -> Self {
        Self {
            is_minsize: settings.cold_opt_level != Some(ColdOptLevel::S),
            growth: growth(settings),
            functions: summed(functions),
        }
    }

    /// `None` if the profile has none. Several add up.
    pub(super) fn of(profile: &Profile) -> Result<Option<Self>, ProfileError> {
        let mut sum: Option<Self> = None;
        for bytes in profile.compiler_counts() {
            let json = GzDecoder::new(&bytes[..]).take(Profile::MAX_BYTES as u64);
            let next = serde_json::from_reader(BufReader::new(json));
            let mut next: Self = next.map_err(|_| ProfileError::Damaged)?;
            next.functions
                .extend(sum.into_iter().flat_map(|it| it.functions));
            next.functions = summed(next.functions);
            sum = Some(next);
        }
        Ok(sum)
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let json = serde_json::to_vec(self).expect("it has no map");
        let mut bytes = Vec::new();
        let packed = GzEncoder::new(&json[..], Compression::default()).read_to_end(&mut bytes);
        packed.expect("a slice can be read");
        bytes
    }
}

pub(super) fn growth(settings: &Settings) -> Option<f64> {
    match settings.preset {
        Preset::Size => Some(0.0),
        _ => settings.max_growth.filter(|it| it.is_finite()),
    }
}

fn summed(functions: Vec<Function>) -> Vec<Function> {
    let mut sums: BTreeMap<_, Vec<u64>> = BTreeMap::new();
    for Function { name, hash, counts } in functions {
        let sum = sums.entry((name, hash, counts.len())).or_default();
        sum.resize(counts.len(), 0);
        for (sum, count) in sum.iter_mut().zip(counts) {
            *sum = sum.saturating_add(count);
        }
    }
    let function = |((name, hash, _), counts)| Function { name, hash, counts };
    sums.into_iter().map(function).collect()
}
