//! Journals: the runs that one process did, a line each, in order.
//!
//! ```text
//! #9c1185a5c5e9fc54
//! {"rounds":"number","finished":"number","winner":"number"}
//! 5f0c21e7a9b3d480 0 17 2310 [41,true,2]
//! ```
//!
//! The first line has the fingerprint of the user's code, or is `#` alone for a built-in model.
//! Earlier releases left it out. A run in a journal with a higher number replaces any other.
//!
//! A header names the values of the lines after it. A run's line has a checksum, the point, the
//! replicate, the nanoseconds that it took and the values. The checksum is the XXH3 of the rest of
//! the line, seeded with that of the header. A line that fails it counts as never written.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};
use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::Run;
use crate::base::Error;
use crate::engine::Fields;
use crate::input::unreadable;
use crate::output::Receipt;

/// How many bytes are read at a time. No file is held open, since there may be thousands.
const READ: u64 = 1 << 15;

/// The length of a checksum and the space after it.
const PREFIX: usize = 17;

/// The column that holds a failed run's error, and nothing else.
pub(super) const ERROR: &str = "error";

/// Holds, as JSON, the metrics of a run's last round where its file of metrics lacks them.
pub(super) const LAST_METRICS: &str = "at.last.metrics";

/// Holds, as JSON, a [`Receipt`] for each of a run's files, by its folder.
pub(super) const FILES: &str = "at.last.files";

/// Whether a value is for Spinney alone, and gets no column.
pub(super) fn is_hidden(name: &str) -> bool {
    [LAST_METRICS, FILES].contains(&name)
}

/// What wrote a journal.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Writer {
    /// A release that did not say.
    Unknown,
    BuiltIn,
    /// The user's code, by its fingerprint.
    Code(u64),
}

impl Writer {
    pub fn of(fingerprint: Option<u64>) -> Self {
        fingerprint.map_or(Self::BuiltIn, Self::Code)
    }

    /// The first line of its journals.
    pub fn line(self) -> String {
        match self {
            Self::Code(fingerprint) => format!("#{fingerprint:016x}\n"),
            Self::BuiltIn | Self::Unknown => "#\n".to_owned(),
        }
    }

    /// Reads what follows the `#`.
    fn parse(digits: &[u8]) -> Self {
        let number =
            str::from_utf8(digits).ok().and_then(|text| u64::from_str_radix(text, 16).ok());
        if digits.is_empty() { Self::BuiltIn } else { number.map_or(Self::Unknown, Self::Code) }
    }
}

pub(super) struct Header {
    /// Each value's name, and whether it is text.
    pub fields: Vec<(String, bool)>,
    pub line: Vec<u8>,
    pub digest: u64,
}

impl Header {
    pub fn new(fields: Vec<(String, bool)>) -> Self {
        let kinds =
            fields.iter().map(|(name, is_text)| (name, if *is_text { "text" } else { "number" }));
        let mut line = Vec::new();
        _ = serde::Serializer::collect_map(&mut serde_json::Serializer::new(&mut line), kinds);
        Self { fields, digest: xxh3_64(&line), line }
    }

    fn parse(line: &[u8]) -> Option<Self> {
        let kinds: Fields = serde_json::from_slice(line).ok()?;
        let fields = kinds.into_iter().map(|(name, kind)| (name, kind == "text")).collect();
        Some(Self { fields, digest: xxh3_64(line), line: line.to_vec() })
    }

    pub fn is_failure(&self) -> bool {
        self.fields.iter().any(|(name, _)| name == ERROR)
    }

    /// Appends the line of a run.
    pub fn write(&self, run: Run, nanoseconds: u64, values: &[Value], lines: &mut Vec<u8>) {
        let start = lines.len();
        lines.extend([b' '; PREFIX]);
        _ = write!(lines, "{} {} {nanoseconds} ", run.point, run.replicate);
        _ = serde_json::to_writer(&mut *lines, values);
        let checksum = self.checksum(&lines[start + PREFIX..]);
        lines[start..][..checksum.len()].copy_from_slice(&checksum);
        lines.push(b'\n');
    }

    fn checksum(&self, rest: &[u8]) -> [u8; 16] {
        let hash = xxh3_64_with_seed(rest, self.digest);
        std::array::from_fn(|digit| b"0123456789abcdef"[(hash >> (60 - 4 * digit) & 15) as usize])
    }
}

/// Whether an error is a lack of memory. A journal keeps only its message, which may be Python's.
pub(super) fn is_about_memory(message: &str) -> bool {
    ["memory at hand", "fit in memory", "out of memory", "MemoryError"]
        .iter()
        .any(|words| message.contains(words))
}

#[derive(Clone)]
pub(super) struct Record {
    pub run: Run,
    pub nanoseconds: u64,
    pub header: Arc<Header>,
    pub writer: Writer,
    chunk: Arc<Vec<u8>>,
    values: Range<usize>,
}

impl Record {
    pub fn values(&self) -> Vec<Value> {
        serde_json::from_slice(&self.chunk[self.values.clone()]).unwrap_or_default()
    }

    pub fn field(&self, name: &str) -> Option<Value> {
        let place = self.header.fields.iter().position(|(field, _)| field == name)?;
        self.values().into_iter().nth(place)
    }

    /// What the run wrote in the folder `kind`, unless an earlier release recorded it.
    pub fn receipt(&self, kind: &str) -> Option<Receipt> {
        let mut all: HashMap<String, Receipt> =
            serde_json::from_str(self.field(FILES)?.as_str()?).ok()?;
        all.remove(kind)
    }

    /// Whether it failed for a reason that another try may not meet.
    pub fn lacked_memory(&self) -> bool {
        let error = self.header.is_failure().then(|| self.field(ERROR)).flatten();
        error.as_ref().and_then(Value::as_str).is_some_and(is_about_memory)
    }
}

/// One journal, read in chunks that its clones share.
#[derive(Clone)]
struct Reader {
    path: Arc<Path>,
    chunk: Arc<Vec<u8>>,
    /// Where the chunk starts in the file, and where the next line starts in the chunk.
    offset: u64,
    at: usize,
    header: Option<Arc<Header>>,
    writer: Writer,
    head: Option<Record>,
}

impl Reader {
    fn line(&mut self) -> Result<Option<Range<usize>>, Error> {
        loop {
            if let Some(length) = memchr::memchr(b'\n', &self.chunk[self.at..]) {
                self.at += length + 1;
                return Ok(Some(self.at - length - 1..self.at - 1));
            }
            let start = self.offset + self.at as u64;
            let known = (self.chunk.len() - self.at) as u64;
            let mut chunk = Vec::with_capacity(READ as usize);
            let read = File::open(&self.path).and_then(|mut file| {
                file.seek(SeekFrom::Start(start))?;
                file.take(READ.max(2 * known)).read_to_end(&mut chunk)
            });
            if read.map_err(|error| unreadable(&self.path.to_string_lossy(), &error))? as u64
                <= known
            {
                return Ok(None);
            }
            self.chunk = Arc::new(chunk);
            self.offset = start;
            self.at = 0;
        }
    }

    fn parse(&self, line: Range<usize>) -> Option<Record> {
        let header = self.header.as_ref()?;
        let (prefix, mut rest) = self.chunk[line.clone()].split_at_checked(PREFIX)?;
        if prefix[..16] != header.checksum(rest) {
            return None;
        }
        let mut number = || {
            let digits = rest.split_off(..rest.iter().position(|&byte| byte == b' ')? + 1)?;
            str::from_utf8(&digits[..digits.len() - 1]).ok()?.parse().ok()
        };
        let run = Run { point: number()?, replicate: number()? };
        let nanoseconds = number()?;
        let values = line.end - rest.len()..line.end;
        let header = header.clone();
        let chunk = self.chunk.clone();
        Some(Record { run, nanoseconds, header, writer: self.writer, chunk, values })
    }

    /// Reads the next sound record into `head`, and returns its run.
    fn advance(&mut self) -> Result<Option<Run>, Error> {
        while let Some(line) = self.line()? {
            if self.chunk[line.start] == b'{' {
                self.header = Header::parse(&self.chunk[line]).map(Arc::new).or(self.header.take());
            } else if self.chunk[line.start] == b'#' && self.header.is_none() {
                self.writer = Writer::parse(&self.chunk[line.start + 1..line.end]);
            } else if let Some(record) = self.parse(line) {
                return Ok(Some(self.head.insert(record).run));
            }
        }
        Ok(None)
    }
}

/// Journals merged into one sequence, with each run once, from the first journal that has it.
#[derive(Clone, Default)]
pub(super) struct Journals {
    readers: Vec<Reader>,
    heads: BinaryHeap<Reverse<(Run, usize)>>,
    last: Option<Run>,
}

impl Journals {
    pub fn open(paths: impl Iterator<Item = PathBuf>) -> Result<Self, Error> {
        let mut journals = Self::default();
        for path in paths {
            let mut reader = Reader {
                path: path.into(),
                chunk: Arc::default(),
                offset: 0,
                at: 0,
                header: None,
                writer: Writer::Unknown,
                head: None,
            };
            reader.advance()?;
            journals.add(reader);
        }
        Ok(journals)
    }

    fn add(&mut self, reader: Reader) {
        if let Some(head) = &reader.head {
            self.heads.push(Reverse((head.run, self.readers.len())));
        }
        self.readers.push(reader);
    }

    /// What wrote each journal that has runs left.
    pub fn writers(&self) -> impl Iterator<Item = Writer> {
        self.readers.iter().filter_map(|reader| Some(reader.head.as_ref()?.writer))
    }

    /// The journals whose next run is at the first point.
    pub fn at_first_point(&self) -> Self {
        let mut journals = Self::default();
        let starts =
            |reader: &&Reader| reader.head.as_ref().is_some_and(|head| head.run.point == 0);
        self.readers.iter().filter(starts).for_each(|reader| journals.add(reader.clone()));
        journals
    }

    pub fn next(&mut self) -> Result<Option<Record>, Error> {
        self.next_up_to(Run { point: u64::MAX, replicate: u64::MAX })
    }

    fn next_up_to(&mut self, limit: Run) -> Result<Option<Record>, Error> {
        while let Some(&Reverse((run, index))) = self.heads.peek().filter(|head| head.0.0 <= limit)
        {
            self.heads.pop();
            let record = self.readers[index].head.take();
            if let Some(next) = self.readers[index].advance()? {
                self.heads.push(Reverse((next, index)));
            }
            if self.last < Some(run) {
                self.last = Some(run);
                return Ok(record);
            }
        }
        Ok(None)
    }

    /// The record of a run, if there is one. Runs must be asked for in order.
    pub fn find(&mut self, run: Run) -> Result<Option<Record>, Error> {
        while let Some(record) = self.next_up_to(run)? {
            if record.run == run {
                return Ok(Some(record));
            }
        }
        Ok(None)
    }
}
