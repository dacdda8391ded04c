//! `inline-opt wasm-opt ARGS...`, and this program under the name `wasm-opt`

use std::env;
use std::ffi::OsString;
use std::path::Path;

use inline_opt_driver::Failure;
use inline_opt_driver::wasm_opt::{NAME, run_at_terminal};

#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub struct Command {
    /// As for wasm-opt; `--install` puts this program in its place
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    args: Vec<OsString>,
}

impl Command {
    /// This process's arguments, if it was called by wasm-opt's name.
    pub fn by_name() -> Option<Self> {
        let mut args = env::args_os();
        let is_called_so = Path::new(&args.next()?).file_stem()? == NAME;
        is_called_so.then(|| Self {
            args: args.collect(),
        })
    }

    pub fn run(self) -> Result<(), Failure> {
        run_at_terminal(&self.args)
    }
}
