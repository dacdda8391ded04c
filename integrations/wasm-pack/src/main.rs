use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    inline_opt_driver::exit_status(|| wasm_pack_inline::Command::parse().run().map(drop))
}
