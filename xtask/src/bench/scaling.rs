//! How time and memory grow when the module is ten times as large.

use std::fs;

use anyhow::{Context, Result, ensure};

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

/// Each pair is the smaller module's, then the larger's.
pub struct Scaling {
    pub input_code: [f64; 2],
    pub output_code: [f64; 2],
    pub cpu_seconds: [f64; 2],
    pub peak_mebibytes: [f64; 2],
}

impl Scaling {
    pub fn measure(ours: &Optimizer, native: &NativeBinaryen) -> Result<Self> {
        eprintln!("scaling: copies of {MODULE}");
        let module = Build::OptZ
            .all_projects()?
            .into_iter()
            .find(|module| module.name == MODULE)
            .with_context(|| format!("there is no {MODULE}"))?;
        let scratch = tempfile::tempdir()?;
        let single = scratch.path().join("single.wasm");
        fs::write(&single, Subject::of_project(module, Group::Z)?.wasm)?;

        let inputs = COPIES.map(|copies| scratch.path().join(format!("in{copies}.wasm")));
        let outputs = COPIES.map(|copies| scratch.path().join(format!("out{copies}.wasm")));
        for (copies, input) in COPIES.into_iter().zip(&inputs) {
            native.merge_copies(&single, copies, input)?;
        }
        let usage = Usage::measure([0, 1].map(|i| ours.command(&inputs[i], &outputs[i])))?;

        let code = |path| Sizes::of_file(path).map(|sizes| sizes.code as f64);
        let output_code = [code(&outputs[0])?, code(&outputs[1])?];
        ensure!(
            growth(output_code) >= LEAST_OUTPUT_GROWTH,
            "the output grew only {:.2} times: copies were removed, so the figure would flatter us",
            growth(output_code)
        );
        Ok(Self {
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
