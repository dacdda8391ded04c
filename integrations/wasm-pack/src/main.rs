use std::process::ExitCode;

fn main() -> ExitCode {
    inline_opt_driver::exit_status(|| wasm_pack_inline::Command::from_process().run().map(drop))
}
