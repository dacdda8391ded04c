//! Everything that goes to stderr passes through here, because names in a module can hold any text.

use std::io::{self, Write};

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

/// Spells out the characters that a terminal would obey rather than show.
pub(crate) fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        let reorders_text = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if character.is_control() || reorders_text {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

fn write_line(text: &str) {
    // `eprintln!` would panic on a closed stderr, which is no reason to fail the job.
    let _ = io::stderr().write_all(format!("{text}\n").as_bytes());
}
