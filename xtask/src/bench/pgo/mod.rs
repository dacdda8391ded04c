//! `bench --pgo`: what profiles and growth buy, beside wasm-opt. The method is in `docs/benchmarks.md`.

pub mod chart;
pub mod curve;
mod rows;
mod traffic;
mod workload;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::{fs, iter};

use anyhow::{Result, ensure};

use self::rows::ROWS;
pub use self::workload::TRAINING_SEED;
use self::workload::Workload;
use super::page::Page;
use super::subject::{Group, Subject};
use super::wasm_opt::{NativeBinaryen, NewestBinaryen};
use crate::cargo;
use crate::optimizer::Optimizer;
use crate::projects::Build;
use crate::race::Engine;

const ENGINES: [Engine; 2] = [Engine::Node, Engine::Wasmtime];
const CHART: &str = "chart";
const TRAFFIC: &str = "traffic";

#[derive(clap::Args, PartialEq)]
#[group(id = "pgo-flags")]
pub struct Args {
    /// With --pgo, measure only these rows of the table, the chart, or the loads and stores
    #[arg(
        long = "row",
        value_name = "ROW",
        value_delimiter = ',',
        requires = "pgo"
    )]
    #[arg(value_parser = ["1", "2", "3", "4", "5", CHART, TRAFFIC])]
    rows: Vec<String>,
    /// With --pgo, where to draw size against speed [default: target/bench/size-speed.svg]
    #[arg(long, value_name = "FILE", requires = "pgo")]
    chart: Option<PathBuf>,
}

/// What every measurement needs.
pub struct Bench<'a> {
    /// Gives our optimizer under a preset.
    pub ours: &'a dyn Fn(&str) -> Optimizer,
    pub newest: NewestBinaryen,
    pub instances: NonZeroUsize,
    /// The test projects to measure; all if empty.
    pub projects: &'a [String],
}

pub fn print(page: &mut Page, args: &Args, bench: &Bench<'_>) -> Result<()> {
    let is_wanted = |row: &str| args.rows.is_empty() || args.rows.iter().any(|it| it == row);
    page.add(
        "A speed-up is wasm-opt's run time over ours. CPU time is over that of native `wasm-opt -O3`. Counting is the instrumented module's run time over the input's. Noise is wasm-opt's output over itself.",
    );
    let mut measured = Vec::new();
    for (number, row) in iter::zip(1.., &ROWS) {
        if is_wanted(&number.to_string()) {
            let native = row.growth.map(|_| NativeBinaryen::install()).transpose()?;
            let figures = row.measure(bench, native.as_ref())?;
            page.section(format!("{number}. {}", row.title()), rows::table(&figures));
            measured.push((row, figures));
        }
    }
    if !measured.is_empty() {
        page.section(
            "Geometric means, and their targets",
            "A figure that misses its target is bold.",
        );
        page.add(rows::summary(&measured));
    }
    if is_wanted(CHART) {
        let points = curve::measure(bench)?;
        page.section(
            "Size against speed",
            "Each figure is over that of the opt-level z build after `wasm-opt -Oz`. Ours are under `speed`, with a profile and that `max-growth`.",
        );
        page.add(curve::table(&points));
        let path = match &args.chart {
            Some(path) => path.clone(),
            None => cargo::target_path("bench/size-speed.svg")?,
        };
        let picture = chart::draw(
            &points,
            &ENGINES,
            "opt-level z, then inline-opt with a profile, by max-growth",
        );
        fs::write(&path, &picture)?;
        page.attachments.push(("size-speed.svg", picture));
        eprintln!("drew {}", path.display());
    }
    if is_wanted(TRAFFIC) {
        page.section(
            "Loads and stores",
            "Where the executed accesses go, in percent of the input's, for the settings of row 1.",
        );
        page.add(traffic::table(bench)?);
    }
    Ok(())
}

impl Bench<'_> {
    fn subjects(&self, build: Build) -> Result<Vec<Subject>> {
        subjects(build, self.projects)
    }

    /// Our `speed` preset with the workload's profile.
    fn guided(&self, workload: &Workload<'_>, growth: u32) -> Result<Optimizer> {
        let profile = serde_json::to_string(&workload.profile)?;
        let ours = (self.ours)("speed").set(&format!("max-growth={growth}"));
        Ok(ours.set(&format!("pgo={profile}")))
    }
}

/// The test projects called `projects`, or all of them, sorted by name.
pub fn subjects(build: Build, projects: &[String]) -> Result<Vec<Subject>> {
    let mut modules = build.all_projects()?;
    let is = |module: &str, project: &String| module.split('.').next() == Some(project);
    for project in projects {
        let is_known = modules.iter().any(|module| is(&module.name, project));
        ensure!(is_known, "no test project is called {project}");
    }
    if !projects.is_empty() {
        modules.retain(|module| projects.iter().any(|it| is(&module.name, it)));
    }
    // Groups only sort the tables of sizes.
    let subject = |module| Subject::of_project(module, Group::Z);
    modules.into_iter().map(subject).collect()
}
