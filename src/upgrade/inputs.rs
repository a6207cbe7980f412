//! Restates the parameters and the files of earlier work, so that today's readers give what it had.
//!
//! Today's readers refuse an ambiguous file, but in stored work they only warn and read it as the
//! earlier readers did. This file covers the other cases, in which they would read a file differently.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use serde_json::{Map, Value};

use super::{Edition, word_lists};
use crate::input::{Converter, Form, Reading, Repeats, Separator};

impl Converter for Edition {
    fn edition(&self) -> u32 {
        *self as u32
    }

    fn params(&self, model: &str, params: &mut Map<String, Value>) {
        match (model, self) {
            ("evacuation", _) => _ = params.insert("outdoors".into(), true.into()),
            ("hangman", Self::First) => _ = params.insert("language".into(), "zxx".into()),
            _ => {}
        }
    }

    fn file(&self, reading: &mut Reading, bytes: &[u8]) -> Vec<u8> {
        let keys = &mut reading.file.keys;
        if reading.form == Form::Affixes {
            // The first edition read no `.aff`, and the second none of its affixes.
            let is_an_affix = |line: &[u8]| {
                ["SFX", "PFX", "OCONV"]
                    .iter()
                    .any(|key| line.trim_ascii().starts_with(key.as_bytes()))
            };
            let lines = bytes
                .split_inclusive(|byte| b"\n\r".contains(byte))
                .filter(|_| *self == Self::Second);
            return lines
                .flat_map(|line| if is_an_affix(line) { b"\n" } else { line })
                .copied()
                .collect();
        }
        let declared = keys.encoding.as_ref().map(|label| Encoding::for_label(label.as_bytes()));
        let Some(encoding) = declared.unwrap_or_else(|| Some(guess_encoding(bytes))) else {
            return bytes.to_vec();
        };
        keys.encoding = None;
        let text = encoding.decode(bytes).0;
        let text = text.trim_start_matches('\u{feff}').trim_end_matches('\x1a');
        let lines = text.split_inclusive(['\n', '\r']);
        let restated: String = match reading.form {
            Form::Links => {
                keys.normalize = Some(false);
                keys.repeats = Some(Repeats::Last);
                // A comment at the top was never a header of any kind.
                let is_comment = |line: &&str| {
                    ["#", "%", "//", "sep="].iter().any(|mark| line.trim_start().starts_with(mark))
                };
                let mut rows =
                    lines.skip_while(|line| line.trim().is_empty() || is_comment(line)).peekable();
                keys.separator = rows.peek().map(|line| separator_of_links(line).into());
                // R's row names were known only by a first row that is named `"1"`.
                let mut filled =
                    rows.clone().filter(|line| !line.trim().is_empty() && !is_comment(line));
                if !filled.nth(1).is_some_and(|line| line.trim_start().starts_with("\"1\"")) {
                    keys.row_names = Some(false);
                }
                rows.collect()
            }
            Form::Numbers => {
                keys.row_names = Some(false);
                let rows = lines.filter(|line| !is_fence(line));
                let last = rows.clone().rfind(|line| !line.trim().is_empty()).unwrap_or_default();
                rows.skip_while(|line| is_title_of_numbers(line.trim(), last.trim())).collect()
            }
            Form::Symbols => {
                keys.row_names = Some(false);
                lines.filter(|line| !line.trim_start().starts_with("~~~")).collect()
            }
            Form::Words { has_phrases } => {
                let entries = word_lists::entries(text, *self, keys.column.as_ref(), has_phrases);
                if entries.is_some() {
                    keys.separator = Some(String::new());
                    keys.header = Some(false);
                    keys.column = None;
                }
                entries.unwrap_or_else(|| text.to_owned())
            }
            _ => text.to_owned(),
        };
        restated.into_bytes()
    }
}

fn is_fence(line: &str) -> bool {
    ["```", "~~~"].iter().any(|fence| line.trim_start().starts_with(fence))
}

/// Whether earlier editions skipped a line above a map of numbers. They skipped titles, headers, and
/// each line at the top of an ESRI grid.
fn is_title_of_numbers(line: &str, last_row: &str) -> bool {
    let pieces =
        |row| str::split(row, [' ', '\t', ',', ';', '"']).filter(|piece| !piece.is_empty());
    let all = pieces(line).count();
    let words = pieces(line).filter(|piece| piece.parse::<f64>().is_err()).count();
    let digits = line.bytes().filter(u8::is_ascii_digit).count();
    let is_unlike_a_row = words == all || (2 * words >= all && all != pieces(last_row).count());
    let is_all_missing = all > 1 && pieces(line).all(|piece| Some(piece) == pieces(line).next());
    line.is_empty() || (is_unlike_a_row && !is_all_missing && 2 * digits < line.len())
}

/// Earlier editions took the separator from the line of the first link.
fn separator_of_links(line: &str) -> char {
    let cells = line.split('{').next().and_then(|cells| cells.split(" # ").next()).unwrap_or(line);
    let words = Vec::from_iter(cells.split_ascii_whitespace());
    let is_decimal =
        |word: &&str| !word.ends_with(',') && word.replace(',', ".").parse::<f64>().is_ok();
    match word_lists::separator(if cells.starts_with('\t') { cells } else { cells.trim() }) {
        _ if words.len() > 1 && words.iter().all(is_decimal) => ' ',
        Separator::Byte(b'|') if words.len() > 1 && words.iter().all(|word| word.len() > 1) => ' ',
        Separator::Byte(byte) => byte.into(),
        _ => ' ',
    }
}

/// Text with zeros in every other byte was UTF-16, and any other that is not UTF-8 was Latin-1.
fn guess_encoding(bytes: &[u8]) -> &'static Encoding {
    let (pairs, _) = bytes[..bytes.len().min(512)].as_chunks::<2>();
    let zeros = |side: usize| pairs.iter().filter(|pair| pair[side] == 0).count();
    match (zeros(0), zeros(1)) {
        (0, count) if count * 32 > pairs.len() => UTF_16LE,
        (count, 0) if count * 32 > pairs.len() => UTF_16BE,
        _ if str::from_utf8(bytes).is_ok() => UTF_8,
        _ => WINDOWS_1252,
    }
}
