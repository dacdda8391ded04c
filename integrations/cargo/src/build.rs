//! Runs `cargo build`, and collects the modules that it makes.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use cargo_metadata::{Artifact, Message, Target};
use inline_opt_driver::compiler::Overrides;
use inline_opt_driver::{
    Console, Failure, Finished, RunFlags, Workspace, build_script, cannot_run_cargo, cargo,
    relocations,
};

use crate::flags::CargoFlags;
use crate::plan::{Member, Plan};

/// The targets whose standard library holds no C.
const PURE_RUST_TARGETS: [&str; 2] = ["wasm32-unknown-unknown", "wasm32v1-none"];

/// A `.wasm` file of a selected member. The file is cargo's: read it, never write it.
pub(crate) struct Module<'a> {
    /// With what this build has shown added to its settings.
    pub member: Member,
    pub target: &'a str,
    pub path: PathBuf,
    pub is_example: bool,
    /// The library, binary or example that it is. A runner is not told.
    pub unit: Option<Target>,
}

pub(crate) fn build<'a>(
    plan: &'a Plan,
    targets: &'a [String],
    flags: &CargoFlags,
    overrides: Option<&Overrides<'_>>,
    run: &RunFlags,
    console: &Console,
) -> Result<Vec<Module<'a>>, Failure> {
    let mut modules = Vec::new();
    // One build for each target, because cargo's messages don't say which one an artifact is for.
    for target in targets {
        let mut command = cargo_command("build", plan, flags, target, overrides);
        command.arg("--message-format=json-render-diagnostics");
        command.args(run.quiet.then_some("--quiet"));
        command.args(run.timings.then_some("--timings"));
        let finished = console.run(&mut command).map_err(cannot_run_cargo)?;
        let (artifacts, links_libraries) = artifacts(&finished, console)?;
        if !finished.succeeded {
            return Err(why_it_failed(plan, target, &finished));
        }
        for artifact in artifacts {
            if artifact.target.is_cdylib() && !flags.selects_library() {
                continue;
            }
            // A dependency can be a cdylib too.
            let is_its = |member: &&Member| member.package.id == artifact.package_id;
            let Some(member) = plan.members.iter().find(is_its) else {
                continue;
            };
            let mut member = member.clone();
            if !links_libraries && PURE_RUST_TARGETS.contains(&target.as_str()) {
                member.config.note_rust_build();
                member.settings = member.config.settings(Some(&plan.profile));
            }
            let files = artifact.filenames.iter();
            let files = files.filter(|path| path.extension() == Some("wasm"));
            modules.extend(files.map(|path| Module {
                member: member.clone(),
                target,
                path: path.into(),
                is_example: artifact.target.is_example(),
                unit: Some(artifact.target.clone()),
            }));
        }
    }
    // Cargo reports them in the order in which they happen to finish.
    modules.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(modules)
}

/// `subcommand` is `build`, or another that builds.
pub(crate) fn cargo_command(
    subcommand: &str,
    plan: &Plan,
    flags: &CargoFlags,
    target: &str,
    overrides: Option<&Overrides<'_>>,
) -> Command {
    let profile = &plan.profile;
    let mut command = cargo(subcommand);
    command
        .args(flags.common_args())
        .args(flags.build_args())
        .args(["--profile", profile, "--target", target]);
    build_script::shield(&mut command);
    let mut target_dir = plan.target_dir.clone();
    for keep_names in plan.members.iter().flat_map(|it| &it.override_of_strip) {
        command.args(["--config", keep_names]);
        target_dir = Workspace::folder_for_override(&plan.target_dir);
    }
    let wants_relocations =
        |it: &Member| relocations::are_wanted(&plan.workspace, &it.settings, target);
    if plan.members.iter().any(wants_relocations) {
        relocations::request(&mut command, &plan.workspace, target);
        target_dir = Workspace::folder_for_override(&plan.target_dir);
    }
    if let Some(overrides) = overrides {
        overrides.apply(&mut command);
        target_dir = overrides.target_dir();
    }
    command.arg("--target-dir").arg(target_dir);
    command
}

/// Also tells whether a build script links a library, which may be in another language.
fn artifacts(cargo: &Finished, console: &Console) -> Result<(Vec<Artifact>, bool), Failure> {
    let (mut artifacts, mut links_libraries) = (Vec::new(), false);
    for message in Message::parse_stream(&*cargo.stdout) {
        match message.map_err(cannot_run_cargo)? {
            Message::CompilerArtifact(artifact) => artifacts.push(artifact),
            Message::BuildScriptExecuted(script) => {
                links_libraries |=
                    !(script.linked_libs.is_empty() && script.linked_paths.is_empty());
            }
            // What a procedural macro prints.
            Message::TextLine(text) => console.line(&text),
            _ => {}
        }
    }
    Ok((artifacts, links_libraries))
}

fn why_it_failed(plan: &Plan, target: &str, cargo: &Finished) -> Failure {
    if !plan.workspace.declares(&plan.profile) {
        Workspace::no_such_profile(&plan.profile)
    } else if lacks_standard_library(target) {
        Failure::Job(format!(
            "the target {target} is not installed; add it with `rustup target add {target}`"
        ))
    } else {
        cargo.failure("`cargo build` failed, so nothing was optimized")
    }
}

fn lacks_standard_library(target: &str) -> bool {
    let answer = Command::new(env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()))
        .args(["--print", "target-libdir", "--target", target])
        .output();
    answer.is_ok_and(|answer| {
        let folder = String::from_utf8_lossy(&answer.stdout);
        answer.status.success() && !Path::new(folder.trim_end()).is_dir()
    })
}
