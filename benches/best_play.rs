//! The large solved games, with their known values: `cargo bench --bench best_play [-- yahtzee]`.

mod common;

use common::{arguments, example, number, timed};

fn main() {
    let usual = [
        ("best_pig", "", Some(0.530592725274)),
        ("best_pig", r#"--set policy=["best","hold_20"] --set mode=exact"#, Some(0.5715)),
        ("best_pig", r#"--set policy=["hold_20","best"] --set mode=exact"#, Some(0.4917)),
        ("best_pig", r#"--set policy=["best_reply","hold_20"]"#, Some(0.587367621237)),
        ("best_pig", "--set mode=exact", Some(0.530592725274)),
        ("tiles", "", None),
        ("ur", "", Some(0.5185729075)),
        ("ur", "--set pieces=3", None),
    ];
    let large = [("yahtzee", "--set max_states=20000000", Some(229.6385))];
    println!("{:64}     states  seconds  µs a state  bytes a state  value", "case, on one thread");
    for (name, flags, known) in if arguments().next().is_some() { &large[..] } else { &usual } {
        let (outcome, seconds, bytes) =
            timed(&example(name), &format!("run {name} {flags} --threads 1"));
        let (best, exact) = (&outcome["best_play"], &outcome["result"]["win_probability"][0]);
        let (states, value) =
            (number(&best["states"]), exact.as_f64().unwrap_or(number(&best["value"])));
        let (case, each) = (format!("{name} {flags}"), seconds / states * 1e6);
        println!(
            "{case:64} {states:10} {seconds:8.2} {each:11.2} {:14.0}  {value}",
            bytes / states
        );
        let digits = |known: f64| known.to_string().split('.').next_back().map_or(0, str::len);
        // Exact odds stop at a `tolerance` of 1e-12.
        let within = |known| (0.5 * 0.1f64.powi(digits(known) as i32)).max(2e-12);
        assert!(known.is_none_or(|known| (value - known).abs() <= within(known)));
    }
}
