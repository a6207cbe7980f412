//! Reads each input once and keeps its bytes, so that every run of a scenario sees the same ones.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

use super::Text;
use super::decode::{Declared, decode};
use super::unpack::{MOST_BYTES, too_large, unpack};
use crate::base::{Error, Notes};

/// A parameter that names a file. Read it with [`Plan::read`](crate::Plan::read).
///
/// In a scenario file it is relative to that file, and in `--set` to the working folder.
/// `-` is standard input.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct InputPath(pub(crate) String);

impl fmt::Display for InputPath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(display_name(&self.0))
    }
}

impl JsonSchema for InputPath {
    fn schema_name() -> Cow<'static, str> {
        "InputPath".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "format": "path" })
    }
}

type Files = BTreeMap<String, Arc<Vec<u8>>>;

/// The files that a scenario has read. Clones share them.
#[derive(Clone, Default)]
pub(crate) struct Inputs {
    files: Arc<Mutex<Files>>,
    pub notes: Notes,
    are_read_as_at_first: Arc<AtomicBool>,
}

impl Inputs {
    pub fn with_notes(notes: Notes) -> Self {
        Self { notes, ..Self::default() }
    }

    /// The files read so far.
    pub fn paths(&self) -> Vec<PathBuf> {
        self.files().keys().map(PathBuf::from).collect()
    }

    pub fn files(&self) -> MutexGuard<'_, Files> {
        self.files.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn bytes(&self, path: &str) -> Result<Arc<Vec<u8>>, Error> {
        let mut files = self.files();
        if let Some(bytes) = files.get(path) {
            return Ok(bytes.clone());
        }
        let bytes = Arc::new(read(path)?);
        files.insert(path.to_owned(), bytes.clone());
        Ok(bytes)
    }

    pub fn text(&self, path: &str) -> Result<Text, Error> {
        self.text_in(path, Declared::Never)
    }

    pub fn text_in(&self, path: &str, declared: Declared) -> Result<Text, Error> {
        let (origin, bytes) = (display_name(path), self.bytes(path)?);
        Ok(Text::new(origin, decode(origin, &unpack(origin, &bytes)?, declared, &self.notes)?))
    }

    /// The path of the `.aff` beside a Hunspell `.dic`, if there is one.
    pub fn affixes_of(&self, path: &str) -> Result<Option<String>, Error> {
        let stem = path.strip_suffix(".gz").unwrap_or(path).strip_suffix(".dic");
        let Some(beside) =
            stem.filter(|_| !self.are_read_as_at_first()).map(|stem| format!("{stem}.aff"))
        else {
            return Ok(None);
        };
        if !Path::new(&beside).exists() {
            // A checkpoint then knows that there was none, whatever is there when it is resumed.
            self.files().entry(beside.clone()).or_default();
        }
        Ok((!self.bytes(&beside)?.is_empty()).then_some(beside))
    }

    /// Whether word lists are to give what the first release made of them, right or wrong. Its
    /// checkpoints and sweeps go on only so.
    pub fn are_read_as_at_first(&self) -> bool {
        self.are_read_as_at_first.load(Relaxed)
    }

    pub fn read_as_at_first(&self, is_so: bool) {
        self.are_read_as_at_first.store(is_so, Relaxed);
    }
}

fn display_name(path: &str) -> &str {
    if path == "-" { "standard input" } else { path }
}

fn read(path: &str) -> Result<Vec<u8>, Error> {
    let failed = |error| unreadable(path, &error);
    let mut bytes = Vec::new();
    if path == "-" {
        io::stdin().take(MOST_BYTES + 1).read_to_end(&mut bytes).map_err(failed)?;
    } else {
        let file = File::open(path).map_err(failed)?;
        let size = file.metadata().map_err(failed)?.len();
        if size > MOST_BYTES {
            return Err(too_large(path));
        }
        bytes.try_reserve_exact(size as usize).map_err(|error| failed(error.into()))?;
        file.take(MOST_BYTES + 1).read_to_end(&mut bytes).map_err(failed)?;
    }
    if bytes.len() as u64 > MOST_BYTES {
        return Err(too_large(display_name(path)));
    }
    Ok(bytes)
}

pub(crate) fn unreadable(path: &str, error: &io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::NotFound => Error::input(format!("there is no file `{}`", path.replace('\n', "\\n"))).help(
            match path {
                _ if path.starts_with('~') => "only the shell knows `~`: write `$HOME` or the whole path",
                _ if path.contains(char::is_control) => "a backslash in a path needs 'single quotes' in TOML",
                _ => "a path in a scenario file is relative to that file, and any other to the working folder",
            }
        ),
        io::ErrorKind::IsADirectory => {
            Error::input(format!("`{path}` is a folder")).help("name a file inside it")
        }
        _ => Error::input(format!("cannot read `{}`: {error}", display_name(path))),
    }
}
