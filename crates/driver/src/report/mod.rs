//! The file that `--report` asks for.

mod heat;
mod html;
mod text;

use std::path::Path;

use inline_opt_core::{Optimized, Settings};
use inline_opt_report::json;

use crate::bounded::Bound;
use crate::size::Table;
use crate::text::printable;
use crate::{Failure, Input, Output, compression};

const BOUND: Bound = Bound::json_object(1 << 30);

/// Where a report goes. Open it before the work, so that a wrong path fails at once.
#[derive(Debug)]
pub struct ReportFile {
    format: Format,
    output: Output,
}

#[derive(Clone, Copy, Debug)]
enum Format {
    Text,
    Json,
    Html,
}

impl ReportFile {
    /// The extension picks the format. Nothing is created or changed yet.
    pub fn new(path: &Path) -> Result<Self, Failure> {
        Ok(Self {
            format: Format::of(path)?,
            output: Output::new(path)?,
        })
    }

    /// Checks only the extension, for a file whose folder is yet to be made.
    pub fn check_name(path: &Path) -> Result<(), Failure> {
        Format::of(path).map(drop)
    }

    pub(crate) fn write(
        &self,
        input: &Input,
        settings: &Settings,
        optimized: &Optimized,
    ) -> Result<(), Failure> {
        let sizes = || compression::sizes(&optimized.wasm);
        let contents = match self.format {
            Format::Text => {
                let table = Table::new(&optimized.wasm, &optimized.report.functions);
                text::render(
                    &input.name,
                    &optimized.report,
                    &table.expect("an output is valid"),
                )
            }
            Format::Json => json::render(&input.name, &optimized.report, Some(sizes())),
            Format::Html => html::render(input, settings, optimized)?,
        };
        match self.output.write(contents.as_bytes()) {
            // Carry on, since the module must still be written.
            Err(Failure::ClosedPipe) => Ok(()),
            written => written,
        }
    }
}

impl Format {
    fn of(path: &Path) -> Result<Self, Failure> {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        match extension.to_str() {
            Some("txt") => Ok(Self::Text),
            Some("json") => Ok(Self::Json),
            Some("html" | "htm") => Ok(Self::Html),
            _ => Err(Failure::WrongCall(format!(
                "--report {}: the extension picks the format, and this name has no known one; end the name in .txt, .json or .html",
                path.display()
            ))),
        }
    }
}

/// Reads a JSON report back.
pub fn read(path: &Path) -> Result<json::Saved, Failure> {
    let name = path.display();
    let cannot_read = |cause: String| Failure::Job(format!("cannot read {name}: {cause}"));
    let bytes = BOUND
        .read(path)
        .map_err(|error| cannot_read(error.to_string()))?;
    let bytes = bytes.ok_or_else(|| cannot_read(BOUND.excess()))?;
    json::parse(&bytes).map_err(|problem| Failure::Job(format!("{name}: {}", printable(&problem))))
}
