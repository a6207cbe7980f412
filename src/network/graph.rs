//! The network that a run starts from.

use std::sync::Arc;

use foldhash::HashMap;

use super::generators::{preferential, random, small_world};
use super::link_lines::LinkLines;
use crate::base::{Error, KeyTable, Notes, has_room_for};
use crate::engine::{Draws, MOST_AGENTS};
use crate::input::Repeats;

const MOST_LINKS: f64 = 1e9;

/// About the memory that a link takes.
const LINK_BYTES: f64 = 40.0;

/// Links between nodes that are numbered from 0.
#[derive(Clone, Default)]
pub(super) struct Pairs {
    pub ends: Vec<[u32; 2]>,
    /// The weights of the first links. Any links after those have the weight 1.
    pub weights: Vec<f64>,
}

impl Pairs {
    pub fn push(&mut self, ends: [u32; 2], weight: f64) {
        if weight != 1.0 {
            self.weights.resize(self.ends.len(), 1.0);
            self.weights.push(weight);
        }
        self.ends.push(ends);
    }

    pub fn iter(&self) -> impl Iterator<Item = ([u32; 2], f64)> {
        self.ends.iter().copied().zip(self.weights.iter().copied().chain(std::iter::repeat(1.0)))
    }

    /// For each link, the place of the first that has its ends.
    fn firsts(&self, is_directed: bool) -> impl Iterator<Item = usize> {
        let mut firsts = HashMap::default();
        self.ends.iter().zip(0..).map(move |(&[from, to], place): (_, u32)| {
            let ends = if is_directed { [from, to] } else { [from.min(to), from.max(to)] };
            *firsts.entry(ends).or_insert(place) as usize
        })
    }

    fn weight(&self, place: usize) -> f64 {
        self.weights.get(place).copied().unwrap_or(1.0)
    }

    /// Each link once, with the sum of its weights.
    fn summed(&self, is_directed: bool) -> Self {
        let mut sums = vec![None; self.ends.len()];
        for (place, first) in self.firsts(is_directed).enumerate() {
            *sums[first].get_or_insert(0.0) += self.weight(place);
        }
        let mut summed = Self::default();
        let once = self.ends.iter().zip(sums).filter_map(|(&ends, sum)| Some((ends, sum?)));
        once.for_each(|(ends, sum)| summed.push(ends, sum));
        summed
    }
}

#[derive(Clone)]
enum LinkSource {
    Listed(Arc<Pairs>),
    Random { degree: f64 },
    SmallWorld { degree: usize, rewiring: f64 },
    Preferential { links: usize },
}

/// Nodes and links for [`Plan::network`](crate::Plan::network), which is undirected unless it is made
/// [`directed`](Self::directed). A generated one is drawn anew for each replicate.
/// [`Plan::read_graph`](crate::Plan::read_graph) reads one from a file.
#[derive(Clone)]
pub struct Graph {
    pub(super) nodes: usize,
    pub(super) is_directed: bool,
    pub(super) names: Option<Arc<KeyTable>>,
    /// The places of the links that a file marks as undirected.
    pub(super) two_way: Vec<u32>,
    /// What the user has said of links that a file lists more than once.
    pub(super) repeats: Option<Repeats>,
    /// Where a file has its links, if two weights for one of them are to be refused.
    pub(super) lines: Option<Arc<LinkLines>>,
    source: LinkSource,
}

impl Graph {
    fn new(nodes: usize, links: f64, source: LinkSource) -> Result<Self, Error> {
        if nodes > MOST_AGENTS || links > MOST_LINKS || !has_room_for((links * LINK_BYTES) as u64) {
            return Err(Error::input(format!(
                "a network of {nodes} nodes and {links:.0} links is too large"
            ))
            .help(format!(
                "the limits are {MOST_AGENTS} nodes, a billion links and the memory at hand"
            )));
        }
        Ok(Self {
            nodes,
            is_directed: false,
            names: None,
            two_way: Vec::new(),
            repeats: None,
            lines: None,
            source,
        })
    }

    pub(super) fn of_pairs(nodes: usize, pairs: Pairs) -> Result<Self, Error> {
        Self::new(nodes, pairs.ends.len() as f64, LinkSource::Listed(Arc::new(pairs)))
    }

    /// Nodes numbered from 0, and links as `(from, to, weight)`. A link that is listed twice must have
    /// one weight.
    pub fn listed(
        nodes: usize,
        links: impl IntoIterator<Item = (usize, usize, f64)>,
    ) -> Result<Self, Error> {
        let mut pairs = Pairs::default();
        for (from, to, weight) in links {
            if from.max(to) >= nodes || !weight.is_finite() {
                return Err(Error::input(format!(
                    "{nodes} nodes cannot have the link ({from}, {to}, {weight})"
                ))
                .help("nodes count from 0, and a weight must be finite"));
            }
            pairs.push([from as u32, to as u32], weight);
        }
        Self::of_pairs(nodes, pairs)
    }

    /// Erdős and Rényi's graph: each link is there by itself, with the probability that gives a node
    /// `degree` neighbours on average.
    pub fn random(nodes: usize, degree: f64) -> Result<Self, Error> {
        if !(0.0..=nodes.saturating_sub(1) as f64).contains(&degree) {
            return Err(Error::input(format!(
                "each of {nodes} nodes cannot have {degree} neighbours"
            )));
        }
        Self::new(nodes, nodes as f64 * degree, LinkSource::Random { degree })
    }

    /// Watts and Strogatz's graph: a ring in which each node has its `degree` nearest as neighbours.
    /// Each link's far end then moves to a random node with the probability `rewiring`.
    pub fn small_world(nodes: usize, degree: usize, rewiring: f64) -> Result<Self, Error> {
        if degree % 2 == 1 || degree >= nodes || !(0.0..=1.0).contains(&rewiring) {
            return Err(Error::input(format!(
                "there is no small world of {nodes} nodes, degree {degree} and rewiring {rewiring}"
            ))
            .help(
                "the degree must be even and less than the nodes, and the rewiring a probability",
            ));
        }
        Self::new(nodes, nodes as f64 * degree as f64, LinkSource::SmallWorld { degree, rewiring })
    }

    /// Barabási and Albert's graph: after a first star, each node links to so many earlier ones, in
    /// proportion to the links that they have.
    pub fn preferential(nodes: usize, links: usize) -> Result<Self, Error> {
        if !(1..nodes).contains(&links) {
            return Err(Error::input(format!(
                "each of {nodes} nodes cannot link to {links} earlier ones"
            )));
        }
        Self::new(nodes, nodes as f64 * links as f64, LinkSource::Preferential { links })
    }

    /// Has each link lead only from its first node to its second, unless its file or its path says
    /// that the link is undirected.
    #[must_use]
    pub fn directed(mut self) -> Self {
        if let LinkSource::Listed(pairs) = &mut self.source {
            for &place in self.two_way.iter().filter(|_| !self.is_directed) {
                let [from, to] = pairs.ends[place as usize];
                let weight = pairs.weight(place as usize);
                // A loop leads both ways as it is, and must not count twice in a sum.
                let is_a_loop = from == to && self.repeats == Some(Repeats::Sum);
                Arc::make_mut(pairs).push([to, from], if is_a_loop { 0.0 } else { weight });
            }
        }
        Self { is_directed: true, ..self }
    }

    /// Refuses a link that is listed again with another weight, unless the user has said
    /// which holds.
    pub(super) fn check_repeats(&self, notes: &Notes) -> Result<(), Error> {
        let (LinkSource::Listed(pairs), None) = (&self.source, self.repeats) else { return Ok(()) };
        let mut links = pairs.firsts(self.is_directed).enumerate();
        let repeat = links.find(|&(place, first)| pairs.weight(place) != pairs.weight(first));
        let Some((later, earlier)) = repeat else { return Ok(()) };
        if let Some(lines) = &self.lines {
            // The ways back that `directed` has added are at the end.
            let listed = pairs.ends.len() - if self.is_directed { self.two_way.len() } else { 0 };
            let in_file = |place: usize| {
                place.checked_sub(listed).map_or(place, |nth| self.two_way[nth] as usize)
            };
            return Err(lines.refuse_repeat([earlier, later].map(in_file)));
        }
        let [from, to] = pairs.ends[later];
        let problem = format!("the link ({from}, {to}) is listed again with another weight");
        notes.doubt(Error::input(problem).help("list each link once, or make the graph directed"))
    }

    /// Lists the links. `draws` is called only if the graph is generated.
    pub(super) fn pairs<'a>(&self, draws: impl FnOnce() -> Draws<'a>) -> Arc<Pairs> {
        let nodes = self.nodes as u32;
        let ends = match self.source {
            LinkSource::Listed(ref pairs) if self.repeats == Some(Repeats::Sum) => {
                return Arc::new(pairs.summed(self.is_directed));
            }
            LinkSource::Listed(ref pairs) => return pairs.clone(),
            LinkSource::Random { degree } => random(nodes, self.is_directed, degree, &mut draws()),
            LinkSource::SmallWorld { degree, rewiring } => {
                small_world(nodes, degree as u32, rewiring, &mut draws())
            }
            LinkSource::Preferential { links } => preferential(nodes, links, &mut draws()),
        };
        Arc::new(Pairs { ends, weights: Vec::new() })
    }
}
