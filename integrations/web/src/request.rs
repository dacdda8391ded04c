//! The settings that a caller asks for, layered as the native flags are.

use inline_opt_config::{Config, Settings};
use serde::{Deserialize, Serialize};
use toml_writer::ToTomlValue;

use crate::failure::Failure;

#[derive(Deserialize)]
pub struct Request {
    files: Vec<File>,
    preset: Option<String>,
    set: Vec<String>,
    profile: Option<String>,
}

#[derive(Deserialize)]
struct File {
    name: String,
    text: String,
}

/// What a caller must know of settings that have no mistake.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Checked {
    /// The path of the recorded profile that they name.
    pgo: Option<String>,
    unused_profiles: Vec<String>,
}

impl Request {
    pub fn settings(&self) -> Result<Settings, Failure> {
        Ok(self.config()?.settings(self.profile.as_deref()))
    }

    pub fn check(&self) -> Result<Checked, Failure> {
        let (config, profile) = (self.config()?, self.profile.as_deref());
        let unused = config.unused_profiles(profile).into_iter();
        Ok(Checked {
            pgo: config
                .settings(profile)
                .pgo
                .map(|path| path.display().to_string()),
            unused_profiles: unused.map(str::to_owned).collect(),
        })
    }

    fn config(&self) -> Result<Config, Failure> {
        let mut config = Config::default();
        for file in &self.files {
            config.add_file(&file.name, &file.text)?;
        }
        if let Some(preset) = &self.preset {
            config
                .set(&format!("preset={}", preset.to_toml_value()))
                .map_err(|mut error| {
                    error.origin = format!("--preset {preset}");
                    error
                })?;
        }
        for assignment in &self.set {
            config.set(assignment)?;
        }
        if let Some(profile) = &self.profile {
            config.check_profile(profile)?;
        }
        Ok(config)
    }
}
