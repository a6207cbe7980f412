//! Ways to choose a letter, and the list that finds them by name.

mod frequency;
mod ngram;
mod optimal;
mod presence;

use std::any::Any;

use bevy_ecs::prelude::*;

use super::{Dictionary, Hangman, Knowledge, Letter};
use crate::base::{Error, did_you_mean};
use crate::engine::{Fields, Plan};

/// Which candidates are kept after a hit. After a miss, those with the letter are dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pruning {
    /// Those that have the letter at exactly the positions revealed.
    Exact,
    /// Those that have it at every position revealed, and perhaps elsewhere too.
    AtLeast,
}

/// A way to choose a letter.
///
/// ```
/// use spinney::models::hangman::{Knowledge, Letter, Strategies, Strategy};
///
/// struct Rarest;
///
/// impl Strategy for Rarest {
///     fn choose(&self, knowledge: Knowledge) -> Option<Letter> {
///         knowledge.best_letter(|_, words, _| u32::MAX - words)
///     }
/// }
///
/// let registry = spinney::models::builtin().extend("hangman", |plan| {
///     plan.edit(|strategies: &mut Strategies| strategies.add("rarest", |_| Ok(Rarest)));
/// });
/// # spinney::run(&spinney::Scenario::open(&registry, "hangman", &["strategy=rarest", "games=1"])?)?;
/// # Ok::<(), spinney::Error>(())
/// ```
pub trait Strategy: Any + Send + Sync {
    /// The next guess. With `None` the player guesses by frequency in the whole dictionary.
    ///
    /// It must depend on `knowledge` alone, since games with one history share one answer.
    fn choose(&self, knowledge: Knowledge) -> Option<Letter>;

    /// Which candidates to keep after a hit.
    fn pruning(&self) -> Pruning {
        Pruning::Exact
    }

    /// How likely each unguessed letter is to hit, for help with a real game. With `None` it is
    /// the share of the candidates that have it.
    fn chances(&self, _knowledge: Knowledge) -> Option<Vec<(Letter, f64)>> {
        None
    }

    /// Fields to add to the result.
    fn results(&self) -> Fields {
        Fields::new()
    }
}

type Factory = Box<dyn Fn(&Dictionary) -> Result<Box<dyn Strategy>, Error> + Send + Sync>;

/// The strategies that the `strategy` parameter may name. Add to it with [`Plan::edit`].
#[derive(Resource)]
pub struct Strategies {
    known: Vec<(String, Factory)>,
    wanted: String,
    chosen: Option<Box<dyn Strategy>>,
}

impl Strategies {
    /// Adds a strategy, or replaces one of the same name. `make` is called only if it is chosen.
    pub fn add<S: Strategy>(
        &mut self,
        name: &str,
        make: impl Fn(&Dictionary) -> Result<S, Error> + Send + Sync + 'static,
    ) {
        self.known.retain(|(known, _)| known != name);
        self.known
            .push((name.to_owned(), Box::new(move |dictionary| Ok(Box::new(make(dictionary)?)))));
    }

    pub(super) fn chosen(&self) -> Result<&dyn Strategy, Error> {
        self.chosen.as_deref().ok_or_else(|| Error::run("the strategy is not chosen until set-up"))
    }
}

pub(super) fn add(params: &Hangman, plan: &mut Plan) {
    let mut strategies =
        Strategies { known: Vec::new(), wanted: params.strategy.clone(), chosen: None };
    strategies.add("frequency", |_| Ok(frequency::Frequency));
    strategies.add("presence", |_| Ok(presence::Presence));
    let budget = params.budget;
    strategies.add("optimal", move |dictionary| optimal::Optimal::new(dictionary, budget));
    strategies.add("ngram", ngram::Ngram::new);
    plan.insert(strategies).unsaved::<Strategies>().setup(choose_strategy).stateless();
}

/// How a strategy ranks the letters of the only candidate by their positions, if that is known.
pub(super) fn ranking_of_the_last_word(strategy: &dyn Any) -> Option<fn(u64) -> u32> {
    match strategy {
        _ if strategy.is::<frequency::Frequency>() => Some(u64::count_ones),
        _ if strategy.is::<presence::Presence>() => Some(|_| 1),
        _ => None,
    }
}

/// Refuses an alphabet too large for a strategy whose work or memory grows with its square.
fn check_alphabet(strategy: &str, dictionary: &Dictionary) -> Result<(), Error> {
    match dictionary.letters().len() {
        ..=256 => Ok(()),
        count => Err(Error::param(
            "strategy",
            format!("`{strategy}` takes up to 256 letters, and the words use {count}"),
        )
        .help("name the letters to keep in `alphabet`, or use `presence`")),
    }
}

fn choose_strategy(mut strategies: ResMut<Strategies>, dictionary: Res<Dictionary>) -> Result {
    let Strategies { known, wanted, chosen } = &mut *strategies;
    let Some((_, make)) = known.iter().find(|(name, _)| name == wanted) else {
        let help = did_you_mean(wanted, known.iter().map(|(name, _)| name.as_str()));
        return Err(Error::param("strategy", format!("there is no strategy `{wanted}`"))
            .help(help)
            .into());
    };
    if chosen.is_none() {
        *chosen = Some(make(&dictionary)?);
    }
    Ok(())
}
