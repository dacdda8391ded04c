use std::process::ExitCode;

fn main() -> ExitCode {
    inline_opt_driver::exit_status(inline_opt::commands::run)
}
