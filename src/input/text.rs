//! Decoded text that knows where it came from.

use std::ops::Range;
use std::sync::LazyLock;

use super::Reading;
use super::path::Keys;
use crate::base::{Error, Notes, TextLocation};

/// How many bytes of a long line an error shows on each side of the fault.
const CONTEXT: usize = 60;

/// No column past this is reported, since showing one takes memory in proportion.
const FURTHEST_COLUMN: usize = 1 << 22;

/// More lines than this above the data are not a title, but a different kind of file.
pub(crate) const MOST_TITLES: usize = 8;

/// The text of an input, whatever its encoding and line ends were.
#[derive(Clone, Debug)]
pub struct Text {
    pub(super) origin: String,
    pub(super) content: String,
    /// The parameter that holds this text, if it is not a file.
    pub(super) param: Option<String>,
    /// How it is read, if it is a file that a parameter names.
    pub(super) reading: Option<Reading>,
}

/// One line of a [`Text`], without its line end.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Line<'a> {
    /// The line's number, from 1.
    pub number: usize,
    /// What it says.
    pub text: &'a str,
}

impl Text {
    pub(crate) fn new(origin: &str, content: impl Into<String>) -> Self {
        Self { origin: origin.to_owned(), content: content.into(), param: None, reading: None }
    }

    /// Text written out in the parameter `name`. Errors in it point into the scenario.
    pub fn from_param(name: &str, content: &str) -> Self {
        Self { param: Some(name.to_owned()), ..Self::new(name, content) }
    }

    /// Ends every line in LF.
    pub(crate) fn with_plain_line_ends(self) -> Self {
        Self { content: self.lines().flat_map(|line| [line.text, "\n"]).collect(), ..self }
    }

    /// Other text from the same source.
    pub(crate) fn rewritten(&self, content: String) -> Self {
        let origin = self.origin.clone();
        let param = self.param.clone();
        Self { origin, content, param, reading: self.reading.clone() }
    }

    /// What its path says about how to read it.
    pub(crate) fn keys(&self) -> &Keys {
        static NONE: LazyLock<Keys> = LazyLock::new(Keys::default);
        self.reading.as_ref().map_or_else(|| &*NONE, |reading| &reading.file.keys)
    }

    /// Help for an error, with a line for each pair of a case and its keys. The line shows how to write
    /// the parameter with those keys. Keys that are already given get no line.
    pub(crate) fn remedies(&self, cases: &[(&str, &str)]) -> String {
        let remedy = |(case, keys): &(&str, &str)| match &self.reading {
            Some(reading) => format!("{case}, write {}", reading.with(keys)),
            None => format!("{case}, put it in a file whose path has `{keys}`"),
        };
        let given =
            Vec::from_iter(self.keys().given().map(|(key, value)| format!("{key} = {value}")));
        let is_new = |(_, keys): &&(&str, &str)| !given.iter().any(|pair| pair == keys);
        Vec::from_iter(cases.iter().filter(is_new).map(remedy)).join("\n")
    }

    /// The name of the file or parameter.
    pub fn origin(&self) -> &str {
        &self.origin
    }

    /// The whole text.
    pub fn as_str(&self) -> &str {
        &self.content
    }

    /// The lines, whether they end in LF, CRLF or CR.
    pub fn lines(&self) -> impl Iterator<Item = Line<'_>> + Clone {
        let mut rest = self.as_str();
        (1..).map_while(move |number| {
            if rest.is_empty() {
                return None;
            }
            let end = memchr::memchr2(b'\n', b'\r', rest.as_bytes()).unwrap_or(rest.len());
            let (text, tail) = rest.split_at(end);
            let ending = match tail.as_bytes() {
                // CRLF that a second tool has converted again.
                [b'\r', b'\r', b'\n', ..] => 3,
                [b'\r', b'\n', ..] => 2,
                other => other.len().min(1),
            };
            rest = &tail[ending..];
            Some(Line { number, text })
        })
    }

    /// For text that is no table, the trimmed lines that hold data: all but blank ones, Markdown fences,
    /// and titles. Those are leading lines that `could_be_data` turns down when shown them and the last
    /// line, and each gets a note. If data `has_tildes`, only backticks make a fence.
    pub(crate) fn body<'a, Test: Fn(&str, &str) -> bool>(
        &'a self,
        notes: &Notes,
        has_tildes: bool,
        could_be_data: Test,
    ) -> impl Iterator<Item = Line<'a>> + Clone + use<'a, Test> {
        let filled = self.lines().filter_map(move |line| {
            let text = line.text.trim();
            let is_fence = text.starts_with("```") || (text.starts_with("~~~") && !has_tildes);
            (!text.is_empty() && !is_fence).then_some(Line { text, ..line })
        });
        let last = filled.clone().last().map_or("", |line| line.text);
        let is_above_data =
            |line: &Line| line.text.as_ptr() != last.as_ptr() && !could_be_data(line.text, last);
        let titles = filled.clone().take_while(is_above_data);
        let count = titles.clone().take(MOST_TITLES + 1).count() % (MOST_TITLES + 1);
        for line in titles.take(count) {
            self.note_skipped(line.text, "title", notes);
        }
        filled.skip(count)
    }

    pub(super) fn note_skipped(&self, line: &str, noun: &str, notes: &Notes) {
        let number = self.place(self.span_of(line)).line;
        let start: String = line.trim().chars().take(CONTEXT).collect();
        notes.add(format!("{}:{number}: skipped the {noun} `{start}`", self.origin));
    }

    /// An error that shows `part`, which must be a slice of this text, in its line.
    pub fn error_at(&self, part: &str, message: impl Into<String>) -> Error {
        self.error(message).at(self.place(self.span_of(part)))
    }

    /// An error about the text as a whole.
    pub fn error(&self, message: impl Into<String>) -> Error {
        match &self.param {
            Some(name) => Error::param(name, message),
            None => Error::input(message),
        }
    }

    /// Where a slice of this text lies in it.
    pub(crate) fn span_of(&self, part: &str) -> Range<usize> {
        let start = part.as_ptr().addr().saturating_sub(self.content.as_ptr().addr());
        start..start + part.len()
    }

    /// The line in which `span` starts.
    pub(crate) fn place(&self, span: Range<usize>) -> TextLocation {
        let lines = self.lines().take_while(|line| self.span_of(line.text).start <= span.start);
        let Line { number, text } = lines.last().unwrap_or(Line { number: 1, text: "" });
        let offset = self.span_of(text).start;
        let start = text.floor_char_boundary(span.start.saturating_sub(offset));
        let end = span.end.saturating_sub(offset).clamp(start, start + CONTEXT);
        let end = text.ceil_char_boundary(end);
        let from = text.floor_char_boundary(start.saturating_sub(CONTEXT));
        TextLocation {
            origin: self.origin.clone(),
            line: number,
            clipped: text[..from].chars().count().min(FURTHEST_COLUMN),
            excerpt: text[from..text.ceil_char_boundary(end + CONTEXT)].to_owned(),
            span: start - from..end - from,
        }
    }
}
