//! Each distribution has its moments, and exact mode follows those with finite outcomes.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use spinney::prelude::*;

use super::from_nothing;
use crate::support::{assert_mentions, close};

#[derive(Resource, Serialize, Deserialize)]
struct Drawn(Vec<f64>);

fn drawn(mode: &str, count: usize, draw: fn(&mut Draws) -> f64) -> Result<Value, Error> {
    let scenario = from_nothing(&[mode], move |plan| {
        plan.insert(Drawn(Vec::new())).state::<Drawn>().finish_when(|| true);
        plan.add(Stage::Move, move |mut drawn: ResMut<Drawn>, chance: Res<Chance>| {
            let mut draws = chance.shared("all");
            drawn.0 = (0..count).map(|_| draw(&mut draws)).collect();
        })
        .stateless();
        let moment = move |drawn: &Drawn, mean: f64, power| {
            drawn.0.iter().map(|own| (own - mean).powi(power)).sum::<f64>() / count as f64
        };
        plan.result("mean", move |drawn: Res<Drawn>| moment(&drawn, 0.0, 1)).stateless();
        plan.result("variance", move |drawn: Res<Drawn>| moment(&drawn, moment(&drawn, 0.0, 1), 2))
            .stateless();
    });
    Ok(spinney::run(&scenario)?.result.into())
}

type Case<Expected> = (fn(&mut Draws) -> f64, Expected);

#[test]
fn the_mean_and_the_variance_are_right() {
    let cases: [Case<(f64, f64)>; 10] = [
        (|draws| draws.range(-3..=2).into(), (-0.5, 35.0 / 12.0)),
        (|draws| draws.between(2.0, 8.0), (5.0, 3.0)),
        (|draws| draws.normal(-1.0, 3.0), (-1.0, 9.0)),
        (|draws| draws.exponential(4.0), (4.0, 16.0)),
        (|draws| draws.poisson(0.0) as f64, (0.0, 0.0)),
        (|draws| draws.poisson(0.7) as f64, (0.7, 0.7)),
        (|draws| draws.poisson(5000.5) as f64, (5000.5, 5000.5)),
        (|draws| draws.binomial(7, 0.95).into(), (6.65, 0.3325)),
        (|draws| draws.binomial(7, 1.0).into(), (7.0, 0.0)),
        (|draws| draws.binomial(u32::MAX, 1e-8).into(), (42.95, 42.95)),
    ];
    for (draw, (mean, variance)) in cases {
        let found = drawn("seed=1", 40_000, draw).unwrap();
        assert!(close(&found["mean"], mean, 4.0 * variance.sqrt() / 200.0), "{found}");
        assert!(close(&found["variance"], variance, 0.06 * variance), "{found}");
    }
}

#[test]
fn exact_mode_follows_ranges_and_binomials() {
    let found =
        drawn("mode=exact", 1, |draws| (draws.binomial(4, 0.25) * draws.range(1..3)).into())
            .unwrap();
    let one = &found["distribution"]["mean"][1];
    assert!(one[0] == 1.0 && close(&one[1], 0.5 * 108.0 / 256.0, 1e-14), "{found}");
    let error = drawn("mode=exact", 1, |draws| draws.poisson(1.0) as f64).unwrap_err();
    assert_mentions(error.message(), &["exact mode cannot follow"]);
}

#[test]
fn an_impossible_request_is_an_error() {
    let cases: [Case<&str>; 5] = [
        (|draws| draws.range(3..3).into(), "empty"),
        (|draws| draws.between(1.0, 0.0), "between 1 and 0"),
        (|draws| draws.normal(0.0, -1.0), "deviation -1"),
        (|draws| draws.poisson(f64::NAN) as f64, "NaN"),
        (|draws| draws.binomial(3, 2.0).into(), "probability 2"),
    ];
    for (draw, problem) in cases {
        assert_mentions(drawn("seed=1", 1, draw).unwrap_err().message(), &[problem]);
    }
}
