//! Each folder of `src/` uses only those before it, and none but `models` names a model.

use std::fs;
use std::path::Path;

use crate::support::files_in;

const FOLDERS: [&str; 8] =
    ["input", "engine", "grid", "models", "scenario", "output", "drive", "cli"];

#[test]
fn imports_point_one_way() {
    for (place, folder) in FOLDERS.into_iter().enumerate() {
        let barred = FOLDERS[place + 1..].iter().chain((folder != "models").then_some(&"models"));
        for file in files_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(folder)) {
            let text = fs::read_to_string(&file).unwrap();
            for line in text.lines().filter(|line| !line.trim_start().starts_with("//")) {
                let is_used = |other: &&&str| line.contains(&format!("crate::{other}"));
                assert_eq!(barred.clone().find(is_used), None, "{}: {line}", file.display());
            }
        }
    }
}
