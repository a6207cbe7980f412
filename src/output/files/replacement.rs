//! Replaces a file in two steps, so that several can all be safe on the disk before any is lost.
//!
//! The new content first gets a hidden name beside its target, and is then renamed. Its writer
//! holds a lock on it, so a hidden file with no lock was left by a kill. The next writer of the
//! same target removes it.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use atomic_write_file::AtomicWriteFile;
use xxhash_rust::xxh3::xxh3_64;

use crate::base::lock;

const PREFIX: &str = ".spinney-";
const MOST_FOLDERS_REMEMBERED: usize = 256;

/// New content that is being written.
pub(crate) struct Replacement {
    pub file: AtomicWriteFile,
    hidden: PathBuf,
    target: PathBuf,
}

/// New content that is whole on the disk. It is removed unless it is committed.
pub(crate) struct Staged {
    file: File,
    hidden: PathBuf,
    target: PathBuf,
}

impl Replacement {
    /// `target` is absolute, and no link.
    pub fn open(target: PathBuf) -> io::Result<Self> {
        remove_leftovers(&target);
        let unique = RandomState::new().hash_one(std::process::id());
        let hidden = target.with_file_name(format!("{}{unique:016x}", hidden_stem(&target)));
        let file = AtomicWriteFile::open(&hidden)?;
        // Some network file systems have no locks. Leftovers stay on those.
        _ = file.try_lock();
        if let Ok(earlier) = fs::metadata(&target) {
            #[cfg(unix)]
            {
                use std::os::unix::fs::{MetadataExt, fchown};
                // Only root may give a file away, but anyone may choose among their groups.
                _ = fchown(file.as_file(), None, Some(earlier.gid()));
                _ = fchown(file.as_file(), Some(earlier.uid()), None);
            }
            file.set_permissions(earlier.permissions())?;
        }
        Ok(Self { file, hidden, target })
    }

    pub fn stage(self) -> io::Result<Staged> {
        let Self { file, hidden, target } = self;
        let staged = Staged { file: file.try_clone()?, hidden, target };
        file.commit().map(|()| staged)
    }
}

impl Staged {
    /// Replaces the target, and returns it open at its end.
    pub fn commit(self) -> io::Result<File> {
        fs::rename(&self.hidden, &self.target)?;
        #[cfg(unix)]
        File::open(self.target.parent().unwrap_or(&self.target))?.sync_all()?;
        // On Windows a lock would keep readers out too.
        #[cfg(windows)]
        let _ = self.file.unlock();
        self.file.try_clone()
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.hidden);
    }
}

/// What the name of each hidden file for `target` has in it.
fn hidden_stem(target: &Path) -> String {
    let name = target.file_name().unwrap_or_default();
    format!("{PREFIX}{:016x}-", xxh3_64(name.as_encoded_bytes()))
}

/// Removes the hidden files that killed processes left for `target`.
pub(crate) fn remove_leftovers(target: &Path) {
    /// A folder is listed once, since a sweep may write a million files into it.
    static HIDDEN_BY_FOLDER: Mutex<BTreeMap<PathBuf, Vec<String>>> = Mutex::new(BTreeMap::new());

    let Some(folder) = target.parent() else { return };
    let mut listings = lock(&HIDDEN_BY_FOLDER);
    if listings.len() > MOST_FOLDERS_REMEMBERED {
        listings.clear();
    }
    let names = listings.entry(folder.to_owned()).or_insert_with(|| {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
        names.filter(|name| name.starts_with('.') && name.contains(PREFIX)).collect()
    });
    let stem = hidden_stem(target);
    for name in names.extract_if(.., |name| name.contains(&stem)) {
        let path = folder.join(name);
        if File::options().write(true).open(&path).is_ok_and(|file| file.try_lock().is_ok()) {
            _ = fs::remove_file(path);
        }
    }
}
