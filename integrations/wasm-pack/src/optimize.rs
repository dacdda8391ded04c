//! `wasm-pack-inline [PKG_DIR] [SETTINGS]`

use std::path::{Path, PathBuf};

use inline_opt_driver::{Console, Failure, Input, Written, nearest_manifest, sections};

use crate::folder::{self, CommonFlags};
use crate::project::Project;

#[derive(Debug, clap::Args)]
#[command(mut_arg("profile", |arg| arg.help("Use this profile's table of settings [default: release]")))]
pub(crate) struct Optimize {
    /// The folder that wasm-pack wrote
    #[arg(value_name = "PKG_DIR", default_value = "pkg")]
    folder: PathBuf,
    /// The crate's Cargo.toml [default: found from PKG_DIR or the current folder]
    #[arg(long, value_name = "PATH")]
    manifest_path: Option<PathBuf>,
    #[command(flatten)]
    common: CommonFlags,
}

impl Optimize {
    pub fn run(&self, console: &Console) -> Result<Vec<Written>, Failure> {
        self.common.check()?;
        let modules = folder::modules(&self.folder)?;
        let profile = self.common.settings.profile.as_deref().unwrap_or("release");
        let mut project = match &self.manifest_path {
            Some(manifest) => Project::new(manifest, profile)?,
            None => {
                let manifests = [&self.folder, Path::new(".")].map(nearest_manifest);
                Project::maker_of(&modules, manifests.into_iter().flatten(), profile)?
            }
        };
        let has_map = |it: (Input, _)| sections::has(&it.0.wasm, sections::MAP_URL_SECTION);
        project.has_source_map =
            (modules.iter()).any(|path| folder::original(path, &project).is_ok_and(has_map));
        let settings = project.settings(&self.common.settings, &self.common.output, console)?;
        let warn_of_lost_dwarf = |_: &Path, input: &mut Input| {
            let is_wanted = self.common.output.debug_out.is_some() && project.asks_for_dwarf();
            if is_wanted && !sections::has(&input.wasm, sections::DWARF_SECTION) {
                console.warning(&format!(
                    "{}: wasm-pack has dropped its DWARF; build with `wasm-pack-inline build`",
                    input.name
                ));
            }
        };
        folder::optimize(
            &modules,
            warn_of_lost_dwarf,
            &project,
            &settings,
            &self.common,
            console,
        )
    }
}
