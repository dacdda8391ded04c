//! `cargo inline-opt run` and `cargo inline-opt test`
//!
//! Cargo does the running, so that its choice of programs, their environment and its output stay
//! the same. We stand in for the target's runner, optimize each module that cargo hands over, and
//! pass the result on.

mod bindgen_test;
mod hook;
mod launch;
mod runner;

use std::ffi::OsString;

use inline_opt_driver::{Failure, parse_arguments};
use serde::{Deserialize, Serialize};

use hook::Called;
pub(crate) use hook::is_hook;
use launch::{Call, Launch, Purpose};

#[derive(Debug, clap::Args)]
pub(crate) struct Run {
    /// For the program
    #[arg(value_name = "ARGS", trailing_var_arg = true)]
    args: Vec<OsString>,
    #[command(flatten)]
    launch: Launch,
}

#[derive(Debug, clap::Args)]
pub(crate) struct Test {
    /// Run only the tests whose names contain this
    #[arg(value_name = "TESTNAME")]
    name: Option<OsString>,
    /// For each test program
    #[arg(value_name = "ARGS", last = true)]
    args: Vec<OsString>,
    /// Run only the documentation's tests
    #[arg(long)]
    doc: bool,
    /// Compile the tests, and stop
    #[arg(long)]
    no_run: bool,
    /// Go on after a test program has failed
    #[arg(long)]
    no_fail_fast: bool,
    #[command(flatten)]
    launch: Launch,
}

/// This program, as cargo or wasm-bindgen's test runner calls it back.
#[derive(Debug, clap::Args)]
pub(crate) struct Hooked {
    /// The name by which it was called, and its arguments.
    #[arg(required = true, last = true)]
    words: Vec<OsString>,
}

#[derive(Serialize, Deserialize)]
enum Errand {
    Module(Call),
    Engine(bindgen_test::Swap),
}

impl Run {
    pub fn run(&self) -> Result<(), Failure> {
        let args = ["--".into()].into_iter().chain(self.args.clone());
        self.launch.start(Purpose::Run, args)
    }
}

impl Test {
    pub fn run(&self) -> Result<(), Failure> {
        let switches = [
            ("--doc", self.doc),
            ("--no-run", self.no_run),
            ("--no-fail-fast", self.no_fail_fast),
        ];
        let switches = switches.into_iter().filter(|it| it.1).map(|it| it.0.into());
        let args = switches.chain(self.name.clone()).chain(["--".into()]);
        self.launch
            .start(Purpose::Test, args.chain(self.args.clone()))
    }
}

impl Hooked {
    pub fn run(&self) -> Result<(), Failure> {
        let (called, errand) = Called::read(&self.words)?;
        let call = match errand {
            Errand::Module(call) => call,
            Errand::Engine(swap) => return swap.run(&called),
        };
        let launch = match call.purpose {
            Purpose::Run => parse_arguments::<Run>(&call.args)?.launch,
            Purpose::Test => parse_arguments::<Test>(&call.args)?.launch,
        };
        launch.run_module(&call, &called)
    }
}
