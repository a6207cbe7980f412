//! `design`: a sweep's points, from a table with a heading for each key.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::design::{check_variable, overlap};
use super::overrides::{find_key, schema_at};
use super::schema::{Schemas, each_path, forms};
use super::source::parse_value;
use super::validate::validate;
use crate::base::Error;
use crate::input::{Inputs, Row, Separator, Text};

const MOST_ROWS: usize = 1_000_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct DesignTable {
    pub keys: Vec<String>,
    /// Each is a JSON list, which takes a fraction of the memory of its values.
    rows: Vec<String>,
}

/// Whether a heading is one that pandas or R gives to the rows' own names.
fn is_unnamed(heading: &str) -> bool {
    ["", "Unnamed: 0", "...1"].contains(&heading)
}

/// Whether `mark` stands where it might part thousands, as in `12,500`.
fn may_part_thousands(cell: &str, mark: char) -> bool {
    cell.trim_start_matches('-').split_once(mark).is_some_and(|(first, rest)| {
        (1..=3).contains(&first.len()) && !first.starts_with('0') && rest.len() == 3
    })
}

/// Reads the rows under a header.
struct Reader<'a> {
    text: &'a Text,
    /// What the paths in it are relative to.
    folder: &'a Path,
    separator: Separator,
    /// Each key with its schema.
    columns: Vec<(String, &'a Value)>,
    /// How many cells come before those of the keys, once the header or a row has shown it.
    skipped: Option<usize>,
    has_decimal_commas: bool,
    /// The first number such as `1.500`, which is a thousand times more beside decimal commas.
    doubtful: Option<Error>,
}

impl<'a> Reader<'a> {
    fn read_header(&mut self, row: &Row, schemas: &'a Schemas) -> Result<(), Error> {
        let mut headings: Vec<&str> = row.cells.iter().collect();
        while headings.pop_if(|last| last.is_empty()).is_some() {}
        self.skipped = headings.first().copied().is_some_and(is_unnamed).then_some(1);
        for heading in &headings[self.skipped.unwrap_or(0)..] {
            if heading.replace(',', ".").parse::<f64>().is_ok() {
                return Err(Error::input(format!("the heading `{heading}` is a number"))
                    .help("start the table with a row of the keys that it varies"));
            }
            let name = heading.strip_prefix("param.").unwrap_or(heading);
            let (key, schema) = find_key(name, schemas)
                .map_err(|error| error.within("a design has only keys, and no labels"))?;
            check_variable(&key)?;
            if self.columns.iter().any(|(earlier, _)| overlap(earlier, &key)) {
                return Err(Error::input(format!("two columns set `{name}`")).help("delete one"));
            }
            self.columns.push((key, schema));
        }
        match self.columns.is_empty() {
            true => Err(Error::input("this header names no key")),
            false => Ok(()),
        }
    }

    fn read_row(&mut self, row: &Row) -> Result<String, Error> {
        let (mut cells, keys): (Vec<&str>, _) = (row.cells.iter().collect(), self.columns.len());
        while cells.pop_if(|last| last.is_empty()).is_some() {}
        // R's `write.table` gives the rows' names, which it quotes, no heading at all.
        let is_named = cells.len() == keys + 1 && row.source.starts_with("\"1\"");
        let skipped = *self.skipped.get_or_insert(is_named.into());
        if cells.len() > skipped + keys {
            return Err(Error::input("this row has more cells than the header")
                .help("with decimal commas, part the cells with semicolons"));
        }
        let cell = |place| cells.get(skipped + place).copied().unwrap_or_default();
        let values = (0..keys).map(|place| self.value(place, cell(place), row));
        values.collect::<Result<Value, _>>().map(|values| values.to_string())
    }

    fn value(&mut self, place: usize, cell: &str, row: &Row) -> Result<Value, Error> {
        let (key, schema) = self.columns[place].clone();
        let fits = |value: &Value| validate(value, schema, &key).is_ok();
        if ["", "NA"].contains(&cell) {
            let name = key.trim_start_matches("params.");
            return Err(Error::input(format!("this row has no value for `{name}`"))
                .help("give every row a value in every column"));
        }
        let is_text = forms(schema).iter().all(|form| form.kind == Some("string"));
        let mut readings = Vec::new();
        if !is_text {
            readings.extend(self.numbers(cell, schema, row)?);
            readings.extend(cell.to_lowercase().parse::<bool>().ok().map(Value::from));
            // Python writes the text in a list with the quotes that TOML has too.
            readings.extend(cell.starts_with(['[', '{']).then(|| parse_value(cell)).flatten());
        }
        readings.push(cell.into());
        let mut value = readings.swap_remove(readings.iter().position(fits).unwrap_or(0));
        validate(&value, schema, &key)?;
        each_path(&mut value, schema, &mut |path| {
            *path = self.folder.join(&path).to_string_lossy().into_owned();
        });
        Ok(value)
    }

    /// A cell as a number of each type that it can be.
    fn numbers(&mut self, cell: &str, schema: &Value, row: &Row) -> Result<Vec<Value>, Error> {
        let parsed = cell.replacen(',', ".", 1).parse::<f64>();
        let Some(number) = parsed.ok().filter(|number| number.is_finite()) else {
            return Ok(Vec::new());
        };
        let doubt = || {
            Error::input(format!("`{cell}` may have a decimal mark or a mark between thousands"))
                .help("save the table with plain numbers, such as 1500 and 1.5")
        };
        if may_part_thousands(cell, ',') && self.separator != Separator::Byte(b';') {
            return Err(doubt());
        }
        self.has_decimal_commas |= cell.contains(',');
        if self.doubtful.is_none() && may_part_thousands(cell, '.') {
            self.doubtful = Some(doubt().at(self.text.place(self.text.span_of(row.source))));
        }
        // A column of whole numbers is often saved as decimals.
        let is_whole = number.fract() == 0.0 && number.abs() < (1u64 << 53) as f64;
        let takes_decimals = forms(schema).iter().any(|form| form.kind == Some("number"));
        if !takes_decimals && ['.', ','].into_iter().any(|mark| may_part_thousands(cell, mark)) {
            return Err(doubt());
        }
        Ok(match cell.parse::<i64>() {
            Ok(whole) => vec![whole.into()],
            Err(_) => [number.into()]
                .into_iter()
                .chain(is_whole.then(|| (number as i64).into()))
                .collect(),
        })
    }
}

impl DesignTable {
    pub(super) fn read(path: &Path, schemas: &Schemas, inputs: &Inputs) -> Result<Self, Error> {
        let text = &inputs.text(&path.to_string_lossy())?;
        let body = text.as_str();
        let header = body
            .split(['\n', '\r'])
            .find(|line| !line.trim().is_empty())
            .unwrap_or_default()
            .trim_end();
        // A table of one column has no separator, and its cells may have spaces and commas.
        let separator = match Separator::of(header) {
            Separator::Spaces if header.split_whitespace().count() < 2 => Separator::Byte(b'\t'),
            found => found,
        };
        let mut reader = Reader {
            text,
            folder: path.parent().unwrap_or(Path::new("")),
            separator,
            columns: Vec::new(),
            skipped: None,
            has_decimal_commas: false,
            doubtful: None,
        };
        let (mut rows, mut end) = (Vec::new(), 0);
        text.each_row((body, separator), |row| {
            let span = text.span_of(row.source);
            let passed = body[std::mem::replace(&mut end, span.end)..span.start].trim();
            if !passed.is_empty() && !reader.columns.is_empty() {
                return Err(text
                    .error_at(passed, "this row has no values")
                    .help("fill it in, or delete it"));
            }
            let read = match rows.len() {
                _ if reader.columns.is_empty() => reader.read_header(&row, schemas),
                MOST_ROWS => Err(Error::input("a design can have at most a million rows")),
                _ => reader.read_row(&row).map(|values| rows.push(values)),
            };
            read.map_err(|error| error.at(text.place(text.span_of(row.source))))
        })?;
        if let Some(error) = reader.doubtful.filter(|_| reader.has_decimal_commas) {
            return Err(error);
        }
        if rows.is_empty() {
            return Err(Error::input(format!("`{}` has no points", text.origin()))
                .help("give it a header of keys, and a row for each point"));
        }
        Ok(Self { keys: reader.columns.into_iter().map(|(key, _)| key).collect(), rows })
    }

    pub fn count(&self) -> u64 {
        self.rows.len() as u64
    }

    /// The keys that a row sets, with their values.
    pub fn row(&self, place: u64) -> impl Iterator<Item = (&str, Value)> {
        let values = self.rows.get(place as usize).map(|row| values_of(row));
        self.keys.iter().map(String::as_str).zip(values.unwrap_or_default())
    }

    fn change(&mut self, mut change: impl FnMut(usize, &mut Value)) {
        for row in &mut self.rows {
            let mut values = values_of(row);
            values.iter_mut().enumerate().for_each(|(place, value)| change(place, value));
            *row = Value::from(values).to_string();
        }
    }

    /// Gives a key one value in every row.
    pub(super) fn pin(&mut self, key: &str, pinned: &Value) {
        if let Some(column) = self.keys.iter().position(|own| own == key) {
            self.change(|place, value| {
                if place == column {
                    value.clone_from(pinned);
                }
            });
        }
    }

    pub(super) fn each_path(&mut self, schemas: &Schemas, visit: &mut dyn FnMut(&mut String)) {
        let found = |key: &String| schema_at(key, schemas);
        let columns: Vec<&Value> = self.keys.iter().map(found).collect();
        self.change(|place, value| each_path(value, columns[place], visit));
    }
}

fn values_of(row: &str) -> Vec<Value> {
    serde_json::from_str(row).unwrap_or_default()
}
