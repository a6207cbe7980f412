//! Picks the lines from which the layout of a table is guessed.

use crate::input::text::MOST_TITLES;

/// The lines, and the most bytes of each, from which a separator is told.
pub(super) const LINES: usize = 200;
const LINE_BYTES: usize = 1 << 16;

/// Whether a line opens or closes a block of code in Markdown.
pub(super) fn is_fence(line: &str) -> bool {
    let after_tildes = line.strip_prefix("~~~").map(|rest| rest.trim_start_matches('~').trim());
    line.starts_with("```")
        || after_tildes.is_some_and(|name| name.chars().all(char::is_alphanumeric))
}

/// The start of each of the first lines of a text that are not blank.
pub(crate) fn first_lines(text: &str) -> impl Iterator<Item = &str> + Clone {
    let is_filled = |line: &&str| !line.trim().is_empty() && !is_fence(line);
    let lines = text.split(['\n', '\r']).filter(is_filled).take(LINES);
    lines.map(|line| &line[..line.floor_char_boundary(LINE_BYTES)])
}

/// Skips the first half of some lines, up to as many as could be titles.
pub(super) fn later_half<T>(lines: &[T]) -> &[T] {
    &lines[(lines.len() / 2).min(MOST_TITLES)..]
}
