//! A crate outside this one gets the whole command line.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::support::{Folder, assert_mentions, built_folder};

#[test]
fn an_outside_crate_builds_and_runs() {
    let (root, project) = (
        Path::new(env!("CARGO_MANIFEST_DIR")),
        Path::new(env!("CARGO_TARGET_TMPDIR")).join("outside"),
    );
    let manifest =
        include_str!("../../outside/Cargo.toml.in").replace("SPINNEY", env!("CARGO_MANIFEST_DIR"));
    // With Spinney's own profile its dependencies need not be built again, though it must be.
    let own = include_str!("../../../Cargo.toml");
    let profile = &own[own.find("[profile.dev]").unwrap()..own.find("[profile.release.").unwrap()];
    let manifest = manifest + &profile.replacen("opt-level = 1", "opt-level = 0", 1);
    fs::create_dir_all(project.join("src")).unwrap();
    fs::write(project.join("Cargo.toml"), manifest).unwrap();
    fs::write(project.join("src/main.rs"), include_str!("../../outside/src/main.rs")).unwrap();
    fs::copy(root.join("Cargo.lock"), project.join("Cargo.lock")).unwrap();
    let target = built_folder().parent().unwrap();
    let build = Command::new(env!("CARGO"))
        .args(["build", "--offline", "--target-dir"])
        .arg(target)
        .current_dir(&project)
        .output()
        .unwrap();
    assert!(build.status.success(), "{}", String::from_utf8_lossy(&build.stderr));

    let folder = Folder::running(target.join("debug/outside"));
    assert_eq!(folder.run("run countdown --set from=5 --json --agents a.csv").json()["rounds"], 5);
    assert_eq!(folder.read("a.csv"), "id,left\n0,0\n");
    assert_mentions(&folder.run("profile countdown --set from=5").ok(), &["count_down"]);
    assert_mentions(&folder.run("models countdown").ok(), &["Counts down.", "Where to start."]);
    assert_mentions(&folder.run("schema").ok(), &["countdown"]);
    folder.write("s.toml", folder.run("new countdown").ok()).run("check s.toml elves").ok();
    folder.run("run countdown").fails(2, &["`from` is missing"]);
    folder
        .run("run countdown --set from=20")
        .fails(1, &["system `count_down` failed in round 7", "a cursed number"]);
}
