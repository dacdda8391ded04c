//! `cargo xtask dist`: the files of a release, each tried as a user would get it.

pub mod archive;
mod notices;
mod programs;
pub mod trial;

use std::fs;
use std::path::Path;

use anyhow::Result;
use sha2::{Digest, Sha256};

use crate::{cargo, tools, web};

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
pub const LICENSES: [&str; 2] = ["LICENSE-APACHE", "LICENSE-MIT"];
/// Each is built by the package of its name.
pub const PROGRAMS: [&str; 3] = ["inline-opt", "cargo-inline-opt", "wasm-pack-inline"];

#[derive(clap::Args)]
pub struct Args {
    /// Leave out what is the same on every system: the npm package, the playground and the schema
    #[arg(long)]
    programs_only: bool,
    /// Pack debug builds of the programs, to try the packaging sooner
    #[arg(long)]
    debug: bool,
}

pub fn run(args: &Args) -> Result<()> {
    tools::provide_wasm_target()?;
    if !args.programs_only {
        web::provide_tools()?;
    }
    let sh = cargo::workspace_shell()?;
    let dist = cargo::target_path("dist")?;
    sh.remove_path(&dist)?;
    sh.create_dir(&dist)?;

    let archive = programs::pack(&dist, args.debug)?;
    let outside = tempfile::tempdir()?;
    trial::programs(&archive::unpack(&archive, outside.path())?)?;
    if !args.programs_only {
        add_web(&dist)?;
        sh.copy_file("docs/settings.schema.json", &dist)?;
    }
    // Last, so that a folder without it is known to be unfinished.
    let checksums = checksums(&dist)?;
    sh.write_file(dist.join("SHA256SUMS"), &checksums)?;
    println!("{}:\n{checksums}", dist.display());
    Ok(())
}

fn add_web(dist: &Path) -> Result<()> {
    let package = web::Package::build(&cargo::target_path("web/package")?)?;
    trial::npm_tarball(&package.pack(dist)?)?;
    let playground = dist.join("playground");
    package.build_playground(&playground)?;
    let name = format!("inline-opt-playground-{VERSION}");
    archive::pack(&playground, &name, dist).map(drop)
}

/// Of the files directly in `dir`, as `sha256sum --check` reads them.
fn checksums(dir: &Path) -> Result<String> {
    let mut lines = String::new();
    for path in xshell::Shell::new()?.read_dir(dir)? {
        if let Some(name) = path.file_name().filter(|_| path.is_file()) {
            let digest = Sha256::digest(fs::read(&path)?);
            lines += &format!("{digest:x}  {}\n", name.display());
        }
    }
    Ok(lines)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn checksums_are_those_of_sha256sum() {
        let dir = tempfile::tempdir().unwrap();
        fs::write(dir.path().join("a.tgz"), "abc").unwrap();
        fs::create_dir(dir.path().join("playground")).unwrap();
        assert_eq!(
            checksums(dir.path()).unwrap(),
            "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad  a.tgz\n"
        );
    }
}
