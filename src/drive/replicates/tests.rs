//! Remembered replicates against plain ones, with budgets that run out on the way.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde::{Deserialize, Serialize};

use super::*;
use crate::prelude::*;

/// A walk round a ring. Each square has its own series of draws, and each answer moves the walker.
#[derive(Resource, Clone, Deserialize, JsonSchema)]
struct Ring {
    draws: Vec<Vec<u8>>,
    reads_round: bool,
}

#[derive(Resource, Serialize, Deserialize)]
struct Walker(usize);

fn walk(
    ring: Res<Ring>,
    chance: Res<Chance>,
    mut at: ResMut<Walker>,
    mut seen: ResMut<Tally<Ring>>,
) {
    let mut draws = chance.shared(["even", "odd"][at.0 % 2]);
    for kind in &ring.draws[at.0] {
        let mut items = vec![0, 1, 1, 3];
        let answer = match kind {
            0 => draws.below(3),
            1 => draws.flip(0.3).into(),
            2 => draws.dice(2, 3) as usize,
            3 => draws.dice(1, 4) as usize,
            4 => draws.weighted(&[1.0, 0.0, at.0 as f64]),
            5 => draws.pool(2, 3)[1] as usize,
            6 => draws.deal(&mut items).unwrap(),
            _ => {
                draws.shuffle(&mut items);
                items[0] + items[3]
            }
        };
        at.0 = (at.0 + answer) % ring.draws.len();
        seen.add(at.0);
        if answer == 1 {
            break;
        }
    }
    at.0 = (at.0 + 1) % ring.draws.len();
}

impl Model for Ring {
    const NAME: &'static str = "ring";

    fn build(&self, plan: &mut Plan) -> Result<(), Error> {
        plan.insert(self.clone()).insert(Walker(1)).state::<Walker>().tally::<Self>("seen", 20);
        plan.setup(|mut seen: ResMut<Tally<Self>>| seen.add(19)).add(Stage::Move, walk);
        plan.result("at", |at: Res<Walker>, round: Res<Round>| [at.0 as u64, round.get()]);
        match self.reads_round {
            true => plan
                .finish_when(|at: Res<Walker>, round: Res<Round>| at.0 == round.get() as usize % 3),
            false => plan.finish_when(|at: Res<Walker>| at.0 == 0),
        };
        Ok(())
    }
}

fn ring(draws: &[Vec<u8>], more: &[&str]) -> Scenario {
    let draws = format!("draws={draws:?}");
    let overrides = [
        &[
            draws.as_str(),
            "mode=sample",
            ["report_at=[0, 3, 50]", "report_at=[30]"][draws.len() % 2],
        ],
        more,
    ]
    .concat();
    Scenario::open(&Registry::default().with::<Ring>(), "ring", &overrides).unwrap()
}

/// Holds 150 replicates against plain ones, and returns what played them.
fn compare(scenario: &Scenario, budget: Budget) -> Replicates {
    let new = |budget| Replicates {
        budget,
        ..Replicates::new(scenario, 0, 0, Default::default()).unwrap()
    };
    let mut plain = new(None);
    let mut remembered = new(Some(budget));
    let control = Control::default();
    for replicate in 0..150 {
        let played = plain.play(replicate, &control).unwrap();
        assert!(remembered.play(replicate, &control).unwrap() == played, "{replicate}");
        if replicate % 7 == 2 {
            assert_eq!(remembered.take_tallies(), plain.take_tallies());
        }
    }
    remembered
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 150,
        rng_seed: RngSeed::Fixed(23),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn remembered_runs_equal_plain_ones_whatever_the_budget(
        draws in prop::collection::vec(prop::collection::vec(0..8u8, 0..3), 2..20),
        reads_round: bool,
        rounds in 0..40u64,
        bytes in prop_oneof![0..6000usize, Just(MOST_BYTES)],
        runs in prop_oneof![0..3000u64, Just(1 << 40)],
    ) {
        let scenario = ring(&draws, &[&format!("reads_round={reads_round}"), &format!("rounds={rounds}")]);
        let remembered = compare(&scenario, Budget { runs, bytes });
        prop_assert!(runs < 1 << 40 || remembered.memory.is_some());
    }
}

#[test]
fn a_memory_keeps_to_its_budget_and_gives_up_where_states_do_not_recur() {
    let scenario = ring(&vec![vec![2, 7]; 19], &["reads_round=true", "rounds=200"]);
    let full = compare(&scenario, Budget { runs: 1 << 40, bytes: 20_000 }).memory.unwrap();
    assert!((10_000..21_000).contains(&full.transitions.bytes()));
    assert!(compare(&scenario, Budget { runs: 150, bytes: MOST_BYTES }).memory.is_none());
}
