//! Exact odds and sampling: `cargo bench --bench odds`.

mod common;

use common::{best_and_median, control_speed_up, number, profile};

fn main() {
    println!("{:64}    best ms  median ms   peak MiB", "case");
    let cases: [(&str, &[&str], &str); 11] = [
        ("dirac", &["target=21"], "--repeat 500"),
        ("dirac", &["target=100"], "--repeat 50"),
        ("dirac", &["target=1000"], "--repeat 3"),
        ("dirac", &["target=21"], "--repeat 9 --no-shortcuts --threads 1"),
        ("dirac", &["target=50"], "--repeat 3 --no-shortcuts --threads 1"),
        ("ladders", &["mode=exact", "players=1"], "--repeat 50"),
        ("ladders", &["mode=exact", "players=4"], "--repeat 50"),
        ("ladders", &["mode=exact", "bump=true"], "--repeat 9 --threads 1"),
        ("ladders", &["mode=exact", "bump=true", "players=3"], "--threads 2"),
        ("ladders", &["samples=1000000"], "--repeat 3 --threads 1"),
        ("ladders", &["samples=10000000"], "--threads 1"),
    ];
    for (scenario, overrides, flags) in cases {
        let case = format!("{scenario} {} {flags}", overrides.join(" "));
        let profile = profile(scenario, overrides, flags);
        let peak = number(&profile["peak_memory_bytes"]) / f64::from(1 << 20);
        println!("{case:64} {} {peak:10.1}", best_and_median(&profile));
    }

    println!("\n{:40} one thread, s     two, s  speed-up  of the control's", "case");
    let shared: [(&str, &[&str], &str); 2] =
        [("ladders", &["samples=3000000"], ""), ("dirac", &["target=50"], "--no-shortcuts")];
    for (scenario, overrides, flags) in shared {
        let [one, two] = [1, 2].map(|threads| {
            let flags = format!("{flags} --repeat 3 --threads {threads}");
            number(&profile(scenario, overrides, &flags)["plain_seconds"]["min"])
        });
        let (case, share) =
            (format!("{scenario} {} {flags}", overrides[0]), one / two / control_speed_up());
        println!("{case:40} {one:13.3} {two:10.3} {:9.2} {:16.0}%", one / two, 100.0 * share);
    }
}
