//! Optimizes the modules of a `pkg/` folder in place. What must be kept goes under `target/`,
//! because wasm-pack would optimize, and npm publish, any other module there.

use std::path::{Path, PathBuf};
use std::{fs, io};

use inline_opt_config::Settings;
use inline_opt_driver::{
    Cache, Console, Failure, Files, Input, Job, OutputFlags, ReportFile, Role, RunFlags,
    SettingsFlags, VerifyFlags, Written, attempt_all, is_debug_file, report_path, sections,
};

use crate::project::Project;

const ADVICE_ON_WASM_OPT: &str = "the module has lost the names that globs match, as it does in wasm-opt; build with `wasm-pack-inline build` or `wasm-pack build --no-opt`, or set `wasm-opt = false` under `[package.metadata.wasm-pack.profile.release]`";

/// The flags of both commands.
#[derive(Debug, clap::Args)]
pub(crate) struct CommonFlags {
    /// List every decision in FILE, whose extension picks the format; several modules add their names to it
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    #[command(flatten)]
    pub output: OutputFlags,
    #[command(flatten)]
    verify: VerifyFlags,
    #[command(flatten)]
    pub run: RunFlags,
    #[command(flatten)]
    pub settings: SettingsFlags,
}

impl CommonFlags {
    pub fn check(&self) -> Result<(), Failure> {
        self.verify.check()?;
        self.report
            .as_deref()
            .map_or(Ok(()), ReportFile::check_name)
    }

    /// Refuses a run that would write over a file that it needs. Before a build, there are no
    /// `modules` yet.
    pub fn check_files(
        &self,
        modules: &[PathBuf],
        project: &Project,
        settings: &Settings,
    ) -> Result<Files, Failure> {
        let mut files = project.files(&self.settings, settings)?;
        for module in modules {
            // Against the inputs alone: a folder may hold a module and a link to it.
            files.clone().add(Role::Output, module)?;
        }
        files.add_all(Role::Input, modules)?;
        match &self.report {
            Some(report) if modules.len() > 1 => {
                let reports = modules.iter().map(|it| report_path(report, it, modules));
                files.add_all(Role::Report, reports)?;
            }
            report => files.add_all(Role::Report, report)?,
        }
        Ok(files)
    }
}

/// The `.wasm` files directly in `folder`: at least one.
pub(crate) fn modules(folder: &Path) -> Result<Vec<PathBuf>, Failure> {
    let name = folder.display();
    let remedy = "run `wasm-pack-inline build`, or give the folder that wasm-pack wrote";
    let list = || fs::read_dir(folder)?.map(|it| Ok(it?.path())).collect();
    let listed: io::Result<Vec<_>> = list();
    let mut paths =
        listed.map_err(|error| Failure::Job(format!("cannot read {name}: {error}; {remedy}")))?;
    paths.retain(|path| path.extension().is_some_and(|it| it == "wasm") && path.is_file());
    paths.retain(|path| !Input::read(path).is_ok_and(|it| is_debug_file(&it.wasm)));
    if paths.is_empty() {
        return Err(Failure::Job(format!("{name} has no .wasm file; {remedy}")));
    }
    paths.sort();
    Ok(paths)
}

/// The module as it was before we optimized it, if we have.
pub(crate) fn original(path: &Path, project: &Project) -> Result<(Input, Cache), Failure> {
    let mut input = Input::read(path)?;
    let cache = Cache::in_place(project.target_dir(), path);
    // Our own output may have lost its names, and would spend `max-growth` a second time.
    if let Some(original) = cache.original_of(&input.wasm) {
        input.wasm = original;
    }
    Ok((input, cache))
}

/// `prepare` may give a module back what wasm-bindgen has dropped.
pub(crate) fn optimize(
    modules: &[PathBuf],
    prepare: impl Fn(&Path, &mut Input),
    project: &Project,
    settings: &Settings,
    flags: &CommonFlags,
    console: &Console,
) -> Result<Vec<Written>, Failure> {
    let mut files = flags.check_files(modules, project, settings)?;
    let check = flags.verify.check()?;
    attempt_all(modules.iter().map(|path| {
        let settings = &project.settings_for(path, modules, settings);
        let (mut input, cache) = original(path, project)?;
        prepare(path, &mut input);
        let output = flags.output.for_one_of(path, modules);
        let mut extras = output.extras(&mut files, &input, Some(path), path, settings)?;
        cache.restore_map(&mut extras);
        let report = flags.report.as_ref();
        let report = report.map(|report| report_path(report, path, modules));
        let job = Job {
            input: &input,
            output: path,
            extras: &extras,
            settings,
            run: &flags.run,
            report: report.as_deref(),
            cache: Some(&cache),
            check: check.as_ref(),
            finishes_strip: project.override_of_strip().is_some(),
        };
        let written = job.run(console)?;
        if written.has_unmatched_glob() {
            let has_names = sections::has(&input.wasm, sections::NAME_SECTION);
            let on_wasm_opt = (!has_names).then(|| ADVICE_ON_WASM_OPT.to_owned());
            for advice in project.advice_on_strip().iter().chain(&on_wasm_opt) {
                console.warning(advice);
            }
        }
        written.accepted()
    }))
}
