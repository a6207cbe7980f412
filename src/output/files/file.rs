//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::Xxh3;

use super::paths::{is_stream, open_stream, real_path};
use super::replacement::{Replacement, Staged};
use crate::base::{Error, plain};

/// A file that replaces the one at its path only when it is committed.
pub(crate) struct OutputFile {
    path: PathBuf,
    sink: FileSink,
}

enum FileSink {
    Replacement(Replacement),
    /// See [`is_stream`].
    Stream(File),
}

/// An output that is whole on the disk, but has not replaced the file at its path yet.
pub(crate) struct StagedFile {
    path: PathBuf,
    /// A stream has nothing to replace.
    staged: Option<Staged>,
}

/// The error for a write that fails during or after a run.
pub(crate) fn cannot_write(path: &Path, error: &io::Error) -> Error {
    Error::run(format!("cannot write `{}`: {error}", path.display())).transient()
}

impl OutputFile {
    /// Opens the file. Call it before the run, so that a bad path costs no work.
    pub fn create(path: &Path) -> Result<Self, Error> {
        let sink = match fs::metadata(path) {
            Ok(_) if is_stream(path) => open_stream(path).map(FileSink::Stream),
            Ok(existing) if existing.permissions().readonly() => {
                Err(io::ErrorKind::PermissionDenied.into())
            }
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
            _ => Replacement::open(real_path(path)).map(FileSink::Replacement),
        };
        let refused = |error| {
            Error::input(cannot_write(path, &error).message())
                .help("name a file in a folder that exists and that you may write to")
                .transient()
        };
        Ok(Self { path: path.to_owned(), sink: sink.map_err(refused)? })
    }

    pub fn is_stream(&self) -> bool {
        matches!(self.sink, FileSink::Stream(_))
    }

    pub fn failure(&self, error: &io::Error) -> Error {
        cannot_write(&self.path, error)
    }

    pub fn stage(self) -> Result<StagedFile, Error> {
        let Self { path, sink } = self;
        let staged = match sink {
            FileSink::Replacement(file) => {
                Some(file.stage().map_err(|error| cannot_write(&path, &error))?)
            }
            FileSink::Stream(_) => None,
        };
        Ok(StagedFile { path, staged })
    }

    /// Writes all of the content and stages it.
    pub fn stage_with(mut self, content: &[u8]) -> Result<StagedFile, Error> {
        self.write_all(content).map_err(|error| self.failure(&error))?;
        self.stage()
    }

    /// Writes all of the content and commits it.
    pub fn put(self, content: &[u8]) -> Result<(), Error> {
        self.stage_with(content)?.commit().map(drop)
    }
}

impl StagedFile {
    /// Replaces the file at its path, and returns the new one open at its end.
    pub fn commit(self) -> Result<Option<File>, Error> {
        self.staged
            .map(Staged::commit)
            .transpose()
            .map_err(|error| cannot_write(&self.path, &error))
    }
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match &mut self.sink {
            FileSink::Replacement(replacement) => replacement.file.write(bytes),
            FileSink::Stream(file) if file.is_terminal() => {
                let text = plain(&String::from_utf8_lossy(bytes));
                file.write_all(text.as_bytes()).map(|()| bytes.len())
            }
            // Whoever was reading has had enough, which is no reason to fail the run.
            FileSink::Stream(file) => file.write(bytes).or_else(|error| match error.kind() {
                io::ErrorKind::BrokenPipe => Ok(bytes.len()),
                _ => Err(error),
            }),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The XXH3 of a file, unless it is a stream or cannot be read.
pub(crate) fn digest_of_file(path: &Path) -> Option<u64> {
    let mut file = File::open(Some(path).filter(|path| !is_stream(path))?).ok()?;
    let mut hash = Xxh3::new();
    let mut chunk = vec![0; 1 << 16];
    while let count @ 1.. = file.read(&mut chunk).ok()? {
        hash.update(&chunk[..count]);
    }
    Some(hash.digest())
}
