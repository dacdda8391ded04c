//! Reads wasm-opt's command line. clap can't: it has long flags with one dash, such as `-aimfs`.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;

use clap::Args;
use inline_opt_config::Glob;

use super::features::FeatureFlags;
use super::map_flags::MapFlags;
use super::{OwnFlags, passes};
use crate::Failure;
use crate::sections::MAP_URL_SECTION;

/// wasm-opt counts a function's size in expressions, and reckons this many bytes to each.
const BYTES_PER_EXPRESSION: f64 = 2.5;

#[derive(Default)]
pub(super) struct Arguments {
    pub input: Option<PathBuf>,
    pub output: Option<PathBuf>,
    /// `None` if no flag says.
    pub keeps_names: Option<bool>,
    /// The arguments to parse as [`OwnFlags`].
    pub own: Vec<OsString>,
    pub warnings: Vec<String>,
    pub features: FeatureFlags,
    pub map: MapFlags,
    optimizes: bool,
    optimize_level: u32,
    shrink_level: u32,
    strips_dwarf: bool,
    stripped_sections: Vec<&'static str>,
    flexible_size: Option<f64>,
    never: Vec<String>,
    /// Keys of the settings, with their values in TOML.
    keys: BTreeMap<&'static str, String>,
}

/// One flag, with the value after its `=` and the arguments that follow it.
struct Flag<'a> {
    name: &'a str,
    attached: Option<&'a str>,
    rest: &'a mut dyn Iterator<Item = OsString>,
}

impl Arguments {
    pub fn parse(args: &[OsString]) -> Result<Self, Failure> {
        let own_flags = OwnFlags::augment_args(clap::Command::new(super::NAME));
        let mut parsed = Self::default();
        let mut rest = args.iter().cloned();
        while let Some(arg) = rest.next() {
            let Some(text) = arg.to_str().filter(|it| it.starts_with('-') && *it != "-") else {
                parsed.set_input(arg)?;
                continue;
            };
            let (name, attached) = match text.split_once('=') {
                Some((name, value)) => (name, Some(value)),
                None => (text, None),
            };
            let mut flag = Flag {
                name,
                attached,
                rest: &mut rest,
            };
            let long = name.strip_prefix("--");
            let is_it = |own: &&clap::Arg| long.is_some() && own.get_long() == long;
            if let Some(own) = own_flags.get_arguments().find(is_it) {
                parsed.own.push(name.into());
                if own.get_action().takes_values() {
                    parsed.own.push(flag.value()?);
                }
            } else {
                parsed.read(flag)?;
            }
        }
        Ok(parsed)
    }

    /// `None` if nothing asks for the code to change.
    pub fn preset(&self) -> Option<&'static str> {
        self.optimizes
            .then_some(match (self.optimize_level, self.shrink_level) {
                (1 | 2, 0) => "balanced",
                (3.., 0) => "speed",
                _ => "size",
            })
    }

    /// Whether the optimizer is needed even if nothing asks it to optimize.
    pub fn rewrites_code(&self) -> bool {
        self.features.lowers() || self.map.output.is_some()
    }

    /// The layer beneath the project's settings. Without a preset, nothing is inlined.
    pub fn settings_text(&self, preset: Option<&str>) -> String {
        let mut keys = self.keys.clone();
        keys.extend(preset.is_none().then(|| ("rounds", "0".to_owned())));
        let preset = preset.unwrap_or("size");
        // A JSON list of strings is a TOML one too.
        keys.insert("never", serde_json::json!(self.never).to_string());
        keys.insert("preset", serde_json::json!(preset).to_string());
        keys.insert("names", "'strip'".to_owned());
        // As in wasm-opt, this size applies only when optimizing hard for speed.
        if let Some(size) = self.flexible_size.filter(|_| preset == "speed") {
            keys.insert("call-penalty", size.to_string());
        }
        let lines = keys.iter().map(|(key, value)| format!("{key} = {value}\n"));
        lines.collect()
    }

    /// Whether to drop this custom section. Never the name section, which globs need until the end.
    pub fn drops_section(&self, name: &str) -> bool {
        if name == MAP_URL_SECTION && self.map.output.is_some() {
            return self.map.url.is_none();
        }
        let is_debug_info =
            name.starts_with(".debug_") || matches!(name, MAP_URL_SECTION | "external_debug_info");
        let keeps_debug_info = self.keeps_names == Some(true) && !self.strips_dwarf;
        (is_debug_info && !keeps_debug_info) || self.stripped_sections.contains(&name)
    }

    fn set_input(&mut self, path: OsString) -> Result<(), Failure> {
        match self.input.replace(path.clone().into()) {
            None => Ok(()),
            Some(first) => Err(Failure::WrongCall(format!(
                "there are two inputs, {} and {}; give one, and the output after `-o`",
                first.display(),
                path.display()
            ))),
        }
    }

    fn read(&mut self, mut flag: Flag<'_>) -> Result<(), Failure> {
        if self.features.read(flag.name)? {
            return Ok(());
        }
        match flag.name {
            "-ism" | "--input-source-map" => self.map.input = Some(flag.value()?.into()),
            "-osm" | "--output-source-map" => self.map.output = Some(flag.value()?.into()),
            "-osu" | "--output-source-map-url" => self.map.url = Some(flag.text()?),
            "-uim" | "--zero-filled-memory" => self.set("zero-filled-memory", true),
            "-o" | "--output" => self.output = Some(flag.value()?.into()),
            "-q" => self.own.push("-q".into()),
            "-O0" => (self.optimize_level, self.shrink_level) = (0, 0),
            "-O1" => self.add_level(1, 0),
            "-O2" => self.add_level(2, 0),
            "-O3" => self.add_level(3, 0),
            "-O4" => self.add_level(4, 0),
            "-O" | "-Os" => self.add_level(2, 1),
            "-Oz" => self.add_level(2, 2),
            "-ol" | "--optimize-level" => self.optimize_level = flag.number()?,
            "-s" | "--shrink-level" => self.shrink_level = flag.number()?,
            "-c" | "--converge" => self.set("converge", true),

            // A pass that strips beats `-g`, wherever it stands.
            "-g" | "--debuginfo" => _ = self.keeps_names.get_or_insert(true),
            "--strip" | "--strip-debug" => self.keeps_names = Some(false),
            "--strip-dwarf" => self.strips_dwarf = true,
            "--strip-producers" => self.stripped_sections.push("producers"),
            "--strip-target-features" => self.stripped_sections.push("target_features"),
            "--remove-unused-module-elements" => {
                self.optimizes = true;
                self.set("unused-imports", "'remove'");
            }

            "-aimfs" | "--always-inline-max-function-size" => {
                let bytes = flag.size_in_bytes()?;
                self.set("threshold", bytes);
                self.set("toplevel-threshold", bytes);
            }
            "-fimfs" | "--flexible-inline-max-function-size" => {
                self.flexible_size = Some(flag.size_in_bytes()?);
            }
            "-imcbs" | "--inline-max-combined-binary-size" => {
                self.set("max-function-size", flag.number()?);
            }
            "-ifwl" | "--inline-functions-with-loops" => self.set("loop-penalty", 0),
            "-ocimfs" | "--one-caller-inline-max-function-size" => {
                flag.number()?;
                self.warn(
                    flag.name,
                    "`max-function-size` bounds what a caller grows to",
                );
            }
            "-pii" | "--partial-inlining-ifs" => {
                flag.number()?;
                self.warn(flag.name, "a call is inlined whole or not at all");
            }
            "--no-inline" | "--no-full-inline" => self.never.extend(flag.attached.map(glob)),
            "-pa" | "--pass-arg" => self.read_pass_argument(&flag.text()?),
            "-sp" | "--skip-pass" => match flag.text()?.as_str() {
                "inlining" | "inlining-optimizing" => self.never.push("*".to_owned()),
                _ => self.warn(flag.name, "none of wasm-opt's passes is run"),
            },

            name if passes::only_optimizes(name) => self.optimizes = true,
            name if passes::has_no_effect(name) => {}
            name => {
                return Err(Failure::WrongCall(format!(
                    "inline-opt, standing in for wasm-opt, cannot do `{name}`; remove it, or run Binaryen's wasm-opt for that step"
                )));
            }
        }
        Ok(())
    }

    /// Other arguments belong to passes that are refused, or that we don't run.
    fn read_pass_argument(&mut self, argument: &str) {
        if let Some(("no-inline" | "no-full-inline", pattern)) = argument.split_once('@') {
            self.never.push(glob(pattern));
        }
    }

    fn add_level(&mut self, optimize: u32, shrink: u32) {
        (self.optimizes, self.optimize_level, self.shrink_level) = (true, optimize, shrink);
    }

    fn set(&mut self, key: &'static str, value: impl ToString) {
        self.keys.insert(key, value.to_string());
    }

    fn warn(&mut self, flag: &str, why: &str) {
        let warning = format!("`{flag}` has no effect in inline-opt: {why}");
        self.warnings.push(warning);
    }
}

impl Flag<'_> {
    fn value(&mut self) -> Result<OsString, Failure> {
        let value = self.attached.map(OsString::from);
        let value = value.or_else(|| self.rest.next());
        value.ok_or_else(|| Failure::WrongCall(format!("`{}` needs a value", self.name)))
    }

    fn text(&mut self) -> Result<String, Failure> {
        Ok(self.value()?.to_string_lossy().into_owned())
    }

    fn number(&mut self) -> Result<u32, Failure> {
        match self.text()?.as_str() {
            // wasm-opt's way to say "no limit".
            "-1" => Ok(u32::MAX),
            text => text.parse().map_err(|_| {
                let name = self.name;
                Failure::WrongCall(format!("`{name}` needs a whole number, not `{text}`"))
            }),
        }
    }

    fn size_in_bytes(&mut self) -> Result<f64, Failure> {
        Ok(f64::from(self.number()?) * BYTES_PER_EXPRESSION)
    }
}

/// In wasm-opt's patterns only `*` is special.
fn glob(pattern: &str) -> String {
    Vec::from_iter(pattern.split('*').map(Glob::escape)).join("*")
}
