//! State that the engine cannot see either works or is an error that names the system.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use spinney::job::{Job, Sweep};
use spinney::models::hangman::{Game, Guess};
use spinney::prelude::*;
use spinney::{Registry, Tier, conformance};

use super::{Blank, Edit, extended, from_nothing};
use crate::support::{Folder, assert_mentions, close, on_threads};

/// The rolls until a six, and whether it has come.
#[derive(Resource, Default, Serialize, Deserialize)]
pub struct Rolls(pub u64, bool);

/// Never registered.
#[derive(Resource, Default)]
struct Secret(u64);

fn roll(mut rolls: ResMut<Rolls>, chance: Res<Chance>) {
    rolls.1 = chance.shared("die").dice(1, 6) == 6;
}

/// Rolls until a six comes. `count` adds a way to count the rolls.
pub fn wait_for_six(mode: &[&str], count: impl Fn(&mut Plan) + Send + Sync + 'static) -> Scenario {
    from_nothing(mode, move |plan| {
        roll_until_six(plan);
        count(plan);
    })
}

fn roll_until_six(plan: &mut Plan) {
    plan.insert(Rolls::default()).insert(Secret(0)).state::<Rolls>().add(Stage::Propose, roll);
    plan.finish_when(|rolls: Res<Rolls>| rolls.1).result("rolls", |rolls: Res<Rolls>| rolls.0);
}

fn in_a_local(mut rolls: ResMut<Rolls>, mut count: Local<u64>) {
    *count += 1;
    rolls.0 = *count;
}

fn through_the_world(world: &mut World) {
    world.resource_mut::<Secret>().0 += 1;
    world.resource_mut::<Rolls>().0 = world.resource::<Secret>().0;
}

fn through_commands(mut commands: Commands) {
    commands.queue(through_the_world);
}

fn through_a_deferred_world(mut world: bevy_ecs::world::DeferredWorld) {
    world.resource_mut::<Secret>().0 += 1;
    world.resource_mut::<Rolls>().0 = world.resource::<Secret>().0;
}

#[derive(Event)]
struct Rolled;

fn announce(mut commands: Commands) {
    commands.trigger(Rolled);
}

fn on_roll(_: On<Rolled>, mut secret: ResMut<Secret>, mut rolls: ResMut<Rolls>) {
    secret.0 += 1;
    rolls.0 = secret.0;
}

/// Each way to hide the count, with what the error must name.
const HIDING_PLACES: [(Edit, &str); 6] = [
    (
        |plan| _ = plan.add(Stage::Move, through_a_deferred_world),
        "deferred_world` changed `Secret`",
    ),
    (|plan| _ = plan.add(Stage::Move, in_a_local), "`in_a_local` takes a `Local`"),
    (|plan| _ = plan.add(Stage::Move, through_the_world), "`through_the_world` changed `Secret`"),
    (|plan| _ = plan.add(Stage::Move, through_commands), "`through_commands` changed `Secret`"),
    (
        |plan| {
            plan.setup(|world: &mut World| _ = world.add_observer(on_roll))
                .add(Stage::Move, announce);
        },
        "`on_roll` is an observer",
    ),
    (
        |plan| {
            let mut count = 0;
            plan.add(Stage::Move, move |mut rolls: ResMut<Rolls>| {
                count += 1;
                rolls.0 = count;
            });
        },
        "the system at tests",
    ),
];

pub fn result(scenario: &Scenario) -> Value {
    spinney::run(scenario).unwrap().result.into()
}

#[test]
fn a_hidden_count_starts_again_in_each_replicate() {
    for (count, name) in HIDING_PLACES {
        let sampled = result(&wait_for_six(&["samples=300"], count));
        assert_eq!(sampled["stats"]["rolls"], sampled["stats"]["rounds"], "{name}");
    }
}

#[test]
fn exact_mode_and_the_conformance_check_name_the_system_that_hides_it() {
    for (count, name) in HIDING_PLACES {
        let error = spinney::run(&wait_for_six(&["mode=exact"], count)).unwrap_err();
        assert_mentions(error.message(), &[name]);
        let error = conformance::check(&wait_for_six(&["seed=1"], count)).unwrap_err();
        assert_mentions(error.message(), &[name, "does otherwise in round"]);
    }
}

#[test]
fn exact_mode_finds_a_streak_that_its_own_order_of_outcomes_never_makes() {
    fn three_ones(mut rolls: ResMut<Rolls>, chance: Res<Chance>, mut streak: Local<u8>) {
        *streak = if chance.shared("other die").below(6) == 0 { *streak + 1 } else { 0 };
        rolls.1 |= *streak == 3;
    }
    let scenario =
        wait_for_six(&["mode=exact"], |plan| _ = plan.add(Stage::Move, three_ones).stateless());
    assert_mentions(spinney::run(&scenario).unwrap_err().message(), &["`three_ones`"]);
}

#[test]
fn a_local_buffer_needs_a_vouch_of_its_own() {
    fn buffered(mut rolls: ResMut<Rolls>, mut buffer: Local<Vec<u64>>) {
        buffer.clear();
        buffer.extend([1, 2]);
        rolls.0 = buffer.iter().sum();
    }
    let another_s = wait_for_six(&["mode=exact"], |plan| {
        plan.add(Stage::Move, buffered).add(Stage::Move, || ()).stateless();
    });
    assert_mentions(
        &spinney::run(&another_s).unwrap_err().to_string(),
        &["`buffered`", ".stateless()"],
    );
    let scenario =
        wait_for_six(&["mode=exact"], |plan| _ = plan.add(Stage::Move, buffered).stateless());
    assert!(close(&result(&scenario)["mean_rounds"], 6.0, 1e-9));
    conformance::check(&scenario).unwrap();
}

#[test]
fn a_false_promise_of_no_state_fails_the_conformance_check() {
    let scenario =
        wait_for_six(&["seed=1"], |plan| _ = plan.add(Stage::Move, in_a_local).stateless());
    assert_mentions(conformance::check(&scenario).unwrap_err().message(), &["`in_a_local`"]);
    let exact =
        wait_for_six(&["mode=exact"], |plan| _ = plan.add(Stage::Move, in_a_local).stateless());
    assert_mentions(&spinney::run(&exact).unwrap_err().to_string(), &["`in_a_local`", "stateless"]);
    let sampled = result(&wait_for_six(&["samples=900"], |plan| {
        _ = plan.add(Stage::Move, in_a_local).stateless()
    }));
    assert_eq!(sampled["stats"]["rolls"], sampled["stats"]["rounds"]);
}

#[test]
fn disabled_agents_do_not_outlive_their_replicate() {
    use bevy_ecs::entity_disabling::Disabled;
    let scenario = wait_for_six(&["samples=20"], |plan| {
        plan.setup(|mut agents: Agents| agents.spawn(Disabled));
        plan.result("resting", |agents: Query<&AgentId, With<Disabled>>| agents.count());
    });
    assert_eq!(result(&scenario)["stats"]["resting"]["max"], 1.0);
}

#[test]
fn a_captured_constant_that_is_vouched_for_has_exact_odds() {
    fn thin(agents: Query<Entity, With<AgentId>>, chance: Res<Chance>, mut commands: Commands) {
        let mut coins = chance.shared("coins");
        agents
            .iter()
            .filter(|_| coins.flip(0.5))
            .for_each(|agent| commands.entity(agent).despawn());
    }
    let fewest = std::hint::black_box(1);
    let scenario = from_nothing(&["mode=exact"], move |plan| {
        plan.setup(|mut agents: Agents| (0..3).for_each(|_| agents.spawn(())));
        plan.add(Stage::Move, thin)
            .finish_when(move |all: Query<&AgentId>| all.count() < fewest)
            .stateless();
    });
    assert!(close(&result(&scenario)["mean_rounds"], 22.0 / 7.0, 1e-9));
}

#[test]
fn set_up_finds_each_replicate_s_world_as_new() {
    fn copy(mut rolls: ResMut<Rolls>, secret: Res<Secret>) {
        rolls.0 = secret.0;
    }
    fn deal(mut rolls: ResMut<Rolls>, mut dealt: ResMut<Secret>) {
        dealt.0 += 1;
        rolls.0 = dealt.0;
    }
    let ways: [fn(&mut Plan); 5] = [
        |plan| _ = plan.derived::<Secret, _>(deal),
        |plan| {
            _ = plan
                .insert(Secret(1))
                .scratch::<Secret>()
                .setup(copy)
                .add(Stage::Move, |_: ResMut<Secret>| ())
        },
        |plan| _ = plan.setup(through_the_world),
        |plan| _ = plan.setup(in_a_local),
        |plan| _ = plan.setup(deal).derived::<Secret, _>(|| ()),
    ];
    for way in ways {
        let rolls = &result(&wait_for_six(&["samples=50"], way))["stats"]["rolls"];
        assert_eq!([&rolls["min"], &rolls["max"]], [1.0; 2]);
    }
}

#[test]
fn change_detection_starts_again_in_each_replicate() {
    fn count_changes(secret: Res<Secret>, mut rolls: ResMut<Rolls>) {
        rolls.0 += u64::from(secret.is_changed());
    }
    let scenario = wait_for_six(&["samples=50"], |plan| _ = plan.add(Stage::Move, count_changes));
    assert_eq!(result(&scenario)["stats"]["rolls"]["mean"], 1.0);
    let exact = wait_for_six(&["mode=exact"], |plan| _ = plan.add(Stage::Move, count_changes));
    assert_mentions(
        spinney::run(&exact).unwrap_err().message(),
        &["`count_changes` asks what has changed"],
    );
}

#[test]
fn an_atomic_starts_again_in_each_replicate() {
    #[derive(Resource, Default)]
    struct Calls(AtomicU64);

    let count = |plan: &mut Plan| {
        plan.insert(Calls::default())
            .add(Stage::Move, |calls: Res<Calls>| _ = calls.0.fetch_add(1, Relaxed));
        plan.result("calls", |calls: Res<Calls>| calls.0.load(Relaxed));
    };
    for samples in ["samples=2", "samples=3000"] {
        let sampled = result(&wait_for_six(&[samples], count));
        assert_eq!(sampled["stats"]["calls"], sampled["stats"]["rounds"]);
    }
    let error = spinney::run(&wait_for_six(&["mode=exact"], count)).unwrap_err();
    assert_mentions(error.message(), &["`calls`"]);
}

/// Counts the rounds after the fourth in an atomic, which most runs leave as it was.
fn count_late_rounds(plan: &mut Plan) {
    #[derive(Resource, Default)]
    struct LateRounds(AtomicU64);

    fn count(late: Res<LateRounds>, round: Res<Round>) {
        late.0.fetch_add(u64::from(round.get() > 4), Relaxed);
    }
    plan.insert(LateRounds::default()).add(Stage::Move, count);
    plan.result("excess", |late: Res<LateRounds>, round: Res<Round>| {
        late.0.load(Relaxed) - round.get().saturating_sub(4)
    });
}

#[test]
fn a_trial_leaves_nothing_behind_for_the_replicate_that_it_tried() {
    // With some of these seeds, the first run to have a late round is one that is tried.
    for seed in 0..20 {
        let scenario = wait_for_six(&["samples=3", &format!("seed={seed}")], count_late_rounds);
        assert_eq!(
            on_threads(1, || result(&scenario))["stats"]["excess"]["max"],
            0.0,
            "seed {seed}"
        );
    }
}

#[test]
fn what_only_some_runs_leave_behind_never_reaches_a_sample() {
    for seed in 0..40 {
        for (samples, threads) in [(4, 1), (7, 1), (7, 2), (30, 3)] {
            let mode = [format!("samples={samples}"), format!("seed={seed}")];
            let scenario = wait_for_six(&[&mode[0], &mode[1]], count_late_rounds);
            match on_threads(threads, || spinney::run(&scenario)) {
                Ok(outcome) => {
                    assert_eq!(outcome.result["stats"]["excess"]["max"], 0.0, "{mode:?}")
                }
                Err(error) => assert_mentions(error.message(), &["more than its seed"]),
            }
        }
    }
}

fn sweep_of_blank(folder: &Folder, seed: u64) -> Sweep {
    let mut request = Sweep { out: folder.path().to_owned(), ..Default::default() };
    request.selection.scenario = "blank".to_owned();
    request.selection.set = vec!["samples=15".to_owned(), format!("seed={seed}")];
    request
}

#[test]
fn what_only_some_runs_leave_behind_never_reaches_a_sweep() {
    let registry = Registry::default().with::<Blank>().extend("blank", |plan| {
        roll_until_six(plan);
        count_late_rounds(plan);
    });
    for seed in 0..40 {
        let folder = Folder::new();
        let request = sweep_of_blank(&folder, seed);
        // A sweep that is refused and given again goes on from the rows that it has kept.
        let is_whole = |_| match Job::default().sweep(&registry, &request) {
            Ok(_) => true,
            Err(error) => {
                assert_mentions(error.message(), &["more than its seed"]);
                false
            }
        };
        if (0..15).any(is_whole) {
            assert!(
                folder.table("results.csv").iter().all(|row| row["excess"] == "0"),
                "seed {seed}"
            );
        }
    }
}

#[test]
fn a_failed_run_of_a_sweep_neither_hides_a_leftover_nor_comes_of_one() {
    #[derive(Resource, Default)]
    struct Twelfths(AtomicU64);

    fn fail(twelfths: Res<Twelfths>, round: Res<Round>) -> Result {
        if round.get() == 12 && twelfths.0.fetch_add(1, Relaxed) > 0 {
            return Err(Error::run("a leftover").into());
        }
        if round.get() == 16 { Err(Error::run("too long").into()) } else { Ok(()) }
    }
    let registry = Registry::default().with::<Blank>().extend("blank", |plan| {
        roll_until_six(plan);
        plan.insert(Twelfths::default()).add(Stage::Move, fail);
        plan.result("excess", |seen: Res<Twelfths>, round: Res<Round>| {
            seen.0.load(Relaxed) - u64::from(round.get() >= 12)
        });
    });
    let mut failures = 0;
    for seed in 0..60 {
        let folder = Folder::new();
        match Job::default().sweep(&registry, &sweep_of_blank(&folder, seed)) {
            Err(error) if !folder.has("results.csv") => {
                assert_mentions(error.message(), &["more than its seed"])
            }
            _ => {
                for row in folder.table("results.csv") {
                    let error = row.get("error").map_or("", String::as_str);
                    failures += usize::from(!error.is_empty());
                    assert!(
                        error.contains("too long") || row["excess"] == "0",
                        "seed {seed}: {row:?}"
                    );
                }
            }
        }
    }
    assert!(failures > 0);
}

#[test]
fn a_rare_branch_on_chance_from_elsewhere_is_not_frozen() {
    static CALLS: AtomicU64 = AtomicU64::new(1);
    fn rarely(mut rolls: ResMut<Rolls>) {
        rolls.0 |= u64::from(CALLS.fetch_add(1, Relaxed).is_multiple_of(1500));
    }
    for (mode, words) in [("samples=100000", "more than its seed"), ("mode=exact", "`rarely`")] {
        CALLS.store(1, Relaxed);
        let scenario = wait_for_six(&[mode], |plan| _ = plan.add(Stage::Move, rarely));
        assert_mentions(on_threads(1, || spinney::run(&scenario)).unwrap_err().message(), &[words]);
    }
}

#[test]
fn a_state_resource_may_come_and_go() {
    #[derive(Resource, Serialize, Deserialize)]
    struct Point(u64);

    fn craps(point: Option<Res<Point>>, chance: Res<Chance>, mut commands: Commands) {
        let (sum, point) = (chance.shared("dice").dice(2, 6), point.map(|point| point.0));
        match (point, sum) {
            (None, 7 | 11) => commands.insert_resource(Rolls(1, true)),
            (None, 2 | 3 | 12) | (Some(_), 7) => commands.insert_resource(Rolls(0, true)),
            (None, _) => commands.insert_resource(Point(sum)),
            _ if point == Some(sum) => {
                commands.remove_resource::<Point>();
                commands.insert_resource(Rolls(1, true));
            }
            _ => {}
        }
    }
    for bystanders in [0, 1, 3] {
        let scenario = from_nothing(&["mode=exact", "seed=2"], move |plan| {
            plan.setup(move |mut agents: Agents| (0..bystanders).for_each(|_| agents.spawn(())));
            plan.state::<Point>().insert(Rolls::default()).state::<Rolls>().add(Stage::Move, craps);
            plan.finish_when(|rolls: Res<Rolls>| rolls.1);
            plan.winner(1, |rolls: Res<Rolls>| (rolls.0 == 1).then_some(1));
        });
        assert!(close(&result(&scenario)["win_probability"][0], 244.0 / 495.0, 1e-11));
        conformance::check(&scenario).unwrap();
    }
}

#[test]
fn exact_mode_sees_an_observer_read_the_round() {
    fn closing_time(_: On<Rolled>, round: Res<Round>, mut rolls: ResMut<Rolls>) {
        rolls.1 |= round.get() == 3;
    }
    let scenario = wait_for_six(&["mode=exact"], |plan| {
        plan.setup(|world: &mut World| _ = world.add_observer(closing_time))
            .stateless()
            .add(Stage::Move, announce);
    });
    assert!(close(&result(&scenario)["mean_rounds"], 1.0 + 5.0 / 6.0 + 25.0 / 36.0, 1e-12));
}

#[derive(Component, Default, Serialize, Deserialize)]
struct Alive;

#[test]
fn the_last_replicate_s_survivors_are_not_reported_as_removed() {
    fn mourn(mut removed: RemovedComponents<Alive>, mut rolls: ResMut<Rolls>) {
        rolls.0 += removed.read().count() as u64;
    }
    let scenario = wait_for_six(&["samples=50"], |plan| {
        plan.state::<Alive>()
            .setup(|mut agents: Agents| agents.spawn(Alive))
            .add(Stage::Move, mourn);
    });
    assert_eq!(result(&scenario)["stats"]["rolls"]["max"], 0.0);
}

#[test]
fn change_filters_see_the_same_hangman_on_every_tier() {
    fn count<C: Component>(changed: Query<(), Changed<C>>, mut secret: ResMut<Secret>) {
        secret.0 += changed.count() as u64;
    }
    let watchers: [fn(&mut Plan); 2] = [
        |plan| _ = plan.add(Stage::Observe, count::<Guess>),
        |plan| _ = plan.add(Stage::Observe, count::<Game>),
    ];
    for (watch, tier) in watchers
        .into_iter()
        .zip([Tier::Shared, Tier::Entities])
        .chain([(watchers[1], Tier::Shared)])
    {
        let scenario = extended("hangman", &["games=9", "length=5"], move |plan| {
            watch(plan.insert(Secret(0)).result("changes", |secret: Res<Secret>| secret.0));
        });
        let result = result(&scenario.with_fastest_tier(tier));
        assert_eq!(result["changes"], result["guesses"]);
    }
}

#[test]
fn a_hash_map_in_the_state_has_exact_odds() {
    #[derive(Resource, Default, Serialize, Deserialize)]
    struct Seen(HashMap<usize, bool>);

    let scenario = from_nothing(&["mode=exact"], |plan| {
        plan.insert(Seen::default())
            .state::<Seen>()
            .finish_when(|seen: Res<Seen>| seen.0.len() == 3);
        plan.add(Stage::Move, |mut seen: ResMut<Seen>, chance: Res<Chance>| {
            seen.0.insert(chance.shared("coupon").below(3), true);
        });
    });
    assert!(close(&result(&scenario)["mean_rounds"], 5.5, 1e-9));
    assert_eq!(scenario.notes(), [""; 0]);
}

#[test]
fn the_conformance_check_names_a_system_that_differs_from_run_to_run() {
    #[derive(Resource)]
    struct Clock(Arc<Mutex<u64>>);

    fn read_clock(clock: Res<Clock>, mut rolls: ResMut<Rolls>) {
        *clock.0.lock().unwrap() += 1;
        rolls.0 = *clock.0.lock().unwrap();
    }
    let clock = Arc::new(Mutex::new(0));
    let scenario = wait_for_six(&[], move |plan| {
        plan.insert(Clock(clock.clone())).add(Stage::Move, read_clock);
    });
    assert_mentions(
        conformance::check(&scenario).unwrap_err().message(),
        &["run again", "`read_clock`"],
    );
    assert_mentions(&Folder::new().run("conform dice --set target=30").ok(), &["ok"]);
}

#[test]
fn a_checkpoint_resumes_whatever_a_system_keeps() {
    for place in [
        "local",
        "world",
        "map",
        "component",
        "metric",
        "derived",
        "changed",
        "atomic",
        "atomic_result",
        "set",
    ] {
        let folder = Folder::example("hoarders");
        let run =
            |flags: &str| folder.run(&format!("run hoard --set place={place} --json {flags}"));
        let whole = run("--set rounds=9 --metrics whole.csv").json();
        assert_eq!(whole["result"], json!({ "total": 45 }), "{place}");
        run("--set rounds=4 --metrics m.csv --checkpoint c").ok();
        folder.run("resume c --set rounds=6").ok();
        let resumed = folder.run("resume c --set rounds=9 --json");
        assert_eq!(
            resumed.stderr.contains("rounds are run again"),
            !["map", "derived", "set"].contains(&place),
            "{resumed:?}"
        );
        assert_eq!(
            (resumed.json(), folder.read("m.csv")),
            (whole, folder.read("whole.csv")),
            "{place}"
        );
    }
}

#[test]
fn resume_notices_an_edit_that_only_swaps_values() {
    for place in ["pair", "pair_and_map"] {
        let folder = Folder::example("hoarders");
        folder.run(&format!("run hoard --set place={place} --set rounds=4 --checkpoint c")).ok();
        let edited = folder.command("resume c --set rounds=6").env("EDITED", "1").output().unwrap();
        crate::support::Ran::from(edited).fails(2, &["different set of rules"]);
    }
}

#[test]
fn a_restore_undoes_what_hooks_and_required_components_add() {
    #[derive(Component, Default, Serialize, Deserialize)]
    struct Backup;

    #[derive(Component, Serialize, Deserialize)]
    #[require(Backup)]
    #[component(on_add = count_pump)]
    struct Pump;

    fn count_pump(mut world: bevy_ecs::world::DeferredWorld, _: bevy_ecs::lifecycle::HookContext) {
        world.resource_mut::<Rolls>().0 += 1;
    }
    fn fit(
        all: Query<(Entity, Has<Pump>), With<AgentId>>,
        chance: Res<Chance>,
        mut commands: Commands,
    ) {
        for (plant, has_pump) in &all {
            if !has_pump && chance.shared("fitting").flip(0.5) {
                commands.entity(plant).insert(Pump).remove::<Backup>();
            }
        }
    }
    let scenario = wait_for_six(&["mode=exact"], |plan| {
        plan.state::<Backup>().state::<Pump>().setup(|mut agents: Agents| agents.spawn(()));
        plan.add(Stage::Move, fit).result("backups", |all: Query<&Backup>| all.count());
    });
    let mean = &result(&scenario)["mean"];
    // No pump comes only if every round's coin fails until the six.
    assert!(close(&mean["rolls"], 6.0 / 7.0, 1e-9) && close(&mean["backups"], 0.0, 1e-12));
}

#[test]
fn exact_mode_refuses_set_up_draws_that_no_state_holds() {
    #[derive(Component)]
    struct Talent(u64);

    let ways: [Edit; 2] = [
        |plan| {
            plan.unsaved::<Secret>().result("secret", |secret: Res<Secret>| secret.0);
            plan.setup(|mut secret: ResMut<Secret>, chance: Res<Chance>| {
                secret.0 = chance.shared("deal").dice(1, 6)
            });
        },
        |plan| {
            plan.unsaved::<Talent>().result("talent", |talent: Single<&Talent>| talent.0);
            plan.setup(|mut agents: Agents, chance: Res<Chance>| {
                agents.spawn(Talent(chance.shared("deal").dice(1, 6)))
            });
        },
    ];
    for (way, name) in ways.into_iter().zip(["`secret`", "`talent`"]) {
        let error = spinney::run(&wait_for_six(&["mode=exact"], way)).unwrap_err();
        assert_mentions(error.message(), &[name]);
    }
}
