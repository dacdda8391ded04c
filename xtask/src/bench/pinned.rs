//! The checked-in table of the corpus's exact sizes, which the tests hold the `size` preset to.
//!
//! Only the corpus is in it, since a lockfile pins those bytes. wasm-opt takes many minutes on them,
//! so its figures are measured only for an input that the table does not have.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};

use super::subject::Subject;
use super::wasm_opt::NewestBinaryen;
use crate::cargo;
use crate::corpus::Corpus;
use crate::sizes::Sizes;
use crate::statistics::geometric_mean;
use crate::table::Table;

const FILE: &str = "benchmarks/corpus-sizes.md";
const REFRESH: &str = "cargo xtask test --corpus DIR --refresh-sizes";

struct Row {
    name: String,
    /// The start of the input's SHA-256.
    input: String,
    ours: [usize; 3],
    theirs: [usize; 3],
}

/// Fails unless the table is that of each module's `output`. With `refreshes`, makes it so.
pub fn hold(corpus: &Corpus, output: impl Fn(&str) -> PathBuf, refreshes: bool) -> Result<()> {
    let sh = cargo::workspace_shell()?;
    let saved = sh.read_file(FILE)?;
    let figures = |path: PathBuf| Sizes::of_file(&path).map(|it| [it.code, it.whole, it.gzip]);
    let mut rows = Vec::new();
    for module in &corpus.modules {
        let name = module.name.clone();
        let input = format!("{:.12x}", Sha256::digest(fs::read(&module.wasm)?));
        let theirs = match saved_peer(&saved, &input) {
            Some(theirs) => theirs,
            None => {
                ensure!(
                    refreshes,
                    "{FILE} lacks this build of {name}; run `{REFRESH}`"
                );
                figures(NewestBinaryen::install()?.optimize(&Subject::of_corpus(module)?)?)?
            }
        };
        rows.push(Row {
            ours: figures(output(&name))?,
            name,
            input,
            theirs,
        });
    }
    match refreshes {
        true => Ok(sh.write_file(FILE, page(&rows))?),
        false => compare(&saved, &page(&rows))
            .with_context(|| format!("{FILE} is out of date; if that is meant, run `{REFRESH}`")),
    }
}

fn peer_heading() -> String {
    format!("wasm-opt {}", NewestBinaryen::VERSION)
}

/// wasm-opt's figures in the row for `input`, if they are from today's version.
fn saved_peer(saved: &str, input: &str) -> Option<[usize; 3]> {
    let row = saved.lines().find(|line| line.contains(input));
    let cells: Vec<&str> = row
        .filter(|_| saved.contains(&peer_heading()))?
        .split('|')
        .collect();
    let figure = |column: usize| cells.get(column)?.trim().parse().ok();
    Some([figure(4)?, figure(7)?, figure(10)?])
}

fn compare(saved: &str, found: &str) -> Result<()> {
    let only_in = |one: &str, other: &str, mark: char| -> String {
        let lines = one
            .lines()
            .filter(|line| !other.lines().any(|it| it == *line));
        lines.map(|line| format!("\n{mark} {line}")).collect()
    };
    let differences = only_in(saved, found, '-') + &only_in(found, saved, '+');
    ensure!(differences.is_empty(), "{differences}");
    Ok(())
}

fn page(rows: &[Row]) -> String {
    let peer = peer_heading();
    let headings = ["Code", "Whole", "Gzip"].map(|figure| [figure, &peer, "Ratio"]);
    let mut table = Table::new(["Module", "Input"].iter().chain(headings.as_flattened()));
    let ratio = |row: &Row, figure: usize| row.ours[figure] as f64 / row.theirs[figure] as f64;
    for row in rows {
        let cells = (0..3).flat_map(|figure| {
            let [ours, theirs] = [row.ours, row.theirs].map(|it| it[figure].to_string());
            [ours, theirs, format!("{:.4}", ratio(row, figure))]
        });
        table.row(
            [row.name.clone(), row.input.clone()]
                .into_iter()
                .chain(cells),
        );
    }
    let means = (0..3).flat_map(|figure| {
        let mean = geometric_mean(rows.iter().map(|row| ratio(row, figure)));
        [String::new(), String::new(), format!("**{mean:.4}**")]
    });
    table.row(
        ["**Geometric mean**".to_owned(), String::new()]
            .into_iter()
            .chain(means),
    );
    format!(
        "# Corpus sizes\n\n\
        The exact bytes of the `size` preset's outputs beside those of `wasm-opt -Oz`, without custom sections.\n\
        `Input` starts the module's SHA-256. [Benchmarks](../docs/benchmarks.md#method) has the method.\n\n\
        `cargo xtask test --corpus DIR` fails if one of our figures differs, up or down.\n\
        `{REFRESH}` writes this page. It runs wasm-opt only on a new input.\n\n\
        {table}"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn page_with(gzip: usize) -> String {
        page(&[Row {
            name: "app".to_owned(),
            input: "0123456789ab".to_owned(),
            ours: [10, 20, gzip],
            theirs: [11, 22, 33],
        }])
    }

    #[test]
    fn one_byte_either_way_fails_and_line_ends_do_not() {
        let saved = page_with(30).replace('\n', "\r\n");
        compare(&saved, &page_with(30)).unwrap();
        for gzip in [29, 31] {
            let error = compare(&saved, &page_with(gzip)).unwrap_err();
            assert!(error.to_string().contains("+ | app"), "{error}");
        }
    }

    #[test]
    fn the_peers_figures_count_only_for_their_input_and_version() {
        let saved = page_with(30);
        assert_eq!(saved_peer(&saved, "0123456789ab"), Some([11, 22, 33]));
        assert_eq!(saved_peer(&saved, "ffffffffffff"), None);
        let older = saved.replace(&peer_heading(), "wasm-opt 99");
        assert_eq!(saved_peer(&older, "0123456789ab"), None);
    }
}
