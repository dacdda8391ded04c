//! Whatever stops a run, the earlier output stays whole. Here the output is also the input.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::Command;

use crate::sandbox::{PROGRAM, Sandbox, assert_says};

const BINARY: &str = env!("CARGO_BIN_EXE_inline-opt");

/// The output has at least `bytes` bytes, and differs from the input.
fn with_padding(bytes: usize) -> Sandbox {
    let padding = format!(r#"(module (@custom "padding" "{}")"#, "x".repeat(bytes));
    Sandbox::with(&PROGRAM.replace("(module", &padding))
}

/// A limit on the size of files stops the write after 512 bytes: with a signal that kills, or with
/// an error as on a full disk.
#[test]
fn a_kill_or_a_full_disk_in_mid_write() {
    for (setup, status) in [("ulimit -c 0", None), ("trap '' XFSZ", Some(1))] {
        let sandbox = with_padding(10_000);
        let earlier = sandbox.read("in.wasm");
        let script = format!(r#"{setup}; ulimit -f 1; exec "$0" in.wasm -o in.wasm"#);
        let mut shell = Command::new("sh");
        shell
            .args(["-c", &script, BINARY])
            .current_dir(sandbox.path(""));
        let output = shell.output().unwrap();
        assert_eq!(output.status.code(), status, "{output:?}");
        assert_eq!(sandbox.read("in.wasm"), earlier);
    }
}

#[test]
fn ctrl_c_once_the_write_has_begun() {
    const SIGINT: i32 = 2;
    let sandbox = with_padding(8 << 20);
    let (earlier, finished) = (sandbox.read("in.wasm"), sandbox.optimized("-q"));
    let mut child = sandbox.command("in.wasm -o in.wasm -q").spawn().unwrap();
    while child.try_wait().unwrap().is_none() {
        if sandbox.file_names().len() > 1 {
            let id = child.id().to_string();
            let mut kill = Command::new("sh");
            kill.args(["-c", r#"kill -INT "$0""#, &id])
                .status()
                .unwrap();
            break;
        }
    }
    // The signal may come too late to stop the run.
    let status = child.wait().unwrap();
    assert!(
        status.success() || status.signal() == Some(SIGINT),
        "{status}"
    );
    assert!([earlier, finished].contains(&sandbox.read("in.wasm")));
}

#[test]
fn a_read_only_folder() {
    const NOBODY: u32 = 65534;
    let sandbox = Sandbox::new();
    let earlier = sandbox.read("in.wasm");
    // Root may write anywhere, and another user may not reach the binary where it is.
    let mut copy = Command::new("cp");
    assert!(
        copy.arg(BINARY)
            .arg(sandbox.path("program"))
            .status()
            .unwrap()
            .success()
    );
    let mut command = Command::new(sandbox.path("program"));
    if sandbox.path("in.wasm").metadata().unwrap().uid() == 0 {
        command.uid(NOBODY);
    }
    let set_mode = |mode| fs::set_permissions(sandbox.path(""), Permissions::from_mode(mode));
    set_mode(0o555).unwrap();
    command.args(["in.wasm", "-o", "in.wasm"]);
    let output = command.current_dir(sandbox.path("")).output().unwrap();
    set_mode(0o755).unwrap();
    assert_eq!(output.status.code(), Some(1), "{output:?}");
    let said = String::from_utf8(output.stderr).unwrap();
    assert_says(&said, "cannot write in.wasm: Permission denied");
    assert_eq!(sandbox.read("in.wasm"), earlier);
}
