//! A graph that a program holds, and hands over in place of an edge list's file.

use std::sync::Arc;

use serde::Deserialize;

use super::Graph;
use crate::base::{Error, Fingerprint, KeyTable};

#[derive(Deserialize)]
struct Held {
    names: Vec<String>,
    links: Vec<(usize, usize, f64)>,
    directed: bool,
}

impl Graph {
    /// Whether the path of an input says that its text is for [`from_json`](Self::from_json).
    pub(super) fn is_held_at(path: &str) -> bool {
        path.starts_with("<the graph ") && path.ends_with('>')
    }

    /// Reads `{"names": ["a", "b"], "links": [[0, 1, 1.0]], "directed": false}`, and passes over other keys.
    #[doc(hidden)]
    pub fn from_json(json: &str) -> Result<Self, Error> {
        let Held { names, links, directed } = serde_json::from_str(json)
            .map_err(|error| Error::input(format!("this is no graph: {error}")))?;
        let mut table = KeyTable::default();
        for (place, name) in (0..).zip(&names) {
            if table.number(name.as_bytes(), Fingerprint::of(name.as_bytes())) != place {
                return Err(Error::input(format!("two nodes are named `{name}`")));
            }
        }
        let two_way = Vec::from_iter(0..if directed { 0 } else { links.len() as u32 });
        let mut graph = Self::listed(names.len(), links)?;
        graph.names = Some(Arc::new(table));
        graph.two_way = two_way;
        graph.is_directed = directed;
        Ok(graph)
    }
}
