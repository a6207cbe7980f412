//! The likely spellings of a pattern, summed by the forward-backward algorithm.
//!
//! Spellings that end in the same context are merged. Those with too small a share are dropped on
//! the way, judged with a look ahead at the letters that show, so that a beam is enough.

use foldhash::HashMap;

use super::contexts::Contexts;
use crate::models::hangman::Word;

struct Node {
    state: u32,
    /// The weight of the spellings that lead here.
    forward: f32,
}

struct Edge {
    from: u32,
    to: u32,
    weight: f32,
    /// The position times the number of letters, plus the letter.
    spot: u32,
}

pub(super) struct Lattice<'a> {
    contexts: &'a Contexts,
    /// The least share of the probability with which a spelling goes on to the next position.
    beam: f32,
    /// For each spot, how well its letter suits what must follow, by pairs of letters alone.
    outlook: Vec<f32>,
    /// What the weights at each position were divided by, to keep them in range.
    scales: Vec<f32>,
    /// The weight of all spellings that were kept.
    total: f32,
    /// For each spot, the probability that the word has that letter at that position.
    pub shares: Vec<f32>,
}

fn outlook(contexts: &Contexts, allowed: &[&[usize]]) -> Vec<f32> {
    let letters = contexts.boundary();
    let mut outlook = vec![0.0; allowed.len() * letters];
    for position in (0..allowed.len()).rev() {
        let (here, later) = outlook[position * letters..].split_at_mut(letters);
        for &letter in allowed[position] {
            let arcs = contexts.after(contexts.state_of(letter));
            here[letter] = match allowed.get(position + 1) {
                Some(next) => next.iter().map(|&next| arcs[next].probability * later[next]).sum(),
                None => arcs[letters].probability,
            };
        }
        let sum: f32 = here.iter().sum();
        here.iter_mut().for_each(|value| *value /= sum);
    }
    outlook
}

impl<'a> Lattice<'a> {
    /// `allowed` has the letters that each position may hold, and at least one.
    pub fn new(contexts: &'a Contexts, allowed: &[&[usize]], beam: f32) -> Self {
        let letters = contexts.boundary();
        let outlook = outlook(contexts, allowed);
        let mut nodes = vec![Node { state: contexts.state_of(letters), forward: 1.0 }];
        let mut edges = Vec::with_capacity(1 << 10);
        let mut scales = Vec::new();
        let mut first = 0;
        let mut places: HashMap<u32, u32> = HashMap::default();
        for (position, (allowed, outlook)) in
            allowed.iter().zip(outlook.chunks(letters)).enumerate()
        {
            let promise = |node: &Node| {
                let arcs = contexts.after(node.state);
                node.forward
                    * allowed
                        .iter()
                        .map(|&letter| arcs[letter].probability * outlook[letter])
                        .sum::<f32>()
            };
            let scale = nodes[first..].iter().map(promise).sum::<f32>();
            let end = nodes.len();
            let least = scale * beam;
            for from in first..end {
                let arcs = contexts.after(nodes[from].state);
                let forward = nodes[from].forward;
                for &letter in allowed.iter().filter(|&&letter| {
                    forward * arcs[letter].probability * outlook[letter] >= least
                }) {
                    let state = arcs[letter].next;
                    let weight = arcs[letter].probability / scale;
                    let to = *places.entry(state).or_insert_with(|| {
                        nodes.push(Node { state, forward: 0.0 });
                        nodes.len() as u32 - 1
                    });
                    nodes[to as usize].forward += forward * weight;
                    edges.push(Edge {
                        from: from as u32,
                        to,
                        weight,
                        spot: (position * letters + letter) as u32,
                    });
                }
            }
            places.clear();
            scales.push(scale);
            first = end;
        }

        let mut backward = vec![0.0; first];
        backward.extend(
            nodes[first..].iter().map(|node| contexts.after(node.state)[letters].probability),
        );
        let total: f32 =
            nodes.iter().zip(&backward).skip(first).map(|(node, end)| node.forward * end).sum();
        let mut shares = vec![0.0; outlook.len()];
        for &Edge { from, to, weight, spot } in edges.iter().rev().filter(|_| total > 0.0) {
            let onward = weight * backward[to as usize];
            backward[from as usize] += onward;
            shares[spot as usize] += onward * nodes[from as usize].forward / total;
        }
        Self { contexts, beam, outlook, scales, total, shares }
    }

    /// The share of one spelling, if it is sure to have stayed in the beam.
    pub fn share_of(&self, word: Word) -> Option<f32> {
        let letters = self.contexts.boundary();
        let mut state = self.contexts.state_of(letters);
        let mut weight = 1.0;
        for ((letter, outlook), scale) in
            word.letters().zip(self.outlook.chunks(letters)).zip(&self.scales)
        {
            let arc = self.contexts.after(state)[letter.index()];
            state = arc.next;
            weight = weight * arc.probability / scale;
            let is_in_the_beam = weight * outlook[letter.index()] >= self.beam;
            if !is_in_the_beam {
                return None;
            }
        }
        Some(weight * self.contexts.after(state)[letters].probability / self.total)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::models::hangman::Dictionary;

    #[test]
    fn with_no_beam_it_equals_a_sum_over_every_spelling() {
        let contexts = Contexts::learn(&Dictionary::of(&[
            "abc", "abca", "cab", "cabca", "bb", "cabcab", "acca",
        ]));
        for state in 0..12 {
            assert!(
                (contexts.after(state).iter().map(|arc| arc.probability).sum::<f32>() - 1.0).abs()
                    < 1e-5
            );
        }
        let allowed: [&[usize]; 6] = [&[0, 2], &[0, 2], &[1], &[0, 2], &[0, 1, 2], &[0, 2]];
        let spellings = allowed.iter().fold(vec![vec![]], |starts: Vec<Vec<usize>>, letters| {
            starts
                .iter()
                .flat_map(|start| letters.iter().map(|&letter| [&start[..], &[letter]].concat()))
                .collect()
        });
        let probability = |spelling: &Vec<usize>| {
            let step = |(state, so_far), &symbol: &usize| {
                let arc = contexts.after(state)[symbol];
                (arc.next, so_far * arc.probability)
            };
            spelling.iter().chain(&[3]).fold((contexts.state_of(3), 1.0f32), step).1
        };
        let total: f32 = spellings.iter().map(probability).sum();
        for (spot, share) in Lattice::new(&contexts, &allowed, 0.0).shares.into_iter().enumerate() {
            let weight: f32 = spellings
                .iter()
                .filter(|spelling| spelling[spot / 3] == spot % 3)
                .map(probability)
                .sum();
            assert!((share - weight / total).abs() < 1e-5, "{spot}");
        }
    }
}
