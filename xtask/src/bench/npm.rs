//! The npm package beside npm's `binaryen`: the CPU time of their commands, and what a page downloads.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use flate2::Compression;
use flate2::write::GzEncoder;

use super::page::Page;
use super::subject::Subject;
use super::usage::Usage;
use super::wasm_opt::NewestBinaryen;
use crate::sizes::keep_custom_sections;
use crate::statistics::geometric_mean;
use crate::table::Table;
use crate::web::Package;

const LEAST_SPEED_UP: f64 = 5.0;
const MOST_GZIPPED_BYTES: usize = 1_300_000;

pub fn print(
    page: &mut Page,
    subjects: &[Subject],
    package: &Package,
    settings: &[String],
) -> Result<()> {
    let binaryen = NewestBinaryen::install()?;
    let scratch = tempfile::tempdir()?;
    let [input, output] = ["in.wasm", "out.wasm"].map(|name| scratch.path().join(name));
    let mut table = Table::new(["Module", "CPU, s", "binaryen", "Times as fast"]);
    let mut speed_ups = Vec::new();
    for (index, subject) in subjects.iter().enumerate() {
        eprintln!("[{}/{}] {}", index + 1, subjects.len(), subject.name);
        fs::write(&input, keep_custom_sections(&subject.wasm, &[])?)?;
        let mut ours = Command::new("node");
        ours.arg(package.dir.join("cli.js"))
            .arg(&input)
            .arg("-qo")
            .arg(&output);
        ours.args(settings.iter().flat_map(|setting| ["--set", setting]));
        let theirs = binaryen.command(subject, &input, &output);
        let [ours, theirs] = Usage::measure([ours, theirs])?.map(|usage| usage.cpu_seconds);
        let [a, b, ratio] = [ours, theirs, theirs / ours].map(|value| format!("{value:.2}"));
        table.row([&subject.name, &a, &b, &ratio]);
        speed_ups.push(theirs / ours);
    }
    let version = NewestBinaryen::VERSION;
    let heading = format!("The npm package, beside npm's `wasm-opt -Oz` {version}");
    page.section(heading, table);

    let speed_up = geometric_mean(speed_ups);
    let size =
        gzipped(&package.dir.join("index.js"))? + gzipped(&package.dir.join("inline-opt.wasm"))?;
    let met = |is_met| if is_met { "yes" } else { "**no**" };
    let mut table = Table::new(["Figure", "Measured", "binaryen", "Target", "Met"]);
    table.row([
        "Times as fast, geometric mean",
        &format!("{speed_up:.2}"),
        "1",
        &format!("at least {LEAST_SPEED_UP}"),
        met(speed_up >= LEAST_SPEED_UP),
    ]);
    table.row([
        "Bytes of the library, gzipped",
        &size.to_string(),
        &gzipped(&binaryen.library())?.to_string(),
        &format!("at most {MOST_GZIPPED_BYTES}"),
        met(size <= MOST_GZIPPED_BYTES),
    ]);
    page.add(table);
    Ok(())
}

fn gzipped(path: &Path) -> Result<usize> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::best());
    std::io::copy(&mut fs::File::open(path)?, &mut encoder)?;
    Ok(encoder.finish()?.len())
}
