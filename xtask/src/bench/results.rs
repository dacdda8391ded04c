//! The files in `benchmarks`. Exactly one command writes each, so that a run on a subset, with other
//! settings or on other modules can't replace the published figures.

use std::ffi::OsStr;
use std::path::Path;

use anyhow::Result;
use clap::Parser;
use xshell::Shell;

use super::args::Args;
use super::page::Page;
use super::pinned;
use crate::corpus::Corpus;

pub const FOLDER: &str = "benchmarks";

pub struct Results {
    pub file: &'static str,
    title: &'static str,
    /// What follows `cargo xtask bench`. `DIR` stands for the corpus's folder.
    flags: &'static str,
}

#[rustfmt::skip]
const ALL: [Results; 12] = [
    Results { file: "size.md", title: "Size, CPU time and memory", flags: "--corpus DIR" },
    Results { file: "brotli.md", title: "The download with brotli", flags: "--goal brotli --sizes-only" },
    Results { file: "gzip.md", title: "The download with gzip", flags: "--goal gzip --sizes-only" },
    Results { file: "panics.md", title: "The download when panics trap", flags: "--panics --goal brotli" },
    Results { file: "cost.md", title: "The time of each preset", flags: "--cost --group z" },
    Results { file: "run-time.md", title: "Run time", flags: "--speed --group z" },
    Results { file: "profiles.md", title: "Profiles and growth", flags: "--pgo" },
    Results { file: "train.md", title: "Training", flags: "--train --curve" },
    Results { file: "tuning.md", title: "Tuning", flags: "--tune --group z" },
    Results { file: "stress.md", title: "Extreme shapes", flags: "--stress" },
    Results { file: "large.md", title: "Cost at a large size", flags: "--large" },
    Results { file: "npm.md", title: "The npm package", flags: "--npm" },
];

impl Results {
    /// The file that this run rewrites, if there is one.
    pub fn of(args: &Args) -> Result<Option<Self>> {
        let Some(results) = Self::with_flags_of(args) else {
            return Ok(None);
        };
        let is_ours = match args.selection.corpus() {
            Some(dir) => pinned::is_of(&Corpus::install(dir)?)?,
            None => true,
        };
        Ok(is_ours.then_some(results))
    }

    /// Compares parsed arguments, so their order and spelling don't matter.
    fn with_flags_of(args: &Args) -> Option<Self> {
        let corpus = args.selection.corpus().unwrap_or(Path::new("DIR"));
        ALL.into_iter().find(|it| parse(it.flags, corpus) == *args)
    }

    pub fn write(&self, page: &Page, folder: &Path) -> Result<()> {
        let sh = Shell::new()?;
        for (name, contents) in &page.attachments {
            sh.write_file(folder.join(name), contents)?;
        }
        Ok(sh.write_file(folder.join(self.file), self.opening() + &page.text())?)
    }

    fn opening(&self) -> String {
        let Self { title, flags, .. } = self;
        format!(
            "# {title}\n\n`cargo xtask bench {flags}` writes this page. \
            [Benchmarks](../docs/benchmarks.md#method) has the method.\n\n"
        )
    }
}

fn parse(flags: &str, corpus: &Path) -> Args {
    let words = flags.split_whitespace().map(|word| match word {
        "DIR" => corpus.as_os_str(),
        word => OsStr::new(word),
    });
    Args::try_parse_from([OsStr::new("bench")].into_iter().chain(words))
        .expect("the flags are those of `bench`")
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::cargo;
    use crate::table::Table;

    fn file_for(flags: &str) -> Option<&'static str> {
        Results::with_flags_of(&parse(flags, Path::new("my corpus"))).map(|it| it.file)
    }

    #[test]
    fn each_file_is_written_by_the_command_that_it_names() {
        for results in ALL {
            assert_eq!(file_for(results.flags), Some(results.file));
            let path = cargo::workspace_root().join(FOLDER).join(results.file);
            let saved = fs::read_to_string(path).unwrap().replace('\r', "");
            assert!(saved.starts_with(&results.opening()), "{}", results.file);
        }
        let respelled = "--group=z --preset size --speed";
        assert_eq!(file_for(respelled), Some("run-time.md"));
    }

    #[test]
    fn a_subset_or_a_variation_writes_no_file() {
        for flags in [
            "",
            "--corpus DIR --sizes-only",
            "--corpus DIR --group corpus",
            "--corpus DIR --set threshold=1",
            "--speed --group z --module json",
            "--pgo --row 1",
            "--tune --group z --budget 1",
            "--stress --binary other",
            "--large 5",
            "--npm --corpus DIR",
        ] {
            assert_eq!(file_for(flags), None, "{flags}");
        }
    }

    #[test]
    fn a_file_has_the_opening_and_every_table_and_its_chart_lies_beside_it() {
        let mut page = Page::default();
        page.section("Sizes", Table::new(["Module"]));
        page.add("A note.");
        page.attachments.push(("chart.svg", "<svg/>".to_owned()));
        let (results, folder) = (&ALL[0], tempfile::tempdir().unwrap());
        results.write(&page, folder.path()).unwrap();
        let read = |name| fs::read_to_string(folder.path().join(name)).unwrap();
        let body = "## Sizes\n\n| Module |\n| ------ |\n\nA note.\n";
        assert_eq!(read(results.file), results.opening() + body);
        assert_eq!(read("chart.svg"), "<svg/>");
    }
}
