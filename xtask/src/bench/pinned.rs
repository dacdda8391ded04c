//! The checked-in table of the corpus's exact sizes, which the tests hold the `size` preset to.
//!
//! Only the corpus is in it, since a lockfile pins those bytes. wasm-opt takes many minutes on them,
//! so its figures are measured only for an input that the table does not have.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use sha2::{Digest, Sha256};

use super::subject::Subject;
use super::wasm_opt::NewestBinaryen;
use crate::cargo;
use crate::corpus::{Corpus, Module};
use crate::sizes::{Sizes, brotli_size};
use crate::statistics::geometric_mean;
use crate::table::Table;

const FILE: &str = "benchmarks/corpus-sizes.md";
const REFRESH: &str = "cargo xtask test --corpus DIR --refresh-sizes";
const FIGURES: [&str; 4] = ["Code", "Whole", "Gzip", "Brotli"];
/// In a debug build brotli takes ten seconds for each megabyte, so larger inputs go without it.
const MAX_BROTLI_INPUT_BYTES: u64 = 2_000_000;

/// In the order of [`FIGURES`]. The last may be missing.
type Figures = Vec<usize>;

struct Row {
    name: String,
    /// The start of the input's SHA-256.
    input: String,
    ours: Figures,
    theirs: Figures,
}

/// Fails unless the table is that of each module's `output`. With `refreshes`, makes it so.
pub fn hold(corpus: &Corpus, output: impl Fn(&str) -> PathBuf, refreshes: bool) -> Result<()> {
    let sh = cargo::workspace_shell()?;
    let saved = sh.read_file(FILE)?;
    let outputs: Vec<_> = corpus.modules.iter().map(|it| output(&it.name)).collect();
    let pairs = corpus.modules.par_iter().zip(&outputs).with_max_len(1);
    let ours = pairs.map(|(module, output)| figures(module, output));
    let ours = ours.collect::<Result<Vec<_>>>()?;
    let mut rows = Vec::new();
    for (module, ours) in corpus.modules.iter().zip(ours) {
        let name = module.name.clone();
        let input = input_hash(module)?;
        let theirs = match saved_peer(&saved, &input) {
            Some(theirs) => theirs,
            None => {
                ensure!(
                    refreshes,
                    "{FILE} lacks this build of {name}; run `{REFRESH}`"
                );
                let peer = NewestBinaryen::install()?.optimize(&Subject::of_corpus(module)?)?;
                figures(module, &peer)?
            }
        };
        rows.push(Row {
            ours,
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

/// Whether the table lists exactly these modules, which makes them the project's own corpus.
pub fn is_of(corpus: &Corpus) -> Result<bool> {
    let saved = cargo::workspace_shell()?.read_file(FILE)?;
    let inputs = corpus.modules.iter().map(input_hash);
    Ok(lists_exactly(&saved, &inputs.collect::<Result<Vec<_>>>()?))
}

fn lists_exactly(saved: &str, inputs: &[String]) -> bool {
    let cells = saved.lines().filter_map(|line| line.split('|').nth(2));
    let is_hash = |cell: &&str| u64::from_str_radix(cell, 16).is_ok();
    cells.map(str::trim).filter(is_hash).eq(inputs)
}

fn input_hash(module: &Module) -> Result<String> {
    Ok(format!("{:.12x}", Sha256::digest(fs::read(&module.wasm)?)))
}

fn figures(module: &Module, output: &Path) -> Result<Figures> {
    let sizes = Sizes::of_file(output)?;
    let mut figures = vec![sizes.code, sizes.whole, sizes.gzip];
    if fs::metadata(&module.wasm)?.len() < MAX_BROTLI_INPUT_BYTES {
        figures.push(brotli_size(output)?);
    }
    Ok(figures)
}

fn peer_heading() -> String {
    format!("wasm-opt {}", NewestBinaryen::VERSION)
}

/// wasm-opt's figures in the row for `input`, if they are from today's version.
fn saved_peer(saved: &str, input: &str) -> Option<Figures> {
    let row = saved.lines().find(|line| line.contains(input));
    let cells: Vec<&str> = row
        .filter(|_| saved.contains(&peer_heading()))?
        .split('|')
        .collect();
    // Each figure has three columns, of which wasm-opt's is the second.
    let theirs = cells.iter().skip(4).step_by(3);
    Some(theirs.map_while(|cell| cell.trim().parse().ok()).collect())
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
    let headings = FIGURES.map(|figure| [figure, &peer, "Ratio"]);
    let mut table = Table::new(["Module", "Input"].iter().chain(headings.as_flattened()));
    let ratio = |row: &Row, figure: usize| {
        Some(*row.ours.get(figure)? as f64 / *row.theirs.get(figure)? as f64)
    };
    for row in rows {
        let cells = (0..FIGURES.len()).flat_map(|figure| {
            let Some(ratio) = ratio(row, figure) else {
                return Default::default();
            };
            let [ours, theirs] = [&row.ours, &row.theirs].map(|it| it[figure].to_string());
            [ours, theirs, format!("{ratio:.4}")]
        });
        table.row(
            [row.name.clone(), row.input.clone()]
                .into_iter()
                .chain(cells),
        );
    }
    let means = (0..FIGURES.len()).flat_map(|figure| {
        let mean = geometric_mean(rows.iter().filter_map(|row| ratio(row, figure)));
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
        Brotli is slow, so it is held only for inputs under 2 MB.\n\
        `Input` starts the module's SHA-256. [Benchmarks](../docs/benchmarks.md#method) has the method.\n\n\
        `cargo xtask test --corpus DIR` fails if one of our figures differs, up or down.\n\
        `{REFRESH}` writes this page. It runs wasm-opt only on a new input.\n\n\
        {table}"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn page_with(brotli: usize) -> String {
        page(&[Row {
            name: "app".to_owned(),
            input: "0123456789ab".to_owned(),
            ours: vec![10, 20, 30, brotli],
            theirs: vec![11, 22, 33, 44],
        }])
    }

    #[test]
    fn one_byte_either_way_fails_and_line_ends_do_not() {
        let saved = page_with(30).replace('\n', "\r\n");
        compare(&saved, &page_with(30)).unwrap();
        for brotli in [29, 31] {
            let error = compare(&saved, &page_with(brotli)).unwrap_err();
            assert!(error.to_string().contains("+ | app"), "{error}");
        }
    }

    #[test]
    fn a_row_without_brotli_reads_back_without_it() {
        let saved = page(&[Row {
            name: "large".to_owned(),
            input: "0123456789ab".to_owned(),
            ours: vec![10, 20, 30],
            theirs: vec![11, 22, 33],
        }]);
        assert_eq!(saved_peer(&saved, "0123456789ab"), Some(vec![11, 22, 33]));
    }

    #[test]
    fn a_corpus_with_other_modules_is_not_the_projects() {
        let lists = |inputs: &[&str]| {
            let inputs: Vec<_> = inputs.iter().map(|it| it.to_string()).collect();
            lists_exactly(&page_with(30), &inputs)
        };
        assert!(lists(&["0123456789ab"]));
        assert!(!lists(&[]));
        assert!(!lists(&["ffffffffffff"]));
        assert!(!lists(&["0123456789ab", "ffffffffffff"]));
    }

    #[test]
    fn the_peers_figures_count_only_for_their_input_and_version() {
        let saved = page_with(30);
        assert_eq!(
            saved_peer(&saved, "0123456789ab"),
            Some(vec![11, 22, 33, 44])
        );
        assert_eq!(saved_peer(&saved, "ffffffffffff"), None);
        let older = saved.replace(&peer_heading(), "wasm-opt 99");
        assert_eq!(saved_peer(&older, "0123456789ab"), None);
    }
}
