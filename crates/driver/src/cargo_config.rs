//! Reads the few keys of cargo's own configuration that we need. Stable cargo has no command for
//! that.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use cargo_metadata::Package;
use globset::Glob;
use inline_opt_config::Profiles;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::{Failure, read_settings_file};

pub(crate) struct CargoConfig {
    /// Highest precedence first: configuration files from cargo's working folder outwards, then the
    /// manifest.
    files: Vec<File>,
    pub paths: Vec<PathBuf>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct File {
    build: Build,
    target: BTreeMap<String, Target>,
    profile: BTreeMap<String, Profile>,
}

/// Cargo ignores the other keys of a [`File`] in a manifest.
#[derive(Deserialize)]
struct Manifest {
    #[serde(default)]
    profile: BTreeMap<String, Profile>,
}

#[derive(Default, Deserialize)]
struct Build {
    target: Option<Words>,
    rustflags: Option<toml::Value>,
}

#[derive(Deserialize)]
struct Target {
    linker: Option<String>,
    rustflags: Option<toml::Value>,
    runner: Option<Words>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Words {
    One(String),
    Many(Vec<String>),
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Profile {
    inherits: Option<String>,
    strip: Option<Strip>,
    debug: Option<toml::Value>,
    package: BTreeMap<String, Profile>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Strip {
    Switch(bool),
    Level(String),
}

impl Strip {
    fn removes_names(&self) -> bool {
        match self {
            Self::Switch(on) => *on,
            Self::Level(level) => level == "symbols" || level == "true",
        }
    }
}

impl CargoConfig {
    /// `here` is the folder in which cargo runs.
    pub fn read(root_manifest: &Path, here: &Path) -> Result<Self, Failure> {
        let mut paths = config_files(here);
        let files = paths.iter().map(|path| parse(path));
        let mut files = files.collect::<Result<Vec<File>, _>>()?;
        let Manifest { profile } = parse(root_manifest)?;
        files.push(File {
            profile,
            ..File::default()
        });
        paths.push(root_manifest.to_owned());
        Ok(Self { files, paths })
    }

    /// The value of `build.target`.
    pub fn targets(&self) -> Vec<String> {
        if let Ok(target) = env::var("CARGO_BUILD_TARGET") {
            return vec![target];
        }
        match self
            .files
            .iter()
            .find_map(|file| file.build.target.as_ref())
        {
            Some(Words::One(target)) => vec![target.clone()],
            Some(Words::Many(targets)) => targets.clone(),
            None => Vec::new(),
        }
    }

    /// The keys under `target` that give rustc at least one flag: triples, and `cfg(...)`.
    pub fn targets_with_rustflags(&self) -> impl Iterator<Item = &str> {
        let tables = self.files.iter().flat_map(|file| &file.target);
        let mut has_flags = BTreeMap::new();
        // From the weakest: a string replaces the earlier value, and a list adds to it.
        for (key, table) in tables.rev() {
            let has = has_flags.entry(key.as_str()).or_insert(false);
            match &table.rustflags {
                Some(toml::Value::String(text)) => *has = !text.trim().is_empty(),
                Some(toml::Value::Array(flags)) => *has |= !flags.is_empty(),
                _ => {}
            }
        }
        has_flags
            .into_iter()
            .filter_map(|(key, has)| has.then_some(key))
    }

    /// The value of `build.rustflags`, if it is a string.
    pub fn rustflags_text(&self) -> Option<&str> {
        let mut values = self.files.iter().flat_map(|it| &it.build.rustflags);
        values.next()?.as_str()
    }

    pub fn link_settings(&self, target: &str) -> Vec<String> {
        let mut texts = Vec::new();
        for file in &self.files {
            texts.extend(file.build.rustflags.iter().map(|it| format!("{it:?}")));
            let is_for_wasm = |key: &str| key.starts_with("cfg(") && key.contains("wasm");
            for (_, table) in
                (file.target.iter()).filter(|(key, _)| *key == target || is_for_wasm(key))
            {
                texts.extend(table.rustflags.iter().map(|it| format!("{it:?}")));
                texts.extend(table.linker.iter().map(|it| format!("linker={it}")));
            }
        }
        texts
    }

    /// Every profile that a file declares, plus `in_use`, which may be declared only in the
    /// environment.
    pub fn profiles(&self, in_use: &str) -> Profiles {
        let mut profiles = Profiles::default();
        let declared = self.files.iter().flat_map(|file| file.profile.keys());
        for name in declared.map(String::as_str).chain([in_use]) {
            let in_files = || self.tables(name).find_map(|table| table.inherits.clone());
            if let Some(parent) = from_environment(name, "INHERITS").or_else(in_files) {
                profiles.declare(name, &parent);
            }
        }
        profiles
    }

    /// If the profile strips the names of `package`, returns the package spec under
    /// `profile.NAME.package` with which to override `strip`.
    pub fn strips_names(&self, lineage: &[&str], package: &Package) -> Option<String> {
        let nearest_first = || lineage.iter().rev();
        let overrides = || {
            nearest_first()
                .flat_map(|name| self.tables(name))
                .flat_map(|table| &table.package)
                // `*` stands for the packages outside the workspace.
                .filter(|(spec, _)| *spec != "*" && matches(spec, package))
        };
        let for_package = overrides().find_map(|(_, table)| table.strip.as_ref());
        let strips = for_package.map(Strip::removes_names).or_else(|| {
            nearest_first().find_map(|name| match from_environment(name, "STRIP") {
                Some(level) => Some(Strip::Level(level).removes_names()),
                None => self
                    .tables(name)
                    .find_map(|table| table.strip.as_ref().map(Strip::removes_names)),
            })
        })?;
        // Cargo refuses two specs for one package, so reuse an existing one.
        let spec = overrides().next().map_or(&*package.name, |(spec, _)| spec);
        strips.then(|| spec.to_owned())
    }

    /// Whether the profile's `debug` key asks for DWARF. Cargo's own default for `dev` is no request.
    pub fn asks_for_dwarf(&self, lineage: &[&str]) -> bool {
        let level = lineage.iter().rev().find_map(|name| {
            from_environment(name, "DEBUG").or_else(|| {
                Some(match self.tables(name).find_map(|it| it.debug.as_ref())? {
                    toml::Value::Boolean(on) => on.to_string(),
                    toml::Value::Integer(level) => level.to_string(),
                    other => other.as_str()?.to_owned(),
                })
            })
        });
        level.is_some_and(|it| !["false", "0", "none"].contains(&&*it))
    }

    /// Each `runner`, the strongest first: its key under `target`, its words, and the folder that a
    /// relative path counts from.
    pub fn runners(&self) -> impl Iterator<Item = (&str, Vec<OsString>, &Path)> {
        self.files.iter().zip(&self.paths).flat_map(|(file, path)| {
            let folder = path.ancestors().nth(2).unwrap_or(path);
            file.target.iter().filter_map(move |(key, target)| {
                let words = match target.runner.as_ref()? {
                    Words::One(line) => line.split_whitespace().map(Into::into).collect(),
                    Words::Many(words) => words.iter().map(Into::into).collect(),
                };
                Some((key.as_str(), words, folder))
            })
        })
    }

    fn tables<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Profile> {
        self.files.iter().filter_map(|file| file.profile.get(name))
    }
}

fn parse<T: DeserializeOwned>(path: &Path) -> Result<T, Failure> {
    toml::from_str(&read_settings_file(path)?)
        .map_err(|error| Failure::WrongCall(format!("{}: {error}", path.display())))
}

fn from_environment(profile: &str, key: &str) -> Option<String> {
    let profile = profile.to_uppercase().replace('-', "_");
    env::var(format!("CARGO_PROFILE_{profile}_{key}")).ok()
}

/// Cargo starts from the folder in which it runs, wherever the manifest is.
fn config_files(here: &Path) -> Vec<PathBuf> {
    let cargo_home = env::var_os("CARGO_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(env::home_dir()?.join(".cargo")));
    here.ancestors()
        .map(|folder| folder.join(".cargo"))
        .chain(cargo_home)
        .filter_map(|folder| {
            let candidates = ["config", "config.toml"].map(|name| folder.join(name));
            candidates.into_iter().find(|path| path.is_file())
        })
        .collect()
}

/// Whether `spec` names `package`: as a glob, as `NAME@VERSION`, or by its whole id.
pub fn matches(spec: &str, package: &Package) -> bool {
    if spec == package.id.repr {
        return true;
    }
    match spec.split_once(['@', ':']) {
        // The version may leave out its last parts.
        Some((name, version)) => {
            package.name == name
                && format!("{}.", package.version).starts_with(&format!("{version}."))
        }
        None => Glob::new(spec).is_ok_and(|glob| glob.compile_matcher().is_match(&*package.name)),
    }
}
