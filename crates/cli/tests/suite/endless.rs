//! Inputs that never end.

use std::io::Write;
use std::process::Stdio;

use crate::sandbox::{Sandbox, assert_says};

#[test]
fn a_device_is_refused_in_every_role() {
    let sandbox = Sandbox::new();
    for (args, status, words) in [
        ("/dev/zero -o out.wasm", 1, "not a WebAssembly module"),
        ("explain /dev/zero", 1, "not a WebAssembly module"),
        ("wasm-opt /dev/zero -o out.wasm", 1, "magic header"),
        ("compare /dev/zero /dev/zero", 1, "not a JSON report"),
        ("merge /dev/zero -o p.profile", 1, "not a profile"),
        ("in.wasm -o out.wasm --pgo /dev/zero", 1, "not a profile"),
        ("in.wasm -o out.wasm --config /dev/zero", 2, "past a limit"),
    ] {
        assert_says(&sandbox.run(args, status), words);
    }
    let mut piped = sandbox.command("- -o out.wasm");
    let output = piped.stdin(sandbox.open("/dev/zero")).output().unwrap();
    assert_says(
        &String::from_utf8_lossy(&output.stderr),
        "not a WebAssembly module",
    );
    assert_eq!(sandbox.file_names(), ["in.wasm"]);
}

#[test]
fn a_pipe_that_starts_well_is_read_up_to_the_limit() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command("merge /dev/stdin -o p.profile");
    command.stdin(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let chunk = b"\0iop".repeat(1 << 18);
    let mut stdin = child.stdin.take().unwrap();
    let mebibytes = (0..300)
        .take_while(|_| stdin.write_all(&chunk).is_ok())
        .count();
    drop(stdin);
    let output = child.wait_with_output().unwrap();
    assert_says(
        &String::from_utf8_lossy(&output.stderr),
        "larger than 268435456 bytes",
    );
    assert!(mebibytes < 300);
}
