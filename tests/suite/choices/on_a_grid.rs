//! A mouse chooses its steps on a grid, where a cat wanders by a rule over masks.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use spinney::conformance;
use spinney::prelude::*;

use crate::support::{close, sketch};

const SIZE: IVec2 = ivec2(6, 3);
const MOUSE: IVec2 = ivec2(0, 2);
const CAT: IVec2 = ivec2(3, 0);
const BLOCK: IVec2 = ivec2(2, 2);

#[derive(Component, Default, Serialize, Deserialize)]
struct Mouse;

#[derive(Component, Default, Serialize, Deserialize)]
struct Cat;

fn creep(
    mouse: Single<(&Position, &mut Proposal), With<Mouse>>,
    cat: Single<&Position, With<Cat>>,
    chance: Res<Chance>,
) {
    let (position, mut proposal) = mouse.into_inner();
    let (cell, steps) = (position.cell(), Direction::ALL.map(Direction::step));
    let step = chance.shared("mouse").choose(1, &(cell, cat.cell()), &steps).unwrap();
    *proposal = Proposal::to(cell + step);
}

fn prowl(mut cat: Masks<Cat>) -> Result {
    cat.propose(rule!(|near| {
        let (west, east) = (near.keep(near.all(), "west", 0.5), near.all());
        Steps::new(near.none(), near.none(), west, east)
    }))
}

/// Whether the mouse has reached the east wall, once the game is over. The cat catches it from next door.
fn verdict(mouse: IVec2, cat: IVec2) -> Option<bool> {
    let is_caught = (mouse - cat).abs().max_element() <= 1;
    (is_caught || mouse.x == SIZE.x - 1).then_some(!is_caught)
}

fn verdict_on(board: &Board) -> Option<bool> {
    verdict(board.kind::<Mouse>().bounds().min, board.kind::<Cat>().bounds().min)
}

fn chase(overrides: &[&str]) -> Scenario {
    let build = |plan: &mut Plan| {
        let edges = Edges::walls(SIZE.x as u32, SIZE.y as u32).unwrap();
        let mut obstacles = Bitboard::new(edges);
        obstacles.insert(BLOCK).unwrap();
        plan.grid(Board::with_obstacles(obstacles), Clash::Withdraw);
        plan.kind::<Mouse>().state::<Mouse>().kind::<Cat>().state::<Cat>();
        plan.setup(|mut grid: Grid| -> Result {
            grid.spawn(MOUSE, Mouse)?;
            Ok(grid.spawn(CAT, Cat)?)
        });
        plan.add(Stage::Propose, creep).add(Stage::Propose, prowl);
        plan.add(Stage::Resolve, resolve_clashes).add(Stage::Move, move_agents);
        plan.finish_when(|board: Res<Board>| verdict_on(&board).is_some());
        plan.result("escaped", |board: Res<Board>| verdict_on(&board) == Some(true));
        plan.maximise("escaped");
    };
    sketch(build, &[overrides, &["policy=best", "rounds=100000"]].concat())
}

/// The mouse's chance, by value iteration. The cat keeps to the top row.
fn by_hand() -> f64 {
    let is_open = |cell: IVec2| cell == cell.clamp(IVec2::ZERO, SIZE - 1) && cell != BLOCK;
    let after = |cell: IVec2, step: IVec2| if is_open(cell + step) { cell + step } else { cell };
    let cells: Vec<IVec2> = (0..SIZE.x * SIZE.y).map(|n| ivec2(n % SIZE.x, n / SIZE.x)).collect();
    let mut values = HashMap::new();
    for _ in 0..2000 {
        for (&mouse, &cat) in cells
            .iter()
            .flat_map(|one| cells[..SIZE.x as usize].iter().map(move |other| (one, other)))
        {
            let worth = |step: IVec2, prowl: IVec2| {
                let is_tie = mouse + step == cat + prowl;
                let next =
                    if is_tie { (mouse, cat) } else { (after(mouse, step), after(cat, prowl)) };
                verdict(next.0, next.1).map_or(*values.get(&next).unwrap_or(&0.0), f64::from)
            };
            let options = Direction::ALL
                .map(|way| worth(way.step(), IVec2::X) + worth(way.step(), -IVec2::X));
            values.insert((mouse, cat), options.into_iter().fold(0.0, f64::max) / 2.0);
        }
    }
    values[&(MOUSE, CAT)]
}

#[test]
fn best_play_on_a_grid_equals_a_plain_solver() {
    let (known, exact) = (by_hand(), spinney::run(&chase(&["mode=exact"])).unwrap());
    assert!(0.1 < known && known < 0.99, "{known}");
    assert!(close(&exact.result["mean"]["escaped"], known, 1e-8), "{known} {:?}", exact.result);
    let sampled = spinney::run(&chase(&["samples=4000"])).unwrap().result;
    assert!(close(&sampled["stats"]["escaped"]["mean"], known, 0.03), "{known} {sampled:?}");
    conformance::check(&chase(&["seed=2"])).unwrap();
}
