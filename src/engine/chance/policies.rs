//! What a model and a scenario say about choices: who makes them, and what best play is after.

use std::sync::{Arc, Mutex};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::best_options::BestOptions;
use super::choices::{Answer, AnyAnswer, Player, Players};
use crate::base::{Error, did_you_mean};
use crate::engine::{Fields, Mode, Plan, RunSpec};

const RANDOM: &str = "random";
const BEST: &str = "best";
const BEST_REPLY: &str = "best_reply";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub(crate) enum Policy {
    ForAll(String),
    BySeat(#[schemars(length(min = 1))] Vec<String>),
}

impl Policy {
    fn names(&self) -> &[String] {
        match self {
            Self::ForAll(name) => std::slice::from_ref(name),
            Self::BySeat(names) => names,
        }
    }

    pub fn has_best(&self) -> bool {
        self.names().iter().any(|name| name == BEST || name == BEST_REPLY)
    }

    /// The seat that plays the best reply, if one does. With nobody to reply to, that is best play.
    pub fn replier(&self) -> Option<usize> {
        let place = self.names().iter().position(|name| name == BEST_REPLY)?;
        (self.names().len() > 1).then_some(place + 1)
    }

    /// Who plays in a search. A seat whose options are all tried has `random`.
    pub fn in_a_search(policy: Option<&Self>) -> Self {
        match policy {
            Some(all @ Self::BySeat(names)) if all.replier().is_some() => {
                let own =
                    |name: &String| if name == BEST_REPLY { RANDOM.into() } else { name.clone() };
                Self::BySeat(names.iter().map(own).collect())
            }
            _ => Self::ForAll(RANDOM.to_owned()),
        }
    }

    fn check_the_reply(&self, seats: Option<usize>) -> Result<(), Error> {
        let searches =
            self.names().iter().filter(|&name| name == BEST || name == BEST_REPLY).count();
        let is_for_several = matches!(self, Self::ForAll(_)) && seats != Some(1);
        let has_a_reply = self.names().iter().any(|name| name == BEST_REPLY);
        if has_a_reply && (searches > 1 || is_for_several) {
            return Err(Error::input(
                "`best_reply` is for one seat, against policies that do not adapt",
            )
            .about("policy")
            .help(r#"list one for each seat, as in ["best_reply", "random"], and no `best`"#));
        }
        Ok(())
    }
}

/// The parameters, the mode, the `max_states` and any policies that are replied to, of a search.
type Searched = (Fields, Mode, u64, Option<Policy>);

/// The last search, and what it came to.
pub(crate) type LastSearch = Arc<Mutex<Option<(Searched, Result<Arc<BestOptions>, Error>)>>>;

/// The mean that seat 1 plays for, and seat 2 against.
#[derive(Clone)]
pub(crate) struct Aim {
    pub name: String,
    pub is_most: bool,
}

/// The policies that a plan has registered, each under its name.
#[derive(Default)]
pub(crate) struct Policies(Vec<(String, AnyAnswer)>);

impl Policies {
    /// The players of a run of `spec`, in a game with so many seats.
    pub fn seat(&self, spec: &RunSpec, seats: Option<usize>) -> Result<Players, Error> {
        let player = |name: &String| {
            let own = self.0.iter().filter(|(known, _)| known == name);
            match (name.as_str(), Vec::from_iter(own.map(|(_, answer)| answer.clone()))) {
                (RANDOM, _) => Ok(Player::Random),
                (BEST | BEST_REPLY, _) => Ok(Player::Best),
                (_, answers) if !answers.is_empty() => Ok(Player::Named(name.clone(), answers)),
                _ => {
                    let known = self.0.iter().map(|(known, _)| known.as_str());
                    Err(Error::input(format!("there is no policy `{name}`")).about("policy").help(
                        did_you_mean(name, [BEST, BEST_REPLY, RANDOM].into_iter().chain(known)),
                    ))
                }
            }
        };
        let listed = match &spec.policy {
            Some(Policy::BySeat(names)) => Some(names.len()),
            _ => None,
        };
        if let Some((listed, seats)) = listed.zip(seats).filter(|(listed, seats)| listed != seats) {
            return Err(Error::input(format!(
                "`policy` lists {listed}, but the seats are {seats}"
            ))
            .about("policy")
            .help("list one policy for each seat, or name one for all"));
        }
        spec.policy.iter().try_for_each(|policy| policy.check_the_reply(seats))?;
        Ok(Players {
            players: spec
                .policy
                .iter()
                .flat_map(Policy::names)
                .map(player)
                .collect::<Result<_, _>>()?,
            seats: seats.or(listed),
            best: spec.best_options.clone(),
            notes: spec.inputs.notes.clone(),
            ..Players::default()
        })
    }
}

/// # Choices
impl Plan {
    /// Registers a policy that a scenario can name. It answers each [choice](crate::Draws::choose)
    /// that has these types of position and option, and must depend on nothing else that changes.
    /// For a game with several kinds of choice, register the same name for each.
    pub fn policy<P: 'static, O: PartialEq + 'static>(
        &mut self,
        name: &str,
        choose: impl Fn(&P, &[O]) -> O + Send + Sync + 'static,
    ) -> &mut Self {
        if [BEST, BEST_REPLY, RANDOM].contains(&name) {
            self.mistake.get_or_insert(Error::run(format!("the policy `{name}` is Spinney's own")));
        }
        let answer: Answer<P, O> = Box::new(move |position, options| {
            let chosen = choose(position, options);
            options.iter().position(|option| *option == chosen)
        });
        self.game.policies.0.push((name.to_owned(), Arc::new(answer)));
        self
    }

    /// Has best play seek the highest mean of `name`, and not a win. A second seat seeks the lowest.
    ///
    /// If a system takes the [`Reward`](crate::Reward), `name` is a new one for that. Otherwise it is
    /// a result field as the game finishes, `rounds`, or a [`Tally`](crate::Tally), in which each count is
    /// a reward of its bin's number.
    pub fn maximise(&mut self, name: &str) -> &mut Self {
        self.game.aim = Some(Aim { name: name.to_owned(), is_most: true });
        self
    }

    /// The opposite of [`maximise`](Self::maximise).
    pub fn minimise(&mut self, name: &str) -> &mut Self {
        self.game.aim = Some(Aim { name: name.to_owned(), is_most: false });
        self
    }
}
