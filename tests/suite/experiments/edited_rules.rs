//! Stored work goes on only under the rules that began it.
//!
//! An edit inside a system changes what a scenario gives, and no name. So does changing a
//! parameter in the stored work alone, which stands in for a second build here.

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::support::{Folder, assert_mentions};

fn edit(folder: &Folder, name: &str, old: &str, new: &str) {
    let text = folder.read(name);
    assert_mentions(&text, &[old]);
    folder.write(name, text.replace(old, new));
}

/// Rewrites the header and the values of each run in the journal, with sound checksums.
fn edit_journal(folder: &Folder, change: impl Fn(&mut Vec<(String, serde_json::Value)>)) {
    let (name, mut header, mut lines) =
        ("d/runs/1-of-1.1.log", serde_json::Map::new(), String::new());
    for line in folder.read(name).lines() {
        if line.starts_with('#') {
            lines += &format!("{line}\n");
            continue;
        }
        let Some((run, values)) = line.split_once('[') else {
            header = serde_json::from_str(line).unwrap();
            continue;
        };
        let values: Vec<_> = serde_json::from_str(&format!("[{values}")).unwrap();
        let mut fields = header.keys().cloned().zip(values).collect();
        change(&mut fields);
        let kinds: serde_json::Value =
            fields.iter().map(|(name, _)| (name.clone(), header[name].clone())).collect();
        let values: serde_json::Value = fields.into_iter().map(|(_, value)| value).collect();
        let rest = format!("{}{values}", &run[17..]);
        let checksum = xxh3_64_with_seed(rest.as_bytes(), xxh3_64(kinds.to_string().as_bytes()));
        lines += &format!("{kinds}\n{checksum:016x} {rest}\n");
    }
    folder.write(name, lines);
}

#[test]
fn a_sweep_does_not_mix_runs_of_two_rules() {
    for (scenario, first, next) in [
        ("dice --set die=fair", "--set samples=4", "--set samples=9"),
        ("dice --set die=fair", "--set samples=4 --shard 1/2", "--set samples=4 --shard 2/2"),
        ("dirac", "", ""),
    ] {
        let folder = Folder::new();
        let sweep = format!("sweep {scenario} --set sweep.target=[8,12] --out d");
        folder.run(&format!("{sweep} --set sides=4 {first}")).ok();
        edit(&folder, "d/sweep.json", "\"sides\": 4", "\"sides\": 5");
        let manifest = folder.read("d/sweep.json");
        folder
            .run(&format!("{sweep} --set sides=5 {next}"))
            .fails(2, &["different set of rules: point", "and now has"]);
        assert_eq!(folder.read("d/sweep.json"), manifest);
    }
}

#[test]
fn a_sweep_takes_added_columns_and_corrected_figures() {
    let (folder, sweep) = (Folder::new(), "sweep dice --set die=fair --out d --set samples=");
    folder.run(&format!("{sweep}2")).ok();
    edit_journal(&folder, |fields| fields.retain(|(name, _)| name != "rolls"));
    folder.run(&format!("{sweep}3")).fails(0, &["2 of 3 runs were done already"]);
    assert_eq!(folder.table("d/summary.csv")[0]["rolls.n"], "1");

    let (folder, sweep) = (Folder::new(), "sweep ladders --set mode=exact --set rounds=9 --out d");
    folder.run(sweep).ok();
    edit_journal(&folder, |fields| {
        let landings = fields.iter_mut().filter(|(name, _)| name.starts_with("landings."));
        landings.for_each(|(_, count)| *count = 0.0.into());
    });
    folder.run(sweep).fails(2, &["had `landings."]);
    // An earlier release did not say what wrote a journal.
    edit(&folder, "d/runs/1-of-1.1.log", "#\n", "");
    folder.run(sweep).fails(0, &["wrong odds, which are now corrected"]);
    assert_ne!(folder.table("d/results.csv")[0]["landings.1"], "0.0");
}

#[test]
fn a_checkpoint_does_not_go_on_under_other_rules() {
    // The first run is replayed to its end, and the second only through its first rounds.
    for (rounds, old, new) in
        [(3, "\"target\":5", "\"target\":9"), (999, "\"track\":8", "\"track\":9")]
    {
        let folder = Folder::new();
        let target = if rounds == 3 { 5 } else { 99_999 };
        let set = format!("--set target={target} --set track=8 --set rounds={rounds}");
        folder.run(&format!("run dice {set} --checkpoint c")).ok();
        let mut bytes = folder.bytes("c");
        let place = bytes.windows(old.len()).position(|part| part == old.as_bytes()).unwrap();
        bytes[place..][..new.len()].copy_from_slice(new.as_bytes());
        bytes.truncate(bytes.len() - 8);
        bytes.extend(xxh3_64(&bytes).to_le_bytes());
        folder.write("c", &bytes).run("resume c").fails(2, &["another state at round"]);
        assert!(folder.bytes("c") == bytes);
    }
}
