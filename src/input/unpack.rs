//! Undoes gzip, within the limit for an input.

use std::borrow::Cow;
use std::io::{self, Read};

use flate2::read::MultiGzDecoder;

use crate::base::{Error, has_room_for};

/// The largest input, before or after decompression.
pub(super) const MOST_BYTES: u64 = 1 << 30;

/// A gzip stream that expands to more than this is measured before it is kept.
const TRUSTED_BYTES: u64 = 1 << 25;

pub(super) fn too_large(origin: &str) -> Error {
    Error::input(format!("`{origin}` holds more than 1 GiB, the limit for an input"))
        .help("use a smaller file")
}

pub(crate) fn check_room(origin: &str, bytes: u64) -> Result<(), Error> {
    if has_room_for(bytes) {
        return Ok(());
    }
    Err(Error::input(format!("`{origin}` is too large for the memory at hand"))
        .help("use a smaller file"))
}

pub(super) fn unpack<'a>(origin: &str, bytes: &'a [u8]) -> Result<Cow<'a, [u8]>, Error> {
    Ok(if bytes.starts_with(&[0x1f, 0x8b]) { gunzip(origin, bytes)?.into() } else { bytes.into() })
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
