//! The signs that an edge list has more than one reading.

use foldhash::HashSet;

use super::SPACES_IN_NAMES;
use super::listing::Listing;
use crate::base::Error;
use crate::input::{Row, Separator, Table, is_missing, is_number};

/// Seconds since 1970 have been more than this since 1973.
const EARLIEST_TIME: u64 = 100_000_000;

pub(super) fn has_numbers(table: &Table, place: usize) -> bool {
    let cells = table.column(place).filter(|cell| !is_missing(cell));
    let numbers = cells
        .clone()
        .filter(|cell| is_number(cell) && cell.replace(',', "").parse::<f64>().is_ok());
    2 * numbers.count() > cells.count()
}

/// The share of two columns' different cells that both have.
fn overlap(table: &Table, places: [usize; 2]) -> f64 {
    let [one, other] = places.map(|place| HashSet::from_iter(table.column(place)));
    one.intersection(&other).count() as f64 / one.union(&other).count().max(1) as f64
}

/// Whether the second of these columns names the same nodes as the one after it, and the first does not.
fn starts_with_a_time(table: &Table, [first, second]: [usize; 2]) -> bool {
    let later = overlap(table, [second, second + 1]);
    table.sample.len() > 2
        && later >= 1.0 / 3.0
        && later > 2.0 * overlap(table, [first, second])
        && table.sample.iter().all(|row| row.cell(second) != row.cell(second + 1))
}

/// Whether the first column numbers the rows, as the index of pandas does, and two could follow it.
fn starts_with_an_index(table: &Table, [first, second]: [usize; 2]) -> bool {
    let number = |row: &Row, place| row.cell(place).parse::<usize>().ok();
    let rows = || table.sample.iter().enumerate();
    let is_a_chain = 2 * rows().filter(|&(nth, row)| number(row, second) == Some(nth + 1)).count()
        > table.sample.len();
    table.separator != Separator::Spaces
        && table.sample.len() > 3
        && Row::are_numbered(&table.sample, first, 0)
        && !is_a_chain
        && !table.column(second + 1).any(|cell| is_number(cell) && cell.contains('.'))
}

fn is_a_matrix(table: &Table, count: usize) -> bool {
    if let Some(header) = &table.header {
        let is_headed = |(row, heading): (&Row, &str)| row.cell(0) == heading;
        return table.has_row_names
            && table.sample.iter().zip(header.cells.iter().skip(1)).all(is_headed)
            && count > 2
            && table.sample.len() + 1 == count;
    }
    let is_a_row = |(place, row): (usize, &Row)| {
        row.used() == count
            && (count > 3 || row.cell(place).parse() == Ok(0.0))
            && row.filled().all(is_number)
    };
    let has_zeros =
        table.sample.iter().flat_map(Row::filled).filter(|cell| cell.parse() == Ok(0.0)).count()
            >= count;
    count > 2
        && table.sample.len() == count
        && has_zeros
        && table.sample.iter().enumerate().all(is_a_row)
}

fn keys_of(table: &Table, [from, to]: [usize; 2]) -> String {
    let header = if table.header.is_some() { "header = true, " } else { "" };
    format!("{header}from = {}, to = {}", table.name_of(from), table.name_of(to))
}

/// Doubts the `ends` of a list that does not say which of its `count` columns are the nodes.
pub(super) fn check_ends(table: &Table, ends: [usize; 2], count: usize) -> Result<(), Error> {
    let keys = keys_of(table, ends);
    let next = ends[1] + 1;
    let unweighted = format!("{keys}, weight = false");
    let weighted = format!("{keys}, weight = {}", table.name_of(next));
    let has_weights_as_nodes = table.header.as_ref().is_some_and(|header| {
        ends.iter().any(|&place| header.cell(place).eq_ignore_ascii_case("weight"))
    });
    if has_weights_as_nodes && next >= count {
        let problem = "one of the two columns is headed `weight`, so a column of nodes is missing";
        table.doubt(table.top(), problem, &[("if it has nodes", &keys)])
    } else if is_a_matrix(table, count) {
        let help = "list its links, one a line, or save it as Matrix Market";
        let remedy = table.text.remedies(&[("if it is such a list", &weighted)]);
        let error = table
            .text
            .error_at(table.top(), "this looks like an adjacency matrix, not an edge list");
        table.notes.doubt(error.help(format!("{help}\n{remedy}")))
    } else if next < count && (starts_with_a_time(table, ends) || starts_with_an_index(table, ends))
    {
        let later = format!("{}, weight = false", keys_of(table, [ends[1], next]));
        let readings = [
            ("if a time or an id comes before the nodes", &*later),
            ("if the nodes come first", &weighted),
        ];
        table.doubt(
            table.top(),
            "the second and third columns look more like the nodes than the first two",
            &readings,
        )
    } else if table.header.is_some() && next < count && table.keys().weight.is_none() {
        let readings = [("for no weights", &*unweighted), ("for weights", &weighted)];
        let readings = &readings[..1 + usize::from(has_numbers(table, next))];
        table.doubt(table.top(), "this header does not say which columns are the nodes", readings)
    } else if table.header.is_none() && next + 1 < count && table.keys().weight.is_none() {
        let readings =
            [("if the third has the weights", &*weighted), ("for no weights", &unweighted)];
        let problem = format!(
            "this row has {count} cells, and nothing says which are the nodes and the weight"
        );
        let remedies = table.text.remedies(&readings[usize::from(!has_numbers(table, next))..]);
        let has_words =
            table.separator == Separator::Spaces && !table.column(ends[0]).all(is_number);
        let error = table.text.error_at(table.top(), problem);
        table.notes.doubt(
            error.more_help(if has_words { SPACES_IN_NAMES } else { "" }).more_help(&remedies),
        )
    } else {
        Ok(())
    }
}

/// Doubts a list that has columns of numbers, `others`, which would not be read.
pub(super) fn check_passed_over(
    table: &Table,
    ends: [usize; 2],
    others: &[usize],
) -> Result<(), Error> {
    let Some(&place) = others.iter().find(|&&place| place > ends[1]).or(others.first()) else {
        return Ok(());
    };
    let name = table.name_of(place);
    let readings = [
        ("if it has the weights", &*format!("weight = {name}")),
        ("for no weights", "weight = false"),
    ];
    table.doubt(
        table.top(),
        &format!("the column {name} has numbers, which may be the weights"),
        &readings,
    )
}

/// Doubts a third column with no heading that holds times.
pub(super) fn check_times(table: &Table, place: usize) -> Result<(), Error> {
    let is_a_time = |cell: &str| cell.parse::<u64>().is_ok_and(|seconds| seconds > EARLIEST_TIME);
    if table.keys().weight.is_some()
        || table.column(place).next().is_none()
        || !table.column(place).all(is_a_time)
    {
        return Ok(());
    }
    let readings = [
        ("for no weights", "weight = false"),
        ("if it has the weights", &*format!("weight = {}", place + 1)),
    ];
    table.doubt(table.top(), "the third column looks like times, not weights", &readings)
}

/// Doubts networkx's attributes, if none is `weight` and another is a number.
pub(super) fn check_attributes(table: &Table) -> Result<(), Error> {
    let attributes = table.sample.iter().flat_map(|row| {
        let all = row.source.split_once('{').map_or("", |(_, all)| all).split([',', '}']);
        all.filter_map(|pair| pair.split_once(':'))
            .map(|(name, value)| (name.trim().trim_matches(['\'', '"']), value.trim()))
    });
    let number = attributes.clone().find(|(_, value)| is_number(value) || value.starts_with("np."));
    let has_weights = attributes.clone().any(|(name, _)| name == "weight");
    let Some((name, _)) = number.filter(|_| !has_weights) else { return Ok(()) };
    let readings = [
        ("if it is the weight", &*format!("weight = {name:?}")),
        ("for no weights", "weight = false"),
    ];
    table.doubt(name, &format!("the attribute `{name}` may be the weight"), &readings)
}

/// Doubts a header row that stands again among the links, or whose headings such as `v1` are nodes too.
pub(super) fn check_header(
    table: &Table,
    ends: [usize; 2],
    listing: &Listing,
) -> Result<(), Error> {
    let Some(header) = &table.header else {
        return Ok(());
    };
    let headings = ends.map(|place| header.cell(place));
    let nodes = headings.map(|heading| listing.find(heading));
    let is_numbered =
        headings.iter().all(|heading| heading.ends_with(|last: char| last.is_ascii_digit()));
    if is_numbered && nodes.iter().any(Option::is_some) && table.keys().header.is_none() {
        let readings =
            [("if it is a link", "header = false"), ("if it is a header", "header = true")];
        table.doubt(
            header.source,
            "this looks like a header, but other links have these nodes",
            &readings,
        )
    } else if let [Some(from), Some(to)] = nodes
        && listing
            .ends()
            .iter()
            .all(|link| *link == [from, to] || !(link.contains(&from) || link.contains(&to)))
    {
        let error = table.text.error_at(header.source, "this header stands again among the links");
        table.notes.doubt(error.help("delete the later ones"))
    } else {
        Ok(())
    }
}

/// Doubts what may be a list of neighbours, such as `1: 2`.
pub(super) fn check_colons(table: &Table, listing: &Listing) -> Result<(), Error> {
    let has_both =
        |name: &str| name.strip_suffix(':').is_some_and(|bare| listing.find(bare).is_some());
    let Some(name) = listing.names().find(|name| has_both(name)) else { return Ok(()) };
    let readings = [("if colons part the cells", "separator = \":\"")];
    table.doubt(
        table.top(),
        &format!("`{name}` is a node both with its colon and without"),
        &readings,
    )
}

/// Names of people, addresses and links have marks that no heading has.
fn could_be_a_heading(cell: &str) -> bool {
    !is_number(cell) && !cell.contains([',', '@']) && !cell.contains("://")
}

/// Doubts a first row that has been read as a link. It may be a header if no other link has its nodes.
pub(super) fn check_first_link(table: &Table, listing: &Listing) -> Result<(), Error> {
    let (Some(row), [first, later @ ..]) = (table.sample.first(), listing.ends()) else {
        return Ok(());
    };
    let mut nodes_later = later.iter().flatten();
    // pandas heads columns that have no names 0, 1 and so on.
    let is_of_a_long_sheet = table.separator != Separator::Spaces && later.len() > 2;
    let has_words_later = || nodes_later.clone().all(|&node| !is_number(listing.name(node)));
    let is_numbering = row.counts_from(0) && (is_of_a_long_sheet || has_words_later());
    let could_be_a_header = is_numbering || row.filled().all(could_be_a_heading);
    if !could_be_a_header || later.is_empty() || nodes_later.any(|node| first.contains(node)) {
        return Ok(());
    }
    table.doubt_first_row("this may be a header, since no other link has these nodes", "a link")
}

/// Doubts a first row that has been read as a link. It may be the highest node and the count of links.
pub(super) fn check_sizes(table: &Table, ends: [usize; 2], listing: &Listing) -> Result<(), Error> {
    let (Some(row), [_, later @ ..]) = (table.sample.first(), listing.ends()) else {
        return Ok(());
    };
    let numbers: Option<Vec<usize>> = row.filled().take(4).map(|cell| cell.parse().ok()).collect();
    let (Some(&[nodes, links] | &[nodes, _, links]), [0, 1]) = (numbers.as_deref(), ends) else {
        return Ok(());
    };
    let is_counted =
        |&node: &u32| listing.name(node).parse().is_ok_and(|number: usize| number <= nodes);
    if links < 2 || links != later.len() || !later.iter().flatten().all(is_counted) {
        return Ok(());
    }
    table.doubt_first_row("this may be the counts of the nodes and the links", "a link")
}
