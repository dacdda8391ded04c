//! The command line of `inline-opt`. Each command has a file, with its flags and its `run`.

mod check;
mod compare;
mod explain;
mod instrument;
mod merge;
mod optimize;
mod record;
mod size;
mod symbolize;
mod tune;
mod verify;
mod wasm_opt;

use clap::{Args, FromArgMatches, Subcommand};

use inline_opt_driver::Failure;

#[derive(Subcommand)]
enum Named {
    /// Say why calls are inlined or not, and which setting would change that
    Explain(explain::Command),
    /// List what grew between two JSON reports, and the decisions that differ
    Compare(compare::Command),
    /// Say whether a module fits the host, the features and the limits that the settings give
    Check(check::Command),
    /// Show where a module's bytes are, as they are and compressed
    Size(size::Command),
    /// Give a stack trace on stdin its names, files, lines and inlined frames
    Symbolize(symbolize::Command),
    /// Make a module count its calls and branches, for a profile
    Instrument(instrument::Command),
    /// Run a command, and write a profile of the instrumented modules that it runs
    Record(record::Command),
    /// Add up several profiles
    Merge(merge::Command),
    /// Search for the settings that make one module smallest, and write them to a file
    Tune(tune::Command),
    /// Take wasm-opt's command line, for a build tool that calls that
    WasmOpt(wasm_opt::Command),
    /// Run a module and its optimized form under your own command, or with generated calls, and compare them
    Verify(verify::Command),
}

/// Runs the command that this process's arguments name.
pub fn run() -> Result<(), Failure> {
    if let Some(command) = wasm_opt::Command::by_name() {
        return command.run();
    }
    let matches = command_line().get_matches();
    if matches.subcommand().is_none() {
        return parsed::<optimize::Command>(&matches).run();
    }
    match parsed(&matches) {
        Named::Explain(command) => command.run(),
        Named::Check(command) => command.run(),
        Named::Instrument(command) => command.run(),
        Named::Record(command) => command.run(),
        Named::Merge(command) => command.run(),
        Named::Compare(command) => command.run(),
        Named::Size(command) => command.run(),
        Named::Symbolize(command) => command.run(),
        Named::Tune(command) => command.run(),
        Named::WasmOpt(command) => command.run(),
        Named::Verify(command) => command.run(),
    }
}

/// The whole command line, for shell completions.
// Not derived: clap can't make a group of flags optional if it holds other groups.
pub fn command_line() -> clap::Command {
    let unnamed = optimize::Command::augment_args(clap::Command::new("inline-opt"));
    Named::augment_subcommands(unnamed)
        .about(
            "Makes a WebAssembly module smaller or faster, by inlining the calls that are worth it",
        )
        .version(env!("CARGO_PKG_VERSION"))
        .arg_required_else_help(true)
        .args_conflicts_with_subcommands(true)
        .subcommand_negates_reqs(true)
        .after_help("Exit status: 0 done, 1 the job failed or a limit was passed, 2 wrong call or wrong settings, 3 not verified.")
}

fn parsed<T: FromArgMatches>(matches: &clap::ArgMatches) -> T {
    T::from_arg_matches(matches).unwrap_or_else(|error| error.exit())
}
