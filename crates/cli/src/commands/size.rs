//! `inline-opt size IN [--json]`

use std::path::PathBuf;

use inline_opt_report::json;
use serde::Serialize;

use inline_opt_driver::size::Table;
use inline_opt_driver::{Failure, Input, terminal};

#[derive(clap::Args)]
pub struct Command {
    /// The module or component, as .wasm or .wat; `-` reads stdin
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// Print JSON, with every function
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Document<'a> {
    format: &'a str,
    version: u32,
    input: &'a str,
    #[serde(flatten)]
    table: Table,
}

impl Command {
    pub fn run(self) -> Result<(), Failure> {
        let input = Input::read(&self.input)?;
        let table = Table::new(&input.wasm, &[]).map_err(|error| Failure::Module {
            name: input.name.clone(),
            error,
        })?;
        if !self.json {
            return terminal::print(&table.lines());
        }
        let text = json::to_text(&Document {
            format: "inline-opt-size",
            version: 1,
            input: &input.name,
            table,
        });
        terminal::print(&Vec::from_iter(text.lines().map(str::to_owned)))
    }
}
