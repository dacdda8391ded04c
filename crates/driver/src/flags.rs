//! The flags that every command takes.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::{fs, io};

use inline_opt_config::{Config, Included, MAX_FILE_BYTES, Settings};

use crate::bounded::Bound;
use crate::files::{Files, Role};
use crate::{Failure, terminal};

/// The flags that decide the output's bytes.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Settings")]
#[non_exhaustive]
pub struct SettingsFlags {
    /// What to aim for: size, balanced (the default) or speed
    #[arg(long, value_name = "NAME", overrides_with = "preset")]
    pub preset: Option<String>,
    /// Read settings from an inline.toml or a Cargo.toml (repeatable; later wins)
    #[arg(long, value_name = "FILE")]
    pub config: Vec<PathBuf>,
    /// Use this cargo profile's table of settings
    #[arg(long, value_name = "NAME")]
    pub profile: Option<String>,
    /// Set one key; VALUE is TOML or a bare word (repeatable; beats every file)
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
    /// Optimize for the runs in this profile, which `inline-opt record` wrote
    #[arg(long, value_name = "FILE", overrides_with = "pgo")]
    pub pgo: Option<String>,
}

/// The flags that leave the output's bytes alone.
#[derive(Clone, Debug, Default, clap::Args)]
#[non_exhaustive]
pub struct RunFlags {
    /// Optimize on up to N threads [default: all cores, or fewer for a small module]
    #[arg(long, value_name = "N", value_parser = thread_count)]
    pub threads: Option<NonZeroUsize>,
    /// Print only warnings and errors
    #[arg(short, long)]
    pub quiet: bool,
    /// Print how long each pass of the optimizer takes
    #[arg(long)]
    pub timings: bool,
    /// A job sets this for `--debug-out`.
    #[arg(skip)]
    pub(crate) debug_copy: bool,
}

impl SettingsFlags {
    /// The settings that these flags give by themselves.
    pub fn settings(&self) -> Result<Settings, Failure> {
        Ok(self.config()?.settings(self.profile.as_deref()))
    }

    pub fn config(&self) -> Result<Config, Failure> {
        self.laid_over(Config::default())
    }

    pub fn laid_over(&self, mut config: Config) -> Result<Config, Failure> {
        self.add_to(&mut config)?;
        if let Some(profile) = &self.profile {
            config.check_profile(profile)?;
            if self.config.is_empty() {
                terminal::warning(&format!(
                    "`--profile {profile}` has no effect without `--config FILE`"
                ));
            }
        }
        Ok(config)
    }

    /// Adds the files that these flags name, and the profile of the `settings` that they led to.
    #[doc(hidden)]
    pub fn add_files(&self, settings: &Settings, files: &mut Files) -> Result<(), Failure> {
        files.add_all(Role::Settings, &self.config)?;
        files.add_all(Role::Settings, &settings.included)?;
        files.add_all(Role::InputProfile, &settings.pgo)
    }

    /// Adds these flags on top of the settings that an adapter found.
    pub fn add_to(&self, config: &mut Config) -> Result<(), Failure> {
        config.read_includes_with(read_included);
        for path in &self.config {
            config.add_file(&path.display().to_string(), &read_settings_file(path)?)?;
        }
        for (key, value) in [("preset", &self.preset), ("pgo", &self.pgo)] {
            let Some(value) = value else { continue };
            // Quoted, since a file may be called `1.0` or `[a]`. A JSON string is a TOML one too.
            let quoted = serde_json::Value::from(value.as_str());
            config
                .set(&format!("{key}={quoted}"))
                .map_err(|mut error| {
                    error.origin = format!("--{key} {value}");
                    error
                })?;
        }
        for assignment in &self.set {
            config.set(assignment)?;
        }
        Ok(())
    }
}

/// Reads a settings file. One that can't be read is a usage error.
pub fn read_settings_file(path: &Path) -> Result<String, Failure> {
    let name = path.display().to_string();
    let unreadable = |error: &dyn std::error::Error| {
        Failure::WrongCall(format!("cannot read settings from {name}: {error}"))
    };
    let bytes = Bound::any(MAX_FILE_BYTES)
        .read(path)
        .map_err(|error| unreadable(&error))?;
    let bytes = bytes.ok_or_else(|| inline_opt_config::Error::too_large(&name))?;
    io::read_to_string(&*bytes).map_err(|error| unreadable(&error))
}

/// Reads a file that `include` names.
pub fn read_included(path: &Path) -> Result<Included, String> {
    let read = || {
        let bytes = Bound::any(MAX_FILE_BYTES).read_regular(path)?;
        io::Result::Ok(Included {
            identity: fs::canonicalize(path)?,
            text: io::read_to_string(&*bytes)?,
        })
    };
    read().map_err(|error| error.to_string())
}

fn thread_count(text: &str) -> Result<NonZeroUsize, &'static str> {
    text.parse().map_err(|_| "give a whole number, 1 or more")
}
