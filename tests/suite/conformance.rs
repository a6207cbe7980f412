//! Every registered model passes the conformance suite and has a golden playthrough.

use proptest::prelude::*;
use proptest::sample::select;
use spinney::{Backend, ErrorKind, conformance, models};

use crate::support::{Folder, Ran, on_threads, open, seeded};

/// For each model, small scenarios as overrides of its own. The first is its playthrough.
fn cases(model: &str) -> &'static [&'static [&'static str]] {
    match model {
        "elves" => &[
            &["grid=.....\n..##.\n..#..\n.....\n..##.\n....."],
            &["random={width=70,height=9,density=0.6}", "seed=3"],
        ],
        "dice" => &[&["die=fair", "sides=6", "target=30", "starts=[1,5,9]"], &[]],
        "hangman" => &[
            &["games=3", "length=5", "lives=6"],
            &["secrets=['jazz','jazz','qwxz','über']", "strategy=presence"],
        ],
        "ladders" => &[
            &[
                "squares=12",
                "jumps=[[2,7],[9,3]]",
                "bump=true",
                "skip=[5]",
                "again=[4]",
                "overshoot=bounce",
            ],
            &["players=3"],
        ],
        "evacuation" => &[
            &["grid=PP#P#\nP.###\n.P..E\nP#P..", "crowd=1", "friction=0.4", "sensitivity=2"],
            &["crowd=20", "rounds=30"],
        ],
        other => panic!("the model `{other}` needs cases here, and a golden playthrough"),
    }
}

impl Folder {
    /// Runs a model's first case from the command line.
    pub fn run_case(&self, model: &str, flags: &str) -> Ran {
        let overrides = cases(model)[0].iter().flat_map(|&change| ["--set", change]);
        self.command(&format!("run {model} {flags}")).args(overrides).output().unwrap().into()
    }
}

#[test]
fn every_model_conforms() {
    for model in models::builtin().names() {
        for overrides in cases(model) {
            conformance::check(&open(model, overrides))
                .unwrap_or_else(|error| panic!("{model} {overrides:?}: {error}"));
        }
    }
}

/// For each key of a model, the values that it may be given. An empty one leaves the key out.
fn choices(model: &str) -> Vec<(&'static str, Vec<&'static str>)> {
    let listed: &[(&str, &[&str])] = match model {
        "elves" => &[
            ("random", &["{width=3,height=2,density=0.5}", "{width=2,height=2,density=0.9}"]),
            ("order", &["", "['east','north','west','south']"]),
        ],
        "dice" => &[
            ("die", &["fair"]),
            ("starts", &["[1,2]", "[3,1,2]"]),
            ("track", &["3", "5"]),
            ("target", &["1", "6", "9"]),
            ("sides", &["1", "2", "3"]),
            ("rolls_per_turn", &["1", "2"]),
        ],
        "hangman" => &[
            ("games", &["1", "2"]),
            ("dictionary", &["tests/cases/words-tab-definitions.txt"]),
            ("lives", &["", "1", "4"]),
            ("strategy", &["frequency", "presence"]),
        ],
        "ladders" => &[
            ("squares", &["9", "10"]),
            ("jumps", &["[]", "[[2,7],[8,3]]", "[[1,4],[4,6]]"]),
            ("chain", &["", "true"]),
            ("players", &["1", "2"]),
            ("sides", &["2", "4"]),
            ("overshoot", &["stay", "bounce", "win"]),
            ("bump", &["", "true"]),
            ("skip", &["", "[5]"]),
            ("again", &["", "[3]"]),
            ("again_on", &["", "[2]", "[2]"]),
            ("streak", &["", "", "2"]),
            ("start_on", &["", "[1]"]),
        ],
        "evacuation" => &[
            ("grid", &["P.E\n...", "P#E\nP.."]),
            ("crowd", &["0", "1"]),
            ("friction", &["0", "0.5"]),
            ("sensitivity", &["0", "3"]),
            ("keep_leavers", &["", "true"]),
        ],
        other => panic!("the model `{other}` needs values here"),
    };
    let shared: [(&str, &[&str]); 4] = [
        ("mode", &["run", "sample", "exact", "exact"]),
        ("seed", &["0", "1", "2"]),
        ("rounds", &["3", "12"]),
        ("report_at", &["", "[0,2]"]),
    ];
    listed.iter().chain(&shared).map(|&(key, values)| (key, values.to_vec())).collect()
}

fn random_overrides(model: &str) -> impl Strategy<Value = Vec<String>> + use<> {
    let each = choices(model).into_iter().map(|(key, values)| (Just(key), select(values)));
    each.collect::<Vec<_>>().prop_map(|picked| {
        let given = picked.into_iter().filter(|(_, value)| !value.is_empty());
        let mut overrides = Vec::from_iter(given.map(|(key, value)| format!("{key}={value}")));
        overrides.push("samples=12".to_owned());
        overrides
    })
}

#[test]
fn every_model_conforms_with_random_parameters() {
    for model in models::builtin().names() {
        let cases = if model == "ladders" { 48 } else { 12 };
        let conformed = std::cell::Cell::new(0);
        proptest!(seeded(cases), |(overrides in random_overrides(model))| {
            let scenario = open(model, &Vec::from_iter(overrides.iter().map(String::as_str)));
            match conformance::check(&scenario) {
                Ok(()) => conformed.set(conformed.get() + 1),
                // Some values do not go together.
                Err(error) => prop_assert!(error.kind() == ErrorKind::Input, "{model}: {error}"),
            }
        });
        assert!(conformed.get() > cases / 3, "{model}: {conformed:?}");
    }
}

/// A playthrough holds a digest of the final state. If one changes, a seed no longer gives the
/// bytes that it gave. Where that is meant, `INSTA_UPDATE=always cargo test` rewrites the file.
#[test]
fn playthroughs_hold_on_each_back_end_and_thread_count() {
    for model in models::builtin().names() {
        let play = |backend| {
            conformance::playthrough(&open(model, cases(model)[0]).with_backend(backend), 8)
                .unwrap()
        };
        let golden = play(Backend::best());
        for (threads, backend) in [1, 2, 7]
            .into_iter()
            .flat_map(|threads| Backend::available().map(move |backend| (threads, backend)))
        {
            assert_eq!(on_threads(threads, || play(backend)), golden);
        }
        insta::assert_snapshot!(model, golden);
    }
}
