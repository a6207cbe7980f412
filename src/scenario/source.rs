//! The text and the overrides that a scenario came from, so that an error can point at what set a key.

use std::sync::Arc;

use toml::de::DeTable;
use toml_parser::lexer::{Token, TokenKind};

use super::Setting;
use super::toml_values::{Spans, convert_table};
use crate::base::Error;
use crate::engine::Fields;
use crate::input::{Text, check_room};

const MOST_VALUES: u64 = 2_000_000;

/// About the memory that a token takes as it is parsed, and a value with its copies.
const TOKEN_BYTES: u64 = 100;
const VALUE_BYTES: u64 = 800;

/// The text behind a scenario.
#[derive(Clone)]
pub(super) struct ScenarioSource {
    text: Arc<Text>,
    spans: Arc<Spans>,
    /// Each override, with its dotted key.
    pub overrides: Vec<(String, Setting)>,
}

impl ScenarioSource {
    pub fn parse(text: Text) -> Result<(Self, Fields), Error> {
        let text = text.with_plain_line_ends();
        check_size(&text)?;
        let mut spans = Spans::new();
        let at = |error: Error, span| error.at(text.place(span));
        let table = DeTable::parse(text.as_str()).map_err(|error| {
            let span = error.span().unwrap_or_default();
            let invalid = Error::input(format!("this is not valid TOML: {}", error.message()));
            at(invalid.help(toml_help(&text.place(span.clone()).excerpt)), span)
        })?;
        let fields = convert_table(table.get_ref(), "", &mut spans)
            .map_err(|(error, span)| at(error, span))?;
        Ok((Self { text: Arc::new(text), spans: Arc::new(spans), overrides: Vec::new() }, fields))
    }

    /// The source of a scenario that has no text.
    pub fn none() -> Self {
        let text = Arc::new(Text::new("the scenario", ""));
        Self { text, spans: Arc::default(), overrides: Vec::new() }
    }

    pub fn origin(&self) -> &str {
        self.text.origin()
    }

    /// Points an error about a key at the override or the line that set the key.
    pub fn locate(&self, error: Error) -> Error {
        let Some(key) = error.key() else { return error };
        let is_within = |inner: &str, outer: &str| {
            inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        let set =
            self.overrides.iter().rfind(|(set, _)| is_within(key, set) || is_within(set, key));
        if let Some((_, setting)) = set {
            return if error.place().is_some() { error } else { setting.blame(error) };
        }
        let mut outwards = std::iter::successors(Some(key), |key| Some(key.rsplit_once('.')?.0));
        let Some(span) = outwards.find_map(|key| self.spans.get(key)).cloned() else {
            return error;
        };
        // An error inside a string of several lines moves to the same place in the file.
        let inner = error.place().and_then(|place| {
            let written = self.text.as_str().get(span.clone())?;
            let skipped = usize::from(
                written.lines().next()?.trim_end().ends_with(['"', '\'']) && written.contains('\n'),
            );
            let line = written.lines().nth(place.line - 1 + skipped)?;
            let start = self.text.span_of(line).start + line.find(&place.excerpt)?;
            Some(start + place.span.start..start + place.span.end)
        });
        error.at(self.text.place(inner.unwrap_or(span)))
    }
}

/// Refuses a scenario that has too many values, before any is parsed.
fn check_size(text: &Text) -> Result<(), Error> {
    let is_a_value = |token: &Token| {
        matches!(
            token.kind(),
            TokenKind::Comma | TokenKind::Equals | TokenKind::Dot | TokenKind::LeftSquareBracket
        )
    };
    let mut tokens = 0;
    let mut values = 0;
    for token in toml_parser::Source::new(text.as_str()).lex() {
        tokens += 1;
        values += u64::from(is_a_value(&token));
    }
    if values > MOST_VALUES {
        let problem = format!(
            "`{}` has more than two million keys and values, the limit for a scenario",
            text.origin()
        );
        return Err(Error::input(problem).help(
            "give a sweep a range or a `design`, and keep large inputs in files of their own",
        ));
    }
    check_room(text.origin(), TOKEN_BYTES * tokens + VALUE_BYTES * values)
}

/// What is most likely wrong with a line that is not TOML. Pasting causes much of it.
fn toml_help(line: &str) -> &'static str {
    if line.trim_start().starts_with("```") {
        "delete the Markdown fences"
    } else if line.contains(|letter: char| letter.is_whitespace() && !letter.is_ascii()) {
        "this line has a no-break or other special space; type an ordinary one"
    } else if line.contains(['“', '”', '‘', '’']) {
        "this line has curly quotes; type straight ones"
    } else {
        "write `key = value`, with text in quotes: 'single' ones if it has a backslash"
    }
}
