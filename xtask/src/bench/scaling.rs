//! How time and memory grow when the module is ten times as large.

use std::fs;

use anyhow::{Result, ensure};

use super::subject::{Group, Subject};
use super::usage::Usage;
use super::wasm_opt::NativeBinaryen;
use crate::optimizer::Optimizer;
use crate::projects::Build;
use crate::sizes::Sizes;

pub const MODULE: &str = "markdown.z";
/// The smaller has two copies, so that both have several memories, tables and stack pointers.
pub const COPIES: [usize; 2] = [2, 20];
/// Functions that touch no memory are true duplicates, so the output grows a little less than
/// tenfold. Much less would mean that the larger module is not ten times the work.
const LEAST_OUTPUT_GROWTH: f64 = 9.5;

/// A test project, and how large the larger module of its copies must be.
pub struct Series {
    pub build: Build,
    pub project: &'static str,
    pub least_bytes: usize,
}

/// Each pair is the smaller module's, then the larger's.
pub struct Scaling {
    pub input_bytes: [f64; 2],
    pub input_code: [f64; 2],
    pub output_code: [f64; 2],
    pub cpu_seconds: [f64; 2],
    pub peak_mebibytes: [f64; 2],
}

impl Scaling {
    pub fn measure(ours: &Optimizer, native: &NativeBinaryen) -> Result<Self> {
        let series = Series {
            build: Build::OptZ,
            project: "markdown",
            least_bytes: 0,
        };
        Self::of_series(ours, native, &series)
    }

    pub fn of_series(ours: &Optimizer, native: &NativeBinaryen, series: &Series) -> Result<Self> {
        const FACTOR: usize = COPIES[1] / COPIES[0];
        let module = series.build.project(series.project)?;
        eprintln!("scaling: copies of {}", module.name);
        let scratch = tempfile::tempdir()?;
        let single = scratch.path().join("single.wasm");
        fs::write(&single, Subject::of_project(module, Group::Z)?.wasm)?;

        let inputs = [0, 1].map(|index| scratch.path().join(format!("in{index}.wasm")));
        let outputs = [0, 1].map(|index| scratch.path().join(format!("out{index}.wasm")));
        let bytes = |path| fs::metadata(path).map(|it| it.len() as f64);
        // Merging encodes the code anew, so only a merged module shows how many copies it takes.
        for copies in COPIES[0].. {
            native.merge_copies(&single, copies, &inputs[0])?;
            if bytes(&inputs[0])? as usize * FACTOR >= series.least_bytes {
                break;
            }
        }
        native.merge_copies(&inputs[0], FACTOR, &inputs[1])?;
        let usage = Usage::measure([0, 1].map(|i| ours.command(&inputs[i], &outputs[i])))?;

        let code = |path| Sizes::of_file(path).map(|sizes| sizes.code as f64);
        let output_code = [code(&outputs[0])?, code(&outputs[1])?];
        ensure!(
            growth(output_code) >= LEAST_OUTPUT_GROWTH,
            "the output grew only {:.2} times: copies were removed, so the figure would flatter us",
            growth(output_code)
        );
        Ok(Self {
            input_bytes: [bytes(&inputs[0])?, bytes(&inputs[1])?],
            input_code: [code(&inputs[0])?, code(&inputs[1])?],
            output_code,
            cpu_seconds: usage.map(|usage| usage.cpu_seconds),
            peak_mebibytes: usage.map(Usage::peak_mebibytes),
        })
    }
}

pub fn growth([small, large]: [f64; 2]) -> f64 {
    large / small
}
