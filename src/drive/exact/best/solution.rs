//! A solved game, and the answers that it has for runs and for files.

use foldhash::{HashMap, HashSet};
use serde_json::Value;

use super::decisions::{Decisions, Entry};
use super::game::Bounds;
use super::induction::{Induction, Pairing};
use super::objective::Objective;
use super::round_tree::{Asked, NODE, Nodes};
use super::search::{Search, unrepeatable};
use crate::base::Error;
use crate::drive::Control;
use crate::engine::{Advice, BestPlay, Fields, Kept};
use crate::output::RowStream;

const MOST_ADVICE: usize = 100;

/// What is wanted of a search, besides the best options.
#[derive(Clone, Copy, Default)]
pub(super) struct Wanted {
    pub advice: bool,
    pub views: bool,
    pub choices: bool,
}

pub(super) struct Solution<'a> {
    pub search: Search<'a>,
    pub decisions: Decisions,
    pub pairings: Vec<Pairing>,
    /// The value of the start under best play, and then under each pairing.
    pub values: Vec<Bounds>,
}

/// One node of a state's round.
#[derive(Clone, Copy)]
pub(super) struct RoundNode {
    state: u32,
    /// The round after which the state is reached.
    round: u64,
    /// The node's place among those of the state.
    place: u32,
}

/// The first choices that the game can come to, those after the fewest rounds first.
fn next_choices(search: &mut Search) -> Result<Vec<RoundNode>, Error> {
    let mut seen = HashSet::default();
    let mut roots = HashMap::default();
    let mut level: Vec<RoundNode> =
        search.starts.iter().map(|&(state, _)| RoundNode { state, round: 0, place: 0 }).collect();
    seen.extend(level.iter().map(|node| node.state));
    loop {
        search.limits.admit(search.states.len() as u64, 0).map_err(super::induction::too_large)?;
        for &RoundNode { state, round, .. } in level.iter().filter(|node| node.place == 0) {
            roots.insert(state, search.expand((state, round), Kept::Hashes)?.start);
        }
        let graph = &search.nodes.game.graph;
        let mut next = Vec::new();
        let is_a_choice = |&RoundNode { state, place, .. }: &RoundNode| {
            graph.seats[(roots[&state] + place) as usize] > 0
        };
        if level.is_empty() || level.iter().any(is_a_choice) {
            return Ok(level.into_iter().filter(is_a_choice).take(MOST_ADVICE).collect());
        }
        for RoundNode { state, round, .. } in level {
            for target in graph.edges_of(graph.moves(roots[&state])).iter().map(|edge| edge.to) {
                if target & NODE != 0 {
                    next.push(RoundNode { state, round, place: (target ^ NODE) - roots[&state] });
                } else if seen.insert(target) {
                    next.push(RoundNode { state: target, round: round + 1, place: 0 });
                }
            }
        }
        if next.iter().all(|node| node.place == 0) {
            search.nodes.clear();
        }
        level = next;
    }
}

/// The advice for one choice, the place of its best option, and the entries of its moves. `nodes`
/// must hold only the nodes of `state`.
fn advice<'l>(
    decisions: &'l Decisions,
    objective: &Objective,
    state: u32,
    nodes: &Nodes,
    Asked { node, seat, words }: &Asked,
) -> Result<(Advice, usize, &'l [Entry]), Error> {
    let best =
        decisions.best.get(nodes.as_shown[*node as usize]).ok_or_else(unrepeatable)? as usize;
    let entries =
        decisions.entries(state, nodes.game.graph.moves(*node)).ok_or_else(unrepeatable)?;
    let values = entries.iter().map(|entry| objective.shown(entry.worth, *seat).simplest());
    let position = words.0.clone();
    let options = words.1.iter().cloned().zip(values).collect();
    Ok((Advice { seat: *seat, position, options, best: words.1[best].clone() }, best, entries))
}

impl<'a> Solution<'a> {
    /// Solves the game. Also returns the nodes of its first choices, if advice is wanted.
    pub fn of(
        mut search: Search<'a>,
        wanted: Wanted,
        control: &Control,
    ) -> Result<(Self, Vec<RoundNode>), Error> {
        let next = if wanted.advice { next_choices(&mut search)? } else { Vec::new() };
        let mut decisions = Decisions::default();
        decisions.firsts.extend(next.iter().map(|node| (node.state, 0)));
        decisions.wants_all = wanted.choices;
        decisions.is_ever_right = wanted.views.then(HashMap::default);
        let pairings = |search: &Search| {
            let seats = if wanted.views { search.objective.choosers() } else { 0 };
            [[true, false], [false, true]][..seats].to_vec()
        };
        let mut first = pairings(&search);
        let mut values = Induction::run(&mut search, &mut decisions, &first, control)?;
        if first != pairings(&search) {
            // Only the search has shown that there is a second seat.
            first = pairings(&search);
            values = Induction::run(&mut search, &mut decisions, &first, control)?;
        }
        Ok((Self { search, decisions, pairings: first, values }, next))
    }

    /// What a whole game is worth to the seat that it is solved for, if `start` is what its first node is.
    pub fn shown(&self, start: Bounds) -> Bounds {
        self.search.objective.shown(start.plus(Bounds::at(self.search.first_reward), 1.0), 1)
    }

    pub fn best_play(&mut self, next: &[RoundNode]) -> Result<BestPlay, Error> {
        let start = self.shown(self.values[0]);
        let mut all = Vec::new();
        for &RoundNode { state, round, place } in next {
            self.search.nodes.clear();
            self.search.expand((state, round), Kept::Words)?;
            let Search { nodes, objective, .. } = &self.search;
            let asked =
                nodes.asked.iter().find(|asked| asked.node == place).ok_or_else(unrepeatable)?;
            let (given, ..) = advice(&self.decisions, objective, state, nodes, asked)?;
            if !all.contains(&given) {
                all.push(given);
            }
        }
        let value = start.simplest();
        let error_bound = (start.high - value).max(value - start.low) + value.abs() * f64::EPSILON;
        Ok(BestPlay { value, error_bound, states: self.search.states.len() as u64, advice: all })
    }

    /// The fields of the positions, if they are all structs with the same ones.
    fn shared_fields(&mut self) -> Result<Option<Vec<String>>, Error> {
        let mut first = None;
        let mut are_alike = true;
        self.search.breadth_first(|_, nodes| {
            for Asked { words, .. } in &nodes.asked {
                let names = || words.0.as_object().into_iter().flat_map(Fields::keys);
                are_alike &= names().next().is_some()
                    && names().eq(&*first.get_or_insert_with(|| Vec::from_iter(names().cloned())));
            }
            Ok(are_alike)
        })?;
        Ok(first.filter(|_| are_alike))
    }

    /// Writes a row for each option of each choice.
    pub fn write_choices(&mut self, table: &mut RowStream) -> Result<(), Error> {
        let fields = self.shared_fields()?;
        let mut count = 0u64;
        let position = fields.as_ref().map_or(vec!["position".to_owned()], |names| {
            names.iter().map(|name| format!("position.{name}")).collect()
        });
        let [before, after] = [&["choice", "seat"][..], &["option", "value", "best", "as_good"]]
            .map(|names| names.iter().map(|&name| name.to_owned()));
        table.start(|| before.chain(position).chain(after).collect());
        let objective = self.search.objective.clone();
        self.search.breadth_first(|state, nodes| {
            for asked in &nodes.asked {
                let (given, best, entries) =
                    advice(&self.decisions, &objective, state, nodes, asked)?;
                count += 1;
                let mut row: Vec<Value> = vec![count.into(), given.seat.into()];
                match given.position {
                    Value::Object(position) if fields.is_some() => {
                        row.extend(position.into_values())
                    }
                    whole => row.push(whole),
                }
                for (place, (option, value)) in given.options.into_iter().enumerate() {
                    row.extend([
                        option,
                        value.into(),
                        (place == best).into(),
                        entries[place].is_right.into(),
                    ]);
                    table.row(&row)?;
                    row.truncate(row.len() - 4);
                }
            }
            Ok(true)
        })
    }
}
