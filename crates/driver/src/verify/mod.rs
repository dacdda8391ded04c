//! Runs a module before and after, and tells the user what that showed.

mod command;
mod culprit;
mod process;
mod reference;
mod wording;

use inline_opt_config::UnusedImports;
use inline_opt_core::{Optimized, Settings, holds_relocations};
use inline_opt_verify::{Error, Options, Verdict, Verifier, workload};

use crate::optimize::run_core;
use crate::terminal;
use crate::text::printable;
use crate::{Check, Failure, Input, PairFlags, RunFlags, SourceMap, sections};
use reference::Changes;

pub fn two_modules(
    before: &Input,
    after: &Input,
    flags: &PairFlags,
    check: &Check,
) -> Result<(), Failure> {
    let mut options = Options::default();
    (options.calls, options.fuel, options.seed) = (flags.calls, flags.fuel, flags.seed);
    options.exact_stack = flags.exact_stack;
    options.imports_may_go = flags.allow_removed_imports;
    options.data_may_go =
        flags.allow_removed_data || sections::size(&before.wasm, holds_relocations) > 0;
    let changes = Changes {
        removed_exports: flags.allow_removed_exports,
        trapping_panics: flags.allow_trapping_panics,
    };
    let before = &(changes.apply(before, &after.wasm))
        .map_err(|error| invalid(&error, &before.name, &after.name))?;
    let checked = Checked::new(before, (&after.name, &after.wasm), options, check)?;
    let pair = format!("{} and {}", before.name, after.name);
    if let Verdict::Different(difference) = &checked.verdict {
        return Err(Failure::Job(format!("{pair} differ: {difference}")));
    }
    terminal::print(&checked.conclusion(&pair)?)
}

/// On a difference, optimizes again as often as it takes to find the cause.
pub fn own_output(
    input: &Input,
    output: &Optimized,
    settings: &Settings,
    run: &RunFlags,
    check: &Check,
) -> Result<(), Failure> {
    let optimize =
        |settings: &Settings| run_core(input, &SourceMap::default(), settings, run, true);
    let lines = check_optimizer(input, output, settings, check, &optimize)?;
    if !run.quiet {
        lines.iter().for_each(|line| terminal::line(line));
    }
    Ok(())
}

fn check_optimizer(
    input: &Input,
    output: &Optimized,
    settings: &Settings,
    check: &Check,
    optimize: &dyn Fn(&Settings) -> Result<Optimized, Failure>,
) -> Result<Vec<String>, Failure> {
    let mut options = Options::default();
    let changes = Changes {
        removed_exports: output.report.exports_removed > 0,
        trapping_panics: output.report.panics.entries > 0,
    };
    let input = &(changes.apply(input, &output.wasm))
        .map_err(|error| invalid(&error, &input.name, "the output"))?;
    // A panic that traps leaves other bytes on the stack.
    options.exact_stack = !(output.report.shadow_stack.is_assumed() || changes.trapping_panics);
    options.data_may_go = output.report.data.is_pruned || output.report.data.is_constant;
    options.imports_may_go = settings.unused_imports == UnusedImports::Remove;
    let checked = Checked::new(input, ("the output", &output.wasm), options, check)?;
    let pair = format!("{} and its output", input.name);
    let Verdict::Different(difference) = &checked.verdict else {
        return checked.conclusion(&pair);
    };
    let causes = culprit::find(settings, &|settings| {
        let optimized = optimize(settings)?;
        Ok((checked.recurs)(&optimized.wasm)?.then_some(optimized.report))
    })?;
    Err(Failure::Job(format!(
        "{pair} differ, so no optimized module is written: {difference}\n{}\n{}",
        wording::causes(&causes),
        wording::blame(&causes)
    )))
}

/// What generated calls or a workload showed.
struct Checked<'a> {
    verdict: Verdict,
    /// The lines that say how much was compared.
    extent: Vec<String>,
    /// Whether another output has the difference too.
    recurs: Box<Recurs<'a>>,
}

type Recurs<'a> = dyn Fn(&[u8]) -> Result<bool, Failure> + 'a;

impl<'a> Checked<'a> {
    fn new(
        before: &'a Input,
        (name, after): (&'a str, &'a [u8]),
        mut options: Options,
        check: &'a Check,
    ) -> Result<Self, Failure> {
        options.min_reach = check.min_reach;
        let invalid = move |error| invalid(&error, &before.name, name);
        let Some(workload) = &check.workload else {
            let verifier = Verifier::new(&before.wasm, options).map_err(invalid)?;
            let report = verifier.check(after).map_err(invalid)?;
            return Ok(Self {
                verdict: report.verdict.clone(),
                extent: wording::tally(&report.tally),
                recurs: Box::new(move |other| match &report.verdict {
                    Verdict::Different(it) => verifier.recurs(it, other).map_err(invalid),
                    _ => Ok(false),
                }),
            });
        };
        let failed = move |failure| match failure {
            workload::Failure::Module(error) => invalid(error),
            workload::Failure::Runner(failure) => failure,
        };
        let runner = command::Runner::new(workload, [&before.wasm, after])?;
        let mut verifier =
            workload::Verifier::new(&before.wasm, options, runner).map_err(invalid)?;
        let report = verifier.check(after).map_err(failed)?;
        Ok(Self {
            verdict: report.verdict.clone(),
            extent: [wording::tally(&report.tally), wording::runs(&report)].concat(),
            recurs: Box::new(move |other| verifier.recurs(&report, other).map_err(failed)),
        })
    }

    /// The summary of a check that found no difference. Fails if it was inconclusive.
    fn conclusion(self, pair: &str) -> Result<Vec<String>, Failure> {
        let mut lines = self.extent;
        if let Verdict::Inconclusive(why) = &self.verdict {
            lines.insert(0, format!("{pair} are not verified: {why}"));
            return Err(Failure::Inconclusive(lines.join("\n")));
        }
        lines.insert(0, format!("{pair}: no difference found"));
        Ok(lines)
    }
}

fn invalid(error: &Error, before: &str, after: &str) -> Failure {
    let name = match error {
        Error::InvalidAfter(_) => after,
        _ => before,
    };
    Failure::Job(format!("{name}: {}", printable(&error.to_string())))
}

#[cfg(test)]
mod tests {
    use inline_opt_config::{Preset, ShadowStack};
    use inline_opt_core::Report;

    use super::*;
    use crate::{ReachFlag, Workload};

    const MODULE: &str = r#"(module
      (func $a (param i32) (result i32) (i32.add (local.get 0) (i32.const 1)))
      (func $b (param i32) (result i32) (i32.mul (local.get 0) (i32.const 3)))
      (func $c (param i32) (result i32) (i32.xor (local.get 0) (i32.const 5)))
      (func $run (export "run") (param i32) (result i32) (call $c (call $b (call $a (local.get 0))))))"#;

    /// What generated calls, and then a workload, say of an optimizer that goes wrong where
    /// `is_faulty` holds.
    fn complaints(is_faulty: impl Fn(&Settings, &Report) -> bool) -> [String; 2] {
        let script = "const module = new WebAssembly.Module(fs.readFileSync(process.argv[1]));
            new WebAssembly.Instance(module).exports.run(20)";
        let command = ["node", "-e", script, "{wasm}"].map(Into::into).into();
        let workload = Workload::new(command, &std::env::temp_dir(), "in.wasm".as_ref()).unwrap();
        [None, Some(workload)]
            .map(|workload| complaint(&Check::new(&ReachFlag::default(), workload), &is_faulty))
    }

    fn complaint(check: &Check, is_faulty: impl Fn(&Settings, &Report) -> bool) -> String {
        let input = Input {
            name: "in.wasm".to_owned(),
            wasm: wat::parse_str(MODULE).unwrap(),
        };
        let run = RunFlags {
            quiet: true,
            ..RunFlags::default()
        };
        let optimize = |settings: &Settings| {
            let mut optimized = run_core(&input, &SourceMap::default(), settings, &run, true)?;
            if is_faulty(settings, &optimized.report) {
                optimized.wasm = wat::parse_str(MODULE.replace("const 3", "const 4")).unwrap();
            }
            Ok(optimized)
        };
        let settings = Settings::preset(Preset::Size);
        let output = optimize(&settings).unwrap();
        let failure = check_optimizer(&input, &output, &settings, check, &optimize).unwrap_err();
        assert_eq!(failure.status(), 1);
        failure.to_string()
    }

    #[test]
    #[ignore = "needs Node"]
    fn a_faulty_decision_is_named() {
        for callee in ["a", "b", "c"] {
            let is_faulty = |_: &Settings, report: &Report| {
                (report.decisions.iter()).any(|it| it.inlined && it.callee == callee)
            };
            for said in complaints(is_faulty) {
                assert!(said.contains("in run("), "{said}");
                assert!(
                    said.contains(&format!(", run -> {callee} (site 0")),
                    "{said}"
                );
                assert!(!said.contains("shadow-stack"), "{said}");
            }
        }
    }

    #[test]
    fn a_frame_may_move_only_if_the_assumptions_were_used() {
        let module = r#"(module (import "host" "log" (func $log (param i32))) (memory 1)
          (global $__stack_pointer (mut i32) (i32.const 65536))
          (func (export "run") (local i32)
            (global.set 0 (local.tee 0 (i32.sub (global.get 0) (i32.const 32))))
            (call $log (local.get 0))
            (global.set 0 (i32.add (local.get 0) (i32.const 32)))))"#;
        let input = Input {
            name: "in.wasm".to_owned(),
            wasm: wat::parse_str(module).unwrap(),
        };
        let optimize = |settings: &Settings| {
            let run = RunFlags::default();
            let mut optimized = run_core(&input, &SourceMap::default(), settings, &run, true)?;
            optimized.wasm = wat::parse_str(module.replace("const 32", "const 64")).unwrap();
            Ok(optimized)
        };
        let check = Check::new(&ReachFlag::default(), None);
        let mut settings = Settings::preset(Preset::Speed);
        for (choice, passes) in [(ShadowStack::Auto, false), (ShadowStack::Assume, true)] {
            settings.shadow_stack = choice;
            let output = optimize(&settings).unwrap();
            let result = check_optimizer(&input, &output, &settings, &check, &optimize);
            assert_eq!(result.is_ok(), passes, "{result:?}");
        }
    }

    #[test]
    #[ignore = "needs Node"]
    fn a_faulty_pass_is_named() {
        for said in complaints(|settings, _| settings.shadow_stack == ShadowStack::Auto) {
            assert!(said.contains("`--set shadow-stack=off`"), "{said}");
            assert!(!said.contains(" -> "), "{said}");
        }
    }

    #[test]
    #[ignore = "needs Node"]
    fn a_faulty_pass_of_the_table_is_named() {
        for said in complaints(|settings, _| !settings.skip_passes.contains(&"outline".to_owned()))
        {
            assert!(said.contains("the pass `outline`"), "{said}");
            assert_eq!(said.matches("the pass").count(), 1, "{said}");
        }
    }

    #[test]
    #[ignore = "needs Node"]
    fn a_fault_that_no_setting_avoids_is_called_that() {
        for said in complaints(|_, _| true) {
            assert!(said.contains("no setting switches off"), "{said}");
        }
    }
}
