//! `cargo xtask bench`: inline-opt beside wasm-opt. The method is in `docs/benchmarks.md`.
//!
//! Markdown goes to stdout, and progress to stderr. A complete run also rewrites its file in `benchmarks`.

mod args;
mod breakdown;
mod comparison;
mod cost;
mod explain;
mod features;
mod limits;
mod npm;
mod page;
mod panics;
mod pgo;
pub mod pinned;
mod report;
mod results;
mod scaling;
mod speed;
mod subject;
mod targets;
mod train;
mod tune;
pub mod usage;
mod wasm_opt;

use std::path::PathBuf;

use anyhow::{Result, ensure};

pub use self::args::Args;
use self::comparison::Comparison;
use self::page::Page;
use self::results::{FOLDER, Results};
use self::scaling::Scaling;
use self::subject::{Group, Subject};
use self::wasm_opt::{NativeBinaryen, NewestBinaryen};
use crate::optimizer::Optimizer;
use crate::{cargo, tools, web};

pub fn run(args: &Args) -> Result<()> {
    tools::provide_wasm_target()?;
    tools::provide_node()?;
    if let Some(name) = &args.explain {
        let subject = args.selection.named(name)?;
        return explain::print(subject, &optimizer(args)?, &NewestBinaryen::install()?);
    }

    let results = Results::of(args)?;
    match &results {
        Some(results) => eprintln!("this run will rewrite {FOLDER}/{}", results.file),
        None => eprintln!("this run only prints; docs/benchmarks.md lists those that are saved"),
    }
    let mut page = Page::default();
    let preset = match (args.pgo, args.train) {
        (true, _) => "speed",
        (_, true) => "balanced",
        _ => &args.preset,
    };
    page.add(report::conditions(preset, &args.goal)?);
    measure(args, &mut page)?;
    match results {
        Some(results) => results.write(&page, &cargo::workspace_root().join(FOLDER)),
        None => Ok(()),
    }
}

fn measure(args: &Args, page: &mut Page) -> Result<()> {
    if args.pgo {
        let binary = binary(args)?;
        let bench = pgo::Bench {
            ours: &|preset| with_settings(args, Optimizer::new(&binary, preset)).set("names=strip"),
            newest: NewestBinaryen::install()?,
            instances: args.instances,
            projects: args.selection.modules(),
        };
        return pgo::print(page, &args.pgo_args, &bench);
    }
    if args.train {
        return train::print(page, args);
    }
    if args.cost {
        return cost::print(page, &args.selection.subjects()?, &binary(args)?);
    }
    if args.stress {
        return limits::print_stress(page, &optimizer(args)?);
    }
    if let Some(megabytes) = args.large {
        let (ours, native) = (optimizer(args)?, NativeBinaryen::install()?);
        return limits::print_large(page, &ours.set("names=strip"), &native, megabytes);
    }

    let settings = [&[format!("preset={}", args.preset)], &settings(args)[..]].concat();
    if args.panics {
        let binary = args.binary.clone();
        let binary = binary.map_or_else(|| cargo::release_binary("cargo-inline-opt"), Ok)?;
        return panics::print(
            page,
            &args.selection.only(Group::Z).subjects()?,
            &binary,
            &settings,
        );
    }

    if args.npm {
        web::provide_tools()?;
        let subjects = args.selection.subjects()?;
        let package = web::Package::build(&cargo::target_path("web/package")?)?;
        return npm::print(page, &subjects, &package, &settings);
    }

    if args.speed {
        let subjects = args.selection.subjects()?;
        ensure!(!subjects.is_empty(), "--speed times only the test projects");
        let ours = optimizer(args)?.set("names=strip");
        return speed::print(page, &subjects, &ours, args.instances);
    }

    if args.tune {
        let subjects = args.selection.subjects()?;
        let ours = optimizer(args)?.set("names=strip");
        return tune::print(page, &subjects, &ours, &args.goal, &args.budget);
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
    report::print_comparisons(page, &comparisons);

    let scaling = native
        .filter(|_| args.selection.is_everything())
        .map(|native| Scaling::measure(&ours, &native))
        .transpose()?;
    if let Some(scaling) = &scaling {
        report::print_scaling(page, scaling);
    }

    // The targets speak of the plain `size` preset and of whole groups.
    if args.preset == "size" && args.set.is_empty() && args.selection.has_whole_groups() {
        targets::print(page, &args.goal, &comparisons, scaling.as_ref());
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
    settings(args).iter().fold(optimizer, |o, it| o.set(it))
}

/// `--set`, and `--goal` unless that is for `tune`.
fn settings(args: &Args) -> Vec<String> {
    let goal = (args.goal != "size" && !args.tune).then(|| format!("goal={}", args.goal));
    goal.into_iter().chain(args.set.iter().cloned()).collect()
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
