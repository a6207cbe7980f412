//! Distances are those that relaxing every cell gives, and agents that follow them arrive in so many steps.

use std::collections::HashMap;

use proptest::prelude::*;
use spinney::grid::Distances;
use spinney::prelude::*;

use super::{Terrain, Walker, set_of};
use crate::support::{assert_fails, assert_mentions, seeded, sketch};

fn relaxed(terrain: &Terrain, walls: &Bitboard, goals: &[IVec2]) -> HashMap<IVec2, u32> {
    let mut known: HashMap<IVec2, u32> = goals.iter().map(|&goal| (goal, 0)).collect();
    for steps in 0..terrain.area().count() as u32 {
        for cell in terrain.area().cells().filter(|&cell| !walls.contains(cell)) {
            if terrain.around(cell).iter().any(|next| known.get(next) == Some(&steps)) {
                known.entry(cell).or_insert(steps + 1);
            }
        }
    }
    known
}

fn bounded() -> impl Strategy<Value = Terrain> {
    Terrain::any((9, 8), 2).prop_filter("it has edges", |terrain| terrain.edges.area().is_some())
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn to_a_set_of_cells(terrain in bounded()) {
        let (walls, goals) = (terrain.cells(0..35), Vec::from_iter(terrain.cells(33..39).cells()));
        let distances = Board::with_obstacles(walls.clone()).distances_to(goals.clone(), terrain.near).unwrap();
        let distances: Distances = postcard::from_bytes(&postcard::to_stdvec(&distances).unwrap()).unwrap();
        let plain = relaxed(&terrain, &walls, &goals);
        prop_assert!(terrain.area().cells().all(|cell| distances.get(cell) == plain.get(&cell).copied()));
    }

    #[test]
    fn each_step_towards_a_cell_is_one_nearer(terrain in bounded()) {
        let scenario = sketch(move |plan| {
            let (walls, near) = (terrain.cells(0..30), terrain.near);
            let goals = Vec::from_iter(terrain.cells(30..36).cells());
            let plain = Vec::from_iter(goals.iter().map(|&goal| (goal, relaxed(&terrain, &walls, &[goal]))));
            plan.grid(Board::with_obstacles(walls), Clash::Share).place::<Walker>(terrain.cells(30..60));
            plan.add(Stage::Propose, move |mut all: Each| all.at_once(|me, ()| {
                for (goal, steps) in &plain {
                    let step = me.step_towards((*goal, near));
                    assert_eq!(step.map(|cell| steps[&cell] + 1), steps.get(&me.cell()).copied().filter(|&far| far > 0));
                    step.into_iter().for_each(|cell| me.propose(cell));
                }
            }));
        }, &["rounds=3"]);
        spinney::run(&scenario).unwrap();
    }
}

#[test]
fn a_search_around_a_goal_gives_the_steps_and_draws_of_a_whole_one() {
    let chase = |is_whole: bool, rounds: &str| {
        let rule = move |mut all: Each| {
            all.in_turn(|me, ()| {
                let goal = me.cell() + ivec2(me.range(-4..5), me.range(-4..5));
                let step = match is_whole {
                    true => me.step_towards(&me.board().distances_to([goal], Moore(1)).unwrap()),
                    false => me.step_towards((goal, Moore(1))),
                };
                step.into_iter().for_each(|cell| me.move_to(cell));
            });
        };
        let build = move |plan: &mut Plan| {
            let edges = Edges::wrap(70, 70).unwrap();
            let walls =
                edges.area().unwrap().cells().filter(|cell| (cell.x * cell.x + 3 * cell.y) % 7 < 2);
            plan.grid(Board::with_obstacles(set_of(edges, walls)), Clash::Withdraw);
            plan.spawn(20, |_| Walker).add(Stage::Move, rule).named("chase");
            plan.result("cells", |board: Res<Board>| {
                Vec::from_iter(board.agents().cells().map(|cell| cell.to_array()))
            });
        };
        spinney::run(&sketch(build, &[rounds])).unwrap().result
    };
    let end = chase(false, "rounds=5");
    assert_eq!(end, chase(true, "rounds=5"));
    assert_ne!(end, chase(false, "rounds=0"));
}

#[test]
fn an_agent_waits_while_others_take_the_nearer_cells() {
    #[derive(Resource)]
    struct Door(Distances);

    fn queue(mut all: Each, door: Res<Door>) {
        all.in_turn(|me, ()| {
            me.step_towards(&door.0).into_iter().for_each(|cell| me.move_to(cell))
        });
    }
    let build = |plan: &mut Plan| {
        let board = Board::new(Edges::walls(9, 1).unwrap());
        plan.insert(Door(board.distances_to([ivec2(0, 0)], VonNeumann(1)).unwrap()));
        plan.grid(board, Clash::Withdraw).spawn(3, |_| ()).add(Stage::Move, queue);
        plan.result("end", |board: Res<Board>| board.agents().bounds());
    };
    let end = &spinney::run(&sketch(build, &["rounds=20"])).unwrap().result["end"];
    assert_eq!(*end, serde_json::json!({"min": [0, 0], "size": [3, 1]}));
    let elsewhere = move |plan: &mut Plan| {
        build(plan);
        plan.insert(Board::new(Edges::wrap(9, 1).unwrap()));
    };
    assert_fails(&sketch(elsewhere, &[]), &["other edges"]);
}

#[test]
fn a_search_needs_edges_and_goals_within_them() {
    let search =
        |edges| Board::new(edges).distances_to([ivec2(5, 0)], Moore(1)).unwrap_err().to_string();
    assert_mentions(&search(Edges::GROW), &["no edge", "walls"]);
    assert_mentions(&search(Edges::walls(3, 3).unwrap()), &["(5, 0) is outside"]);
}
