//! Edge lists, as SNAP, KONECT, networkx, Gephi, R and spreadsheets save them, and Matrix Market.
//!
//! `header.rs` opens the table, `columns.rs` and `weights.rs` find the nodes and the weights in its rows,
//! and `listing.rs` collects the links.
//! `doubts.rs` has the signs that a file is not what it seems.

mod columns;
mod doubts;
mod header;
mod konect;
mod listing;
mod matrix_market;
mod weights;

use self::columns::Columns;
use self::konect::Konect;
use self::listing::Listing;
use self::weights::Weights;
use super::Graph;
use crate::base::{Error, Notes};
use crate::engine::Plan;
use crate::input::{Form, InputPath, Row, Table, Text, Weight, first_lines};

/// How files of other formats start.
const OTHER_FORMATS: [(&str, &str); 9] = [
    ("*vertices", "Pajek"),
    ("*network", "Pajek"),
    ("<", "XML"),
    ("graph [", "GML"),
    ("creator \"", "GML"),
    ("digraph ", "DOT"),
    ("dl n", "UCINET's DL"),
    ("nodedef>", "GDF"),
    ("{", "JSON"),
];

const HELP: &str = "write a link a line: two nodes, and perhaps a weight; a header such as \
                    `Source,Target,Weight` picks those out of more columns";

const SPACES_IN_NAMES: &str = "if names have spaces, save it with tabs or commas between the cells";

fn has_mark(line: &str) -> bool {
    line.trim_start().starts_with(['#', '%']) || line.trim_start().starts_with("//")
}

fn after_mark(comment: &str) -> &str {
    comment.trim_start().trim_start_matches(['#', '%', '/'])
}

/// Whether a comment cannot be a link from a node such as `#tag`.
fn is_remark(line: &str) -> bool {
    has_mark(line) && after_mark(line).chars().next().is_none_or(char::is_whitespace)
}

fn refuse_other_formats(text: &Text, body: &str) -> Result<(), Error> {
    let first = first_lines(body).next().unwrap_or_default().trim().to_lowercase();
    let named = OTHER_FORMATS.into_iter().find(|(mark, _)| first.starts_with(mark));
    let format = match named {
        _ if first.starts_with("<http") => return Ok(()),
        Some((_, format)) => format,
        None if first == "graph" => "GML",
        None if first.contains("graph") && first.ends_with('{') => "DOT",
        None => return Ok(()),
    };
    Err(text.error(format!("`{}` is {format}, not an edge list", text.origin())).help(HELP))
}

/// The comments at the top of a text, and the rest.
fn split_comments(text: &Text) -> (&str, &str) {
    let has_comments = text.keys().comments != Some(false);
    let is_above = |line: &&str| line.trim().is_empty() || (has_comments && has_mark(line));
    let first = text.as_str().split(['\n', '\r']).find(|line| !is_above(line));
    text.as_str().split_at(first.map_or(text.as_str().len(), |line| text.span_of(line).start))
}

struct Reader<'a> {
    table: &'a Table<'a>,
    columns: Columns,
    listing: Listing<'a>,
    /// What comes before the names of the two ends, where those are numbered apart.
    sides: Option<[&'static str; 2]>,
    /// The first comment that could be a link.
    doubtful_comment: Option<&'a str>,
    /// The first row with an empty cell for its weight, and whether any has a weight.
    blank_weight: Option<&'a str>,
    has_weights: bool,
}

impl<'a> Reader<'a> {
    fn add(&mut self, row: &Row<'a>) -> Result<(), Error> {
        if row.is_blank() || self.is_comment(row) {
            return Ok(());
        }
        let mut ends = [0; 2];
        for (side, end) in ends.iter_mut().enumerate() {
            let name = row.cell(self.columns.ends[side]);
            *end = match self.sides {
                Some(sides) => self.listing.node(row, &format!("{}{name}", sides[side]))?,
                None => self.listing.node(row, name)?,
            };
        }
        self.columns.check_width(self.table, row)?;
        let weight = self.columns.weights.read(self.table, row)?;
        if weight.is_none() && self.columns.has_cell_for_weight(self.table, row) {
            self.blank_weight.get_or_insert(row.source);
        }
        self.has_weights |= weight.is_some();
        let missing = || {
            self.table
                .keys()
                .missing
                .as_ref()
                .filter(|_| self.columns.weights != Weights::Nowhere)?
                .as_f64()
        };
        let weight = weight.or_else(missing).unwrap_or(1.0);
        self.listing.link(row, ends, weight, self.columns.is_two_way(row))
    }

    fn is_comment(&mut self, row: &Row<'a>) -> bool {
        match self.table.keys().comments {
            _ if !has_mark(row.source) => false,
            Some(said) => said,
            None if is_remark(row.source) => true,
            None if self.columns.has_header_row => false,
            None => {
                if self.columns.could_be_a_link(self.table, row) {
                    self.doubtful_comment.get_or_insert(row.source);
                }
                true
            }
        }
    }

    fn check_doubts(&self) -> Result<(), Error> {
        let table = self.table;
        let listing = &self.listing;
        if let Some(line) = self.doubtful_comment.filter(|_| !listing.are_all_numbers()) {
            let readings = [
                ("if such lines are comments", "comments = true"),
                ("if they are links", "comments = false"),
            ];
            table.doubt(line, "this line may be a comment or a link", &readings)?;
        }
        if let Some(row) =
            self.blank_weight.filter(|_| self.has_weights && table.keys().missing.is_none())
        {
            let readings = [
                ("to give such links a weight", "missing = 1"),
                ("for no weights", "weight = false"),
            ];
            table.doubt(row, "this link has no weight, but others have", &readings)?;
        }
        if table.keys().weight == Some(Weight::Given(true)) && !self.has_weights {
            let problem = format!("`{}` has no weights", table.text.origin());
            return Err(table
                .text
                .error(problem)
                .help("name their column in `weight`, or delete that key"));
        }
        doubts::check_first_link(table, listing)?;
        doubts::check_sizes(table, self.columns.ends, listing)?;
        if self.columns.has_header_row {
            doubts::check_header(table, self.columns.ends, listing)?;
        }
        doubts::check_colons(table, listing)?;
        listing.check_spellings()
    }
}

fn parse(text: &Text, notes: &Notes) -> Result<Graph, Error> {
    let (comments, body) = split_comments(text);
    if let Some(banner) = first_lines(comments).next().filter(|line| matrix_market::is_banner(line))
    {
        return matrix_market::parse(text, banner, body, notes);
    }
    refuse_other_formats(text, body)?;
    let konect = Konect::of(text, comments)?;
    let (table, has_header_row) = header::open_table(text, comments, body, notes)?;
    let no_links = || text.error(format!("`{}` has no links", text.origin())).help(HELP);
    if table.sample.is_empty() && !has_header_row {
        return Err(no_links());
    }
    let columns = Columns::of(&table, has_header_row, konect.is_some())?;
    let could_be_a_link = |line: &&str| {
        let row = Row::of_line(text, line, table.separator);
        !is_remark(line) && row.is_ok_and(|row| columns.could_be_a_link(&table, &row))
    };
    let is_in_doubt = table.header.is_none() && text.keys().comments.is_none();
    let doubtful_comment = first_lines(comments).find(could_be_a_link).filter(|_| is_in_doubt);
    let mut reader = Reader {
        table: &table,
        columns,
        listing: Listing::new(text, table.separator),
        sides: konect.as_ref().and_then(Konect::sides),
        doubtful_comment,
        blank_weight: None,
        has_weights: false,
    };
    table.each_row(|row| reader.add(row))?;
    if reader.listing.ends().is_empty() {
        return Err(no_links());
    }
    reader.check_doubts()?;
    let mut listing = reader.listing;
    let is_directed = konect.map(|konect| konect.finish(&mut listing)).transpose()?;
    listing.into_graph(is_directed)
}

/// # Edge lists
impl Plan {
    /// Reads the edge list or the Matrix Market file that the parameter `name` gives. A list's nodes are
    /// numbered as they first appear. The graph is directed if the file's format or its path says so.
    pub fn read_graph(&self, name: &str, path: &InputPath) -> Result<Graph, Error> {
        if Graph::is_held_at(&path.path) {
            return Graph::from_json(self.read(name, path)?.as_str());
        }
        parse(&self.read_as(name, path, Form::Links)?, self.notes())
    }
}
