//! A declared type that only the body of a rule names is a kind and is saved, or else is refused.

use serde_json::json;
use spinney::prelude::*;

use super::{Tall, result, room};
use crate::support::{assert_fails, sketch};

state! {
    #[kind] struct Cub;
    #[kind] struct Pup;
}

#[test]
fn one_from_the_models_own_file_is_a_kind_and_is_saved() {
    fn start(mut grid: Grid) -> Result {
        grid.spawn(ivec2(0, 0), Cub)?;
        grid.spawn(ivec2(1, 0), Cub)?;
        grid.spawn(ivec2(0, 1), Pup)?;
        Ok(())
    }
    let build = |plan: &mut Plan| {
        room(plan, 2, Clash::Withdraw).setup(start);
        plan.result("alike", |mut all: EachView| {
            all.map(|me, ()| me.near(Moore(1)).alike().count())
        });
    };
    assert_eq!(result(build, &[])["alike"], json!([1, 1, 0]));
    spinney::conformance::check(&sketch(build, &["rounds=3"])).unwrap();
}

#[test]
fn one_from_another_file_is_refused_until_it_is_named() {
    fn breed(mut all: Each) {
        all.by_id(|me, ()| me.spawn_child(Tall));
    }
    let build = |plan: &mut Plan| _ = plan.spawn(1, |_| ()).add(Stage::Move, breed);
    assert_fails(
        &sketch(build, &[]),
        &["only the body of a rule names `Tall`", "plan.state::<Tall>()"],
    );
    let named = move |plan: &mut Plan| build(plan.state::<Tall>().count::<AgentId>("agents"));
    assert_eq!(result(named, &["rounds=2"])["agents"], 4);
}
