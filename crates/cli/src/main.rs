use std::process::ExitCode;

fn main() -> ExitCode {
    inline_opt::exit_status(inline_opt::commands::run)
}
