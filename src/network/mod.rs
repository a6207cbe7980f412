//! Agents as the nodes of a network, whose links may have weights and may change.
//!
//! A model hands [`Plan::network`](crate::Plan::network) a [`Graph`] to start from, which it reads
//! from a file, generates or lists. Systems find neighbours through [`NetworkView`], and change links
//! and nodes through [`Network`]. With [`Plan::places`](crate::Plan::places), each [`Traveller`] stands
//! on a node.
//!
#![doc = include_str!("details.md")]

// Start at `access.rs`. `links.rs` is the adjacency lists, `ends.rs` one of them, and
// `stored.rs` their form in a snapshot.
// `graph.rs` is what a run starts from. It comes from `generators.rs`, from a file through `edge_list/`,
// or from a program through `held.rs`. `link_lines.rs` finds a file's link again for an error.
// `layout.rs` places the nodes in pictures.
// `travellers.rs` has the agents that stand on nodes, and `routes.rs` the shortest paths.
mod access;
mod edge_list;
mod ends;
mod generators;
mod graph;
mod held;
mod layout;
mod link_lines;
mod links;
mod routes;
mod stored;
mod travellers;

pub use self::access::{Network, NetworkView};
pub(crate) use self::access::{give_birth_to_a_node, link_to_parents};
pub use self::graph::Graph;
pub(crate) use self::links::Adjacency;
pub use self::links::{Link, Links, Node};
pub use self::routes::Routes;
pub use self::travellers::Traveller;
pub(crate) use self::travellers::{Journey, Places, give_birth_to_a_traveller, not_a_node};
