//! Bytes to text, in the encoding that the user or a byte-order mark names, or else UTF-8.
//!
//! The first release also took UTF-16 with no mark, and Latin-1, so those are still told apart.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use super::unpack::check_room;
use crate::base::{Error, Notes};

/// What is known of a file's encoding.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Declared {
    As(&'static Encoding),
    /// The model has an `encoding` parameter, which is not set.
    Unset,
    Never,
}

pub(super) fn decode(
    origin: &str,
    bytes: &[u8],
    declared: Declared,
    notes: &Notes,
) -> Result<String, Error> {
    let help = match declared {
        Declared::Never => "save it as plain text in UTF-8",
        _ => "name its encoding, as in `encoding = \"windows-1251\"`, or save it as UTF-8",
    };
    let refuse = |problem: &str| Error::input(format!("`{origin}` {problem}")).help(help);
    let valid = Encoding::utf8_valid_up_to(bytes);
    let encoding = match (declared, bare_utf16(bytes)) {
        (Declared::As(encoding), _) | (_, Some(encoding)) => encoding,
        _ if valid == bytes.len() || Encoding::for_bom(bytes).is_some() || bytes.contains(&0) => {
            UTF_8
        }
        _ if is_mostly_utf8(bytes) => {
            let line = memchr::memchr_iter(b'\n', &bytes[..valid]).count() + 1;
            return Err(refuse(&format!("is UTF-8, but line {line} is in another encoding")));
        }
        (Declared::Unset, _) if is_another_script(bytes) => {
            return Err(refuse("is neither UTF-8 nor Latin-1"));
        }
        _ => {
            notes.add(format!(
                "`{origin}` is not UTF-8, so it was read as Latin-1; if that is wrong, {help}"
            ));
            WINDOWS_1252
        }
    };
    // Any other encoding is converted, to as much as three times the size, and then copied.
    check_room(
        origin,
        bytes.len() as u64 * if encoding == UTF_8 && valid == bytes.len() { 1 } else { 4 },
    )?;
    let (text, used, is_damaged) = encoding.decode(bytes);
    if text.contains('\0') {
        return Err(refuse("is not text"));
    } else if is_damaged {
        return Err(refuse(&format!("is damaged, or is not {}", used.name())));
    } else if used != UTF_8
        && declared == Declared::As(used)
        && is_mostly_utf8(bytes)
        && valid == bytes.len()
    {
        notes.add(format!("warning: `{origin}` looks like UTF-8, but was read as {}", used.name()));
    }
    // Some editors add a second byte-order mark, and DOS tools end a file with Ctrl-Z.
    Ok(text.trim_start_matches('\u{feff}').trim_end_matches('\x1a').to_owned())
}

/// Reading such a file as Latin-1 would garble the many letters that are right.
fn is_mostly_utf8(bytes: &[u8]) -> bool {
    let balance = bytes.utf8_chunks().map(|chunk| {
        let wide = chunk.valid().chars().filter(|letter| !letter.is_ascii()).count();
        wide as i64 - chunk.invalid().len() as i64
    });
    balance.sum::<i64>() > 0
}

/// No language that Latin-1 serves has most of its letters outside ASCII.
fn is_another_script(bytes: &[u8]) -> bool {
    let count = |test: fn(&u8) -> bool| bytes.iter().filter(|byte| test(byte)).count();
    count(|byte| !byte.is_ascii()) > 4 + 2 * count(u8::is_ascii_alphabetic)
}

/// UTF-16 with no byte-order mark gives itself away by zeros in every other byte.
fn bare_utf16(bytes: &[u8]) -> Option<&'static Encoding> {
    let (pairs, _) = bytes[..bytes.len().min(512)].as_chunks::<2>();
    let zeros = |side: usize| pairs.iter().filter(|pair| pair[side] == 0).count();
    match (zeros(0), zeros(1)) {
        (0, count) if count * 32 > pairs.len() => Some(UTF_16LE),
        (count, 0) if count * 32 > pairs.len() => Some(UTF_16BE),
        _ => None,
    }
}
