//! The file around a checkpoint: a magic line, the format version, the body's length, the body,
//! and the XXH3 of all that. Integers are little-endian. The body is a checkpoint's parts in postcard. The first
//! is a string of JSON, which can gain keys without a new format version.

use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use xxhash_rust::xxh3::xxh3_64;

use super::{About, Checkpoint};
use crate::base::Error;
use crate::drive::outputs::refuse_printing_to;
use crate::engine::Snapshot;
use crate::input::{CHECKPOINT_MAGIC as MAGIC, unreadable};
use crate::upgrade::{self, CHECKPOINT_FORMAT as VERSION};

const HEADER: usize = MAGIC.len() + size_of::<u32>() + size_of::<u64>();
const CHECKSUM: usize = size_of::<u64>();

pub(super) fn encode(checkpoint: &Checkpoint) -> Result<Vec<u8>, Error> {
    let header = [MAGIC, &VERSION.to_le_bytes(), &[0; 8]].concat();
    let failed = |error: &dyn Display| Error::run(format!("cannot encode a checkpoint: {error}"));
    let Checkpoint { about, inputs, snapshot, pictures, .. } = checkpoint;
    let about = serde_json::to_string(about).map_err(|error| failed(&error))?;
    let mut bytes = postcard::to_extend(&(about, inputs, snapshot, pictures), header)
        .map_err(|error| failed(&error))?;
    let length = (bytes.len() - HEADER) as u64;
    bytes[HEADER - 8..HEADER].copy_from_slice(&length.to_le_bytes());
    bytes.extend(xxh3_64(&bytes).to_le_bytes());
    Ok(bytes)
}

impl Checkpoint {
    pub fn read(path: &Path) -> Result<Self, Error> {
        refuse_printing_to(path)?;
        let name = path.to_string_lossy();
        let failed = |error| unreadable(&name, &error);
        let refuse = |problem: &str| {
            Error::input(format!("`{name}` {problem}"))
                .help("use an earlier copy, or run the scenario again")
        };
        let mut file = File::open(path).map_err(failed)?;
        let mut bytes = Vec::new();
        file.by_ref().take(HEADER as u64).read_to_end(&mut bytes).map_err(failed)?;
        if !bytes.starts_with(MAGIC) && !MAGIC.starts_with(&bytes) {
            return Err(refuse("is not a checkpoint")
                .help("`spinney run SCENARIO --checkpoint FILE` writes one"));
        }
        let fields = bytes.get(MAGIC.len()..).and_then(<[u8]>::split_first_chunk);
        let fields = fields.and_then(|(&version, rest)| Some((version, *rest.first_chunk()?)));
        let (version, length) = fields.ok_or_else(|| refuse("is cut short"))?;
        let version = u32::from_le_bytes(version);
        let length = u64::from_le_bytes(length);
        if version > VERSION {
            let problem = format!(
                "has format version {version}, newer than the {VERSION} that this Spinney reads"
            );
            return Err(refuse(&problem).help("resume it with a newer Spinney"));
        }
        let expected = length.saturating_add(CHECKSUM as u64);
        // Whatever follows is no part of it, such as an error that was printed to the same file.
        let found = file.take(expected).read_to_end(&mut bytes).map_err(failed)?;
        if (found as u64) < expected {
            let found = bytes.len();
            let whole = expected.saturating_add(HEADER as u64);
            return Err(refuse(&format!("is cut short: it has {found} of its {whole} bytes")));
        }
        let (content, checksum) = bytes.split_at(bytes.len() - CHECKSUM);
        if checksum != xxh3_64(content).to_le_bytes() {
            return Err(refuse("is damaged: its checksum does not match"));
        }
        let damaged = |error: &dyn Display| refuse(&format!("is damaged: {error}"));
        let (about, inputs, mut snapshot, pictures): (&str, _, Snapshot, _) =
            postcard::from_bytes(&content[HEADER..]).map_err(|error| damaged(&error))?;
        let mut about = serde_json::from_str(about).map_err(|error| damaged(&error))?;
        upgrade::checkpoint(version, &mut about);
        let about: About = serde_json::from_value(about).map_err(|error| damaged(&error))?;
        snapshot.later_means = about.later_means.clone();
        Ok(Self { about, inputs, snapshot, pictures, is_trusted: false })
    }
}
