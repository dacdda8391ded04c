//! The five comparisons that have targets.

use std::fs;

use anyhow::{Context, Result};

use super::workload::Workload;
use super::{Bench, ENGINES};
use crate::bench::usage::Usage;
use crate::bench::wasm_opt::NativeBinaryen;
use crate::projects::Build;
use crate::race::Entrant;
use crate::sizes::code_size;
use crate::statistics::geometric_mean;
use crate::table::Table;

pub struct Row {
    build: Build,
    preset: &'static str,
    /// Only the rows with a profile set `max-growth`.
    pub growth: Option<u32>,
    peer: &'static str,
    /// The least speed-up on each engine.
    speed_targets: [f64; 2],
    code_target: f64,
}

#[rustfmt::skip]
pub const ROWS: [Row; 5] = [
    Row { build: Build::OptZ, preset: "speed", growth: Some(10), peer: "-Oz", speed_targets: [1.36, 1.60], code_target: 1.10 },
    Row { build: Build::OptS, preset: "speed", growth: Some(8), peer: "-O3", speed_targets: [1.10, 1.15], code_target: 1.08 },
    Row { build: Build::Opt3, preset: "speed", growth: Some(1), peer: "-O3", speed_targets: [0.98, 1.03], code_target: 1.00 },
    Row { build: Build::OptZ, preset: "speed", growth: None, peer: "-Oz", speed_targets: [1.10, 1.25], code_target: 1.30 },
    Row { build: Build::OptZ, preset: "balanced", growth: None, peer: "-Oz", speed_targets: [1.02, 1.05], code_target: 1.03 },
];

const CPU_TARGET: f64 = 1.0;
const COUNTING_TARGET: f64 = 2.0;

/// One workload's ratios. Pairs are for Node and Wasmtime.
pub struct Figures {
    name: String,
    speed_up: [f64; 2],
    /// The peer's output over itself.
    noise: [f64; 2],
    code: f64,
    /// Over native `wasm-opt -O3`.
    cpu: Option<f64>,
    /// The instrumented module's time over the input's.
    counting: [Option<f64>; 2],
}

impl Row {
    pub fn title(&self) -> String {
        let profile = (self.growth).map_or("no profile".to_owned(), |growth| {
            format!("profile, `max-growth = {growth}`")
        });
        let (input, preset, peer) = (self.build.profile(), self.preset, self.peer);
        format!("{input}, `{preset}`, {profile}, beside `wasm-opt {peer}`")
    }

    /// With `native`, also what a profile costs.
    pub fn measure(
        &self,
        bench: &Bench<'_>,
        native: Option<&NativeBinaryen>,
    ) -> Result<Vec<Figures>> {
        let mut figures = Vec::new();
        for subject in bench.subjects(self.build)? {
            eprintln!("{}: {}", self.title(), subject.name);
            let measured = self.measure_one(bench, &Workload::train(&subject)?, native);
            figures.push(measured.with_context(|| format!("could not measure {}", subject.name))?);
        }
        Ok(figures)
    }

    fn measure_one(
        &self,
        bench: &Bench<'_>,
        workload: &Workload<'_>,
        native: Option<&NativeBinaryen>,
    ) -> Result<Figures> {
        let (subject, input) = (workload.subject, &workload.input);
        let optimizer = match self.growth {
            Some(growth) => bench.guided(workload, growth)?,
            None => (bench.ours)(self.preset),
        };
        let ours = optimizer.output(input)?;
        let theirs = fs::read(bench.newest.optimize_at(self.peer, subject)?)?;
        let mut figures = Figures {
            name: subject.name.clone(),
            speed_up: [0.0; 2],
            noise: [0.0; 2],
            code: code_size(&ours)? as f64 / code_size(&theirs)? as f64,
            cpu: None,
            counting: [None; 2],
        };
        let field = [
            ("our output", &ours),
            ("the input", &subject.wasm),
            ("the instrumented module", &workload.instrumented),
        ];
        let field = field.map(|(label, wasm)| Entrant { label, wasm });
        let challengers = &field[..if native.is_some() { field.len() } else { 1 }];
        let baseline = Entrant {
            label: "wasm-opt's output",
            wasm: &theirs,
        };
        for (place, engine) in ENGINES.into_iter().enumerate() {
            let standings = engine.race(baseline, challengers, bench.instances)?;
            let times = standings.ratios;
            figures.speed_up[place] = 1.0 / times[0];
            figures.noise[place] = standings.noise;
            figures.counting[place] = native.map(|_| times[2] / times[1]);
        }
        if let Some(native) = native {
            let output = &workload.scratch.path().join("out.wasm");
            let [ours, theirs] = Usage::measure([
                optimizer.command(input, output),
                native.command_at("-O3", subject, input, output),
            ])?;
            figures.cpu = Some(ours.cpu_seconds / theirs.cpu_seconds);
        }
        Ok(figures)
    }
}

const HEADINGS: [&str; 8] = [
    "Speed-up, Node",
    "Wasmtime",
    "Code",
    "CPU time",
    "Counting, Node",
    "Wasmtime",
    "Noise, Node",
    "Wasmtime",
];

impl Figures {
    fn columns(&self) -> [Option<f64>; HEADINGS.len()] {
        [
            Some(self.speed_up[0]),
            Some(self.speed_up[1]),
            Some(self.code),
            self.cpu,
            self.counting[0],
            self.counting[1],
            Some(self.noise[0]),
            Some(self.noise[1]),
        ]
    }
}

fn means(figures: &[Figures]) -> [Option<f64>; HEADINGS.len()] {
    std::array::from_fn(|column| {
        let values = figures.iter().map(|it| it.columns()[column]);
        values.collect::<Option<Vec<_>>>().map(geometric_mean)
    })
}

fn cell(value: Option<f64>) -> String {
    value.map_or(String::new(), |value| format!("{value:.3}"))
}

pub fn table(figures: &[Figures]) -> Table {
    let mut table = Table::new(["Module"].into_iter().chain(HEADINGS));
    let rows = figures.iter().map(|it| (it.name.as_str(), it.columns()));
    for (label, columns) in rows.chain([("**Geometric mean**", means(figures))]) {
        table.row([label.to_owned()].into_iter().chain(columns.map(cell)));
    }
    table
}

/// A figure that misses its target is bold.
pub fn summary(measured: &[(&Row, Vec<Figures>)]) -> Table {
    let mut table = Table::new(["Row"].into_iter().chain(HEADINGS));
    for (row, figures) in measured {
        let at_least = row.speed_targets.map(|target| ('≥', target));
        let at_most = [
            row.code_target,
            CPU_TARGET,
            COUNTING_TARGET,
            COUNTING_TARGET,
        ];
        let mut targets = at_least.into_iter().chain(at_most.map(|it| ('≤', it)));
        let cells = means(figures).map(|mean| match (mean, targets.next()) {
            (Some(mean), Some((sign, target))) => {
                let is_met = if sign == '≥' {
                    mean >= target
                } else {
                    mean <= target
                };
                let mark = if is_met { "" } else { "**" };
                format!("{mark}{mean:.3}{mark} ({sign} {target:.2})")
            }
            _ => cell(mean),
        });
        table.row([row.title()].into_iter().chain(cells));
    }
    table
}
