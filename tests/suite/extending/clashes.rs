//! Each clash policy, on each kind of edge, against a plain version.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;
use serde::{Deserialize, Serialize};
use spinney::prelude::*;

use super::from_nothing;
use crate::elves::cells;
use crate::elves::plain::Cell;
use crate::grid::Space;
use crate::support::seeded;

const POLICIES: [Clash; 5] =
    [Clash::Withdraw, Clash::Random, Clash::Priority, Clash::Friction(0.4), Clash::Share];

/// Where an agent wants to go: anywhere within two cells, as a hash of its id and the round says.
fn wish(id: u64, round: u64, (x, y): Cell) -> Option<Cell> {
    let hash = ((id * 1000 + round).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) as i32;
    (hash % 7 != 0).then_some((x + hash % 5 - 2, y + hash / 5 % 5 - 2))
}

fn priority(id: u64) -> i64 {
    (id * 7 % 3) as i64
}

#[derive(Component, Serialize, Deserialize)]
struct Unrelated;

/// Moves agents between tables, and so changes the order of every query.
fn stir(agents: Query<(Entity, &AgentId)>, round: Res<Round>, mut commands: Commands) {
    for (agent, id) in &agents {
        match (id.get() + round.get()) % 3 {
            0 => commands.entity(agent).insert(Unrelated),
            _ => commands.entity(agent).remove::<Unrelated>(),
        };
    }
}

fn check_index(agents: Query<(&AgentId, &Position)>, grid: Grid) {
    for (_, position) in &agents {
        let on = |cell| {
            agents
                .iter()
                .sort::<&AgentId>()
                .filter(move |(_, other)| other.cell() == cell)
                .map(|(id, _)| id)
        };
        assert!(
            grid.agents_on(position.cell())
                .map(|agent| agents.get(agent).unwrap().0)
                .eq(on(position.cell()))
        );
        let near = Neighbourhood::VonNeumann(2);
        let expected = near.around(position.cell(), grid.edges()).flat_map(on);
        assert!(
            grid.agents_near(position.cell(), near)
                .map(|agent| agents.get(agent).unwrap().0)
                .eq(expected)
        );
    }
}

#[derive(Clone, Debug)]
struct Arena {
    space: Space,
    agents: Vec<Cell>,
    obstacles: BTreeSet<Cell>,
}

impl Arena {
    fn any() -> impl Strategy<Value = Self> {
        let cells = |most| prop::collection::vec((0..9, 0..9), 0..most);
        (Space::any(9, 9), cells(60), prop_oneof![cells(1), cells(10)]).prop_map(
            |(space, agents, obstacles)| {
                let located = |cells: Vec<Cell>| {
                    cells.into_iter().filter_map(|cell| space.locate(cell)).collect::<BTreeSet<_>>()
                };
                let obstacles = located(obstacles);
                let mut agents: Vec<Cell> =
                    located(agents).difference(&obstacles).copied().collect();
                agents.sort_by_key(|&(x, y)| (y, x));
                Self { space, agents, obstacles }
            },
        )
    }

    fn scenario(&self, clash: Clash, is_stirred: bool, has_index: bool) -> Scenario {
        let arena = self.clone();
        from_nothing(&[], move |plan| {
            let bits = |cells: &mut dyn Iterator<Item = &Cell>| {
                let mut bits = Bitboard::new(arena.space.edges());
                cells.for_each(|&cell| _ = bits.insert(cell.into()).unwrap());
                bits
            };
            let (agents, obstacles) =
                (bits(&mut arena.agents.iter()), bits(&mut arena.obstacles.iter()));
            let board = if obstacles.count() == 0 {
                Board::new(obstacles.edges())
            } else {
                Board::with_obstacles(obstacles)
            };
            let propose =
                |mut agents: Query<(&AgentId, &Position, &mut Proposal, &mut Priority)>,
                 round: Res<Round>| {
                    for (id, position, mut proposal, mut own) in &mut agents {
                        *proposal = wish(id.get(), round.get(), position.cell().into())
                            .map_or(Proposal::NONE, |cell| Proposal::to(cell.into()));
                        own.0 = priority(id.get());
                    }
                };
            plan.grid(board, clash).setup(move |mut grid: Grid| {
                agents.cells().for_each(|cell| grid.spawn(cell, Priority(0)).unwrap());
            });
            plan.add(Stage::Propose, propose)
                .add(Stage::Resolve, resolve_clashes)
                .add(Stage::Move, move_agents);
            if is_stirred {
                plan.add(Stage::Propose, stir);
            }
            if has_index {
                plan.add(Stage::Observe, check_index);
            }
        })
    }

    /// Holds one round against the policy. Where chance decides, any allowed ending passes.
    fn check_round(&self, clash: Clash, round: u64, before: &[Cell], after: &[Cell]) {
        let mut rivals: BTreeMap<Cell, Vec<usize>> = BTreeMap::new();
        for (id, &cell) in before.iter().enumerate() {
            let is_open = |cell: &Cell| {
                !self.obstacles.contains(cell) && (clash == Clash::Share || !before.contains(cell))
            };
            if let Some(target) = wish(id as u64, round, cell)
                .and_then(|cell| self.space.locate(cell))
                .filter(is_open)
            {
                rivals.entry(target).or_default().push(id);
            }
        }
        let mut expected = before.to_vec();
        for (cell, ids) in rivals {
            let by_chance = ids.iter().copied().find(|&id| after[id] == cell);
            let winners = match clash {
                _ if ids.len() == 1 => ids,
                Clash::Withdraw => Vec::new(),
                Clash::Priority => {
                    Vec::from_iter(ids.iter().copied().min_by_key(|&id| (-priority(id as u64), id)))
                }
                Clash::Random => vec![by_chance.expect("somebody wins")],
                Clash::Friction(_) => Vec::from_iter(by_chance),
                _ => ids,
            };
            winners.into_iter().for_each(|id| expected[id] = cell);
        }
        assert_eq!(after, expected, "{clash:?}, round {round}");
    }
}

proptest! {
    #![proptest_config(seeded(80))]

    #[test]
    fn each_policy_equals_a_plain_version_in_any_query_order(arena in Arena::any()) {
        for clash in POLICIES {
            let variants = [(false, false), (true, false), (true, true)];
            let mut simulations = variants.map(|(is_stirred, has_index)| arena.scenario(clash, is_stirred, has_index).simulation().unwrap());
            let mut before = arena.agents.clone();
            for round in 1..6 {
                let [after, others @ ..] = simulations.each_mut().map(|simulation| {
                    simulation.step().unwrap();
                    let cells = cells(simulation);
                    let marked: BTreeSet<Cell> = simulation.world().resource::<Board>().agents().cells().map(Into::into).collect();
                    assert_eq!(marked, cells.iter().copied().collect());
                    cells
                });
                arena.check_round(clash, round, &before, &after);
                prop_assert!(others.iter().all(|other| *other == after));
                before = after;
            }
        }
    }
}

/// How often each of three agents, and nobody, gets the cell between them.
fn share_of_wins(clash: Clash) -> [f64; 4] {
    const CLASHES: i32 = 6000;
    let scenario = from_nothing(&[], move |plan| {
        let gather = |mut grid: Grid| {
            (0..CLASHES).for_each(|x| {
                [(0, 0), (1, 0), (2, 0)]
                    .into_iter()
                    .for_each(|(dx, y)| grid.spawn(ivec2(3 * x + dx, y), ()).unwrap())
            })
        };
        let propose = |mut agents: Query<(&Position, &mut Proposal)>| {
            agents.iter_mut().for_each(|(position, mut proposal)| {
                *proposal = Proposal::to(ivec2(position.cell().x / 3, 1))
            });
        };
        plan.grid(Board::new(Edges::GROW), clash).setup(gather);
        plan.add(Stage::Propose, propose)
            .add(Stage::Resolve, resolve_clashes)
            .add(Stage::Move, move_agents);
    });
    let mut simulation = scenario.simulation().unwrap();
    simulation.step().unwrap();
    let mut shares = [0.0; 4];
    cells(&mut simulation).chunks(3).for_each(|three| {
        shares[three.iter().position(|cell| cell.1 == 1).unwrap_or(3)] += 1.0 / f64::from(CLASHES)
    });
    shares
}

#[test]
fn the_random_winner_is_fair() {
    for (clash, expected) in [
        (Clash::Random, [1.0 / 3.0, 1.0 / 3.0, 1.0 / 3.0, 0.0]),
        (Clash::Friction(0.4), [0.2, 0.2, 0.2, 0.4]),
    ] {
        let shares = share_of_wins(clash);
        assert!(
            shares.iter().zip(expected).all(|(share, expected)| (share - expected).abs() < 0.025),
            "{shares:?}"
        );
    }
}

#[test]
fn newborns_get_ids_in_their_parents_order() {
    let families = |is_backwards: bool| {
        let scenario = from_nothing(&[], move |plan| {
            let breed = move |parents: Query<(&AgentId, &Position)>, mut grid: Grid| {
                let mut parents = Vec::from_iter(&parents);
                parents.sort_by_key(|(id, _)| if is_backwards { !id.get() } else { id.get() });
                parents.into_iter().for_each(|(&id, position)| {
                    grid.spawn_child(id, position.cell() + IVec2::Y, ()).unwrap()
                });
            };
            plan.grid(Board::new(Edges::GROW), Clash::Share).add(Stage::Move, breed);
            plan.setup(|mut grid: Grid| (0..3).for_each(|x| grid.spawn(ivec2(x, 0), ()).unwrap()));
        });
        let mut simulation = scenario.simulation().unwrap();
        simulation.step().unwrap();
        (cells(&mut simulation), simulation.digest().unwrap())
    };
    assert_eq!(families(true), families(false));
    assert_eq!(families(true).0[3..], [(0, 1), (1, 1), (2, 1)]);
}

#[test]
fn a_cell_that_was_left_in_this_round_is_still_blocked() {
    let scenario = from_nothing(&[], |plan| {
        let replace = |mut agents: Query<(Entity, &AgentId, &mut Proposal)>, mut grid: Grid| {
            for (agent, id, mut proposal) in &mut agents {
                if id.get() == 0 {
                    grid.despawn(agent)
                } else {
                    *proposal = Proposal::to(IVec2::ZERO)
                }
            }
        };
        plan.grid(Board::new(Edges::GROW), Clash::Withdraw);
        plan.setup(|mut grid: Grid| (0..2).for_each(|x| grid.spawn(ivec2(x, 0), ()).unwrap()));
        plan.add(Stage::Propose, replace)
            .add(Stage::Resolve, resolve_clashes)
            .add(Stage::Move, move_agents);
    });
    let mut simulation = scenario.simulation().unwrap();
    assert_eq!(
        [(); 2].map(|()| simulation.step().map(|()| cells(&mut simulation)).unwrap()),
        [[(1, 0)], [(0, 0)]]
    );
}

/// A byte counts a cell's claims, and so loses sight of what was there before the last eight.
#[test]
fn a_crowd_cannot_push_onto_a_cell_that_is_not_free() {
    for (clash, target) in
        POLICIES[..4].iter().flat_map(|&clash| [0, 1, 2].map(|x| (clash, ivec2(x, 0))))
    {
        let scenario = from_nothing(&[], move |plan| {
            let mut wall = Bitboard::new(Edges::walls(6, 6).unwrap());
            wall.insert(ivec2(0, 0)).unwrap();
            let rush = move |mut all: Query<(Entity, &Position, &mut Proposal)>, mut grid: Grid| {
                for (agent, position, mut proposal) in &mut all {
                    match position.cell().into() {
                        (2, 0) => grid.despawn(agent),
                        _ => *proposal = Proposal::to(target),
                    }
                }
            };
            plan.grid(Board::with_obstacles(wall), clash).setup(|mut grid: Grid| {
                (1..30).for_each(|place| grid.spawn(ivec2(place % 6, place / 6), ()).unwrap())
            });
            plan.add(Stage::Propose, rush)
                .add(Stage::Resolve, resolve_clashes)
                .add(Stage::Move, move_agents);
        });
        let mut simulation = scenario.simulation().unwrap();
        simulation.step().unwrap();
        let expected = (1..30).filter(|&place| place != 2).map(|place| (place % 6, place / 6));
        assert_eq!(cells(&mut simulation), Vec::from_iter(expected), "{clash:?} onto {target}");
    }
}
