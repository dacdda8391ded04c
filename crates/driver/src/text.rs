//! Makes any text safe to show.

use inline_opt_report::is_printable;

/// Escapes the characters that a terminal would interpret rather than display.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if is_printable(character) {
            shown.push(character);
        } else {
            shown.extend(character.escape_default());
        }
    }
    shown
}
