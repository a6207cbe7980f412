//! Features that meet: rules for one agent with masks, births, hexagons, forks, kills and remembered rounds.

use proptest::prelude::*;
use serde_json::json;
use spinney::prelude::*;
use spinney::{Tier, conformance};

use crate::support::{Folder, assert_fails, assert_mentions, on_threads, open_in, seeded, sketch};

#[path = "../programs/hive.rs"]
#[expect(dead_code, reason = "its `main` is for the program")]
mod hive;

fn open_hive(overrides: &[String]) -> Scenario {
    let overrides = Vec::from_iter(overrides.iter().map(String::as_str));
    open_in(&Registry::default().with::<hive::Hive>(), "hive", &overrides)
}

fn any_hive() -> impl Strategy<Value = Vec<String>> {
    (prop_oneof![2..9, Just(23)], any::<bool>(), 0..1000).prop_map(|(side, wraps, seed)| {
        vec![format!("side={side}"), format!("wraps={wraps}"), format!("seed={seed}")]
    })
}

proptest! {
    #![proptest_config(seeded(6))]

    #[test]
    fn a_hive_conforms_across_a_change(mut overrides in any_hive(), after in 0..8) {
        overrides.extend([format!("change=[{{after={after}, breeding=0.6}}]"), "rounds=10".to_owned()]);
        conformance::check(&open_hive(&overrides)).unwrap();
    }

    #[test]
    fn a_fork_that_is_set_equals_a_planned_change(mut overrides in any_hive(), after in 0..8) {
        let run_to = |simulation: &mut spinney::Simulation, round| {
            while simulation.round() < round {
                simulation.step().unwrap();
            }
            (simulation.digest().unwrap(), simulation.metrics().unwrap())
        };
        let start = |overrides: &[String]| open_hive(overrides).simulation().unwrap();
        let mut parent = start(&overrides);
        run_to(&mut parent, after as u64);
        let mut fork = parent.fork().unwrap();
        fork.set(&["breeding=0.9"]).unwrap();
        let forked = run_to(&mut fork, 12);
        prop_assert_eq!(run_to(&mut parent, 12), run_to(&mut start(&overrides), 12));
        overrides.push(format!("change=[{{after={after}, breeding=0.9}}]"));
        prop_assert_eq!(forked, run_to(&mut start(&overrides), 12));
    }
}

#[test]
fn a_hive_that_is_killed_again_and_again_ends_as_one_that_is_not() {
    let (whole, folder) = (Folder::example("hive"), Folder::example("hive"));
    let run = "run hive --set rounds=150 --set change=[{after=40,breeding=0.6}] --json \
               --metrics m.csv --agents a.csv --agents-every 1 --checkpoint c --checkpoint-every 7";
    let outcome = whole.run(run).json();
    assert!(outcome["result"]["bees"].as_u64().unwrap() > 0, "{outcome}");
    let next = || if folder.has("c") { "resume c --json" } else { run };
    for fifth in 1..5 {
        let size = whole.size("a.csv") * fifth / 5;
        let mut child = folder.start_until(next(), || folder.size("a.csv") >= size);
        child.kill().unwrap();
        child.wait().unwrap();
    }
    assert_eq!(folder.run(next()).json(), outcome);
    for table in ["m.csv", "a.csv"] {
        assert!(folder.read(table) == whole.read(table), "{table}");
    }
}

state! { struct Coins(u8); }

#[test]
fn a_sample_of_a_rule_for_one_agent_runs_every_round_and_says_so() {
    fn spend(mut all: Each<&mut Coins>) {
        all.in_turn(|me, coins| coins.0 -= u8::from(me.flip(0.3)));
    }
    let build = |plan: &mut Plan| {
        plan.spawn(2, |_| Coins(2)).add(Stage::Move, spend);
        plan.finish_when(|all: Query<&Coins>| all.iter().any(|coins| coins.0 == 0));
    };
    let scenario = sketch(build, &["samples=1000"]);
    let [quick, plain] = [Tier::Planes, Tier::Entities].map(|tier| {
        let scenario = scenario.clone().with_fastest_tier(tier);
        on_threads(1, || json!(spinney::run(&scenario).unwrap()))
    });
    assert_eq!(quick, plain);
    on_threads(1, || spinney::profile(&scenario, 1).unwrap());
    assert_mentions(&scenario.notes().concat(), &["runs every round", "`spend`"]);
}

parameters! {
    struct Hall {
        #[schemars(extend("changeable" = true))]
        rule: String = String::new(),
    }
}

impl Model for Hall {
    const NAME: &'static str = "hall";
    const ROUNDS: u64 = 2;

    fn build(&self, plan: &mut Plan) -> Result<(), Error> {
        let mut walls = Bitboard::new(Edges::walls(3, 1)?);
        walls.insert(ivec2(2, 0))?;
        if self.rule == "closed" {
            walls.insert(ivec2(1, 0))?;
        }
        let clash = if self.rule == "apart" { Clash::Withdraw } else { Clash::Share };
        plan.grid(Board::with_obstacles(walls), clash);
        plan.setup(|mut grid: Grid| -> Result { Ok(grid.spawn(IVec2::ZERO, ())?) });
        plan.add(Stage::Move, |mut all: Each| {
            all.in_turn(|me, ()| {
                me.move_to(ivec2(1, 0));
                me.spawn_child(());
            });
        });
        if self.rule == "parted" {
            plan.add(Stage::Rotate, |mut clash: ResMut<Clash>| *clash = Clash::Withdraw);
        }
        Ok(())
    }
}

#[test]
fn a_board_or_a_policy_that_agents_no_longer_fit_is_refused() {
    let open = |setting| open_in(&Registry::default().with::<Hall>(), "hall", &[setting]);
    assert_eq!(spinney::run(&open("change=[{after=1, rule='same'}]")).unwrap().rounds, 2);
    assert_fails(&open("change=[{after=1, rule='apart'}]"), &["two agents would stand"]);
    assert_fails(&open("change=[{after=1, rule='closed'}]"), &["the run's start would differ"]);
    assert_fails(&open("rule=parted"), &["while agents share a cell"]);
}
