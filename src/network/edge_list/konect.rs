//! The header of a list from KONECT, as its handbook has it.
//!
//! ```text
//! % asym unweighted     `sym`, `asym` or `bip`, and the kind of weights
//! % 2 3 3               if it is there: the links, and the nodes at their two ends
//! ```

use super::listing::Listing;
use crate::base::Error;
use crate::input::{Text, first_lines};

/// A bipartite list numbers the nodes of each side from 1, so their names get these.
const SIDES: [&str; 2] = ["left.", "right."];

#[derive(PartialEq)]
enum Format {
    Undirected,
    Directed,
    Bipartite,
}

pub(super) struct Konect<'a> {
    format: Format,
    sizes: Option<Sizes<'a>>,
}

struct Sizes<'a> {
    line: &'a str,
    links: usize,
    nodes: [usize; 2],
}

fn words(line: &str) -> Vec<&str> {
    line.trim().strip_prefix('%').unwrap_or_default().split_whitespace().collect()
}

impl<'a> Konect<'a> {
    pub fn of(text: &Text, comments: &'a str) -> Result<Option<Self>, Error> {
        let mut lines = first_lines(comments);
        let first = lines.next().unwrap_or_default();
        let format = match words(first)[..] {
            ["sym" | "asym" | "bip", "dynamic", ..] => {
                return Err(text
                    .error_at(first, "this list adds and removes links over time")
                    .help("list the links that there are at one time"));
            }
            ["sym", ..] => Format::Undirected,
            ["asym", ..] => Format::Directed,
            ["bip", ..] => Format::Bipartite,
            _ => return Ok(None),
        };
        let sizes = lines.next().and_then(|line| {
            let numbers: Option<Vec<usize>> =
                words(line).iter().map(|word| word.parse().ok()).collect();
            let [links, one, other] = numbers?.try_into().ok()?;
            Some(Sizes { line, links, nodes: [one, other] })
        });
        Ok(Some(Self { format, sizes }))
    }

    pub fn sides(&self) -> Option<[&'static str; 2]> {
        (self.format == Format::Bipartite).then_some(SIDES)
    }

    /// Holds the links to their stated count, adds the nodes that have none, and says if they are directed.
    pub fn finish(&self, listing: &mut Listing) -> Result<bool, Error> {
        if let Some(Sizes { line, links, nodes }) = self.sizes {
            let found = listing.ends().len();
            if found < links {
                return Err(listing
                    .text
                    .error_at(
                        line,
                        format!("this says that there are {links} links, but {found} follow"),
                    )
                    .help("get the whole file, or delete this line if a part is meant"));
            }
            let [one, other] = self.sides().unwrap_or_default();
            let is_counted = |name: &str| {
                let number = |prefix| name.strip_prefix(prefix)?.parse::<usize>().ok();
                [one, other].into_iter().zip(nodes).any(|(side, count)| {
                    number(side).is_some_and(|node| (1..=count).contains(&node))
                })
            };
            if listing.names().all(is_counted) {
                listing.add_numbered_nodes(one, nodes[0])?;
                listing.add_numbered_nodes(other, nodes[1])?;
            }
        }
        Ok(self.format == Format::Directed)
    }
}
