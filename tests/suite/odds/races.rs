//! A user's race, in which each seat is followed alone.

use proptest::prelude::*;
use serde_json::json;
use spinney::prelude::*;
use spinney::{Tier, TurnEnd};

use super::assert_sampling_agrees;
use crate::extending::from_nothing;
use crate::support::{assert_fails, seeded};

state! {
    #[derive(Clone)]
    struct Square(usize);
}

/// For each square, where each face leads and what follows.
type Track = Vec<Vec<(usize, TurnEnd)>>;

fn race(track: &Track, starts: &[usize], overrides: &[&str], edit: fn(&mut Plan)) -> Scenario {
    let (track, starts) = (track.clone(), Vec::from_iter(starts.iter().copied().map(Square)));
    from_nothing(overrides, move |plan| {
        let track = track.clone();
        edit(plan.race(starts.clone(), move |square, draws| {
            let faces = &track[square.0];
            let (to, end) = faces[draws.below(faces.len())];
            square.0 = to;
            end
        }));
    })
}

fn any_track() -> impl Strategy<Value = Track> {
    let end = prop_oneof![
        4 => Just(TurnEnd::Passes),
        1 => Just(TurnEnd::GoesAgain),
        1 => Just(TurnEnd::Wins)
    ];
    prop::collection::vec(prop::collection::vec((0..4usize, end), 1..4), 4)
}

#[test]
fn lone_seats_give_the_bytes_of_all_together() {
    let (starts, rounds) =
        (prop::collection::vec(0..4usize, 1..4), prop_oneof![0..9u64, Just(500)]);
    let followed_alone = std::cell::Cell::new(0);
    proptest!(seeded(60), |(track in any_track(), starts in starts, rounds in rounds)| {
        let scenario = race(&track, &starts, &["mode=exact", &format!("rounds={rounds}")], |_| ());
        let together = scenario.clone().with_fastest_tier(Tier::Entities);
        let [apart, together] = [scenario, together].map(|own| spinney::run(&own).unwrap());
        followed_alone.update(|count| count + u32::from(apart.states.is_none()));
        prop_assert!(together.states.is_some());
        prop_assert_eq!(json!(apart), json!(together));
    });
    assert!(followed_alone.get() > 20, "{followed_alone:?}");
}

#[test]
fn a_field_that_serde_skips_is_refused_however_rarely_it_matters() {
    #[derive(Component, Clone, serde::Serialize, serde::Deserialize)]
    struct Runner {
        square: u32,
        #[serde(skip)]
        is_lucky: bool,
    }
    let scenario = from_nothing(&["mode=exact"], |plan| {
        plan.race(vec![Runner { square: 0, is_lucky: false }; 2], |runner, draws| {
            runner.is_lucky |= runner.square == 0 && draws.flip(1e-4);
            runner.square += 1;
            let has_won = runner.square + u32::from(runner.is_lucky) >= 3;
            if has_won { TurnEnd::Wins } else { TurnEnd::Passes }
        });
    });
    assert_fails(&scenario, &["`Runner` has a field that serde skips", "save the field"]);
}

#[test]
fn a_race_gives_way_to_whatever_could_change_its_odds() {
    use TurnEnd::{Passes, Wins};
    let track = vec![vec![(0, Passes), (1, Passes)], vec![(0, Passes), (1, Wins)]];
    let states = |edit| spinney::run(&race(&track, &[0, 1], &["mode=exact"], edit)).unwrap().states;
    assert_eq!(states(|_| ()), None);
    fn send_home(mut squares: Query<&mut Square>) {
        squares.iter_mut().take(1).for_each(|mut square| square.0 = 0);
    }
    assert!(states(|plan| _ = plan.add(Stage::Observe, send_home)).is_some());
    assert!(states(|plan| _ = plan.setup(send_home)).is_some());
    assert!(states(|plan| _ = plan.finish_when(|| true)).is_some());
    assert!(states(|plan| _ = plan.result("one", || 1)).is_some());
    assert_sampling_agrees(|mode| race(&track, &[0, 1], &[mode], |_| ()));
}
