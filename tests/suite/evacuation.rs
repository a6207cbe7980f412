//! The floor-field model.

use proptest::prelude::*;
use serde_json::json;
use spinney::grid::Position;
use spinney::models::evacuation::Floor;

use crate::support::{Folder, assert_mentions, close, open, result_of, saved_forms, seeded};

const PLAN: &str = "#####E#\n#P#P..#\n###.P.E\n#P....E\n";

fn room(side: usize) -> String {
    let row = |y| {
        (0..side).map(move |x| match (x, y) {
            (x, 0) if x == side / 2 => 'E',
            _ if x % (side - 1) == 0 || y % (side - 1) == 0 => '#',
            _ => '.',
        })
    };
    format!("grid={}", (0..side).flat_map(|y| row(y).chain(['\n'])).collect::<String>())
}

#[test]
fn exact_mode_sees_that_people_who_could_dawdle_for_ever_can_leave() {
    let scenario =
        open("evacuation", &["grid=P..E", "keep_leavers=true", "mode=exact", "rounds=2"]);
    assert_eq!(spinney::run(&scenario).unwrap().result["never_finishes"], 0.0);
    assert!(!scenario.notes().concat().contains("could not be searched"));
}

#[test]
fn a_door_passes_a_person_as_often_as_the_manual_says() {
    for (friction, reference) in [(0.0, 2234.0), (0.3, 2700.0), (0.6, 3757.0), (0.9, 9935.0)] {
        let result = result_of(
            "evacuation",
            &[&room(63), "crowd=1116", &format!("friction={friction}"), "samples=2"],
        );
        assert!(
            close(&result["mean_rounds"], reference, reference * 0.04),
            "{friction}: {}",
            result["mean_rounds"]
        );
    }
}

#[test]
fn a_person_blocks_the_exit_for_a_round() {
    let result = result_of("evacuation", &["grid=PPE", "sensitivity=900"]);
    let expected = json!({
        "people": 2, "escaped": 2, "trapped": 0, "evacuation_rounds": 4, "exits": [2], "crowding": [[1, 1, 2]],
    });
    assert_eq!(result, expected);
}

#[test]
fn weights_follow_the_field_however_far_the_exit_is() {
    let total = 1.0 + (-0.7f64).exp() + (-1.4f64).exp();
    // Crowding is counted in squares of five cells here, and a step forward enters the second.
    let corridor = format!("grid=....P{}E", ".".repeat(5000));
    let outcome =
        result_of("evacuation", &[&corridor, "sensitivity=0.7", "mode=exact", "rounds=1"]);
    assert!(close(&outcome["crowding"][0][1], 1.0 / total, 1e-12));
}

#[test]
fn sampling_agrees_with_exact_odds() {
    let case = ["grid=P.P\n.P.\n#E#", "friction=0.4", "sensitivity=2"];
    let [exact, sampled] = ["mode=exact", "samples=4000"]
        .map(|mode| result_of("evacuation", &[&case[..], &[mode]].concat()));
    let margin = 4.0 * sampled["stats"]["rounds"]["sd"].as_f64().unwrap() / 4000f64.sqrt();
    assert!(close(&sampled["mean_rounds"], exact["mean_rounds"].as_f64().unwrap(), margin));
    assert!(close(&sampled["crowding"][1][1], exact["crowding"][1][1].as_f64().unwrap(), 0.15));
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn the_field_is_the_walking_distance_and_nobody_is_lost(rows in prop::collection::vec("[#.P.]{9}", 1..8), seed in 0..99) {
        let grid = format!("E...#..#E\n{}", rows.join("\n"));
        let cells: Vec<&[u8]> = grid.lines().map(str::as_bytes).collect();
        let mut steps: Vec<Vec<Option<u32>>> = cells.iter().map(|row| row.iter().map(|&cell| (cell == b'E').then_some(0)).collect()).collect();
        for (y, x) in (0..80 * cells.len() * 9).map(|place| (place / 9 % cells.len(), place % 9)) {
            let beside = [(y + 1, x), (y, x + 1), (y.wrapping_sub(1), x), (y, x.wrapping_sub(1))];
            let near = beside.into_iter().filter_map(|(y, x)| Some((*steps.get(y)?.get(x)?)? + 1));
            steps[y][x] = near.chain(steps[y][x]).min().filter(|_| cells[y][x] != b'#');
        }
        let overrides = [&format!("grid={grid}"), &format!("seed={seed}"), "crowd=3", "friction=0.3"];
        let mut simulation = open("evacuation", &overrides).simulation().unwrap();
        let floor = simulation.world().resource::<Floor>();
        let found = |y| (0..9).map(|x| floor.distance([x, y as i32].into())).collect::<Vec<_>>();
        prop_assert_eq!(&(0..cells.len()).map(found).collect::<Vec<_>>(), &steps);

        let trapped = cells.concat().into_iter().zip(steps.concat()).filter(|&cell| cell == (b'P', None)).count();
        while !simulation.is_finished() {
            simulation.step().unwrap();
        }
        prop_assert_eq!(simulation.query::<&Position>().len(), trapped);
        let (result, escaped) = (simulation.result().unwrap(), grid.matches('P').count() + 3 - trapped);
        let through: u64 = result["exits"].as_array().unwrap().iter().filter_map(|count| count.as_u64()).sum();
        prop_assert_eq!(json!([result["trapped"], result["escaped"], through]), json!([trapped, escaped, escaped]));
    }
}

pub fn png(plan: &str, colours: [[u8; 4]; 4]) -> Vec<u8> {
    let (mut bytes, size) =
        (Vec::new(), (plan.find('\n').unwrap() as u32, plan.lines().count() as u32));
    let mut encoder = png::Encoder::new(&mut bytes, size.0, size.1);
    encoder.set_color(png::ColorType::Rgba);
    let pixels: Vec<u8> =
        plan.chars().filter_map(|cell| "#.EP".find(cell)).flat_map(|kind| colours[kind]).collect();
    encoder.write_header().unwrap().write_image_data(&pixels).unwrap();
    bytes
}

pub const PURE: [[u8; 4]; 4] = [[0, 0, 0, 255], [255; 4], [0, 255, 0, 255], [255, 0, 0, 255]];

#[test]
fn a_plan_may_be_any_form_of_text_or_a_png() {
    let run =
        |plan: &[u8]| Folder::new().write("plan", plan).run("run evacuation --set map=plan --json");
    let plain = run(PLAN.as_bytes());
    assert_mentions(&plain.stderr, &["warning: 1 trapped", "(1, 1)"]);
    let plain = plain.json();
    assert_eq!(
        (&plain["result"]["escaped"], plain["result"]["exits"].as_array().unwrap().len()),
        (&json!(3), 2)
    );
    let painted = [[20, 20, 20, 255], [0; 4], [34, 177, 76, 255], [237, 28, 36, 255]];
    let more = [
        ("PNG", png(PLAN, PURE)),
        ("painted", png(PLAN, painted)),
        ("title", format!("Ground floor\n{PLAN}").into()),
    ];
    for (form, bytes) in saved_forms(PLAN).into_iter().chain(more) {
        assert_eq!(run(&bytes).json(), plain, "{form}");
    }
    run(&png(PLAN, [PURE[0], PURE[1], PURE[2], [128, 128, 128, 255]]))
        .fails(2, &["#808080 at (1, 1)", "red for person", "legend"]);
    run(&png(PLAN, PURE)[..60]).fails(2, &["is a PNG, but cannot be read"]);
    run(b"P.\n..").fails(2, &["no exit"]);
    Folder::new()
        .run("run evacuation --set grid=.#P.E --set crowd=2")
        .fails(2, &["1 free floor cells"]);
}
