//! Takes a published module through the whole loop: instrument, record, optimize with the profile.

use std::path::Path;

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use crate::corpus::{Corpus, Module};
use crate::optimizer::Optimizer;

/// The workload must give `expected` while it is counted, and after the profile is applied.
pub fn check(binary: &Path, corpus: &Corpus, module: &Module, expected: &str) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let [counting, profile, optimized] =
        ["counting.wasm", "run.profile", "out.wasm"].map(|name| scratch.path().join(name));
    let (sh, original) = (Shell::new()?, &module.wasm);
    let instrument = cmd!(sh, "{binary} instrument --quiet {original} -o {counting}");
    instrument.quiet().run()?;

    sh.change_dir(&corpus.dir);
    let record = cmd!(sh, "{binary} record --quiet -o {profile} -- node");
    let found = module.digest_by(record, &counting)?;
    ensure!(
        found == expected,
        "{found} instrumented, but {expected} before"
    );

    let pgo = format!("pgo={}", serde_json::to_string(&profile)?);
    let guided = Optimizer::new(binary, "speed").set("max-growth=10");
    guided.set(&pgo).run(original, &optimized)?;
    let found = corpus.digest(module, &optimized)?;
    ensure!(
        found == expected,
        "{found} with a profile, but {expected} before"
    );
    Ok(())
}
