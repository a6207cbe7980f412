//! Exact odds: `cargo bench --bench odds`.

mod common;

use common::{best_and_median, profile};

fn main() {
    println!("case                                                   best ms  median ms");
    let cases = [
        ("dirac", "target=21", "--repeat 500"),
        ("dirac", "target=100", "--repeat 50"),
        ("dirac", "target=1000", "--repeat 3"),
    ];
    for (scenario, change, flags) in cases {
        println!(
            "{:51} {}",
            format!("{scenario} {change} {flags}"),
            best_and_median(&profile(scenario, &[change], flags))
        );
    }
}
