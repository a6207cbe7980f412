//! `design`: a sweep's points, from a table with a heading for each key.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::keys::{find_key, overlap, schema_at};
use super::schema::{Schemas, each_path, forms};
use super::settings::check_variable;
use super::toml_values::parse_value;
use super::validate::validate;
use crate::base::{Error, Notes};
use crate::input::{
    Expected, Form, InputPath, Inputs, Row, Separator, Table, Text, first_lines, is_missing,
    is_number,
};

const MOST_ROWS: usize = 1_000_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct DesignTable {
    pub keys: Vec<String>,
    /// Each row is the text of a JSON list, which takes a fraction of the memory of its values.
    rows: Vec<String>,
}

/// A table of one column has no separator, and its cells may have spaces and commas.
fn separator(line: &str) -> Separator {
    match Separator::of([line], Separator::USUAL) {
        Separator::Spaces if line.split_whitespace().count() < 2 => Separator::Nothing,
        found => found,
    }
}

/// Opens a design. Its header is the first row that names a key, or else the first of all. NumPy's
/// `savetxt` writes it as a comment.
fn open_table<'a>(text: &'a Text, schemas: &Schemas, notes: &'a Notes) -> Result<Table<'a>, Error> {
    let names_a_key =
        |cell: &str| find_key(cell.strip_prefix("param.").unwrap_or(cell), schemas).is_ok();
    let is_header = |row: &Row| row.filled().take(100).any(names_a_key);
    let as_a_row = |line: &'a str| Row::of_line(text, line, separator(line));
    let is_comment = |line: &&str| line.trim_start().starts_with('#');
    let lines = first_lines(text.as_str());
    let first = lines.clone().find(|line| !is_comment(line));
    let rest = &text.as_str()[first.map_or(text.as_str().len(), |line| text.span_of(line).start)..];
    if let Some((comment, first)) = lines.clone().take_while(is_comment).last().zip(first)
        && as_a_row(first)?.filled().any(is_number)
    {
        let header = as_a_row(comment.trim_start().trim_start_matches('#'))?;
        let separator = if header.used() == 1 { Separator::Nothing } else { separator(first) };
        let mut table =
            Table::with_header(text, rest, &Expected::only_data(separator), Some(false), notes)?;
        table.header = Some(header);
        return Ok(table);
    }
    let header =
        first_lines(rest).take(9).find(|line| as_a_row(line).is_ok_and(|row| is_header(&row)));
    let separator = header.or(first).map_or(Separator::Nothing, separator);
    let expected = Expected { is_header: &is_header, ..Expected::parted_by(separator) };
    Table::with_header(text, rest, &expected, Some(true), notes)
}

/// Reads the rows under a header.
struct DesignReader<'a> {
    table: &'a Table<'a>,
    /// The folder that the paths in the table are relative to.
    folder: &'a Path,
    /// The place of the first key's column.
    first: usize,
    /// Each key with its schema.
    columns: Vec<(String, &'a Value)>,
}

impl<'a> DesignReader<'a> {
    fn read_header(&mut self, row: &Row, schemas: &'a Schemas) -> Result<(), Error> {
        for heading in (self.first..row.used()).map(|place| row.cell(place)) {
            if is_number(heading) {
                return Err(Error::input(format!("the heading `{heading}` is a number"))
                    .help("start the table with a row of the keys that it varies"));
            }
            let name = heading.strip_prefix("param.").unwrap_or(heading);
            let (key, schema) = find_key(name, schemas).map_err(|error| {
                let remedy = self
                    .table
                    .text
                    .remedies(&[("if the first column names the rows", "row_names = true")]);
                let error = error.within("a design has only keys, and no labels");
                if self.first == 0 && self.columns.is_empty() {
                    error.more_help(&remedy)
                } else {
                    error
                }
            })?;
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

    fn read_row(&self, row: &Row) -> Result<String, Error> {
        if row.used() > self.first + self.columns.len() {
            let remedy = self
                .table
                .text
                .remedies(&[("if each row starts with its name", "row_names = true")]);
            return Err(Error::input("this row has more cells than the header")
                .help(format!("with decimal commas, part the cells with semicolons\n{remedy}")));
        }
        let values = (0..self.columns.len()).map(|column| self.value(column, row));
        values.collect::<Result<Value, _>>().map(|values| values.to_string())
    }

    fn value(&self, column: usize, row: &Row) -> Result<Value, Error> {
        let (key, schema) = &self.columns[column];
        let place = self.first + column;
        let cell = row.cell(place);
        let fits = |value: &Value| validate(value, schema, key).is_ok();
        let mut readings = Vec::new();
        let takes_text = forms(schema).iter().any(|form| form.kind == Some("string"));
        if ["", "NA"].contains(&cell) || (is_missing(cell) && !takes_text) {
            let name = key.trim_start_matches("params.");
            let missing = self.table.keys().missing.clone().ok_or_else(|| {
                Error::input(format!("this row has no value for `{name}`"))
                    .help("give every row a value in every column")
                    .more_help(
                        &self
                            .table
                            .text
                            .remedies(&[("to give such cells a number", "missing = 0")]),
                    )
            })?;
            readings.push(missing.into());
        } else {
            if forms(schema).iter().any(|form| !form.is_path() && form.kind != Some("string")) {
                readings.extend(self.numbers(row, place, schema)?);
                readings.extend(cell.to_lowercase().parse::<bool>().ok().map(Value::from));
            }
            // Python writes the text in a list with the quotes that TOML has too.
            let takes_more = forms(schema).iter().any(|form| form.kind != Some("string"));
            if takes_more && cell.starts_with(['[', '{']) {
                readings.extend(parse_value(cell));
            }
            readings.push(cell.into());
        }
        let mut value = readings.swap_remove(readings.iter().position(fits).unwrap_or(0));
        validate(&value, schema, key)?;
        each_path(&mut value, schema, &mut |path| {
            *path = self.folder.join(&path).to_string_lossy().into_owned();
        });
        Ok(value)
    }

    /// A cell as a number of each type that it can be.
    fn numbers(&self, row: &Row, place: usize, schema: &Value) -> Result<Vec<Value>, Error> {
        let spelled = self.table.number(row, place)?;
        let Some(number) = spelled.parse::<f64>().ok().filter(|number| number.is_finite()) else {
            return Ok(Vec::new());
        };
        let takes_decimals = forms(schema).iter().any(|form| form.kind == Some("number"));
        if !takes_decimals {
            self.table.check_whole(row, place)?;
        }
        // A column of whole numbers is often saved as decimals.
        let is_whole = number.fract() == 0.0 && number.abs() < (1u64 << 53) as f64;
        Ok(match spelled.parse::<i64>() {
            Ok(whole) => vec![whole.into()],
            Err(_) => [number.into()]
                .into_iter()
                .chain(is_whole.then(|| (number as i64).into()))
                .collect(),
        })
    }
}

impl DesignTable {
    pub(super) fn read(
        file: &InputPath,
        schemas: &Schemas,
        inputs: &Inputs,
    ) -> Result<Self, Error> {
        let text = &inputs.open("design", file, Form::Design)?;
        if text.keys().header == Some(false) {
            return Err(Error::input("a design needs a header")
                .help("start the table with a row of the keys that it varies"));
        }
        let table = open_table(text, schemas, &inputs.notes)?;
        let no_points = || {
            Error::input(format!("`{}` has no points", text.origin()))
                .help("give it a header of keys, and a row for each point")
        };
        let header = table.header.as_ref().ok_or_else(no_points)?;
        let in_row = |error: Error, row: &Row| match error.place() {
            Some(_) => error,
            None => error.at(text.place(text.span_of(row.source))),
        };
        let folder = Path::new(&file.path).parent().unwrap_or(Path::new(""));
        let mut reader = DesignReader {
            table: &table,
            folder,
            first: table.first_column(),
            columns: Vec::new(),
        };
        reader.read_header(header, schemas).map_err(|error| in_row(error, header))?;
        let mut rows = Vec::new();
        let mut blank = None;
        table.each_row(|row| {
            if row.is_blank() {
                blank = blank.or(Some(row.source));
                return Ok(());
            }
            if let Some(blank) = blank {
                return Err(text
                    .error_at(blank, "this row has no values")
                    .help("fill it in, or delete it"));
            }
            if rows.len() == MOST_ROWS {
                return Err(in_row(Error::input("a design can have at most a million rows"), row));
            }
            rows.push(reader.read_row(row).map_err(|error| in_row(error, row))?);
            Ok(())
        })?;
        if rows.is_empty() {
            return Err(no_points());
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
            for (place, value) in values.iter_mut().enumerate() {
                change(place, value);
            }
            *row = Value::from(values).to_string();
        }
    }

    /// Gives a key one value in every row.
    pub(super) fn pin(&mut self, key: &str, pinned: &Value) {
        if let Some(column) = self.keys.iter().position(|other| other == key) {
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
