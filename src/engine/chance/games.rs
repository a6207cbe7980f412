//! Draws for games: pools of dice, dice with any faces, decks and shuffles.

use std::collections::BTreeMap;

use crate::base::Error;
use crate::engine::{Draws, fail};

/// The most dice and sides of a pool that exact mode follows.
const MOST_POOLED: u32 = 100;

/// Each sum of `count` dice with these faces, from the lowest, with the ways in which it falls.
fn sums_of_faces(count: u32, faces: &[i32]) -> Result<Vec<(i64, f64)>, Error> {
    let mut sums = BTreeMap::from([(0, 1.0)]);
    let mut work = 0;
    let all = (faces.len() as u64).checked_pow(count);
    for _ in 0..count {
        work += sums.len() * faces.len();
        if all.is_none_or(|all| all > 1 << 53) || work > 1 << 24 {
            let problem = format!("{count} dice of {} faces fall in too many ways", faces.len());
            return Err(Error::run(format!("{problem} for exact mode"))
                .help("use fewer dice or faces, or `mode = \"sample\"`"));
        }
        for (sum, ways) in std::mem::take(&mut sums) {
            faces.iter().for_each(|&face| *sums.entry(sum + i64::from(face)).or_default() += ways);
        }
    }
    Ok(sums.into_iter().collect())
}

impl Draws<'_> {
    /// What `count` dice with faces from 1 to `sides` show, the highest first. To exact mode, three
    /// dice of six sides are 56 outcomes and not 216.
    pub fn pool(&mut self, count: u32, sides: u32) -> Vec<u32> {
        if !self.is_enumerated() || sides == 0 {
            let mut pool =
                Vec::from_iter((0..count).map(|_| self.below(sides as usize) as u32 + 1));
            pool.sort_unstable_by(|one, other| other.cmp(one));
            return pool;
        }
        if count.max(sides) > MOST_POOLED {
            fail(
                Error::run(format!(
                    "exact mode cannot follow a pool of {count} dice of {sides} sides"
                ))
                .help(format!("use at most {MOST_POOLED} of each, or `mode = \"sample\"`")),
            );
        }
        // Of the dice that show no higher face, how many show this one?
        let mut pool = Vec::with_capacity(count as usize);
        for face in (2..=sides).rev() {
            let left = count - pool.len() as u32;
            if left == 0 {
                break;
            }
            pool.resize(pool.len() + self.highest_faces(left, face), face);
        }
        pool.resize(count as usize, 1);
        pool
    }

    /// The sum of `count` dice that each have these faces, such as `[-1, 0, 1]` or `[0, 0, 1, 2]`.
    pub fn dice_with(&mut self, count: u32, faces: &[i32]) -> i64 {
        if !self.is_enumerated() || faces.is_empty() {
            return (0..count).map(|_| i64::from(faces[self.below(faces.len())])).sum();
        }
        let sums = sums_of_faces(count, faces).unwrap_or_else(|error| fail(error));
        sums[self.weighted(&Vec::from_iter(sums.iter().map(|&(_, ways)| ways)))].0
    }

    /// Takes one item out of a deck or a bag, each as likely, or `None` if it is empty.
    ///
    /// The rest keep their order, so the deck needs no shuffle, and decks that hold the same items
    /// are the same state. To exact mode, equal items are one outcome.
    pub fn deal<T: PartialEq>(&mut self, deck: &mut Vec<T>) -> Option<T> {
        let first_like = |place: usize| {
            deck[..place].iter().position(|item| *item == deck[place]).unwrap_or(place)
        };
        let place = match deck.len() {
            0 => return None,
            size if self.is_enumerated() => {
                let mut counts = vec![0.0; size];
                (0..size).for_each(|place| counts[first_like(place)] += 1.0);
                self.weighted(&counts)
            }
            size => first_like(self.below(size)),
        };
        Some(deck.remove(place))
    }

    /// Puts `items` in a random order. Sort them by id first if they came from a query.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        let mut left = items.len();
        if let Some(most) = self.most_outcomes() {
            check_orders(left as u64, most);
        }
        while left > 1 {
            if self.is_enumerated() || left > u32::MAX as usize {
                items.swap(left - 1, self.below(left));
                left -= 1;
            } else {
                let (one, other) = self.two_below(left as u32, left as u32 - 1);
                items.swap(left - 1, one as usize);
                items.swap(left - 2, other as usize);
                left -= 2;
            }
        }
    }
}

fn check_orders(items: u64, most: u64) {
    if (1..=items).try_fold(1, u64::checked_mul).is_none_or(|orders| orders > most) {
        let problem = format!("it shuffled {items} items, which have more than {most} orders");
        fail(Error::run(format!("{problem}, the limit that `max_states` sets")).help(
            "take cards from an unshuffled deck with `deal`, have agents act with `by_id` or `at_once`, \
             or use `mode = \"sample\"`",
        ));
    }
}
