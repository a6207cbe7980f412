//! Drawings, images and animations. `.ci/integration` opens the report in a browser.

use std::collections::BTreeSet;
use std::io::Cursor;

use crate::support::{Folder, assert_mentions};

/// The width of a PNG, and the colour of each pixel.
fn decode(bytes: Vec<u8>) -> (usize, Vec<[u8; 3]>) {
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(png::Transformations::EXPAND);
    let mut reader = decoder.read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    (reader.next_frame(&mut pixels).unwrap().width as usize, pixels.as_chunks().0.to_vec())
}

fn frames(bytes: Vec<u8>) -> Vec<gif::Frame<'static>> {
    gif::Decoder::new(Cursor::new(bytes)).unwrap().into_iter().map(Result::unwrap).collect()
}

#[test]
fn the_terminal_and_the_image_show_the_final_grid() {
    let folder = Folder::new();
    let text = folder
        .write("m", "#E.\n.P.")
        .run("run evacuation --set map=m --set rounds=0 --image i.png")
        .ok();
    assert_mentions(&text, &["\n  #E.\n  .P.\n"]);
    let (width, pixels) = decode(folder.bytes("i.png"));
    let cells = [0, 1, 2, 3, 4, 5].map(|cell| pixels[(cell / 3 * width + cell % 3) * width / 3]);
    assert_eq!((cells[2], cells[3]), (cells[5], cells[5]));
    assert_eq!((BTreeSet::from(cells).len(), pixels.len()), (4, width * width * 2 / 3));
    folder.run("run dice --image i.png").fails(2, &["no grid to draw"]);
}

#[test]
fn an_animation_keeps_its_frame_while_the_board_grows() {
    let folder = Folder::new();
    folder
        .write("m", "##\n##")
        .run("run elves --set map=m --animation a.gif --agents a.csv --agents-every 1")
        .ok();
    let (frames, rows) = (frames(folder.bytes("a.gif")), folder.table("a.csv"));
    let numbers =
        |name: &str| rows.iter().map(|row| row[name].parse().unwrap()).collect::<Vec<i32>>();
    let (rounds, xs, ys) = (numbers("round"), numbers("x"), numbers("y"));
    let (left, top) = (xs.iter().min().unwrap(), ys.iter().min().unwrap());
    assert_eq!(frames.len() as i32, rounds[rounds.len() - 1] + 1);
    for (frame, round) in frames.iter().zip(0..) {
        let width = usize::from(frame.width);
        let lit = frame.buffer.iter().enumerate().filter(|&(_, &pixel)| pixel > 0);
        let shown: BTreeSet<_> = lit
            .map(|(place, _)| ((place % width / 32) as i32, (place / width / 32) as i32))
            .collect();
        let own = (0..rows.len()).filter(|&row| rounds[row] == round);
        assert_eq!(shown, own.map(|row| (xs[row] - left, ys[row] - top)).collect());
    }
}

#[test]
fn a_huge_board_is_scaled_down_and_a_long_run_is_thinned() {
    let folder = Folder::new();
    let wide = "random={width=9000,height=6,density=0.5} --set rounds=300";
    folder.run(&format!("run elves --set {wide} --set order=['north','east','south','west'] --animation a.gif --image i.png")).ok();
    let (frames, (width, pixels)) = (frames(folder.bytes("a.gif")), decode(folder.bytes("i.png")));
    assert_eq!(frames.len(), 300 / 4 + 1);
    assert!((320..=640).contains(&frames[0].width) && (1024..=2048).contains(&width));
    assert!(BTreeSet::from_iter(pixels).len() > 2, "shades stand for how full a pixel is");
    folder.run("run elves --set grid=. --animation a.gif --image i.png --report r.html").ok();
}
