//! Odds as an outcome: result fields for programs, and views for readers.

use std::collections::BTreeSet;

use dashu_int::UBig;
use serde_json::{Value, json};

use crate::base::DoubleDouble;
use crate::drive::result_shape::ResultShape;
use crate::drive::{Outputs, blank_outcome};
use crate::engine::{ByField, Fields, Odds, Outcome, Report, TallyShape, View, WINNER, numeric};
use crate::output::number;
use crate::scenario::Scenario;

/// Smaller probabilities are left out of distributions: near underflow their digits are not sure.
const SMALLEST: f64 = 1e-250;

/// A part of a sum that is smaller than this may be all rounding errors.
const NOISE: f64 = 1e-24;

pub(super) fn outcome(
    scenario: &Scenario,
    shape: &ResultShape,
    odds: Odds,
    reports: Vec<Report>,
    outputs: &Outputs,
    interrupted: bool,
) -> Outcome {
    let unresolved = (odds.running + odds.endless).reported();
    let finishing: DoubleDouble = odds.by_round.iter().copied().sum();
    let rounds = (1u64..).map(Value::from).zip(odds.by_round.iter().copied());
    let total_rounds: DoubleDouble = (1u64..)
        .zip(&odds.by_round)
        .map(|(round, &weight)| weight * DoubleDouble::from(round as f64))
        .sum();
    let means = means(&odds.by_field);
    let distributions: Vec<(String, Vec<(Value, f64)>)> =
        ([("rounds".to_owned(), rounds.collect())].into_iter().chain(
            odds.by_field
                .into_iter()
                .filter(|(field, values)| field != "rounds" && !values.is_empty()),
        ))
        .map(|(field, values)| (field, in_order(values)))
        .collect();
    let wins = shape.seats.map(|seats| {
        let winners = distributions
            .iter()
            .filter(|(field, _)| field == WINNER)
            .flat_map(|(_, values)| values);
        (1..=seats)
            .map(|seat| {
                winners
                    .clone()
                    .find(|(winner, _)| *winner == seat)
                    .map_or(0.0, |&(_, chance)| chance)
            })
            .collect::<Vec<_>>()
    });

    let mut result = Fields::new();
    result.insert(
        "mean_rounds".into(),
        json!((finishing.reported() > 0.0).then(|| (total_rounds / finishing).get())),
    );
    if let Some(wins) = &wins {
        result.insert("win_probability".into(), json!(wins));
    }
    result.insert("unresolved".into(), json!(unresolved));
    result.insert("never_finishes".into(), json!(odds.endless.reported()));
    if shape.counts_universes {
        let universes = odds.universes.as_ref();
        result.insert(
            "universes".into(),
            json!(universes.map(|counts| counts.iter().map(UBig::to_string).collect::<Vec<_>>())),
        );
        result.insert(
            "most_universes".into(),
            json!(universes.and_then(|counts| counts.iter().max()).map(UBig::to_string)),
        );
    }
    result.insert("mean".into(), means.clone().into());
    match &odds.tallies_in_cycle {
        Some(tallies) => _ = result.insert("long_run".into(), shares(shape, tallies).into()),
        None if shape.has_end || shape.tallies.is_empty() || interrupted => {}
        None => scenario.spec.inputs.notes.add(
            "there are no `long_run` shares, since the odds had not settled by the last round; \
             raise `rounds`, and keep the round and other counters out of the rules",
        ),
    }
    for (tally, bins) in shape.tallies.iter().zip(&odds.tallies) {
        let mean = match tally.is_a_reward {
            true => (bins[0] - bins[1]).get().into(),
            false => tally.field(bins.iter().map(|weight| weight.reported())),
        };
        result.insert(tally.name.clone(), mean);
    }
    result.insert(
        "distribution".into(),
        distributions.iter().map(|(field, values)| (field.clone(), json!(values))).collect(),
    );

    let mut outcome = blank_outcome(scenario);
    if outputs.views {
        outcome.views = shape.views(result["mean_rounds"].as_f64(), &result);
        outcome.views.extend(wins.iter().flat_map(|wins| winners(wins, odds.universes.as_deref())));
        outcome.views.extend(table_of_means(shape, &means, &reports));
        outcome.views.extend(
            distributions
                .iter()
                .filter(|(field, _)| wins.is_none() || field != WINNER)
                .map(distribution),
        );
    }
    outcome.is_open_ended = !shape.has_end;
    outcome.rounds = odds.by_round.len() as u64;
    outcome.finished = unresolved <= scenario.settings.tolerance;
    outcome.interrupted = interrupted && unresolved > 0.0;
    outcome.result = result;
    outcome.reports = reports;
    outcome
}

/// The result after a round in `report_at`, over all runs.
pub(super) fn report(by_field: ByField, unresolved: DoubleDouble) -> Fields {
    let means = means(&by_field);
    let distributions =
        by_field.into_iter().map(|(field, values)| (field, json!(in_order(values))));
    Fields::from_iter([
        ("unresolved".into(), json!(unresolved.reported())),
        ("mean".into(), means.into()),
        ("distribution".into(), distributions.collect()),
    ])
}

/// The mean of each field over the runs in which it is a number, or true or false.
fn means(by_field: &ByField) -> Fields {
    let mean = |values: &[(Value, DoubleDouble)]| {
        let numbers = values.iter().filter(|(_, weight)| weight.get() >= SMALLEST);
        let mut numbers: Vec<_> =
            numbers.filter_map(|(value, weight)| Some((numeric(value)?, *weight))).collect();
        numbers.sort_by(|one, other| {
            one.0.total_cmp(&other.0).then(one.1.get().total_cmp(&other.1.get()))
        });
        let all: DoubleDouble = numbers.iter().map(|&(_, weight)| weight).sum();
        let terms = numbers.iter().map(|&(value, weight)| weight / all * value.into());
        let size: f64 = terms.clone().map(|term| term.get().abs()).sum();
        let mean = terms.sum::<DoubleDouble>().get();
        // Gains and losses that cancel leave only rounding errors.
        (!numbers.is_empty()).then_some(if mean.abs() < size * NOISE { 0.0 } else { mean })
    };
    by_field
        .iter()
        .filter_map(|(field, values)| Some((field.clone(), json!(mean(values)?))))
        .collect()
}

/// Each bin's share of its tally.
fn shares(shape: &ResultShape, tallies: &[Vec<DoubleDouble>]) -> Fields {
    let of = |(tally, bins): (&TallyShape, &Vec<DoubleDouble>)| {
        let all: DoubleDouble = bins.iter().copied().sum();
        // A state that the game has left for good keeps a trace of probability.
        let share = |&bin: &DoubleDouble| match all.get() > NOISE && bin.get() > all.get() * NOISE {
            true => (bin / all).get(),
            false => 0.0,
        };
        (tally.name.clone(), tally.field(bins.iter().map(share)))
    };
    shape.tallies.iter().zip(tallies).filter(|(tally, _)| !tally.is_a_reward).map(of).collect()
}

/// A row for each field, with a column for each round that was reported.
fn table_of_means(shape: &ResultShape, means: &Fields, reports: &[Report]) -> Option<View> {
    let earlier = reports.iter().filter_map(|Report { round, result }| {
        Some((format!("after round {round}"), result["mean"].as_object()?))
    });
    let columns: Vec<_> = earlier.chain([("at the finish".to_owned(), means)]).collect();
    let fields: BTreeSet<&String> = columns.iter().flat_map(|(_, means)| means.keys()).collect();
    let row = |field: &String| {
        let means = columns.iter().map(|(_, means)| means.get(field).and_then(Value::as_f64));
        let cells = means.map(|mean| mean.map_or("-".to_owned(), |mean| number(mean, 12)));
        [field.clone()].into_iter().chain(cells).collect()
    };
    let rows: Vec<_> = fields
        .into_iter()
        .filter(|&field| shape.seats.is_none() || field != WINNER)
        .map(row)
        .collect();
    let headings: Vec<&str> =
        ["mean"].into_iter().chain(columns.iter().map(|(heading, _)| heading.as_str())).collect();
    (!rows.is_empty()).then(|| View::table("", &headings, rows))
}

/// Numbers by size, then anything else by its text.
fn in_order(values: Vec<(Value, DoubleDouble)>) -> Vec<(Value, f64)> {
    let mut values: Vec<_> = values
        .into_iter()
        .map(|(value, weight)| (value, weight.get()))
        .filter(|&(_, chance)| chance >= SMALLEST)
        .collect();
    let size = |value: &Value| value.as_f64().unwrap_or(f64::INFINITY);
    values.sort_by(|(one, _), (other, _)| {
        size(one).total_cmp(&size(other)).then_with(|| one.to_string().cmp(&other.to_string()))
    });
    values
}

fn winners(wins: &[f64], universes: Option<&[UBig]>) -> Vec<View> {
    let rows =
        (1..).zip(wins).map(|(seat, &chance): (u32, _)| vec![seat.to_string(), number(chance, 12)]);
    let Some(universes) = universes else {
        return vec![View::table("", &["player", "probability of winning"], rows)];
    };
    let all = universes.iter().sum::<UBig>().max(UBig::ONE);
    let rows = rows.zip(universes).map(|(mut row, count)| {
        row.extend([number(DoubleDouble::ratio(count, &all).get(), 6), count.to_string()]);
        row
    });
    let caution = "A share of the universes is not a probability: a long game splits into many more\n\
                   universes than a short one, and each of them is that much less likely.";
    vec![
        View::table(
            "",
            &["player", "probability of winning", "share of universes", "universes won"],
            rows,
        ),
        View::Text(caution.to_owned()),
    ]
}

fn distribution((field, values): &(String, Vec<(Value, f64)>)) -> View {
    let bars: Option<Vec<(f64, f64)>> =
        values.iter().map(|(value, chance)| Some((value.as_f64()?, *chance))).collect();
    match bars {
        Some(bars) => View::histogram(field, "probability", bars),
        None => {
            let text =
                |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            View::table(
                "",
                &[field, "probability"],
                values.iter().map(|(value, chance)| vec![text(value), number(*chance, 12)]),
            )
        }
    }
}
