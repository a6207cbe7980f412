//! Word lists as people have them.

use crate::support::{Folder, assert_mentions, copy_of, saved_forms};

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
        ("a heading", rows("Word", str::to_owned)),
        ("no numbers", rows("kind|WORD", |word| format!("noun|{word}"))),
        ("quoted hints", rows("hint,word", |word| format!("\"a, \"\"b\"\"\nc/d\",{word}"))),
        ("stray quotes", rows("word\tsign", |word| format!("{word}\t\""))),
        ("definitions", rows("", |word| format!("{word}: a thing, or two"))),
        ("dashes", rows("", |word| format!("{word} - a thing"))),
        ("one line", WORDS.replace('\n', ", ")),
        ("a JSON list", format!("{:?}", Vec::from_iter(WORDS.lines()))),
        (
            "JSON under a key",
            format!("{{\"about\": 1, \"words\": {:?}}}", Vec::from_iter(WORDS.lines())),
        ),
        (
            "JSON keys",
            rows("{", |word| format!("\"{word}\": 1,")).trim_end_matches(',').to_owned() + "}",
        ),
        ("JSON Lines", rows("", |word| format!("{{\"id\": 1, \"Word\": \"{word}\"}}"))),
        ("an unnamed index", rows(",word", |word| format!("0,{word}"))),
    ];
    for (form, bytes) in
        forms.into_iter().map(|(form, text)| (form, text.into_bytes())).chain(saved_forms(WORDS))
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
            "2 with something other than letters, such as `catch 22`",
            "`phrases = true` allows, such as `it's`",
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
    run(&[WORDS.as_bytes(), b"caf\xe9"].concat(), "").fails(2, &["list:7", "is not UTF-8"]);
    run(WORDS.as_bytes(), "--set alphabet=a-z").fails(2, &["spell every letter out"]);
    run(WORDS.as_bytes(), "--set strategy=presense").fails(2, &["did you mean `presence`?"]);
    run(WORDS.as_bytes(), "--set secrets=['a1']").fails(2, &["`a1`"]);
    run(WORDS.as_bytes(), "--set games=some").fails(2, &["`all`", "whole number"]);
}

#[test]
fn lists_that_were_once_misread_give_their_words() {
    let (folder, five) = (copy_of("cases"), "otter badger heron newt stoat");
    for (file, flags, words, note) in [
        ("csv-with-links.csv", "", "otter heron newt", "`ought to`"),
        ("csv-word-first-slash.csv", "", "otter heron newt", ""),
        ("csv-id-word-hint.csv", "", "bark heron otter", ""),
        ("csv-id-word-hint.csv", "--set column=HINT", "wader swimmer", ""),
        ("csv-no-numbers.csv", "", "otter heron newt", ""),
        ("csv-no-numbers.csv", "--set column=2", "mammal bird amphibian", ""),
        ("csv-one-column-header.csv", "", "otter heron newt", "skipped the header"),
        ("zero-affix.dic", "", "maison chat et", ""),
        ("latin2.txt", "--set dictionary.encoding=latin2", "żaba łąka mąka kot pies świat", ""),
        ("space-definitions.txt", "--set column=1", "ash elm oak yew", ""),
        ("json-nested.json", "--set column=verbs.now", "hop dig", ""),
        ("json-nested.json", "--set dictionary.column=then", "hopped dug", ""),
        ("json-array.json", "", five, ""),
        ("one-line-spaces.txt", "", five, ""),
        ("tab-definitions.txt", "", "otter badger heron", ""),
        ("polish-iso8859-2.dic", "", "żaba łąka kot ręka świeca", ""),
        ("russian-cp1251.txt", "--set encoding=cp1251", "кошка чайник дом река", ""),
        ("turkish-capitals.txt", "--set language=tr", "inek ışık", ""),
        ("turkish-capitals.txt", "", "inek işık ışık", "`language = \"tr\"`"),
        ("greek-final-sigma.txt", "", "σεισμος κοσμος φωτια", ""),
        ("hyphen.txt", "--set phrases=true", "yo-yo yahoo yucky", ""),
    ] {
        let ran = folder
            .run(&format!("run hangman --set dictionary=words-{file} --agents a.csv {flags}"));
        assert_mentions(&ran.stderr, &[note]);
        ran.ok();
        assert_eq!(
            Vec::from_iter(folder.table("a.csv").iter().map(|row| &*row["secret"])).join(" "),
            words
        );
    }
    let run = |flags: &str| folder.run(&format!("run hangman --json --set dictionary={flags}"));
    let left = |flags| run(flags).json()["result"]["words_left"].to_string();
    assert_eq!(left("words-greek-final-sigma.txt --set pattern=Σ__Σ__Σ"), r#"["σεισμος"]"#);
    assert_eq!(left("words-hyphen.txt --set pattern=__-__ --set phrases=true"), r#"["yo-yo"]"#);
    assert_mentions(&run("words-hyphen.txt --set pattern=__-__").stderr, &["read as one word"]);
    run("words-russian-cp1251.txt").fails(2, &["encoding = "]);
    run("words-latin2.txt").fails(2, &["words-latin2.txt:1", "encoding = "]);
    run("words-only-header.csv").fails(2, &["a header with no rows"]);
    run("words-total-row.csv").fails(2, &["looks like a total", ":4"]);
    run("words-csv-total-row.csv").fails(2, &["looks like a total"]);
    run("words-json-nested.json").fails(2, &["`column`", "`verbs`"]);
    run("words-hyphen.txt --set encoding=klingon").fails(2, &["no encoding `klingon`"]);
    run("words-hyphen.txt --set language=turkish").fails(2, &["`tr`"]);
    run("words-csv-no-numbers.csv --set column=name").fails(2, &["`word` or `category`"]);
    folder
        .write("t", "otter,mammal\nheron,bird\n")
        .write("j", r#"{"about": "", "birds": ["heron"]}"#);
    run("t").fails(2, &["`column`"]);
    run("j").fails(2, &["`column`", "`birds`"]);
    assert_eq!(run("j --set column=birds").json()["result"]["words"], 1);
}

#[test]
fn hunspell_s_flags_leave_out_what_is_no_word() {
    for (affixes, list) in [
        (
            "FORBIDDENWORD d\nNEEDAFFIX h\nONLYINCOMPOUND o",
            "5\n\ta remark\ngood/AB\nbad/Ad\nstem/h\npart/oA\nfine\n",
        ),
        ("FLAG long\nFORBIDDENWORD Fw", "3\ngood/aFwb\nbad/abFw\nfine\n"),
        (
            "NEEDAFFIX h\nSFX A Y 2\nSFX A d d [^a]d\nSFX A 0 s .\nPFX B Y 1\nPFX B 0 0/h .",
            "4\ngood/Ah\nbad/Ah\nstem/Bh\nfine\n",
        ),
        ("SET UTF-8\nOCONV 1\nOCONV ﬁ fi", "2\ngood\nﬁne\n"),
        ("FLAG num\nNEEDAFFIX 12", "3\ngood/1,2,112\nbad/3,12\nfine\n"),
        ("AF 2\nAF AB\nAF Ad\nFORBIDDENWORD d", "3\ngood/1\nbad/2\tpo:noun\nfine\n"),
    ] {
        let folder = Folder::new();
        folder
            .write("x.aff", affixes)
            .write("x.dic", list)
            .run("run hangman --set dictionary=x.dic --agents a.csv")
            .ok();
        assert_eq!(
            Vec::from_iter(folder.table("a.csv").iter().map(|row| &*row["secret"])),
            ["good", "fine"]
        );
    }
}

#[test]
fn a_phrase_shows_its_joiners_and_nobody_guesses_them() {
    let folder = Folder::new();
    folder.write("list", "hot dog\nhot  pot\nbottom\nyo-yo\nyahoo\nit’s hot\nhe-man\nco-op\n");
    for strategy in ["frequency", "presence", "optimal", "ngram"] {
        let run = format!(
            "run hangman --set dictionary=list --set phrases=true --set strategy={strategy}"
        );
        folder.run(&format!("{run} --agents a.csv")).ok();
        folder.run(&format!("{run} --agents b.csv --no-shortcuts")).ok();
        let games = folder.table("a.csv");
        assert!(games.len() == 8 && games == folder.table("b.csv"));
        assert!(
            games
                .iter()
                .all(|game| game["won"] == "true"
                    && game["guessed"].chars().all(char::is_alphabetic))
        );
        // Only one entry has this shape.
        assert!(
            strategy == "ngram"
                || (&*games[5]["secret"], &*games[5]["misses"]) == ("it's hot", "0")
        );
    }
    for pattern in ["_o_ _o_", "_ o _ / _ o _", "_ o _   _ o _"] {
        let ask = |flags: &str| {
            let mut command =
                folder.command(&format!("run hangman --set dictionary=list {flags} --set"));
            crate::support::Ran::from(command.arg(format!("pattern={pattern}")).output().unwrap())
        };
        assert_mentions(&ask("").stderr, &["`phrases = true`"]);
        let text = ask("--set phrases=true").ok();
        assert!(text.find("hot dog, hot pot").unwrap() < text.find("games").unwrap(), "{text}");
    }
}

#[test]
fn a_column_is_the_same_in_every_row() {
    for (content, flags, note) in [
        ("\"pos\"\t\"word\"\n\"1\"\t\"noun\"\t\"apple\"\n\"2\"\t\"noun\"\t\"pear\"\n", "", ""),
        (
            "\"word\" \"hint\"\n\"1\" \"x\" \"apple\"\n\"2\" \"y\" \"pear\"\n",
            "--set column=hint",
            "",
        ),
        ("apple,\npear,3\n", "--set column=1", ""),
        ("word,hint\napple,\"a fruit\nred\nround\"\npear,\"a fruit\ngreen\nlong\"\n", "", ""),
        (",name\n0,apple\n1,pear\n", "--set column=2", "skipped the header"),
        ("\"word\" \"n\"\n\"1\" \"apple\" 0\n\"2\" \"pear\" 1\n", "", ""),
        ("apple 9,000\npear\u{a0}8,000\n", "", ""),
        (".,9\n\",6\napple,5\n\",2\npear,1\n", "", ""),
        ("apple\t/apl/\npear\t/per/\n", "", ""),
        (r#"{"0": "apple", "1": "pear"}"#, "", ""),
        ("apple\nhot dog\npear\n", "--set column=1", ""),
        ("apple 3\nhot dog NA\npear 2\n", "", ""),
        ("apple,fruit\npear,fruit\n", "--set column=1", ""),
        ("1,apple,noun,12\n2,pear,noun,9\n", "", ""),
        ("apple\npear\n", "--set column=wrd", "no such `column`"),
        (r#"{"a":[{"id":1,"mot":"apple"}],"b":[{"id":2,"mot":"pear"}]}"#, "--set column=mot", ""),
        (r#"{"1":{"Word":"apple"},"2":{"Word":"pear"}}"#, "", ""),
        (r#"{"1":{"mot":"apple","n":"x"},"2":{"mot":"pear","n":"y"}}"#, "--set column=mot", ""),
        (
            r#"{"a":[{"n":"x","mots":["apple"]},{"n":"y","mots":["pear"]}]}"#,
            "--set column=mots",
            "",
        ),
        (r#"{"words":{"apple":1,"pear":2}}"#, "--set column=words", ""),
        (r#"[["word","n"],["apple",1],["pear",2]]"#, "--set column=1", ""),
        (r#"[{"a":"apple","b":"x"},{"b":"y","a":"pear"}]"#, "--set column=1", ""),
        (r#"{"term":{"0":"apple","1":"pear"},"b":{"0":"x","1":"y"}}"#, "--set column=term", ""),
    ] {
        let (words, notes) = read(content, flags);
        assert_eq!(words, "apple\npear\n", "{content}");
        assert_mentions(&notes, &[note]);
    }
    assert_eq!(read("word,count\napple,30\ntotal,2\n", "").0, "apple\ntotal\n");
    let phrases = read("hot dog\nice cream\n", "--set phrases=true --set column=2").0;
    assert_eq!(phrases, "hot dog\nice cream\n");
}

#[test]
fn a_list_with_two_readings_is_refused_with_the_keys_that_settle_it() {
    for (content, keys, words) in [
        ("Words\napple\n", "header = true", "apple\n"),
        ("Fruit,Short hint\nfig,a soft fruit\nyew,no fruit\n", "header = true", "fig\nyew\n"),
        ("\"x\"\n\"fig\"\n", "header = true", "fig\n"),
        ("word,2019\napple,1\n", "header = false", "word\napple\n"),
        ("animal,kind\notter,mammal\n", "column = 1, header = true", "otter\n"),
        ("1\tcat\tchat\n2\tdog\tchien\n", "column = 2", "cat\ndog\n"),
        (r#"{"easy": ["cat"], "hard": ["yew"]}"#, "column = \"*\"", "cat\nyew\n"),
        (r#"{"big": ["large"], "wee": ["tiny"]}"#, "column = \"keys\"", "big\nwee\n"),
        (r#"{"big": [{"is": "large"}], "wee": []}"#, "column = \"keys\"", "big\nwee\n"),
        (r#"{"easy": ["a cat", "cat"], "hard": []}"#, "column = \"easy\"", "cat\n"),
        (
            r#"{"easy": {"cat": "a pet"}, "hard": {"yew": "a tree"}}"#,
            "column = \"*\"",
            "cat\nyew\n",
        ),
        ("word/hint\ncat/pet\n", "separator = \"/\", column = 1", "cat\n"),
        ("cat/a pet\nyew/a tree\n", "separator = \"/\", column = 1", "cat\nyew\n"),
    ] {
        let refused = Folder::new().write("list", content).run("run hangman --set dictionary=list");
        refused.fails(2, &[&format!("`dictionary = {{ path = \"list\", {keys} }}`")]);
        let flags = format!("--set dictionary={{path='list',{}}}", keys.replace(' ', ""));
        assert_eq!(read(content, &flags).0, words, "{keys}");
    }
}

#[test]
fn categories_and_headings_are_not_taken_for_words() {
    for (content, problem) in [
        (r#"{"pets":[{"mot":"cat"}],"trees":[{"mot":"yew"}]}"#, "may be its keys"),
        (r#"{"pets":[["cat",1]],"trees":[["yew",2]]}"#, "may be its keys"),
        (r#"{"first":{"word":"cat"},"second":{"word":"yew"}}"#, "may be its keys"),
        ("version,1\nword,hint\ncat,a pet\nyew,a tree\nfig,a fruit\n", "rows above it"),
        (r#"{"word":{"1":"cat","2":"yew"},"count":{"1":5,"2":3}}"#, "column = \"word\""),
        (r#"{"name":"My list","words":{"cat":5,"yew":2}}"#, "column = \"words\""),
        (r#"{"films":["Star Wars"],"cities":["New York"]}"#, "may be its keys"),
        ("Animals,2020\nword,freq\ncat,1\ndog,2\n", "rows above it"),
        ("hint/word\nfruit/apple\npet/cat\n", "these slashes"),
        ("0,1,2\ncat,yew,fig\n", "if every cell is a word"),
    ] {
        Folder::new()
            .write("list", content)
            .run("run hangman --set dictionary=list")
            .fails(2, &[problem]);
    }
    assert_eq!(read("sword/SM\nword/SM\nworld/M\n", "").0, "sword\nword\nworld\n");
}

#[test]
fn no_encoding_is_guessed() {
    let latin1 = Vec::from_iter(WORDS.chars().map(|letter| letter as u8));
    let bare_utf16 = Vec::from_iter(WORDS.encode_utf16().flat_map(u16::to_le_bytes));
    for (bytes, label, line) in [(latin1, "latin1", "list:4"), (bare_utf16, "utf-16le", "list:1")] {
        let refused = Folder::new().write("list", &bytes).run("run hangman --set dictionary=list");
        refused.fails(2, &[line, &format!("encoding = \"{label}\"")]);
        assert_eq!(read(&bytes, &format!("--set dictionary.encoding={label}")).0, WORDS);
    }
}
