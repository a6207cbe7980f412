//! Loads the dictionary, and starts a game for each secret.

use bevy_ecs::prelude::*;
use foldhash::HashMap;

use super::dictionary::{InPlay, WordId};
use super::lists::{ListText, Spelling, WordList, Words, is_letter};
use super::{Candidates, Cursor, Dictionary, Game, Games, Guess, Hangman, Secrets, advice};
use crate::base::{Error, has_room_for};
use crate::engine::{Chance, Plan, View, fail, spawn_agents};
use crate::input::Text;

/// The a–z words of Debian's wamerican-small. Its notice is in `english-COPYRIGHT`.
const ENGLISH: &str = include_str!("english.txt");

pub(super) fn add(params: &Hangman, plan: &mut Plan) -> Result<(), Error> {
    let read = |name, path| ListText::read(plan, name, path, params);
    let source = match &params.dictionary {
        Some(path) => read("dictionary", path)?,
        None => ListText::of(Text::new("the built-in dictionary", ENGLISH)),
    };
    let spelling = spelling(params, &source, plan)?;
    let text = &source.text;
    let known = source.words(&spelling, plan.notes())?;
    if let Some(skipped) = known.describe_skipped() {
        plan.show(move || vec![View::Text(format!("The dictionary's reader {skipped}."))])
            .stateless();
    }
    if params.pattern.is_some() || params.missed.is_some() {
        return advice::add(params, &spelling, known, plan);
    }
    let origin = if params.secrets.is_some() { "secrets" } else { text.origin() };
    let (mut secrets, outsiders) = match &params.secrets {
        None => ((0..known.len() as WordId).collect(), Words::default()),
        Some(secrets) => identify(&read_secrets(secrets, params, &spelling, plan)?, &known),
    };
    let mut dictionary = Dictionary::new(known, outsiders)?;
    if let Some(length) = params.length {
        keep_length(&mut secrets, length.into(), &dictionary, origin)?;
    }

    if params.secrets.is_some() || params.length.is_some() {
        let lengths = secrets.iter().map(|&id| dictionary.word(id).letters().len());
        dictionary.in_play = InPlay::Lengths(lengths.fold(0, |all, length| all | 1 << length));
    }

    let games = params.games;
    plan.insert(dictionary)
        .unsaved::<Dictionary>()
        .setup(move |world: &mut World| {
            let drawn: Vec<WordId>;
            let secrets = match games {
                Games::All(_) => &secrets,
                Games::Drawn(count) => {
                    if !has_room_for(u64::from(count) * size_of::<WordId>() as u64) {
                        fail(Error::run(format!("{count} games do not fit in the memory at hand")));
                    }
                    let mut draws = world.resource::<Chance>().shared("secrets");
                    drawn = (0..count).map(|_| secrets[draws.below(secrets.len())]).collect();
                    &drawn
                }
            };
            world.resource_scope(|world, dictionary: Mut<Dictionary>| {
                let game = |&secret| {
                    (
                        Game::new(secret, &dictionary),
                        Guess::default(),
                        Candidates::default(),
                        Cursor::default(),
                    )
                };
                spawn_agents(world, secrets.iter().map(game));
            });
        })
        .stateless();
    Ok(())
}

fn spelling(params: &Hangman, source: &ListText, plan: &Plan) -> Result<Spelling, Error> {
    let mut spelling = Spelling { has_phrases: params.phrases, ..Spelling::default() };
    match (&params.language, source.language(), source.text.as_str()) {
        (Some(code), ..) => spelling.set_language(code)?,
        (_, Some(code), _) => _ = spelling.set_language(code),
        (.., text)
            if text.contains('I')
                && !text.is_ascii()
                && (text.contains('İ') || text.contains('ı')) =>
        {
            plan.notes().add(format!(
                "{}: I is read as the capital of i; for Turkish, set `language = \"tr\"`",
                source.text.origin()
            ));
        }
        _ => {}
    }
    spelling.alphabet =
        params.alphabet.as_deref().map(|spelled| read_alphabet(spelled, &spelling)).transpose()?;
    Ok(spelling)
}

fn read_alphabet(spelled: &str, spelling: &Spelling) -> Result<Vec<char>, Error> {
    let mut letters: Vec<char> = spelling
        .fold(spelled)
        .chars()
        .filter(|letter| !letter.is_whitespace() && *letter != ',')
        .collect();
    let problem = match letters.iter().find(|&&letter| !is_letter(letter)) {
        Some(stray) => format!("`{stray}` in `alphabet` is not a letter"),
        None if letters.is_empty() => "`alphabet` is empty".to_owned(),
        None => {
            // Where the sigmas are kept apart, a word's last letter may be the other one.
            if letters.contains(&'σ') {
                letters.push('ς');
            }
            letters.sort_unstable();
            return Ok(letters);
        }
    };
    Err(Error::param("alphabet", problem)
        .help("spell every letter out, as in \"abcdefghijklmnopqrstuvwxyz\""))
}

fn read_secrets(
    secrets: &Secrets,
    params: &Hangman,
    spelling: &Spelling,
    plan: &Plan,
) -> Result<WordList, Error> {
    let listed = match secrets {
        Secrets::File(path) => {
            plan.read_bytes("secrets", path).map_err(|error| {
                error.help("name a file, or list the words: [\"one\", \"two\"]")
            })?;
            let source = ListText::read(plan, "secrets", path, params)?;
            return source.words(spelling, plan.notes());
        }
        Secrets::Listed(listed) => listed,
    };
    let mut words = Words::default();
    for (index, secret) in listed.iter().enumerate() {
        words.push(&spelling.clean(secret.trim()).map_err(|flaw| {
            Error::param(
                &format!("secrets.{index}"),
                format!("the secret `{secret}` has {}", flaw.describe()),
            )
        })?);
    }
    Ok(words.into())
}

/// Each secret's id, and the secrets that the dictionary lacks in the order of theirs.
fn identify(secrets: &WordList, known: &WordList) -> (Vec<WordId>, Words) {
    let mut ids: HashMap<&str, Option<WordId>> =
        secrets.iter().map(|secret| (secret, None)).collect();
    for (word, id) in known.iter().zip(0..) {
        ids.entry(word).and_modify(|found| *found = Some(id));
    }
    let mut outsiders = Words::default();
    let known = known.len();
    let ids = secrets.iter().map(|secret| {
        *ids.entry(secret).or_default().get_or_insert_with(|| {
            outsiders.push(secret);
            (known + outsiders.len() - 1) as WordId
        })
    });
    (ids.collect(), outsiders)
}

fn keep_length(
    secrets: &mut Vec<WordId>,
    length: usize,
    dictionary: &Dictionary,
    origin: &str,
) -> Result<(), Error> {
    let length_of = |&id: &WordId| dictionary.word(id).letters().len();
    if secrets.iter().all(|id| length_of(id) != length) {
        let lengths: std::collections::BTreeSet<usize> = secrets.iter().map(length_of).collect();
        let lengths: Vec<String> = lengths.iter().map(usize::to_string).collect();
        return Err(Error::param("length", format!("`{origin}` has no word of {length} letters"))
            .help(format!(
                "its {} words have these lengths: {}",
                secrets.len(),
                lengths.join(", ")
            )));
    }
    secrets.retain(|id| length_of(id) == length);
    Ok(())
}
