//! `bench --speed`: how fast our output runs, beside wasm-opt's.

use std::fs;
use std::num::NonZeroUsize;

use anyhow::{Context, Result};

use super::page::Page;
use super::subject::Subject;
use super::wasm_opt::NewestBinaryen;
use crate::optimizer::Optimizer;
use crate::race::{Engine, Entrant, Standings};
use crate::statistics::geometric_mean;
use crate::table::Table;

const ENGINES: [Engine; 2] = [Engine::Node, Engine::Wasmtime];

pub fn print(
    page: &mut Page,
    subjects: &[Subject],
    ours: &Optimizer,
    instances: NonZeroUsize,
) -> Result<()> {
    let newest = NewestBinaryen::install()?;
    let mut results = ENGINES.map(|_| Vec::new());
    for (index, subject) in subjects.iter().enumerate() {
        let name = &subject.name;
        eprintln!("[{}/{}] {name}", index + 1, subjects.len());
        let input = tempfile::NamedTempFile::new()?;
        fs::write(&input, &subject.wasm)?;
        let baseline = Entrant {
            label: "wasm-opt's output",
            wasm: &fs::read(newest.optimize(subject)?)?,
        };
        let challenger = Entrant {
            label: "our output",
            wasm: &ours.output(input.path())?,
        };
        for (engine, results) in ENGINES.into_iter().zip(&mut results) {
            let standings = (engine.race(baseline, &[challenger], instances))
                .with_context(|| format!("could not time {name} on {}", engine.name()))?;
            results.push((subject, standings));
        }
    }
    page.add("A ratio is ours over wasm-opt's.");
    for (engine, results) in ENGINES.into_iter().zip(&results) {
        let (engine, version) = (engine.name(), NewestBinaryen::VERSION);
        let heading = format!("Run time on {engine}, beside `wasm-opt -Oz` {version}");
        page.section(heading, table(results));
    }
    Ok(())
}

fn table(results: &[(&Subject, Standings)]) -> Table {
    let mut table = Table::new(["Module", "Time, ms", "wasm-opt", "Ratio", "Noise"]);
    for group in results.chunk_by(|(a, _), (b, _)| a.group == b.group) {
        for (subject, standings) in group {
            let (theirs, ratio) = (standings.baseline_seconds * 1000.0, standings.ratios[0]);
            table.row([
                subject.name.clone(),
                format!("{:.1}", theirs * ratio),
                format!("{theirs:.1}"),
                format!("{ratio:.3}"),
                format!("{:.3}", standings.noise),
            ]);
        }
        let ratio = geometric_mean(group.iter().map(|(_, standings)| standings.ratios[0]));
        let noise = geometric_mean(group.iter().map(|(_, standings)| standings.noise));
        table.row([
            format!("**{}, geometric mean**", group[0].0.group.name()),
            String::new(),
            String::new(),
            format!("**{ratio:.3}**"),
            format!("**{noise:.3}**"),
        ]);
    }
    table
}
