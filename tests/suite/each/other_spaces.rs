//! The same words in continuous space, on a network and in no space.

use serde_json::json;
use spinney::conformance;
use spinney::prelude::*;

use super::{Coins, Red, coins, result};
use crate::support::sketch;

#[test]
fn points_are_found_moved_born_and_removed_as_in_a_plain_list() {
    type Plain = Vec<(AgentId, DVec2, bool)>;
    fn roam(mut all: Each) {
        let mut plain = Plain::new();
        all.by_id(|me, ()| plain.push((me.id(), me.place(), me.is::<Red>())));
        all.in_turn(|me, ()| {
            let (id, place, region) = (me.id(), me.place(), me.region());
            let far = |to| region.offset(place, to).length_squared();
            let near: Plain = plain
                .iter()
                .copied()
                .filter(|&(other, to, _)| other != id && far(to) <= 4.0)
                .collect();
            assert!(
                me.near(2.0).into_iter().map(|other| other.id).eq(near.iter().map(|own| own.0))
            );
            let prey = me.near(2.0).of::<Red>().nearest();
            let nearest = near
                .iter()
                .filter(|own| own.2)
                .min_by(|one, other| far(one.1).total_cmp(&far(other.1)));
            assert_eq!(prey.map(|prey| prey.id), nearest.map(|own| own.0));
            if let Some(prey) = prey.filter(|_| me.flip(0.3)) {
                me.remove(prey);
                me.spawn_child_at(place + prey.offset, Red);
                plain.retain(|own| own.0 != prey.id);
            }
            let step = dvec2(me.between(-1.0, 1.0), me.between(-1.0, 1.0));
            me.move_to(place + step);
            plain
                .iter_mut()
                .filter(|own| own.0 == id)
                .for_each(|own| own.1 = region.locate(place + step));
        });
    }
    let build = |plan: &mut Plan| {
        plan.space(Region::wrap(12.0, 9.0).unwrap()).spawn(30, |_| Red).spawn(20, |_| ());
        plan.add(Stage::Move, roam).count::<Red>("red");
    };
    assert_eq!(result(build, &["rounds=6"])["red"], 30);
    conformance::check(&sketch(build, &["rounds=4"])).unwrap();
}

#[test]
fn a_course_is_carried_out_without_asking() {
    fn fall(mut all: Each) {
        all.at_once(|me, ()| {
            me.propose(dvec2(1.0, 50.0));
            me.propose_heading(DVec2::Y);
            if me.id().get() == 1 {
                me.withdraw();
            }
        });
    }
    let build = |plan: &mut Plan| {
        plan.space(Region::walls(5.0, 5.0).unwrap()).spawn(2, |_| ()).add(Stage::Propose, fall);
        plan.result("down", |mut all: EachView| {
            all.map(|me, ()| me.place() + me.heading() == dvec2(1.0, 6.0))
        });
    };
    assert_eq!(result(build, &[])["down"], json!([true, false]));
}

fn line(plan: &mut Plan) -> &mut Plan {
    let links = [(0, 1, 1.0), (1, 2, 1.0), (2, 3, 1.0), (1, 1, 1.0)];
    let number = |mut all: Each<&mut Coins>| {
        all.at_once(|me, coins| coins.0 = 10i64.pow(me.id().get() as u32))
    };
    plan.network(Graph::listed(4, links).unwrap())
        .attach::<Coins>()
        .setup(number)
        .result("coins", coins)
}

#[test]
fn nodes_see_each_other_as_they_were_at_once_and_as_they_are_in_turn() {
    let at_once = |mut all: Each<&mut Coins>| {
        all.at_once(|me, coins| coins.0 = me.near(Linked).sum(|other| other.0))
    };
    let by_id = |mut all: Each<&mut Coins>| {
        all.by_id(|me, coins| coins.0 = me.near(Linked).sum(|other| other.0))
    };
    assert_eq!(
        result(move |plan| _ = line(plan).add(Stage::Move, at_once), &[])["coins"],
        json!([10, 101, 1010, 100])
    );
    assert_eq!(
        result(move |plan| _ = line(plan).add(Stage::Move, by_id), &[])["coins"],
        json!([10, 110, 1110, 1110])
    );
}

#[test]
fn nodes_link_give_birth_and_die() {
    fn change(mut all: Each<&mut Coins>) {
        all.by_id(|me, _| match me.id().get() {
            0 => {
                let richest = me.near(Anywhere).filter(|coins| coins.0 == 1000).pick().unwrap();
                assert!(me.link(richest, 2.0));
                me.spawn_child(Coins(5));
            }
            1 => me.near(Linked).into_iter().take(1).for_each(|first| assert!(me.unlink(first))),
            2 => {
                me.spawn_child(Coins(6));
                me.die();
            }
            _ => {}
        });
    }
    let links = |mut all: EachView| {
        all.map(|me, ()| Vec::from_iter(me.near(Linked).into_iter().map(|link| link.id)))
    };
    let build =
        move |plan: &mut Plan| _ = line(plan).add(Stage::Move, change).result("links", links);
    let expected = json!({ "coins": [1, 10, 1000, 5, 6], "links": [[3, 4], [], [0], [0], []] });
    assert_eq!(result(build, &[]), expected);
    conformance::check(&sketch(build, &[])).unwrap();
}

#[test]
fn newborns_get_ids_in_their_parents_order_whoever_went_first() {
    fn renew(mut all: Each<&Coins>) {
        all.in_turn(|me, coins| {
            me.spawn_child(Coins(2 * coins.0));
            me.spawn_child(Coins(2 * coins.0 + 1));
            me.die();
        });
    }
    let build = |plan: &mut Plan| {
        _ = plan.spawn(1, |_| Coins(0)).add(Stage::Move, renew).result("coins", coins)
    };
    assert_eq!(result(build, &["rounds=9"])["coins"], json!(Vec::from_iter(0..512)));
}
