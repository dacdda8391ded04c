//! Builds the engine with cargo and wasm-bindgen, and the rest with the scripts in `integrations/web`.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use super::library::without_playground;
use crate::cargo::{self, WASM_TARGET};
use crate::projects::Build;

pub const CHECKED_IN_VIEWER: &str = "crates/driver/src/report/viewer.html";
/// Test projects.
const EXAMPLES: [&str; 3] = ["graph", "json", "markdown"];
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The npm package, unpacked.
pub struct Package {
    pub dir: PathBuf,
}

impl Package {
    /// Replaces the folder `dir`. Needs [`super::provide_tools`].
    pub fn build(dir: &Path) -> Result<Self> {
        let flags = [
            "--package=inline-opt-web",
            "--profile=npm",
            "--target",
            WASM_TARGET,
        ];
        let engine = (cargo::build(&flags)?.into_iter())
            .flat_map(|artifact| artifact.filenames)
            .find(|file| file.extension() == Some("wasm"))
            .context("cargo built no wasm for inline-opt-web")?;
        let sh = sources()?;
        cmd!(
            sh,
            "wasm-bindgen {engine} --target web --out-dir generated --out-name engine"
        )
        .args(["--omit-default-module-path", "--remove-producers-section"])
        // `package/engine.ts` takes a new instance after each call.
        .arg("--experimental-reset-state-function")
        .arg("--remove-name-section")
        .run()?;
        let library = without_playground(&sh.read_binary_file("generated/engine_bg.wasm")?)?;
        sh.write_file("generated/library.wasm", library)?;
        let dir = empty_folder(dir)?;
        run_script("build-package.ts", [dir.as_os_str(), VERSION.as_ref()])?;
        Ok(Self { dir })
    }

    /// Writes `inline-opt-VERSION.tgz` into the folder `dir`, and returns its path.
    pub fn pack(&self, dir: &Path) -> Result<PathBuf> {
        let sh = Shell::new()?;
        let dir = sh.create_dir(dir)?;
        sh.change_dir(&self.dir);
        let name = cmd!(sh, "npm pack --silent --pack-destination {dir}").read()?;
        Ok(dir.join(name))
    }

    /// Replaces the folder `dir` with a static site that runs the whole engine, as this package optimizes it.
    pub fn build_playground(&self, dir: &Path) -> Result<()> {
        let scratch = tempfile::tempdir()?;
        let mut args = vec![empty_folder(dir)?, self.dir.clone()];
        // All of them, as the tests build them: a selection would get other features, and another build.
        let projects = Build::OptZ.all_projects()?;
        for name in EXAMPLES {
            let project = projects.iter().find(|it| it.name == format!("{name}.z"));
            let copy = scratch.path().join(format!("{name}.wasm"));
            std::fs::copy(
                &project.context("an example is no test project")?.path,
                &copy,
            )?;
            args.push(copy);
        }
        run_script("build-playground.ts", args)
    }
}

pub fn build_viewer(file: &Path) -> Result<()> {
    run_script("build-viewer.ts", [file])
}

pub fn run_script(name: &str, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Result<()> {
    let sh = sources()?;
    Ok(cmd!(sh, "node scripts/{name} {args...}").run()?)
}

/// A shell in `integrations/web`, with its npm packages installed.
pub fn sources() -> Result<Shell> {
    let sh = cargo::workspace_shell()?;
    sh.change_dir("integrations/web");
    let lockfile = sh.read_file("package-lock.json")?;
    let installed = "node_modules/.installed-lockfile";
    if sh.read_file(installed).ok().as_ref() != Some(&lockfile) {
        cmd!(sh, "npm ci --ignore-scripts").ignore_stdout().run()?;
        sh.write_file(installed, lockfile)?;
    }
    Ok(sh)
}

/// Returns its absolute path.
fn empty_folder(dir: &Path) -> Result<PathBuf> {
    let sh = Shell::new()?;
    sh.remove_path(dir)?;
    Ok(sh.create_dir(dir)?)
}
