//! What goes with a module that is written: its debug file, its source map, and the rule on warnings.

use std::path::{Path, PathBuf};

use inline_opt_config::{Config, DebugInfo, Settings};

use crate::output::is_stdout;
use crate::{
    Console, Failure, Files, Input, Output, Role, SourceMap, create_folder_of, report_path,
};

/// The flags of every command that writes an optimized module.
#[derive(Clone, Debug, Default, clap::Args)]
#[non_exhaustive]
pub struct OutputFlags {
    /// Move the names and DWARF to FILE, for `inline-opt symbolize`; several modules add their names to it
    #[arg(long, value_name = "FILE")]
    pub debug_out: Option<PathBuf>,
    /// Fail, and write no module, if there is a warning
    #[arg(long)]
    deny_warnings: bool,
}

/// The default writes the module alone.
#[derive(Debug, Default)]
pub struct Extras {
    flags: OutputFlags,
    debug_file: Option<Output>,
    pub map: SourceMap,
}

/// The bytes of one run's files.
pub(crate) struct Product {
    pub wasm: Vec<u8>,
    pub debug_file: Option<Vec<u8>>,
    pub map: Option<Vec<u8>>,
}

impl OutputFlags {
    /// The layer beneath the user's settings.
    pub fn defaults(&self) -> Config {
        let mut config = Config::default();
        if self.debug_out.is_some() {
            let added = config.add_file("--debug-out", "names = 'strip'\ndebug = 'strip'");
            added.expect("known keys");
        }
        config
    }

    /// Whether the input's DWARF goes to the output or to the debug file.
    pub fn wants_dwarf(&self, settings: &Settings) -> bool {
        settings.debug == DebugInfo::Keep || self.debug_out.is_some()
    }

    /// For `module`, one of `all`: its debug file has a name of its own.
    pub fn for_one_of(&self, module: &Path, all: &[PathBuf]) -> Self {
        Self {
            debug_out: (self.debug_out.as_ref()).map(|path| report_path(path, module, all)),
            ..*self
        }
    }

    /// Fails if warnings are denied, and there has been one. `spared` is what is then not done.
    pub fn check_warnings(&self, console: &Console, spared: &str) -> Result<(), Failure> {
        match self.deny_warnings && console.has_warned() {
            true => Err(Failure::Job(format!("{spared}, as `--deny-warnings` asks"))),
            false => Ok(()),
        }
    }

    /// For `input`, which is to be written to `to`. Adds the further files to `files`.
    ///
    /// `from` is the file that it was read from, or `None` if a tool has moved its code since.
    pub fn extras(
        &self,
        files: &mut Files,
        input: &Input,
        from: Option<&Path>,
        to: &Path,
        settings: &Settings,
    ) -> Result<Extras, Failure> {
        let mut extras = self.extras_without_map(files)?;
        let mapped = match settings.debug {
            DebugInfo::Keep => Some(to),
            _ => self.debug_out.as_deref(),
        };
        extras.map = match from {
            Some(from) => {
                SourceMap::find(files, input, from, mapped.unwrap_or(to), mapped.is_some())?
            }
            None => SourceMap::unavailable("wasm-bindgen has moved the code that it describes"),
        };
        Ok(extras)
    }

    pub(crate) fn extras_without_map(&self, files: &mut Files) -> Result<Extras, Failure> {
        let open = |path: &Path| {
            if is_stdout(path) {
                return Err(Failure::WrongCall("`--debug-out` takes a file".to_owned()));
            }
            files.add(Role::DebugFile, path)?;
            create_folder_of(path)?;
            Output::new(path)
        };
        Ok(Extras {
            debug_file: self.debug_out.as_deref().map(open).transpose()?,
            flags: self.clone(),
            map: SourceMap::default(),
        })
    }
}

impl Extras {
    pub(crate) fn flags(&self) -> &OutputFlags {
        &self.flags
    }

    pub(crate) fn debug_file(&self) -> Option<&Output> {
        self.debug_file.as_ref()
    }

    /// Each file of `product` with its bytes, the module last.
    pub(crate) fn files<'a>(
        &'a self,
        module: &'a Output,
        product: &'a Product,
    ) -> impl Iterator<Item = (&'a Output, &'a [u8])> {
        let debug_file = self.debug_file().zip(product.debug_file.as_deref());
        let map = self.map.output().zip(product.map.as_deref());
        (debug_file.into_iter().chain(map)).chain([(module, &*product.wasm)])
    }
}
