//! The steps of a release that can't be undone.

use std::path::Path;

use anyhow::{Context, Result};
use cargo_metadata::semver::Version;
use xshell::Shell;

/// A program and its arguments.
pub type Step = Vec<String>;

pub fn steps(version: &Version, tag: &str, dist: &Path) -> Vec<Step> {
    let tarball = dist.join(format!("inline-opt-{version}.tgz"));
    let tarball = &tarball.display().to_string();
    let channel = if version.pre.is_empty() {
        "latest"
    } else {
        "next"
    };
    let steps: [&[&str]; 5] = [
        // The rehearsals find a missing login or a branch that is behind while nothing is public.
        &[
            "git",
            "push",
            "--dry-run",
            "--atomic",
            "origin",
            "HEAD",
            tag,
        ],
        &["npm", "whoami"],
        &["cargo", "publish", "--workspace", "--locked"],
        &["npm", "publish", tarball, "--tag", channel],
        &["git", "push", "--atomic", "origin", "HEAD", tag],
    ];
    let owned = |step: &[&str]| step.iter().map(|&word| word.to_owned()).collect();
    steps.map(owned).into()
}

pub fn run(sh: &Shell, steps: &[Step]) -> Result<()> {
    for (done, step) in steps.iter().enumerate() {
        // Unlike xshell, this leaves stdin to a program that asks for a one-time password.
        let mut command = std::process::Command::from(sh.cmd(&step[0]).args(&step[1..]));
        let succeeded = command.status().is_ok_and(|status| status.success());
        succeeded.then_some(()).with_context(|| {
            let left = listed(&steps[done..]);
            format!("publishing stopped at the first of these steps, which are left to do:\n{left}")
        })?;
    }
    Ok(())
}

pub fn listed(steps: &[Step]) -> String {
    let lines = steps.iter().map(|step| format!("  {}", step.join(" ")));
    lines.collect::<Vec<_>>().join("\n")
}
