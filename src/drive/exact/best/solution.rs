//! A solved game, and the answers that it has for runs and for files.

use serde_json::Value;

use super::game::{Bounds, Game};
use super::search::Search;
use super::values::Values;
use crate::base::Error;
use crate::engine::{Advice, BestOptions, BestPlay, Fields};
use crate::output::RowStream;

const MOST_ADVICE: usize = 100;

pub(super) struct Solution<'a> {
    pub search: Search<'a>,
    pub values: Values,
}

impl Solution<'_> {
    pub fn game(&self) -> &Game {
        &self.search.nodes.game
    }

    /// The nodes at which a seat chooses.
    pub fn choices(&self) -> impl Iterator<Item = u32> {
        (0..).zip(&self.game().seats).filter(|&(_, &seat)| seat > 0).map(|(node, _)| node)
    }

    /// What a whole game is worth to seat 1, if `start` is what its first node is.
    pub fn shown(&self, start: Bounds) -> Bounds {
        self.search.objective.shown(start.plus(Bounds::at(self.search.first_reward), 1.0), 1)
    }

    pub fn best_options(&self) -> BestOptions {
        let best_at = |node| (self.search.nodes.situations[node], self.values.best[node]);
        let by_situation = self.choices().map(|node| best_at(node as usize)).collect();
        BestOptions { by_situation, by_round: self.search.by_round }
    }

    fn advice(&self, node: u32, position: Value, options: Vec<Value>) -> Advice {
        let (game, seat) = (self.game(), usize::from(self.game().seats[node as usize]));
        let best = options[self.values.best[node as usize] as usize].clone();
        let worth = |step| game.worth(step, &self.values.bounds);
        let values =
            game.moves(node).map(|step| self.search.objective.shown(worth(step), seat).simplest());
        Advice { seat, position, options: options.into_iter().zip(values).collect(), best }
    }

    pub fn advice_at(&self, node: u32) -> Result<Advice, Error> {
        let (state, mut found) = (self.search.state_of(node), None);
        self.search.put_in_words(state..state + 1, |own, position, options| {
            found = found
                .take()
                .or_else(|| (own == node).then(|| self.advice(node, position, options)));
            Ok(())
        })?;
        found.ok_or_else(|| Error::run("a round asks for no choice when it is run again"))
    }

    /// The first choices that the game can come to, those after the fewest rounds first.
    fn next_choices(&self) -> Vec<u32> {
        let game = self.game();
        let mut level = vec![game.start];
        let mut seen = foldhash::HashSet::from_iter([game.start]);
        while !level.is_empty() && level.iter().all(|&node| game.seats[node as usize] == 0) {
            let next = level.iter().flat_map(|&node| game.successors(node)).copied();
            level = next.filter(|&node| seen.insert(node)).collect();
        }
        level.into_iter().filter(|&node| game.seats[node as usize] > 0).take(MOST_ADVICE).collect()
    }

    pub fn best_play(&self) -> Result<BestPlay, Error> {
        let (start, mut advice) = (self.shown(self.values.at_start(self.game())), Vec::new());
        for node in self.next_choices() {
            let own = self.advice_at(node)?;
            if !advice.contains(&own) {
                advice.push(own);
            }
        }
        let value = start.simplest();
        let error_bound = (start.high - value).max(value - start.low) + value.abs() * f64::EPSILON;
        Ok(BestPlay { value, error_bound, states: self.search.states() as u64, advice })
    }

    /// The fields of the positions, if they are all structs with the same ones.
    fn shared_fields(&self) -> Result<Option<Vec<String>>, Error> {
        let (mut first, mut are_alike) = (None, true);
        self.search.put_in_words(0..self.search.states(), |_, position, _| {
            let names = || position.as_object().into_iter().flat_map(Fields::keys);
            are_alike &=
                names().eq(&*first.get_or_insert_with(|| Vec::from_iter(names().cloned())));
            Ok(())
        })?;
        Ok(first.filter(|names| are_alike && !names.is_empty()))
    }

    /// Writes a row for each option of each choice.
    pub fn write_choices(&self, table: &mut RowStream) -> Result<(), Error> {
        let (fields, mut count) = (self.shared_fields()?, 0u64);
        let position = fields.as_ref().map_or(vec!["position".to_owned()], |names| {
            names.iter().map(|name| format!("position.{name}")).collect()
        });
        let [before, after] = [&["choice", "seat"][..], &["option", "value", "best", "as_good"]]
            .map(|names| names.iter().map(|&name| name.to_owned()));
        table.start(|| before.chain(position).chain(after).collect());
        self.search.put_in_words(0..self.search.states(), |node, position, options| {
            let Advice { seat, position, options, .. } = self.advice(node, position, options);
            count += 1;
            let mut row: Vec<Value> = vec![count.into(), seat.into()];
            match position {
                Value::Object(own) if fields.is_some() => row.extend(own.into_values()),
                whole => row.push(whole),
            }
            let right: Vec<u32> = self.values.right_moves(self.game(), node).collect();
            for (place, (option, value)) in (0..).zip(options) {
                row.extend([
                    option,
                    value.into(),
                    (place == self.values.best[node as usize]).into(),
                ]);
                row.push(right.contains(&place).into());
                table.row(&row)?;
                row.truncate(row.len() - 4);
            }
            Ok(())
        })
    }
}
