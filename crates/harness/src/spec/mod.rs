//! Runs the WebAssembly spec suite with every module optimized.
//!
//! To record profiles, each script first runs with its modules instrumented, and its assertions must hold
//! then too. Assertions of stack exhaustion are left out, as are modules that Wasmtime can't compile.

mod assertions;
mod legacy;
mod modules;
mod script;
mod tally;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use anyhow::{Context, Result, ensure};

use crate::Configuration;
use crate::configuration::ProfileSource;
use crate::runtime::{core_count, on_large_stack};
use modules::Modules;
use tally::Tally;

/// All that WebAssembly 3.0 has, but for what can be lowered.
const LOWERED: &str = "balanced; features = ['mutable-global', 'simd', 'relaxed-simd', \
    'reference-types', 'function-references', 'gc', 'tail-call', 'extended-const', 'multi-memory', \
    'memory64', 'threads', 'exceptions', 'legacy-exceptions', 'wide-arithmetic']";

const CONFIGURATIONS: [&str; 5] = [
    "balanced",
    "balanced forced",
    "speed profiled",
    "speed misprofiled=1",
    LOWERED,
];

/// Optimizes every module of the spec suite, and executes every assertion.
#[derive(clap::Args, Clone, Debug)]
#[group(id = "spec")]
pub struct Args {
    /// A checkout of WebAssembly/testsuite
    pub folder: PathBuf,
    /// Run only the files whose path contains this text (repeatable)
    #[arg(long, value_name = "TEXT")]
    pub filter: Vec<String>,
    /// Run only the configuration that lowers every feature it can
    #[arg(long)]
    pub lowered: bool,
    /// Worker threads [default: one for each core]
    #[arg(long, value_name = "N")]
    pub jobs: Option<usize>,
    /// Where the modules that fail are saved
    #[arg(long, value_name = "DIR", default_value = "target/spec")]
    pub out: PathBuf,
}

/// Prints the counts, and fails if any assertion does.
pub fn run(args: &Args) -> Result<()> {
    let mut files = Vec::new();
    find_scripts(&args.folder, Path::new(""), &mut files)?;
    files.retain(|file| {
        let path = file.to_string_lossy();
        args.filter.is_empty() || args.filter.iter().any(|text| path.contains(text))
    });
    let folder = args.folder.display();
    ensure!(!files.is_empty(), "no .wast file in {folder} is selected");

    let mut failures = 0;
    let lines = if args.lowered {
        &[LOWERED][..]
    } else {
        &CONFIGURATIONS
    };
    for line in lines {
        let tally = run_files(args, &files, &Configuration::parse(line)?);
        println!("Spec suite, {} files, under `{line}`\n{tally}", files.len());
        failures += tally.failures.len();
    }
    ensure!(failures == 0, "{failures} failures in the spec suite");
    Ok(())
}

fn find_scripts(root: &Path, folder: &Path, found: &mut Vec<PathBuf>) -> Result<()> {
    let path = root.join(folder);
    for entry in fs::read_dir(&path).with_context(|| format!("can't read {}", path.display()))? {
        let entry = entry?;
        let relative = folder.join(entry.file_name());
        if entry.path().is_dir() {
            find_scripts(root, &relative, found)?;
        } else if relative.extension().is_some_and(|ext| ext == "wast") {
            found.push(relative);
        }
    }
    Ok(())
}

fn run_files(args: &Args, files: &[PathBuf], configuration: &Configuration) -> Tally {
    let next = AtomicUsize::new(0);
    let work = || {
        let mut tally = Tally::default();
        while let Some(file) = files.get(next.fetch_add(1, Ordering::Relaxed)) {
            let mut modules = Modules::new(file, configuration, &args.out, &mut tally);
            let path = args.folder.join(file);
            if configuration.profile == Some(ProfileSource::Recorded) {
                modules.is_recording = true;
                run_file(&path, &mut modules);
                modules.is_recording = false;
            }
            run_file(&path, &mut modules);
        }
        tally
    };
    thread::scope(|scope| {
        let workers: Vec<_> = (0..args.jobs.unwrap_or_else(core_count).max(1))
            .map(|_| scope.spawn(|| on_large_stack(work)))
            .collect();
        (workers.into_iter())
            .map(|worker| worker.join().expect("a worker finishes"))
            .fold(Tally::default(), Tally::merge)
    })
}

fn run_file(path: &Path, modules: &mut Modules<'_>) {
    let result = if path.iter().rev().nth(1).is_some_and(|dir| dir == "legacy") {
        legacy::run(path, modules)
    } else {
        script::run(path, modules)
    };
    if let Err(error) = result {
        modules.fail(0, None, error);
    }
}
