//! The first release's examples and built-in scenarios give what they gave then.
//!
//! Each line of `tests/released/outcomes.jsonl` was written by that release: an example, its
//! arguments, its outcome, and for a single run the CRC-32 of each of its tables.

use std::panic::{RefUnwindSafe, UnwindSafe};

use serde::Deserialize;
use serde_json::Value;
use spinney::prelude::{Chance, Draws, Grid};

use crate::support::{Folder, Ran};

// A private field can take these traits away, so the compiler holds the types to them.
const _: () = {
    const fn crosses_threads<T: Send + Sync>() {}
    const fn crosses_panics<T: UnwindSafe + RefUnwindSafe>() {}
    crosses_threads::<Grid>();
    crosses_panics::<(Chance, Draws)>();
};

#[derive(Deserialize)]
struct Recorded {
    example: String,
    arguments: String,
    outcome: Value,
    tables: Option<[u32; 2]>,
}

/// Later releases may add fields, but each one that was there must be as it was.
fn keeps(now: &Value, then: &Value) -> bool {
    match (now, then) {
        (Value::Object(now), Value::Object(then)) => {
            then.iter().all(|(key, then)| now.get(key).is_some_and(|now| keeps(now, then)))
        }
        _ => now == then,
    }
}

fn crc(bytes: &[u8]) -> u32 {
    let mut crc = flate2::Crc::new();
    crc.update(bytes);
    crc.sum()
}

#[test]
fn every_recorded_command_gives_the_same_bytes() {
    for line in include_str!("../released/outcomes.jsonl").lines() {
        let Recorded { example, arguments, outcome, tables } = serde_json::from_str(line).unwrap();
        let folder = Folder::example("released");
        let check = |flags: &str| {
            let mut command = folder.command(&format!("{arguments} --json {flags}"));
            let now = Ran::from(command.env("EXAMPLE", &example).output().unwrap()).json();
            assert!(keeps(&now, &outcome), "{example} {arguments} {flags}\n{now}\n{outcome}");
        };
        check("");
        if let Some(tables) = tables {
            check("--metrics m.csv --agents a.csv");
            let now = ["m.csv", "a.csv"].map(|name| crc(&folder.bytes(name)));
            assert_eq!(now, tables, "{example} {arguments}");
        }
    }
}
