//! Sound inputs with seeded damage, under caps on memory and time. Each must be run or refused.
//!
//! For a longer search: `FUZZ_CASES=20000 cargo test --test suite fuzz`.

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::TestRunner;

use crate::support::{Folder, copy_of, gzip, seeded, utf16};

const LIMITS: &str = "-v 2000000; ulimit -t 20";

/// Pieces that parsers give a meaning to.
const TOKENS: [&[u8]; 22] = [
    b"\n",
    b"\r",
    b"\0",
    b" ",
    b"\t",
    b",",
    b"\"",
    b"/",
    b"#",
    b"$",
    b"!",
    b"-1",
    b"0",
    b"1e308",
    b"4294967296",
    b"99999999999999999999",
    b"```",
    b"\xef\xbb\xbf",
    b"\xcc\x81",
    b"\xe2\x80\xa6",
    b"\xff\xff\xff\xff\x0f",
    b"\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01",
];

#[derive(Clone, Debug)]
enum Damage {
    Set(u8),
    Flip(u8),
    Insert(usize),
    Replace(usize),
    Delete(usize),
    Repeat(usize),
    Cut,
}

fn damages() -> impl Strategy<Value = Vec<(Index, Damage)>> {
    let damage = prop_oneof![
        2 => any::<u8>().prop_map(Damage::Set),
        4 => (0..8u8).prop_map(Damage::Flip),
        3 => (0..TOKENS.len()).prop_map(Damage::Insert),
        4 => (0..TOKENS.len()).prop_map(Damage::Replace),
        2 => (1..12usize).prop_map(Damage::Delete),
        2 => (1..40usize).prop_map(Damage::Repeat),
        1 => Just(Damage::Cut),
    ];
    prop::collection::vec((any::<Index>(), damage), 1..4)
}

fn damaged(sound: &[u8], damages: &[(Index, Damage)]) -> Vec<u8> {
    let mut bytes = sound.to_vec();
    for (place, damage) in damages {
        let Some(at) = (!bytes.is_empty()).then(|| place.index(bytes.len())) else { break };
        let up_to = |length: usize| at..bytes.len().min(at + length);
        let (span, new) = match *damage {
            Damage::Set(byte) => (up_to(1), vec![byte]),
            Damage::Flip(bit) => (up_to(1), vec![bytes[at] ^ 1 << bit]),
            Damage::Insert(token) => (up_to(0), TOKENS[token].to_vec()),
            Damage::Replace(token) => (up_to(1), TOKENS[token].to_vec()),
            Damage::Delete(length) => (up_to(length), Vec::new()),
            Damage::Repeat(length) => (up_to(0), bytes[up_to(length)].to_vec()),
            Damage::Cut => (at..bytes.len(), Vec::new()),
        };
        bytes.splice(span, new);
    }
    bytes
}

/// Damages one of `seeds` in each case. `prepare` puts it in a folder, where `command` is run.
fn fuzz(seeds: &[Vec<u8>], prepare: impl Fn(Vec<u8>) -> Folder, command: &str, codes: &[i32]) {
    // A fault in the command would have every case refused, with its input unread.
    let sound = prepare(seeds[0].clone()).run_limited(LIMITS, command);
    assert_ne!(sound.code, Some(2), "{command}: {}", sound.stderr);
    let cases = std::env::var("FUZZ_CASES").map_or(60, |cases| cases.parse().unwrap());
    let search =
        TestRunner::new(seeded(cases)).run(&(0..seeds.len(), damages()), |(seed, damages)| {
            let ran = prepare(damaged(&seeds[seed], &damages)).run_limited(LIMITS, command);
            let is_clean = codes.iter().any(|&code| ran.code == Some(code))
                && !ran.stderr.contains("panicked");
            prop_assert!(is_clean, "{:?}: {}", ran.code, ran.stderr);
            Ok(())
        });
    search.unwrap_or_else(|failure| panic!("{command}: {failure}"));
}

fn with_input(folder: Folder, bytes: Vec<u8>) -> Folder {
    folder.write("input", bytes);
    folder
}

fn fuzz_text(folder: fn() -> Folder, texts: &[&str], command: &str) {
    let mut seeds: Vec<Vec<u8>> = texts.repeat(3).into_iter().map(Vec::from).collect();
    seeds.extend([gzip(texts[0].as_bytes()), utf16(texts[0], u16::to_le_bytes)]);
    let command = format!("{command} --threads 1 --set rounds=3");
    fuzz(&seeds, |bytes| with_input(folder(), bytes), &command, &[0, 2]);
}

#[test]
fn maps() {
    let maps = ["== A title ==\n```\n  ..#.\n  #.##\n```\n", "#.\r\n.#\r\n"];
    fuzz_text(Folder::new, &maps, "run elves --set map=input");
    fuzz_text(Folder::new, &["#E##\n#P.#\n#..E\n"], "run evacuation --set map=input");
}

#[test]
fn word_lists() {
    let lists =
        ["cat\nGröße\nΟΔΟΣ\n", "2\ncat/MS\ndog po:noun\n", "word,kind,n\ncat,a,1\n\"dog\",a,2.5\n"];
    for strategy in ["frequency", "optimal", "ngram"] {
        fuzz_text(
            Folder::new,
            &lists,
            &format!("run hangman --set dictionary=input --set strategy={strategy}"),
        );
    }
}

#[test]
fn designs() {
    let tables = [",sides,starts\n0,2.0,\"[1, 2]\"\n1,6,\"[3, 4]\"\n", "track;die\n1,0E+01;fair\n"];
    fuzz_text(Folder::new, &tables, "run dice --set design=input");
}

#[test]
fn tables_and_legends() {
    let plans =
        ["1;1;1\n.;\"P\";2\n", "type octile\nheight 1\nwidth 3\nmap\n@PE\n", "1 P 2\n1 1.0 1\n"];
    fuzz_text(
        Folder::new,
        &plans,
        "run evacuation --set map=input --set \"legend={wall='1',exit='2'}\"",
    );
    let lists = [
        "id,Word\n1,\"hot dog\"\n2,İt's\n",
        "{\"words\": [\"a-b\", {\"word\": \"c\"}]}",
        "a: b\nc: d\n",
    ];
    fuzz_text(
        Folder::new,
        &lists,
        "run hangman --set dictionary=input --set phrases=true --set language=tr",
    );
    let with_list = |bytes| {
        let folder = Folder::new();
        folder.write("x.aff", bytes).write("x.dic", "2\ncat/1\ndog/Fwé\n");
        folder
    };
    let affixes = b"SET UTF-8\nFLAG long\nAF 1\nAF AB\nFORBIDDENWORD Fw\nLANG tr_TR\n";
    fuzz(&[affixes.into()], with_list, "run hangman --set dictionary=x.dic", &[0, 2]);
}

#[test]
fn maps_of_numbers() {
    let maps = ["1 2 3\n4 0 2\n", "a;b\n1,0;2\n\"3\";4e0\n", "120\n043\n"];
    fuzz_text(
        || Folder::example("sugarscape"),
        &maps,
        "run sugarscape --set map=input --set ants=1",
    );
}

#[test]
fn edge_lists() {
    let lists = [
        "# a\n1 2 {'weight': 2}\n2 3 {}\n",
        "Source,Target,Type,Weight\n\"a, b\",c,Undirected,0.5\n",
    ];
    fuzz_text(|| Folder::example("epidemic"), &lists, "run epidemic --set edges=input");
}

#[test]
fn starts() {
    let starts = ["Player 1 starting position: 4\nPlayer 2 starting position: 10\n"];
    fuzz_text(Folder::new, &starts, "run dice --set input=input");
}

#[test]
fn life_patterns() {
    let patterns = ["#C A\nx = 3, y = 3, rule = B36/S23\nbo$2bo$\n12o3$o!\n", "!A\n.O\n\nOOO\n"];
    fuzz_text(|| Folder::example("life"), &patterns, "run life --set pattern=input");
}

#[test]
fn scenarios() {
    let sweep = "model = 'ladders'\nrounds = 9\n[params]\njumps = [[2, 7]]\n[sweep]\nsides = {from = 2, to = 4}\n\
                 [[case]]\nname = 'a'\nbump = true\n[expect]\nat.3.winner = {value = 1, within = 2}";
    fuzz(
        &[sweep.into()],
        |bytes| with_input(Folder::new(), bytes),
        "check input --threads 1",
        &[0, 1, 2],
    );
}

/// The bytes of a checkpoint's magic line and version, which its length follows.
const MAGIC_AND_VERSION: usize = 23;

fn body_of(checkpoint: &[u8]) -> &[u8] {
    &checkpoint[MAGIC_AND_VERSION + 8..checkpoint.len() - 8]
}

/// A checkpoint with another body. A checksum would stop any damage at the door, so it is made right.
fn resealed(checkpoint: &[u8], body: &[u8]) -> Vec<u8> {
    let mut bytes =
        [&checkpoint[..MAGIC_AND_VERSION], &(body.len() as u64).to_le_bytes(), body].concat();
    bytes.extend(xxhash_rust::xxh3::xxh3_64(&bytes).to_le_bytes());
    bytes
}

#[test]
fn damage_that_the_search_has_found_is_refused() {
    let resume = |model, old: &[u8], new: &[u8]| {
        let folder = Folder::new();
        folder.run_case(model, "--set rounds=2 --checkpoint c --report r.html").ok();
        let sound = folder.bytes("c");
        let mut body = body_of(&sound).to_vec();
        let at = body.windows(old.len()).rposition(|bytes| bytes == old).unwrap();
        body.splice(at..at + old.len(), new.iter().copied());
        folder.write("c", resealed(&sound, &body)).run("resume c --set rounds=5")
    };
    resume("elves", &[1, 2, 3, 0, 1], &[1, 3, 3, 0, 1]).fails(2, &["another state at round 2"]);
    // The first frame's corner is (2, 1) and its size 2×4, each doubled as postcard has it.
    resume("elves", &[4, 2, 4, 8], &[4, 2, 0xff, 0xff, 0xff, 0xff, 0x0f, 8])
        .fails(2, &["is damaged"]);
    resume("ladders", &[1, 12, 0], &[&[1, 12], TOKENS[21]].concat())
        .fails(2, &["another state at round 2"]);
}

#[test]
fn checkpoints() {
    for model in spinney::models::builtin().names() {
        let folder = Folder::new();
        folder.run_case(model, "--set rounds=2 --checkpoint c --report r.html").ok();
        fuzz_checkpoint(&folder.bytes("c"), Folder::new);
    }
}

#[test]
fn checkpoints_of_kinds_layers_points_and_links() {
    let stored = copy_of("stored/v1/examples");
    for example in ["cucumbers", "epidemic", "fire", "flocking", "sugarscape"] {
        fuzz_checkpoint(&stored.bytes(&format!("{example}.checkpoint")), || {
            Folder::new().for_example_as_released(example)
        });
    }
}

fn fuzz_checkpoint(sound: &[u8], folder: impl Fn() -> Folder) {
    let (body, command) =
        (body_of(sound), "resume input --set rounds=5 --threads 1 --report r.html");
    assert!(resealed(sound, body) == sound);
    // The state is small beside the JSON before it and the pictures after it, so it gets its own share.
    let (length, json) = postcard::take_from_bytes::<usize>(body).unwrap();
    let state = body.len() - json.len() + length;
    for part in [0..body.len(), state..body.len().min(state + 120)] {
        let whole = |bytes: Vec<u8>| {
            resealed(sound, &[&body[..part.start], &bytes, &body[part.end..]].concat())
        };
        let prepare = |bytes| with_input(folder(), whole(bytes));
        fuzz(&[body[part.clone()].to_vec()], prepare, command, &[0, 1, 2]);
    }
}

#[test]
fn sweep_folders() {
    let scenario = "model = 'ladders'\nsamples = 2\nrounds = 9\n[params]\nsquares = 9\n[sweep]\nsides = {from = 2, to = 3}\n\
                    bump = [true, false]\n[[case]]\nname = 'a'\nplayers = 3";
    let (whole, files) = (Folder::new(), ["d/sweep.json", "d/runs/1-of-1.1.log"]);
    whole.write("s.toml", scenario).run("sweep s.toml --out d").ok();
    for file in files {
        let prepare = |bytes| {
            let folder = Folder::new();
            files.iter().for_each(|name| _ = folder.write(name, whole.bytes(name)));
            folder.write("s.toml", scenario).write(file, bytes);
            folder
        };
        fuzz(&[whole.bytes(file)], prepare, "collect d", &[0, 1, 2]);
        fuzz(&[whole.bytes(file)], prepare, "sweep s.toml --out d --threads 1", &[0, 1, 2]);
    }
}
