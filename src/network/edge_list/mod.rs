//! Edge lists, as SNAP, networkx, Gephi, R and spreadsheets save them.

mod columns;

use std::sync::Arc;

use self::columns::{Columns, is_heading, is_number};
use super::Graph;
use super::graph::Pairs;
use crate::base::{Error, Fingerprint, KeyTable, Notes};
use crate::engine::Plan;
use crate::input::{InputPath, Row, Separator, Text};

/// How files of other formats start.
const OTHER_FORMATS: [(&str, &str); 8] = [
    ("%%matrixmarket", "Matrix Market"),
    ("*vertices", "Pajek"),
    ("*network", "Pajek"),
    ("<", "XML"),
    ("graph [", "GML"),
    ("digraph ", "DOT"),
    ("{", "JSON"),
    ("% bip", "a KONECT list that numbers two sides apart"),
];

/// What other formats put between or after two nodes.
const NO_NAMES: [&str; 6] = ["->", "--", "<->", "-", "{}", "pp"];

const HELP: &str = "write a link a line: two nodes, and perhaps a weight; a header such as \
                    `Source,Target,Weight` picks those out of more columns";

fn is_comment(line: &str) -> bool {
    line.starts_with(['#', '%']) || line.starts_with("//") || line.starts_with("sep=")
}

/// Whether a comment cannot be a link from a node such as `#tag`.
fn is_remark(comment: &str) -> bool {
    comment.trim_start_matches(['#', '%', '/']).chars().next().is_none_or(char::is_whitespace)
}

struct Reader<'a> {
    text: &'a Text,
    notes: &'a Notes,
    separator: Separator,
    columns: Option<Columns>,
    names: KeyTable,
    pairs: Pairs,
    two_way: Vec<u32>,
    /// Lines that were taken for comments, but could be links.
    doubtful: usize,
}

impl Reader<'_> {
    fn refuse(&self, row: &Row, problem: impl Into<String>) -> Error {
        self.text.error_at(row.source.trim(), problem).help(HELP)
    }

    fn weight(&self, row: &Row, cell: &str) -> Result<f64, Error> {
        // Where commas part the cells, one within a number may as well part its thousands.
        let with_a_comma = || {
            cell.replace(',', ".").parse().ok().filter(|_| self.separator != Separator::Byte(b','))
        };
        let weight = if cell.is_empty() {
            Some(1.0)
        } else {
            cell.parse::<f64>().ok().or_else(with_a_comma)
        };
        weight
            .filter(|weight| weight.is_finite())
            .ok_or_else(|| self.refuse(row, format!("`{}` is not a weight", cell.escape_debug())))
    }

    /// The weight in networkx's `{'weight': 3, …}`.
    fn weight_among_attributes(&self, row: &Row) -> Result<f64, Error> {
        let Some((_, rest)) = row.source.split_once("'weight':") else { return Ok(1.0) };
        let value = rest.split([',', '}']).next().unwrap_or_default().trim();
        // NumPy's numbers are written as `np.float64(0.5)`.
        self.weight(row, value.rsplit('(').next().unwrap_or(value).trim_end_matches(')'))
    }

    fn weight_in(&self, row: &Row, columns: Columns) -> Result<f64, Error> {
        let (cells, cell) = (
            row.cells.len(),
            columns.weight.and_then(|place| row.cells.get(place)).unwrap_or_default(),
        );
        // A table's row may end in a separator, and any other in a remark.
        let count = row.cells.iter().take_while(|own| !own.is_empty() && *own != "#").count();
        let is_unlike = match columns.has_header {
            true if self.separator == Separator::Spaces => count != columns.count,
            true => !row.cells.iter().skip(columns.count).all(str::is_empty),
            false if count == 2 => return Ok(1.0),
            false if cell.starts_with('{') => return self.weight_among_attributes(row),
            false => count > 3 && cells != columns.count,
        };
        if is_unlike {
            return Err(self.refuse(
                row,
                format!("this row has {cells} cells, but the first has {}", columns.count),
            ));
        } else if count > 3 && self.pairs.ends.is_empty() && !columns.has_header {
            let origin = self.text.origin();
            self.notes.add(format!(
                "{origin}: the third column is read as weights, and later ones are passed over"
            ));
        }
        self.weight(row, cell)
    }

    fn node(&mut self, row: &Row, name: &str) -> Result<u32, Error> {
        let (bytes, print) = (name.as_bytes(), Fingerprint::of(name.as_bytes()));
        match self.names.find(bytes, print) {
            Some(known) => Ok(known),
            None if name.is_empty() => Err(self.refuse(row, "this line does not have two nodes")),
            None if name.contains(" # ")
                || (self.separator == Separator::Spaces && NO_NAMES.contains(&name)) =>
            {
                Err(self
                    .refuse(row, format!("`{}` does not look like a node", name.escape_debug())))
            }
            None if row.cells.iter().filter(|cell| is_heading(cell)).count() > 1 => Err(self
                .refuse(
                    row,
                    "this looks like a header, which must come first and name both nodes",
                )),
            None => Ok(self.names.add(bytes, print)),
        }
    }

    fn add(&mut self, row: Row) -> Result<(), Error> {
        let line = row.source.trim_start();
        let columns = match self.columns {
            Some(own)
                if own.has_header
                    && self.pairs.ends.is_empty()
                    && line.starts_with("\"1\"")
                    && row.cells.len() == own.count + 1 =>
            {
                *self.columns.insert(own.after_row_names())
            }
            Some(own) => own,
            None => {
                return if self.columns.insert(Columns::of(&row)).has_header {
                    Ok(())
                } else {
                    self.add(row)
                };
            }
        };
        if is_comment(line) && (!columns.has_header || is_remark(line)) {
            self.doubtful += usize::from(!is_remark(line));
            return Ok(());
        }
        let cell = |place: usize| row.cells.get(place).unwrap_or_default();
        let ends =
            [self.node(&row, cell(columns.ends[0]))?, self.node(&row, cell(columns.ends[1]))?];
        if columns.direction.is_some_and(|place| cell(place).eq_ignore_ascii_case("undirected")) {
            self.two_way.push(self.pairs.ends.len() as u32);
        }
        self.pairs.push(ends, self.weight_in(&row, columns)?);
        Ok(())
    }

    fn name(&self, node: usize) -> &str {
        str::from_utf8(self.names.key(node as u32)).unwrap_or_default()
    }

    /// Refuses a lone first link between two words in a list of numbers, or between pandas' 0 and 1
    /// in a list of words.
    fn check_first_link(&self, first: &str) -> Result<(), Error> {
        if self.columns.is_some_and(|columns| columns.has_header) || self.names.len() <= 2 {
            return Ok(());
        }
        let are_later =
            |is_so: bool| (2..self.names.len()).all(|node| is_number(self.name(node)) == is_so);
        let is_odd = match [self.name(0), self.name(1)] {
            ["0", "1"] => are_later(false),
            [one, other] => !is_number(one) && !is_number(other) && are_later(true),
        };
        if is_odd && self.pairs.ends[1..].iter().flatten().all(|&end| end > 1) {
            let problem =
                "this looks like a header, but it does not say which columns are the nodes";
            return Err(self
                .text
                .error_at(first, problem)
                .help("head them `Source` and `Target`, or start the line with `#`"));
        }
        Ok(())
    }

    /// Refuses one number in two spellings, as pandas and R can write it.
    fn check_spellings(&self) -> Result<(), Error> {
        let decimals = (0..self.names.len())
            .map(|node| self.name(node))
            .filter(|name| name.ends_with(".0") || name.contains("e+"));
        for (name, plain) in
            decimals.filter_map(|name| Some((name, name.parse::<f64>().ok()?.to_string())))
        {
            if self.names.find(plain.as_bytes(), Fingerprint::of(plain.as_bytes())).is_some() {
                let error = self.text.error(format!(
                    "`{}` has both `{plain}` and `{name}` as nodes",
                    self.text.origin()
                ));
                return Err(
                    error.help("write each node in one way, such as with `astype(int)` in pandas")
                );
            }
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
    let (separator, (above, rows)) =
        (columns::separator(first), text.as_str().split_at(text.span_of(first).start));
    let is_like_a_link =
        |line: &&str| line.split([' ', '\t', ',']).count() == first.split([' ', '\t', ',']).count();
    let doubtful = above
        .lines()
        .filter(|line| line.starts_with('#') && !is_remark(line))
        .filter(is_like_a_link)
        .count();
    let (columns, names, pairs, two_way) = Default::default();
    let mut reader = Reader { text, notes, separator, columns, names, pairs, two_way, doubtful };
    text.each_row((rows, separator), |row| reader.add(row))?;
    if reader.pairs.ends.is_empty() {
        return Err(no_links());
    }
    reader.check_first_link(first)?;
    reader.check_spellings()?;
    let Reader { names, mut pairs, two_way, doubtful, .. } = reader;
    if doubtful > 0 {
        notes.add(format!(
            "warning: {}: lines that start with `#` or `%` were taken for comments, {doubtful} in all; \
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
