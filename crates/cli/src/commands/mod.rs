//! The command line of `inline-opt`. Each command has a file, with its flags and its `run`.

mod optimize;

use clap::Parser;

use crate::Failure;

/// Makes a WebAssembly module smaller or faster, by inlining the calls that are worth it.
#[derive(Parser)]
#[command(
    name = "inline-opt",
    version,
    arg_required_else_help = true,
    after_help = "Exit status: 0 done, 1 the job failed, 2 wrong call or wrong settings."
)]
struct CommandLine {
    #[command(flatten)]
    optimize: optimize::Command,
}

/// Runs the command that this process's arguments name.
pub fn run() -> Result<(), Failure> {
    CommandLine::parse().optimize.run()
}
