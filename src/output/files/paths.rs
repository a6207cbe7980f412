//! What an output's path names: a format, a stream, or the same file as another path.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use crate::base::{Error, listed};

/// As many links as Linux follows.
const MOST_LINKS: usize = 40;

/// Which of `known` a path ends in, or the first if it has no extension.
pub(crate) fn extension(path: &Path, known: &[&'static str]) -> Result<&'static str, Error> {
    let Some(ending) = path.extension() else { return Ok(known[0]) };
    known.iter().copied().find(|known| ending.eq_ignore_ascii_case(known)).ok_or_else(|| {
        let endings: Vec<String> = known.iter().map(|known| format!(".{known}")).collect();
        Error::input(format!("cannot tell what format `{}` should have", path.display()))
            .help(format!("end its name with {}", listed(endings.iter().map(String::as_str), "or")))
    })
}

/// A path and each one that its links lead to in turn, all in their real folders.
fn link_chain(path: &Path) -> impl Iterator<Item = PathBuf> {
    let in_real_folder = |path: PathBuf| {
        let real = || {
            let folder = std::path::absolute(&path).ok()?.parent()?.canonicalize().ok()?;
            Some(folder.join(path.file_name()?))
        };
        real().unwrap_or(path)
    };
    let follow =
        move |link: &PathBuf| Some(in_real_folder(link.parent()?.join(link.read_link().ok()?)));
    std::iter::successors(Some(in_real_folder(path.to_owned())), follow).take(MOST_LINKS)
}

/// A path with its links followed, whether or not the file exists yet.
pub(crate) fn real_path(path: &Path) -> PathBuf {
    path.canonicalize().ok().or_else(|| link_chain(path).last()).unwrap_or_else(|| path.to_owned())
}

/// Whether a path is added to, and never replaced: a device, a pipe, or a file that the shell has
/// opened for this process, as with `/dev/stdout` or `/dev/fd/3`.
pub(crate) fn is_stream(path: &Path) -> bool {
    let is_descriptor = |step: PathBuf| {
        let is_system = step.starts_with("/proc") || step.starts_with("/dev/fd");
        is_system && step.parent().is_some_and(|folder| folder.ends_with("fd"))
    };
    fs::metadata(path).is_ok_and(|existing| {
        !existing.is_file()
            || standard_stream(path).is_some()
            || link_chain(path).any(is_descriptor)
    })
}

/// Standard output or error, if it goes to the file at `path`. The handle shares its position, so
/// nothing that is printed overwrites what is written through it.
fn standard_stream(path: &Path) -> Option<File> {
    handle_on(path, io::stdout()).or_else(|| handle_on(path, io::stderr()))
}

/// A copy of a handle, if that is open on the regular file at `path`.
#[cfg(unix)]
fn handle_on(path: &Path, handle: impl std::os::fd::AsFd) -> Option<File> {
    let wanted = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
    let file = File::from(handle.as_fd().try_clone_to_owned().ok()?);
    is_same_inode(&file.metadata().ok()?, &wanted).then_some(file)
}

#[cfg(not(unix))]
fn handle_on<Handle>(_: &Path, _: Handle) -> Option<File> {
    None
}

/// Whether results or notes are printed to the file at `path`.
pub(crate) fn is_printed_to(path: &Path) -> bool {
    standard_stream(path).is_some()
}

#[cfg(unix)]
fn is_same_inode(one: &fs::Metadata, other: &fs::Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    (one.dev(), one.ino()) == (other.dev(), other.ino())
}

pub(super) fn open_stream(path: &Path) -> io::Result<File> {
    standard_stream(path).map_or_else(|| File::options().append(true).open(path), Ok)
}

pub(crate) fn is_same_file(one: &Path, other: &Path) -> bool {
    match (fs::metadata(one), fs::metadata(other)) {
        (Ok(existing), _) if !existing.is_file() => false,
        #[cfg(unix)]
        (Ok(one), Ok(other)) => is_same_inode(&one, &other),
        _ => real_path(one) == real_path(other),
    }
}

/// Refuses an output that is also an input or another output.
pub(crate) fn refuse_overwrites(outputs: &[&Path], inputs: &[PathBuf]) -> Result<(), Error> {
    if let Some(input) = inputs.iter().find(|input| handle_on(input, io::stdout()).is_some()) {
        let problem = format!("`{}` is an input of this run, and standard output", input.display());
        return Err(Error::input(problem).help("send standard output to another file"));
    }
    for (index, output) in outputs.iter().enumerate() {
        let problem = if *output == Path::new("-") {
            "is standard output, which the result goes to"
        } else if inputs.iter().any(|input| is_same_file(output, input)) {
            "is an input of this run, and would be overwritten"
        } else if handle_on(output, io::stdin()).is_some() {
            "is standard input, and would be overwritten"
        } else if !is_stream(output)
            && outputs[..index].iter().any(|other| is_same_file(output, other))
        {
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
