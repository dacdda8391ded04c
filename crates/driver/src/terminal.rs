//! All text for stderr or stdout passes through here, because names in a module can hold any text.

use std::io::{self, ErrorKind, Write};

use crate::Failure;
use crate::text::printable;

/// May span lines.
pub fn error(message: &str) {
    let lines: Vec<_> = message.lines().map(printable).collect();
    write_line(&format!("error: {}", lines.join("\n")));
}

pub fn warning(message: &str) {
    line(&format!("warning: {message}"));
}

pub fn line(text: &str) {
    write_line(&printable(text));
}

/// Writes a command's answer to stdout.
pub fn print(lines: &[String]) -> Result<(), Failure> {
    let text: String = lines.iter().map(|line| printable(line) + "\n").collect();
    let written = io::stdout().write_all(text.as_bytes());
    written.map_err(|error| match error.kind() {
        ErrorKind::BrokenPipe => Failure::ClosedPipe,
        _ => Failure::Job(format!("cannot write <stdout>: {error}")),
    })
}

fn write_line(text: &str) {
    // `eprintln!` would panic on a closed stderr, which is no reason to fail the job.
    let _ = io::stderr().write_all(format!("{text}\n").as_bytes());
}
