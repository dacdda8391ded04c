//! The project's chores: `cargo xtask --help` lists them.

mod bench;
mod cargo;
mod checksum;
mod corpus;
mod cosmwasm;
mod demo;
mod dist;
#[cfg(test)]
mod layers;
mod optimizer;
mod projects;
mod race;
mod recording;
mod release;
mod sizes;
mod statistics;
mod stress;
mod sweep;
mod table;
mod test;
mod tools;
mod verify;
mod web;

use std::ffi::OsString;

use anyhow::Result;
use clap::Parser;
use inline_opt_harness::{fuzz, spec};
use xshell::Shell;

#[derive(Parser)]
#[command(bin_name = "cargo xtask", about)]
enum Task {
    /// Optimize a test project, and run it before and after
    Demo,
    /// Run every test, then check real programs under each preset
    Test(test::Args),
    /// Install the tools that the tests need, under target/tools
    Tools {
        /// A command to run with them on PATH, such as `cargo test -- --ignored`
        #[arg(trailing_var_arg = true)]
        command: Vec<OsString>,
    },
    /// Build the files of a release into target/dist, and try them
    Dist(dist::Args),
    /// Package the crates, and try installing from them and from a git URL
    Package,
    /// Set the version, run every check, and tag
    Release(release::Args),
    /// Run generated modules before and after, and compare them
    Fuzz(fuzz::Args),
    /// Have Z3 prove generated integer functions equal before and after
    #[cfg(debug_assertions)]
    Prove(inline_opt_harness::prove::Args),
    /// Run the WebAssembly spec suite on optimized modules
    Spec(spec::Args),
    /// Run a contract on CosmWasm's own VM, which takes minutes to compile
    Cosmwasm,
    /// Measure size, CPU time, memory and run time beside wasm-opt
    Bench(bench::Args),
    /// Measure code size and run time over a range of call and loop penalties
    Sweep(sweep::Args),
    /// Build the playground, and serve it on this machine
    Playground(web::PlaygroundArgs),
    /// Build or test the npm package, the playground and the HTML report's viewer
    #[command(subcommand)]
    Web(web::Task),
    #[command(hide = true)]
    Measure(bench::usage::Args),
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Demo => demo::run(),
        Task::Test(args) => test::run(&args),
        Task::Tools { command } => {
            tools::suite::check_system()?;
            tools::suite::provide()?;
            match command.split_first() {
                Some((program, args)) => Ok(Shell::new()?.cmd(program).args(args).run()?),
                None => Ok(()),
            }
        }
        Task::Dist(args) => dist::run(&args),
        Task::Package => release::package::run(),
        Task::Release(args) => release::run(&args),
        Task::Fuzz(args) => {
            tools::provide_node()?;
            fuzz::run(&args)
        }
        #[cfg(debug_assertions)]
        Task::Prove(args) => {
            tools::provide_z3()?;
            inline_opt_harness::prove::run(&args)
        }
        Task::Spec(args) => {
            tools::provide_node()?;
            tools::provide_wabt()?;
            spec::run(&args)
        }
        Task::Cosmwasm => cosmwasm::run(),
        Task::Bench(args) => bench::run(&args),
        Task::Sweep(args) => sweep::run(&args),
        Task::Playground(args) => web::playground(&args),
        Task::Web(task) => web::run(&task),
        Task::Measure(args) => bench::usage::run(&args),
    }
}
