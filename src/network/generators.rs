//! Random graphs, as lists of links between nodes that are numbered from 0.
//!
//! The graph crates' generators do not promise the same graph for a seed in every release.

use foldhash::HashSet;

use crate::engine::Draws;

/// Skips from each link to the next, as Batagelj and Brandes (2005) do.
pub(super) fn random(
    nodes: u32,
    is_directed: bool,
    degree: f64,
    draws: &mut Draws,
) -> Vec<[u32; 2]> {
    let mut ends = Vec::new();
    let log_absent = libm::log1p(-degree / f64::from(nodes.max(2) - 1));
    let mut gap = || (libm::log1p(-draws.uniform()) / log_absent).min(1e18) as u64;
    let mut next = if degree > 0.0 { gap() } else { u64::MAX };
    for from in 0..nodes {
        let others = u64::from(if is_directed { nodes - 1 } else { from });
        while next < others {
            ends.push([from, next as u32 + u32::from(next as u32 >= from)]);
            next += 1 + gap();
        }
        next -= others;
    }
    ends
}

pub(super) fn small_world(
    nodes: u32,
    degree: u32,
    rewiring: f64,
    draws: &mut Draws,
) -> Vec<[u32; 2]> {
    let ring =
        (1..=degree / 2).flat_map(|step| (0..nodes).map(move |from| [from, (from + step) % nodes]));
    let mut ends = Vec::from_iter(ring);
    let unordered = |[one, other]: [u32; 2]| [one.min(other), one.max(other)];
    let mut present = HashSet::from_iter(ends.iter().copied().map(unordered));
    let mut degrees = vec![degree; nodes as usize];
    for [from, to] in &mut ends {
        if draws.flip(rewiring) && degrees[*from as usize] + 1 < nodes {
            let mut tries = std::iter::repeat_with(|| draws.below(nodes as usize) as u32);
            let new = tries
                .find(|new| new != from && present.insert(unordered([*from, *new])))
                .unwrap_or(*to);
            present.remove(&unordered([*from, *to]));
            degrees[*to as usize] -= 1;
            degrees[new as usize] += 1;
            *to = new;
        }
    }
    ends
}

pub(super) fn preferential(nodes: u32, links: usize, draws: &mut Draws) -> Vec<[u32; 2]> {
    let mut ends = Vec::from_iter((1..=links as u32).map(|tip| [tip, 0]));
    let mut last_chosen_by = vec![0; nodes as usize];
    for from in links as u32 + 1..nodes {
        // Each end of an earlier link is as likely, so a node's chance goes with its degree.
        let earlier = ends.len();
        while ends.len() < earlier + links {
            let to = ends.as_flattened()[draws.below(2 * earlier)];
            if std::mem::replace(&mut last_chosen_by[to as usize], from) != from {
                ends.push([from, to]);
            }
        }
    }
    ends
}
