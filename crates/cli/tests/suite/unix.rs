//! Permissions, links, named pipes and terminals.

use std::fs::{self, File, Permissions};
use std::io::Read;
use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};
use std::process::Command;
use std::thread;

use rustix::fs::{Mode, OFlags};
use rustix::pty;

use crate::sandbox::{Sandbox, assert_says};

fn mode(sandbox: &Sandbox, name: &str) -> u32 {
    let metadata = fs::metadata(sandbox.path(name)).unwrap();
    metadata.permissions().mode() & 0o777
}

#[test]
fn a_new_file_gets_the_usual_permissions_and_an_old_one_keeps_its_own() {
    let sandbox = Sandbox::new();
    sandbox.run("in.wasm -o out.wasm", 0);
    assert_eq!(mode(&sandbox, "out.wasm"), mode(&sandbox, "in.wasm"));
    fs::set_permissions(sandbox.path("out.wasm"), Permissions::from_mode(0o750)).unwrap();
    sandbox.run("in.wasm -o out.wasm", 0);
    assert_eq!(mode(&sandbox, "out.wasm"), 0o750);
}

#[test]
fn a_symlink_stays_and_its_target_is_written() {
    let sandbox = Sandbox::new();
    sandbox.write("present.wasm", "earlier");
    fs::create_dir(sandbox.path("links")).unwrap();
    for name in ["present.wasm", "absent.wasm"] {
        let link = sandbox.path("links").join(name);
        symlink(format!("../{name}"), &link).unwrap();
        sandbox.run(&format!("in.wasm -o links/{name}"), 0);
        assert!(link.is_symlink());
        assert_eq!(sandbox.read(name), sandbox.optimized(""));
    }
    symlink("cycle", sandbox.path("cycle")).unwrap();
    assert_says(&sandbox.run("in.wasm -o cycle", 1), "cannot write cycle");
}

/// A device such as /dev/null takes the same path.
#[test]
fn a_named_pipe_is_written_and_not_replaced() {
    let sandbox = Sandbox::new();
    let pipe = sandbox.path("pipe");
    assert!(
        Command::new("mkfifo")
            .arg(&pipe)
            .status()
            .unwrap()
            .success()
    );
    let reader = thread::spawn(move || fs::read(pipe).unwrap());
    sandbox.run("in.wasm -o pipe", 0);
    assert!(
        sandbox
            .path("pipe")
            .metadata()
            .unwrap()
            .file_type()
            .is_fifo()
    );
    assert_eq!(reader.join().unwrap(), sandbox.optimized(""));
}

#[test]
fn a_write_that_fails_midway_leaves_the_earlier_output() {
    let sandbox = Sandbox::new();
    let large = format!(r#"(module (@custom "large" "{}"))"#, "x".repeat(10_000));
    sandbox.write("large.wat", large);
    sandbox.write("out.wasm", "earlier");
    let output = Command::new("sh")
        .args([
            "-c",
            r#"trap '' XFSZ; ulimit -f 1; exec "$0" large.wat -o out.wasm"#,
        ])
        .arg(env!("CARGO_BIN_EXE_inline-opt"))
        .current_dir(sandbox.path(""))
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(1), "{output:?}");
    assert_eq!(sandbox.read("out.wasm"), b"earlier");
    assert_eq!(sandbox.file_names(), ["in.wasm", "large.wat", "out.wasm"]);
}

/// Returns the exit status, and all that the terminal was sent.
fn run_on_terminal(mut command: Command) -> (Option<i32>, String) {
    let screen = pty::openpt(pty::OpenptFlags::RDWR | pty::OpenptFlags::NOCTTY).unwrap();
    pty::grantpt(&screen).unwrap();
    pty::unlockpt(&screen).unwrap();
    let name = pty::ptsname(&screen, Vec::new()).unwrap();
    let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
    let terminal = rustix::fs::open(name, flags, Mode::empty()).unwrap();
    command
        .stdout(terminal.try_clone().unwrap())
        .stderr(terminal);
    let mut child = command.env("TERM", "xterm").spawn().unwrap();
    drop(command);
    let mut shown = Vec::new();
    // Linux reports the other end's closing as an error.
    let _ = File::from(screen).read_to_end(&mut shown);
    (
        child.wait().unwrap().code(),
        String::from_utf8(shown).unwrap(),
    )
}

#[test]
fn a_terminal_gets_no_binary() {
    let sandbox = Sandbox::new();
    let (status, shown) = run_on_terminal(sandbox.command("in.wasm -o -"));
    assert_eq!(status, Some(2));
    assert_says(&shown, "is a terminal");
    assert!(!shown.contains("\0asm"), "{shown:?}");
}

#[test]
fn a_terminal_shows_progress_unless_quiet() {
    let sandbox = Sandbox::new();
    let (status, shown) = run_on_terminal(sandbox.command("in.wasm -o out.wasm"));
    assert_eq!(status, Some(0));
    let (bar, _summary) = shown.split_once("out.wasm: ").unwrap();
    assert_says(bar, " [");
    let quiet = run_on_terminal(sandbox.command("in.wasm -o out.wasm --quiet"));
    assert_eq!(quiet, (Some(0), String::new()));
}
