//! `cargo xtask sweep`: how the two penalties move code size and run time.
//!
//! Markdown goes to stdout, and progress to stderr.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use crate::optimizer::Optimizer;
use crate::projects::{Build, Module};
use crate::race::{Engine, Entrant, Standings};
use crate::sizes::code_size;
use crate::statistics::geometric_mean;
use crate::table::Table;
use crate::{cargo, tools};

const CALL_PENALTIES: [u32; 6] = [0, 10, 25, 50, 100, 200];
const LOOP_PENALTIES: [u32; 4] = [0, 25, 100, 400];

#[derive(clap::Args)]
pub struct Args {
    /// Measure only these projects, such as `json`
    #[arg(long = "module", value_name = "PROJECT", value_delimiter = ',')]
    modules: Vec<String>,
    /// Measure these call penalties, in place of the usual points
    #[arg(long, value_name = "VALUE", value_delimiter = ',')]
    call_penalty: Vec<u32>,
    /// Measure these loop penalties, in place of the usual points
    #[arg(long, value_name = "VALUE", value_delimiter = ',')]
    loop_penalty: Vec<u32>,
    /// How many fresh instances of each output to time
    #[arg(long, value_name = "COUNT", default_value = "3")]
    instances: NonZeroUsize,
    /// A setting for every point, but not for the baseline
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Measure this inline-opt, in place of a fresh release build
    #[arg(long, value_name = "FILE")]
    binary: Option<PathBuf>,
}

struct Point {
    key: &'static str,
    value: u32,
}

/// One project's ratios to the baseline, point by point.
struct Curves {
    code_under_speed: Vec<f64>,
    time_under_speed: Standings,
    code_under_size: Vec<f64>,
}

pub fn run(args: &Args) -> Result<()> {
    tools::provide_wasm_target()?;
    tools::provide_node()?;
    let modules = args.chosen_modules()?;
    let binary = match &args.binary {
        Some(binary) => binary.clone(),
        None => cargo::release_binary("inline-opt")?,
    };
    let points = args.points();
    let mut curves = Vec::new();
    for (index, module) in modules.iter().enumerate() {
        eprintln!("[{}/{}] {}", index + 1, modules.len(), module.name);
        let measured = Curves::measure(&module.path, &points, &binary, args);
        curves.push(measured.with_context(|| format!("could not sweep {}", module.name))?);
    }
    print(&points, &curves);
    Ok(())
}

impl Args {
    fn chosen_modules(&self) -> Result<Vec<Module>> {
        let mut modules = Build::OptZ.all_projects()?;
        let is_called = |module: &Module, name: &str| {
            module.name == name || module.name.strip_suffix(".z") == Some(name)
        };
        for name in &self.modules {
            let known = modules.iter().any(|module| is_called(module, name));
            ensure!(known, "no test project is called {name}");
        }
        if !self.modules.is_empty() {
            modules.retain(|module| self.modules.iter().any(|name| is_called(module, name)));
        }
        Ok(modules)
    }

    fn points(&self) -> Vec<Point> {
        let (calls, loops): (&[u32], &[u32]) = match (&*self.call_penalty, &*self.loop_penalty) {
            ([], []) => (&CALL_PENALTIES, &LOOP_PENALTIES),
            given => given,
        };
        [("call-penalty", calls), ("loop-penalty", loops)]
            .into_iter()
            .flat_map(|(key, values)| values.iter().map(move |&value| Point { key, value }))
            .collect()
    }
}

impl Curves {
    fn measure(input: &Path, points: &[Point], binary: &Path, args: &Args) -> Result<Self> {
        let settings: Vec<_> = (points.iter())
            .map(|Point { key, value }| format!("{key}={value}"))
            .collect();
        let mut optimizers = vec![Optimizer::new(binary, "size")];
        for preset in ["speed", "size"] {
            let held = (args.set.iter()).fold(Optimizer::new(binary, preset), |o, s| o.set(s));
            optimizers.extend(settings.iter().map(|setting| held.clone().set(setting)));
        }
        let outputs: Vec<_> = (optimizers.into_par_iter().with_max_len(1))
            .map(|optimizer| optimizer.set("names=strip").output(input))
            .collect::<Result<_>>()?;
        let (under_speed, under_size) = outputs[1..].split_at(points.len());

        let baseline = Entrant {
            label: "the size preset",
            wasm: &outputs[0],
        };
        let baseline_code = code_size(baseline.wasm)? as f64;
        let code_ratios = |outputs: &[Vec<u8>]| -> Result<Vec<f64>> {
            (outputs.iter())
                .map(|wasm| Ok(code_size(wasm)? as f64 / baseline_code))
                .collect()
        };
        let challengers: Vec<_> = (settings.iter().zip(under_speed))
            .map(|(label, wasm)| Entrant { label, wasm })
            .collect();
        Ok(Self {
            code_under_speed: code_ratios(under_speed)?,
            time_under_speed: Engine::Node.race(baseline, &challengers, args.instances)?,
            code_under_size: code_ratios(under_size)?,
        })
    }
}

fn print(points: &[Point], curves: &[Curves]) {
    let mean = |ratio: &dyn Fn(&Curves) -> f64| geometric_mean(curves.iter().map(ratio));
    println!("Geometric means of ratios to the `size` preset's output.\n");
    let points: Vec<_> = points.iter().enumerate().collect();
    for axis in points.chunk_by(|(_, a), (_, b)| a.key == b.key) {
        let key = format!("`{}`", axis[0].1.key);
        let mut table = Table::new([&key, "Code, `speed`", "Run time, `speed`", "Code, `size`"]);
        for &(index, point) in axis {
            table.row([
                point.value.to_string(),
                format!("{:.4}", mean(&|one| one.code_under_speed[index])),
                format!("{:.3}", mean(&|one| one.time_under_speed.ratios[index])),
                format!("{:.4}", mean(&|one| one.code_under_size[index])),
            ]);
        }
        println!("{table}");
    }
    let noise = |one: &Curves| one.time_under_speed.noise;
    let least = curves.iter().map(noise).fold(f64::INFINITY, f64::min);
    let most = curves.iter().map(noise).fold(0.0, f64::max);
    println!(
        "Noise: the baseline against itself is {:.3}, and from {least:.3} to {most:.3} by project.",
        mean(&noise)
    );
}
