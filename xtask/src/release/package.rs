//! `cargo xtask package`: packages the crates, and installs the programs from source as users do.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use cargo_metadata::MetadataCommand;
use xshell::{Cmd, Shell, cmd};

use crate::dist::{LICENSES, PROGRAMS, VERSION, archive, trial};
use crate::{cargo, tools};

/// The repository's manifest has profiles and a packaged crate has none. With these they agree, so
/// the dependencies are built once, and as cheaply as can be.
const PROFILE: &str = "[profile.dev]\nopt-level = 0\ndebug = false\nincremental = false
[profile.dev.package.'*']\ndebug-assertions = false\noverflow-checks = false
";

pub fn run() -> Result<()> {
    tools::provide_wasm_target()?;
    let crates = package()?;
    try_crates(&crates)?;
    try_git_url()?;
    for (_, file) in crates {
        println!("{}", file.display());
    }
    Ok(())
}

/// Returns the name and the file of each crate that is for crates.io.
fn package() -> Result<Vec<(String, PathBuf)>> {
    let metadata = MetadataCommand::new()
        .current_dir(cargo::workspace_root())
        .no_deps()
        .exec()?;
    let public = metadata.packages.iter().filter(|it| it.publish.is_none());
    let names: Vec<_> = public.map(|it| it.name.to_string()).collect();
    let selection = names.iter().flat_map(|name| ["--package", name]);
    let sh = cargo::workspace_shell()?;
    // Installing them is the verification.
    cmd!(sh, "cargo package --locked --allow-dirty --no-verify")
        .args(selection)
        .run()?;
    let dir = cargo::target_path("package")?;
    let with_file = |name: String| (name.clone(), dir.join(format!("{name}-{VERSION}.crate")));
    Ok(names.into_iter().map(with_file).collect())
}

fn try_crates(crates: &[(String, PathBuf)]) -> Result<()> {
    let installer = Installer::new()?;
    let sh = &installer.sh;
    // They stand in for the releases on crates.io, which don't exist yet.
    let mut patches = "[patch.crates-io]\n".to_owned();
    for (name, file) in crates {
        let folder = archive::unpack(file, &sh.current_dir())?;
        for license in LICENSES {
            let expected = sh.read_file(cargo::workspace_root().join(license))?;
            ensure!(
                sh.read_file(folder.join(license)).ok() == Some(expected),
                "the crate {name} lacks {license}: link it into the crate's folder"
            );
        }
        patches += &format!("{name}.path = '{name}-{VERSION}'\n");
    }
    // Cargo takes a path in a configuration file from the folder above that file's.
    let patches_file = ".cargo/patches.toml";
    sh.write_file(patches_file, patches)?;
    for program in PROGRAMS {
        let folder = format!("{program}-{VERSION}");
        installer
            .command()?
            .args(["--config", patches_file, "--path", &folder])
            .run()?;
    }
    installer.try_programs()
}

fn try_git_url() -> Result<()> {
    let repository = cargo::target_path("install-trial/repository")?;
    commit_working_tree_to(&repository)?;
    let installer = Installer::new()?;
    let url = format!("file://{}", repository.display());
    let command = installer.command()?.args(["--git", &url]);
    command.args(PROGRAMS).run()?;
    installer.try_programs()
}

/// The checkout's own history won't do: a release is tried before it is committed.
fn commit_working_tree_to(repository: &Path) -> Result<()> {
    let sh = cargo::workspace_shell()?;
    sh.remove_path(repository)?;
    cmd!(sh, "git init --quiet --bare {repository}").run()?;
    let git = || cmd!(sh, "git --git-dir {repository} --work-tree .");
    git().args(["add", "--all"]).run()?;
    git()
        .args(["-c", "user.name=xtask", "-c", "user.email="])
        .args(["commit", "--quiet", "--no-verify", "--no-gpg-sign"])
        .args(["--message", "The working tree"])
        .run()?;
    Ok(())
}

/// Installs into a temporary folder.
struct Installer {
    sh: Shell,
    root: tempfile::TempDir,
}

impl Installer {
    fn new() -> Result<Self> {
        let (sh, root) = (Shell::new()?, tempfile::tempdir()?);
        sh.change_dir(root.path());
        sh.write_file("profile.toml", PROFILE)?;
        Ok(Self { sh, root })
    }

    fn command(&self) -> Result<Cmd<'_>> {
        let target_dir = cargo::target_path("install-trial")?;
        let install = cmd!(self.sh, "cargo install --debug --locked --root .");
        Ok(install
            .args(["--config", "profile.toml", "--target-dir"])
            .arg(target_dir))
    }

    fn try_programs(&self) -> Result<()> {
        trial::programs(&self.root.path().join("bin"))
    }
}
