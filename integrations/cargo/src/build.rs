//! Runs `cargo build`, and collects the modules that it makes.

use std::env;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use cargo_metadata::{Artifact, Message};
use inline_opt::{Failure, terminal};

use crate::flags::CargoFlags;
use crate::plan::{Member, Plan};
use crate::workspace::{cannot_run_cargo, cargo};

/// A `.wasm` file of a selected member. The file is cargo's: read it, never write it.
pub(crate) struct Module<'a> {
    pub member: &'a Member,
    pub target: &'a str,
    pub path: PathBuf,
    pub is_example: bool,
}

pub(crate) fn build<'a>(
    plan: &'a Plan,
    flags: &CargoFlags,
    quiet: bool,
) -> Result<Vec<Module<'a>>, Failure> {
    let mut modules = Vec::new();
    // One build for each target, because cargo's messages don't say which one an artifact is for.
    for target in &plan.targets {
        let mut command = build_command(plan, flags, target);
        command.args(quiet.then_some("--quiet"));
        let artifacts = run(command)?.ok_or_else(|| why_it_failed(plan, target))?;
        for artifact in artifacts {
            if artifact.target.is_cdylib() && !flags.selects_library() {
                continue;
            }
            // A dependency can be a cdylib too.
            let is_its = |member: &&Member| member.package.id == artifact.package_id;
            let Some(member) = plan.members.iter().find(is_its) else {
                continue;
            };
            let files = artifact.filenames.iter();
            let files = files.filter(|path| path.extension() == Some("wasm"));
            modules.extend(files.map(|path| Module {
                member,
                target,
                path: path.into(),
                is_example: artifact.target.is_example(),
            }));
        }
    }
    // Cargo reports them in the order in which they happen to finish.
    modules.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(modules)
}

fn build_command(plan: &Plan, flags: &CargoFlags, target: &str) -> Command {
    let profile = &plan.profile;
    let mut command = cargo("build", flags);
    command
        .args(flags.build_args())
        .args(["--profile", profile, "--target", target])
        .arg("--message-format=json-render-diagnostics");
    let mut target_dir = flags.target_dir.clone();
    for spec in plan.members.iter().flat_map(|member| &member.stripped_as) {
        let keep_names = format!("profile.{profile}.package.{spec:?}.strip='debuginfo'");
        command.args(["--config", &keep_names]);
        // In cargo's usual folder, this build would replace the stripped module with one that isn't.
        target_dir = Some(plan.target_dir.join("inline-opt").join("build"));
    }
    if let Some(target_dir) = target_dir {
        command.arg("--target-dir").arg(target_dir);
    }
    command
}

/// `None` if the build failed; cargo has then said why.
fn run(mut command: Command) -> Result<Option<Vec<Artifact>>, Failure> {
    let child = command.stdout(Stdio::piped()).spawn();
    let mut child = child.map_err(cannot_run_cargo)?;
    let messages = child.stdout.take().expect("stdout was piped");
    let messages: Result<Vec<_>, _> = Message::parse_stream(BufReader::new(messages)).collect();
    let status = child.wait().map_err(cannot_run_cargo)?;
    let mut artifacts = Vec::new();
    for message in messages.map_err(cannot_run_cargo)? {
        match message {
            Message::CompilerArtifact(artifact) => artifacts.push(artifact),
            // What a procedural macro prints.
            Message::TextLine(text) => terminal::line(&text),
            _ => {}
        }
    }
    Ok(status.success().then_some(artifacts))
}

fn why_it_failed(plan: &Plan, target: &str) -> Failure {
    if !plan.profile_is_declared {
        let profile = &plan.profile;
        Failure::WrongCall(format!(
            "cargo has no profile `{profile}`; declare it with `[profile.{profile}]` and `inherits = \"release\"`"
        ))
    } else if lacks_standard_library(target) {
        Failure::Job(format!(
            "the target {target} is not installed; add it with `rustup target add {target}`"
        ))
    } else {
        Failure::Job("`cargo build` failed, so nothing was optimized".to_owned())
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
