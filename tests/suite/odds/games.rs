//! Games of chance with known odds, each as a short model on the public API.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use spinney::prelude::*;

use super::assert_sampling_agrees;
use crate::extending::{Edit, from_nothing};
use crate::support::close;

fn solved(game: Edit) -> Value {
    assert_sampling_agrees(|mode| from_nothing(&[mode, "rounds=5000"], game));
    spinney::run(&from_nothing(&["mode=exact"], game)).unwrap().result.into()
}

#[test]
fn craps() {
    #[derive(Resource, Default, Serialize, Deserialize)]
    struct Bet {
        point: Option<u64>,
        pays: i32,
    }
    let result = solved(|plan| {
        plan.insert(Bet::default()).state::<Bet>();
        plan.add(Stage::Move, |mut bet: ResMut<Bet>, chance: Res<Chance>| {
            match (bet.point, chance.shared("dice").dice(2, 6)) {
                (None, 7 | 11) => bet.pays = 1,
                (None, 2 | 3 | 12) | (Some(_), 7) => bet.pays = -1,
                (None, sum) => bet.point = Some(sum),
                (Some(point), sum) => bet.pays = i32::from(sum == point),
            }
        });
        plan.finish_when(|bet: Res<Bet>| bet.pays != 0);
        plan.result("pays", |bet: Res<Bet>| bet.pays).result("won", |bet: Res<Bet>| bet.pays > 0);
    });
    assert!(close(&result["mean"]["won"], 244.0 / 495.0, 1e-11));
    assert!(close(&result["mean"]["pays"], -7.0 / 495.0, 1e-11));
}

#[test]
fn hi_ho_cherry_o() {
    #[derive(Resource, Serialize, Deserialize)]
    struct Cherries(i64);
    let result = solved(|plan| {
        plan.insert(Cherries(0)).state::<Cherries>();
        plan.add(Stage::Move, |mut cherries: ResMut<Cherries>, chance: Res<Chance>| {
            let spin = chance.shared("spinner").dice_with(1, &[1, 2, 3, 4, -2, -2, -10]);
            cherries.0 = (cherries.0 + spin).max(0);
        });
        plan.finish_when(|cherries: Res<Cherries>| cherries.0 >= 10);
    });
    assert!(close(&result["mean_rounds"], 494_813_746.0 / 31_313_403.0, 1e-9));
}

#[test]
fn risk() {
    #[derive(Resource, Serialize, Deserialize)]
    struct Armies([u32; 2]);
    let result = solved(|plan| {
        plan.insert(Armies([10, 10])).state::<Armies>();
        plan.add(Stage::Move, |mut armies: ResMut<Armies>, chance: Res<Chance>| {
            let attack = chance.shared("attack").pool(armies.0[0].min(3), 6);
            let defence = chance.shared("defence").pool(armies.0[1].min(2), 6);
            attack
                .iter()
                .zip(&defence)
                .for_each(|(own, other)| armies.0[usize::from(own > other)] -= 1);
        });
        plan.finish_when(|armies: Res<Armies>| armies.0.contains(&0));
        plan.winner(2, |armies: Res<Armies>| Some(if armies.0[1] == 0 { 1 } else { 2 }));
    });
    assert!(close(&result["win_probability"][0], 0.567593, 1e-6));
}

#[test]
fn a_blackjack_dealer() {
    #[derive(Resource, Serialize, Deserialize)]
    struct Table {
        deck: Vec<u32>,
        total: u32,
        has_ace: bool,
    }
    let result = solved(|plan| {
        let deck = (1..=13).flat_map(|rank| [rank.min(10); 4]).collect();
        plan.insert(Table { deck, total: 0, has_ace: false }).state::<Table>();
        plan.add(Stage::Move, |mut table: ResMut<Table>, chance: Res<Chance>| {
            let card = chance.shared("deck").deal(&mut table.deck).unwrap();
            (table.total, table.has_ace) = (table.total + card, table.has_ace || card == 1);
        });
        plan.finish_when(|table: Res<Table>| {
            table.total >= 17 || (table.has_ace && (7..=11).contains(&table.total))
        });
        plan.result("busts", |table: Res<Table>| table.total > 21);
    });
    assert!(close(&result["mean"]["busts"], 0.283585, 1e-6));
}

#[derive(Resource, Default, Serialize, Deserialize)]
struct Geese {
    squares: [i32; 2],
    at_the_inn: [bool; 2],
    seat: usize,
}

fn goose_turn(mut game: ResMut<Geese>, chance: Res<Chance>) {
    let (seat, squares) = (game.seat, game.squares);
    let (from, other) = (squares[seat], squares[1 - seat]);
    game.seat = 1 - seat;
    if std::mem::take(&mut game.at_the_inn[seat]) || ([31, 52].contains(&from) && other != from) {
        return;
    }
    let dice = chance.shared("dice").pool(2, 6);
    let (mut to, mut step) = (from, (dice[0] + dice[1]) as i32);
    loop {
        to += step;
        if to > 63 {
            (to, step) = (126 - to, -step);
        }
        if !((5..=59).contains(&to) && [0, 5].contains(&(to % 9))) {
            break;
        }
    }
    let to = match (from, &dice[..], to) {
        (0, [5, 4], _) => 53,
        (0, [6, 3], _) => 26,
        (.., 6) => 12,
        (.., 42) => 30,
        (.., 58) => 0,
        _ => to,
    };
    if to != other || [31, 52].contains(&to) {
        (game.squares[seat], game.at_the_inn[seat]) = (to, to == 19);
    }
}

#[test]
fn the_game_of_the_goose() {
    let scenario = from_nothing(&["mode=exact"], |plan| {
        plan.insert(Geese::default()).state::<Geese>().add(Stage::Move, goose_turn);
        plan.finish_when(|game: Res<Geese>| game.squares.contains(&63));
        plan.winner(2, |game: Res<Geese>| Some(game.squares.iter().position(|&at| at == 63)? + 1));
    });
    let result = spinney::run(&scenario).unwrap().result;
    assert!(close(&result["win_probability"][0], 0.393625137, 1e-9), "{result:?}");
    assert!(close(&result["win_probability"][1], 0.379985312, 1e-9));
    assert!(close(&result["never_finishes"], 0.226389551, 1e-9));
}
