//! Undoes gzip and works out the encoding.

use std::borrow::Cow;
use std::io::{self, Read};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use flate2::read::MultiGzDecoder;

use crate::base::{Error, Notes, has_room_for};

/// The largest input, before or after decompression.
pub(super) const MOST_BYTES: u64 = 1 << 30;

/// A gzip stream that expands to more than this is measured before it is kept.
const TRUSTED_BYTES: u64 = 1 << 25;

pub(super) fn too_large(origin: &str) -> Error {
    Error::input(format!("`{origin}` holds more than 1 GiB, the limit for an input"))
        .help("use a smaller file")
}

fn check_room(origin: &str, bytes: u64) -> Result<(), Error> {
    has_room_for(bytes).then_some(()).ok_or_else(|| {
        Error::input(format!("`{origin}` is too large for the memory at hand"))
            .help("use a smaller file")
    })
}

pub(super) fn decode(origin: &str, bytes: &[u8], notes: &Notes) -> Result<String, Error> {
    let bytes = match bytes {
        [0x1f, 0x8b, ..] => Cow::Owned(gunzip(origin, bytes)?),
        _ => Cow::Borrowed(bytes),
    };
    let not_text = |reason: &str| {
        Error::input(format!("`{origin}` {reason}"))
            .help("save it as plain text in UTF-8, UTF-16 or Latin-1; gzip is fine")
    };
    let declared = Encoding::for_bom(&bytes).or_else(|| Some((bare_utf16(&bytes)?, 0)));
    let (encoding, mark) = declared.unwrap_or((UTF_8, 0));
    // Any other encoding is converted, to as much as three times the size, and then copied.
    let is_utf8 = encoding == UTF_8 && Encoding::utf8_valid_up_to(&bytes) == bytes.len();
    check_room(origin, bytes.len() as u64 * if is_utf8 { 1 } else { 4 })?;
    let text = match encoding.decode_without_bom_handling_and_without_replacement(&bytes[mark..]) {
        Some(text) => text,
        None if declared.is_some() => {
            return Err(not_text(&format!("starts as {} but is damaged", encoding.name())));
        }
        None if bytes.contains(&0) => return Err(not_text("is not text")),
        None if is_mostly_utf8(&bytes) => {
            let good = &bytes[..Encoding::utf8_valid_up_to(&bytes)];
            let line = memchr::memchr_iter(b'\n', good).count() + 1;
            return Err(not_text(&format!("is UTF-8, but line {line} is in another encoding")));
        }
        None => {
            notes.add(format!("`{origin}` is not UTF-8, so it was read as Latin-1; convert any other encoding first"));
            WINDOWS_1252.decode_without_bom_handling(&bytes).0
        }
    };
    if text.contains('\0') {
        return Err(not_text("is not text"));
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

fn gunzip(origin: &str, packed: &[u8]) -> Result<Vec<u8>, Error> {
    let damaged = |error: io::Error| {
        Error::input(format!("`{origin}` is gzip, but cannot be unpacked: {error}"))
            .help("compress or download it again")
    };
    let unpack = |most: u64| MultiGzDecoder::new(packed).take(most + 1);
    let mut bytes = Vec::new();
    if unpack(TRUSTED_BYTES).read_to_end(&mut bytes).map_err(damaged)? as u64 <= TRUSTED_BYTES {
        return Ok(bytes);
    }
    let size = io::copy(&mut unpack(MOST_BYTES), &mut io::sink()).map_err(damaged)?;
    if size > MOST_BYTES {
        return Err(too_large(origin));
    }
    // The text will be a second copy.
    check_room(origin, 2 * size)?;
    bytes = Vec::with_capacity(size as usize);
    unpack(size).read_to_end(&mut bytes).map_err(damaged)?;
    Ok(bytes)
}
