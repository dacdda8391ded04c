//! Where modules come from, and where they go.

use std::io;

use crate::sandbox::{PROGRAM, Sandbox, assert_says};

#[test]
fn text_and_binary_give_the_same_output_from_a_file_or_stdin() {
    let sandbox = Sandbox::new();
    let expected = sandbox.optimized("");
    sandbox.write("in.wat", PROGRAM);
    sandbox.write(
        "saved.wat",
        format!("\u{feff}{}", PROGRAM.replace('\n', "\r\n")),
    );
    for name in ["in.wasm", "in.wat", "saved.wat"] {
        sandbox.run(&format!("{name} -o out.wasm"), 0);
        assert_eq!(sandbox.read("out.wasm"), expected);
        let piped = sandbox.command("- -o -").stdin(sandbox.open(name)).output();
        assert_eq!(piped.unwrap().stdout, expected);
    }
}

#[test]
fn the_output_may_be_the_input() {
    let sandbox = Sandbox::new();
    let expected = sandbox.optimized("");
    sandbox.run("in.wasm -o in.wasm", 0);
    assert_eq!(sandbox.read("in.wasm"), expected);
    assert_eq!(sandbox.execute("in.wasm"), "42");
    assert_eq!(sandbox.file_names(), ["in.wasm"]);
}

#[test]
fn a_text_file_is_not_overwritten_with_binary() {
    let sandbox = Sandbox::new();
    sandbox.write("in.wat", PROGRAM);
    assert_says(&sandbox.run("in.wat -o in.wat", 2), "end its name in .wasm");
    assert_eq!(sandbox.read("in.wat"), PROGRAM.as_bytes());
}

#[test]
fn a_path_that_cannot_be_used_is_named() {
    let sandbox = Sandbox::new();
    for (args, words) in [
        ("absent.wasm -o out.wasm", "cannot read absent.wasm"),
        (". -o out.wasm", "cannot read ."),
        (
            "in.wasm -o absent/out.wasm",
            "the folder absent does not exist",
        ),
        ("in.wasm -o .", "cannot write ."),
    ] {
        assert_says(&sandbox.run(args, 1), words);
    }
    assert_eq!(sandbox.file_names(), ["in.wasm"]);
}

fn closed_pipe() -> io::PipeWriter {
    io::pipe().unwrap().1
}

#[test]
fn a_closed_stdout_ends_the_run_quietly() {
    let sandbox = Sandbox::new();
    // More than a pipe holds: another test's child can inherit the reading end for a moment.
    let large = format!(r#"(module (@custom "large" "{}"))"#, "x".repeat(1 << 21));
    sandbox.write("large.wat", large);
    let mut command = sandbox.command("large.wat -o -");
    let output = command.stdout(closed_pipe()).output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), vec![]));
}

#[test]
fn a_closed_stderr_does_not_stop_the_job() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command("in.wasm -o out.wasm");
    assert!(command.stderr(closed_pipe()).status().unwrap().success());
    assert_eq!(sandbox.read("out.wasm"), sandbox.optimized(""));
}
