//! The file that `--report` asks for.

pub(crate) mod json;
mod text;

use std::path::Path;

use inline_opt_core::Optimized;

use crate::compression::Sizes;
use crate::{Failure, Output};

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

    pub(crate) fn replaces(&self, path: &Path) -> bool {
        self.output.replaces(path)
    }

    pub(crate) fn write(&self, input_name: &str, optimized: &Optimized) -> Result<(), Failure> {
        let (report, sizes) = (&optimized.report, Sizes::of(&optimized.wasm));
        let contents = match self.format {
            Format::Text => text::render(input_name, report, sizes),
            Format::Json => json::render(input_name, report, sizes),
        };
        match self.output.write(contents.as_bytes()) {
            // The module is still wanted.
            Err(Failure::ClosedPipe) => Ok(()),
            written => written,
        }
    }
}

impl Format {
    fn of(path: &Path) -> Result<Self, Failure> {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        let problem = match extension.to_str() {
            Some("txt") => return Ok(Self::Text),
            Some("json") => return Ok(Self::Json),
            Some("html" | "htm") => "HTML reports are not supported yet",
            _ => "the extension picks the format, and this name has no known one",
        };
        Err(Failure::WrongCall(format!(
            "--report {}: {problem}; end the name in .txt or .json",
            path.display()
        )))
    }
}
