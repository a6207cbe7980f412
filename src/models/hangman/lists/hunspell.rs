//! Hunspell's lists. The `.aff` says of its `.dic` the encoding, the language, and which entries are no words.
//!
//! Affixes are not applied. A stem that needs one is a word all the same if one of its affixes leaves it
//! as it is, as the singular does in `SFX S 0 0 .`.

use std::borrow::Cow;

use encoding_rs::{Encoding, WINDOWS_1252};
use foldhash::HashMap;

use super::{Spelling, WordList, trimmed};
use crate::base::{Error, Notes};
use crate::input::{Text, first_lines, is_number};

/// The keys of the flags that mark an entry as never standing alone.
const FORBIDDING: [&str; 2] = ["FORBIDDENWORD", "ONLYINCOMPOUND"];

/// The keys of the flags that mark an entry, or an affix, as needing an affix.
const NEEDING: [&str; 2] = ["NEEDAFFIX", "PSEUDOROOT"];

pub(super) struct Affixes {
    pub encoding: Option<String>,
    pub language: Option<String>,
    /// How flags are written: `long`, `num`, or else a character each.
    form: String,
    forbidding: Vec<String>,
    needing: Vec<String>,
    /// The sets of flags that numbers stand for, after their count.
    aliases: Vec<String>,
    /// Letters that the list has in place of others, as a ligature for the Dutch `ij`.
    stand_ins: Vec<[String; 2]>,
    /// By flag, the rules that put back what they take off.
    zero_affixes: HashMap<String, Vec<ZeroAffix>>,
}

struct ZeroAffix {
    is_suffix: bool,
    /// What it takes off and puts back.
    letters: String,
    /// Letters, `.` for any, and sets such as `[^sxz]`.
    condition: String,
}

impl ZeroAffix {
    fn fits(&self, stem: &str) -> bool {
        let mut tests = Vec::new();
        let mut rest = self.condition.as_str();
        while let Some(first) = rest.chars().next() {
            let set = rest.strip_prefix('[').and_then(|inner| inner.split_once(']'));
            let (test, after) = set.unwrap_or(rest.split_at(first.len_utf8()));
            tests.push(test);
            rest = after;
        }
        let passes = |(test, letter): (&&str, char)| match test.strip_prefix('^') {
            Some(barred) => !barred.contains(letter),
            None => *test == "." || test.contains(letter),
        };
        tests.len() <= stem.chars().count()
            && match self.is_suffix {
                true => {
                    stem.ends_with(&self.letters)
                        && tests.iter().rev().zip(stem.chars().rev()).all(passes)
                }
                false => {
                    stem.starts_with(&self.letters) && tests.iter().zip(stem.chars()).all(passes)
                }
            }
    }
}

fn lines(text: &str) -> impl Iterator<Item = Vec<&str>> {
    let words =
        |line| str::trim_start_matches(line, '\u{feff}').split_ascii_whitespace().take(5).collect();
    text.split(['\n', '\r']).map(words)
}

fn values<'a>(text: &'a str, key: &'a str) -> impl Iterator<Item = String> {
    let with_key = text.split(['\n', '\r']).filter(move |line| line.contains(key)).flat_map(lines);
    with_key.filter_map(move |words| {
        (words.first() == Some(&key)).then(|| words.get(1).map(|value| value.to_string()))?
    })
}

/// What a line of `OCONV` says. One for an ASCII mark is only about typography.
fn stand_in(words: Vec<&str>) -> Option<[String; 2]> {
    let ["OCONV", stored, shown, ..] = words[..] else { return None };
    (!stored.is_ascii()).then(|| [stored.to_owned(), shown.to_owned()])
}

impl Affixes {
    pub fn read(bytes: &[u8]) -> Self {
        // Two of Hunspell's names are no labels of the WHATWG's.
        let label = |name: String| name.replace("microsoft-", "").replace("TIS620-2533", "tis-620");
        let encoding = values(&WINDOWS_1252.decode(bytes).0, "SET").next().map(label);
        let known = encoding.as_ref().and_then(|label| Encoding::for_label(label.as_bytes()));
        let text = known.unwrap_or(WINDOWS_1252).decode(bytes).0;
        let mut affixes = Self {
            encoding,
            language: values(&text, "LANG").next(),
            form: values(&text, "FLAG").next().unwrap_or_default(),
            forbidding: FORBIDDING.iter().flat_map(|key| values(&text, key)).collect(),
            needing: NEEDING.iter().flat_map(|key| values(&text, key)).collect(),
            aliases: values(&text, "AF").collect(),
            stand_ins: lines(&text).filter_map(stand_in).collect(),
            zero_affixes: HashMap::default(),
        };
        let circumfix = values(&text, "CIRCUMFIX").next();
        lines(&text).for_each(|words| affixes.add_rule(&words, circumfix.as_ref()));
        affixes
    }

    /// Keeps a rule if it is of a zero affix that makes a whole word.
    fn add_rule(&mut self, words: &[&str], circumfix: Option<&String>) {
        let &[side @ ("SFX" | "PFX"), flag, taken, put, ref condition @ ..] = words else { return };
        let (put, flags) = put.split_once('/').unwrap_or((put, ""));
        let is_barred = |name: &str| {
            self.forbidding.iter().chain(&self.needing).chain(circumfix).any(|flag| flag == name)
        };
        if taken == put && !self.flags(flags).any(is_barred) {
            self.zero_affixes.entry(flag.to_owned()).or_default().push(ZeroAffix {
                is_suffix: side == "SFX",
                letters: if put == "0" { "" } else { put }.to_owned(),
                condition: condition.first().unwrap_or(&".").to_string(),
            });
        }
    }

    fn flags<'a>(&'a self, written: &'a str) -> impl Iterator<Item = &'a str> {
        let alias = written.parse().ok().and_then(|alias: usize| self.aliases.get(alias));
        let mut rest = alias.map_or(written, String::as_str);
        std::iter::from_fn(move || {
            let end = match self.form.as_str() {
                "num" => rest.find(','),
                "long" => rest.char_indices().nth(2).map(|(end, _)| end),
                _ => rest.char_indices().nth(1).map(|(end, _)| end),
            };
            let (flag, after) = rest.split_at(end.unwrap_or(rest.len()));
            rest = if self.form == "num" { after.trim_start_matches(',') } else { after };
            (!flag.is_empty()).then_some(flag)
        })
    }

    /// Whether a line of the `.dic` has a flag that keeps it from being a word.
    fn bar(&self, line: &str) -> bool {
        let Some((stem, rest)) = line.split_once('/') else { return false };
        let flags = || self.flags(rest.split_whitespace().next().unwrap_or_default());
        let has = |barring: &[String]| barring.iter().any(|flag| flags().any(|name| name == flag));
        let mut rules = flags().filter_map(|flag| self.zero_affixes.get(flag)).flatten();
        has(&self.forbidding) || (has(&self.needing) && !rules.any(|rule| rule.fits(stem)))
    }
}

fn is_count(line: &str) -> bool {
    line.split('#').next().is_some_and(|start| start.trim().parse::<u64>().is_ok())
}

/// For a list with no `.aff`: whether most lines have flags, or a count comes before lines with no numbers.
pub(super) fn is_hunspell(text: &Text) -> bool {
    let lines = Vec::from_iter(first_lines(text.as_str()));
    let has_flags = |line: &str| {
        line.split_once('/').is_some_and(|(word, _)| !word.contains(['\t', ';', ',', '|', ':']))
    };
    let has_numbers = |line: &str| line.split([' ', '\t', ',', ';']).any(is_number);
    let count = |test: &dyn Fn(&str) -> bool| lines.iter().filter(|line| test(line)).count();
    let is_counted = lines.first().is_some_and(|line| is_count(line));
    let flagged = count(&has_flags);
    2 * flagged > lines.len()
        || (is_counted && (flagged > 0 || 2 * (count(&has_numbers) - 1) < lines.len()))
}

/// Raises a doubt about a list with no `.aff` and no count, if its slashes may part the cells of a table.
pub(super) fn doubt_slashes(text: &Text, notes: &Notes) -> Result<(), Error> {
    let lines = Vec::from_iter(first_lines(text.as_str()));
    let Some(&first) = lines.first().filter(|line| !is_count(line)) else { return Ok(()) };
    let has_text_after = |line: &&&str| {
        let entry = line.split('\t').next().and_then(|entry| entry.split_once('/'));
        entry.is_some_and(|(_, rest)| rest.trim().contains([' ', '"']) && !rest.contains(':'))
    };
    let is_a_header = |line: &&str| {
        let mut cells = line.trim().split('/');
        cells.clone().any(|cell| cell.eq_ignore_ascii_case("word"))
            && cells.clone().count() > 1
            && cells.all(|cell| cell.chars().skip(1).all(char::is_lowercase) && cell.len() > 1)
    };
    let has_a_heading = lines.iter().take(2).any(is_a_header);
    if !has_a_heading && 2 * lines.iter().filter(has_text_after).count() <= lines.len() {
        return Ok(());
    }
    let remedy = text.remedies(&[("for a table", "separator = \"/\", column = 1")]);
    let error = text
        .error_at(first, "these slashes may part the cells of a table, or start Hunspell's flags");
    notes.doubt(
        error
            .help(remedy)
            .more_help("for Hunspell's flags, put the count of entries on the first line"),
    )
}

pub(super) fn entries(text: &Text, affixes: Option<&Affixes>, spelling: &Spelling) -> WordList {
    let count = first_lines(text.as_str()).next().filter(|line| is_count(line));
    let rest = &text.as_str()[count.map_or(0, |line| text.span_of(line).end)..];
    let stand_ins = affixes.iter().flat_map(|affixes| &affixes.stand_ins);
    let rest = stand_ins.fold(Cow::from(rest), |rest, [stored, shown]| {
        if rest.contains(stored) { rest.replace(stored, shown).into() } else { rest }
    });
    WordList::of_lines(&rest, spelling, |line| {
        // A tab starts a comment.
        let is_barred =
            affixes.is_some_and(|affixes| line.starts_with(['\t', '#']) || affixes.bar(line));
        let line = trimmed(line).filter(|_| !is_barred)?;
        let word = line.split(['/', '\t']).next().unwrap_or(line).trim_end();
        // Fields like `po:noun` may follow a space.
        Some(
            word.split_once(' ')
                .filter(|(_, rest)| rest.contains(':'))
                .map_or(word, |(word, _)| word),
        )
    })
}
