//! How the user wants a module verified.

use std::ffi::{OsStr, OsString};
use std::num::{NonZeroU32, NonZeroU64};
use std::path::{self, Path, PathBuf};

use tempfile::TempDir;

use crate::Failure;

/// The flags of a command that writes a module.
#[derive(Clone, Debug, clap::Args)]
#[command(mut_arg("min_reach", |arg| arg.requires("verify")))]
pub struct VerifyFlags {
    /// Run the module before and after; on a difference, find its cause and write no module
    #[arg(long)]
    verify: bool,
    #[command(flatten)]
    reach: ReachFlag,
}

#[derive(Clone, Debug, Default, clap::Args)]
pub struct ReachFlag {
    /// Exit with status 3 if verifying reaches less of the code
    #[arg(long, value_name = "PERCENT", value_parser = percentage, allow_negative_numbers = true)]
    min_reach: Option<f64>,
}

pub struct Check {
    pub min_reach: f64,
    /// Without one, calls are generated.
    pub workload: Option<Workload>,
}

/// A user's command, and a temporary folder in which it is given each module in turn. Both modules
/// get the same path, since a program may print it or copy it to its heap.
pub struct Workload {
    pub command: Vec<OsString>,
    wasm: PathBuf,
    _folder: TempDir,
}

impl VerifyFlags {
    pub fn check(&self) -> Result<Option<Check>, Failure> {
        let check = || Check::require_feature().map(|()| Check::new(&self.reach, None));
        self.verify.then(check).transpose()
    }
}

impl Check {
    pub fn new(reach: &ReachFlag, workload: Option<Workload>) -> Self {
        Self {
            min_reach: reach.min_reach.unwrap_or(0.0),
            workload,
        }
    }

    /// Fails in a build that can't verify.
    pub fn require_feature() -> Result<(), Failure> {
        const ABSENT: &str = "this program was built without its `verify` feature; install it with the default features";
        match cfg!(feature = "verify") {
            true => Ok(()),
            false => Err(Failure::WrongCall(ABSENT.to_owned())),
        }
    }
}

impl Workload {
    /// Makes the folder in `parent`. The module will be called `name`.
    pub fn new(command: Vec<OsString>, parent: &Path, name: &OsStr) -> Result<Self, Failure> {
        let mut builder = tempfile::Builder::new();
        builder.prefix("inline-opt-verify-");
        // An absolute path, since the command may change its working folder.
        let folder = path::absolute(parent).and_then(|parent| builder.tempdir_in(parent));
        let folder = folder.map_err(|error| {
            let parent = parent.display();
            Failure::Job(format!("cannot make a folder in {parent}: {error}"))
        })?;
        Ok(Self {
            command,
            wasm: folder.path().join(name),
            _folder: folder,
        })
    }

    /// A workload whose module has the file name of `original`. On Unix, the folder also has
    /// symlinks to the files next to `original`, such as its JavaScript glue.
    pub fn beside(command: Vec<OsString>, original: &Path) -> Result<Self, Failure> {
        let name = original.with_extension("wasm");
        let name = name.file_name().unwrap_or_default();
        let workload = Self::new(command, &std::env::temp_dir(), name)?;
        #[cfg(unix)]
        if crate::names_module(&workload.command)
            && let Ok(entries) =
                path::absolute(original.with_file_name(".")).and_then(std::fs::read_dir)
        {
            for entry in entries.flatten().filter(|it| it.file_name() != name) {
                let link = workload.wasm.with_file_name(entry.file_name());
                std::os::unix::fs::symlink(entry.path(), &link).map_err(|error| {
                    Failure::Job(format!("cannot write {}: {error}", link.display()))
                })?;
            }
        }
        Ok(workload)
    }

    /// What `{wasm}` stands for.
    pub fn wasm(&self) -> &Path {
        &self.wasm
    }
}

fn percentage(text: &str) -> Result<f64, &'static str> {
    let number = text.strip_suffix('%').unwrap_or(text).parse().ok();
    let number = number.filter(|it| (0.0..=100.0).contains(it));
    number.ok_or("give a number from 0 to 100")
}

/// How two modules that the user has given are compared.
#[derive(clap::Args)]
pub struct PairFlags {
    /// Call each export N times [default: as often as a few seconds allow]
    #[arg(long, value_name = "N")]
    pub calls: Option<NonZeroU32>,
    /// Stop each call after about N instructions
    #[arg(long, value_name = "N")]
    pub fuel: Option<NonZeroU64>,
    /// Picks the arguments
    #[arg(long, value_name = "N", default_value = "0")]
    pub seed: u64,
    /// Allow no liberty with the stack in linear memory, as `shadow-stack = "off"` promises
    #[arg(long)]
    pub exact_stack: bool,
    /// Let AFTER lack imports, as `unused-imports = "remove"` makes it
    #[arg(long)]
    pub allow_removed_imports: bool,
    /// Let AFTER lack exports, as `keep-exports` and `remove-exports` make it
    #[arg(long)]
    pub allow_removed_exports: bool,
    /// Let AFTER lack unused data and table entries [default: if BEFORE has relocations]
    #[arg(long)]
    pub allow_removed_data: bool,
    /// Let a Rust panic in AFTER trap at once, as `panics = "trap"` makes it
    #[arg(long)]
    pub allow_trapping_panics: bool,
}
