//! Help with a real game: the next letter, the chance of each, and the words that are left.

use std::collections::BTreeSet;

use bevy_ecs::prelude::*;
use serde::Serialize;

use super::dictionary::{InPlay, WordId};
use super::knowledge::Candidate;
use super::lists::{JOINERS, LONGEST, Spelling, WordList, Words, is_letter};
use super::rules::next_letter;
use super::{Dictionary, Game, Guess, Hangman, Knowledge, Letter, Strategies};
use crate::base::{Error, Notes};
use crate::engine::{Fields, Plan, View};

const BLANKS: [char; 5] = ['_', '?', '.', '-', '*'];

/// The words that the text lists.
const MOST_WORDS: usize = 60;

#[derive(Resource, Clone, Default, Serialize)]
struct Advice {
    next_letter: Option<char>,
    /// The likeliest first.
    hit_chance: Fields,
    candidates: usize,
    words_left: Vec<String>,
}

/// A pattern's words, without their spaces and commas. Where each position is set apart, as in
/// `_ o _ / _ o _`, a slash or a wider gap parts the words.
fn words_of(pattern: &str) -> Vec<String> {
    let pattern = pattern.replace(", ", ",");
    let pieces = |text| str::split(text, [' ', '\t', ',', '/']).filter(|piece| !piece.is_empty());
    let is_set_apart = pieces(&pattern).all(|piece| piece.chars().count() == 1);
    let parted = if is_set_apart { pattern.replace("  ", "/") } else { pattern.replace(' ', "/") };
    let words = parted.split('/').map(|word| {
        word.replace(|character: char| character.is_whitespace() || character == ',', "")
    });
    words.filter(|word| !word.is_empty()).collect()
}

/// What shows at each position of a pattern.
fn positions(pattern: &str, spelling: &Spelling, notes: &Notes) -> Vec<Option<char>> {
    let words = words_of(&spelling.fold(pattern));
    let has_hyphen = pattern.contains('-')
        && pattern.contains(|character| character != '-' && BLANKS.contains(&character));
    if !spelling.has_phrases && (words.len() > 1 || has_hyphen) {
        notes.add("warning: `pattern` is read as one word, with `-` as a blank; for spaces and hyphens, set `phrases = true`");
    }
    let is_blank =
        |character| BLANKS.contains(&character) && !(spelling.has_phrases && character == '-');
    words
        .join(if spelling.has_phrases { " " } else { "" })
        .chars()
        .map(|character| (!is_blank(character)).then_some(character))
        .collect()
}

/// What shows at each position, and the letters that have missed.
fn read(
    params: &Hangman,
    spelling: &Spelling,
    notes: &Notes,
) -> Result<(Vec<Option<char>>, Vec<char>), Error> {
    let refuse = |name, problem: String, help: &str| Err(Error::param(name, problem).help(help));
    let Some(pattern) = &params.pattern else {
        return refuse(
            "missed",
            "`missed` belongs to a real game".into(),
            "set its `pattern` too, such as `_a__a_`",
        );
    };
    let shown = positions(pattern, spelling, notes);
    let missed = spelling.fold(params.missed.as_deref().unwrap_or_default());
    let missed: Vec<char> = missed
        .chars()
        .filter(|&character| !character.is_whitespace() && character != ',')
        .collect();
    let may_show = |character: &&char| {
        is_letter(**character) || (params.phrases && JOINERS.contains(character))
    };
    if let Some(stray) = shown.iter().flatten().find(|character| !may_show(character)) {
        refuse(
            "pattern",
            format!("`{stray}` in `pattern` is not a letter"),
            "write `_` for each letter that does not show, and set `phrases = true` for apostrophes",
        )
    } else if let Some(stray) = missed.iter().find(|&&character| !is_letter(character)) {
        refuse(
            "missed",
            format!("`{stray}` in `missed` is not a letter"),
            "spell the letters out, as in `eo`",
        )
    } else if !shown.contains(&None) || shown.len() > LONGEST {
        refuse(
            "pattern",
            "`pattern` needs a blank, and at most 64 positions".into(),
            "write one like `_a__a_`",
        )
    } else if let Some(both) = missed.iter().find(|&&character| shown.contains(&Some(character))) {
        let problem =
            format!("the game contradicts itself: `{both}` shows in `pattern`, but has missed");
        refuse("missed", problem, "take it out of one of them")
    } else if params.length.is_some_and(|length| usize::from(length) != shown.len()) {
        let problem =
            format!("the game contradicts itself: `pattern` has {} positions", shown.len());
        refuse("length", problem, "leave `length` out")
    } else if params.lives.is_some_and(|lives| BTreeSet::from_iter(&missed).len() >= lives.into()) {
        refuse(
            "lives",
            "the game is lost already: `missed` uses up all its `lives`".into(),
            "leave `lives` out",
        )
    } else {
        Ok((shown, missed))
    }
}

/// Loads the dictionary with no game to play, and works the advice out during set-up.
pub(super) fn add(
    params: &Hangman,
    spelling: &Spelling,
    known: WordList,
    plan: &mut Plan,
) -> Result<(), Error> {
    let (shown, missed) = read(params, spelling, plan.notes())?;
    // A game needs a secret. Strategies see only what shows of it, so any letter can fill a blank.
    let filler = known
        .iter()
        .flat_map(str::chars)
        .find(|&character| is_letter(character))
        .unwrap_or_default();
    let mut stand_in = Words::default();
    let secret = known.len() as WordId;
    stand_in.push(&shown.iter().map(|character| character.unwrap_or(filler)).collect::<String>());
    let mut dictionary = Dictionary::new(known, stand_in)?;

    let mut game = Game::new(secret, &dictionary);
    let mut guesses = Vec::new();
    for letter in dictionary.letters() {
        let character = dictionary.character(letter);
        let positions = shown
            .iter()
            .rev()
            .fold(0, |bits, &seen| bits << 1 | u64::from(seen == Some(character)));
        if dictionary.is_joiner(letter) {
            guesses.push((letter, positions));
        } else if positions != 0 || missed.contains(&character) {
            game.reveal(Guess { letter: Some(letter), positions });
            guesses.push((letter, positions));
        }
    }
    let fits = |id: &WordId| {
        let word = dictionary.word(*id);
        word.letters().len() == shown.len()
            && guesses.iter().all(|&(letter, positions)| word.positions(letter) == positions)
    };
    let fitting: Vec<WordId> = (0..secret).filter(fits).collect();
    if dictionary.by_frequency.iter().all(|letter| game.guessed().contains(letter)) {
        return Err(Error::param(
            "pattern",
            "every letter has been guessed, so none can fill a blank",
        )
        .help("check `pattern` and `missed`"));
    }
    let caveat = match params.strategy.as_str() {
        "frequency" => Some(
            "`frequency` counts repeats within a word; `presence` guesses the likeliest letter",
        ),
        "ngram" if !fitting.is_empty() => Some(
            "`ngram` takes the secret to be none of the words left; `presence` takes it to be one",
        ),
        _ => None,
    };
    if let Some(caveat) = caveat {
        plan.notes().add(caveat);
    }
    let words: Vec<Candidate> =
        fitting.iter().map(|&id| Candidate::new(id, false, &dictionary)).collect();
    dictionary.in_play = InPlay::Only(fitting);

    plan.insert(dictionary).insert(Advice::default()).unsaved::<Advice>();
    plan.setup(
        move |mut advice: ResMut<Advice>,
              strategies: Res<Strategies>,
              dictionary: Res<Dictionary>|
              -> Result {
            *advice = advise(&strategies, Knowledge::new(&dictionary, &game, &words))?;
            Ok(())
        },
    );
    plan.results(|advice: Res<Advice>| advice.clone()).show_first(views);
    Ok(())
}

fn advise(strategies: &Strategies, knowledge: Knowledge) -> Result<Advice, Error> {
    let strategy = strategies.chosen()?;
    let dictionary = knowledge.dictionary();
    let words = knowledge.candidates();
    let share = |letter| {
        words.clone().filter(|word| word.positions(letter) != 0).count() as f64 / words.len() as f64
    };
    let open = dictionary.letters().filter(|letter| knowledge.is_open(*letter));
    let by_candidates =
        || (words.len() > 0).then(|| open.map(|letter| (letter, share(letter))).collect());
    let mut chances: Vec<(Letter, f64)> = strategy.chances(knowledge).or_else(by_candidates).ok_or_else(|| {
        Error::param("pattern", "no word in the dictionary fits this game")
            .help("check `pattern` and `missed`, try a larger `dictionary`, or let `strategy = \"ngram\"` guess")
    })?;
    chances.sort_by(|one, other| other.1.total_cmp(&one.1).then(other.0.cmp(&one.0)));
    Ok(Advice {
        next_letter: next_letter(strategy, knowledge).map(|letter| dictionary.character(letter)),
        hit_chance: chances
            .into_iter()
            .map(|(letter, chance)| (dictionary.spell([letter]), chance.into()))
            .collect(),
        candidates: words.len(),
        words_left: words.map(|word| dictionary.write(word)).collect(),
    })
}

fn views(advice: Res<Advice>) -> Vec<View> {
    let chances =
        advice.hit_chance.iter().filter_map(|(letter, chance)| Some((letter, chance.as_f64()?)));
    let rows = (chances.filter(|&(_, chance)| chance > 0.0))
        .map(|(letter, chance)| vec![letter.clone(), format!("{:.1}%", 100.0 * chance)]);
    let lines = advice.words_left[..advice.candidates.min(MOST_WORDS)]
        .chunks(6)
        .map(|words| words.join(if words.concat().contains(' ') { ", " } else { " " }));
    let words = match advice.candidates {
        0 => "No word in the dictionary fits this game.".to_owned(),
        1..=MOST_WORDS => format!("Words left:\n{}", lines.collect::<Vec<_>>().join("\n")),
        all => format!(
            "The first {MOST_WORDS} of {all} words left:\n{}",
            lines.collect::<Vec<_>>().join("\n")
        ),
    };
    let guess = advice.next_letter.map(|letter| View::Text(format!("Guess `{letter}` next.")));
    guess
        .into_iter()
        .chain([View::table("", &["letter", "hits"], rows), View::Text(words)])
        .collect()
}
