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
    let cases: [Case<(f64, f64)>; 12] = [
        (|draws| draws.beta(1e-5, 3e-5), (0.25, 0.1875)),
        (|draws| draws.multinomial(100, &[5.0, 2.0, 3.0])[1].into(), (20.0, 16.0)),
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

/// Each draw goes through its distribution function, which must leave it uniform.
#[test]
fn gamma_beta_and_lognormal_pass_the_test_of_kolmogorov_and_smirnov() {
    const COUNT: usize = 20_000;
    type Cumulative = fn(f64) -> f64;
    let cases: [Case<Cumulative>; 8] = [
        (|draws| draws.gamma(0.5, 3.0), |x| libm::erf((x / 3.0).sqrt())),
        (|draws| draws.gamma(1.0, 2.0), |x| 1.0 - (-x / 2.0).exp()),
        (|draws| draws.gamma(3.0, 1.0), |x| 1.0 - (-x).exp() * (1.0 + x + x * x / 2.0)),
        (|draws| draws.gamma(1e12, 1e-6), |x| (1.0 + libm::erf((x - 1e6) / 2f64.sqrt())) / 2.0),
        (|draws| draws.beta(0.5, 0.5), |x| x.sqrt().asin() / std::f64::consts::FRAC_PI_2),
        (|draws| draws.beta(2.0, 3.0), |x| x * x * (6.0 - 8.0 * x + 3.0 * x * x)),
        (|draws| draws.beta(0.02, 1.0), |x| x.powf(0.02)),
        (
            |draws| draws.lognormal(1.0, 0.5),
            |x| (1.0 + libm::erf((x.ln() - 1.0) * 2f64.sqrt())) / 2.0,
        ),
    ];
    for (nth, (draw, share_below)) in cases.into_iter().enumerate() {
        let check = move |chance: Res<Chance>| {
            let draws = &mut chance.shared("all");
            let mut shares = Vec::from_iter((0..COUNT).map(|_| share_below(draw(draws))));
            shares.sort_by(f64::total_cmp);
            let gaps = (0..)
                .zip(shares)
                .map(|(rank, share)| (share - f64::from(rank) / COUNT as f64).abs());
            assert!(gaps.into_iter().all(|gap| gap < 1.8 / (COUNT as f64).sqrt()), "case {nth}");
        };
        spinney::run(&from_nothing(&["rounds=1"], move |plan| _ = plan.add(Stage::Move, check)))
            .unwrap();
    }
}

#[test]
fn exact_mode_gives_a_multinomial_its_odds() {
    let as_digits = |draws: &mut Draws| {
        let counts = draws.multinomial(3, &[0.0, 1.0, 2.0, 0.0, 3.0, 0.0]);
        counts.into_iter().fold(0.0, |digits, count| 10.0 * digits + f64::from(count))
    };
    let found = drawn("mode=exact", 1, as_digits).unwrap();
    let outcomes = found["distribution"]["mean"].as_array().unwrap();
    assert_eq!(outcomes.len(), 10);
    for outcome in outcomes {
        let counts = [10_000, 1000, 10].map(|unit| outcome[0].as_f64().unwrap() as i32 / unit % 10);
        let each = |(count, weight): (i32, f64)| {
            (weight / 6.0).powi(count) / [1.0, 1.0, 2.0, 6.0][count as usize]
        };
        let odds = 6.0 * counts.into_iter().zip([1.0, 2.0, 3.0]).map(each).product::<f64>();
        assert!(counts.iter().sum::<i32>() == 3 && close(&outcome[1], odds, 1e-14), "{outcome}");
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
    let cases: [Case<&str>; 10] = [
        (|draws| draws.gamma(0.0, 1.0), "shape 0"),
        (|draws| draws.beta(1.0, f64::NAN), "1 and NaN"),
        (|draws| draws.lognormal(0.0, -2.0), "deviation -2"),
        (|draws| draws.multinomial(3, &[])[0].into(), "weights []"),
        (|draws| draws.multinomial(3, &[2.0, -1.0])[0].into(), "weights [2.0, -1.0]"),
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
