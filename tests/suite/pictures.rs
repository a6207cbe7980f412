//! Drawings, images and animations. `.ci/integration` opens the report in a browser.

use std::collections::BTreeSet;
use std::io::Cursor;

use crate::support::{Folder, assert_mentions, close};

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
    let cells = [0, 1, 2, 3, 4, 5].map(|cell| pixels[(cell / 3 * width + cell % 3) * 32]);
    assert_eq!((cells[2], cells[3]), (cells[5], cells[5]));
    let legend = BTreeSet::from_iter(&pixels[64 * width..]);
    assert!(BTreeSet::from(cells).len() == 4 && cells.iter().all(|colour| legend.contains(colour)));
    folder.run("run dice --image i.png").fails(2, &["no grid, space or network"]);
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
        let height = 32 * (ys.iter().max().unwrap() - top + 1) as usize;
        let lit =
            frame.buffer[..height * width].iter().enumerate().filter(|&(_, &pixel)| pixel > 0);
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

#[test]
fn numbers_are_shaded_from_pale_to_dark() {
    let folder = Folder::example("sugarscape");
    let text = folder
        .write("m", "0 1 2 3 4")
        .run("run sugarscape --set map=m --set ants=0 --image i.png --report r.html")
        .ok();
    assert_mentions(&text, &["\n  .·░▒▓"]);
    let (_, pixels) = decode(folder.bytes("i.png"));
    let lightness =
        [0, 1, 2, 3, 4].map(|cell| pixels[32 * cell].map(u32::from).iter().sum::<u32>());
    assert!(lightness.is_sorted_by(|one, other| one > other), "{lightness:?}");
    assert_mentions(&folder.read("r.html"), &["sugar 0 <i class=\"ramp\""]);
}

#[test]
fn sugarscape_grows_unequal_and_conforms() {
    let (folder, map) =
        (Folder::example("sugarscape"), include_str!("../../scenarios/inputs/sugar.txt"));
    let result = &folder
        .write("m", map)
        .run("run sugarscape --set map=m --json --agents a.csv")
        .json()["result"];
    let wealths: Vec<f64> =
        folder.table("a.csv").iter().map(|row| row["wealth"].parse().unwrap()).collect();
    let gaps: f64 =
        wealths.iter().flat_map(|one| wealths.iter().map(move |other| (one - other).abs())).sum();
    let gini = gaps / (2.0 * wealths.len() as f64 * wealths.iter().sum::<f64>());
    assert!(gini > 0.25 && close(&result["gini"], gini, 1e-12));
    folder.run("conform sugarscape --set map=m --set rounds=8 --set ants=60").ok();
}

#[test]
fn a_point_is_drawn_at_its_place_and_points_its_way() {
    let folder = Folder::example("flocking");
    folder.run("run flocking --set birds=1 --set rounds=1 --image i.png --agents a.csv").ok();
    let ((width, pixels), bird) = (decode(folder.bytes("i.png")), &folder.table("a.csv")[0]);
    let [x, y, east, south] =
        ["x", "y", "heading_x", "heading_y"].map(|name| bird[name].parse::<f64>().unwrap());
    let is_blue = |ahead: f64, aside: f64| {
        let [x, y] = [
            x * 1280.0 / 150.0 + ahead * east - aside * south,
            y * 1280.0 / 150.0 + ahead * south + aside * east,
        ];
        pixels[y as usize * width + x as usize] == [0x00, 0x72, 0xb2]
    };
    assert_eq!(
        [is_blue(20.0, 0.0), is_blue(-20.0, 0.0), is_blue(-12.0, 8.0), is_blue(12.0, 8.0)],
        [true, false, true, false]
    );
}

#[test]
fn a_network_holds_still_and_has_the_colours_that_its_model_chose() {
    let folder = Folder::example("epidemic");
    folder
        .write("e", "a b\nb c\nc d\n")
        .run("run epidemic --set edges=e --set transmission=1 --animation a.gif --image i.png")
        .ok();
    let lit = |frame: &gif::Frame| {
        Vec::from_iter(frame.buffer[..640 * 640].iter().map(|&pixel| pixel > 0))
    };
    let frames = frames(folder.bytes("a.gif"));
    // Each frame has its own round beneath the picture.
    assert!(
        frames.windows(2).all(|pair| pair[0].buffer[640 * 640..] != pair[1].buffer[640 * 640..])
    );
    assert!(frames.len() == 5 && frames.iter().all(|frame| lit(frame) == lit(&frames[0])));
    let recovered = decode(folder.bytes("i.png")).1.into_iter().filter(|&pixel| pixel == [0x3a; 3]);
    assert!((2800..3700).contains(&recovered.count()), "four discs of radius 16, and a key");
}

#[test]
fn a_report_has_whole_values_and_the_walls_of_its_crowding_map() {
    let folder = Folder::new();
    for run in [
        "evacuation",
        "ladders --set mode=exact",
        "dirac --set target=200",
        "hangman --set games=20",
    ] {
        folder.run(&format!("run {run} --report r.html")).ok();
        let page = folder.read("r.html");
        assert!(!page.contains("--json"), "{run}");
        assert_eq!(page.matches("</i>walls</li>").count(), if run == "evacuation" { 2 } else { 0 });
    }
}

#[test]
fn painting_some_agents_leaves_the_others_in_the_picture() {
    use spinney::prelude::*;
    let registry = models::builtin().extend("elves", |plan| {
        plan.paint_agents("first", 'x', |id: &AgentId| id.get() == 0);
    });
    let scenario = Scenario::open(&registry, "elves", &["grid=###"]).unwrap();
    let layers = scenario.simulation().unwrap().layers().unwrap();
    let counts = Vec::from_iter(layers.iter().map(|(name, cells)| (name.as_str(), cells.count())));
    assert_eq!(counts, [("first", 1), ("others", 2)]);
}

#[test]
fn two_shaded_layers_each_show_where_they_are_the_stronger() {
    use spinney::prelude::*;
    #[derive(Resource)]
    struct Ground([Layer<f64>; 2]);

    let scenario = crate::support::sketch(
        |plan| {
            let edges = Edges::walls(2, 1).unwrap();
            let mut layers = [Layer::new(edges, 0.0), Layer::new(edges, 0.0)];
            (0..2).for_each(|place| layers[place].values_mut()[place] = 1.0);
            plan.grid(Board::new(edges), Clash::Withdraw).insert(Ground(layers));
            plan.shade("sugar", 0.0..=1.0, |ground: &Ground| &ground.0[0])
                .colour("sugar", "#ff0000");
            plan.shade("spice", 0.0..=1.0, |ground: &Ground| &ground.0[1])
                .colour("spice", "#0000ff");
        },
        &[],
    );
    let png = scenario.simulation().unwrap().image().unwrap().unwrap();
    let mut decoder = png::Decoder::new(std::io::Cursor::new(png));
    decoder.set_transformations(png::Transformations::EXPAND);
    let mut reader = decoder.read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    let line = reader.next_frame(&mut pixels).unwrap().line_size;
    let top = pixels[..line].as_chunks::<3>().0;
    assert!(top.contains(&[255, 0, 0]) && top.contains(&[0, 0, 255]));
}
