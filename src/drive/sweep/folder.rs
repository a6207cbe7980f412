//! The files of a sweep, and the locks that keep processes from doing the same work twice.

use std::cmp::Reverse;
use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::journal::{Journals, Record};
use super::manifest::{AGENTS, Kept, METRICS, Manifest};
use super::{Run, Shard};
use crate::base::{Error, Notes};
use crate::drive::{Control, Outputs};
use crate::input::unreadable;
use crate::output::{OutputFile, cannot_write, digest_of_file, real_path, refuse_overwrites};

const MANIFEST: &str = "sweep.json";

/// The files that collecting a sweep always writes.
pub(super) const PRODUCTS: [&str; 4] = ["results.csv", "timings.csv", "summary.csv", "report.html"];

/// The tables that collecting makes of each run's metrics and agents.
pub(super) const METRICS_LONG: &str = "metrics_long.csv";
pub(super) const METRICS_BANDS: &str = "metrics_bands.csv";
pub(super) const AGENTS_LONG: &str = "agents_long.csv";

#[derive(Clone, Copy)]
pub(super) struct Folder<'a>(pub &'a Path);

/// Whether a table whose digest was not recorded ends with a whole row, in the round that it
/// should.
fn looks_whole(table: &[u8], kind: &str, kept: Kept, record: &Record) -> bool {
    let Some(rows) = table.strip_suffix(b"\n") else { return false };
    let rounds = record.field("rounds").and_then(|rounds| rounds.as_u64()).unwrap_or(0);
    let last_round = match kept.metrics_every.filter(|_| kind == METRICS) {
        Some(every) if !kept.metrics_ends => rounds - rounds % every,
        Some(_) => rounds,
        None => 0,
    };
    let rows = csv::Reader::from_reader(rows).into_records();
    last_round == 0
        || rows.last().is_some_and(|row| row.is_ok_and(|row| row[0] == last_round.to_string()))
}

/// The shard that a file such as `2-of-8.1.log` belongs to.
fn shard_of(path: &Path) -> Option<Shard> {
    path.file_name()?.to_str()?.split('.').next()?.replace("-of-", "/").parse().ok()
}

/// The number of a journal such as `2-of-8.1.log`.
fn number_of(path: &Path) -> u64 {
    let number = || Path::new(path.file_stem()?).extension()?.to_str()?.parse().ok();
    number().unwrap_or(0)
}

impl Folder<'_> {
    fn runs(self) -> PathBuf {
        self.0.join("runs")
    }

    fn shard_file(self, Shard { number, count }: Shard, ending: &str) -> PathBuf {
        self.runs().join(format!("{number}-of-{count}.{ending}"))
    }

    fn files(self, extension: &str) -> Result<Vec<PathBuf>, Error> {
        let listed =
            fs::read_dir(self.runs()).and_then(|all| all.map(|entry| Ok(entry?.path())).collect());
        let mut paths: Vec<PathBuf> = match listed {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            listed => listed.map_err(|error| unreadable(&self.runs().to_string_lossy(), &error))?,
        };
        paths.retain(|path| {
            path.extension().is_some_and(|found| found == extension) && path.is_file()
        });
        paths.sort();
        Ok(paths)
    }

    pub fn manifest(self) -> Result<Manifest, Error> {
        let path = self.0.join(MANIFEST);
        let name = path.to_string_lossy();
        match fs::read(&path) {
            Ok(bytes) => Manifest::parse(&name, &bytes),
            Err(_) if !path.exists() => {
                Err(Error::input(format!("`{}` holds no sweep", self.0.display()))
                    .help("name the folder that `spinney sweep` was given with `--out`"))
            }
            Err(error) => Err(unreadable(&name, &error)),
        }
    }

    /// Makes this the folder of a sweep, unless it holds another or files that it would overwrite.
    /// Returns the manifest that it holds, which may have fewer samples.
    pub fn adopt(self, wanted: &Manifest) -> Result<Manifest, Error> {
        let name = self.0.display().to_string();
        let path = self.0.join(MANIFEST);
        // Another process may be just ahead, so look for the manifest after the files that follow it.
        let metrics = wanted.kept.metrics_every.map(|_| [METRICS_LONG, METRICS_BANDS]);
        let agents = wanted.kept.agents.then_some([AGENTS, AGENTS_LONG]);
        let names = PRODUCTS
            .into_iter()
            .chain([METRICS])
            .chain(metrics.into_iter().chain(agents).flatten());
        let mut others = (names.map(|product| self.0.join(product)))
            .chain(if self.runs().is_dir() { self.files("log")? } else { Vec::new() });
        if let Some(other) = others.find(|other| other.exists()).filter(|_| !path.exists()) {
            return Err(Error::input(format!(
                "`{name}` is not a sweep's folder, but has `{}`",
                other.display()
            ))
            .help("choose a new or empty folder with `--out`"));
        }
        let _lock = self.lock_manifest()?;
        if !path.exists() {
            self.write_manifest(wanted)?;
        }
        let found = self.manifest()?;
        found.check_continues_as(wanted, &name).map(|()| found)
    }

    /// Raises the samples of the sweep that it holds, unless another process has.
    pub fn raise_samples(self, samples: u64) -> Result<(), Error> {
        let _lock = self.lock_manifest()?;
        let mut manifest = self.manifest()?;
        manifest.samples = manifest.samples.max(samples);
        self.write_manifest(&manifest)
    }

    fn lock_manifest(self) -> Result<File, Error> {
        let lock = fs::create_dir_all(self.runs())
            .and_then(|()| File::create(self.runs().join("sweep.lock")));
        let lock = lock.map_err(|error| Error::input(cannot_write(self.0, &error).message()))?;
        // Some network file systems have no locks. Work may then be done twice, but no less rightly.
        _ = lock.lock();
        Ok(lock)
    }

    fn write_manifest(self, manifest: &Manifest) -> Result<(), Error> {
        let text = format!("{:#}\n", serde_json::json!(manifest));
        OutputFile::create(&self.0.join(MANIFEST))?.put(text.as_bytes())
    }

    /// Waits for any other process on this shard to end. `None` if an interrupt comes first.
    pub fn claim(
        self,
        shard: Shard,
        notes: &Notes,
        control: &Control,
    ) -> Result<Option<File>, Error> {
        Self::wait_for(&self.shard_file(shard, "lock"), notes, control)
    }

    /// Waits for any other process that is checking the recorded runs. `None` if an interrupt comes
    /// first.
    pub fn claim_earlier_runs(
        self,
        notes: &Notes,
        control: &Control,
    ) -> Result<Option<File>, Error> {
        Self::wait_for(&self.runs().join("earlier.lock"), notes, control)
    }

    fn wait_for(path: &Path, notes: &Notes, control: &Control) -> Result<Option<File>, Error> {
        let file = File::create(path).map_err(|error| cannot_write(path, &error))?;
        while let Err(TryLockError::WouldBlock) = file.try_lock() {
            notes.add("another process is on the same runs; waiting for it to end");
            if control.should_stop() {
                return Ok(None);
            }
            std::thread::sleep(Duration::from_millis(50));
        }
        Ok(Some(file))
    }

    /// How many shards the latest process was one of.
    pub fn shard_count(self) -> Result<u64, Error> {
        // Lock files come first, since a journal of checked runs is named as one shard of one.
        let mut claims = self.files("lock")?;
        if !claims.iter().any(|path| shard_of(path).is_some()) {
            claims = self.files("log")?;
        }
        let dated = claims.into_iter().filter_map(|path| {
            Some((path.metadata().ok()?.modified().ok()?, shard_of(&path)?.count))
        });
        Ok(dated.max().map_or(1, |(_, count)| count))
    }

    /// Every journal that may hold runs of this shard, the latest first.
    fn journal_paths(self, shard: Shard) -> Result<Vec<PathBuf>, Error> {
        let is_apart = |other: Shard| other.count == shard.count && other != shard;
        let mut paths = self.files("log")?;
        paths.retain(|path| !shard_of(path).is_some_and(is_apart));
        paths.sort_by_key(|path| Reverse(number_of(path)));
        Ok(paths)
    }

    pub fn journals(self, shard: Shard) -> Result<Journals, Error> {
        Journals::open(self.journal_paths(shard)?.into_iter())
    }

    /// A path for a journal whose runs replace all that this shard has.
    pub fn next_journal(self, shard: Shard) -> Result<PathBuf, Error> {
        let latest = self.journal_paths(shard)?.first().map_or(0, |path| number_of(path));
        Ok(self.shard_file(shard, &format!("{}.log", latest + 1)))
    }

    pub fn new_journal(self, shard: Shard) -> Result<(File, PathBuf), Error> {
        let mut number = number_of(&self.next_journal(shard)?) - 1;
        loop {
            number += 1;
            let path = self.shard_file(shard, &format!("{number}.log"));
            match File::create_new(&path) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                created => {
                    return Ok((created.map_err(|error| cannot_write(&path, &error))?, path));
                }
            }
        }
    }

    /// The file for one run's part of [`METRICS`] or [`AGENTS`].
    pub fn table(self, kind: &str, Run { point, replicate }: Run) -> PathBuf {
        self.0.join(kind).join(point.to_string()).join(format!("{replicate}.csv"))
    }

    /// The first of a run's files that is not as the run left it.
    pub fn damaged_file(self, kept: Kept, record: &Record) -> Option<PathBuf> {
        let kinds = kept.kinds().filter(|_| !record.header.is_failure());
        let mut files = kinds.map(|kind| (kind, self.table(kind, record.run)));
        let is_whole = |kind: &str, path: &Path| match record.receipt(kind) {
            Some(receipt) => digest_of_file(path) == Some(receipt.digest),
            None => fs::read(path).is_ok_and(|table| looks_whole(&table, kind, kept, record)),
        };
        files.find(|(kind, path)| !is_whole(kind, path)).map(|(_, path)| path)
    }

    /// Refuses to write any of its files over an input.
    pub fn refuse_inputs_among_outputs(self, inputs: &[PathBuf]) -> Result<(), Error> {
        let names = PRODUCTS.into_iter().chain([METRICS_LONG, METRICS_BANDS, AGENTS_LONG]);
        let paths = Vec::from_iter(names.map(|name| self.0.join(name)));
        refuse_overwrites(&Vec::from_iter(paths.iter().map(PathBuf::as_path)), inputs)?;
        let tables = [METRICS, AGENTS].map(|kind| real_path(&self.0.join(kind)));
        let is_among_tables =
            |input: &&PathBuf| tables.iter().any(|folder| real_path(input).starts_with(folder));
        inputs.iter().find(is_among_tables).map_or(Ok(()), |input| {
            let problem =
                format!("the input `{}` is among the sweep's own tables", input.display());
            Err(Error::input(problem).help("move it, or choose another folder with `--out`"))
        })
    }

    /// A folder of the same layout, for files that are only compared.
    pub fn trial_path(self) -> PathBuf {
        self.runs().join("trial")
    }

    /// Creates the folders for a run's files, and returns their paths as outputs.
    pub fn outputs(self, kept: Kept, run: Run) -> Result<Outputs, Error> {
        let file = |kind| {
            let path = self.table(kind, run);
            let folder = path.parent().unwrap_or(self.0);
            fs::create_dir_all(folder).map_err(|error| cannot_write(folder, &error))?;
            Ok::<_, Error>(path)
        };
        let Kept { metrics_every, metrics_ends, agents, agents_every } = kept;
        let metrics = metrics_every.map(|_| file(METRICS)).transpose()?;
        let agents = agents.then(|| file(AGENTS)).transpose()?;
        Ok(Outputs {
            metrics,
            metrics_every,
            metrics_ends,
            agents,
            agents_every,
            ..Outputs::default()
        })
    }
}
