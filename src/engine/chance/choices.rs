//! A seat's choice among options, and who answers it.
//!
//! Best play is looked up by a hash of all that the seat is shown, which a run and the solver both work out.

use std::any::{Any, TypeId, type_name};
use std::hash::BuildHasher;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use serde::Serialize;
use serde_json::Value;
use smallvec::SmallVec;

use super::best_options::BestOptions;
use super::hash::absorb;
use crate::base::{Error, Notes};
use crate::engine::{Draws, fail, short_name};

/// What a seat is asked.
pub(crate) struct Choice {
    pub seat: usize,
    /// A hash of the seat, the position and the options, with their types.
    pub as_shown: u64,
    pub option_hashes: SmallVec<[u32; 8]>,
    /// The position and the options as JSON, if that was asked for.
    pub words: Option<Box<Words>>,
}

/// A position and its options as JSON.
pub(crate) type Words = (Value, Vec<Value>);

fn refuse_to_write(error: impl std::fmt::Display) -> ! {
    fail(Error::run(format!("it gave a position or an option that cannot be written: {error}")))
}

/// Hashes postcard's bytes as they come, seven at a time behind a bit that says how many there are.
struct Hashing {
    hash: u64,
    word: u64,
}

impl postcard::ser_flavors::Flavor for Hashing {
    type Output = u64;

    #[inline(always)]
    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        if self.word >> 56 != 0 {
            self.hash = absorb(self.hash, self.word);
            self.word = 1;
        }
        self.word = self.word << 8 | u64::from(byte);
        Ok(())
    }

    #[inline(always)]
    fn finalize(self) -> postcard::Result<u64> {
        Ok(absorb(self.hash, self.word))
    }
}

/// A hash of a value and its type.
#[inline]
fn hash_of<T: Serialize + 'static>(value: &T) -> u64 {
    let hash = foldhash::fast::FixedState::default().hash_one(TypeId::of::<T>());
    let hash = postcard::serialize_with_flavor(value, Hashing { hash, word: 1 });
    hash.unwrap_or_else(|error| refuse_to_write(error))
}

fn json_of(value: &impl Serialize) -> Value {
    serde_json::to_value(value).unwrap_or_else(|error| refuse_to_write(error))
}

impl Choice {
    fn new<P: Serialize + 'static, O: Serialize + 'static>(
        seat: usize,
        position: &P,
        options: &[O],
        in_words: bool,
    ) -> Self {
        let mut as_shown = absorb(hash_of(position), seat as u64);
        let mut option_hashes = SmallVec::with_capacity(options.len());
        for hash in options.iter().map(hash_of) {
            as_shown = absorb(as_shown, hash);
            option_hashes.push(hash as u32);
        }
        let words = || (json_of(position), options.iter().map(json_of).collect()).into();
        Self { seat, as_shown, option_hashes, words: in_words.then(words) }
    }
}

/// A registered policy for one kind of choice. It gives the place of its option, if that is there.
pub(super) type Answer<P, O> = Box<dyn Fn(&P, &[O]) -> Option<usize> + Send + Sync>;

/// An [`Answer`] of any kind.
pub(super) type AnyAnswer = Arc<dyn Any + Send + Sync>;

pub(super) enum Player {
    Random,
    Best,
    Named(String, Vec<AnyAnswer>),
}

// A policy is a function of what it is shown, so a panic leaves nothing in it half changed.
impl UnwindSafe for Player {}
impl RefUnwindSafe for Player {}

/// Who answers for each seat.
#[derive(Default)]
pub(crate) struct Players {
    /// By seat, or one for all seats. With none, all play at random.
    pub(super) players: Vec<Player>,
    /// The highest seat there can be, if that is known.
    pub(super) seats: Option<usize>,
    pub(super) best: Option<Arc<BestOptions>>,
    pub(super) notes: Notes,
    pub(super) has_noted_chance: AtomicBool,
}

impl Players {
    #[inline]
    fn check_seat(&self, seat: usize) {
        if seat == 0 || self.seats.is_some_and(|seats| seat > seats) {
            let last = self.seats.map_or(String::new(), |seats| format!(" to {seats}"));
            fail(Error::run(format!("it asked seat {seat} to choose")).help(format!(
                "seats count from 1{last}, as `plan.winner` and a list in `policy` have them"
            )));
        }
    }

    fn of(&self, seat: usize) -> &Player {
        if self.players.is_empty() && !self.has_noted_chance.swap(true, Relaxed) {
            self.notes.add("`policy` is not set, so each choice is made at random");
        }
        self.players.get(seat - 1).or(self.players.first()).unwrap_or(&Player::Random)
    }

    fn best_in(&self, choice: &Choice) -> usize {
        let best = self.best.as_ref().and_then(|best| best.get(choice.as_shown));
        best.unwrap_or_else(|| {
            fail(Error::run("it asked for a choice that the search for best play never met").help(
                "choose only in a round, and let nothing but registered state and draws decide what \
                 is asked, and in what order; use a `BTreeMap` in place of a `HashMap`",
            ))
        }) as usize
    }
}

fn ask_policy<P: 'static, O: 'static>(
    name: &str,
    answers: &[AnyAnswer],
    position: &P,
    options: &[O],
) -> usize {
    let Some(answer) = answers.iter().rev().find_map(|any| any.downcast_ref::<Answer<P, O>>())
    else {
        let [position, option] = [type_name::<P>(), type_name::<O>()].map(short_name);
        fail(
            Error::run(format!("the policy `{name}` has no answer to its choice")).help(format!(
                "register it with a function of `&{position}` and `&[{option}]` too"
            )),
        );
    };
    answer(position, options).unwrap_or_else(|| {
        fail(Error::run(format!("the policy `{name}` chose what is not among the options")))
    })
}

impl Draws<'_> {
    /// The option that `seat`, counted from 1, chooses, or `None` if there are none. The scenario's
    /// `policy` says who answers.
    ///
    /// `position` is what the player sees, in the model's own words. It goes to a
    /// [named policy](crate::Plan::policy), and into advice and `--choices`. Best play refuses
    /// a game in which the best option depends on anything else.
    ///
    /// ```
    /// use spinney::prelude::*;
    ///
    /// fn keep_or_roll_again(chance: Res<Chance>, mut throw: ResMut<models::dice::Throw>) {
    ///     let mut draws = chance.shared("second try");
    ///     if draws.choose(1, &throw.sum, &["keep", "again"]) == Some(&"again") {
    ///         throw.sum = draws.dice(3, 3);
    ///     }
    /// }
    /// # let add = |plan: &mut Plan| _ = plan.add_after("roll", keep_or_roll_again);
    /// # spinney::run(&Scenario::open(&models::builtin().extend("dice", add), "dice", &["rounds=2"])?)?;
    /// # Ok::<(), Error>(())
    /// ```
    pub fn choose<'o, P: Serialize + 'static, O: Serialize + 'static>(
        &mut self,
        seat: usize,
        position: &P,
        options: &'o [O],
    ) -> Option<&'o O> {
        let players = self.players?;
        players.check_seat(seat);
        // A choice takes one draw whoever makes it, so that every policy gets the same dice.
        let mut draws = self.split_off_one();
        if options.len() < 2 {
            return options.first();
        }
        if let Some(place) =
            self.try_option(seat, |words| Choice::new(seat, position, options, words))
        {
            return options.get(place);
        }
        let place = match players.of(seat) {
            Player::Random => draws.below(options.len()),
            Player::Best => players.best_in(&Choice::new(seat, position, options, false)),
            Player::Named(name, answers) => ask_policy(name, answers, position, options),
        };
        options.get(place)
    }
}
