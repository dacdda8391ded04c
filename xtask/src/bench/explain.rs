//! `bench --explain`: where one module's bytes are, ours beside wasm-opt's.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::fs;

use anyhow::Result;
use wasm_encoder::{NameMap, NameSection, Section};

use super::breakdown::{Breakdown, Functions, Tallies, Tally};
use super::subject::Subject;
use super::wasm_opt::NewestBinaryen;
use crate::cargo;
use crate::optimizer::Optimizer;
use crate::sizes::keep_custom_sections;
use crate::table::Table;

const MAX_ROWS: usize = 30;
const MAX_NAME_LENGTH: usize = 90;

pub fn print(mut subject: Subject, ours: &Optimizer, newest: &NewestBinaryen) -> Result<()> {
    name_functions_by_index(&mut subject.wasm)?;
    let dir = cargo::target_path("bench/explain")?.join(&subject.name);
    fs::create_dir_all(&dir)?;
    let [input, our_output, their_output] =
        ["input.wasm", "ours.wasm", "wasm-opt.wasm"].map(|name| dir.join(name));
    fs::write(&input, &subject.wasm)?;
    ours.run(&input, &our_output)?;
    fs::copy(newest.optimize_keeping_names(&subject)?, &their_output)?;

    let ours = Breakdown::of(&fs::read(our_output)?)?;
    let theirs = Breakdown::of(&fs::read(their_output)?)?;
    for (heading, ours, theirs) in [
        ("Kind", ours.kinds, theirs.kinds),
        ("Instruction", ours.instructions, theirs.instructions),
        ("Function", ours.functions, theirs.functions),
    ] {
        println!("{}", table(heading, &ours, &theirs));
    }
    eprintln!("The three modules are in {}", dir.display());
    Ok(())
}

/// Gives a module without function names some, so that the two outputs can be matched.
fn name_functions_by_index(wasm: &mut Vec<u8>) -> Result<()> {
    let functions = Functions::read(wasm)?;
    if !functions.names.is_empty() {
        return Ok(());
    }
    let mut names = NameMap::new();
    for (index, _) in functions.bodies {
        names.append(index, &format!("f{index}"));
    }
    let mut section = NameSection::new();
    section.functions(&names);
    *wasm = keep_custom_sections(wasm, &[])?;
    section.append_to(wasm);
    Ok(())
}

/// The largest differences, from our worst loss to our best win, then the rest and the total.
fn table(heading: &str, ours: &Tallies, theirs: &Tallies) -> Table {
    let keys: BTreeSet<_> = ours.keys().chain(theirs.keys()).collect();
    let mut rows: Vec<_> = keys
        .into_iter()
        .map(|key| Row {
            label: readable(key),
            tallies: [ours, theirs].map(|side| side.get(key).copied().unwrap_or_default()),
        })
        .collect();
    let total = Row::sum("**total**".to_owned(), &rows);
    rows.sort_by_key(|row| Reverse(row.difference().abs()));
    let rest = rows.split_off(rows.len().min(MAX_ROWS));
    rows.sort_by_key(|row| Reverse(row.difference()));
    if !rest.is_empty() {
        rows.push(Row::sum(format!("{} others", rest.len()), &rest));
    }
    rows.push(total);

    let mut table = Table::new([
        heading,
        "Bytes",
        "wasm-opt",
        "Difference",
        "Count",
        "wasm-opt",
    ]);
    for row in rows {
        let [ours, theirs] = row.tallies;
        let difference = format!("{:+}", row.difference());
        table.row([
            row.label,
            ours.bytes.to_string(),
            theirs.bytes.to_string(),
            difference,
            ours.count.to_string(),
            theirs.count.to_string(),
        ]);
    }
    table
}

struct Row {
    label: String,
    /// Ours, then wasm-opt's.
    tallies: [Tally; 2],
}

impl Row {
    fn sum(label: String, rows: &[Self]) -> Self {
        let tallies = [0, 1].map(|side| Tally {
            bytes: rows.iter().map(|row| row.tallies[side].bytes).sum(),
            count: rows.iter().map(|row| row.tallies[side].count).sum(),
        });
        Self { label, tallies }
    }

    fn difference(&self) -> i64 {
        self.tallies[0].bytes as i64 - self.tallies[1].bytes as i64
    }
}

fn readable(name: &str) -> String {
    let demangled = format!("{:#}", rustc_demangle::demangle(name));
    let shortened: String = demangled.chars().take(MAX_NAME_LENGTH).collect();
    format!("`{}`", shortened.replace('|', "\\|"))
}
