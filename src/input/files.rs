//! Reads each input once and keeps its bytes, so that every run of a scenario sees the same ones.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::{Map, Value};

use super::decode::decode;
use super::path::display_name;
use super::table::check_lines;
use super::unpack::{MOST_BYTES, too_large, unpack};
use super::{Form, InputPath, Reading, Text};
use crate::base::{Error, Notes, lock};

type Files = BTreeMap<String, Arc<Vec<u8>>>;

/// Restates the inputs of stored work, so that they give what they gave when it was begun.
pub(crate) trait Converter: Send + Sync {
    /// The number that the work stores, to get the same converter when it is next opened.
    fn edition(&self) -> u32;

    /// Adds to the parameters of a model that is about to be built.
    fn params(&self, model: &str, params: &mut Map<String, Value>);

    /// Returns the bytes to read in place of a file's, and sets the keys in `reading` to read them by.
    fn file(&self, reading: &mut Reading, bytes: &[u8]) -> Vec<u8>;
}

/// The files that a scenario has read. Clones share them.
#[derive(Clone, Default)]
pub(crate) struct Inputs {
    files: Arc<Mutex<Files>>,
    pub notes: Notes,
    /// Whether the scenario is in another folder, so that its paths, once resolved, differ from those
    /// that the user wrote.
    pub has_a_folder: bool,
    converter: Arc<Mutex<Option<Arc<dyn Converter>>>>,
}

impl Inputs {
    pub fn with_notes(notes: Notes) -> Self {
        Self { notes: notes.with_doubts(), ..Self::default() }
    }

    /// The files read so far.
    pub fn paths(&self) -> Vec<PathBuf> {
        self.files().keys().map(PathBuf::from).collect()
    }

    pub fn files(&self) -> MutexGuard<'_, Files> {
        lock(&self.files)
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

    /// A file that no parameter names, such as a scenario.
    pub fn text(&self, path: &str) -> Result<Text, Error> {
        let origin = display_name(path);
        let bytes = self.bytes(path)?;
        decode(origin, &unpack(origin, &bytes)?, None)
    }

    /// The file that the parameter `name` gives.
    pub fn open(&self, name: &str, file: &InputPath, form: Form) -> Result<Text, Error> {
        let mut reading = Reading::new(name, file, form)?;
        reading.hides_the_path = self.has_a_folder;
        let origin = display_name(&file.path);
        let bytes = self.bytes(&file.path)?;
        let bytes = self.converted(&mut reading, unpack(origin, &bytes)?);
        let text = decode(origin, &bytes, Some(reading))?;
        // JSON is often one line.
        let is_json = matches!(form, Form::Words { .. }) && text.as_str().starts_with(['[', '{']);
        if form != Form::Text && !is_json {
            check_lines(&text)?;
        }
        Ok(text)
    }

    /// The path and the bytes of the `.aff` beside a Hunspell `.dic`, if there is one.
    pub fn affixes_of(&self, path: &str) -> Result<Option<(String, Vec<u8>)>, Error> {
        let stem = path.strip_suffix(".gz").unwrap_or(path).strip_suffix(".dic");
        let Some(beside) = stem.map(|stem| format!("{stem}.aff")) else { return Ok(None) };
        if !Path::new(&beside).exists() {
            // A checkpoint then knows that there was none, whatever is there when it is resumed.
            self.files().entry(beside.clone()).or_default();
        }
        let mut reading = Reading { form: Form::Affixes, ..Reading::default() };
        let bytes =
            self.converted(&mut reading, self.bytes(&beside)?.as_slice().into()).into_owned();
        Ok((!bytes.is_empty()).then_some((beside, bytes)))
    }

    fn converted<'a>(&self, reading: &mut Reading, bytes: Cow<'a, [u8]>) -> Cow<'a, [u8]> {
        match self.converter() {
            Some(converter) => converter.file(reading, &bytes).into(),
            None => bytes,
        }
    }

    pub fn converter(&self) -> Option<Arc<dyn Converter>> {
        lock(&self.converter).clone()
    }

    /// Sets the converter. With one, an ambiguous input gets a warning in place of an error.
    pub fn convert_with(&self, converter: Option<Arc<dyn Converter>>) {
        self.notes.waive_doubts(converter.is_some());
        *lock(&self.converter) = converter;
    }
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
