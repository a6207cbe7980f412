//! What parts the cells of a row.

use super::is_number;
use super::lines::{LINES, later_half};
use crate::base::Error;
use crate::input::Text;
use crate::input::path::DecimalMark;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Separator {
    /// Cells may be quoted.
    Byte(u8),
    /// Any number of spaces and tabs.
    Spaces,
    /// A line is one cell.
    Nothing,
    /// Each character is a cell.
    SideBySide,
}

fn has_paired_quotes(line: &str) -> bool {
    line.matches('"').count().is_multiple_of(2)
}

/// The lines that are whole rows, and not part of a quoted cell with several lines. If none is, all.
fn whole_rows(lines: Vec<&str>) -> Vec<&str> {
    let mut is_open = false;
    let mut is_whole = |line: &str| {
        is_open ^= !has_paired_quotes(line);
        !is_open && has_paired_quotes(line)
    };
    let whole = Vec::from_iter(lines.iter().copied().filter(|line| is_whole(line)));
    if whole.is_empty() || (is_open && lines.len() < LINES) { lines } else { whole }
}

fn has_outside_quotes(line: &str, byte: u8) -> bool {
    let step = if has_paired_quotes(line) { 2 } else { 1 };
    line.split('"').step_by(step).any(|part| part.as_bytes().contains(&byte))
}

/// Whether a line is numbers such as `1,5 2,5`.
fn has_spaced_decimals(line: &str) -> bool {
    let is_decimal = |word: &str| {
        is_number(word) && word.matches(',').count() < 2 && word.trim_matches(',') == word
    };
    line.trim().contains(' ') && line.split_ascii_whitespace().all(is_decimal)
}

impl Separator {
    /// The separators that are looked for. Where two are as common, the earlier wins.
    pub const USUAL: &[u8] = b"\t;,|";

    /// Finds the one of `candidates` that nearly all of some lines have, or else spaces.
    pub fn of<'a>(lines: impl IntoIterator<Item = &'a str>, candidates: &[u8]) -> Self {
        let lines = whole_rows(Vec::from_iter(lines));
        let later = later_half(&lines);
        let count = |lines: &[&str], byte| {
            lines.iter().filter(|line| has_outside_quotes(line, byte)).count()
        };
        let holds = |&&byte: &&u8| {
            let lacking = later.len() - count(later, byte);
            let is_common = lacking == 0
                || (2 * count(&lines, byte) > lines.len() && lacking <= 1 + later.len() / 10);
            match byte {
                // Tabs around a line alone are an indent.
                b'\t' => is_common && lines.iter().any(|line| line.trim().contains('\t')),
                b',' => is_common && !later.iter().all(|line| has_spaced_decimals(line)),
                _ => is_common && !lines.is_empty(),
            }
        };
        let best = candidates.iter().filter(holds).rev().max_by_key(|&&byte| count(&lines, byte));
        best.map_or(Self::Spaces, |&byte| Self::Byte(byte))
    }

    /// The separator that the key `separator` names. `""` is [`Nothing`](Self::Nothing).
    pub fn said(text: &Text) -> Result<Option<Self>, Error> {
        Ok(Some(match text.keys().separator.as_deref().map(str::as_bytes) {
            None => return Ok(None),
            Some(b"") => Self::Nothing,
            Some(b" ") => Self::Spaces,
            Some(b"tab" | b"\\t") => Self::Byte(b'\t'),
            Some(&[byte]) if !b"\"\n\r".contains(&byte) => Self::Byte(byte),
            Some(_) => {
                return Err(text
                    .error(format!("`{}` cannot have that `separator`", text.origin()))
                    .help("give one ASCII character, \"tab\", or \"\" for none"));
            }
        }))
    }

    /// Returns the separator that the key names, or else the one in Excel's line `sep=;`, or else
    /// `expected`. Also returns what is left of `part` without that line.
    pub(super) fn settle<'a>(
        text: &Text,
        part: &'a str,
        expected: Self,
    ) -> Result<(Self, &'a str), Error> {
        let (stated, rest) =
            match part.trim_start().strip_prefix("sep=").map(|rest| (rest.as_bytes(), rest)) {
                Some((&[byte, b'\n' | b'\r', ..], rest)) => (Self::Byte(byte), &rest[1..]),
                // A comma cannot be both the separator and the decimal mark, unless cells are quoted.
                _ if expected == Self::Byte(b',')
                    && text.keys().decimal == Some(DecimalMark::Comma)
                    && !part.contains('"') =>
                {
                    (Self::Spaces, part)
                }
                _ => (expected, part),
            };
        let said =
            Self::said(text)?.filter(|&said| (said, expected) != (Self::Nothing, Self::SideBySide));
        Ok((said.unwrap_or(stated), rest))
    }
}
