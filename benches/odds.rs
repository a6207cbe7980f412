//! Exact odds and sampling: `cargo bench --bench odds`.

mod common;

use common::{best_and_median, control_speed_up, number, profile};

fn main() {
    println!(
        "case                                                                best ms  median ms"
    );
    let cases: [(&str, &[&str], &str); 9] = [
        ("dirac", &["target=21"], "--repeat 500"),
        ("dirac", &["target=100"], "--repeat 50"),
        ("dirac", &["target=1000"], "--repeat 3"),
        ("dirac", &["target=21"], "--repeat 9 --no-shortcuts --threads 1"),
        ("dirac", &["target=21"], "--repeat 9 --no-shortcuts --threads 2"),
        ("dirac", &["target=50"], "--repeat 3 --no-shortcuts --threads 1"),
        ("dirac", &["target=50"], "--repeat 3 --no-shortcuts --threads 2"),
        ("ladders", &["mode=exact", "players=1"], "--repeat 50"),
        ("ladders", &["mode=exact", "players=4"], "--repeat 50"),
    ];
    for (scenario, overrides, flags) in cases {
        let case = format!("{scenario} {} {flags}", overrides.join(" "));
        println!("{case:64} {}", best_and_median(&profile(scenario, overrides, flags)));
    }

    let seconds = |threads| {
        let profile =
            profile("ladders", &["samples=30000"], &format!("--repeat 5 --threads {threads}"));
        number(&profile["plain_seconds"]["min"])
    };
    let (one, two, control) = (seconds(1), seconds(2), control_speed_up());
    println!("\n30,000 samples of ladders: {one:.3} s on one thread, {two:.3} s on two");
    println!(
        "speed-up {:.2}, or {:.0}% of the control's {control:.2}",
        one / two,
        100.0 * one / two / control
    );
}
