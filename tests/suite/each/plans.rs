//! What a model with rules for one agent gets without asking.

use serde_json::json;
use spinney::grid::Lost;
use spinney::prelude::*;
use spinney::{Tier, conformance};

use super::{Coins, result, room};
use crate::extending::extended;
use crate::support::{Folder, assert_fails, close, sketch};

fn to_the_corner(mut all: Each) {
    all.at_once(|me, ()| me.propose(IVec2::ZERO));
}

fn line_up(plan: &mut Plan) -> &mut Plan {
    let start = |mut grid: Grid| (1..4).for_each(|x| grid.spawn(ivec2(x, 0), ()).unwrap());
    room(plan, 4, Clash::Priority).setup(start)
}

fn first_cell(all: Query<&Position>) -> i32 {
    all.iter().next().unwrap().cell().x
}

#[test]
fn movers_come_first_in_their_stages_under_their_names() {
    let by_query = |mut all: Query<&mut Proposal>| {
        all.iter_mut().for_each(|mut own| *own = Proposal::to(IVec2::ZERO))
    };
    assert_eq!(
        result(
            move |plan| _ = line_up(plan).add(Stage::Propose, by_query).result("x", first_cell),
            &[]
        )["x"],
        0
    );
    let moved = |edit: fn(&mut Plan) -> &mut Plan| {
        let build = move |plan: &mut Plan| {
            _ = edit(line_up(plan).add(Stage::Propose, to_the_corner)).result("x", first_cell)
        };
        result(build, &[])["x"] == 0
    };
    fn stay(mut all: Each) {
        all.by_id(|me, ()| me.withdraw());
    }
    assert!(moved(|plan| plan.add(Stage::Move, stay)));
    assert!(moved(|plan| plan.add(Stage::Observe, |_: &mut World| ())));
    assert!(!moved(|plan| plan.add_before("move_agents", stay)));
    assert!(!moved(|plan| plan.add_after("resolve_clashes", stay)));
    assert!(!moved(|plan| plan.remove("move_agents")));
}

#[test]
fn a_system_that_could_change_anything_is_not_taken_for_the_mover() {
    fn with_commands(mut all: Query<&mut Proposal>, _: Commands) {
        all.iter_mut().for_each(|mut own| *own = Proposal::to(IVec2::ZERO));
    }
    let build = |plan: &mut Plan| {
        line_up(plan).add(Stage::Propose, with_commands).add(Stage::Observe, |_: &mut World| ());
        plan.result("x", first_cell);
    };
    assert_eq!(result(build, &[])["x"], 0);
}

#[test]
fn a_newborns_proposal_counts_as_added_in_a_row_that_was_anothers() {
    fn renew(mut all: Each, round: Res<Round>) {
        all.by_id(|me, ()| {
            if round.get() == 2 && me.id().get() == 0 {
                me.spawn_child(());
                me.die();
            }
        });
    }
    fn note(mut all: Query<(&AgentId, &mut Proposal)>, round: Res<Round>) {
        let new = all.iter_mut().filter(|(_, own)| own.is_added()).map(|(id, _)| id.get());
        assert_eq!(Vec::from_iter(new), if round.get() == 1 { vec![0, 1, 2] } else { vec![3] });
    }
    let build = |plan: &mut Plan| {
        room(plan, 3, Clash::Share).spawn(3, |_| ());
        plan.add(Stage::Propose, renew).add(Stage::Propose, note).count::<AgentId>("agents");
    };
    assert_eq!(result(build, &["rounds=2"])["agents"], 3);
}

#[test]
fn lost_moves_are_counted_and_shown() {
    let build = |plan: &mut Plan| {
        line_up(plan)
            .add(Stage::Propose, to_the_corner)
            .metric("lost", |lost: Res<Lost>| lost.count());
    };
    let mut simulation = sketch(build, &[]).simulation().unwrap();
    // In the second round the winner proposes its own cell, which is no move.
    (0..2).for_each(|_| simulation.step().unwrap());
    assert_eq!(simulation.metrics().unwrap()[1].1, spinney::Values::Whole(vec![2, 2]));
    for (overrides, phrase) in
        [("rounds=2", "4 of 5 proposed moves (80.0%)"), ("samples=3", "most of the proposed moves")]
    {
        let scenario = sketch(build, &[overrides]);
        spinney::run(&scenario).unwrap();
        assert!(scenario.notes().concat().contains(phrase), "{:?}", scenario.notes());
    }
}

#[test]
fn a_result_cannot_read_scratch_through_the_world() {
    #[derive(Resource, Default)]
    struct Shouts;
    let moved = |world: &World| world.resource::<spinney::grid::Moved>().count();
    assert_fails(
        &sketch(move |plan| _ = line_up(plan).result("moved", moved), &[]),
        &["`Moved`", "metric"],
    );
    let shouts = |plan: &mut Plan| _ = plan.scratch::<Shouts>().result("any", |_: &World| 0);
    assert_fails(&sketch(shouts, &[]), &["whole world", "`Shouts`"]);
}

/// After round 6 the elves do what the planes cannot follow.
#[test]
fn the_planes_take_withdrawals_and_give_way_to_anything_else() {
    fn rest<const LATER: u8>(mut elves: Each, round: Res<Round>) {
        elves.at_once(|me, ()| {
            if me.proposal().is_some_and(|cell| cell.x > me.cell().x) && me.flip(0.5) {
                me.withdraw();
                assert_eq!(me.proposal(), None);
            } else if round.get() > 6 && LATER == 1 && me.flip(0.1) {
                me.propose(me.cell() + ivec2(2, 2));
            } else if round.get() > 6 && LATER == 2 && me.flip(0.1) {
                me.die();
            }
        });
        if round.get() > 6 && LATER == 3 {
            elves.in_turn(|me, ()| {
                me.free_cell(Moore(1)).into_iter().for_each(|cell| me.move_to(cell))
            });
        }
    }
    type Edit = fn(&mut Plan) -> &mut Plan;
    let edits: [(Edit, Tier); 5] = [
        (|plan| plan.add(Stage::Propose, rest::<0>), Tier::Tracked),
        (|plan| plan.add(Stage::Resolve, rest::<0>), Tier::Tracked),
        (|plan| plan.add(Stage::Propose, rest::<1>), Tier::Entities),
        (|plan| plan.add(Stage::Resolve, rest::<2>), Tier::Entities),
        (|plan| plan.add(Stage::Propose, rest::<3>), Tier::Entities),
    ];
    for (edit, tier) in edits {
        let scenario =
            extended("elves", &["rounds=12"], move |plan| _ = edit(plan).finish_when(|| false));
        let mut simulation = scenario.simulation().unwrap();
        (0..6).for_each(|_| simulation.step().unwrap());
        assert_eq!(simulation.tier(), Tier::Tracked);
        simulation.step().unwrap();
        assert_eq!(simulation.tier(), tier);
        conformance::check(&scenario).unwrap();
    }
}

#[test]
fn an_entity_that_a_system_has_kept_stays_with_its_agent() {
    #[derive(Resource, Default)]
    struct Last(Option<Entity>);
    fn keep(all: Query<Entity, With<Coins>>, mut last: ResMut<Last>) {
        last.0 = all.iter().last();
    }
    fn renew(mut all: Each<&Coins>) {
        all.at_once(|me, _| {
            if me.id().get() < 5 {
                me.die();
                me.spawn_child(Coins(0));
            }
        });
    }
    let build = |plan: &mut Plan| {
        plan.insert(Last(None)).spawn(10, |_| Coins(1)).setup(keep).add(Stage::Move, renew);
        plan.result("id", |last: Res<Last>, ids: Query<&AgentId>| {
            *ids.get(last.0.unwrap()).unwrap()
        });
    };
    assert_eq!(result(build, &[])["id"], 9);
}

#[test]
fn what_a_rule_may_write_counts_as_changed_and_cannot_be_filtered_by_that() {
    fn earn(mut all: Each<&mut Coins>) {
        all.at_once(|me, coins| if me.id().get() == 0 { me.die() } else { coins.0 += 1 });
    }
    let filtered = |all: Query<(), Changed<Coins>>| all.iter().count();
    let build = move |plan: &mut Plan| {
        _ = plan.spawn(4, |_| Coins(0)).add(Stage::Move, earn).metric("changed", filtered)
    };
    let error = sketch(build, &[]).simulation().err().unwrap().to_string();
    assert!(error.contains("`Changed<Coins>`, but the `Each` of system `earn`"), "{error}");

    fn tax(mut all: Query<&mut Coins>) {
        all.iter_mut().filter(|coins| coins.is_changed()).for_each(|mut coins| coins.0 -= 1);
    }
    let build = |plan: &mut Plan| {
        plan.spawn(4, |_| Coins(0)).add(Stage::Move, earn).add(Stage::Move, tax);
        plan.result("coins", |all: Query<&Coins>| Vec::from_iter(all.iter().map(|own| own.0)));
    };
    assert_eq!(result(build, &["rounds=3"])["coins"], json!([0, 0, 0]));
}

#[test]
fn a_component_in_a_sparse_set_is_refused() {
    #[derive(Component)]
    #[component(storage = "SparseSet")]
    struct Rare;
    fn look(mut all: Each<Option<&Rare>>) {
        all.at_once(|_, _| ());
    }
    let error = sketch(|plan| _ = plan.add(Stage::Move, look), &[]).simulation().err().unwrap();
    assert!(error.to_string().contains("`Rare`, which is stored in a sparse set"), "{error}");
}

#[test]
fn the_examples_reach_their_known_values() {
    let run = |name: &str, flags: &str| {
        Folder::example(name).run(&format!("run {name} --json {flags}")).json()
    };
    // With no dawdling, the flow settles at the lesser of five times the density and what is left free.
    for (cars, flow) in [(100, 0.5), (400, 0.6)] {
        let outcome = run("traffic", &format!("--set cells=1000 --set cars={cars} --set dawdle=0"));
        assert!(close(&outcome["result"]["flow"], flow, 1e-12), "{outcome}");
    }
    // The plain program gives 0.637, with twenty thousand agents.
    assert!(close(
        &run("boltzmann", "--set agents=5000 --set side=50")["result"]["gini"],
        0.637,
        0.02
    ));
}
