//! Rules over masks beside other systems give what the plain tier gives.

use serde_json::{Value, json};
use spinney::Tier;
use spinney::grid::Moved;
use spinney::prelude::*;

use super::{Blue, Red, bitboard};
use crate::extending::{Edit, from_nothing};
use crate::support::close;

fn room() -> Edges {
    Edges::walls(9, 3).unwrap()
}

fn go_east(mut reds: Masks<Red>, _: Layers) -> Result {
    reds.propose(rule!(|near| Steps::towards(Direction::East, near.all())))
}

/// A red agent that goes east from (0, 0), and a blue one at (0, 2). Both tiers must agree.
fn result(overrides: &[&str], edit: Edit) -> Value {
    let scenario = from_nothing(overrides, move |plan| {
        edit(plan.grid(Board::new(room()), Clash::Withdraw).add(Stage::Propose, go_east));
        plan.place::<Red>(bitboard(room(), [ivec2(0, 0)]))
            .place::<Blue>(bitboard(room(), [ivec2(0, 2)]));
        plan.add(Stage::Resolve, resolve_clashes).add(Stage::Move, move_agents);
        plan.result("red", |board: Res<Board>| board.kind::<Red>().bounds().min.x);
        plan.result("blue", |board: Res<Board>| board.kind::<Blue>().bounds().min.x);
    });
    let plain = spinney::run(&scenario.clone().with_fastest_tier(Tier::Entities)).unwrap().result;
    assert_eq!(spinney::run(&scenario).unwrap().result, plain);
    plain.into()
}

#[test]
fn kinds_stay_apart_whatever_else_a_rule_takes() {
    assert_eq!(result(&["rounds=3"], |_| ()), json!({ "red": 3, "blue": 0 }));
}

#[test]
fn a_result_finds_agents_where_they_are() {
    let found = result(&["rounds=3"], |plan| {
        plan.result("found", |grid: GridView| grid.agents_on(ivec2(3, 0)).count());
    });
    assert_eq!(found["found"], 1);
}

#[test]
fn a_board_from_set_up_lasts_one_replicate() {
    fn sometimes_wall(mut board: ResMut<Board>, chance: Res<Chance>) {
        if board.count::<Red>() == 0 && chance.shared("wall").flip(0.25) {
            *board = Board::with_obstacles(bitboard(room(), [ivec2(1, 0)]));
        }
    }
    let sampled = result(&["rounds=4", "samples=400"], |plan| _ = plan.setup(sometimes_wall));
    assert!(close(&sampled["stats"]["red"]["mean"], 3.0, 0.3), "{sampled}");
}

#[test]
fn a_proposal_is_carried_out_once() {
    fn carry_off(reds: Query<Entity, With<Red>>, mut grid: Grid) -> Result {
        Ok(reds.iter().try_for_each(|red| grid.relocate(red, ivec2(7, 1)))?)
    }
    let ended = result(&["rounds=1"], |plan| {
        plan.insert(Clash::Share).add(Stage::Rotate, carry_off).add(Stage::Rotate, move_agents);
    });
    assert_eq!(ended["red"], 7);
}

#[test]
fn a_rule_that_counts_the_moves_sees_none_of_its_own() {
    fn first_move(mut all: Masks, moved: Res<Moved>) -> Result {
        all.propose(rule!(|near| Steps::towards(
            Direction::East,
            near.all().when(moved.count() == 0)
        )))
    }
    let scenario = from_nothing(&["rounds=1"], |plan| {
        let edges = Edges::walls(2048, 2200).unwrap();
        let cells = (0..2200).flat_map(|y| (0..4).map(move |strip| ivec2(500 * strip, y)));
        plan.grid(Board::new(edges), Clash::Withdraw).place::<Red>(bitboard(edges, cells));
        plan.add(Stage::Propose, first_move)
            .add(Stage::Resolve, resolve_clashes)
            .add(Stage::Move, move_agents);
        plan.result("behind", |board: Res<Board>| {
            board.agents().cells().filter(|cell| cell.x == 0).count()
        });
    });
    assert_eq!(
        crate::support::on_threads(1, || spinney::run(&scenario)).unwrap().result["behind"],
        0
    );
}
