//! Every registered model passes the conformance suite and has a golden playthrough.

use spinney::{Backend, conformance, models};

use crate::support::{Folder, Ran, on_threads, open};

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
