//! Which cells of an edge list's rows are what.

use crate::input::{Row, Separator};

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

#[derive(Clone, Copy)]
pub(super) struct Columns {
    pub count: usize,
    pub ends: [usize; 2],
    pub weight: Option<usize>,
    pub direction: Option<usize>,
    pub has_header: bool,
}

fn plain(cell: &str) -> String {
    cell.to_lowercase().replace([' ', '_', '-'], "")
}

/// Whether a cell could only be a heading.
pub(super) fn is_heading(cell: &str) -> bool {
    ["source", "target", "weight"].iter().any(|heading| cell.eq_ignore_ascii_case(heading))
}

pub(super) fn is_number(cell: &str) -> bool {
    cell.parse::<f64>().is_ok() && cell.contains(|own: char| own.is_ascii_digit())
}

/// What parts the cells of a list whose first row is `line`.
pub(super) fn separator(line: &str) -> Separator {
    let cells = line.split('{').next().and_then(|cells| cells.split(" # ").next()).unwrap_or(line);
    let words = || cells.split_ascii_whitespace();
    let is_decimal = |word: &str| !word.ends_with(',') && is_number(&word.replace(',', "."));
    match Separator::of(if cells.starts_with('\t') { cells } else { cells.trim() }) {
        _ if words().count() > 1 && words().all(is_decimal) => Separator::Spaces,
        Separator::Byte(b'|') if words().count() > 1 && words().all(|word| word.len() > 1) => {
            Separator::Spaces
        }
        Separator::Spaces if cells.contains('"') => Separator::Byte(b' '),
        other => other,
    }
}

impl Columns {
    pub fn of(row: &Row) -> Self {
        let headings: Vec<String> = row.cells.iter().map(plain).collect();
        let (count, place) =
            (headings.len(), |name: &str| headings.iter().position(|own| own == name));
        match ENDS.into_iter().find_map(|[from, to]| Some([place(from)?, place(to)?])) {
            Some(ends) => Self {
                count,
                ends,
                weight: WEIGHTS.into_iter().find_map(place),
                direction: place("type"),
                has_header: true,
            },
            None => {
                Self { count, ends: [0, 1], weight: Some(2), direction: None, has_header: false }
            }
        }
    }

    /// For rows that start with a name which has no heading, as R writes them.
    pub fn after_row_names(self) -> Self {
        let [weight, direction] =
            [self.weight, self.direction].map(|place| place.map(|place| place + 1));
        Self {
            count: self.count + 1,
            ends: self.ends.map(|end| end + 1),
            weight,
            direction,
            ..self
        }
    }
}
