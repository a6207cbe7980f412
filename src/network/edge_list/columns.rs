//! Which cells of an edge list's rows are what.

use super::{HELP, after_mark, doubts, has_mark, is_remark};
use crate::base::{Error, Notes};
use crate::input::{
    Column, Expected, Row, Separator, Table, Text, Weight, first_lines, is_missing, is_number,
};

/// The headings of the two ends of a link, in lower case and without spaces or underscores.
const ENDS: [[&str; 2]; 12] = [
    ["source", "target"],
    ["source", "destination"],
    ["sourceid", "targetid"],
    ["from", "to"],
    ["fromid", "toid"],
    ["fromnodeid", "tonodeid"],
    ["src", "dst"],
    ["node1", "node2"],
    ["id1", "id2"],
    ["numericid1", "numericid2"],
    ["vertex1", "vertex2"],
    ["v1", "v2"],
];

const WEIGHTS: [&str; 3] = ["weight", "weights", "value"];

/// The headings of columns that are no weights, even if they hold numbers.
const LABELS: [&str; 5] = ["id", "label", "key", "type", "timeset"];

pub(super) const SPACES_IN_NAMES: &str =
    "if names have spaces, save it with tabs or commas between the cells\n";

/// No more of a header than this is looked through.
const MOST_HEADINGS: usize = 1000;

fn headings(row: &Row) -> Vec<String> {
    let plain = |cell: &str| cell.to_lowercase().replace([' ', '_', '-'], "");
    row.cells.iter().take(MOST_HEADINGS).map(plain).collect()
}

fn known_ends(row: &Row) -> Option<[usize; 2]> {
    let headings = headings(row);
    let place = |name: &str| headings.iter().position(|own| own == name);
    ENDS.into_iter().find_map(|[from, to]| Some([place(from)?, place(to)?]))
}

/// What parts the cells. It leaves out networkx's attributes and a remark at the end of a line.
fn separator(body: &str) -> Separator {
    let cells = |line| str::split(line, '{').next().and_then(|own| own.split(" # ").next());
    let lines = Vec::from_iter(first_lines(body).filter(|line| !is_remark(line)).filter_map(cells));
    let words = || lines.first().into_iter().flat_map(|line| line.split_ascii_whitespace());
    let has_spaces = lines.first().is_some_and(|line| line.trim().contains(' '));
    let is_numbers =
        |line: &&str| line.split_ascii_whitespace().all(is_number) && !line.contains("\t\t");
    let has_a_decimal_weight = |line: &&str| {
        let words = Vec::from_iter(line.split_ascii_whitespace());
        matches!(words[..], [from, to, weight] if is_number(weight) && !from.contains(',') && !to.contains(','))
    };
    match Separator::of(lines.iter().copied(), Separator::USUAL) {
        Separator::Byte(b'\t')
            if lines.iter().all(is_numbers)
                && lines.iter().any(|line| line.trim().contains(' ')) =>
        {
            Separator::Spaces
        }
        Separator::Byte(b',') if lines.iter().all(has_a_decimal_weight) => Separator::Spaces,
        // Names such as `gi|42`.
        Separator::Byte(b'|') if has_spaces && words().all(|word| word.len() > 1) => {
            Separator::Spaces
        }
        found => found,
    }
}

/// The table, and whether its header is a row of it. The last of the comments above may be one too.
pub(super) fn open_table<'a>(
    text: &'a Text,
    comments: &'a str,
    body: &'a str,
    notes: &'a Notes,
) -> Result<(Table<'a>, bool), Error> {
    let keys = text.keys();
    let weight = if let Some(Weight::In(column)) = &keys.weight { Some(column) } else { None };
    let is_header = |row: &Row| {
        let has =
            |column: &Column| matches!(column, Column::Headed(name) if row.find(name).is_some());
        known_ends(row).is_some() || keys.from.iter().chain(&keys.to).chain(weight).any(has)
    };
    let place = |column: &Column| if let Column::Numbered(place) = column { *place } else { 0 };
    let expected = Expected {
        is_header: &is_header,
        columns_of_names: keys.from.iter().chain(&keys.to).map(place).fold(2, usize::max),
        is_comment: &|line| keys.comments != Some(false) && has_mark(line),
        ..Expected::parted_by(separator(body))
    };
    let last = comments.trim_end().rsplit(['\n', '\r']).next().map(after_mark).unwrap_or_default();
    let commented =
        Row::of_line(text, last, Separator::of([last], Separator::USUAL)).unwrap_or_default();
    if keys.header != Some(false) && is_header(&commented) {
        let mut table = Table::with_header(text, body, &expected, None, notes)?;
        if table.header.is_none() && table.width == commented.used() {
            table.header = Some(commented);
            return Ok((table, false));
        }
    }
    let table = Table::new(text, body, &expected, notes)?;
    let has_header_row = table.header.is_some();
    Ok((table, has_header_row))
}

/// How many cells a row has before networkx's attributes, or a remark.
pub(super) fn count_cells(row: &Row) -> usize {
    row.cells
        .iter()
        .take(row.used())
        .take_while(|cell| *cell != "#" && !cell.starts_with('{'))
        .count()
}

/// The value of one of networkx's attributes, in `{'weight': 3, …}`.
fn attribute<'a>(row: &Row<'a>, name: &str) -> Option<&'a str> {
    let after = |quote| row.source.split_once(&format!("{quote}{name}{quote}:"));
    let value = after('\'').or_else(|| after('"'))?.1.split([',', '}']).next()?.trim();
    // NumPy's numbers are written as `np.float64(0.5)`.
    value.rsplit('(').next().map(|number| number.trim_end_matches(')'))
}

enum WeightPlace {
    Nowhere,
    Column(usize),
    Attribute(String),
}

pub(super) struct Columns {
    pub ends: [usize; 2],
    weight: WeightPlace,
    /// That of Gephi's `Type`.
    direction: Option<usize>,
    /// How many cells the header has, or else the first row.
    count: usize,
    /// How many cells a row may have beside that: two nodes and a weight, after any row name.
    usual_count: usize,
    has_headings: bool,
    pub has_header_row: bool,
}

impl Columns {
    /// If the file's format `is_specified`, it has two nodes, a weight and a time, in that order.
    pub fn of(table: &Table, has_header_row: bool, is_specified: bool) -> Result<Self, Error> {
        let (keys, first) = (table.keys(), table.first_column());
        let top = table.header.iter().chain(&table.sample).next();
        let count = match (&table.header, top) {
            (Some(header), _) => header.used(),
            // The first row may have nothing in its last columns.
            (None, Some(top)) if top.used() < top.cells.len() => top.cells.len().min(table.width),
            (None, top) => top.map_or(0, count_cells),
        };
        let has_attributes = table.sample.iter().any(|row| row.cell(count).starts_with('{'));
        let given_weight = match &keys.weight {
            Some(Weight::Given(false)) => Some(WeightPlace::Nowhere),
            Some(Weight::In(Column::Headed(name))) if has_attributes => {
                if table.sample.iter().all(|row| attribute(row, name).is_none()) {
                    let problem = format!("no link here has the attribute `{name}`");
                    return Err(table
                        .text
                        .error_at(table.sample[0].source, problem)
                        .help("check `weight`"));
                }
                Some(WeightPlace::Attribute(name.clone()))
            }
            Some(Weight::In(column)) => {
                Some(WeightPlace::Column(table.place_of("weight", column)?))
            }
            Some(Weight::Given(true)) | None => None,
        };
        let is_free = |place: &usize| !matches!(given_weight, Some(WeightPlace::Column(own)) if own == *place);
        let found_ends = match (&keys.from, &keys.to) {
            (Some(from), Some(to)) => {
                Some([table.place_of("from", from)?, table.place_of("to", to)?])
            }
            (None, None) => table.header.as_ref().and_then(known_ends),
            _ => return Err(table.text.error("`from` and `to` go together").help("set both")),
        };
        let mut free = (first..).filter(is_free);
        let ends = found_ends.unwrap_or([free.next(), free.next()].map(Option::unwrap_or_default));
        if ends[0] == ends[1] || !ends.iter().all(is_free) {
            return Err(table.text.error("`from`, `to` and `weight` must be different columns"));
        } else if found_ends.is_none() && !is_specified {
            doubts::check_ends(table, ends, count)?;
        }

        let headings = table.header.as_ref().map(headings).unwrap_or_default();
        let headed = |name: &str| headings.iter().position(|own| own == name);
        let is_third = table.header.is_none()
            && ends == [first, first + 1]
            && (is_specified || count <= first + 3);
        let weight = match (given_weight, WEIGHTS.into_iter().find_map(headed)) {
            (Some(given), _) => given,
            (_, Some(place)) if !ends.contains(&place) => WeightPlace::Column(place),
            _ if has_attributes => {
                doubts::check_attributes(table)?;
                WeightPlace::Attribute("weight".to_owned())
            }
            _ if is_third => {
                doubts::check_times(table, first + 2)?;
                WeightPlace::Column(first + 2)
            }
            _ => {
                let is_label =
                    |place: usize| headings.get(place).is_some_and(|own| LABELS.contains(&&**own));
                let others =
                    (first..count).filter(|&place| !ends.contains(&place) && !is_label(place));
                let others =
                    Vec::from_iter(others.filter(|&place| doubts::has_numbers(table, place)));
                match others[..] {
                    [only] if keys.weight.is_some() => WeightPlace::Column(only),
                    _ => {
                        doubts::check_passed_over(table, ends, &others)?;
                        let is_usual = table.header.is_none() && found_ends.is_none();
                        if is_usual { WeightPlace::Column(first + 2) } else { WeightPlace::Nowhere }
                    }
                }
            }
        };
        let (direction, has_headings) = (headed("type"), table.header.is_some());
        Ok(Self {
            ends,
            weight,
            direction,
            count,
            usual_count: first + 3,
            has_headings,
            has_header_row,
        })
    }

    /// Refuses a row whose cells may not be where those of the first are.
    #[inline]
    pub fn check_width(&self, table: &Table, row: &Row) -> Result<(), Error> {
        let is_placed = !self.has_headings
            && table.keys().from.is_some()
            && table.separator != Separator::Spaces;
        if row.cells.len() == self.count || is_placed {
            return Ok(());
        }
        let count = count_cells(row);
        let is_unlike = match self.has_headings
            || self.ends[0].max(self.ends[1]) + 1 >= self.usual_count
        {
            true if table.separator == Separator::Spaces => count != self.count,
            true => count > table.header.as_ref().map_or(table.width, |header| header.cells.len()),
            false => count > self.usual_count && count != self.count,
        };
        if !is_unlike {
            return Ok(());
        }
        let problem = format!("this row has {count} cells, but the first has {}", self.count);
        let is_named =
            self.has_headings && count == self.count + 1 && table.keys().row_names.is_none();
        let remedy =
            || table.text.remedies(&[("if each row starts with its name", "row_names = true")]);
        let help = if is_named { remedy() } else { HELP.to_owned() };
        table.notes.doubt(table.text.error_at(row.source.trim(), problem).help(help))
    }

    /// `None` if the row has none.
    #[inline]
    pub fn weight_in(&self, table: &Table, row: &Row) -> Result<Option<f64>, Error> {
        let cell = match &self.weight {
            WeightPlace::Nowhere => return Ok(None),
            &WeightPlace::Column(place) if place >= row.cells.len() || row.cell(place) == "#" => {
                return Ok(None);
            }
            &WeightPlace::Column(place) if row.cell(place).starts_with('{') => {
                attribute(row, "weight").unwrap_or_default().into()
            }
            &WeightPlace::Column(place) => table.number(row, place)?,
            WeightPlace::Attribute(name) => attribute(row, name).unwrap_or_default().into(),
        };
        match cell.parse::<f64>() {
            Ok(weight) if weight.is_finite() => Ok(Some(weight)),
            _ if cell.is_empty() || (is_missing(&cell) && table.keys().missing.is_some()) => {
                Ok(None)
            }
            _ => {
                let first = match is_missing(&cell) {
                    true => ("to give such links a weight", "missing = 1"),
                    false => {
                        ("if the nodes are in other columns", "from = 2, to = 3, weight = false")
                    }
                };
                let problem =
                    format!("`{}` is not a weight", cell.chars().take(60).collect::<String>());
                let mut remedies =
                    table.text.remedies(&[("for no weights", "weight = false"), first]);
                if table.separator == Separator::Spaces {
                    remedies.insert_str(0, SPACES_IN_NAMES);
                }
                Err(table.text.error_at(row.source.trim(), problem).help(remedies))
            }
        }
    }

    pub fn has_weights(&self) -> bool {
        !matches!(self.weight, WeightPlace::Nowhere)
    }

    /// A row with no header may simply stop after its nodes.
    pub fn has_cell_for_weight(&self, row: &Row) -> bool {
        matches!(self.weight, WeightPlace::Column(place) if self.has_headings || row.cells.get(place) == Some(""))
    }

    #[inline]
    pub fn is_two_way(&self, row: &Row) -> bool {
        self.direction.is_some_and(|place| row.cell(place).eq_ignore_ascii_case("undirected"))
    }

    pub fn could_be_a_link(&self, table: &Table, row: &Row) -> bool {
        count_cells(row) == self.count && self.weight_in(table, row).is_ok()
    }
}
