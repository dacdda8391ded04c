//! Several processes that write one profile at once.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::thread;

use crate::profiles::{LOAD, instrumented};
use crate::sandbox::{Sandbox, assert_says};

const RECORD: &str = "record -o p.profile -- node app.mjs";

/// `app.mjs` makes three calls. So does `held.mjs`, which then waits for its stdin to close.
fn sandbox() -> Sandbox {
    let sandbox = instrumented(Sandbox::new());
    sandbox.write("app.mjs", format!("{LOAD} run()"));
    sandbox.write(
        "held.mjs",
        format!("{LOAD} run(); console.log(); process.stdin.resume()"),
    );
    sandbox
}

/// Returns once its command runs. `Child::wait` lets that end.
fn start_held(sandbox: &Sandbox, flags: &str) -> Child {
    let mut command = sandbox.command(&format!("record -q {flags} -o p.profile -- node held.mjs"));
    command.stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let mut stdout = BufReader::new(child.stdout.as_mut().unwrap());
    assert_eq!(stdout.read_line(&mut String::new()).unwrap(), 1);
    child
}

#[track_caller]
fn assert_calls(sandbox: &Sandbox, calls: u32) {
    let said = sandbox.run("merge p.profile -o copy.profile", 0);
    assert_says(&said, &format!(": {calls} calls"));
    if cfg!(unix) {
        let names = sandbox.file_names();
        assert!(!names.iter().any(|it| it.starts_with('.')), "{names:?}");
    }
}

#[test]
#[ignore = "needs Node"]
fn records_and_merges_at_once_lose_nothing() {
    let sandbox = sandbox();
    sandbox.run(RECORD, 0);
    sandbox.write("one.profile", sandbox.read("p.profile"));
    let held: Vec<_> = (0..6).map(|_| start_held(&sandbox, "")).collect();
    thread::scope(|scope| {
        for mut child in held {
            scope.spawn(move || assert!(child.wait().unwrap().success()));
            scope.spawn(|| {
                for _ in 0..10 {
                    sandbox.run("merge one.profile ./p.profile -o p.profile", 0);
                }
            });
        }
    });
    assert_calls(&sandbox, 3 * (1 + 6 + 60));
}

#[test]
#[ignore = "needs Node"]
fn a_fresh_run_drops_only_what_was_there_when_it_began() {
    let sandbox = sandbox();
    sandbox.run(RECORD, 0);
    sandbox.write("one.profile", sandbox.read("p.profile"));
    let held = [(); 2].map(|()| start_held(&sandbox, "--fresh"));
    sandbox.run(RECORD, 0);
    sandbox.run("merge p.profile one.profile -o p.profile", 0);
    for mut child in held {
        assert!(child.wait().unwrap().success());
    }
    assert_calls(&sandbox, 3 * 4);
}

#[test]
#[ignore = "needs Node"]
fn a_killed_run_holds_up_nobody() {
    let sandbox = sandbox();
    let mut child = start_held(&sandbox, "--fresh");
    child.kill().unwrap();
    child.wait().unwrap();
    sandbox.run(RECORD, 0);
    assert_calls(&sandbox, 3);
}

#[test]
#[ignore = "needs Node"]
fn every_process_of_a_command_counts() {
    let sandbox = sandbox();
    let script =
        "import { fork } from 'node:child_process'; for (let i = 0; i < 4; i++) fork('app.mjs')";
    sandbox.write("parent.mjs", script);
    sandbox.run("record -o p.profile -- node parent.mjs", 0);
    assert_calls(&sandbox, 3 * 4);
}
