//! The settings and the profile under which a test optimizes.

use std::fmt;

use anyhow::{anyhow, bail};
use inline_opt_config::Settings;

use crate::oracle::{Call, Oracle};
use crate::{Failure, profile};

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
