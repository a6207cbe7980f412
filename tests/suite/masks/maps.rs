//! Maps of numbers.

use serde_json::{Value, json};
use spinney::Registry;
use spinney::prelude::*;

use crate::support::{Folder, assert_mentions, case, saved_forms};

/// Reads heights.
#[derive(serde::Deserialize, JsonSchema)]
struct Hills {
    /// The map.
    map: InputPath,
}

impl Model for Hills {
    const NAME: &'static str = "hills";

    fn build(&self, plan: &mut Plan) -> Result<(), Error> {
        let heights: Layer<f64> = plan.read_layer("map", &self.map, Edges::walls)?;
        let width = heights.edges().area().unwrap().size.x;
        plan.result("heights", move || heights.values().to_vec()).result("width", move || width);
        Ok(())
    }
}

/// `keys` is as in `missing = 0`, or empty.
fn read_with(map: impl AsRef<[u8]>, keys: &str) -> Result<Value, Error> {
    let folder = Folder::new();
    let path = format!("map={{path = {:?}, {keys}}}", folder.write("m", map).path().join("m"));
    let scenario =
        Scenario::open(&Registry::default().with::<Hills>(), "hills", &[&path, "rounds=0"])?;
    Ok(spinney::run(&scenario)?.result.into())
}

fn read(map: impl AsRef<[u8]>) -> Result<Value, Error> {
    Ok(read_with(map, "")?["heights"].take())
}

/// The rows, as in `1 2/3 4`.
#[track_caller]
fn in_brief(map: impl AsRef<[u8]>, keys: &str) -> String {
    let result = read_with(map, keys).unwrap();
    let cells = result["heights"].as_array().unwrap().iter();
    let cells = Vec::from_iter(cells.map(|cell| cell.as_f64().unwrap().to_string()));
    let rows = cells.chunks(result["width"].as_u64().unwrap() as usize);
    Vec::from_iter(rows.map(|row| row.join(" "))).join("/")
}

#[test]
fn a_map_with_one_reading_is_read() {
    for (map, rows) in [
        (case("map-row-names.csv"), "7 8 9/6 5 4"),
        (case("map-row-names-quoted.csv"), "7 8 9/6 5 4"),
        (case("map-long-cellsize.asc"), "1 2 3/4 5 6"),
        (case("map-brackets.txt"), "5 6 7/4 5 6/3 4 5"),
        (",0,1,2\n0,5,6,7\n1,8,9,4\n".into(), "5 6 7/8 9 4"),
        ("\"V1\" \"V2\"\n\"1\" 7 8\n\"2\" 6 5\n".into(), "7 8/6 5"),
        ("V1,V2\n1,7\n2,6\n".into(), "1 7/2 6"),
        ("Heights in 2020\n\n1,2,\n3,4,\n".into(), "1 2/3 4"),
        ("\"\",\"25\",\"50\"\n\"wet\",1,2\n\"dry\",3,4\n".into(), "1 2/3 4"),
        ("\"V1\" \"V2\"\n\"3\" 1 2\n\"7\" 3 4\n".into(), "1 2/3 4"),
        ("# 2 2\n1 2\n3 4\n# end\n".into(), "1 2/3 4"),
        ("[[10],[20]]".into(), "10/20"),
        ("[[1,2],[3,4]]".into(), "1 2/3 4"),
        ("[[1. 2.\n  3.]\n [4. 5.\n  6.]]\n".into(), "1 2 3/4 5 6"),
        (
            "NCOLS 3\nNROWS 2\nXLLCENTER 0\nYLLCENTER 0\nCELLSIZE 1\n1 2\n3 4 5\n6\n".into(),
            "1 2 3/4 5 6",
        ),
        ("1,200\t0,5\n3\t4\n".into(), "1.2 0.5/3 4"),
        ("Heights\n12\n34\n".into(), "1 2/3 4"),
    ] {
        assert_eq!(in_brief(&map, ""), rows, "{}", String::from_utf8_lossy(&map));
    }
    assert_eq!(in_brief("Title\n2001,2002\n4,5\n6,7\n", "header = true"), "4 5/6 7");
    assert_eq!(in_brief("1,5\n2,5\n", "decimal = ','"), "1.5/2.5");
    assert_eq!(in_brief("1,2,\n3,4,\n", "missing = 0"), "1 2 0/3 4 0");
    assert_eq!(in_brief("12\n34\n", "separator = ' '"), "12/34");
}

#[test]
fn a_map_with_two_readings_is_refused_with_the_key_that_settles_it() {
    for (map, keys, rows) in [
        (case("map-pandas-header.csv"), "header = true", "5 6 7/8 9 4"),
        (case("map-pandas-header.csv"), "header = false", "0 1 2/5 6 7/8 9 4"),
        (case("map-nodata.asc"), "missing = 0", "1 2 0/4 5 6"),
        (case("map-thousands.tsv"), "decimal = \".\"", "1200 950/800 2500"),
        (case("map-thousands.tsv"), "decimal = \",\"", "1.2 950/800 2.5"),
        ("id,V1,V2\n1,7,8\n2,6,5\n".into(), "row_names = true", "7 8/6 5"),
        ("V1 V2\n1 7 8\n2 6 5\n".into(), "row_names = true", "7 8/6 5"),
        ("0,7\n1,5\n2,9\n3,4\n".into(), "row_names = false", "0 7/1 5/2 9/3 4"),
        ("id,a,b\n101,7,8\n205,6,5\n".into(), "row_names = true", "7 8/6 5"),
        (",0,1\n0,5,\n1,6,\n".into(), "missing = 0", "5 0/6 0"),
        (",1,2\n,4,5\n".into(), "missing = 0", "0 1 2/0 4 5"),
        ("V1,V2,V3\n7,8,\n6,5,\n".into(), "missing = 0", "7 8 0/6 5 0"),
        ("north,7,8\nsouth,6,5\n".into(), "row_names = true", "7 8/6 5"),
        (",,\n,1,\nNA,2,\n".into(), "missing = 0", "0 0 0/0 1 0/0 2 0"),
    ] {
        assert_mentions(&read(&map).unwrap_err().to_string(), &[&format!("{keys} }}")]);
        assert_eq!(in_brief(&map, keys), rows, "{keys}");
    }
}

#[test]
fn a_row_for_each_cell_is_not_taken_for_a_narrow_map() {
    let cells = String::from_iter((0..20).map(|cell| format!("{},{},7\n", cell / 5, cell % 5)));
    let headed = ["X,Y,Z", "lat,lng,elev", "height,px,py"]
        .map(|header| format!("{header}\n3,9,100\n5,2,101\n"));
    for map in headed.iter().chain([&cells]) {
        assert_mentions(&read(map).unwrap_err().to_string(), &["coordinates", "row_names = false"]);
    }
    let indexed = read(",lat,lon,z\n0,3,9,100\n1,5,2,101\n").unwrap_err();
    assert_mentions(&indexed.to_string(), &["coordinates", "row_names = true"]);
    let channel = String::from_iter((11..30).map(|depth| format!("0,{depth},0\n")));
    assert!(in_brief(channel, "").starts_with("0 11 0/0 12 0/"));
    assert_eq!(in_brief("A,B,C\n3,9,1\n5,2,1\n", ""), "3 9 1/5 2 1");
    assert!(in_brief(&cells, "row_names = false").starts_with("0 0 7/0 1 7/"));
    assert_eq!(in_brief("1,0,1\n0,1,1\n".repeat(10), "").len(), 119);
}

#[test]
fn every_usual_form_gives_the_same_numbers() {
    let forms = [
        "1 2.5\n30 4\n",
        "1,2.5\n30, 4\n",
        "1;2,5\n30;4\n",
        "1\t2.5\n3e1\t4\n",
        "west,east\n\"1\",\"2.5\"\n30,4\n",
    ];
    for (form, bytes) in forms.into_iter().flat_map(saved_forms) {
        assert_eq!(read(bytes).unwrap(), json!([1.0, 2.5, 30.0, 4.0]), "{form}");
    }
    assert_eq!(read("12\n34").unwrap(), json!([1.0, 2.0, 3.0, 4.0]));
}

#[test]
fn a_bad_map_is_refused_with_the_cause() {
    let cases = [
        ("", "is empty"),
        ("1 2\n3", "has 1 cells"),
        ("1 2\n\n3 4", "a gap"),
        ("1 2\n3 x", "`x` is not a number"),
        ("NA NA 1\n3 4 5", "`NA` is not a number"),
        ("1 2\n3 nan", "`nan` is not a number"),
        ("NA NA NA\n3 4 5", "`NA` is not a number"),
        ("1\t\t9\n3\t\t5", "is not a number"),
        ("1,,2\n3,4,5", "is not a number"),
        ("ncols 2\nnrows 2\n1 2\n3\n", "2×2 cells, but has 3"),
    ];
    for (map, problem) in cases {
        assert_mentions(read(map).unwrap_err().message(), &[problem]);
    }
}
