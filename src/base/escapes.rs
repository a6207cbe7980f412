//! Keeps users' text from acting on a terminal.

use std::fmt::Write;

/// Whether a character could move the cursor, start a command, or reorder the text around it.
fn acts_on_terminal(letter: char) -> bool {
    let sets_direction = matches!(
        letter,
        '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}'
    );
    let is_separator = matches!(letter, '\u{2028}' | '\u{2029}');
    (letter.is_control() && letter != '\n') || sets_direction || is_separator
}

fn escaped(text: &str, escape: fn(&mut String, char)) -> String {
    let mut safe = String::with_capacity(text.len());
    for letter in text.chars() {
        if acts_on_terminal(letter) { escape(&mut safe, letter) } else { safe.push(letter) }
    }
    safe
}

/// Spells out each character that could act on a terminal, as in `\u{1b}`.
pub(crate) fn plain(text: &str) -> String {
    escaped(text, |safe, letter| safe.extend(letter.escape_default()))
}

/// Spells out those characters in JSON, with escapes that keep its meaning.
pub(crate) fn plain_json(json: &str) -> String {
    escaped(json, |safe, letter| _ = write!(safe, "\\u{:04x}", u32::from(letter)))
}
