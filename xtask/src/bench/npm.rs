//! The npm package beside npm's `binaryen`: the CPU time of the command and of the library, and what a page downloads.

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
const LEAST_LIBRARY_SPEED_UP: f64 = 4.0;
const MOST_GZIPPED_BYTES: usize = 1_300_000;

/// A program that calls the library once. Its arguments: the library, the input, the output and the settings.
const CALLER: &str = "const [library, input, output, config] = process.argv.slice(1);
    const { optimize } = await import(url.pathToFileURL(library));
    fs.writeFileSync(output, (await optimize(fs.readFileSync(input), { config })).wasm);";

pub fn print(
    page: &mut Page,
    subjects: &[Subject],
    package: &Package,
    settings: &[String],
) -> Result<()> {
    let binaryen = NewestBinaryen::install()?;
    let scratch = tempfile::tempdir()?;
    let [input, output] = ["in.wasm", "out.wasm"].map(|name| scratch.path().join(name));
    let config = as_toml(settings);
    let mut table = Table::new([
        "Module",
        "Command, CPU s",
        "Library",
        "binaryen",
        "Command, times as fast",
        "Library",
    ]);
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
        let mut library = Command::new("node");
        library.args(["--input-type=module", "--eval", CALLER]);
        library.args([&package.dir.join("index.js"), &input, &output]);
        library.arg(&config);
        let [ours, library, theirs] =
            Usage::measure([ours, library, theirs])?.map(|usage| usage.cpu_seconds);
        let ratios = [theirs / ours, theirs / library];
        let [a, b, c, d, e] =
            [ours, library, theirs, ratios[0], ratios[1]].map(|value| format!("{value:.2}"));
        table.row([&subject.name, &a, &b, &c, &d, &e]);
        speed_ups.push(ratios);
    }
    let version = NewestBinaryen::VERSION;
    let heading = format!("The npm package, beside npm's `wasm-opt -Oz` {version}");
    page.section(heading, table);

    let size =
        gzipped(&package.dir.join("index.js"))? + gzipped(&package.dir.join("inline-opt.wasm"))?;
    let met = |is_met| if is_met { "yes" } else { "**no**" };
    let mut table = Table::new(["Figure", "Measured", "binaryen", "Target", "Met"]);
    let targets = [
        ("command", LEAST_SPEED_UP),
        ("library", LEAST_LIBRARY_SPEED_UP),
    ];
    for (column, (what, least)) in targets.into_iter().enumerate() {
        let speed_up = geometric_mean(speed_ups.iter().map(|it| it[column]));
        table.row([
            &format!("Times as fast, {what}, geometric mean"),
            &format!("{speed_up:.2}"),
            "1",
            &format!("at least {least}"),
            met(speed_up >= least),
        ]);
    }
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

/// `KEY=VALUE` settings as a settings file. As in `--set`, a bare word is a string.
fn as_toml(settings: &[String]) -> String {
    let lines = settings.iter().map(|it| match it.parse::<toml::Table>() {
        Ok(_) => format!("{it}\n"),
        Err(_) => format!("{}'\n", it.replacen('=', "='", 1)),
    });
    lines.collect()
}

fn gzipped(path: &Path) -> Result<usize> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::best());
    std::io::copy(&mut fs::File::open(path)?, &mut encoder)?;
    Ok(encoder.finish()?.len())
}
