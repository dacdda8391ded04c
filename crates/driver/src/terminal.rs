//! All text for stderr or stdout passes through here, because names in a module can hold any text.

use std::io::{self, ErrorKind, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use crate::Failure;
use crate::text::printable;

/// May span lines.
pub fn error(message: &str) {
    let lines: Vec<_> = message.lines().map(printable).collect();
    write_line(&format!("error: {}", lines.join("\n")));
}

static HAS_WARNED: AtomicBool = AtomicBool::new(false);

pub(crate) fn has_warned() -> bool {
    HAS_WARNED.load(Ordering::Relaxed)
}

pub fn warning(message: &str) {
    HAS_WARNED.store(true, Ordering::Relaxed);
    line(&format!("warning: {message}"));
}

pub fn line(text: &str) {
    write_line(&printable(text));
}

/// Writes a command's answer to stdout.
pub fn print(lines: &[String]) -> Result<(), Failure> {
    let text: String = lines.iter().map(|line| printable(line) + "\n").collect();
    print_bytes(text.as_bytes())
}

/// For text that the user has piped in, and expects back as it was.
pub(crate) fn print_bytes(bytes: &[u8]) -> Result<(), Failure> {
    let mut stdout = io::stdout();
    let written = stdout.write_all(bytes).and_then(|()| stdout.flush());
    written.map_err(|error| match error.kind() {
        ErrorKind::BrokenPipe => Failure::ClosedPipe,
        _ => Failure::Job(format!("cannot write <stdout>: {error}")),
    })
}

fn write_line(text: &str) {
    // `eprintln!` would panic on a closed stderr, which is no reason to fail the job.
    let _ = io::stderr().write_all(format!("{text}\n").as_bytes());
}
