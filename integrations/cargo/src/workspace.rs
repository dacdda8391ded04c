//! Asks cargo about the workspace, and finds the members that the flags select.

use std::env;
use std::io;
use std::process::Command;

use cargo_metadata::{Metadata, MetadataCommand, Package};
use globset::Glob;
use inline_opt::Failure;

use crate::flags::CargoFlags;

/// The cargo that ran us, so that the toolchain stays the same.
pub(crate) fn cargo(subcommand: &str, flags: &CargoFlags) -> Command {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.arg(subcommand).args(flags.common_args());
    cargo
}

pub(crate) fn cannot_run_cargo(error: io::Error) -> Failure {
    Failure::Job(format!("cannot run cargo: {error}"))
}

pub(crate) fn metadata(flags: &CargoFlags) -> Result<Metadata, Failure> {
    let answer = cargo("metadata", flags)
        .args(["--format-version=1", "--no-deps", "--color=never"])
        .output()
        .map_err(cannot_run_cargo)?;
    if !answer.status.success() {
        // With no dependencies to resolve, the cause is a missing or malformed manifest.
        let complaint = String::from_utf8_lossy(&answer.stderr);
        let complaint = complaint.trim_start_matches("error: ").trim_end();
        return Err(Failure::WrongCall(complaint.to_owned()));
    }
    MetadataCommand::parse(String::from_utf8_lossy(&answer.stdout))
        .map_err(|error| Failure::Job(format!("cannot read cargo's metadata: {error}")))
}

/// The members that `cargo build` builds for their own sake.
pub(crate) fn selected<'a>(
    metadata: &'a Metadata,
    flags: &CargoFlags,
) -> Result<Vec<&'a Package>, Failure> {
    let mut members = metadata.workspace_packages();
    let named_in = |specs: &[String], member| specs.iter().any(|spec| matches(spec, member));
    if flags.workspace {
        members.retain(|member| !named_in(&flags.exclude, member));
        return Ok(members);
    }
    if flags.package.is_empty() {
        return Ok(metadata.workspace_default_packages());
    }
    let is_stranger = |spec: &&String| !members.iter().any(|member| matches(spec, member));
    if let Some(spec) = flags.package.iter().find(is_stranger) {
        let names: Vec<_> = members.iter().map(|member| member.name.as_str()).collect();
        return Err(Failure::WrongCall(format!(
            "`{spec}` is not a member of this workspace; the members are `{}`",
            names.join("`, `")
        )));
    }
    members.retain(|member| named_in(&flags.package, member));
    Ok(members)
}

/// Whether `spec` names `package`: as a glob, as `NAME@VERSION`, or by its whole id.
pub(crate) fn matches(spec: &str, package: &Package) -> bool {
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
