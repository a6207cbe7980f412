//! Each folder of `src/` uses only those before it, and none but `models` names a model.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use crate::support::files_in;

const FOLDERS: [&str; 15] = [
    "base", "input", "engine", "scene", "grid", "space", "network", "each", "models", "scenario",
    "output", "drive", "watch", "job", "cli",
];

/// None of these uses another.
const SPACES: [&str; 3] = ["grid", "space", "network"];

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_')
        .filter(|word| !word.is_empty())
}

/// The folder that each name at the crate's root, and so in its prelude, comes from.
fn homes() -> BTreeMap<&'static str, &'static str> {
    let exports = include_str!("../../src/lib.rs").split("\npub use ").skip(1);
    let names = exports.flat_map(|export| {
        let (folder, names) = export.split(';').next().unwrap().split_once("::").unwrap();
        words(names).map(move |name| (name, folder))
    });
    names.chain(FOLDERS.map(|folder| (folder, folder))).collect()
}

/// The folders that some source uses. `depth` is how many `super`s lead from it to the root.
fn folders_used(source: &str, depth: usize) -> Vec<&'static str> {
    let code: Vec<&str> =
        source.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    let (code, homes) = (code.join("\n"), homes());
    let (tests, code) = (code.find("mod tests").unwrap_or(code.len()), code.as_str());
    let up = |depth| "super::".repeat(depth);
    let code = code[..tests].replace(&up(depth), "crate::")
        + &code[tests..].replace(&up(depth + 1), "crate::");
    let names = code.split("crate::").skip(1).flat_map(|path| {
        let path = path.strip_prefix("prelude::").unwrap_or(path);
        match path.chars().next() {
            // Any type in the file may have come through a glob.
            Some('*') => words(&code).filter(|word| word.starts_with(char::is_uppercase)).collect(),
            Some('{') => words(path.split(';').next().unwrap()).collect(),
            _ => words(path).take(1).collect::<Vec<_>>(),
        }
    });
    names.filter_map(|name| homes.get(name).copied()).collect()
}

#[test]
fn imports_point_one_way() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    for (place, folder) in FOLDERS.into_iter().enumerate() {
        let barred = FOLDERS[place + 1..].iter().chain((folder != "models").then_some(&"models"));
        let barred = barred
            .chain(SPACES.iter().filter(|&&other| SPACES.contains(&folder) && other != folder));
        for file in files_in(&source.join(folder)) {
            let depth =
                file.strip_prefix(&source).unwrap().iter().filter(|&part| part != "mod.rs").count();
            let used = folders_used(&fs::read_to_string(&file).unwrap(), depth);
            assert_eq!(
                barred.clone().find(|other| used.contains(other)),
                None,
                "{}",
                file.display()
            );
        }
    }
}

#[test]
fn imports_through_the_root_and_the_prelude_are_seen() {
    for source in [
        "use crate::Scenario;",
        "use crate::{Error, Scenario};",
        "use crate::prelude::Scenario;",
        "use crate::prelude::*;\nfn open() -> Scenario {}",
        "use super::super::scenario::Design;",
    ] {
        assert!(folders_used(source, 2).contains(&"scenario"), "{source}");
    }
}

/// The folders within these use only those before them.
const ROOMS: [(&str, &str); 2] = [
    ("engine", "basics report footprints chance agents state systems tiers profile build run"),
    ("grid", "geometry storage simd agents masks fields maps"),
];

#[test]
fn imports_within_the_engine_and_the_grid_point_one_way() {
    for (folder, rooms) in ROOMS {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(folder);
        let (rooms, exports) = (Vec::from_iter(words(rooms)), path.join("mod.rs"));
        let exports = fs::read_to_string(exports).unwrap();
        let mut homes = BTreeMap::from_iter(rooms.iter().map(|&room| (room, room)));
        for export in exports.split(" use self::").skip(1) {
            let mut parts = export.split(';').next().unwrap().split("::");
            let room = parts.next().unwrap();
            homes.extend(words(parts.last().unwrap()).map(|name| (name, room)));
        }
        let mut imports_seen = 0;
        for (place, room) in rooms.iter().enumerate() {
            for file in files_in(&path.join(room)) {
                let source = fs::read_to_string(&file).unwrap();
                let code = source.split("mod tests").next().unwrap();
                for import in code.split(&format!("\nuse crate::{folder}::")).skip(1) {
                    let import = import.split(';').next().unwrap();
                    let names = if import.starts_with('{') { usize::MAX } else { 1 };
                    for used in words(import).take(names).filter_map(|name| homes.get(name)) {
                        assert!(rooms[..=place].contains(used), "{} uses {used}", file.display());
                        imports_seen += 1;
                    }
                }
            }
        }
        assert!(imports_seen > 100, "{folder}");
    }
}
