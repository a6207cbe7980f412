//! Rules over masks, with births and deaths, give what the same rules over entities give.

use serde::{Deserialize, Serialize};
use spinney::conformance;
use spinney::prelude::*;

use super::{Blue, Red, bitboard, noise};
use crate::support::sketch;

#[derive(Component, Default, Serialize, Deserialize)]
struct Age(u32);

fn flee_over_masks(mut reds: Masks<Red>) -> Result {
    reds.propose(rule!(|near| {
        let is_chased = near.kind::<Blue>().any(Neighbourhood::Moore(1));
        Steps::new(is_chased, near.none(), near.none(), near.all())
    }))
}

fn flee(mut reds: Query<(&Position, &mut Proposal), With<Red>>, board: Res<Board>) {
    for (position, mut proposal) in &mut reds {
        let blues = board.kind::<Blue>().count_near(position.cell(), Neighbourhood::Moore(1));
        let way = if blues > 0 { Direction::North } else { Direction::East };
        *proposal = Proposal::to(position.cell() + way.step());
    }
}

fn wander(mut blues: Query<(&AgentId, &Position, &mut Proposal), With<Blue>>, chance: Res<Chance>) {
    for (&id, position, mut proposal) in &mut blues {
        let way = Direction::ALL[chance.of(id, "way").below(4)];
        *proposal = Proposal::to(position.cell() + way.step());
    }
}

/// The old die, and some of the others bear a child of the other kind on the cell to their west.
fn age(
    mut all: Query<(Entity, &AgentId, &Position, &mut Age, Has<Red>)>,
    (mut grid, chance): (Grid, Res<Chance>),
) -> Result {
    for (agent, &id, position, mut age, is_red) in all.iter_mut().sort::<&AgentId>() {
        let (cradle, mut draws) = (position.cell() - IVec2::X, chance.of(id, "life"));
        age.0 += 1;
        if age.0 > draws.range(2..=9) {
            grid.despawn(agent);
        } else if draws.flip(0.4) && grid.is_free(cradle) {
            match is_red {
                true => grid.spawn_child(id, cradle, Blue)?,
                false => grid.spawn_child(id, cradle, Red)?,
            }
        }
    }
    Ok(())
}

fn census(all: Query<(&AgentId, &Position, Has<Red>)>) -> Vec<(u64, [i32; 2], bool)> {
    let sorted = all.iter().sort::<&AgentId>();
    sorted.map(|(id, position, is_red)| (id.get(), position.cell().into(), is_red)).collect()
}

fn herds(edges: Edges, clash: Clash, has_masks: bool) -> Scenario {
    let build = move |plan: &mut Plan| {
        let cells = (0..9).flat_map(|y| (0..67).map(move |x| ivec2(x, y)));
        let herd = |lot| bitboard(edges, cells.clone().filter(|&cell| noise(cell, 1) % 6 == lot));
        plan.grid(Board::new(edges), clash).place::<Red>(herd(0)).place::<Blue>(herd(1));
        plan.attach::<Age>().state::<Age>().add(Stage::Propose, wander);
        match has_masks {
            true => plan.add(Stage::Propose, flee_over_masks),
            false => plan.add(Stage::Propose, flee),
        };
        plan.add(Stage::Resolve, resolve_clashes).add(Stage::Move, move_agents);
        plan.add(Stage::Rotate, age).result("census", census);
    };
    sketch(build, &["rounds=12"])
}

#[test]
fn newborns_follow_the_rules_of_their_kind_across_checkpoints() {
    for edges in [Edges::GROW, Edges::wrap(67, 9).unwrap(), Edges::walls(67, 9).unwrap()] {
        for clash in [Clash::Withdraw, Clash::Random, Clash::Share] {
            let [masked, plain] = [true, false].map(|has_masks| herds(edges, clash, has_masks));
            let result = spinney::run(&masked).unwrap().result;
            assert!(result["census"].as_array().unwrap().len() > 20, "{edges:?} {clash:?}");
            assert_eq!(result, spinney::run(&plain).unwrap().result, "{edges:?} {clash:?}");
            conformance::check(&masked).unwrap();
        }
    }
}
