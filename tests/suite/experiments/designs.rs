//! A sweep's points from a table, and what a reader is shown of them.

use crate::support::{Folder, assert_mentions, saved_forms};

const SWEEP: &str = "sweep ishigami --set design=p.csv --out d";

fn sweep(table: impl AsRef<[u8]>) -> Folder {
    let folder = Folder::example("ishigami");
    folder.write("p.csv", table);
    folder
}

#[test]
fn a_table_is_read_as_its_makers_save_it_and_keeps_its_order() {
    let plain = "x1,seed\n2.5,3\n-0.0001,100000\n2.5,3\n";
    let forms = [
        ("pandas", ",x1,seed\n0,2.5,3.0\n1,-0.0001,100000.0\n2,2.5,3.0\n"),
        ("R", "\"\",\"x1\",\"seed\"\n\"1\",2.5,3\n\"2\",-1e-04,1e+05\n\"3\",2.5,3\n"),
        ("csv2", "\"\";\"x1\";\"seed\"\n\"1\";2,5;3\n\"2\";-1e-04;1e+05\n\"3\";2,500;3\n"),
        ("write.table", "\"x1\" \"seed\"\n\"1\" 2.5 3\n\"2\" -1e-04 1e+05\n\"3\" 2.5 3\n"),
        ("spreadsheet", "x1;seed;;\r\n2,5;3;;\r\n-1,00E-04;100000;;\r\n2,5;3;;\r\n;;;\r\n"),
        (
            "savetxt",
            "# made by hand\n# x1 seed\n2.5e+00 3.0e+00\n-1.0e-04 1.0e+05\n2.5e+00 3.0e+00\n",
        ),
        ("savetxt with commas above", "# x1,seed\n2.5 3\n-0.0001 100000\n2.5 3\n"),
        ("a title", "First try\nx1,seed\n2.5,3\n-0.0001,100000\n2.5,3\n"),
        ("tabs", "param.x1\tseed\n2,5\t3\n-0,0001\t100000\n2,5\t3\n"),
    ];
    let saved = saved_forms(plain).into_iter();
    for (name, bytes) in saved.chain(forms.map(|(name, text)| (name, text.into()))) {
        let folder = sweep(bytes);
        let ran = folder.run(SWEEP);
        assert_eq!(ran.code, Some(0), "{name}: {}", ran.stderr);
        let rows = folder.table("d/results.csv");
        let found = Vec::from_iter(rows.iter().map(|row| [&*row["param.x1"], &*row["param.seed"]]));
        assert_eq!(found, [["2.5", "3"], ["-0.0001", "100000"], ["2.5", "3"]], "{name}");
        assert_eq!(rows[0]["y"], libm::sin(2.5).to_string());
    }
}

#[test]
fn a_table_that_could_be_misread_is_refused_at_its_row() {
    for (table, phrases) in [
        ("x1,x2\n1,2\n3,\n", &["no value for `x2`", "p.csv:3"][..]),
        ("x1,x2\n1,NA\n", &["no value for `x2`"]),
        ("x1,x2\n1,5,2,5\n", &["more cells", "semicolons"]),
        ("x1,x2\n1,5,2\n", &["more cells"]),
        ("x1\n1,500\n", &["between thousands"]),
        ("x1;x2\n1.500;2,5\n", &["between thousands"]),
        ("0.5,1\n1,2\n", &["is a number"]),
        ("x1,x4\n1,2\n", &["no key `x4`"]),
        ("x1,x1\n1,2\n", &["two columns"]),
        ("x1,samples\n1,2\n", &["cannot differ"]),
        ("seed\n1.5\n", &["`seed` cannot be 1.5"]),
        ("x1;seed\n1;1.000\n", &["between thousands"]),
        ("x1\n1\n\"\"\n3\n", &["no values"]),
        ("x1\n", &["no points"]),
    ] {
        sweep(table).run(SWEEP).fails(2, phrases);
    }
    sweep("x1\n1\n").run(&format!("{SWEEP} --set sweep.x1=[1,2]")).fails(2, &["not in both"]);
    let undone = "sweep dice --set sweep.starts=[[3,4],[5,6]] --set starts.1=7 --out d";
    Folder::new().run(undone).fails(2, &["varies `starts`, which would undo"]);
}

#[test]
fn the_path_of_a_design_and_the_paths_in_a_sweep_carry_keys() {
    let folder = sweep("seed\n1.500\n");
    folder.run(&format!("{SWEEP} --set design.decimal=,")).ok();
    assert_eq!(folder.table("d/results.csv")[0]["param.seed"], "1500");

    let folder = Folder::new();
    folder.write("s/a.csv", "name,kind\notter,mammal\nheron,bird\nox,yak\n").write("s/b", "elk");
    let words = |scenario: &str, out: &str| {
        folder.write("s/s.toml", format!("model = 'hangman'\n{scenario}"));
        folder.run(&format!("sweep s/s.toml --out {out}")).ok();
        let rows = folder.table(&format!("{out}/results.csv"));
        Vec::from_iter(rows.iter().map(|row| row["words"].clone())).join(" ")
    };
    let keyed = "{ path = 'a.csv', column = 'name' }";
    assert_eq!(words(&format!("sweep.dictionary = [{keyed}, 'b']"), "list"), "3 1");
    assert_eq!(
        words(&format!("case = [{{ dictionary = {keyed} }}, {{ dictionary = 'b' }}]"), "cases"),
        "3 1"
    );
    let axis =
        "params = { dictionary = 'a.csv', column = 1 }\nsweep.dictionary.header = [true, false]";
    assert_eq!(words(axis, "axis"), "3 4");
    // A bare path in a sweep has the keys that the scenario gives.
    folder.write("s/c.csv", "kind,name\nfish,eel\n");
    let files = format!("params.dictionary = {keyed}\nsweep.dictionary = ['a.csv', 'c.csv']");
    assert_eq!(words(&files, "files"), "3 1");
    folder.write("s/s.toml", "model = 'hangman'\nsweep.dictionary = ['a.csv']");
    folder.run("sweep s/s.toml --out none").fails(1, &["path = \"…\", column = 1, header = true"]);
}

#[test]
fn a_table_is_crossed_with_axes_pinned_by_overrides_and_held_to_by_its_folder() {
    let folder = Folder::new();
    folder.write("s/maps/a.txt", "##").write("s/maps/b.txt", "###");
    folder.write("s/maps/p.csv", "map,rounds\nb.txt,1\na.txt,2\n");
    folder.write("s/s.toml", "model = 'elves'\ndesign = 'maps/p.csv'\nsweep.seed = [5, 6]");
    folder.run("sweep s/s.toml --out d --set rounds=1").ok();
    let rows = folder.table("d/results.csv");
    let found = Vec::from_iter(
        rows.iter().map(|row| ["elves", "param.seed", "rounds"].map(|name| &*row[name])),
    );
    assert_eq!(found, [["3", "5", "1"], ["3", "6", "1"], ["2", "5", "1"], ["2", "6", "1"]]);
    folder.write("s/maps/p.csv", "map,rounds\na.txt,1\nb.txt,2\n");
    folder.run("sweep s/s.toml --out d --set rounds=1").fails(2, &["`design", "not as it was"]);
}

#[test]
fn a_reader_is_shown_what_varies() {
    let folder = sweep("x1,x2\n1,2\n2,1\n3,5\n");
    let shown = folder.run(SWEEP).ok();
    assert!(
        shown.contains(" y") && !shown.contains("finished") && !shown.contains("rounds"),
        "{shown}"
    );
    assert_mentions(&folder.read("d/report.html"), &["y by x1", "y by x2"]);
    folder
        .run("sweep ishigami --out e --set sweep.x1={from=1,to=9} --set sweep.x2={from=1,to=9}")
        .ok();
    let page = folder.read("e/report.html");
    assert_eq!(page.matches("</title></rect>").count(), 81);
    assert!(page.contains("y by x1 and x2") && !page.contains("the first 7"));
}
