//! Names come from the module, and must not steer a terminal.

/// Whether a terminal would display the character, rather than interpret it as a control code.
pub fn is_printable(character: char) -> bool {
    let reorders_text = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    !character.is_control() && !reorders_text
}
