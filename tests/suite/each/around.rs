//! The neighbours that a map of rows gives are those of a plain list of cells.

use std::collections::HashMap;

use spinney::prelude::*;

use super::{Coins, result};

/// Each looks around, and may then jump or die. Many lists are held at once, so some go on the heap.
fn look_and_jump(mut all: Each<&Coins>, round: Res<Round>) {
    let mut plain = HashMap::new();
    all.by_id(|me, _| _ = plain.insert(me.cell(), me.id()));
    all.in_turn(|me, _| {
        let reaches = (0..5).flat_map(|radius| [Moore(radius), VonNeumann(radius)]);
        let lists =
            Vec::from_iter(reaches.cycle().take(20).map(|near| (near, me.near(near).into_iter())));
        for (near, found) in lists {
            let cells = near.around(me.cell(), me.board().edges());
            let expected = Vec::from_iter(cells.filter_map(|cell| plain.get(&cell).copied()));
            assert_eq!(Vec::from_iter(found.map(|other| other.id)), expected);
            assert_eq!(me.near(near).sum(|coins| coins.0), expected.len() as i64);
        }
        // In two rounds out of three nothing changes, so the last map serves again.
        if round.get().is_multiple_of(3) && me.flip(0.3) {
            let (from, to) = (me.cell(), me.free_cell(Anywhere));
            plain.remove(&from);
            match to.filter(|_| me.flip(0.9)) {
                Some(cell) => {
                    plain.insert(cell, me.id());
                    me.move_to(cell);
                }
                None => me.die(),
            }
        }
    });
}

fn drift(mut all: Each, round: Res<Round>) {
    if round.get() == 5 {
        all.at_once(|me, ()| me.propose(me.cell() + IVec2::X));
    }
}

#[test]
fn on_full_and_thinner_boards_as_agents_stay_move_and_die() {
    for edges in [Edges::wrap(7, 9), Edges::wrap(12, 9), Edges::wrap(6, 9), Edges::walls(12, 9)] {
        let edges = edges.unwrap();
        let cells = edges.area().unwrap().count() as usize;
        for agents in [cells, cells - 1, cells / 3] {
            let build = move |plan: &mut Plan| {
                plan.grid(Board::new(edges), Clash::Withdraw).spawn(agents, |_| Coins(1));
                plan.add(Stage::Propose, drift)
                    .add(Stage::Move, look_and_jump)
                    .count::<Coins>("left");
            };
            assert!(result(build, &["rounds=7"])["left"].as_u64() > Some(0));
        }
    }
}
