use std::process::ExitCode;

fn main() -> ExitCode {
    inline_opt::exit_status(|| cargo_inline_opt::Command::from_process().run().map(drop))
}
