//! Starts cargo with us as the runner, and optimizes each module that it calls back with.

use std::ffi::OsString;
use std::path::{self, Path, PathBuf};
use std::{env, mem};

use inline_opt_config::Settings;
use inline_opt_driver::{
    Console, Failure, Input, OutputFlags, Role, VerifyFlags, shortened, shown,
};
use serde::{Deserialize, Serialize};

use super::hook::{self, Called, Hook, cannot_prepare};
use super::{Errand, bindgen_test, runner};
use crate::bindgen;
use crate::build::{Module, cargo_command};
use crate::destination::destination;
use crate::optimize::Task;
use crate::plan::Plan;
use crate::source::Source;

/// The flags of both commands.
#[derive(Clone, Debug, clap::Args)]
pub(super) struct Launch {
    #[command(flatten)]
    output: OutputFlags,
    #[command(flatten)]
    verify: VerifyFlags,
    #[command(flatten)]
    source: Source,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum Purpose {
    Run,
    Test,
}

/// What the callback needs to come to the same plan.
#[derive(Serialize, Deserialize)]
pub(super) struct Call {
    pub purpose: Purpose,
    /// The command line after `run` or `test`.
    pub args: Vec<OsString>,
    here: OsString,
    target: String,
    runner: Vec<OsString>,
    /// Empty for tests.
    shipped: Vec<Shipped>,
}

/// A module as `build` makes it. Where a profile steers the compiler, that is not the one that
/// `cargo run` hands over.
#[derive(Serialize, Deserialize)]
struct Shipped {
    package: String,
    is_example: bool,
    path: OsString,
    pgo: Option<OsString>,
    /// See [`Settings::built_from_rust`].
    is_rust_build: bool,
}

impl Shipped {
    fn of(module: Module<'_>) -> Self {
        Self {
            package: module.member.package.id.repr,
            is_example: module.is_example,
            path: module.path.into(),
            pgo: module.member.settings.pgo.map(Into::into),
            is_rust_build: module.member.settings.built_from_rust,
        }
    }

    fn stands_for(&self, module: &Module<'_>) -> bool {
        self.package == module.member.package.id.repr
            && self.is_example == module.is_example
            && Path::new(&self.path).file_name() == module.path.file_name()
    }
}

impl Launch {
    /// `args` end cargo's command line.
    pub fn start(
        &self,
        purpose: Purpose,
        args: impl Iterator<Item = OsString>,
    ) -> Result<(), Failure> {
        let console = &Console::TERMINAL;
        self.verify.check()?;
        let plan = self.plan(purpose, console)?;
        self.output.check_warnings(console, "nothing was run")?;
        let [target] = &plan.targets[..] else {
            return Err(Failure::WrongCall("give one `--target` to run".to_owned()));
        };
        let here = env::current_dir().unwrap_or_default();
        let runner = runner::find(&plan.workspace, target, &here);
        let (subcommand, shipped) = match purpose {
            Purpose::Run if runner.is_empty() => return Err(runner::missing(target)),
            Purpose::Run => {
                let modules = self.source.build(&plan, console)?;
                ("run", modules.into_iter().map(Shipped::of).collect())
            }
            Purpose::Test => ("test", Vec::new()),
        };
        let own_args = env::args_os().skip(1).skip_while(|it| it != subcommand);
        let call = Call {
            purpose,
            args: own_args.skip(1).collect(),
            here: here.into(),
            target: target.clone(),
            runner,
            shipped,
        };
        let mut cargo = cargo_command(subcommand, &plan, &self.source.cargo, target, None);
        cargo
            .args(self.source.run.quiet.then_some("--quiet"))
            .args(args);
        let hook = Hook::new(&[hook::RUNNER])?;
        let variables = vec![(runner::variable(target), hook::RUNNER.into())];
        hook.attach(&mut cargo, variables, &Errand::Module(call))?;
        let ended = cargo.status();
        hook::conclude(&cargo, ended)
    }

    /// In the callback, whose first argument is the module.
    pub fn run_module(&self, call: &Call, called: &Called<'_>) -> Result<(), Failure> {
        let console = &Console::TERMINAL;
        let Some((built, args)) = called.args.split_first() else {
            return Err(Failure::Job("cargo gave the runner no module".to_owned()));
        };
        // Cargo runs a test in its package's folder, and the flags count from the user's.
        let (built, folder) = (absolute(built.as_ref())?, absolute(".".as_ref())?);
        env::set_current_dir(&call.here).map_err(cannot_prepare)?;
        let mut plan = None;
        // Its warnings have been shown.
        Console::silently(|console| {
            plan = Some(self.plan(call.purpose, console)?);
            Ok(Vec::new())
        })?;
        let plan = &plan.expect("planning has succeeded");
        let module = &module(plan, call, built)?;

        let mut path = destination(plan, module, None);
        let mut output = self.output.clone();
        if call.purpose == Purpose::Test {
            let name = PathBuf::from(module.path.file_name().unwrap_or_default());
            path = match module.path.parent().is_some_and(|it| it.ends_with("deps")) {
                true => path.with_file_name("deps").join(&name),
                // The documentation's tests all have one name, and run at once.
                false => called.scratch()?.join(&name),
            };
            // Cargo hands over the modules one by one, so each counts as one of several.
            output = output.for_one_of(&name, &[name.clone(), PathBuf::new()]);
        }
        let task = Task {
            source: &self.source,
            verify: &self.verify,
            output,
            path: &path,
            report: None,
        };
        let mut files = self.source.files(plan)?;
        files.add(Role::Built, &module.path)?;
        files.add(Role::Output, &path)?;
        let runner = |words: &[OsString], module: &Path| {
            let mut command = called.command(&words[0]);
            command
                .args(&words[1..])
                .arg(module)
                .args(args)
                .current_dir(&folder);
            command
        };

        let mut input = Input::read(shortened(&module.path))?;
        let bindgen_runner = bindgen_test::runner(&call.runner)
            .filter(|_| call.purpose == Purpose::Test && bindgen::is_needed(&input.wasm));
        if let Some(words) = bindgen_runner {
            return bindgen_test::run(
                || runner(&words, &module.path),
                |wasm| {
                    let linked = mem::replace(&mut input.wasm, wasm);
                    input.attach_relocations(&linked);
                    Ok(task
                        .write(plan, module, &input, None, &mut files, console)?
                        .path)
                },
            );
        }
        if call.runner.is_empty() {
            return Err(runner::missing(&call.target));
        }
        let written = task.run(plan, module, &mut files, console)?;
        hook::hand_over(&mut runner(&call.runner, &absolute(&written.path)?))
    }

    fn plan(&self, purpose: Purpose, console: &Console) -> Result<Plan, Failure> {
        let mut source = self.source.clone();
        if purpose == Purpose::Test && !source.cargo.release {
            source.settings.profile.get_or_insert("test".to_owned());
        }
        source.plan_to_write(&self.output, console)
    }
}

/// The module to optimize for the one at `path`, with the settings of the package that cargo says
/// it runs.
fn module<'a>(plan: &Plan, call: &'a Call, path: PathBuf) -> Result<Module<'a>, Failure> {
    let folder = env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default();
    let package = plan
        .workspace
        .package_of(&Path::new(&folder).join("Cargo.toml"));
    let mut members = plan.members.iter();
    let member = members.find(|it| package.is_some_and(|package| package.id == it.package.id));
    let member = member
        .cloned()
        .ok_or_else(|| Failure::Job(format!("{} is of no selected package", shown(&path))))?;
    let mut module = Module {
        member,
        target: &call.target,
        unit: None,
        is_example: path.parent().is_some_and(|it| it.ends_with("examples")),
        path,
    };
    if call.purpose == Purpose::Test {
        fit_to_tests(&mut module.member.settings);
    } else if let Some(shipped) = call.shipped.iter().find(|it| it.stands_for(&module)) {
        module.path = shipped.path.clone().into();
        module.member.settings.pgo = shipped.pgo.clone().map(Into::into);
        module.member.settings.built_from_rust = shipped.is_rust_build;
    }
    Ok(module)
}

/// Lifts the settings that describe the shipped module. A test module has other exports, a harness
/// that no host would take, and code that no profile has counted.
fn fit_to_tests(settings: &mut Settings) {
    settings.keep_exports.clear();
    settings.remove_exports.clear();
    (settings.host, settings.pgo) = (None, None);
    (settings.max_size, settings.max_gzip, settings.max_brotli) = Default::default();
    (settings.max_functions, settings.max_params) = (None, None);
    (settings.max_total_locals, settings.max_data_segments) = (None, None);
}

fn absolute(path: &Path) -> Result<PathBuf, Failure> {
    path::absolute(path)
        .map_err(|error| Failure::Job(format!("cannot find {}: {error}", shown(path))))
}
