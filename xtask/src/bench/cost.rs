//! What each preset and goal costs, and the wall time on one and on two threads.

use std::fs;
use std::path::Path;

use anyhow::Result;

use super::page::Page;
use super::subject::Subject;
use super::usage::Usage;
use super::wasm_opt::NativeBinaryen;
use crate::optimizer::Optimizer;
use crate::statistics::geometric_mean;
use crate::table::Table;

const COLUMNS: [&str; 8] = [
    "Module",
    "CPU, `size`",
    "`balanced`",
    "`speed`",
    "`goal = gzip`",
    "`goal = brotli`",
    "Wall, `size`, 1 thread",
    "2 threads",
];

pub fn print(page: &mut Page, subjects: &[Subject], binary: &Path) -> Result<()> {
    let native = NativeBinaryen::install()?;
    let scratch = tempfile::tempdir()?;
    let [input, output] = ["in.wasm", "out.wasm"].map(|name| scratch.path().join(name));
    let ours = |preset: &str, goal: &str| {
        let optimizer = Optimizer::new(binary, preset).set("names=strip");
        (optimizer.set(&format!("goal={goal}"))).command(&input, &output)
    };
    let ours_on = |threads: &str| {
        let mut command = ours("size", "size");
        command.args(["--threads", threads]);
        command
    };
    let mut table = Table::new(COLUMNS);
    let mut add_row = |name: &str, ratios: [f64; 7]| {
        let ratios = ratios.map(|it| format!("{it:.3}"));
        let cell = |column: usize| column.checked_sub(1).map_or(name, |it| &ratios[it]);
        table.row(std::array::from_fn::<_, 8, _>(cell));
    };
    let mut rows = Vec::new();
    for (index, subject) in subjects.iter().enumerate() {
        eprintln!("[{}/{}] {}", index + 1, subjects.len(), subject.name);
        fs::write(&input, &subject.wasm)?;
        let theirs_on = |threads: &str| {
            let mut command = native.command(subject, &input, &output);
            command.env("BINARYEN_CORES", threads);
            command
        };
        let [
            size,
            balanced,
            speed,
            gzip,
            brotli,
            one,
            two,
            peer_one,
            peer_two,
        ] = Usage::measure([
            ours("size", "size"),
            ours("balanced", "size"),
            ours("speed", "size"),
            ours("size", "gzip"),
            ours("size", "brotli"),
            ours_on("1"),
            ours_on("2"),
            theirs_on("1"),
            theirs_on("2"),
        ])?;
        let cpu = |usage: Usage| usage.cpu_seconds / peer_two.cpu_seconds;
        let row = [
            cpu(size),
            cpu(balanced),
            cpu(speed),
            cpu(gzip),
            cpu(brotli),
            one.wall_seconds / peer_one.wall_seconds,
            two.wall_seconds / peer_two.wall_seconds,
        ];
        add_row(&subject.name, row);
        rows.push(row);
    }
    let mean = |column: usize| geometric_mean(rows.iter().map(|row| row[column]));
    add_row("**Geometric mean**", std::array::from_fn(mean));
    page.section("Time, over that of native `wasm-opt -Oz`", table);
    page.add("For CPU time, wasm-opt has two threads. For wall time, it has as many as we do.");
    Ok(())
}
