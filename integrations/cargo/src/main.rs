use std::process::ExitCode;

fn main() -> ExitCode {
    inline_opt_driver::exit_status(|| cargo_inline_opt::Command::from_process().run().map(drop))
}
