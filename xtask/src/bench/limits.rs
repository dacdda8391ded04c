//! Time and memory at the edges: the stress shapes, and a very large module.

use anyhow::{Context, Result};

use super::page::Page;
use super::scaling::{Scaling, Series, growth};
use super::usage::Usage;
use super::wasm_opt::NativeBinaryen;
use crate::optimizer::Optimizer;
use crate::projects::Build;
use crate::stress::CASES;
use crate::table::Table;

const MAX_SECONDS: f64 = 10.0;
const MAX_BYTES: u64 = 600_000_000;
/// The most that the larger module may cost for each byte, over the smaller.
const MAX_COST_RATIO: f64 = 1.5;

pub fn print_stress(page: &mut Page, ours: &Optimizer) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let [input, output] = ["in.wasm", "out.wasm"].map(|name| scratch.path().join(name));
    let mut table = Table::new(["Shape", "CPU, s", "Memory, MiB", "Within 10 s and 600 MB"]);
    for case in &CASES {
        case.check(ours).context(case.name)?;
        let [usage] = Usage::measure([case.prepare(ours, &input)?.command(&input, &output)])?;
        table.row([
            case.name,
            &format!("{:.2}", usage.cpu_seconds),
            &format!("{:.1}", usage.peak_mebibytes()),
            met(usage.cpu_seconds < MAX_SECONDS && usage.peak_bytes < MAX_BYTES),
        ]);
    }
    page.section("Stress shapes", table);
    Ok(())
}

/// The larger module has at least `megabytes`, and the smaller a tenth of that.
pub fn print_large(
    page: &mut Page,
    ours: &Optimizer,
    native: &NativeBinaryen,
    megabytes: usize,
) -> Result<()> {
    let series = Series {
        build: Build::Release,
        project: "search",
        least_bytes: megabytes * 1_000_000,
    };
    let scaling = Scaling::of_series(ours, native, &series)?;
    let sizes = scaling.input_bytes;
    let [small, large] = sizes.map(|bytes| format!("{:.1} MB", bytes / 1e6));
    let mut table = Table::new(["For each MB", &small, &large, "Ratio", "Within 1.5"]);
    for (label, values) in [
        ("CPU, s", scaling.cpu_seconds),
        ("Memory, MiB", scaling.peak_mebibytes),
    ] {
        let costs = [0, 1].map(|index| values[index] / sizes[index] * 1e6);
        let [small, large, ratio] =
            [costs[0], costs[1], growth(costs)].map(|it| format!("{it:.3}"));
        table.row([
            label,
            &small,
            &large,
            &ratio,
            met(growth(costs) <= MAX_COST_RATIO),
        ]);
    }
    page.section("A large module", table);
    Ok(())
}

fn met(is_met: bool) -> &'static str {
    if is_met { "yes" } else { "**no**" }
}
