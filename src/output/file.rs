//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

use crate::input::{Error, listed};

/// A file that replaces the one at its path only when it is committed.
pub(crate) struct OutputFile {
    path: PathBuf,
    sink: Sink,
}

enum Sink {
    Replacement(AtomicWriteFile),
    /// A device or a pipe, which cannot be replaced.
    Stream(File),
}

/// The error for a write that fails during or after a run.
pub(crate) fn cannot_write(path: &Path, error: &io::Error) -> Error {
    Error::run(format!("cannot write `{}`: {error}", path.display())).passing()
}

impl OutputFile {
    /// Opens the file. Call it before the run, so that a bad path costs no work.
    pub fn create(path: &Path) -> Result<Self, Error> {
        let sink = match fs::metadata(path) {
            Ok(existing) if !existing.is_file() => {
                File::options().write(true).open(path).map(Sink::Stream)
            }
            Ok(existing) if existing.permissions().readonly() => {
                Err(io::ErrorKind::PermissionDenied.into())
            }
            _ => AtomicWriteFile::open(real_path(path)).map(Sink::Replacement),
        };
        let refused = |error| {
            Error::input(cannot_write(path, &error).message())
                .help("name a file in a folder that exists and that you may write to")
                .passing()
        };
        Ok(Self { path: path.to_owned(), sink: sink.map_err(refused)? })
    }

    /// Whether it is a device or a pipe.
    pub fn is_stream(&self) -> bool {
        matches!(self.sink, Sink::Stream(_))
    }

    pub fn failure(&self, error: &io::Error) -> Error {
        cannot_write(&self.path, error)
    }

    pub fn commit(self) -> Result<(), Error> {
        match self.sink {
            Sink::Replacement(file) => {
                file.commit().map_err(|error| cannot_write(&self.path, &error))
            }
            Sink::Stream(_) => Ok(()),
        }
    }

    /// Writes all of the content and commits it.
    pub fn put(mut self, content: &[u8]) -> Result<(), Error> {
        self.write_all(content).map_err(|error| self.failure(&error))?;
        self.commit()
    }
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match &mut self.sink {
            Sink::Replacement(file) => file.write(bytes),
            // Whoever was reading has had enough, which is no reason to fail the run.
            Sink::Stream(file) => file.write(bytes).or_else(|error| match error.kind() {
                io::ErrorKind::BrokenPipe => Ok(bytes.len()),
                _ => Err(error),
            }),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Which of `known` a path ends in, or the first if it has no extension.
pub(crate) fn extension(path: &Path, known: &[&'static str]) -> Result<&'static str, Error> {
    let Some(own) = path.extension() else { return Ok(known[0]) };
    known.iter().copied().find(|known| own.eq_ignore_ascii_case(known)).ok_or_else(|| {
        let endings: Vec<String> = known.iter().map(|known| format!(".{known}")).collect();
        Error::input(format!("cannot tell what format `{}` should have", path.display()))
            .help(format!("end its name with {}", listed(endings.iter().map(String::as_str), "or")))
    })
}

/// A path with its links followed, whether or not the file exists yet.
pub(crate) fn real_path(path: &Path) -> PathBuf {
    let in_real_folder = || {
        Some(std::path::absolute(path).ok()?.parent()?.canonicalize().ok()?.join(path.file_name()?))
    };
    path.canonicalize().ok().or_else(in_real_folder).unwrap_or_else(|| path.to_owned())
}

pub(crate) fn is_same_file(one: &Path, other: &Path) -> bool {
    match (fs::metadata(one), fs::metadata(other)) {
        (Ok(existing), _) if !existing.is_file() => false,
        #[cfg(unix)]
        (Ok(one), Ok(other)) => {
            use std::os::unix::fs::MetadataExt;
            (one.dev(), one.ino()) == (other.dev(), other.ino())
        }
        _ => real_path(one) == real_path(other),
    }
}

/// Refuses an output that is also an input or another output.
pub(crate) fn refuse_overwrites(outputs: &[&Path], inputs: &[PathBuf]) -> Result<(), Error> {
    for (index, output) in outputs.iter().enumerate() {
        let problem = if *output == Path::new("-") {
            "is standard output, which the result goes to"
        } else if inputs.iter().any(|input| is_same_file(output, input)) {
            "is an input of this run, and would be overwritten"
        } else if outputs[..index].iter().any(|other| is_same_file(output, other)) {
            "is named for two outputs"
        } else {
            continue;
        };
        return Err(
            Error::input(format!("`{}` {problem}", output.display())).help("choose another file")
        );
    }
    Ok(())
}
