//! Collects the nodes and the links of a file.

use std::borrow::Cow;
use std::sync::Arc;

use unicode_normalization::UnicodeNormalization;

use super::HELP;
use crate::base::{Error, Fingerprint, KeyTable};
use crate::input::{Row, Separator, Text, check_room, is_number};
use crate::network::Graph;
use crate::network::graph::Pairs;
use crate::network::link_lines::LinkLines;

/// What other formats put between or after two nodes.
const NO_NAMES: [&str; 6] = ["->", "--", "<->", "-", "{}", "pp"];

/// After every this many links, the reader checks that there is memory for as many again as it has.
const LINKS_PER_MEMORY_CHECK: usize = 1 << 18;

/// Whether a cell could only be a heading.
fn is_heading(cell: &str) -> bool {
    ["source", "target", "weight"].iter().any(|heading| cell.eq_ignore_ascii_case(heading))
}

pub(super) struct Listing<'a> {
    pub text: &'a Text,
    separator: Separator,
    names: KeyTable,
    pairs: Pairs,
    starts: Vec<u32>,
    two_way: Vec<u32>,
}

impl<'a> Listing<'a> {
    pub fn new(text: &'a Text, separator: Separator) -> Self {
        Self {
            text,
            separator,
            names: KeyTable::default(),
            pairs: Pairs::default(),
            starts: Vec::new(),
            two_way: Vec::new(),
        }
    }

    pub fn ends(&self) -> &[[u32; 2]] {
        &self.pairs.ends
    }

    pub fn name(&self, node: u32) -> &str {
        str::from_utf8(self.names.key(node)).unwrap_or_default()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        (0..self.names.len() as u32).map(|node| self.name(node))
    }

    pub fn find(&self, name: &str) -> Option<u32> {
        self.names.find(name.as_bytes(), Fingerprint::of(name.as_bytes()))
    }

    pub fn are_all_numbers(&self) -> bool {
        self.names().all(is_number)
    }

    /// The number of the node that a row names.
    #[inline]
    pub fn node(&mut self, row: &Row, name: &str) -> Result<u32, Error> {
        let is_kept = name.is_ascii() || self.text.keys().normalize == Some(false);
        let name: Cow<str> = if is_kept { name.into() } else { name.nfc().collect() };
        let print = Fingerprint::of(name.as_bytes());
        if let Some(known) = self.names.find(name.as_bytes(), print) {
            return Ok(known);
        }
        let problem = if name.is_empty() {
            "this line does not have two nodes".to_owned()
        } else if name.contains(" # ")
            || (self.separator == Separator::Spaces && NO_NAMES.contains(&&*name))
        {
            format!("`{name}` does not look like a node")
        } else if row.cells.iter().filter(|cell| is_heading(cell)).count() > 1
            && self.text.keys().header != Some(false)
        {
            "this looks like a header, which must come first and name both nodes".to_owned()
        } else {
            return Ok(self.names.number(name.as_bytes(), print));
        };
        Err(self.text.error_at(row.source.trim(), problem).help(HELP))
    }

    /// Adds those of the nodes 1 to `count`, each after `prefix`, that it does not have yet.
    pub fn add_numbered_nodes(&mut self, prefix: &str, count: usize) -> Result<(), Error> {
        Graph::of_pairs(count, Pairs::default())?;
        check_room(self.text.origin(), 128 * count as u64)?;
        (1..=count).try_for_each(|number| {
            self.node(&Row::default(), &format!("{prefix}{number}")).map(drop)
        })
    }

    #[inline]
    pub fn link(
        &mut self,
        row: &Row,
        ends: [u32; 2],
        weight: f64,
        is_two_way: bool,
    ) -> Result<(), Error> {
        let count = self.pairs.ends.len();
        if count.is_multiple_of(LINKS_PER_MEMORY_CHECK) {
            let bytes = 24 * count + 48 * self.names.len() + self.names.key_bytes();
            check_room(self.text.origin(), 2 * bytes as u64)?;
        }
        if is_two_way {
            self.two_way.push(count as u32);
        }
        self.starts.push(self.text.span_of(row.source).start as u32);
        self.pairs.push(ends, weight);
        Ok(())
    }

    /// Refuses one number in two spellings, as pandas and R can write it.
    pub fn check_spellings(&self) -> Result<(), Error> {
        let decimals = self.names().filter(|name| name.ends_with(".0") || name.contains("e+"));
        for (name, plain) in
            decimals.filter_map(|name| Some((name, name.parse::<f64>().ok()?.to_string())))
        {
            if self.find(&plain).is_some() {
                let problem =
                    format!("`{}` has both `{plain}` and `{name}` as nodes", self.text.origin());
                let help = "write each node in one way, such as with `astype(int)` in pandas";
                return Err(self.text.error(problem).help(help));
            }
        }
        Ok(())
    }

    /// `is_directed` is what the file's format says, if it does. The key `directed` comes before that.
    pub fn into_graph(mut self, is_directed: Option<bool>) -> Result<Graph, Error> {
        let keys = self.text.keys();
        let count = self.pairs.ends.len() as u32;
        let is_directed = keys.directed.or(is_directed);
        let has_weights = !self.pairs.weights.is_empty();
        self.pairs.ends.shrink_to_fit();
        let mut graph = Graph::of_pairs(self.names.len(), self.pairs)?;
        graph.names = Some(Arc::new(self.names));
        graph.two_way =
            if is_directed == Some(false) { (0..count).collect() } else { self.two_way };
        graph.repeats = keys.repeats;
        if has_weights && keys.repeats.is_none() {
            check_room(self.text.origin(), self.text.as_str().len() as u64)?;
            graph.lines =
                Some(Arc::new(LinkLines { text: self.text.clone(), starts: self.starts }));
        }
        Ok(if is_directed == Some(true) { graph.directed() } else { graph })
    }
}
