//! The elves on each tier at three sizes: `cargo bench --bench elves [-- MAP]`.
//!
//! Without a map, the small case is a random one of the same size as an Advent of Code input.

mod common;

use common::{argument, best_and_median, number, profile};

fn half_full(side: u32) -> String {
    format!("random={{width={side},height={side},density=0.5}}")
}

fn main() {
    let small = argument().map_or(half_full(73), |path| format!("map={path}"));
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
