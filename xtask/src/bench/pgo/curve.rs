//! Size against speed: each opt-level after wasm-opt, and opt-level z after us at several growths.

use std::fs;

use anyhow::{Context, Result};

use super::workload::Workload;
use super::{Bench, ENGINES};
use crate::projects::Build;
use crate::race::Entrant;
use crate::sizes::code_size;
use crate::statistics::geometric_mean;
use crate::table::Table;

const GROWTHS: [u32; 5] = [0, 3, 10, 20, 40];
/// The first is what all are measured against.
pub const PEERS: [(Build, &str, &str); 3] = [
    (Build::OptZ, "-Oz", "z, -Oz"),
    (Build::OptS, "-O3", "s, -O3"),
    (Build::Opt3, "-O3", "3, -O3"),
];

/// Geometric means, over opt-level z after `wasm-opt -Oz`.
pub struct Point {
    pub label: String,
    pub is_ours: bool,
    pub code: f64,
    /// On each engine.
    pub speed_up: Vec<f64>,
}

pub fn measure(bench: &Bench<'_>) -> Result<Vec<Point>> {
    let builds = PEERS.iter().map(|peer| bench.subjects(peer.0));
    let builds = builds.collect::<Result<Vec<_>>>()?;
    let labels = PEERS.iter().map(|peer| peer.2.to_owned());
    let labels: Vec<_> = labels.chain(GROWTHS.map(|it| format!("+{it}%"))).collect();

    let (mut codes, mut times) = (Vec::new(), ENGINES.map(|_| Vec::new()));
    for (project, smallest) in builds[0].iter().enumerate() {
        eprintln!("size against speed: {}", smallest.name);
        let mut modules = Vec::new();
        for ((_, level, _), subjects) in PEERS.iter().zip(&builds) {
            modules.push(fs::read(
                bench.newest.optimize_at(level, &subjects[project])?,
            )?);
        }
        let workload = Workload::train(smallest)?;
        for growth in GROWTHS {
            modules.push(bench.guided(&workload, growth)?.output(&workload.input)?);
        }
        let base = code_size(&modules[0])? as f64;
        let ratios = modules.iter().map(|it| Ok(code_size(it)? as f64 / base));
        codes.push(ratios.collect::<Result<Vec<_>>>()?);
        let field = labels.iter().zip(&modules);
        let field: Vec<_> = field.map(|(label, wasm)| Entrant { label, wasm }).collect();
        for (engine, times) in ENGINES.into_iter().zip(&mut times) {
            let standings = (engine.race(field[0], &field, bench.instances))
                .with_context(|| format!("could not time {}", smallest.name))?;
            times.push(standings.ratios);
        }
    }
    let point = |(place, label)| {
        let mean = |rows: &Vec<Vec<f64>>| geometric_mean(rows.iter().map(|row| row[place]));
        Point {
            label,
            is_ours: place >= PEERS.len(),
            code: mean(&codes),
            speed_up: times.iter().map(|times| 1.0 / mean(times)).collect(),
        }
    };
    Ok(labels.into_iter().enumerate().map(point).collect())
}

pub fn table(points: &[Point]) -> Table {
    let mut table = Table::new(["Build", "Code", "Speed-up, Node", "Wasmtime"]);
    for point in points {
        let label = match point.is_ours {
            true => format!("opt-level z, inline-opt {}", point.label),
            false => format!("opt-level {}", point.label),
        };
        let figures = [point.code].into_iter().chain(point.speed_up.clone());
        table.row(
            [label]
                .into_iter()
                .chain(figures.map(|it| format!("{it:.3}"))),
        );
    }
    table
}
