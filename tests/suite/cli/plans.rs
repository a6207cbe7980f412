//! Floor plans as people have them.

use crate::support::{Folder, assert_mentions, copy_of};

/// The plan as the text draws it, and the notes.
#[track_caller]
fn drawn(folder: &Folder, flags: &str) -> (String, String) {
    let ran = folder.run(&format!("run evacuation --set rounds=0 --set map={flags}"));
    let notes = ran.stderr.clone();
    let is_row = |line: &&str| !line.is_empty() && line.chars().all(|cell| "#.EP".contains(cell));
    (Vec::from_iter(ran.ok().lines().map(str::trim).filter(is_row)).join("/"), notes)
}

#[test]
fn a_legend_says_what_symbols_mean() {
    let folder = copy_of("cases");
    folder
        .write("floats", "1.000e+00 1.000e+00\n0.000e+00 -1.000e+00\n")
        .write("blocks", "██\n□→\n");
    folder.write("sheet", "#;#;#\n;\"P\";E\n#;;\n").write("open", "  P\n\n#E\n");
    folder
        .write("titled", "# Room A\n# . E\n# P #\n")
        .write("fenced", "~~~\n#\t.\tE\n#\tP\t#\n\t\t\n~~~\n");
    folder.write("excel", "sep=,\n#,.,E\n#,P,#\n");
    folder.write("named", ",0,1,2\n0,1,0,E\n1,1,P,1\n");
    folder.write("exit.map", folder.read("plan-movingai.map").replace("@....", "T.G.E"));
    for (flags, plan) in [
        ("plan-letter-walls.txt --set legend.wall=W@", "######/#..P.E/#....#/######"),
        (r#"plan-space-floor.txt --set legend.floor="\u0020""#, "#######/#..P..E/#.....#/#######"),
        ("plan-spaced-cells.txt", "#####/#.P.E/#...#/#####"),
        (
            "plan-matrix-012.csv --set legend={wall='1',floor='0',exit='2'}",
            "#####/#...E/#...#/#####",
        ),
        ("floats --set legend={wall='1',floor='0',exit=['-1']}", "##/.E"),
        ("blocks --set legend={wall='█',person='□',exit='→'}", "##/PE"),
        (r#"sheet --set legend.floor="\u0020""#, "###/.PE/#.."),
        (r#"open --set legend.floor="\u0020""#, "..P/.../#E."),
        ("exit.map", "#####/#...E/#...#/#####"),
        ("plan-brackets.map --set legend={wall='2',floor='1',exit='3'}", "####/E..#/####"),
        (
            r#"plan-spaced-blank-floor.txt --set legend.floor="\u0020""#,
            "#######/#P....#/#.....E/#######",
        ),
        ("titled", "#.E/#P#"),
        ("excel", "#.E/#P#"),
        ("fenced", "#.E/#P#"),
        ("named --set legend={wall='1',floor='0'}", "#.E/#P#"),
    ] {
        assert_eq!(drawn(&folder, flags).0, plan, "{flags}");
    }
    let run = |flags: &str| folder.run(&format!("run evacuation --set map={flags}"));
    run("plan-letter-walls.txt").fails(2, &["`legend = { wall = \"W\" }`"]);
    run("plan-space-floor.txt").fails(2, &["`legend = { floor = \" \" }`"]);
    run("plan-letter-walls.txt --set legend.wal=W").fails(2, &["did you mean `wall`"]);
    run("plan-letter-walls.txt --set legend={wall='W',exit='W'}").fails(2, &["cannot be both"]);
    run("plan-movingai.map").fails(2, &["no exit", "legend"]);
    folder.write("short.map", folder.read("exit.map").replace("height 4", "height 5"));
    run("short.map").fails(2, &["says that it is 5×5"]);
    assert_mentions(&drawn(&folder, "exit.map").1, &["nobody in it"]);
    let elves =
        folder.run("run elves --set map=plan-movingai.map --set legend.elf=@ --json").json();
    assert_eq!(elves["result"]["elves"], 13);
}

#[test]
fn a_legend_says_what_colours_mean() {
    let folder = copy_of("cases");
    let room = drawn(&folder, "plan-10px-a-cell.png --set cell_pixels=10").0;
    assert_eq!((room.len(), room.matches('P').count(), room.matches('E').count()), (49, 1, 1));
    for flags in [
        "plan-grey-walls.png --set legend.wall=['#808080']",
        "plan-smoothed.png --set legend={} --set cell_pixels=4",
        "plan-pale-red-person.png --set legend.person=['#FFC7CE']",
    ] {
        assert_eq!(drawn(&folder, flags), (room.clone(), String::new()), "{flags}");
    }
    for (file, note) in [
        ("plan-10px-a-cell.png", "`cell_pixels = 10`"),
        ("plan-light-grey-wall.png --set legend.wall=['#c3c3c3']", "1 trapped"),
    ] {
        assert_mentions(&drawn(&folder, file).1, &[note]);
    }
    let run = |flags: &str| folder.run(&format!("run evacuation --set map={flags}"));
    run("plan-grey-walls.png").fails(2, &["`legend = { wall = [\"#808080\"] }`"]);
    run("plan-light-grey-wall.png").fails(2, &["both would be read as floor", "[\"#c3c3c3\"]"]);
    run("plan-pale-red-person.png").fails(2, &["#ffc7ce"]);
    run("plan-grey-wall.png --set cell_pixels=10").fails(2, &["wall = [\"#c8c8c8\"]"]);
    run("plan-grey-wall.png --set cell_pixels=10 --set legend={}").fails(2, &["#c8c8c8"]);
    run("plan-grey-wall.png --set cell_pixels=10 --set legend.wall=['#c8c8c8']").ok();
    run("plan-grey-walls.png --set map.header=true")
        .fails(2, &["a picture, which has no `header`"]);
    run("plan-grey-walls.png --set legend.wall=W").fails(2, &["not a colour"]);
    run("plan-spaced-cells.txt --set cell_pixels=2").fails(2, &["for a PNG"]);
    run("plan-1px.bmp").fails(2, &["BMP", "save it as PNG"]);
    assert_eq!(
        folder
            .run("run elves --set map=plan-grey-walls.png --set legend={elf=['#808080'],ground=['#ff0000','#00ff00']} --json")
            .json()["result"]["elves"],
        25
    );
}

#[test]
fn leavers_are_listed_with_their_round_and_exit() {
    let folder = Folder::new();
    let plain = folder.run("run evacuation --json").json();
    folder.run("run evacuation --set keep_leavers=true --set rounds=20 --checkpoint c").ok();
    assert_eq!(folder.run("resume c --set rounds=9999 --agents a.csv --json").json(), plain);
    let (people, result) = (folder.table("a.csv"), &plain["result"]);
    let through = |exit: &str| people.iter().filter(|person| person["exit"] == exit).count();
    let last = people.iter().map(|person| person["left_round"].parse::<u64>().unwrap()).max();
    assert!(
        result["exits"] == serde_json::json!([through("1"), through("2")])
            && result["people"] == people.len()
    );
    assert_eq!(result["evacuation_rounds"].as_u64(), last);
    folder.run("conform evacuation --set keep_leavers=true --set grid=P.P.E.PP").ok();
}

#[test]
fn no_row_or_cell_of_a_table_is_lost() {
    let folder = Folder::new();
    folder.write("tabs", "\t\t\n\tP\tE\n#\t\t\n").write("typo", "#REF!,1,1\n0,P,2\n");
    folder.write("numbered", "0,1,2\n1,P,2\n");
    assert_eq!(drawn(&folder, "tabs --set legend.floor=['']").0, ".../.PE/#..");
    let run = |file| {
        folder.run(&format!(
            "run evacuation --set map={file} --set legend={{floor='0',wall='1',exit='2'}}"
        ))
    };
    run("typo").fails(2, &["`#REF!` is not a cell"]);
    run("numbered").fails(2, &["header = true"]);
}

#[test]
fn a_picture_is_refused_if_something_would_vanish() {
    let folder = copy_of("cases");
    for (file, what) in [
        ("small-people", "a patch of person"),
        ("thin-exit", "a patch of exit"),
        ("narrow-doorway", "a doorway"),
        ("thin-wall", "a wall"),
    ] {
        let run = format!("run evacuation --set rounds=0 --set map=plan-{file}.png");
        folder.run(&format!("{run} --set cell_pixels=10")).fails(2, &[what, "lower `cell_pixels`"]);
        folder.run(&format!("{run} --set cell_pixels=1")).ok();
    }
}

fn picture(width: usize, height: usize, colour: impl Fn(usize, usize) -> [u8; 3]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width as u32, height as u32);
    encoder.set_color(png::ColorType::Rgb);
    let pixels =
        Vec::from_iter((0..width * height).flat_map(|place| colour(place % width, place / width)));
    encoder.write_header().unwrap().write_image_data(&pixels).unwrap();
    bytes
}

#[test]
fn a_listed_colour_stands_for_the_shades_of_its_gradient() {
    let shaded = picture(16, 6, |x, y| match (x, y) {
        (_, 0..2) => [49 + x as u8 / 4, 70, 89],
        (_, 4..) => [110 + x as u8 / 4, 110, 110],
        (0..2, _) => [0, 255, 0],
        _ => [255; 3],
    });
    let folder = Folder::new();
    folder.write("m.png", shaded);
    let (plan, _) = drawn(&folder, "m.png --set legend.wall=['#314659','#6e6e6e']");
    let [wall, floor] = ["#".repeat(16), format!("EE{}", ".".repeat(14))];
    assert_eq!(plan, format!("{wall}/{wall}/{floor}/{floor}/{wall}/{wall}"));
}

#[test]
fn a_picture_is_refused_for_a_hole_beside_an_exit_or_a_pale_line() {
    let off_the_grid = picture(60, 30, |x, y| match (x, y) {
        (25..40, 14..24) => [0, 255, 0],
        (_, 14..24) => [0; 3],
        _ => [255; 3],
    });
    let with_a_line = picture(60, 30, |x, y| match (x, y) {
        (0..10, 0..10) => [0, 255, 0],
        (35, _) => [200; 3],
        _ => [255; 3],
    });
    for (bytes, phrase) in [(off_the_grid, "a wall"), (with_a_line, "#c8c8c8")] {
        let run = "run evacuation --set map=p.png --set cell_pixels=10";
        Folder::new().write("p.png", bytes).run(run).fails(2, &[phrase]);
    }
}

#[test]
fn a_crowd_starts_indoors() {
    let folder = copy_of("cases");
    let run = |flags: &str| folder.run(&format!("run evacuation --set rounds=0 --set {flags}"));
    run("map=plan-margin.png --set crowd=9999").fails(2, &["help: 144 free floor cells"]);
    run("map=plan-margin.png --set crowd=9999 --set outdoors=true").fails(2, &["1144 free floor"]);
    let rows = drawn(&folder, "plan-margin.png --set crowd=50").0;
    let outside =
        |row: &str| row.trim_matches('.').starts_with('P') || row.trim_matches('.').ends_with('P');
    assert!(rows.matches('P').count() == 50 && !rows.split('/').any(outside), "{rows}");
    folder.write("open", ".......\n.##.##.\n.#...E.\n.#####.\n.......\n");
    run("map=open --set crowd=3").fails(2, &["open to the margin", "`outdoors = true`"]);
    // The edge may be a room's only wall.
    run("grid=..E.. --set crowd=4").ok();
}

#[test]
fn a_picture_is_refused_if_a_colour_is_a_guess() {
    // Five cells of four pixels: an exit, a person, a patch, floor, and a thin wall.
    let colour = |x: usize| match x {
        0..4 => [0, 128, 0],
        4..8 => [255, 0, 0],
        8..12 => [150, 150, 255],
        19 => [64; 3],
        _ => [255; 3],
    };
    let (folder, bytes) = (Folder::new(), picture(20, 4, |x, _| colour(x)));
    let run = "run evacuation --set map=p.png --set cell_pixels=4 --set legend.wall=['#404040']";
    folder.write("p.png", bytes).run(run).fails(2, &["#9696ff", "means nothing"]);
    folder.run(&format!("{run} --set legend.floor=['#9696ff']")).fails(2, &["a patch of wall"]);
}

#[test]
fn life_reads_its_own_drawing() {
    let folder = Folder::example("life");
    let ran = folder
        .write("p", "#N Glider\n.o.\n..o\nooo\n")
        .run("run life --set pattern=p --set rounds=40 --json");
    assert_eq!(ran.json()["result"]["population"], 5);
}

#[test]
fn a_moving_ai_header_that_is_no_size_is_refused() {
    for height in ["2", "4000000000", "1.5", "tall"] {
        let folder = Folder::new();
        folder.write("p.map", format!("type octile\nheight {height}\nwidth 3\nmap\n.PE\n"));
        folder.run("run evacuation --set map=p.map").fails(2, &[&format!("3×{height} cells")]);
    }
}
