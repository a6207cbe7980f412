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
fn more_agents_than_fit() {
    capped("", "elves --set random.width=3000 --set random.height=3000 --set random.density=1")
        .fails(1, &["9000000 agents do not fit"]);
}
