//! Every hangman strategy: `cargo bench --bench strategies [-- WORDS [SECRETS]]`.
//!
//! Without lists it plays each word of the built-in one. Times are of the whole process.

mod common;

use common::{arguments, seconds, spinney};

fn main() {
    let folder = tempfile::tempdir().unwrap();
    let games = folder.path().join("games.csv").display().to_string();
    let lists = ["dictionary", "secrets"].iter().zip(arguments());
    let lists: Vec<String> = lists.map(|(key, path)| format!("--set={key}={path}")).collect();
    println!(
        "| Strategy | Misses | Misses a word | Wins at six lives | Seconds |\n|---|--:|--:|--:|--:|"
    );
    for strategy in ["frequency", "presence", "optimal", "ngram"] {
        let choice = format!("--set=strategy={strategy}");
        let command = ["run", "hangman", "--agents", &games, &choice];
        let command: Vec<&str> =
            command.into_iter().chain(lists.iter().map(String::as_str)).collect();
        let time = seconds(|| _ = spinney(&command));

        let mut table = csv::Reader::from_path(&games).unwrap();
        let rows = table.deserialize().map(|row| row.unwrap());
        let ends: Vec<(u32, bool)> =
            rows.map(|(_, _, _, misses, won): (u32, String, String, _, _)| (misses, won)).collect();
        let misses: u32 = ends.iter().map(|&(misses, _)| misses).sum();
        let wins = ends.iter().filter(|&&(misses, won)| won && misses < 6).count();
        let (mean, rate) =
            (f64::from(misses) / ends.len() as f64, 100.0 * wins as f64 / ends.len() as f64);
        println!("| `{strategy}` | {misses} | {mean:.3} | {rate:.2}% | {time:.2} |");
    }
}
