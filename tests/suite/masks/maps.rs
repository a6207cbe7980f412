//! Maps of numbers.

use serde_json::{Value, json};
use spinney::Registry;
use spinney::prelude::*;

use crate::support::{Folder, assert_mentions, saved_forms};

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
        plan.result("heights", move || heights.values().to_vec());
        Ok(())
    }
}

fn read(map: impl AsRef<[u8]>) -> Result<Value, Error> {
    let folder = Folder::new();
    let path = format!("map={}", folder.write("m", map).path().join("m").display());
    let scenario =
        Scenario::open(&Registry::default().with::<Hills>(), "hills", &[&path, "rounds=0"])?;
    Ok(spinney::run(&scenario)?.result["heights"].clone())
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
    ];
    for (map, problem) in cases {
        assert_mentions(read(map).unwrap_err().message(), &[problem]);
    }
}
