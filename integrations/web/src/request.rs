//! The settings that a caller asks for, layered as the native flags are.

use inline_opt_config::{Config, Settings};
use serde::Deserialize;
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

impl Request {
    pub fn settings(&self) -> Result<Settings, Failure> {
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
        Ok(config.settings(self.profile.as_deref()))
    }
}
