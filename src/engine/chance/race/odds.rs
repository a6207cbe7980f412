//! The odds of a race, from those of each player alone.
//!
//! When a player takes a turn, those before them have had one more go than those after. The round
//! is the number of goes so far plus everyone's extra turns, so the chance of anything happening in
//! a round is that of it happening to the player, times that of nobody else having won, summed over
//! the ways to share out the extra turns.
//!
//! Which round is the last is known only at the end. So one pass finds it, and a second adds up the
//! wins and tallies that come no later. Games in which all are stuck by then play on to `rounds`.

use super::Chain;
use super::solo::{Go, Solo, Split};
use crate::base::{DoubleDouble, Error};
use crate::engine::{Limits, Odds, expected_visits};

/// Chains of extra turns less likely than this cannot matter beside the smallest `tolerance`.
const BELOW_TOLERANCE: f64 = 1e-50;

impl Chain {
    /// The odds of the race, or `None` if stuck players can get extra turns. `bins` are those of the game's
    /// one tally, if it has one.
    pub fn odds(&self, bins: Option<usize>, limits: Limits) -> Result<Option<Odds>, Error> {
        let seats = self.starts.len();
        let last = last_round(self, limits)?;
        let is_hopeless = self.starts.iter().all(|&start| !self.is_live[start as usize]);
        let mut odds = Odds {
            by_round: vec![DoubleDouble::ZERO; last],
            endless: DoubleDouble::from(f64::from(is_hopeless)),
            ..Odds::default()
        };
        let mut wins = vec![DoubleDouble::ZERO; seats];
        let mut visits = vec![DoubleDouble::ZERO; self.moves.len()];
        let mut stuck = Vec::new();
        let mut players = Racers::new(self, last, DoubleDouble::NEGLIGIBLE, limits);
        while players.goes <= last {
            players.lap(|Moment { seat, round, go, waiting, others }| {
                for (extra, round) in (round..=last).enumerate().take(go.wins.len()) {
                    let mut in_time = Split::default();
                    for (won, &others) in odds.by_round[round..].iter_mut().zip(others) {
                        *won += go.wins[extra] * others.total();
                        in_time += others;
                    }
                    wins[seat] += go.wins[extra] * in_time.total();
                    odds.endless += go.gets_stuck[extra] * in_time.stuck;
                    if let Some(&others) = others.get(last - round) {
                        odds.running += (go.during.standing[extra] * others).live;
                    }
                    let turns = visits.iter_mut().zip(&go.during.spots[extra]);
                    for (visits, &weight) in turns.filter(|(_, weight)| !weight.is_zero()) {
                        *visits += weight * in_time.total();
                    }
                }
                let extra = last - round;
                if (last as u64) < limits.rounds && extra + 1 < go.wins.len() + others.len() {
                    add_stuck(&mut stuck, &[&[&go.during], waiting].concat(), extra, self);
                }
            })?;
        }
        odds.set_wins(wins);
        let Some(bins) = bins else { return Ok(Some(odds)) };
        let Some(later) = play_on(&stuck, self, seats, limits.rounds - last as u64, limits)? else {
            return Ok(None);
        };
        visits.iter_mut().zip(later).for_each(|(visits, later)| *visits += later);
        let mut tally = vec![DoubleDouble::ZERO; bins];
        for (moves, &visits) in self.moves.iter().zip(&visits) {
            for (bin, turn) in moves.iter().filter_map(|turn| Some((turn.bin?, turn))) {
                tally[bin as usize] += visits * turn.likelihood.probability;
            }
        }
        odds.tallies = vec![tally];
        Ok(Some(odds))
    }
}

/// How many rounds to follow.
fn last_round(chain: &Chain, limits: Limits) -> Result<usize, Error> {
    let most = usize::try_from(limits.rounds).unwrap_or(usize::MAX - 1);
    let mut players = Racers::new(chain, most, BELOW_TOLERANCE, limits);
    // After each round from 0, the chance that the game is on and someone can still win.
    let mut running: Vec<DoubleDouble> = Vec::new();
    loop {
        let first = players.goes;
        players.lap(|Moment { round, go, others, .. }| {
            running.resize(
                running.len().max(round + go.wins.len() + others.len()),
                DoubleDouble::ZERO,
            );
            for (round, &taken) in (round..).zip(&go.during.standing) {
                let later = running[round..].iter_mut().zip(others);
                later.for_each(|(running, &others)| *running += (taken * others).live);
            }
        })?;
        limits.admit(0, size_of_val(&running[..]) as u64)?;
        let is_last = |&round: &usize| {
            round == most || running[round].get() <= limits.tolerance || limits.is_interrupted()
        };
        if let Some(last) = (first..players.goes).find(is_last) {
            return Ok(last);
        }
    }
}

/// Adds the games in which all `players`, the next to move first, are stuck after `extra` extra
/// turns in all. Entry `spot * players + wait` is a player who moves in `wait` rounds from there.
fn add_stuck(stuck: &mut Vec<DoubleDouble>, players: &[&Solo], extra: usize, chain: &Chain) {
    if players.iter().any(|player| player.standing.iter().all(|split| split.stuck.is_zero())) {
        return;
    }
    stuck.resize(chain.moves.len() * players.len(), DoubleDouble::ZERO);
    for (wait, player) in players.iter().enumerate() {
        let others = together(&[&players[..wait], &players[wait + 1..]].concat(), extra);
        for (spots, theirs) in player.spots.iter().zip((0..=extra).rev()) {
            let Some(others) = others.get(theirs) else { continue };
            for spot in (0..spots.len()).filter(|&spot| !chain.is_live[spot]) {
                stuck[spot * players.len() + wait] += spots[spot] * others.stuck;
            }
        }
    }
}

/// How many turns the `stuck` players take from each spot in so many more rounds. `None` if they
/// can get extra turns, since each player's share of the rounds then depends on the others.
fn play_on(
    stuck: &[DoubleDouble],
    chain: &Chain,
    seats: usize,
    rounds: u64,
    limits: Limits,
) -> Result<Option<Vec<DoubleDouble>>, Error> {
    let start: Vec<(u32, DoubleDouble)> =
        (0..).zip(stuck.iter().copied()).filter(|(_, weight)| !weight.is_zero()).collect();
    if start.iter().any(|&(state, _)| chain.leads_to_again[state as usize / seats]) {
        return Ok(None);
    }
    limits.admit(0, 6 * size_of_val(stuck) as u64)?;
    let edges = |state: u32| {
        let is_waiting = !(state as usize).is_multiple_of(seats);
        let moves = if is_waiting { &[][..] } else { &chain.moves[state as usize / seats] };
        let moves = moves.iter().filter_map(move |turn| {
            Some(((turn.to? + 1) * seats as u32 - 1, turn.likelihood.probability))
        });
        moves.chain(is_waiting.then(|| (state - 1, DoubleDouble::ONE)))
    };
    let visits = expected_visits(start, (stuck.len(), edges), rounds, limits);
    Ok(Some(visits.in_all.into_iter().step_by(seats).collect()))
}

/// All the players. Those with the same start share one [`Solo`].
struct Racers<'a> {
    chain: &'a Chain,
    limits: Limits<'a>,
    /// Turns after this round, and chains of extra turns less likely than this, are left out.
    last: usize,
    negligible: f64,
    solos: Vec<Solo>,
    /// Each seat's solo.
    seats: Vec<usize>,
    goes: usize,
    /// About how many products of probabilities it has taken.
    work: u64,
}

/// One seat's go.
struct Moment<'a> {
    seat: usize,
    /// The round, from 0, in which it starts if nobody has had an extra turn.
    round: usize,
    go: &'a Go,
    /// The other players, in the order of their next goes.
    waiting: &'a [&'a Solo],
    /// The chance that none of them has won, by their extra turns in all.
    others: &'a [Split],
}

impl<'a> Racers<'a> {
    fn new(chain: &'a Chain, last: usize, negligible: f64, limits: Limits<'a>) -> Self {
        let mut starts = chain.starts.clone();
        starts.sort_unstable();
        starts.dedup();
        let solos = starts.iter().map(|&start| Solo::new(chain, start)).collect();
        let seats = chain.starts.iter().map(|start| starts.partition_point(|other| other < start));
        Self { chain, limits, last, negligible, solos, seats: seats.collect(), goes: 0, work: 0 }
    }

    /// Gives each seat a go, and shows `visit` those that can start by the last round.
    fn lap(&mut self, mut visit: impl FnMut(Moment)) -> Result<(), Error> {
        // A solo has a row of spots before, during and after its go, for each count of extra turns.
        let row = 3 * self.solos.len() * self.chain.moves.len() * size_of::<DoubleDouble>();
        let admit = |rows: usize| self.limits.admit(0, rows as u64 * row as u64);
        let go = |solo: &Solo| solo.go(self.chain, self.last - self.goes, self.negligible, admit);
        let goes: Vec<Go> = self.solos.iter().map(go).collect::<Result<_, _>>()?;
        for (seat, round) in (0..self.seats.len()).zip(self.goes..=self.last) {
            let to_go = self.seats[seat + 1..].iter().map(|&solo| &self.solos[solo]);
            let gone = self.seats[..seat].iter().map(|&solo| &goes[solo].after);
            let waiting: Vec<&Solo> = to_go.chain(gone).collect();
            let go = &goes[self.seats[seat]];
            let others = together(&waiting, self.last - round);
            let rows: usize = waiting.iter().map(|player| player.standing.len()).sum();
            self.work += (go.wins.len() + rows) as u64 * others.len() as u64;
            if self.work > self.limits.most_work {
                return Err(Error::run("there are too many ways to share out the extra turns"));
            }
            visit(Moment { seat, round, go, waiting: &waiting, others: &others });
        }
        self.solos = goes.into_iter().map(|go| go.after).collect();
        self.goes += self.seats.len();
        Ok(())
    }
}

/// The chance that none of `players` has won, by their extra turns in all, up to `most_extra`.
fn together(players: &[&Solo], most_extra: usize) -> Vec<Split> {
    players.iter().fold(
        vec![Split { live: DoubleDouble::ZERO, stuck: DoubleDouble::ONE }],
        |all, player| {
            let length = (all.len() + player.standing.len() - 1).min(most_extra + 1);
            let mut both = vec![Split::default(); length];
            for (extra, &all) in all.iter().enumerate() {
                both[extra..]
                    .iter_mut()
                    .zip(&player.standing)
                    .for_each(|(sum, &one)| *sum += all * one);
            }
            both
        },
    )
}
