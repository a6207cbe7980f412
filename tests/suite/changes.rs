//! Parameters that change during a run, forks, and the metrics so far.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use serde_json::json;
use spinney::prelude::*;
use spinney::{Simulation, Tier, Values, conformance};

use crate::support::{Folder, assert_fails, assert_mentions, on_threads, open, open_in, result_of};

parameters! {
    struct Bank {
        #[schemars(range(max = 99), extend("changeable" = true))]
        rate: u64 = 1,
        /// Where `rate` goes, besides the rule.
        slip: String = String::new(),
    }
}

state! {
    #[derive(Default)]
    struct Purse(u64);
}

#[derive(Resource, serde::Serialize, serde::Deserialize)]
struct Sum {
    total: u64,
}

/// The field that it skips lies where padding would, so only a trial finds it.
#[derive(Resource, Default, serde::Serialize, serde::Deserialize)]
struct Bonuses {
    saved: u64,
    last: u8,
    #[serde(skip)]
    paid: u8,
}

/// What `build` works out from the parameter.
#[derive(Resource)]
struct Bonus(u64);

fn earn(mut sum: ResMut<Sum>, bank: Parameters<Bank>, bonus: Res<Bonus>) {
    sum.total += bank.rate + bonus.0;
}

impl Model for Bank {
    const NAME: &'static str = "bank";
    const ROUNDS: u64 = 10;

    fn build(&self, plan: &mut Plan) -> Result<(), Error> {
        let (rate, slip) = (self.rate, self.slip.as_str());
        plan.insert(Sum { total: if slip == "state" { rate } else { 0 } });
        plan.state::<Sum>().insert(Bonus(100 * rate)).add(Stage::Move, earn);
        plan.measure("total", |sum: Res<Sum>| sum.total);
        plan.result("rate", |bank: Parameters<Bank>| bank.rate);
        match slip {
            _ if rate == 99 => return Err(Error::param("rate", "that is usury")),
            "agents" => plan.spawn(1, move |_| Purse(rate)),
            "systems" if rate > 1 => plan.add(Stage::Move, |_: Res<Sum>| ()),
            "local" => plan.add(Stage::Move, |mut sum: ResMut<Sum>, mut calls: Local<u64>| {
                *calls += 1;
                sum.total += *calls;
            }),
            "skipped" => plan.insert(Bonuses::default()).state::<Bonuses>().add(
                Stage::Move,
                |mut sum: ResMut<Sum>, mut bonuses: ResMut<Bonuses>| {
                    bonuses.paid += 1;
                    sum.total += u64::from(bonuses.paid);
                },
            ),
            "static" => plan.add(Stage::Move, |mut sum: ResMut<Sum>| {
                static CALLS: AtomicU64 = AtomicU64::new(0);
                sum.total += CALLS.fetch_add(1, Relaxed);
            }),
            _ => plan,
        };
        Ok(())
    }
}

fn bank(overrides: &[&str]) -> Scenario {
    open_in(&Registry::default().with::<Bank>(), "bank", overrides)
}

fn after(mut simulation: Simulation, rounds: u64) -> Simulation {
    (0..rounds).for_each(|_| simulation.step().unwrap());
    simulation
}

/// All that can be seen of a run.
fn all_of(run: &mut Simulation) -> String {
    let tables = (run.agents().unwrap(), run.metrics().unwrap());
    format!("{:?}", (run.result().unwrap(), run.digest().unwrap(), tables))
}

#[test]
fn a_value_holds_after_its_round_in_systems_and_in_what_build_works_out() {
    let changes = "change=[{after = 7, rate = 0}, {after = 4, rate = 3}]";
    let outcome = spinney::run(&bank(&[changes, "report_at=[4, 5]"])).unwrap();
    assert_eq!(json!(outcome.result), json!({ "total": 4 * 101 + 3 * 303, "rate": 0 }));
    let reports = Vec::from_iter(outcome.reports.iter().map(|report| &report.result));
    assert_eq!(json!(reports), json!([{ "total": 404, "rate": 1 }, { "total": 707, "rate": 3 }]));
    conformance::check(&bank(&[changes])).unwrap();
}

#[test]
fn a_change_that_would_not_take_effect_in_full_is_refused_before_round_1() {
    for (slip, words) in [
        ("state", "start would differ"),
        ("agents", "start would differ"),
        ("systems", "systems or state would differ"),
        ("local", "could lose some state"),
        ("skipped", "could lose some state"),
    ] {
        let slip = format!("slip={slip}");
        let error = bank(&[&slip, "change=[{after = 4, rate = 3}]"]).simulation().unwrap_err();
        assert_mentions(&error.to_string(), &[words]);

        let mut simulation = after(bank(&[&slip]).simulation().unwrap(), 4);
        assert_mentions(&simulation.set(&["rate=3"]).unwrap_err().to_string(), &[words]);
        assert_eq!(
            after(simulation, 6).result().unwrap(),
            spinney::run(&bank(&[&slip])).unwrap().result
        );
    }
}

#[test]
fn bad_changes_are_refused_with_their_cause() {
    let folder = Folder::new();
    for (change, words) in [
        ("{after = 3, crowd = 5}", "only `sensitivity` and `friction` can"),
        ("{after = 3, seed = 5}", "no key `seed`"),
        ("{after = 3, fiction = 0.5}", "did you mean `friction`"),
        ("{after = 3, friction = 2}", "0 to 1"),
        ("{after = -3, friction = 1}", "cannot be -3"),
        ("{friction = 1}", "`change.1.after` is missing"),
        ("{after = 3}", "sets no parameter"),
    ] {
        folder.write(
            "s.toml",
            format!("model = 'evacuation'\nchange = [{change}]\nparams.grid = 'EP'"),
        );
        folder.run("run s.toml").fails(2, &[words, "s.toml:2"]);
    }
    let exact = Scenario::open(&models::builtin(), "dirac", &["change=[{after = 1, sides = 2}]"]);
    assert_mentions(&exact.unwrap_err().to_string(), &["exact mode cannot"]);
    assert_fails(&bank(&["change=[{after = 1, rate = 99}]"]), &["after round 1", "usury"]);
    let late = open("evacuation", &["change=[{after = 5000, friction = 1}]"]);
    spinney::run(&late).unwrap();
    assert_mentions(&late.notes().concat(), &["ended before the change"]);
}

#[test]
fn each_changeable_parameter_of_a_built_in_model_acts_as_it_would_from_the_start() {
    for (model, base, name, value) in [
        ("evacuation", "seed=1", "friction", "0.7"),
        ("evacuation", "keep_leavers=true", "sensitivity", "1"),
        ("dice", "seed=1", "sides", "7"),
        ("dice", "die=fair", "target", "50"),
        ("ladders", "mode=run", "sides", "9"),
        ("ladders", "mode=run", "faces", "[1, 5]"),
        ("ladders", "seed=1", "overshoot", "'win'"),
        ("ladders", "mode=run", "bump", "true"),
    ] {
        let change = |after| format!("change=[{{after = {after}, {name} = {value}}}]");
        let from_the_start = result_of(model, &[base, &format!("{name}={value}")]);
        assert_ne!(result_of(model, &[base]), from_the_start, "{name}");
        assert_eq!(result_of(model, &[base, &change(0)]), from_the_start, "{name}");
        // A change to the value that holds already must leave no trace.
        let again = result_of(model, &[base, &format!("{name}={value}"), &change(3)]);
        assert_eq!(again, from_the_start, "{name}");
        let short = open(model, &[base, &change(3), "rounds=8"]);
        conformance::check(&short).unwrap();
        assert_eq!(spinney::profile(&short, 1).unwrap().rounds, 8);
    }
}

#[test]
fn each_replicate_of_a_sample_starts_with_the_first_values() {
    let game =
        ["die=fair", "sides=6", "target=60", "change=[{after = 9, sides = 20, target = 90}]"];
    let sample = open("dice", &[&game[..], &["samples=600"]].concat());
    let result = on_threads(1, || spinney::run(&sample)).unwrap().result;
    let plain = sample.with_fastest_tier(Tier::Entities);
    assert_eq!(result, on_threads(3, || spinney::run(&plain)).unwrap().result);
    let rounds = |number: u64| {
        let alone = open("dice", &[&game[..], &[&format!("replicate={number}")]].concat());
        spinney::run(&alone).unwrap().rounds
    };
    let mean = (0..600).map(rounds).sum::<u64>() as f64 / 600.0;
    assert!((result["mean_rounds"].as_f64().unwrap() - mean).abs() < 1e-9);
}

#[test]
fn a_sweep_can_vary_the_round_and_the_value_of_a_change() {
    let folder = Folder::new();
    let scenario = "model = 'dice'\nchange = [{after = 1, sides = 2}]\nparams.starts = [1, 2]\n\
                    [sweep]\n'change.1.after' = [5, 50]\n'change.1.sides' = [3, 100]";
    folder.write("s.toml", scenario).run("sweep s.toml --out d").ok();
    assert_mentions(&folder.run("sweep s.toml --out d").stderr, &["4 of 4"]);
    let rows = folder.table("d/results.csv");
    assert_eq!(rows.len(), 4);
    for row in rows {
        let [after, sides] = ["after", "sides"].map(|name| &row[&format!("param.change.1.{name}")]);
        let change = format!("change=[{{after = {after}, sides = {sides}}}]");
        let alone = result_of("dice", &["starts=[1, 2]", &change]);
        assert_eq!(row["scores.1"], alone["scores"][0].to_string());
    }
    folder.write("s.toml", scenario.replace("after = 1,", "after = 1, target = 9,"));
    folder.run("sweep s.toml --out d").fails(2, &["`change` is not as it was"]);
}

#[test]
fn a_checkpoint_keeps_its_changes_and_resume_adds_one() {
    let (folder, first) = (Folder::new(), "{after=5,friction=0.9},{after=30,sensitivity=1}");
    let whole = |changes: &str| {
        folder.run(&format!("run evacuation --set change=[{changes}] --json --metrics b.csv")).ok()
    };
    for stop in [4, 5, 6, 40] {
        let start = format!("run evacuation --set change=[{first}] --metrics a.csv --checkpoint c");
        folder.run(&format!("{start} --set rounds={stop}")).ok();
        assert_eq!(folder.run("resume c --set rounds=1000000 --json").ok(), whole(first));
        assert_eq!(folder.read("a.csv"), folder.read("b.csv"));

        folder.run(&format!("{start} --set rounds={stop}")).ok();
        folder.run("resume c --set crowd=3").fails(2, &["`crowd` cannot change"]);
        folder.run("resume c --set friction=0").fails(2, &["no effect"]);
        folder.run("resume c --set rounds=50 --set friction=0").ok();
        let resumed = folder.run("resume c --set rounds=1000000 --json").ok();
        assert_eq!(resumed, whole(&format!("{first},{{after={stop},friction=0}}")));
        assert_eq!(folder.read("a.csv"), folder.read("b.csv"));
    }
    folder.run("resume c --set friction=1").fails(2, &["has finished"]);
}

#[test]
fn set_is_what_a_scenario_s_change_is() {
    let mut set = after(open("evacuation", &[]).simulation().unwrap(), 20);
    let mut fork = set.fork().unwrap();
    set.set(&["friction=0.2"]).unwrap();
    set.set(&["friction=0.6"]).unwrap();
    let planned = open("evacuation", &["change=[{after = 20, friction = 0.6}]"]);
    let (mut set, mut planned) = (after(set, 30), after(planned.simulation().unwrap(), 50));
    assert_eq!(all_of(&mut set), all_of(&mut planned));
    assert_eq!(fork.round(), 20);
    assert_ne!(after(fork.fork().unwrap(), 30).digest().unwrap(), set.digest().unwrap());
}

#[test]
fn a_fork_gives_the_bytes_of_its_parent() {
    let built_in = ["elves", "evacuation", "dice"].map(|name| open(name, &[]));
    let more = [open("hangman", &["length=3"]), open("ladders", &["replicate=3"])];
    let own = ["slip=none", "slip=local", "slip=skipped"].map(|slip| bank(&[slip]));
    let changing = bank(&["change=[{after = 3, rate = 2}, {after = 30, rate = 5}]"]);
    for scenario in built_in.into_iter().chain(more).chain(own).chain([changing]) {
        for round in [0, 3, 30] {
            let mut parent = after(scenario.simulation().unwrap(), round);
            let mut fork = parent.fork().unwrap();
            assert_eq!(fork.result().unwrap(), parent.result().unwrap());
            let [mut parent, mut fork] = [parent, fork].map(|own| after(own, 5));
            assert_eq!(all_of(&mut fork), all_of(&mut parent));
        }
    }
}

#[test]
fn metrics_are_of_every_round_whenever_they_are_first_asked_for() {
    for first_asked in [0, 2, 3] {
        let mut simulation = after(bank(&[]).simulation().unwrap(), first_asked);
        simulation.metrics().unwrap();
        let (mut parent, mut fork) =
            (after(simulation.fork().unwrap(), 3 - first_asked), simulation);
        fork = after(fork, 3 - first_asked);
        fork.set(&["rate=2"]).unwrap();
        let totals = |simulation: &mut Simulation| simulation.metrics().unwrap().remove(1).1;
        assert_eq!(totals(&mut after(fork, 1)), Values::Whole(vec![101, 202, 303, 505]));
        assert_eq!(totals(&mut parent), Values::Whole(vec![101, 202, 303]));
    }
    let mut unrepeatable = after(bank(&["slip=static"]).simulation().unwrap(), 3);
    assert_mentions(&unrepeatable.metrics().unwrap_err().to_string(), &["another state"]);
}
