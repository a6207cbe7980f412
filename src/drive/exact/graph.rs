//! A game as a graph. A node has moves, and a move leads by chance to other nodes.
//!
//! A node at which nobody chooses has one move. With no choice at all it is a Markov chain.

use std::ops::Range;

/// `Odds` is a probability, or what stands for one.
#[derive(Clone, Copy)]
#[repr(C, packed(4))]
pub(super) struct Edge<Odds> {
    pub to: u32,
    pub odds: Odds,
}

pub(super) struct Graph<Odds> {
    /// Who chooses at each node, or 0.
    pub seats: Vec<u8>,
    /// Where the moves of each node start, and the edges of each move. Both end with the total.
    first_moves: Vec<u32>,
    first_edges: Vec<u32>,
    pub edges: Vec<Edge<Odds>>,
}

impl<Odds> Default for Graph<Odds> {
    fn default() -> Self {
        Self { seats: Vec::new(), first_moves: vec![0], first_edges: vec![0], edges: Vec::new() }
    }
}

impl<Odds> Graph<Odds> {
    /// How many nodes it has.
    #[inline]
    pub fn len(&self) -> u32 {
        self.seats.len() as u32
    }

    /// The moves of some nodes.
    #[inline]
    pub fn moves_of(&self, nodes: Range<u32>) -> Range<usize> {
        self.first_moves[nodes.start as usize] as usize
            ..self.first_moves[nodes.end as usize] as usize
    }

    #[inline]
    pub fn moves(&self, node: u32) -> Range<usize> {
        self.moves_of(node..node + 1)
    }

    /// The places of the edges of some moves.
    #[inline]
    pub fn span(&self, moves: Range<usize>) -> Range<u32> {
        self.first_edges[moves.start]..self.first_edges[moves.end]
    }

    #[inline]
    pub fn edges_of(&self, moves: Range<usize>) -> &[Edge<Odds>] {
        let Range { start, end } = self.span(moves);
        &self.edges[start as usize..end as usize]
    }

    /// Ends a move, which has the edges since the last one.
    #[inline]
    pub fn end_move(&mut self) {
        self.end_move_at(self.edges.len() as u32);
    }

    /// Ends a move whose edges are still to come, at the place after its last.
    #[inline]
    pub fn end_move_at(&mut self, end: u32) {
        self.first_edges.push(end);
    }

    /// Ends a node, which has the moves since the last one.
    #[inline]
    pub fn end_node(&mut self, seat: u8) {
        self.seats.push(seat);
        self.first_moves.push(self.first_edges.len() as u32 - 1);
    }

    /// Keeps only the first so many nodes.
    #[inline]
    pub fn truncate(&mut self, nodes: u32) {
        let moves = self.first_moves[nodes as usize] as usize;
        self.edges.truncate(self.first_edges[moves] as usize);
        self.first_edges.truncate(moves + 1);
        self.first_moves.truncate(nodes as usize + 1);
        self.seats.truncate(nodes as usize);
    }

    /// Becomes a copy of another's nodes from `first` on, whose edges lead where `retarget` says.
    #[inline]
    pub fn copy_from(&mut self, other: &Self, first: u32, mut retarget: impl FnMut(u32) -> u32)
    where
        Odds: Copy,
    {
        let moves = other.moves_of(first..other.len());
        let first_move = moves.start as u32;
        let first_edge = other.first_edges[moves.start];
        self.truncate(0);
        self.seats.extend_from_slice(&other.seats[first as usize..]);
        self.first_moves
            .extend(other.first_moves[first as usize + 1..].iter().map(|start| start - first_move));
        self.first_edges
            .extend(other.first_edges[moves.start + 1..].iter().map(|start| start - first_edge));
        let edges = other.edges_of(moves).iter();
        self.edges.extend(edges.map(|&Edge { to, odds }| Edge { to: retarget(to), odds }));
    }
}
