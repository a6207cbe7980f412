//! Edge lists, as SNAP, networkx, Gephi and spreadsheets save them.

use std::sync::Arc;

use super::Graph;
use super::graph::Pairs;
use crate::base::{Error, Fingerprint, KeyTable, Notes};
use crate::engine::Plan;
use crate::input::{InputPath, Row, Separator, Text};

/// The headings of the two ends of a link, in lower case and without spaces or underscores.
const ENDS: [[&str; 2]; 11] = [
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
];

/// How files of other formats start.
const OTHER_FORMATS: [(&str, &str); 7] = [
    ("%%matrixmarket", "Matrix Market"),
    ("*vertices", "Pajek"),
    ("*network", "Pajek"),
    ("<", "XML"),
    ("graph [", "GML"),
    ("digraph ", "DOT"),
    ("{", "JSON"),
];

const HELP: &str = "write a link a line: two nodes, and perhaps a weight; a header such as \
                    `Source,Target,Weight` picks those out of more columns";

#[derive(Clone, Copy)]
struct Columns {
    count: usize,
    ends: [usize; 2],
    weight: Option<usize>,
    direction: Option<usize>,
    has_header: bool,
}

impl Columns {
    fn of(row: &Row) -> Self {
        let plain = |cell: &str| cell.to_lowercase().replace([' ', '_', '-', '"'], "");
        let headings: Vec<String> = row.cells.iter().map(plain).collect();
        let (count, place) =
            (headings.len(), |name: &str| headings.iter().position(|own| own == name));
        match ENDS.into_iter().find_map(|[from, to]| Some([place(from)?, place(to)?])) {
            Some(ends) => Self {
                count,
                ends,
                weight: place("weight"),
                direction: place("type"),
                has_header: true,
            },
            None => {
                Self { count, ends: [0, 1], weight: Some(2), direction: None, has_header: false }
            }
        }
    }
}

/// Whether a line is one, if it comes before any link.
fn is_comment(line: &str) -> bool {
    line.starts_with(['#', '%']) || line.starts_with("//")
}

fn is_number(cell: &str) -> bool {
    cell.parse::<f64>().is_ok()
}

struct Reader<'a> {
    text: &'a Text,
    notes: &'a Notes,
    columns: Option<Columns>,
    names: KeyTable,
    pairs: Pairs,
    two_way: Vec<u32>,
    /// Lines that were taken for comments, but could be links from a node such as `#tag`.
    doubtful: usize,
}

impl Reader<'_> {
    fn refuse(&self, row: &Row, problem: impl Into<String>) -> Error {
        self.text.error_at(row.source.trim(), problem).help(HELP)
    }

    fn weight(&self, row: &Row, cell: &str) -> Result<f64, Error> {
        let weight = cell.parse::<f64>().or_else(|_| cell.replace(',', ".").parse());
        let problem = || self.refuse(row, format!("`{}` is not a weight", cell.escape_debug()));
        if cell.is_empty() {
            Ok(1.0)
        } else {
            weight.ok().filter(|weight| weight.is_finite()).ok_or_else(problem)
        }
    }

    /// The weight in networkx's `{'weight': 3, …}`.
    fn weight_among_attributes(&self, row: &Row) -> Result<f64, Error> {
        let Some((_, rest)) = row.source.split_once("'weight':") else { return Ok(1.0) };
        let value = rest.split([',', '}']).next().unwrap_or_default().trim();
        // NumPy's numbers are written as `np.float64(0.5)`.
        self.weight(row, value.rsplit('(').next().unwrap_or(value).trim_end_matches(')'))
    }

    fn add(&mut self, row: Row) -> Result<(), Error> {
        let line = row.source.trim_start();
        let Some(columns) = self.columns else {
            let columns = *self.columns.insert(Columns::of(&row));
            return if columns.has_header { Ok(()) } else { self.add(row) };
        };
        let is_remark = || {
            line.trim_start_matches(['#', '%', '/']).chars().next().is_none_or(char::is_whitespace)
        };
        if is_comment(line) && (!columns.has_header || is_remark()) {
            self.doubtful += usize::from(!is_remark());
            return Ok(());
        }
        let cell =
            |place: Option<usize>| place.and_then(|place| row.cells.get(place)).unwrap_or_default();
        let ends = columns.ends.map(|end| cell(Some(end)));
        if ends.contains(&"") {
            return Err(self.refuse(&row, "this line does not have two nodes"));
        }
        // A table's row may end in a separator, and any other in a remark.
        let count = row.cells.iter().take_while(|own| !own.is_empty() && *own != "#").count();
        let weight = match columns.has_header {
            true if row.cells.len() > columns.count
                && !row.cells.iter().skip(columns.count).all(str::is_empty) =>
            {
                return Err(self.refuse(
                    &row,
                    format!("this row has more cells than the header's {}", columns.count),
                ));
            }
            true => self.weight(&row, cell(columns.weight))?,
            false if count == 2 => 1.0,
            false if cell(columns.weight).starts_with('{') => self.weight_among_attributes(&row)?,
            false if count > 3 && row.cells.len() != columns.count => {
                let problem =
                    format!("this line has {count} cells, but the first has {}", columns.count);
                return Err(self.refuse(&row, problem));
            }
            false => self.weight(&row, cell(columns.weight))?,
        };
        if count > 3 && self.pairs.ends.is_empty() && !columns.has_header && !line.contains('{') {
            self.notes.add(format!(
                "{}: the third column is read as weights, and later ones are passed over",
                self.text.origin()
            ));
        }
        if cell(columns.direction).eq_ignore_ascii_case("undirected") {
            self.two_way.push(self.pairs.ends.len() as u32);
        }
        let ends = ends.map(|name| {
            let (name, print) = (name.as_bytes(), Fingerprint::of(name.as_bytes()));
            self.names.find(name, print).unwrap_or_else(|| self.names.add(name, print))
        });
        self.pairs.push(ends, weight);
        Ok(())
    }

    /// Refuses a first link between two words in a list of numbers, which is an unknown header.
    fn check_first_link(&self, first: &str) -> Result<(), Error> {
        let is_numbered =
            |node: usize| str::from_utf8(self.names.key(node as u32)).is_ok_and(is_number);
        let is_alone = || self.pairs.ends[1..].iter().flatten().all(|&end| end > 1);
        let has_header = self.columns.is_some_and(|columns| columns.has_header);
        if !has_header
            && self.names.len() > 2
            && !is_numbered(0)
            && !is_numbered(1)
            && (2..self.names.len()).all(is_numbered)
            && is_alone()
        {
            return Err(self
                .text
                .error_at(
                    first,
                    "this looks like a header, but it does not say which columns are the nodes",
                )
                .help("head them `Source` and `Target`, or start the line with `#`"));
        }
        Ok(())
    }
}

fn parse(text: &Text, notes: &Notes) -> Result<Graph, Error> {
    let mut lines = text.lines().map(|line| line.text).filter(|line| !line.trim().is_empty());
    let start: String = lines.clone().next().unwrap_or_default().trim().chars().take(20).collect();
    let is_other = |(mark, _): &(&str, &str)| {
        start.to_lowercase().starts_with(mark) && !start.starts_with("<http")
    };
    if let Some((_, format)) = OTHER_FORMATS.into_iter().find(is_other) {
        return Err(text
            .error(format!("`{}` is {format}, not an edge list", text.origin()))
            .help(HELP));
    }
    let no_links = || text.error(format!("`{}` has no links", text.origin())).help(HELP);
    let first = lines.find(|line| !is_comment(line.trim_start())).ok_or_else(no_links)?;
    let cells =
        first.split(['{']).next().and_then(|cells| cells.split(" # ").next()).unwrap_or(first);
    let (columns, names, pairs, two_way, doubtful) = Default::default();
    let mut reader = Reader { text, notes, columns, names, pairs, two_way, doubtful };
    let separator = Separator::of(if cells.starts_with('\t') { cells } else { cells.trim() });
    text.each_row((&text.as_str()[text.span_of(first).start..], separator), |row| reader.add(row))?;
    if reader.pairs.ends.is_empty() {
        return Err(no_links());
    }
    reader.check_first_link(first)?;
    let Reader { names, mut pairs, two_way, doubtful, .. } = reader;
    if doubtful > 0 {
        notes.add(format!(
            "warning: {}: lines that start with `#` or `%` were taken for comments, {doubtful} among the links; \
             under a header such as `Source,Target` they are links",
            text.origin()
        ));
    }
    pairs.ends.shrink_to_fit();
    let mut graph = Graph::of_pairs(names.len(), pairs)?;
    (graph.names, graph.two_way) = (Some(Arc::new(names)), two_way);
    Ok(graph)
}

/// # Edge lists
impl Plan {
    /// Reads the edge list that the parameter `name` gives. Nodes are numbered as they first appear.
    pub fn read_graph(&self, name: &str, path: &InputPath) -> Result<Graph, Error> {
        parse(&self.read(name, path)?, self.notes())
    }
}
