//! How one parameter's file is read, and how an error suggests a key that would read it otherwise.

use serde_json::Value;

use super::InputPath;
use crate::base::{Error, listed};

/// What a file is read as.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Form {
    #[default]
    Text,
    Links,
    Numbers,
    Symbols,
    Picture,
    Words {
        has_phrases: bool,
    },
    /// A Hunspell `.aff`.
    Affixes,
    Design,
}

impl Form {
    /// The form's name in messages, and the keys that apply to it.
    fn describe(self) -> (&'static str, Vec<&'static str>) {
        let table = |more: &[_]| [&["encoding", "separator", "header", "row_names"], more].concat();
        match self {
            Self::Text | Self::Affixes => ("text", vec!["encoding"]),
            Self::Picture => ("a picture", Vec::new()),
            Self::Symbols => ("a map of symbols", table(&[])),
            Self::Numbers => ("a map of numbers", table(&["missing", "decimal"])),
            Self::Words { .. } => ("a word list", table(&["column"])),
            Self::Design => ("a design", table(&["missing", "decimal"])),
            Self::Links => {
                let of_columns = ["missing", "decimal", "from", "to", "weight"];
                let others = ["directed", "comments", "repeats", "normalize"];
                ("an edge list", table(&[&of_columns[..], &others].concat()))
            }
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Reading {
    /// The parameter's name. It is empty if that is not known.
    pub name: String,
    pub file: InputPath,
    pub form: Form,
    /// Whether a remedy leaves the path for the user to fill in.
    pub hides_the_path: bool,
}

impl Reading {
    /// Refuses a key that the reader would pass over.
    pub fn new(name: &str, file: &InputPath, form: Form) -> Result<Self, Error> {
        let (noun, known) = form.describe();
        if let Some((key, _)) = file.keys.given().find(|(key, _)| !known.contains(&key.as_str())) {
            let known = listed(["path"].into_iter().chain(known), "and");
            return Err(Error::input(format!("`{file}` is read as {noun}, which has no `{key}`"))
                .help(format!("it takes only {known}")));
        }
        Ok(Self { name: name.to_owned(), file: file.clone(), form, hides_the_path: false })
    }

    /// The parameter as it would be written with some more keys, such as `header = true`.
    pub fn with(&self, more: &str) -> String {
        let is_replaced =
            |key: &str| more.split(", ").any(|pair| pair.starts_with(&format!("{key} =")));
        let kept = self.file.keys.given().filter(|(key, _)| !is_replaced(key));
        let kept: String = kept.map(|(key, value)| format!("{key} = {value}, ")).collect();
        let name = if self.name.is_empty() { String::new() } else { format!("{} = ", self.name) };
        let path = if self.hides_the_path { "…" } else { &self.file.path };
        format!("`{name}{{ path = {}, {kept}{more} }}`", Value::from(path))
    }
}
