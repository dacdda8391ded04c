//! What compilers write, read by the tools that users read it with.

use std::collections::BTreeSet;

use inline_opt_harness::Configuration;
use inline_opt_harness::oracle::Call;

use super::backtrace::{self, Trap};
use super::builds::{BUILDS, CONFIGURATIONS, inspect};
use super::debugger::{Tally, compare, watch};
use super::{code, has_dwarf};
use crate::optimize;
use crate::tools::programs;

/// `run(0)` traps in every program.
fn trap(wasm: &[u8]) -> Trap {
    backtrace::trap(wasm, "run", 0)
}

/// The lines that the sources mark as `frame 1`, `frame 2` and so on.
fn marked_lines(build: &str) -> Vec<String> {
    let files: &[&str] = match build.starts_with("clang") {
        true => &["share.c", "main.c"],
        false => &["shares.rs"],
    };
    let mut marked = Vec::new();
    for path in files.iter().map(|file| programs().join(file)) {
        let text = std::fs::read_to_string(&path).unwrap();
        let lines = (1..)
            .zip(text.lines())
            .filter(|it| it.1.contains("// frame"));
        marked.extend(lines.map(|(number, _)| format!("{}:{number}", path.display())));
    }
    marked
}

#[test]
#[ignore = "needs a wasm target and LLVM"]
fn a_trap_has_the_same_backtrace_on_wasmtime() {
    for build in BUILDS.iter() {
        let before = trap(&build.wasm);
        assert!(before.addresses.len() >= 3, "{}", build.name);
        for output in &build.outputs {
            assert_eq!(output.report.warnings, [""; 0], "{}", build.name);
            let after = trap(&output.wasm);
            let lines: Vec<_> = after.frames.iter().map(|it| it.1.clone()).collect();
            assert!(
                lines.ends_with(&marked_lines(build.name)),
                "{}: {lines:?}",
                build.name
            );
            // With line tables only, a function that had no entry gets one.
            if !build.name.contains("line-tables") {
                assert_eq!(after.frames, before.frames, "{}", build.name);
            }
        }
        let inlined = trap(&build.outputs[1].wasm);
        assert_eq!(inlined.addresses.len(), 1, "{}", build.name);
    }
}

#[test]
#[ignore = "needs a wasm target and LLVM"]
fn lowering_features_keeps_the_backtrace() {
    let build = BUILDS.last().unwrap();
    let lowered = optimize(&build.wasm, "size; host = 'mvp'");
    assert!(code(&lowered.wasm) != code(&build.outputs[0].wasm));
    assert_eq!(trap(&lowered.wasm).frames, trap(&build.wasm).frames);
    let (text, passes) = inspect("llvm-dwarfdump", &["--verify", "FILE"], &lowered.wasm);
    assert!(passes, "{text}");
}

#[test]
#[ignore = "needs a wasm target and LLVM"]
fn addr2line_shows_the_inlined_frames() {
    for build in BUILDS.iter() {
        let wasm = &build.outputs[1].wasm;
        let address = format!("{:#x}", trap(wasm).addresses[0]);
        // Long names would come from the name section, whose addresses LLVM counts differently.
        let args = ["--inlines", "--functions=short", "--exe=FILE", &address];
        let (text, _) = inspect("llvm-addr2line", &args, wasm);
        let lines: Vec<&str> = text.lines().collect();
        let frames = &lines[lines.len().saturating_sub(8)..];
        let names = ["share", "doubled_share", "sum_of_shares", "run"];
        assert_eq!(frames.len(), 8, "{}:\n{text}", build.name);
        for ((frame, name), line) in frames.chunks(2).zip(names).zip(marked_lines(build.name)) {
            assert_eq!(frame, [name, &line], "{}:\n{text}", build.name);
        }
    }
}

#[test]
#[ignore = "needs a wasm target and LLVM"]
fn dwarfdump_finds_no_error() {
    for build in BUILDS.iter() {
        for output in &build.outputs {
            let (text, passes) = inspect("llvm-dwarfdump", &["--verify", "FILE"], &output.wasm);
            let complaints = text
                .lines()
                .filter(|it| it.contains("error:") || it.contains("warning:"));
            let complaints: BTreeSet<_> = complaints.take(20).collect();
            assert!(
                passes && complaints.is_empty(),
                "{}: {complaints:#?}",
                build.name
            );
        }
    }
}

#[test]
#[ignore = "needs a wasm target and LLVM"]
fn a_debugger_sees_the_same_values() {
    let calls = [Call {
        export: "run".to_owned(),
        args: vec!["2".to_owned()],
    }];
    for build in BUILDS.iter().filter(|it| !it.name.contains("line-tables")) {
        let before = watch(&build.wasm, &calls, true);
        for output in &build.outputs {
            let mut tally = Tally::default();
            let outcome = compare(&before, &watch(&output.wasm, &calls, false), &mut tally);
            outcome.unwrap_or_else(|error| panic!("{}: {error}", build.name));
            println!("{}: {tally:?}", build.name);
            assert!(tally.stops >= 10, "{}: {tally:?}", build.name);
            // Without optimization, variables are in frames, and an edited frame shows none.
            assert!(
                tally.values >= 30 || build.name.contains('0'),
                "{}: {tally:?}",
                build.name
            );
        }
    }
}

#[test]
#[ignore = "needs a wasm target and LLVM"]
fn most_variables_whose_values_survive_are_kept() {
    for build in BUILDS.iter().filter(|it| !it.name.contains("line-tables")) {
        for output in &build.outputs {
            let variables = output.report.variables;
            println!("{}: {variables:?}", build.name);
            assert!(variables.surviving >= 8, "{}: {variables:?}", build.name);
            assert!(
                variables.kept * 100 >= variables.surviving * 80,
                "{}: {variables:?}",
                build.name
            );
        }
    }
}

#[test]
#[ignore = "needs a wasm target and LLVM"]
fn stripping_leaves_the_same_code() {
    for build in BUILDS.iter() {
        for (configuration, kept) in CONFIGURATIONS.iter().zip(&build.outputs) {
            let stripped = optimize(&build.wasm, &format!("{configuration}; debug = \"strip\""));
            assert!(code(&stripped.wasm) == code(&kept.wasm), "{}", build.name);
            assert!(has_dwarf(&kept.wasm) && !has_dwarf(&stripped.wasm));
            assert_eq!(stripped.report.warnings, [""; 0]);
            assert_eq!(
                kept.wasm.len() - stripped.wasm.len(),
                kept.report.debug_bytes
            );
        }
    }
}

#[test]
#[ignore = "needs a wasm target and LLVM"]
fn threads_do_not_show() {
    let build = BUILDS.last().unwrap();
    let settings = Configuration::parse(CONFIGURATIONS[1]).unwrap().settings;
    let output = inline_opt_harness::optimize(&build.wasm, &settings, 4).unwrap();
    assert!(output.wasm == build.outputs[1].wasm);
}

#[test]
#[ignore = "needs a wasm target and LLVM"]
fn our_own_dwarf_can_be_optimized_again() {
    for build in BUILDS.iter() {
        let again = optimize(&build.outputs[0].wasm, CONFIGURATIONS[1]);
        let once = trap(&build.outputs[0].wasm);
        assert_eq!(trap(&again.wasm).frames, once.frames, "{}", build.name);
    }
}
