//! A user's mistake gets an error that names it.

use serde::{Deserialize, Serialize};
use spinney::prelude::*;
use spinney::{ErrorKind, conformance};

use super::{extended, from_nothing};
use crate::support::assert_mentions;

#[derive(Resource, Default, Serialize, Deserialize)]
struct Purse(u64);

#[track_caller]
fn assert_fails(edit: impl Fn(&mut Plan) + Send + Sync + 'static, phrases: &[&str]) {
    let error = spinney::run(&extended("elves", &[], edit)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Run);
    assert_mentions(&error.to_string(), phrases);
}

#[test]
fn mistakes_in_a_plan() {
    assert_fails(
        |plan| _ = plan.add_before("propse", || ()),
        &["no system `propse`", "did you mean `propose`?"],
    );
    assert_fails(|plan| _ = plan.remove("settled"), &["finish_when"]);
    assert_fails(|plan| _ = plan.edit(|_: &mut Purse| ()), &["no resource `Purse`"]);
    assert_fails(
        |plan| _ = plan.result("spent", |mut purse: ResMut<Purse>| purse.0 += 1),
        &["may only read"],
    );
    assert_fails(
        |plan| _ = plan.add(Stage::Move, |_: Query<&mut Proposal>, _: Query<&Proposal>| ()),
        &["cannot be built"],
    );
    let error =
        Scenario::open(&models::builtin().extend("elfs", |_| ()), "dice", &[]).err().unwrap();
    assert_mentions(&error.to_string(), &["no model `elfs`", "did you mean `elves`?"]);
}

#[test]
fn mistakes_in_a_system() {
    fn spend(_: ResMut<Purse>) {}
    fn twins(mut grid: Grid) -> Result {
        Ok(grid.spawn(ivec2(-9, -9), ()).and_then(|()| grid.spawn(ivec2(-9, -9), ()))?)
    }
    fn trip(round: Res<Round>) {
        assert!(round.get() < 3, "tripped");
    }
    fn pile_up(mut proposals: Query<&mut Proposal>) {
        proposals.iter_mut().for_each(|mut proposal| *proposal = Proposal::to(IVec2::ZERO));
    }
    assert_fails(
        |plan| _ = plan.add(Stage::Move, spend),
        &["`spend`", "ResMut<Purse>", "plan.insert"],
    );
    assert_fails(
        |plan| _ = plan.setup(twins),
        &["`twins` failed during set-up", "two agents", "(-9, -9)"],
    );
    assert_fails(|plan| _ = plan.add(Stage::Move, trip), &["`trip` failed in round 3", "tripped"]);
    assert_fails(
        |plan| _ = plan.add_after("resolve_clashes", pile_up),
        &["`move_agents` failed in round 1", "two agents"],
    );
    assert_fails(
        |plan| _ = plan.add(Stage::Move, |chance: Res<Chance>| _ = chance.shared("x").flip(2.0)),
        &["probability 2"],
    );
}

#[test]
fn the_conformance_suite_finds_hidden_state() {
    fn hoard(mut purse: ResMut<Purse>, mut hidden: Local<u64>) {
        *hidden += 1;
        purse.0 += *hidden;
    }
    let check = |is_registered| {
        let scenario = from_nothing(&["rounds=5"], move |plan| {
            plan.insert(Purse(0)).add(Stage::Move, hoard);
            if is_registered {
                plan.state::<Purse>();
            }
        });
        conformance::check(&scenario).unwrap_err().to_string()
    };
    assert_mentions(&check(false), &["`hoard` writes `Purse`", "not registered"]);
    assert_mentions(&check(true), &["saved and restored", "`Local`"]);
}
