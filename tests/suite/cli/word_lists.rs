//! Word lists as people have them.

use crate::support::{Folder, assert_mentions, saved_forms};

const WORDS: &str = "apple\nnan\nword\ngröße\ncafé\ninfinity\n";

/// The secrets that a list gives, and what was said about it.
fn read(content: impl AsRef<[u8]>, flags: &str) -> (String, String) {
    let folder = Folder::new();
    let ran = folder
        .write("list", content)
        .run(&format!("run hangman --set dictionary=list --agents a.csv {flags}"));
    assert_eq!(ran.code, Some(0), "{}", ran.stderr);
    (
        folder
            .read("a.csv")
            .lines()
            .skip(1)
            .map(|row| format!("{}\n", row.split(',').nth(1).unwrap()))
            .collect(),
        ran.stderr,
    )
}

#[test]
fn every_form_gives_the_same_words() {
    let rows = |header: &str, row: fn(&str) -> String| {
        [header.to_owned()].into_iter().chain(WORDS.lines().map(row)).collect::<Vec<_>>().join("\n")
    };
    let forms = [
        (
            "capitals and repeats",
            "Apple\nNAN\n\nword\napple\nGröße\ncafe\u{301}\nCAFÉ\nInfinity".to_owned(),
        ),
        ("Hunspell", rows("6", |word| format!("{word}/MS"))),
        ("Hunspell with fields", rows("6", |word| format!("{word} po:noun"))),
        ("tabs", rows("word\tcount", |word| format!("{word}\t12"))),
        ("commas", rows("rank,lemma,share", |word| format!("1,\"{word}\",1.5e-3"))),
        ("semicolons", rows("Wort;Anteil", |word| format!("{word};0,25"))),
        ("spaces", rows("", |word| format!("   120 {word}"))),
        ("a second column of text", rows("kind,word,count", |word| format!("noun,{word},12"))),
        (
            "quoted thousands",
            rows("count,word", |word| format!("\"{}\",{word}", ["12", "1,200"][word.len() % 2])),
        ),
        (
            "a gap in the first row",
            rows("word,count", |word| format!("{word},12")).replacen("12", "", 1),
        ),
        (
            "NA in the first row",
            rows("word,count", |word| format!("{word},12")).replacen("12", "NA", 1),
        ),
        ("a title with a number", rows("Top 100 words\nword,count", |word| format!("{word},12"))),
        ("two header rows", rows("Details,Values\nword,count", |word| format!("{word},12"))),
        ("an unnamed index", rows(",word", |word| format!("0,{word}"))),
    ];
    let latin1 = ("Latin-1", WORDS.chars().map(|letter| letter as u8).collect());
    for (form, bytes) in forms
        .into_iter()
        .map(|(form, text)| (form, text.into_bytes()))
        .chain(saved_forms(WORDS))
        .chain([latin1])
    {
        assert_eq!(read(bytes, "").0, WORDS, "{form}");
    }
}

#[test]
fn entries_that_are_not_words_are_counted() {
    let (words, notes) = read(
        format!("{WORDS}it's\ncatch 22\nand/or\n{}", "a".repeat(65)),
        "--set alphabet=ABCDEFGHIJKLMNOPQRSTUVWXYZÉ",
    );
    assert_eq!(words, WORDS.replace("größe\n", ""));
    assert_mentions(
        &notes,
        &[
            "skipped 5 entries",
            "3 with something other than letters, such as `it's`",
            "1 with letters outside",
            "1 with more than 64",
        ],
    );
}

#[test]
fn marks_count_as_letters() {
    assert_eq!(read("हिन्दी\nΟΔΟΣ\n", "").0, "हिन्दी\nοδος\n");
}

#[test]
fn a_list_with_nothing_to_play_says_what_it_holds() {
    let run = |content: &[u8], flags: &str| {
        Folder::new()
            .write("list", content)
            .run(&format!("run hangman --set dictionary=list {flags}"))
    };
    run(b"a1\nb2\n", "").fails(2, &["no usable word", "2 entries", "`a1`"]);
    run(b"\n", "").fails(2, &["no usable word", "empty"]);
    run(WORDS.as_bytes(), "--set length=7")
        .fails(2, &["no word of 7 letters", "6 words", "3, 4, 5, 8"]);
    run(&[WORDS.as_bytes(), b"caf\xe9"].concat(), "").fails(2, &["line 7 is in another encoding"]);
    run(WORDS.as_bytes(), "--set alphabet=a-z").fails(2, &["spell every letter out"]);
    run(WORDS.as_bytes(), "--set strategy=presense").fails(2, &["did you mean `presence`?"]);
    run(WORDS.as_bytes(), "--set secrets=['a1']").fails(2, &["`a1`"]);
    run(WORDS.as_bytes(), "--set games=some").fails(2, &["`all`", "whole number"]);
}
