//! The elves on each tier at three sizes: `cargo bench --bench elves [-- MAP]`.
//!
//! Without a map, the small case is a random one of the same size as an Advent of Code input.

mod common;

use common::{arguments, best_and_median, control_speed_up, number, profile};

fn half_full(side: u32) -> String {
    format!("random={{width={side},height={side},density=0.5}}")
}

fn main() {
    tiers();
    scaling();
}

fn tiers() {
    let small = arguments().next().map_or(half_full(73), |path| format!("map={path}"));
    let cases = [
        ("small", small, 1_000_000, 200),
        ("1024²", half_full(1024), 200, 3),
        ("4096²", half_full(4096), 20, 2),
    ];
    println!("map    tier      threads rounds    best ms  median ms  ns/elf/round  bytes/elf");
    for (name, map, rounds, repeat) in cases {
        for (tier, threads) in
            ["planes", "tracked", "entities"].into_iter().flat_map(|tier| [(tier, 1), (tier, 2)])
        {
            let flags = format!("--tier {tier} --threads {threads} --repeat {repeat}");
            let profile =
                profile("elves", &[&map, &format!("rounds={rounds}"), "report_at=[10]"], &flags);
            let stages = profile["stages"].as_array().into_iter().flatten();
            let per_elf: f64 =
                stages.map(|stage| number(&stage["nanoseconds_per_agent_round"])).sum();
            let bytes = number(&profile["peak_memory_bytes"]) / number(&profile["result"]["elves"]);
            let (rounds, times) = (number(&profile["rounds"]), best_and_median(&profile));
            println!(
                "{name:6} {tier:9} {threads:7} {rounds:6} {times} {per_elf:13.3} {bytes:10.0}"
            );
        }
    }
}

/// The stages' time alone, over 2,000 rounds on the planes tier. Cases take turns, against noise.
fn scaling() {
    let (cases, mut best) = ([(1024, 1), (4096, 1), (4096, 2)], [f64::INFINITY; 3]);
    for (case, (side, threads)) in cases.into_iter().enumerate().cycle().take(5 * cases.len()) {
        let overrides = [&half_full(side), "rounds=2000", "report_at=[]"];
        let profile = profile("elves", &overrides, &format!("--threads {threads}"));
        let stages = profile["stages"].as_array().into_iter().flatten();
        best[case] = best[case].min(stages.map(|stage| number(&stage["seconds"])).sum());
    }
    println!("\nmap    threads  2,000 rounds, ms  ps/round/cell of the map");
    for ((side, threads), seconds) in cases.into_iter().zip(best) {
        let per_cell = seconds * 1e12 / 2000.0 / f64::from(side * side);
        println!("{side}² {threads:8} {:17.1} {per_cell:25.1}", seconds * 1e3);
    }
    let (own, control) = (best[1] / best[2], control_speed_up());
    println!("speed-up {own:.2}, or {:.0}% of the control's {control:.2}", 100.0 * own / control);
}
