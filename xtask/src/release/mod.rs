//! `cargo xtask release VERSION`: from a clean tree to a tag, and on request to the registries.

pub mod package;
mod publish;
#[cfg(test)]
mod tests;
mod version;

use std::path::{self, PathBuf};

use anyhow::{Context, Result, ensure};
use cargo_metadata::semver::Version;
use xshell::{Shell, cmd};

use crate::{cargo, tools};

#[derive(clap::Args)]
pub struct Args {
    /// Such as 1.2.0, or 1.2.0-rc.1
    version: Version,
    /// Run every check, then put the versions back; commit, tag and publish nothing
    #[arg(long)]
    dry_run: bool,
    /// Then publish to crates.io and npm, and push to `origin`. For a tag at HEAD, do only that
    #[arg(long)]
    publish: bool,
    /// For `cargo xtask test`
    #[arg(long, value_name = "DIR")]
    spec: Option<PathBuf>,
    /// Likewise
    #[arg(long, value_name = "DIR")]
    corpus: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<()> {
    tools::provide_node()?;
    let sh = cargo::workspace_shell()?;
    let mut test_flags = Vec::new();
    for (flag, dir) in [("--spec", &args.spec), ("--corpus", &args.corpus)] {
        if let Some(dir) = dir {
            test_flags.extend([flag.into(), path::absolute(dir)?]);
        }
    }
    // In processes of their own, since the version is compiled into xtask.
    let dist = || cmd!(sh, "cargo xtask dist").run();
    let checks = || {
        cmd!(sh, "cargo xtask test {test_flags...}").run()?;
        cmd!(sh, "cargo xtask package").run()?;
        Ok(dist()?)
    };

    let release = Release::new(&sh, &args.version)?;
    if !(args.publish && release.is_tagged_at_head()) {
        release.prepare(args.dry_run, checks)?;
    } else if !args.dry_run {
        // What is in target/dist now may be of another commit.
        dist()?;
    }

    let steps = publish::steps(&args.version, &release.tag, &cargo::target_path("dist")?);
    let tag = &release.tag;
    match (args.dry_run, args.publish) {
        (false, true) => return publish::run(&sh, &steps),
        (false, false) => println!("Tagged {tag}. Nothing is published. `--publish` runs:"),
        (true, _) => println!("Dry run of {tag}: nothing is changed. `--publish` would run:"),
    }
    println!("{}", publish::listed(&steps));
    Ok(())
}

struct Release<'a> {
    sh: &'a Shell,
    version: &'a Version,
    tag: String,
}

impl<'a> Release<'a> {
    /// Checks the tree and the version.
    fn new(sh: &'a Shell, version: &'a Version) -> Result<Self> {
        ensure!(
            version.build.is_empty(),
            "npm drops `+{}` from a version; leave it out",
            version.build
        );
        let changes = cmd!(sh, "git status --porcelain --untracked-files=normal").read()?;
        ensure!(
            changes.is_empty(),
            "commit or remove these changes first:\n{changes}"
        );
        let branch = cmd!(sh, "git branch --show-current").read()?;
        ensure!(!branch.is_empty(), "HEAD is on no branch; switch to one");
        for (name, present) in version::of_members(sh)? {
            ensure!(
                *version >= present,
                "{name} is at {present} already; give that or a later version"
            );
        }
        let tag = format!("v{version}");
        Ok(Self { sh, version, tag })
    }

    fn is_tagged_at_head(&self) -> bool {
        let tag = &self.tag;
        let found = cmd!(self.sh, "git tag --points-at HEAD --list {tag}").read();
        found.is_ok_and(|found| found == *tag)
    }

    /// Sets the versions, runs `checks`, commits and tags. After a failure or a dry run, the
    /// versions are as they were.
    fn prepare(&self, dry_run: bool, checks: impl FnOnce() -> Result<()>) -> Result<()> {
        let (sh, tag, files) = (self.sh, &self.tag, version::FILES);
        ensure!(
            cmd!(sh, "git tag --list {tag}").read()?.is_empty(),
            "the tag {tag} exists; give a later version, or publish it from its commit with `--publish`"
        );
        // Not after an hour of checks.
        let identity = cmd!(sh, "git var GIT_COMMITTER_IDENT").read();
        identity.context("git can't commit: set its user.name and user.email")?;

        let outcome = version::set(sh, self.version)
            .and_then(|()| checks())
            .and_then(|()| if dry_run { Ok(()) } else { self.commit() });
        cmd!(sh, "git checkout --quiet HEAD -- {files...}").run()?;
        outcome
    }

    fn commit(&self) -> Result<()> {
        let (sh, tag, files) = (self.sh, &self.tag, version::FILES);
        let message = format!("Release {}", self.version);
        // A first release may find its version in place.
        cmd!(sh, "git commit --quiet --allow-empty --message {message}")
            .arg("--")
            .args(files)
            .run()?;
        Ok(cmd!(sh, "git tag --annotate --message {message} {tag}").run()?)
    }
}
