//! The tables of figures.

use std::thread;

use anyhow::Result;
use xshell::{Shell, cmd};

use super::comparison::{Comparison, Figure, by_group, mean_ratio};
use super::page::Page;
use super::scaling::{self, Scaling};
use super::wasm_opt::{NativeBinaryen, NewestBinaryen};
use crate::table::Table;

/// A figure, its heading, and its decimal places.
type Column = (Figure, &'static str, usize);

const SIZES: [Column; 4] = [
    (Figure::Code, "Code", 0),
    (Figure::Whole, "Whole", 0),
    (Figure::Gzip, "Gzip", 0),
    (Figure::Brotli, "Brotli", 0),
];
const COSTS: [Column; 2] = [
    (Figure::CpuSeconds, "CPU, s", 3),
    (Figure::PeakMebibytes, "Memory, MiB", 1),
];

pub fn conditions(preset: &str, goal: &str) -> Result<String> {
    let sh = Shell::new()?;
    let rustc = cmd!(sh, "rustc --version").read()?;
    let cores = thread::available_parallelism()?;
    Ok(format!(
        "Preset `{preset}`, goal `{goal}`; {rustc}; {cores} cores."
    ))
}

pub fn print_comparisons(page: &mut Page, comparisons: &[Comparison]) {
    if let Some(table) = comparison_table(comparisons, &SIZES) {
        let version = NewestBinaryen::VERSION;
        page.add("A ratio is ours over wasm-opt's.");
        page.section(format!("Bytes, beside `wasm-opt -Oz` {version}"), table);
    }
    if let Some(table) = comparison_table(comparisons, &COSTS) {
        let version = NativeBinaryen::VERSION;
        let heading = format!("Time and memory, beside native `wasm-opt -Oz` {version}");
        page.section(heading, table);
    }
}

/// `None` if the figures were not measured.
fn comparison_table(comparisons: &[Comparison], columns: &[Column]) -> Option<Table> {
    if comparisons.is_empty() {
        return None;
    }
    let headings = columns
        .iter()
        .flat_map(|&(_, heading, _)| [heading, "wasm-opt", "Ratio"]);
    let mut table = Table::new(["Module", "Input code"].into_iter().chain(headings));
    for group in by_group(comparisons) {
        for comparison in group {
            let mut row = vec![comparison.name.clone(), comparison.input.code.to_string()];
            for &(figure, _, places) in columns {
                let values = comparison.values(figure)?;
                row.extend(values.map(|value| format!("{value:.places$}")));
                row.push(format!("{:.4}", comparison.ratio(figure)?));
            }
            table.row(row);
        }
        let label = format!("**{}, geometric mean**", group[0].group.name());
        let mut row = vec![label, String::new()];
        for &(figure, ..) in columns {
            let mean = format!("**{:.4}**", mean_ratio(group, figure)?);
            row.extend([String::new(), String::new(), mean]);
        }
        table.row(row);
    }
    Some(table)
}

pub fn print_scaling(page: &mut Page, scaling: &Scaling) {
    let [few, many] = scaling::COPIES.map(|copies| format!("{copies} copies"));
    let mut table = Table::new([scaling::MODULE, &few, &many, "Growth"]);
    for (label, values, places) in [
        ("Input code", scaling.input_code, 0),
        ("Output code", scaling.output_code, 0),
        ("CPU, s", scaling.cpu_seconds, 3),
        ("Memory, MiB", scaling.peak_mebibytes, 1),
    ] {
        let [small, large] = values.map(|value| format!("{value:.places$}"));
        let growth = format!("{:.2}", scaling::growth(values));
        table.row([label, &small, &large, &growth]);
    }
    page.section("Scaling", table);
}
