//! Where an edge list has its weights.

use super::{SPACES_IN_NAMES, doubts, header};
use crate::base::Error;
use crate::input::{Column, Row, Separator, Table, Weight, is_missing};

const WEIGHTS: [&str; 3] = ["weight", "weights", "value"];

/// The headings of columns that are no weights, even if they hold numbers.
const LABELS: [&str; 5] = ["id", "label", "key", "type", "timeset"];

/// The value of one of networkx's attributes, in `{'weight': 3, …}`.
fn attribute<'a>(row: &Row<'a>, name: &str) -> Option<&'a str> {
    let after = |quote| row.source.split_once(&format!("{quote}{name}{quote}:"));
    let value = after('\'').or_else(|| after('"'))?.1.split([',', '}']).next()?.trim();
    // NumPy's numbers are written as `np.float64(0.5)`.
    value.rsplit('(').next().map(|number| number.trim_end_matches(')'))
}

#[derive(PartialEq)]
pub(super) enum Weights {
    Nowhere,
    Column(usize),
    Attribute(String),
}

impl Weights {
    /// Where the key `weight` puts them, if it does. A row has `count` cells before any attributes.
    pub fn said(table: &Table, count: usize) -> Result<Option<Self>, Error> {
        Ok(Some(match &table.keys().weight {
            None | Some(Weight::Given(true)) => return Ok(None),
            Some(Weight::Given(false)) => Self::Nowhere,
            Some(Weight::In(Column::Headed(name))) if has_attributes(table, count) => {
                if table.sample.iter().all(|row| attribute(row, name).is_none()) {
                    let problem = format!("no link here has the attribute `{name}`");
                    return Err(table.text.error_at(table.top(), problem).help("check `weight`"));
                }
                Self::Attribute(name.clone())
            }
            Some(Weight::In(column)) => Self::Column(table.place_of("weight", column)?),
        }))
    }

    /// Where the file has them. If its format `is_specified`, they come after the nodes.
    pub fn find(
        table: &Table,
        ends: [usize; 2],
        count: usize,
        is_specified: bool,
    ) -> Result<Self, Error> {
        let first = table.first_column();
        let headings = table.header.as_ref().map(header::headings).unwrap_or_default();
        let headed = WEIGHTS
            .into_iter()
            .find_map(|name| headings.iter().position(|heading| heading == name));
        let is_usual = table.header.is_none() && ends == [first, first + 1];
        if let Some(place) = headed.filter(|place| !ends.contains(place)) {
            return Ok(Self::Column(place));
        } else if has_attributes(table, count) {
            doubts::check_attributes(table)?;
            return Ok(Self::Attribute("weight".to_owned()));
        } else if is_usual && (is_specified || count <= first + 3) {
            doubts::check_times(table, first + 2)?;
            return Ok(Self::Column(first + 2));
        }
        let is_label =
            |place: usize| headings.get(place).is_some_and(|heading| LABELS.contains(&&**heading));
        let is_unread = |&place: &usize| !ends.contains(&place) && !is_label(place);
        let unread =
            (first..count).filter(is_unread).filter(|&place| doubts::has_numbers(table, place));
        let unread = Vec::from_iter(unread);
        if let ([only], Some(Weight::Given(true))) = (&unread[..], &table.keys().weight) {
            return Ok(Self::Column(*only));
        }
        doubts::check_passed_over(table, ends, &unread)?;
        Ok(if is_usual && table.keys().from.is_none() {
            Self::Column(first + 2)
        } else {
            Self::Nowhere
        })
    }

    /// Reads a row's weight, if it has one.
    #[inline]
    pub fn read(&self, table: &Table, row: &Row) -> Result<Option<f64>, Error> {
        let cell = match *self {
            Self::Nowhere => return Ok(None),
            Self::Column(place) => match row.cell(place) {
                "" | "#" => return Ok(None),
                cell if cell.starts_with('{') => {
                    attribute(row, "weight").unwrap_or_default().into()
                }
                _ => table.number(row, place)?,
            },
            Self::Attribute(ref name) => attribute(row, name).unwrap_or_default().into(),
        };
        match cell.parse::<f64>() {
            Ok(weight) if weight.is_finite() => Ok(Some(weight)),
            _ if cell.is_empty() || (is_missing(&cell) && table.keys().missing.is_some()) => {
                Ok(None)
            }
            _ => Err(refuse(table, row, &cell)),
        }
    }
}

fn has_attributes(table: &Table, count: usize) -> bool {
    table.sample.iter().any(|row| row.cell(count).starts_with('{'))
}

#[cold]
fn refuse(table: &Table, row: &Row, cell: &str) -> Error {
    let other = match is_missing(cell) {
        true => ("to give such links a weight", "missing = 1"),
        false => ("if the nodes are in other columns", "from = 2, to = 3, weight = false"),
    };
    let problem = format!("`{}` is not a weight", &cell[..cell.floor_char_boundary(60)]);
    let error = table.text.error_at(row.source.trim(), problem);
    error
        .more_help(if table.separator == Separator::Spaces { SPACES_IN_NAMES } else { "" })
        .more_help(&table.text.remedies(&[("for no weights", "weight = false"), other]))
}
