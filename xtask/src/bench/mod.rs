//! `cargo xtask bench`: inline-opt beside wasm-opt. The method is in `docs/benchmarks.md`.
//!
//! Markdown goes to stdout, and progress to stderr.

mod breakdown;
mod comparison;
mod explain;
mod features;
mod limits;
mod npm;
mod pgo;
pub mod pinned;
mod report;
mod scaling;
mod speed;
mod subject;
mod targets;
mod tune;
pub mod usage;
mod wasm_opt;

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use self::comparison::Comparison;
use self::scaling::Scaling;
use self::subject::{Selection, Subject};
use self::wasm_opt::{NativeBinaryen, NewestBinaryen};
use crate::optimizer::{Optimizer, PRESETS};
use crate::{cargo, tools, web};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    /// Leave out CPU time, memory and scaling
    #[arg(long)]
    sizes_only: bool,
    /// Measure only how time and memory grow with the module
    #[arg(long, conflicts_with_all = ["sizes_only", "groups", "modules", "corpus"])]
    scaling_only: bool,
    /// Show where the bytes of one module are, by instruction and by function
    #[arg(long, value_name = "MODULE", conflicts_with_all = ["scaling_only", "groups", "modules"])]
    explain: Option<String>,
    /// Measure only how fast the test projects' outputs run, on Node and on Wasmtime
    #[arg(long, group = "timed", conflicts_with_all = ["sizes_only", "scaling_only", "explain", "corpus"])]
    speed: bool,
    /// Measure only what profiles and growth buy on the test projects, and draw size against speed
    #[arg(long, group = "timed", conflicts_with_all = ["sizes_only", "scaling_only", "explain", "corpus", "groups", "preset"])]
    pgo: bool,
    #[command(flatten)]
    pgo_args: pgo::Args,
    /// With --speed or --pgo, how many fresh instances of each output to time
    #[arg(long, value_name = "COUNT", default_value = "11", requires = "timed")]
    instances: NonZeroUsize,
    /// Measure only what `inline-opt tune` gains
    #[arg(long, conflicts_with_all = ["sizes_only", "scaling_only", "explain", "speed"])]
    tune: bool,
    /// With --tune, what to make small
    #[arg(long, default_value = "size", value_parser = ["size", "gzip", "brotli"], requires = "tune")]
    goal: String,
    /// With --tune, the time for each module
    #[arg(long, value_name = "SECONDS", default_value = "10", requires = "tune")]
    budget: String,
    /// Measure only the time and memory that modules of extreme shapes take
    #[arg(long, conflicts_with_all = ["sizes_only", "scaling_only", "explain", "timed", "tune", "corpus"])]
    stress: bool,
    /// Measure only a module of this many megabytes, against one of a tenth of that
    #[arg(long, value_name = "MB", num_args = 0..=1, default_missing_value = "50")]
    #[arg(conflicts_with_all = ["sizes_only", "scaling_only", "explain", "timed", "tune", "corpus", "stress"])]
    large: Option<usize>,
    /// Measure only the npm package's CPU time and size, beside npm's binaryen
    #[arg(long, conflicts_with_all = ["sizes_only", "scaling_only", "explain", "timed", "tune", "binary"])]
    npm: bool,
    /// The preset to measure
    #[arg(long, default_value = "size", value_parser = PRESETS)]
    preset: String,
    /// A setting to pass on
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Measure this inline-opt, in place of a fresh release build
    #[arg(long, value_name = "FILE")]
    binary: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<()> {
    tools::provide_wasm_target()?;
    tools::provide_node()?;
    if let Some(name) = &args.explain {
        let subject = args.selection.named(name)?;
        return explain::print(subject, &optimizer(args)?, &NewestBinaryen::install()?);
    }

    if args.pgo {
        let binary = binary(args)?;
        let bench = pgo::Bench {
            ours: &|preset| with_settings(args, Optimizer::new(&binary, preset)).set("names=strip"),
            newest: NewestBinaryen::install()?,
            instances: args.instances,
            projects: args.selection.modules(),
        };
        report::print_conditions("speed")?;
        return pgo::print(&args.pgo_args, &bench);
    }
    if args.stress {
        let ours = optimizer(args)?;
        report::print_conditions(&args.preset)?;
        return limits::print_stress(&ours);
    }
    if let Some(megabytes) = args.large {
        let (ours, native) = (optimizer(args)?, NativeBinaryen::install()?);
        report::print_conditions(&args.preset)?;
        return limits::print_large(&ours.set("names=strip"), &native, megabytes);
    }

    if args.npm {
        web::provide_tools()?;
        let subjects = args.selection.subjects()?;
        let package = web::Package::build(&cargo::target_path("web/package")?)?;
        let settings = [&[format!("preset={}", args.preset)], &args.set[..]].concat();
        return npm::print(&subjects, &package, &settings);
    }

    if args.speed {
        let subjects = args.selection.subjects()?;
        ensure!(!subjects.is_empty(), "--speed times only the test projects");
        let ours = optimizer(args)?.set("names=strip");
        report::print_conditions(&args.preset)?;
        return speed::print(&subjects, &ours, args.instances);
    }

    if args.tune {
        let subjects = args.selection.subjects()?;
        let ours = optimizer(args)?.set("names=strip");
        report::print_conditions(&args.preset)?;
        return tune::print(&subjects, &ours, &args.goal, &args.budget);
    }

    let subjects = if args.scaling_only {
        Vec::new()
    } else {
        args.selection.subjects()?
    };
    let native = (!args.sizes_only)
        .then(NativeBinaryen::install)
        .transpose()?;
    let ours = optimizer(args)?.set("names=strip");
    let comparisons = compare(&subjects, &ours, native.as_ref())?;
    report::print_conditions(&args.preset)?;
    report::print_comparisons(&comparisons);

    let scaling = native
        .filter(|_| args.selection.is_everything())
        .map(|native| Scaling::measure(&ours, &native))
        .transpose()?;
    if let Some(scaling) = &scaling {
        report::print_scaling(scaling);
    }

    // The targets speak of the plain `size` preset and of whole groups.
    if args.preset == "size" && args.set.is_empty() && args.selection.has_whole_groups() {
        targets::print(&comparisons, scaling.as_ref());
    }
    Ok(())
}

fn optimizer(args: &Args) -> Result<Optimizer> {
    let optimizer = Optimizer::new(&binary(args)?, &args.preset);
    Ok(with_settings(args, optimizer))
}

fn binary(args: &Args) -> Result<PathBuf> {
    match &args.binary {
        Some(binary) => Ok(binary.clone()),
        None => cargo::release_binary("inline-opt"),
    }
}

fn with_settings(args: &Args, optimizer: Optimizer) -> Optimizer {
    args.set.iter().fold(optimizer, |o, setting| o.set(setting))
}

fn compare(
    subjects: &[Subject],
    ours: &Optimizer,
    native: Option<&NativeBinaryen>,
) -> Result<Vec<Comparison>> {
    let newest = NewestBinaryen::install()?;
    let mut comparisons = Vec::new();
    for (index, subject) in subjects.iter().enumerate() {
        eprintln!("[{}/{}] {}", index + 1, subjects.len(), subject.name);
        comparisons.push(Comparison::measure(subject, ours, &newest, native)?);
    }
    Ok(comparisons)
}
