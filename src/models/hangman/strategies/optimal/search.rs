//! Branch and bound over the sets of words that a player cannot yet tell apart.
//!
//! A set costs the misses of its best letter plus the costs of the parts that the answer splits it
//! into. A letter that every word has costs nothing and can only help, so such letters are played
//! at once. What is left are [`Subproblem`]s, in which any guess misses someone, and only they branch.
//!
//! The search first tries only the few most common letters at each subproblem, which finds good play
//! quickly. It then proves ever larger subproblems along that play with every letter allowed.

use std::cmp::Reverse;
use std::ops::Range;

use foldhash::HashMap;
use smallvec::SmallVec;

use crate::models::hangman::{Letter, Word};

/// How many letters each early pass tries at a subproblem.
const WIDTHS: [usize; 3] = [2, 3, 4];
const EVERY_LETTER: usize = usize::MAX;

/// A set of words by its content: the sum of a 128-bit hash of each.
pub(super) type Key = u128;

pub(super) fn key_of(word: Word) -> Key {
    let bytes: SmallVec<[u8; 64]> = word.letters().map(|letter| letter.index() as u8).collect();
    xxhash_rust::xxh3::xxh3_128(&bytes)
}

/// The best play that was found for the words of one length.
pub(super) struct Solution {
    /// The letter for each subproblem that it can meet.
    pub letters: Vec<(Key, Letter)>,
    pub misses: u64,
    /// No play has fewer misses than this.
    pub lower_bound: u64,
}

/// Three or more words with no letter that splits them and misses none.
#[derive(Clone)]
struct Subproblem {
    /// Where its words are in the search's stack.
    words: Range<usize>,
    key: Key,
    /// What it costs at least, by its letter counts alone.
    least: u32,
}

/// What is known of a subproblem.
#[derive(Clone, Copy)]
struct Bounds {
    /// The best play so far starts with `letter`, and costs no more than `upper`.
    upper: u32,
    letter: Option<Letter>,
    /// No play among the `width` most common letters costs less than `lower`.
    lower: u32,
    width: u8,
}

pub(super) struct Search<'a> {
    words: Vec<Word<'a>>,
    keys: Vec<Key>,
    /// Each word's different letters, end to end, and where each word's start.
    letters: Vec<Letter>,
    starts: Vec<u32>,
    /// The words of the subproblems in hand, each with where it has the letter that last split it.
    stack: Vec<(u64, u32)>,
    subproblems: Vec<Subproblem>,
    known: HashMap<Key, Bounds>,
    /// How many words have each letter, and the letters that any has. Both are scratch.
    counts: Vec<u32>,
    present: Vec<Letter>,
    width: usize,
    nodes_left: u64,
}

impl<'a> Search<'a> {
    pub fn new(words: Vec<Word<'a>>, alphabet: usize) -> Self {
        let mut letters = Vec::new();
        let mut starts = vec![0];
        for word in &words {
            let mut distinct: Vec<Letter> = word.letters().collect();
            distinct.sort_unstable();
            distinct.dedup();
            letters.extend(distinct);
            starts.push(letters.len() as u32);
        }
        Self {
            keys: words.iter().copied().map(key_of).collect(),
            stack: (0..words.len() as u32).map(|word| (0, word)).collect(),
            words,
            letters,
            starts,
            subproblems: Vec::new(),
            known: HashMap::default(),
            counts: vec![0; alphabet],
            present: Vec::new(),
            width: 1,
            nodes_left: u64::MAX,
        }
    }

    /// Spends up to `budget` nodes, each a letter tried on a subproblem, on top of the play of `presence`.
    pub fn run(mut self, budget: u64) -> Solution {
        let pairs = self.decompose(0..self.words.len());
        let roots = self.subproblems.clone();
        let pass = |search: &mut Self, width| {
            search.width = width;
            roots.iter().for_each(|root| _ = search.solve(root, u32::MAX));
        };
        pass(&mut self, 1);
        self.nodes_left = budget / 2;
        WIDTHS.into_iter().for_each(|width| pass(&mut self, width));
        self.width = EVERY_LETTER;
        self.nodes_left += budget.div_ceil(2);
        let mut solution = Solution { letters: Vec::new(), misses: 0, lower_bound: 0 };
        for doublings in 3..=self.words.len().ilog2().max(2) + 1 {
            solution.letters.clear();
            let each =
                roots.iter().map(|root| self.prove(root, 1 << doublings, &mut solution.letters));
            let (lower, upper) =
                each.fold((pairs, pairs), |sum, part| (sum.0 + part.0, sum.1 + part.1));
            (solution.lower_bound, solution.misses) = (lower.into(), upper.into());
        }
        solution
    }

    /// Counts the words that have each letter. The caller sets the counts back to zero.
    fn count_letters(&mut self, words: Range<usize>) {
        self.present.clear();
        for &(_, word) in &self.stack[words] {
            let distinct =
                self.starts[word as usize] as usize..self.starts[word as usize + 1] as usize;
            for &letter in &self.letters[distinct] {
                if self.counts[letter.index()] == 0 {
                    self.present.push(letter);
                }
                self.counts[letter.index()] += 1;
            }
        }
    }

    /// Notes where each word has a letter, and says whether they differ.
    fn mark(&mut self, words: Range<usize>, letter: Letter) -> bool {
        let words = &mut self.stack[words];
        words.iter_mut().for_each(|word| word.0 = self.words[word.1 as usize].positions(letter));
        words.iter().any(|word| word.0 != words[0].0)
    }

    /// Decomposes each part of words that have just been marked.
    fn decompose_parts(&mut self, words: Range<usize>) -> u32 {
        self.stack[words.clone()].sort_unstable_by_key(|word| word.0);
        let mut start = words.start;
        let mut pairs = 0;
        while start < words.end {
            let part = self.stack[start..words.end]
                .iter()
                .take_while(|word| word.0 == self.stack[start].0);
            let end = start + part.count();
            pairs += self.decompose(start..end);
            start = end;
        }
        pairs
    }

    /// Plays the free letters, and pushes the subproblems that are left. Returns the number of pairs that
    /// are left too: each costs one miss, however it is played.
    fn decompose(&mut self, words: Range<usize>) -> u32 {
        let size = words.len() as u32;
        if size < 2 {
            return 0;
        }
        self.count_letters(words.clone());
        let mut free = None;
        let mut most = [0; 3];
        for place in 0..self.present.len() {
            let letter = self.present[place];
            let count = std::mem::take(&mut self.counts[letter.index()]);
            if count < size {
                most = [
                    most[0].max(count),
                    most[1].max(count.min(most[0])),
                    most[2].max(count.min(most[1])),
                ];
            } else if free.is_none() && self.mark(words.clone(), letter) {
                free = Some(letter);
            }
        }
        if free.is_some() {
            return self.decompose_parts(words);
        }
        if size == 2 {
            return 1;
        }
        // Even if the most common letters shared no word, so many would miss once, twice and thrice.
        let missing = most.iter().scan(size, |left, &count| {
            *left = left.saturating_sub(count);
            Some(*left)
        });
        let keys = self.stack[words.clone()].iter().map(|word| self.keys[word.1 as usize]);
        self.subproblems.push(Subproblem {
            key: keys.fold(0, Key::wrapping_add),
            least: missing.sum(),
            words,
        });
        0
    }

    /// Guesses a letter, hands `visit` the pairs and the places of the subproblems, and then drops them.
    fn guess<T>(
        &mut self,
        subproblem: &Subproblem,
        letter: Letter,
        visit: impl FnOnce(&mut Self, u32, Range<usize>) -> T,
    ) -> T {
        let top = self.stack.len();
        let first = self.subproblems.len();
        self.stack.extend_from_within(subproblem.words.clone());
        self.mark(top..self.stack.len(), letter);
        let misses = self.stack[top..].iter().filter(|word| word.0 == 0).count() as u32;
        let pairs = self.decompose_parts(top..self.stack.len());
        self.subproblems[first..]
            .sort_unstable_by_key(|subproblem| (Reverse(subproblem.words.len()), subproblem.key));
        let output = visit(self, misses + pairs, first..self.subproblems.len());
        self.stack.truncate(top);
        self.subproblems.truncate(first);
        output
    }

    fn bounds(&self, subproblem: &Subproblem) -> Bounds {
        let width = self.width.min(u8::MAX.into()) as u8;
        match self.known.get(&subproblem.key) {
            Some(&known) if known.width == width => known,
            Some(&known) => Bounds { lower: subproblem.least, width, ..known },
            None => Bounds { upper: u32::MAX, letter: None, lower: subproblem.least, width },
        }
    }

    /// Narrows a subproblem's bounds until they meet, the lower reaches `limit`, or the budget is spent.
    fn solve(&mut self, subproblem: &Subproblem, limit: u32) -> Bounds {
        let mut bounds = self.bounds(subproblem);
        let size = subproblem.words.len() as u32;
        if bounds.lower >= bounds.upper.min(limit) {
            return bounds;
        }
        self.count_letters(subproblem.words.clone());
        let counted = self.present.iter().map(|&letter| {
            (size - std::mem::take(&mut self.counts[letter.index()]), Reverse(letter))
        });
        let mut choices: Vec<_> = counted.filter(|&(misses, _)| misses > 0).collect();
        choices.sort_unstable();
        choices.truncate(self.width);

        let mut lowest = u32::MAX;
        for (misses, Reverse(letter)) in choices {
            let target = bounds.upper.min(limit);
            if misses >= target || bounds.lower >= target || self.nodes_left == 0 {
                lowest = lowest.min(misses);
                break;
            }
            self.nodes_left -= 1;
            let (lower, upper) = self.guess(subproblem, letter, |search, cost, subproblems| {
                search.solve_all(cost, subproblems, target)
            });
            if upper < bounds.upper {
                bounds.upper = upper;
                bounds.letter = Some(letter);
            }
            // Being told the answer for nothing cannot make the words any harder.
            bounds.lower = bounds.lower.max(lower - misses);
            lowest = lowest.min(lower);
        }
        bounds.lower = bounds.lower.max(lowest).min(bounds.upper);
        self.known.insert(subproblem.key, bounds);
        bounds
    }

    /// The bounds of `cost` plus that of each subproblem, narrowed until they meet or reach `target`.
    fn solve_all(&mut self, cost: u32, subproblems: Range<usize>, target: u32) -> (u32, u32) {
        let first: Vec<u32> = self.subproblems[subproblems.clone()]
            .iter()
            .map(|subproblem| self.bounds(subproblem).lower)
            .collect();
        let (mut lower, mut upper) = (cost + first.iter().sum::<u32>(), cost);
        for (place, first) in subproblems.zip(first) {
            if lower >= target {
                return (lower, u32::MAX);
            }
            let part = self.solve(&self.subproblems[place].clone(), target - (lower - first));
            (lower, upper) = (lower - first + part.lower, upper.saturating_add(part.upper));
        }
        (lower, upper)
    }

    /// Solves the subproblems of up to `size` words along the best play, and lists that play's letters.
    /// Returns the bounds of the subproblem.
    fn prove(
        &mut self,
        subproblem: &Subproblem,
        size: usize,
        letters: &mut Vec<(Key, Letter)>,
    ) -> (u32, u32) {
        let mut bounds = if subproblem.words.len() <= size {
            self.solve(subproblem, u32::MAX)
        } else {
            self.bounds(subproblem)
        };
        let Some(letter) = bounds.letter else { return (bounds.lower, bounds.upper) };
        letters.push((subproblem.key, letter));
        self.guess(subproblem, letter, |search, cost, subproblems| {
            let each = subproblems
                .map(|place| search.prove(&search.subproblems[place].clone(), size, letters));
            let (lower, upper) = each.fold((0, cost), |sum, part| (sum.0 + part.0, sum.1 + part.1));
            (bounds.lower, bounds.upper) = (bounds.lower.max(lower), upper);
        });
        self.known.insert(subproblem.key, bounds);
        (bounds.lower, bounds.upper)
    }
}
