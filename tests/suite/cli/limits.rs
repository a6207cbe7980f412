//! Under a cap on memory, input that is too large is refused rather than fatal.

use crate::support::{Folder, Ran, gzip};

fn capped(input: impl AsRef<[u8]>, arguments: &str) -> Ran {
    Folder::new()
        .write("input", input)
        .run_limited("-v 600000", &format!("run {arguments} --threads 1"))
}

/// A PNG that promises this size, and holds no pixels.
fn hollow_png(side: u32) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, side, side);
    encoder.set_color(png::ColorType::Rgba);
    encoder.write_header().unwrap().write_chunk(png::chunk::IDAT, &[0x78, 0x9c]).unwrap();
    bytes
}

#[test]
fn a_gzip_that_expands_enormously() {
    let mebibyte = gzip(&b"a\n".repeat(1 << 19));
    capped(mebibyte.repeat(1025), "elves --set map=input").fails(2, &["more than 1 GiB"]);
    capped(mebibyte.repeat(400), "hangman --set dictionary=input").fails(2, &["memory at hand"]);
}

#[test]
fn a_png_that_expands_enormously() {
    capped(hollow_png(100_000), "evacuation --set map=input").fails(2, &["past the limit"]);
    capped(hollow_png(16_000), "evacuation --set map=input").fails(2, &["memory at hand"]);
}

#[test]
fn a_plan_whose_distances_do_not_fit() {
    let row = gzip(format!("E{}\n", ".".repeat(9_999)).repeat(100).as_bytes());
    capped(row.repeat(110), "evacuation --set map=input").fails(2, &["110000000 cells"]);
}

#[test]
fn more_agents_than_fit() {
    capped("", "elves --set random.width=3000 --set random.height=3000 --set random.density=1 --set rounds=1 --no-shortcuts")
        .fails(1, &["9000000 agents do not fit"]);
}

#[test]
fn a_row_past_the_limits_in_any_table() {
    for cell in ["1,", "1 ", "\"1"] {
        let row = gzip(cell.repeat(1 << 19).as_bytes()).repeat(40);
        capped(&row, "hangman --set dictionary=input").fails(2, &["row is past the limits"]);
        capped(&row, "elves --set design=input").fails(2, &["row is past the limits"]);
        capped(&row, "evacuation --set map=input").fails(2, &["row is past the limits"]);
    }
}

#[test]
fn more_words_or_values_than_fit() {
    let words = gzip(&b"a\n".repeat(1 << 19)).repeat(40);
    capped(words, "hangman --set dictionary=input").fails(2, &["memory at hand"]);
    let list = format!("model = 'dice'\nreport_at = [{}]", "1,".repeat(2_100_000));
    capped(list, "input").fails(2, &["two million keys and values"]);
}

#[test]
fn a_layer_that_does_not_fit() {
    let ran =
        Folder::example("wolf_sheep").run_limited("-v 600000", "run wolf_sheep --set side=23170");
    ran.fails(1, &["too large for the memory at hand"]);
}

fn tightly_capped(arguments: &str) -> Ran {
    Folder::new().run_limited("-v 400000", &format!("run {arguments} --threads 1"))
}

#[test]
fn more_games_or_states_than_fit() {
    tightly_capped("hangman --set games=64000000").fails(1, &["64000000", "memory at hand"]);
    tightly_capped("evacuation --set mode=exact").fails(1, &["memory at hand"]);
}

#[test]
fn a_shortcut_that_would_not_fit_gives_way() {
    let (odd, even) = ((1..40).step_by(2), (2..40).step_by(2).map(|from| format!("[{from},1]")));
    let (again, jumps) =
        (Vec::from_iter(odd.map(|square| square.to_string())), Vec::from_iter(even));
    for (rounds, gives_way) in [(10, false), (20_000, true)] {
        let game = format!(
            "ladders --json --set mode=exact --set squares=40 --set sides=3 --set rounds={rounds} \
             --set again=[{}] --set jumps=[{}]",
            again.join(","),
            jumps.join(",")
        );
        let ran = tightly_capped(&game);
        assert_eq!(ran.stderr.contains("explored"), gives_way, "{}", ran.stderr);
        assert_eq!(ran.ok(), tightly_capped(&format!("{game} --no-shortcuts")).ok());
    }
}
