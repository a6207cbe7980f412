//! A table that grows during a run, and that a checkpoint can take up again.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use xxhash_rust::xxh3::Xxh3;

use super::rows::RowFormat;
use crate::base::Error;
use crate::engine::{Fields, KeptTable, flatten};
use crate::output::files::file::{OutputFile, StagedFile, cannot_write};
use crate::output::files::paths::real_path;
use crate::output::files::replacement::remove_leftovers;

/// Rows wait until there are this many bytes of them, or a round ends this long after a write.
const BATCH: usize = 1 << 16;
const LONGEST_WAIT: Duration = Duration::from_secs(1);

/// How far a table had got.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct TablePosition {
    length: u64,
    digest: u64,
    columns: Option<Vec<String>>,
}

/// What a whole table held. Journals store it.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Receipt {
    /// The XXH3 of its file.
    pub digest: u64,
    /// The places of the columns that hold text, since text in CSV can look like numbers.
    pub text_columns: BTreeSet<usize>,
}

enum RowSink {
    /// Any earlier file at the path is still whole.
    Pending(OutputFile),
    Staged(StagedFile),
    Published(File),
    Kept(KeptTable),
    Closed,
}

pub(crate) struct RowStream {
    path: PathBuf,
    format: RowFormat,
    sink: RowSink,
    columns: Option<Vec<String>>,
    /// The columns in which any row since it was opened has had text or a list.
    text_columns: BTreeSet<usize>,
    /// Whole rows that have not been written yet.
    batch: Vec<u8>,
    length: u64,
    hash: Box<Xxh3>,
    written_at: Instant,
}

/// Opens a file to write in, or gives `None` if another process has it as a table. It is not
/// opened for appending, since Windows would then not let it be shortened.
#[cfg(not(windows))]
fn open_alone(path: &Path) -> io::Result<Option<File>> {
    let file = File::options().write(true).open(path)?;
    let is_taken = matches!(file.try_lock(), Err(std::fs::TryLockError::WouldBlock));
    Ok((!is_taken).then_some(file))
}

/// A lock would keep readers out too, so the file is shared with all but writers.
#[cfg(windows)]
fn open_alone(path: &Path) -> io::Result<Option<File>> {
    use std::os::windows::fs::OpenOptionsExt;
    const SHARE_READ_AND_DELETE: u32 = 1 | 4;
    const SHARING_VIOLATION: i32 = 32;
    match File::options().write(true).share_mode(SHARE_READ_AND_DELETE).open(path) {
        Err(error) if error.raw_os_error() == Some(SHARING_VIOLATION) => Ok(None),
        opened => opened.map(Some),
    }
}

impl TablePosition {
    pub fn is_empty(&self) -> bool {
        self.length == 0
    }

    /// Hands `take` the part of a file that this marks, and says whether it is what it was.
    fn read(&self, path: &Path, mut take: impl FnMut(&[u8]) -> io::Result<()>) -> io::Result<bool> {
        let mut file = File::open(path)?.take(self.length);
        let mut hash = Xxh3::new();
        let mut chunk = vec![0; BATCH];
        while let count @ 1.. = file.read(&mut chunk)? {
            hash.update(&chunk[..count]);
            take(&chunk[..count])?;
        }
        Ok(file.limit() == 0 && hash.digest() == self.digest)
    }

    /// How many lines a file has after the rows that this marks.
    pub fn lines_after(&self, path: &Path) -> usize {
        let rest = File::open(path)
            .and_then(|mut file| file.seek(SeekFrom::Start(self.length)).map(|_| file));
        rest.map_or(0, |rest| BufReader::new(rest).split(b'\n').map_while(Result::ok).count())
    }

    /// Whether a file starts with the rows that this marks.
    pub fn is_start_of(&self, path: &Path) -> bool {
        path.is_file() && self.read(path, |_| Ok(())).unwrap_or(false)
    }
}

impl RowStream {
    /// A table that replaces the file at `path` once it is published.
    pub fn create(path: &Path) -> Result<Self, Error> {
        Ok(Self::over(path, RowFormat::of(path)?, RowSink::Pending(OutputFile::create(path)?)))
    }

    /// A table for a file or else for memory, if either is wanted.
    pub fn wanted(path: &Option<PathBuf>, kept: &Option<KeptTable>) -> Result<Option<Self>, Error> {
        let in_memory =
            |table| Self::over(Path::new(""), RowFormat::JsonLines, RowSink::Kept(table));
        Ok(path.as_deref().map(Self::create).transpose()?.or(kept.clone().map(in_memory)))
    }

    /// A table like the one at `path` that goes nowhere, for its [`mark`](Self::mark).
    pub fn only_hashed(path: &Path) -> Result<Self, Error> {
        Ok(Self::over(path, RowFormat::of(path)?, RowSink::Closed))
    }

    fn over(path: &Path, format: RowFormat, sink: RowSink) -> Self {
        Self {
            path: path.to_owned(),
            format,
            sink,
            columns: None,
            text_columns: BTreeSet::new(),
            batch: Vec::new(),
            length: 0,
            hash: Box::default(),
            written_at: Instant::now(),
        }
    }

    /// Goes on in the file at `path`, which starts with `mark`. Later rows in it are dropped.
    pub fn continued(path: &Path, mark: &TablePosition) -> Result<Self, Error> {
        let refused = |error| Error::input(cannot_write(path, &error).message());
        let mut file = open_alone(path).map_err(refused)?.ok_or_else(|| {
            Error::input(format!("another process is writing `{}`", path.display()))
                .help("wait for it to end, or give this run files of its own")
        })?;
        remove_leftovers(&real_path(path));
        file.set_len(mark.length).map_err(refused)?;
        file.seek(SeekFrom::Start(mark.length)).map_err(refused)?;
        let mut stream = Self::over(path, RowFormat::of(path)?, RowSink::Published(file));
        let hash = |chunk: &[u8]| {
            stream.hash.update(chunk);
            Ok(())
        };
        mark.read(path, hash).map_err(refused)?;
        stream.length = mark.length;
        stream.columns = mark.columns.clone();
        Ok(stream)
    }

    /// A table at `path` that starts with the marked rows of `source`.
    pub fn copied(path: &Path, mark: &TablePosition, source: &Path) -> Result<Self, Error> {
        let mut stream = Self::create(path)?;
        mark.read(source, |chunk| stream.write(chunk))
            .map_err(|error| cannot_write(path, &error))?;
        stream.columns = mark.columns.clone();
        Ok(stream)
    }

    pub fn has_columns(&self) -> bool {
        self.columns.is_some()
    }

    /// Sets the columns, unless they are set.
    pub fn start(&mut self, columns: impl FnOnce() -> Vec<String>) {
        if self.columns.is_none() {
            self.format.header(self.columns.insert(columns()), &mut self.batch);
        }
    }

    /// Adds a row with a value for each column.
    pub fn row(&mut self, values: &[Value]) -> Result<(), Error> {
        if let RowSink::Kept(table) = &self.sink {
            table.add(self.columns.iter().flatten().zip(values));
            return Ok(());
        }
        let is_text = |value: &Value| value.is_string() || value.is_array() || value.is_object();
        self.text_columns.extend((0..values.len()).filter(|&place| is_text(&values[place])));
        self.format.row(self.columns.as_deref().unwrap_or_default(), values, &mut self.batch);
        if self.batch.len() >= BATCH { self.flush() } else { Ok(()) }
    }

    /// Sets the columns from the names of `fields`, unless they are set.
    pub fn start_like(&mut self, fields: &Fields) {
        self.start(|| {
            let mut names = Vec::new();
            flatten(fields, &mut |name, _| names.push(name.to_owned()));
            names
        });
    }

    /// Adds a row of named values. In CSV, the first such row sets the columns.
    pub fn named_row(&mut self, fields: Fields) -> Result<(), Error> {
        self.start_like(&fields);
        if let RowSink::Kept(table) = &self.sink {
            table.add(&fields);
            return Ok(());
        } else if self.format == RowFormat::JsonLines {
            _ = writeln!(self.batch, "{}", Value::from(fields));
            return if self.batch.len() >= BATCH { self.flush() } else { Ok(()) };
        }
        let columns = self.columns.as_deref().unwrap_or_default();
        let mut values = vec![Value::Null; columns.len()];
        let mut next = 0;
        let mut stray = None;
        flatten(&fields, &mut |name, value| {
            // Names mostly come in the order of the columns, so the search starts after the last match.
            let mut places = (next..columns.len()).chain(0..next);
            match places.find(|&place| columns[place] == name) {
                Some(place) => {
                    values[place] = value.clone();
                    next = place + 1;
                }
                None if value.is_null() => {}
                None => stray = Some(name.to_owned()),
            }
        });
        match stray {
            None => self.row(&values),
            Some(name) => Err(Error::run(format!(
                "`{}` has no column for `{name}`, which its first row lacked",
                self.path.display()
            ))
            .help("write `.jsonl` for metrics whose shape changes")),
        }
    }

    /// Writes the waiting rows if they have waited long, so that a slow run can be watched.
    pub fn end_round(&mut self) -> Result<(), Error> {
        if self.written_at.elapsed() >= LONGEST_WAIT { self.flush() } else { Ok(()) }
    }

    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        match &mut self.sink {
            RowSink::Pending(file) => file.write_all(bytes)?,
            // Half a row is taken back.
            RowSink::Published(file) => file.write_all(bytes).inspect_err(|_| {
                _ = file.set_len(self.length);
                _ = file.seek(SeekFrom::Start(self.length));
            })?,
            RowSink::Staged(_) | RowSink::Kept(_) | RowSink::Closed => {}
        }
        self.hash.update(bytes);
        self.length += bytes.len() as u64;
        Ok(())
    }

    fn flush(&mut self) -> Result<(), Error> {
        let mut batch = std::mem::take(&mut self.batch);
        self.write(&batch).map_err(|error| cannot_write(&self.path, &error))?;
        batch.clear();
        self.batch = batch;
        self.written_at = Instant::now();
        Ok(())
    }

    /// How far the table has got. A table that goes to a stream or to memory has no position.
    pub fn mark(&mut self) -> Result<Option<TablePosition>, Error> {
        self.flush()?;
        let is_stream = match &self.sink {
            RowSink::Pending(file) => file.is_stream(),
            other => matches!(other, RowSink::Kept(_)),
        };
        let length = self.length;
        let digest = self.hash.digest();
        Ok((!is_stream).then(|| TablePosition { length, digest, columns: self.columns.clone() }))
    }

    /// The digest and the text columns of a table that has been staged.
    pub fn receipt(&self) -> Receipt {
        Receipt { digest: self.hash.digest(), text_columns: self.text_columns.clone() }
    }

    /// Puts every row so far on the disk, but replaces no file. Publish it before adding a row.
    pub fn stage(&mut self) -> Result<(), Error> {
        self.flush()?;
        if let RowSink::Published(file) = &self.sink {
            return file.sync_data().map_err(|error| cannot_write(&self.path, &error));
        }
        self.sink = match std::mem::replace(&mut self.sink, RowSink::Closed) {
            RowSink::Pending(file) if !file.is_stream() => RowSink::Staged(file.stage()?),
            other => other,
        };
        Ok(())
    }

    /// Puts a table that has been staged at its path.
    pub fn publish(&mut self) -> Result<(), Error> {
        self.sink = match std::mem::replace(&mut self.sink, RowSink::Closed) {
            RowSink::Staged(file) => file.commit()?.map_or(RowSink::Closed, RowSink::Published),
            other => other,
        };
        Ok(())
    }
}

/// The waiting rows are written even after a failure, since they may explain it.
impl Drop for RowStream {
    fn drop(&mut self) {
        _ = self.flush();
    }
}
