//! Finds the members of the workspace that the flags select.

use cargo_metadata::{Metadata, Package};
use inline_opt_driver::{Failure, matches};

use crate::flags::CargoFlags;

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
        return Err(no_such_member(metadata, spec));
    }
    members.retain(|member| named_in(&flags.package, member));
    Ok(members)
}

pub(crate) fn only<'a>(metadata: &'a Metadata, spec: &str) -> Result<&'a Package, Failure> {
    let mut members = metadata.workspace_packages();
    members.retain(|member| matches(spec, member));
    match members.as_slice() {
        [member] => Ok(member),
        [] => Err(no_such_member(metadata, spec)),
        _ => Err(Failure::WrongCall(format!(
            "`{spec}` matches several members; name one"
        ))),
    }
}

fn no_such_member(metadata: &Metadata, spec: &str) -> Failure {
    let members = metadata.workspace_packages();
    let names: Vec<_> = members.iter().map(|member| member.name.as_str()).collect();
    Failure::WrongCall(format!(
        "`{spec}` is not a member of this workspace; the members are `{}`",
        names.join("`, `")
    ))
}
