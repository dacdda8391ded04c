//! `bench --train`: what `cargo inline-opt train` makes of the test projects, beside rustc's own
//! opt-levels. The method is in `docs/benchmarks.md`.

use std::path::Path;
use std::{fs, iter};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use xshell::cmd;

use super::args::Args;
use super::page::Page;
use super::pgo::curve::{PEERS, Point};
use super::pgo::{TRAINING_SEED, chart, subjects};
use super::wasm_opt::NewestBinaryen;
use crate::cargo;
use crate::projects::{Build, MANIFEST};
use crate::race::{Engine, Entrant};
use crate::sizes::code_size;
use crate::statistics::geometric_mean;
use crate::table::Table;
use crate::tools::system;

const ENGINES: [Engine; 3] = [Engine::Node, Engine::Wasmtime, Engine::JavaScriptCore];
/// That of the default preset.
const DEFAULT_GROWTH: u32 = 3;
const GROWTHS: [u32; 4] = [0, DEFAULT_GROWTH, 10, 100];
/// The places in [`PEERS`] of the builds that code and time are measured against.
const SMALLEST: usize = 0;
const FASTEST: usize = 2;

/// For the code, for the time's mean, and for the time of any one project.
const TARGETS: [f64; 3] = [1.03, 0.97, 1.15];

/// One build of one project: its code over [`SMALLEST`]'s, then its time on each engine over
/// [`FASTEST`]'s.
type Ratios = Vec<f64>;

pub fn print(page: &mut Page, args: &Args) -> Result<()> {
    system::require(&[system::JSC], false)?;
    let binary = match &args.binary {
        Some(binary) => binary.canonicalize()?,
        None => cargo::release_binary("cargo-inline-opt")?,
    };
    let growths = if args.curve {
        &GROWTHS[..]
    } else {
        &[DEFAULT_GROWTH]
    };
    let peers = PEERS
        .iter()
        .map(|peer| subjects(peer.0, args.selection.modules()));
    let peers = peers.collect::<Result<Vec<_>>>()?;
    let projects = Vec::from_iter(peers[0].iter().map(|it| it.name.trim_end_matches(".z")));
    let labels = PEERS.iter().map(|peer| peer.2.to_owned());
    let labels = Vec::from_iter(labels.chain(growths.iter().map(|it| format!("+{it}%"))));

    // One project's build mostly uses one core.
    let newest = NewestBinaryen::install()?;
    let build = |(place, project): (usize, &&str)| {
        let theirs = iter::zip(&PEERS, &peers)
            .map(|(peer, subjects)| Ok(fs::read(newest.optimize_at(peer.1, &subjects[place])?)?));
        let ours = growths
            .iter()
            .map(|&it| train(&binary, project, it, &args.set));
        theirs.chain(ours).collect::<Result<Vec<_>>>()
    };
    let builds = projects.par_iter().with_max_len(1).enumerate().map(build);
    let builds = builds.collect::<Result<Vec<_>>>()?;
    let measured = iter::zip(&projects, &builds).map(|(project, modules)| {
        measure(modules, &labels, args).with_context(|| format!("could not time {project}"))
    });
    let measured = measured.collect::<Result<Vec<_>>>()?;
    let mean = |build: usize| -> Ratios {
        let column = |at| geometric_mean(measured.iter().map(|it: &Vec<Ratios>| it[build][at]));
        (0..=ENGINES.len()).map(column).collect()
    };

    let [code, time, worst] = TARGETS;
    page.add(format!(
        "Code is over that of opt-level z after `wasm-opt -Oz`. Time is over that of opt-level 3 after `wasm-opt -O3`. At `max-growth = {DEFAULT_GROWTH}`, the targets are {code} for the code, {time} for the mean time on Node and on Wasmtime, and {worst} for any one project's time."
    ));
    let means = (labels.iter().enumerate()).map(|(build, label)| match build < PEERS.len() {
        true => (format!("opt-level {label}"), mean(build)),
        false => (format!("train {label}"), mean(build)),
    });
    page.section("Geometric means", table("Build", means));
    for (build, growth) in iter::zip(PEERS.len().., growths) {
        let rows =
            iter::zip(&projects, &measured).map(|(name, it)| (name.to_string(), it[build].clone()));
        page.section(format!("`max-growth = {growth}`"), table("Project", rows));
    }
    if args.curve {
        let point = |(build, label): (usize, &String)| Point {
            label: label.clone(),
            is_ours: build >= PEERS.len(),
            code: mean(build)[0],
            speed_up: (iter::zip(mean(SMALLEST), mean(build))
                .skip(1)
                .map(|(z, own)| z / own))
            .collect(),
        };
        let points = Vec::from_iter(labels.iter().enumerate().map(point));
        let picture = chart::draw(&points, &ENGINES, "cargo inline-opt train, by max-growth");
        let path = cargo::target_path("bench/train-curve.svg")?;
        fs::write(&path, &picture)?;
        page.attachments.push(("train-curve.svg", picture));
        eprintln!("drew {}", path.display());
    }
    Ok(())
}

/// Trains the project's opt-level z build on Node, and returns the module.
fn train(binary: &Path, project: &str, growth: u32, settings: &[String]) -> Result<Vec<u8>> {
    eprintln!("training {project} with max-growth = {growth}");
    // A folder for each, since cargo locks it.
    let folder = cargo::target_path("bench/train")?.join(project);
    let (profile, cargo_profile) = (folder.join("run.profile"), Build::OptZ.profile());
    let script = format!(
        "new WebAssembly.Instance(new WebAssembly.Module(fs.readFileSync(process.argv[1]))).exports.run({TRAINING_SEED})"
    );
    let own = ["names=strip".to_owned(), format!("max-growth={growth}")];
    let sh = cargo::workspace_shell()?;
    let output = cmd!(
        sh,
        "{binary} train --quiet --locked --manifest-path {MANIFEST} --package {project}"
    )
    .args(["--profile", cargo_profile])
    .args(
        ["--target-dir", "--out-dir"]
            .into_iter()
            .flat_map(|it| [it.as_ref(), &*folder]),
    )
    .args(["--pgo".as_ref(), &*profile])
    .args(own.iter().chain(settings).flat_map(|it| ["--set", it]))
    .args(["--", "node", "-e", &script, "{wasm}"])
    .ignore_status()
    .output()?;
    // A warning may mean that the compiler was not steered.
    let said = String::from_utf8_lossy(&output.stderr);
    ensure!(
        output.status.success() && said.is_empty(),
        "training {project}: {said}"
    );
    Ok(fs::read(folder.join(project).with_extension("wasm"))?)
}

fn measure(modules: &[Vec<u8>], labels: &[String], args: &Args) -> Result<Vec<Ratios>> {
    let smallest = code_size(&modules[SMALLEST])? as f64;
    let code = modules
        .iter()
        .map(|it| Ok(vec![code_size(it)? as f64 / smallest]));
    let mut rows = code.collect::<Result<Vec<_>>>()?;
    let field =
        Vec::from_iter(iter::zip(labels, modules).map(|(label, wasm)| Entrant { label, wasm }));
    for engine in ENGINES {
        let standings = engine.race(field[FASTEST], &field, args.instances)?;
        iter::zip(&mut rows, standings.ratios).for_each(|(row, time)| row.push(time));
    }
    Ok(rows)
}

fn table(heading: &str, rows: impl Iterator<Item = (String, Ratios)>) -> Table {
    let mut table = Table::new(
        [heading, "Code"]
            .into_iter()
            .chain(ENGINES.map(Engine::name)),
    );
    for (label, ratios) in rows {
        table.row(iter::once(label).chain(ratios.iter().map(|it| format!("{it:.3}"))));
    }
    table
}
