//! Runs a few recorded runs again, to tell whether the rules at hand are those that gave them.
//!
//! The names of systems do not show an edit inside one, and a digest of the program would refuse
//! a newer Spinney or another build of the same rules.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use foldhash::HashMap;
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

use super::folder::Folder;
use super::journal::{LAST_METRICS, Record};
use super::manifest::Manifest;
use super::{Run, row};
use crate::base::Error;
use crate::drive::{Control, Outputs, same_rules};
use crate::engine::{Fields, flatten};
use crate::scenario::Scenario;

const MOST_JOURNALS: usize = 8;
const MOST_RUNS: usize = 128;

/// The first run is replayed however long it takes, and the others if they fit in this time.
const BUDGET: Duration = Duration::from_secs(2);

/// Refuses rules that give other results than the folder has.
pub(super) fn check(
    scenario: &Scenario,
    manifest: &Manifest,
    folder: Folder,
    control: &Control,
) -> Result<(), Error> {
    let (records, started) = (choose(manifest, folder)?, Instant::now());
    let mut world = None;
    for (index, record) in records.iter().enumerate() {
        if index > 0 && started.elapsed() + Duration::from_nanos(record.nanoseconds) > BUDGET {
            break;
        }
        let Run { point, replicate } = record.run;
        world.take_if(|_| records[index - 1].run.point != point);
        let own = row::scenario_at(scenario, manifest, point)?;
        let difference = match row::of_run(
            (&own, replicate),
            (manifest, &mut world),
            &Outputs::default(),
            control,
        ) {
            Ok(None) => break,
            Ok(Some(row)) => first_difference(record, row, manifest.exact),
            Err(error) if error.is_transient() => return Err(error),
            Err(error) => Some(format!("had a result, and now fails: {}", error.message())),
        };
        if let Some(difference) = difference {
            let reason = format!("point {point}, replicate {replicate} {difference}");
            return Err(same_rules::mismatch(&format!("`{}`", folder.0.display()), &reason)
                .help("undo the edit, or sweep into another folder with `--out`; if there was none, `spinney conform` finds what varies"));
        }
    }
    Ok(())
}

/// Runs from all over the sweep, the quickest first. A run that failed has no figures to compare.
fn choose(manifest: &Manifest, folder: Folder) -> Result<Vec<Record>, Error> {
    let (mut journals, mut by_hash) = (folder.some_journals(MOST_JOURNALS)?, BTreeMap::new());
    while let Some(record) = journals.next()? {
        if manifest.has(record.run)
            && !record.header.is_failure()
            && !manifest.may_have_been_corrected(&record)
        {
            let key = [record.run.point, record.run.replicate].map(u64::to_le_bytes);
            by_hash.insert(xxh3_64(key.as_flattened()), record);
            if by_hash.len() > MOST_RUNS {
                by_hash.pop_last();
            }
        }
    }
    let mut records: Vec<Record> = by_hash.into_values().collect();
    records.sort_by_key(|record| record.nanoseconds);
    Ok(records)
}

/// A column that only the new row has is no difference: a newer Spinney may add some.
fn first_difference(record: &Record, row: Fields, is_exact: bool) -> Option<String> {
    let mut now = HashMap::default();
    flatten(&row, &mut |name, value| {
        let name = row::unused_name(name, |name| now.contains_key(name));
        now.insert(name, value);
    });
    let mut recorded = record
        .header
        .fields
        .iter()
        .zip(record.values())
        .filter(|((name, _), _)| name != LAST_METRICS);
    recorded.find_map(|((name, _), was)| {
        let is = now.get(name).copied().unwrap_or(&Value::Null);
        // In exact mode `rounds` is only how far the search had to look.
        let differs = !(agree(&was, is) || (is_exact && name == "rounds"));
        differs.then(|| format!("had `{name}` = {was}, and now has {is}"))
    })
}

/// Decimals may differ in their last digits, as they do if a sum is taken in another order.
fn agree(one: &Value, other: &Value) -> bool {
    match one.as_f64().zip(other.as_f64()).filter(|_| one.is_f64() || other.is_f64()) {
        Some((one, other)) => (one - other).abs() <= 1e-12 + 1e-9 * one.abs(),
        None => one == other,
    }
}
