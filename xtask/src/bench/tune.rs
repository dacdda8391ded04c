//! `cargo xtask bench --tune`: what a search gains, as the replay of its file shows.

use std::fs;
use std::path::Path;

use anyhow::Result;

use super::page::Page;
use super::subject::Subject;
use super::wasm_opt::NewestBinaryen;
use crate::optimizer::Optimizer;
use crate::sizes::{Sizes, brotli_size};
use crate::statistics::geometric_mean;
use crate::table::Table;

pub fn print(
    page: &mut Page,
    subjects: &[Subject],
    ours: &Optimizer,
    goal: &str,
    budget: &str,
) -> Result<()> {
    let newest = NewestBinaryen::install()?;
    let figure = |path: &Path| match goal {
        "gzip" => Ok(Sizes::of_file(path)?.gzip),
        "brotli" => brotli_size(path),
        _ => Ok(Sizes::of_file(path)?.code),
    };
    let headings = [
        "Module",
        "Preset",
        "Tuned",
        "wasm-opt",
        "Over preset",
        "Over wasm-opt",
    ];
    let mut table = Table::new(headings);
    for group in subjects.chunk_by(|a, b| a.group == b.group) {
        let mut ratios = Vec::new();
        for subject in group {
            eprintln!("tuning {}", subject.name);
            let scratch = tempfile::tempdir()?;
            let [input, plain, file, tuned] =
                ["input.wasm", "plain.wasm", "tuned.toml", "tuned.wasm"]
                    .map(|name| scratch.path().join(name));
            fs::write(&input, &subject.wasm)?;
            ours.run(&input, &plain)?;
            ours.tune(&input, &file, &["--goal", goal, "--budget", budget])?
                .run(&input, &tuned)?;

            let figures @ [plain, tuned, peer] = [
                figure(&plain)?,
                figure(&tuned)?,
                figure(&newest.optimize(subject)?)?,
            ];
            let pair = [plain, peer].map(|other| tuned as f64 / other as f64);
            let mut row = vec![subject.name.clone()];
            row.extend(figures.map(|it| it.to_string()));
            row.extend(pair.map(|it| format!("{it:.4}")));
            table.row(row);
            ratios.push(pair);
        }
        let mut row = vec![format!("**{}, geometric mean**", group[0].group.name())];
        row.resize(4, String::new());
        let mean = |column: usize| geometric_mean(ratios.iter().map(|pair| pair[column]));
        row.extend([0, 1].map(|column| format!("**{:.4}**", mean(column))));
        table.row(row);
    }
    let what = if goal == "size" { "code" } else { goal };
    let version = NewestBinaryen::VERSION;
    let heading = format!(
        "Bytes of {what} after {budget} s of `tune --goal {goal}`, beside `wasm-opt -Oz` {version}"
    );
    page.section(heading, table);
    Ok(())
}
