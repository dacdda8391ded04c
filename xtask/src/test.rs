//! `cargo xtask test`: the crates' tests, real programs under each preset, and the npm package.

use std::collections::HashSet;
use std::fmt::Debug;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, thread};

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
    let sh = cargo::workspace_shell()?;
    let plain = cmd!(sh, "cargo test --workspace --no-fail-fast");
    let plain = plain.env("PATH", tools::suite::path_without_tools()?);
    let mut fetcher = Command::new(env::current_exe()?).arg("tools").spawn()?;
    let mut outcomes = vec![("the plain tests", plain.run().map_err(Into::into))];
    ensure!(fetcher.wait()?.success(), "the tools were not installed");

    tools::suite::provide()?;
    let corpus = args.corpus.as_deref().map(Corpus::install).transpose()?;
    let corpus = corpus.as_ref();
    // A copy, since cargo may replace its own file while this one runs. The dev profile verifies
    // the IR as it goes.
    let scratch = tempfile::tempdir()?;
    let binary = scratch.path().join("inline-opt");
    sh.copy_file(cargo::dev_binary("inline-opt")?, &binary)?;

    // Each lane has long stretches that use one core or none, which the other fills.
    thread::scope(|scope| {
        let other_lane = scope.spawn(|| {
            let ignored = ("the tests that need tools", run_ignored_tests());
            [ignored, ("the web tests", web::test(corpus))]
        });
        outcomes.push(("the extreme shapes", stress::check(&binary)));
        let programs = check_real_programs(&binary, corpus, args.refresh_sizes);
        outcomes.push(("the real programs", programs));
        outcomes.extend((args.spec.as_ref()).map(|dir| ("the spec suite", run_spec_suite(dir))));
        outcomes.extend(other_lane.join().expect("the other lane does not panic"));
    });
    let failures: Vec<_> = (outcomes.into_iter())
        .filter_map(|(name, outcome)| Some(format!("{name}: {:#}", outcome.err()?)))
        .collect();
    ensure!(failures.is_empty(), "{}", failures.join("\n"));
    Ok(())
}

fn run_ignored_tests() -> Result<()> {
    let sh = cargo::workspace_shell()?;
    let test = cmd!(sh, "cargo test --workspace --tests --no-fail-fast");
    Ok(test.args(["--", "--ignored"]).run()?)
}

fn check_real_programs(
    binary: &Path,
    corpus: Option<&Corpus>,
    refreshes_sizes: bool,
) -> Result<()> {
    let checker = Checker {
        binary: binary.to_owned(),
        out_dir: cargo::target_path("real-programs")?,
    };
    let sh = cargo::workspace_shell()?;
    sh.remove_path(&checker.out_dir)?;
    sh.create_dir(&checker.out_dir)?;

    // The corpus comes first: it leaves a core idle at times, and by the end there is no other lane
    // to use it.
    let mut passes = Vec::new();
    if let Some(corpus) = corpus {
        // One at a time, since these are large.
        for module in &corpus.modules {
            passes.push(report(
                &module.name,
                checker.check_published(corpus, module),
            ));
        }
        let output = |name: &str| checker.out_dir.join(format!("{name}.size.wasm"));
        passes.push(report(
            "sizes",
            pinned::hold(corpus, output, refreshes_sizes),
        ));
    }
    let mut modules = Vec::new();
    for build in Build::ALL {
        modules.extend(build.all_projects()?);
    }
    let check = |module: &projects::Module| report(&module.name, checker.check_project(module));
    passes.par_extend(modules.par_iter().map(check));

    let failed = passes.iter().filter(|&&passed| !passed).count();
    println!(
        "programs: {} passed, {failed} failed",
        passes.len() - failed
    );
    ensure!(
        failed == 0,
        "{failed} failed; their optimized modules are in {}",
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
    fn check_published(&self, corpus: &Corpus, module: &corpus::Module) -> Result<()> {
        let digest = |wasm: &Path| corpus.digest(module, wasm);
        let expected = self.check_presets(&module.name, &module.wasm, digest)?;
        recording::check(&self.binary, corpus, module, &expected)?;
        self.verify(&module.name, &module.wasm)?;
        self.verify_workload(corpus, module)
    }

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
