//! The one error type: a cause, where it lies, and how to fix it.

use std::fmt;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use super::plain;

/// Whether the input was wrong or the run went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file, key or value cannot be used. The command line exits with 2.
    Input,
    /// The rules are at fault, or the run could not go on. The command line exits with 1.
    Run,
}

/// Anything that stops a run. `Display` shows the cause, the line at fault and the fix.
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    message: String,
    key: Option<String>,
    place: Option<TextLocation>,
    help: Option<String>,
    blame: Blame,
}

/// What an error comes of.
#[derive(Clone, Copy, PartialEq)]
enum Blame {
    /// The scenario, its inputs or its rules, so that the same run would meet it again.
    Run,
    /// Rules that let one run change another, so that no result of theirs can be trusted.
    Leak,
    Machine,
    Signal,
}

/// A stretch of one line of text.
#[derive(Clone)]
pub(crate) struct TextLocation {
    pub origin: String,
    pub line: usize,
    /// How many characters of the line come before the excerpt.
    pub clipped: usize,
    /// The line, or the part of a long one that surrounds the fault.
    pub excerpt: String,
    /// The bytes of `excerpt` that are at fault.
    pub span: Range<usize>,
}

impl Error {
    fn new(kind: ErrorKind, message: String) -> Self {
        Self(Box::new(Details {
            kind,
            message,
            key: None,
            place: None,
            help: None,
            blame: Blame::Run,
        }))
    }

    /// Input that cannot be used.
    pub fn input(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Input, message.into())
    }

    /// A bad value of the parameter `name`. The message will show the line that set it.
    pub fn param(name: &str, message: impl Into<String>) -> Self {
        Self::input(message).about(format!("params.{name}"))
    }

    /// A run that cannot go on.
    pub fn run(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Run, message.into())
    }

    /// Adds the fix.
    #[must_use]
    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    /// Adds another fix, on a line of its own. An empty one adds nothing.
    pub(crate) fn more_help(mut self, help: &str) -> Self {
        let lines = self.0.help.iter().map(String::as_str).chain([help]);
        self.0.help = Some(Vec::from_iter(lines.filter(|line| !line.is_empty())).join("\n"));
        self
    }

    /// Whether the input was wrong or the run went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The cause alone, without the place or the fix.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Ties the error to a dotted scenario key, so that the scenario can find its line.
    pub(crate) fn about(mut self, key: impl Into<String>) -> Self {
        self.0.key = Some(key.into());
        self
    }

    /// Marks a fault of the machine, such as a full disk, which the same run might not meet again.
    pub(crate) fn transient(mut self) -> Self {
        self.0.blame = Blame::Machine;
        self
    }

    /// Marks work that was asked to stop. The command line exits with 130.
    pub(crate) fn interruption(mut self) -> Self {
        self.0.blame = Blame::Signal;
        self
    }

    /// Marks a fault that may have spoilt other runs than the one that met it.
    pub(crate) fn spoiling_others(mut self) -> Self {
        self.0.blame = Blame::Leak;
        self
    }

    pub(crate) fn is_transient(&self) -> bool {
        matches!(self.0.blame, Blame::Machine | Blame::Signal)
    }

    pub(crate) fn spoils_others(&self) -> bool {
        self.0.blame == Blame::Leak
    }

    pub(crate) fn is_interruption(&self) -> bool {
        self.0.blame == Blame::Signal
    }

    pub(crate) fn key(&self) -> Option<&str> {
        self.0.key.as_deref()
    }

    pub(crate) fn at(mut self, place: TextLocation) -> Self {
        self.0.place = Some(place);
        self
    }

    /// Its cause and its remedy, for a reader who has no line to look at.
    pub(crate) fn in_sentences(&self) -> String {
        let Details { message, help, .. } = &*self.0;
        help.as_ref().map_or(message.clone(), |help| format!("{message}\n{help}"))
    }

    pub(crate) fn place(&self) -> Option<&TextLocation> {
        self.0.place.as_ref()
    }

    /// Puts `context` and a colon before the message.
    pub(crate) fn within(mut self, context: impl fmt::Display) -> Self {
        self.0.message = format!("{context}: {}", self.0.message);
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { message, place, help, .. } = &*self.0;
        let mut group = Group::with_title(Level::ERROR.no_name().primary_title(plain(message)));
        if let Some(TextLocation { origin, line, clipped, excerpt, span }) = place {
            // The renderer counts columns itself, and trims the spaces that stand for the rest.
            let source = " ".repeat(*clipped) + excerpt;
            let mark = AnnotationKind::Primary.span(clipped + span.start..clipped + span.end);
            group = group.element(
                Snippet::source(source).path(plain(origin)).line_start(*line).annotation(mark),
            );
        }
        if let Some(help) = help {
            group = group.element(Level::HELP.message(plain(help)));
        }
        formatter.write_str(&plain(&Renderer::plain().render(&[group])))
    }
}

/// `Debug` prints what `Display` does, so that an error returned from `main` is readable.
impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl std::error::Error for Error {}
