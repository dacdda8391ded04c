//! `cargo xtask test`: the crates' tests, real programs under each preset, and the npm package.

use std::collections::HashSet;
use std::env;
use std::fmt::Debug;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use inline_opt_harness::spec;
use rayon::prelude::*;
use xshell::cmd;

use crate::bench::pinned;
use crate::checksum::checksums;
use crate::corpus::{self, Corpus};
use crate::optimizer::{Optimizer, PRESETS};
use crate::projects::{self, Build};
use crate::{cargo, recording, stress, tools, verify, web};

#[derive(clap::Args)]
pub struct Args {
    /// Also run the spec suite: a checkout of WebAssembly/testsuite
    #[arg(long, value_name = "DIR")]
    spec: Option<PathBuf>,
    /// Also check a corpus of published modules, laid out as docs/benchmarks.md says
    #[arg(long, value_name = "DIR")]
    corpus: Option<PathBuf>,
    /// Rewrite benchmarks/corpus-sizes.md, and don't hold the corpus to it
    #[arg(long, requires = "corpus")]
    refresh_sizes: bool,
}

pub fn run(args: &Args) -> Result<()> {
    if let Some(dir) = &args.spec {
        ensure!(dir.is_dir(), "{} is not a folder", dir.display());
    }
    tools::suite::check_system()?;

    // The tests that need Rust alone run while another process fetches the tools.
    let mut fetcher = Command::new(env::current_exe()?).arg("tools").spawn()?;
    let sh = cargo::workspace_shell()?;
    let plain = cmd!(sh, "cargo test --workspace --no-fail-fast");
    let plain = plain.env("PATH", tools::suite::path_without_tools()?).run();
    ensure!(fetcher.wait()?.success(), "the tools were not installed");
    plain?;

    tools::suite::provide()?;
    let corpus = args.corpus.as_deref().map(Corpus::install).transpose()?;
    cmd!(
        sh,
        "cargo test --workspace --tests --no-fail-fast -- --ignored"
    )
    .run()?;
    check_real_programs(corpus.as_ref(), args.refresh_sizes)?;
    stress::check(&cargo::dev_binary("inline-opt")?)?;
    web::test(corpus.as_ref())?;
    if let Some(dir) = &args.spec {
        run_spec_suite(dir)?;
    }
    Ok(())
}

fn check_real_programs(corpus: Option<&Corpus>, refreshes_sizes: bool) -> Result<()> {
    let checker = Checker {
        // The dev profile verifies the IR as it goes.
        binary: cargo::dev_binary("inline-opt")?,
        out_dir: cargo::target_path("real-programs")?,
    };
    let sh = cargo::workspace_shell()?;
    sh.remove_path(&checker.out_dir)?;
    sh.create_dir(&checker.out_dir)?;

    let mut modules = Vec::new();
    for build in Build::ALL {
        modules.extend(build.all_projects()?);
    }
    let mut passes: Vec<_> = modules
        .par_iter()
        .map(|module| report(&module.name, checker.check_project(module)))
        .collect();
    // One at a time: these are large, and the optimizer and V8 use every core.
    if let Some(corpus) = corpus {
        for module in &corpus.modules {
            let digest = |wasm: &Path| corpus.digest(module, wasm);
            let outcome = checker.check_presets(&module.name, &module.wasm, digest);
            let record = |it: String| recording::check(&checker.binary, corpus, module, &it);
            let outcome = outcome.and_then(record);
            let outcome = outcome.and_then(|()| checker.verify(&module.name, &module.wasm));
            let outcome = outcome.and_then(|()| checker.verify_workload(corpus, module));
            passes.push(report(&module.name, outcome));
        }
    }

    if let Some(corpus) = corpus {
        let output = |name: &str| checker.out_dir.join(format!("{name}.size.wasm"));
        let outcome = pinned::hold(corpus, output, refreshes_sizes);
        passes.push(report("sizes", outcome));
    }

    let failed = passes.iter().filter(|&&passed| !passed).count();
    println!(
        "programs: {} passed, {failed} failed",
        passes.len() - failed
    );
    ensure!(
        failed == 0,
        "real programs failed; their optimized modules are in {}",
        checker.out_dir.display()
    );
    Ok(())
}

fn report(name: &str, outcome: Result<()>) -> bool {
    match &outcome {
        Ok(()) => println!("program {name} ... ok"),
        Err(error) => println!("program {name} ... FAILED: {error:#}"),
    }
    outcome.is_ok()
}

struct Checker {
    binary: PathBuf,
    out_dir: PathBuf,
}

impl Checker {
    fn check_project(&self, module: &projects::Module) -> Result<()> {
        let checksums = self.check_presets(&module.name, &module.path, checksums)?;
        ensure!(
            HashSet::<_>::from_iter(&checksums).len() == checksums.len(),
            "different seeds give the same checksum, so it proves little: {checksums:?}"
        );
        self.verify(&module.name, &module.path)
    }

    /// Under one preset, since compiling for Wasmtime is slow.
    fn verify(&self, name: &str, original: &Path) -> Result<()> {
        let optimized = self.out_dir.join(format!("{name}.speed.wasm"));
        let said = verify::check(&self.binary, original, &optimized)?;
        println!("verify {name} ... {said}");
        Ok(())
    }

    fn verify_workload(&self, corpus: &Corpus, module: &corpus::Module) -> Result<()> {
        let optimized = self.out_dir.join(format!("{}.speed.wasm", module.name));
        let said = verify::check_workload(&self.binary, corpus, module, &optimized)?;
        println!("verify {} under its workload ... {said}", module.name);
        Ok(())
    }

    /// Returns what `observe` sees of the original, if it sees the same after each preset.
    fn check_presets<T: PartialEq + Debug>(
        &self,
        name: &str,
        original: &Path,
        observe: impl Fn(&Path) -> Result<T>,
    ) -> Result<T> {
        let expected = observe(original).context("running the original")?;
        for preset in PRESETS {
            let optimized = self.out_dir.join(format!("{name}.{preset}.wasm"));
            Optimizer::new(&self.binary, preset).run(original, &optimized)?;
            let found = observe(&optimized).with_context(|| format!("running after `{preset}`"))?;
            ensure!(
                found == expected,
                "{found:?} after `{preset}`, but {expected:?} before"
            );
        }
        Ok(expected)
    }
}

/// Goes through the parser so that every other flag has the default of `cargo xtask spec`.
fn run_spec_suite(dir: &Path) -> Result<()> {
    #[derive(Parser)]
    struct Call {
        #[command(flatten)]
        args: spec::Args,
    }

    spec::run(&Call::try_parse_from([Path::new("spec"), dir])?.args)
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    /// Checks with `optimizer` standing in for inline-opt.
    fn check(optimizer: &str, observe: impl Fn(&Path) -> bool) -> Result<bool> {
        let checker = Checker {
            binary: optimizer.into(),
            out_dir: PathBuf::new(),
        };
        checker.check_presets("app", Path::new("app.wasm"), |wasm| Ok(observe(wasm)))
    }

    #[test]
    fn a_difference_after_any_preset_fails() {
        assert!(check("true", |_| true).unwrap());
        for preset in PRESETS {
            let broken = format!("app.{preset}.wasm");
            let error = check("true", |wasm| wasm.ends_with(&broken)).unwrap_err();
            assert!(error.to_string().contains(preset), "{error}");
        }
    }

    #[test]
    fn a_failing_optimizer_fails() {
        assert!(check("false", |_| true).is_err());
    }
}
