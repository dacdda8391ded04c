//! Runs a module before and after, and tells the user what that showed.

mod culprit;
mod wording;

use inline_opt_config::{ShadowStack, UnusedImports};
use inline_opt_core::{Optimized, Settings};
use inline_opt_verify::{Error, Options, Report, Verdict, Verifier};

use crate::commands::verify::Flags;
use crate::optimize::run_core;
use crate::terminal::{self, printable};
use crate::{Failure, Input, RunFlags, SourceMap};

pub fn check_available() -> Result<(), Failure> {
    Ok(())
}

pub fn two_modules(before: &Input, after: &Input, flags: &Flags) -> Result<(), Failure> {
    let mut options = Options::default();
    (options.calls, options.fuel, options.seed) = (flags.calls, flags.fuel, flags.seed);
    options.exact_stack = flags.exact_stack;
    options.imports_may_go = flags.allow_removed_imports;
    let invalid = |error| invalid(&error, &before.name, &after.name);
    let verifier = Verifier::new(&before.wasm, options).map_err(invalid)?;
    let report = verifier.check(&after.wasm).map_err(invalid)?;
    let pair = format!("{} and {}", before.name, after.name);
    if let Verdict::Different(difference) = &report.verdict {
        return Err(Failure::Job(format!("{pair} differ: {difference}")));
    }
    terminal::print(&conclusion(&pair, &report)?)
}

/// On a difference, optimizes again as often as it takes to find the cause.
pub fn own_output(
    input: &Input,
    output: &[u8],
    settings: &Settings,
    run: &RunFlags,
) -> Result<(), Failure> {
    let optimize =
        |settings: &Settings| run_core(input, &SourceMap::default(), settings, run, true);
    let lines = check_optimizer(input, output, settings, &optimize)?;
    if !run.quiet {
        lines.iter().for_each(|line| terminal::line(line));
    }
    Ok(())
}

fn check_optimizer(
    input: &Input,
    output: &[u8],
    settings: &Settings,
    optimize: &dyn Fn(&Settings) -> Result<Optimized, Failure>,
) -> Result<Vec<String>, Failure> {
    let mut options = Options::default();
    options.exact_stack = settings.shadow_stack == ShadowStack::Off;
    options.imports_may_go = settings.unused_imports == UnusedImports::Remove;
    let invalid = |error| invalid(&error, &input.name, "the output");
    let verifier = Verifier::new(&input.wasm, options).map_err(invalid)?;
    let report = verifier.check(output).map_err(invalid)?;
    let pair = format!("{} and its output", input.name);
    let Verdict::Different(difference) = &report.verdict else {
        return conclusion(&pair, &report);
    };
    let causes = culprit::find(settings, &|settings| {
        let optimized = optimize(settings)?;
        let recurs = verifier.recurs(difference, &optimized.wasm);
        Ok(recurs.map_err(invalid)?.then_some(optimized.report))
    })?;
    Err(Failure::Job(format!(
        "{pair} differ, so no module is written: {difference}\n{}\n{}",
        wording::causes(&causes),
        "This is a bug in inline-opt: please report it, with this message, the input and the settings."
    )))
}

/// For a report without a difference.
fn conclusion(pair: &str, report: &Report) -> Result<Vec<String>, Failure> {
    let mut lines = wording::tally(&report.tally);
    if let Verdict::Inconclusive(why) = &report.verdict {
        lines.insert(0, format!("{pair} are not verified: {}", printable(why)));
        return Err(Failure::Inconclusive(lines.join("\n")));
    }
    lines.insert(0, format!("{pair}: no difference found"));
    Ok(lines)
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
    use inline_opt_config::Preset;
    use inline_opt_core::Report;

    use super::*;

    const MODULE: &str = r#"(module
      (func $a (param i32) (result i32) (i32.add (local.get 0) (i32.const 1)))
      (func $b (param i32) (result i32) (i32.mul (local.get 0) (i32.const 3)))
      (func $c (param i32) (result i32) (i32.xor (local.get 0) (i32.const 5)))
      (func $run (export "run") (param i32) (result i32) (call $c (call $b (call $a (local.get 0))))))"#;

    /// What `--verify` says of an optimizer that goes wrong where `is_faulty` holds.
    fn complaint(is_faulty: impl Fn(&Settings, &Report) -> bool) -> String {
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
        let output = optimize(&settings).unwrap().wasm;
        let failure = check_optimizer(&input, &output, &settings, &optimize).unwrap_err();
        assert_eq!(failure.status(), 1);
        failure.to_string()
    }

    #[test]
    fn a_faulty_decision_is_named() {
        for callee in ["a", "b", "c"] {
            let said = complaint(|_, report| {
                (report.decisions.iter()).any(|it| it.inlined && it.callee == callee)
            });
            assert!(said.contains("in run("), "{said}");
            assert!(
                said.contains(&format!(", run -> {callee} (site 0")),
                "{said}"
            );
            assert!(!said.contains("shadow-stack"), "{said}");
        }
    }

    #[test]
    fn a_faulty_pass_is_named() {
        let said = complaint(|settings, _| settings.shadow_stack == ShadowStack::Auto);
        assert!(said.contains("`--set shadow-stack=off`"), "{said}");
        assert!(!said.contains(" -> "), "{said}");
    }

    #[test]
    fn a_fault_that_no_setting_avoids_is_called_that() {
        let said = complaint(|_, _| true);
        assert!(said.contains("no setting switches off"), "{said}");
    }
}
