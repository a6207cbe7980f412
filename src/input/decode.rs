//! Bytes to text, in the encoding that a byte-order mark or the user names, or else UTF-8.

use encoding_rs::{Encoding, UTF_8};

use super::unpack::check_room;
use super::{Reading, Text};
use crate::base::Error;

/// `reading` is `None` for a file that no parameter names.
pub(super) fn decode(origin: &str, bytes: &[u8], reading: Option<Reading>) -> Result<Text, Error> {
    let encoding = match reading.as_ref().and_then(|reading| reading.file.keys.encoding.as_deref())
    {
        Some(label) => Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
            Error::input(format!("there is no encoding `{label}`")).help(
                "name one such as `utf-8`, `latin1`, `iso-8859-2`, `windows-1251` or `shift_jis`",
            )
        })?,
        None => UTF_8,
    };
    // Text that is converted may take three times the room, and is then copied.
    let is_as_it_is = encoding == UTF_8 && Encoding::utf8_valid_up_to(bytes) == bytes.len();
    check_room(origin, bytes.len() as u64 * if is_as_it_is { 1 } else { 6 })?;
    let (content, used, is_damaged) = encoding.decode(bytes);
    // Some editors add a second byte-order mark, and DOS tools end a file with Ctrl-Z.
    let content = content.trim_start_matches('\u{feff}').trim_end_matches('\x1a');
    let text = Text { reading, ..Text::new(origin, content) };
    let (fault, problem, remedy) = match content.find('\0') {
        Some(at) => (
            at..at + 1,
            "is not text in",
            ("if it is UTF-16 with no byte-order mark", "encoding = \"utf-16le\""),
        ),
        None if is_damaged => {
            let at = content.find(char::REPLACEMENT_CHARACTER).unwrap_or_default();
            (
                at..at + char::REPLACEMENT_CHARACTER.len_utf8(),
                "is not",
                ("to name the encoding that it was saved in", "encoding = \"latin1\""),
            )
        }
        None => return Ok(text),
    };
    let named = text.reading.as_ref().map(|_| format!("\n{}", text.remedies(&[remedy])));
    Err(Error::input(format!("`{origin}` {problem} {}", used.name()))
        .at(text.place(fault))
        .help(format!("save it as plain text in UTF-8{}", named.unwrap_or_default().trim_end())))
}
