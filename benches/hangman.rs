//! Hangman over a word list: `cargo bench --bench hangman [-- WORDS]`.
//!
//! Without a list it uses the built-in one. All times are of the whole process.

mod common;

use std::time::Instant;

use common::{arguments, number, spinney};

fn main() {
    let dictionary = arguments().next().map(|path| format!("dictionary={path}"));
    println!(
        "case                                                            games   misses  best ms  median ms"
    );
    let all = ["presence", "frequency"].map(|strategy| format!("--set strategy={strategy}"));
    let fifty = ["1", "2", "1 --no-shortcuts", "2 --no-shortcuts"]
        .map(|flags| format!("--set games=50 --set length=7 --threads {flags}"));
    for case in all.iter().chain(&fifty) {
        let list = dictionary.iter().flat_map(|path| ["--set", path]);
        let arguments: Vec<&str> =
            ["run", "hangman"].into_iter().chain(case.split(' ')).chain(list).collect();
        let mut runs = [(); 11].map(|()| {
            let started = Instant::now();
            let outcome = spinney(&arguments);
            (started.elapsed().as_secs_f64() * 1e3, outcome)
        });
        runs.sort_by(|one, other| one.0.total_cmp(&other.0));
        let [games, misses] = ["games", "misses"].map(|field| number(&runs[0].1["result"][field]));
        println!("{case:61} {games:7} {misses:8} {:8.1} {:10.1}", runs[0].0, runs[5].0);
    }
}
