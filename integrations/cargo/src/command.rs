//! `cargo inline-opt [CARGO BUILD FLAGS] [SETTINGS] [--out-dir DIR] [--report FILE]`

use std::path::{Path, PathBuf};
use std::time::Instant;
use std::{env, fs};

use clap::Parser;
use inline_opt::{
    Failure, Input, Output, ReportFile, RunFlags, SettingsFlags, Summary, optimize, terminal,
};

use crate::build::{Module, build};
use crate::destination::{destinations, report_path};
use crate::flags::CargoFlags;
use crate::paths::{shortened, shown};
use crate::plan::{Member, Plan};
use crate::strip::{NAME_SECTION, TOOL_SECTIONS, without_sections};

/// Builds a package's WebAssembly, and optimizes it with the settings in its Cargo.toml.
#[derive(Debug, Parser)]
#[command(
    name = "cargo-inline-opt",
    bin_name = "cargo inline-opt",
    version,
    mut_arg("profile", |arg| arg.help("Build with this cargo profile, and use its table of settings")),
    after_help = "Exit status: 0 done, 1 the job failed, 2 wrong call or wrong settings."
)]
pub struct Command {
    /// Write the modules here [default: target/inline-opt/TRIPLE/PROFILE]
    #[arg(long, value_name = "DIR")]
    out_dir: Option<PathBuf>,
    /// List every decision in FILE, which ends in .txt or .json; several modules add their names to it
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    #[command(flatten)]
    run: RunFlags,
    #[command(flatten)]
    settings: SettingsFlags,
    #[command(flatten)]
    cargo: CargoFlags,
}

impl Command {
    /// Parses this process's arguments, and exits if they are wrong.
    pub fn from_process() -> Self {
        let mut args: Vec<_> = env::args_os().collect();
        // Cargo repeats the subcommand's name; someone who runs the binary itself doesn't.
        if args.get(1).is_some_and(|first| first == "inline-opt") {
            args.remove(1);
        }
        Self::parse_from(args)
    }

    /// Builds and optimizes. Returns the modules written.
    pub fn run(&self) -> Result<Vec<PathBuf>, Failure> {
        if let Some(report) = &self.report {
            ReportFile::check_name(report)?;
        }
        let plan = Plan::new(&self.cargo, &self.settings)?;
        let modules = build(&plan, &self.cargo, self.run.quiet)?;
        self.check_for_modules(&plan, &modules)?;
        let paths = destinations(&plan, &modules, self.out_dir.as_deref())?;
        // One bad module doesn't hold up the others. The last failure is the caller's to show.
        let mut last_failure: Option<Failure> = None;
        for (module, path) in modules.iter().zip(&paths) {
            let report = self.report.as_ref().map(|it| report_path(it, path, &paths));
            if let Err(failure) = self.optimize_module(module, path, report.as_deref())
                && let Some(earlier) = last_failure.replace(add_remedy(failure, module))
            {
                terminal::error(&earlier.to_string());
            }
        }
        last_failure.map_or(Ok(paths), Err)
    }

    fn check_for_modules(&self, plan: &Plan, modules: &[Module<'_>]) -> Result<(), Failure> {
        let has_module = |member: &&Member| {
            let id = &member.package.id;
            modules.iter().any(|module| module.member.package.id == *id)
        };
        let without = plan.members.iter().filter(|member| !has_module(member));
        let names: Vec<_> = without.map(|member| member.package.name.as_str()).collect();
        let message = format!(
            "cargo built no .wasm file for `{}`; add `crate-type = [\"cdylib\"]` under `[lib]` in Cargo.toml, or select a binary or an example",
            names.join("`, `")
        );
        if modules.is_empty() {
            return Err(Failure::Job(message));
        }
        // Plain libraries are usual in a workspace, but nobody asks for one by name.
        if !names.is_empty() && !self.cargo.package.is_empty() {
            terminal::warning(&message);
        }
        Ok(())
    }

    fn optimize_module(
        &self,
        module: &Module<'_>,
        path: &Path,
        report_path: Option<&Path>,
    ) -> Result<(), Failure> {
        let started = Instant::now();
        let input = Input::read(shortened(&module.path))?;
        let settings = &module.member.settings;
        let open_report = |path| create_folder_of(path).and_then(|()| ReportFile::new(path));
        let report = report_path.map(open_report).transpose()?;
        let mut optimized = optimize(&input, settings, &self.run, report.as_ref())?;
        let mut size_before = input.wasm.len();
        if module.member.stripped_as.is_some() {
            optimized.wasm = without_sections(&optimized.wasm, TOOL_SECTIONS);
            // Take no credit for what `cargo build` would have stripped.
            let all = [TOOL_SECTIONS, NAME_SECTION].concat();
            size_before = without_sections(&input.wasm, &all).len();
        }
        create_folder_of(path)?;
        let output = Output::new(path)?;
        output.write(&optimized.wasm)?;
        if !self.run.quiet {
            Summary::new(
                &output,
                size_before,
                &optimized,
                settings,
                started.elapsed(),
            )
            .print();
            if let Some(path) = report_path {
                terminal::line(&format!("  report: {}", path.display()));
            }
        }
        Ok(())
    }
}

fn create_folder_of(path: &Path) -> Result<(), Failure> {
    let Some(folder) = path.parent() else {
        return Ok(());
    };
    fs::create_dir_all(folder)
        .map_err(|error| Failure::Job(format!("cannot create {}: {error}", shown(folder))))
}

/// The core's own advice can't name the files.
fn add_remedy(failure: Failure, module: &Module<'_>) -> Failure {
    let Failure::Module {
        error: inline_opt_core::Error::NeedsWasmBindgen,
        ..
    } = failure
    else {
        return failure;
    };
    let stem = module.path.file_stem().unwrap_or_default().display();
    Failure::Job(format!(
        "`{}` uses wasm-bindgen, which must run before the optimizer. Run it, then optimize what it writes:\n    \
         wasm-bindgen {} --out-dir pkg\n    \
         inline-opt pkg/{stem}_bg.wasm -o pkg/{stem}_bg.wasm\n\
         Add `--config Cargo.toml` and `--profile NAME` to use the package's settings.",
        module.member.package.name,
        shown(&module.path),
    ))
}
