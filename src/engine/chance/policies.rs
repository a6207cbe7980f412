//! What a model and a scenario say about choices: who makes them, and what best play is after.

use std::sync::{Arc, Mutex};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::best_options::BestOptions;
use super::choices::{Answer, AnyAnswer, Player, Players};
use crate::base::{Error, Notes, did_you_mean};
use crate::engine::{Fields, Mode};

const RANDOM: &str = "random";
const BEST: &str = "best";
const BEST_REPLY: &str = "best_reply";
pub(crate) const BUILT_IN_POLICIES: [&str; 3] = [BEST, BEST_REPLY, RANDOM];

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
                let in_search =
                    |name: &String| if name == BEST_REPLY { RANDOM.into() } else { name.clone() };
                Self::BySeat(names.iter().map(in_search).collect())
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
    pub fn add<P: 'static, O: PartialEq + 'static>(
        &mut self,
        name: &str,
        choose: impl Fn(&P, &[O]) -> O + Send + Sync + 'static,
    ) {
        let answer: Answer<P, O> = Box::new(move |position, options| {
            let chosen = choose(position, options);
            options.iter().position(|option| *option == chosen)
        });
        self.0.push((name.to_owned(), Arc::new(answer)));
    }

    /// The players of a run with this `policy`, in a game with so many seats.
    pub fn seat(
        &self,
        policy: Option<&Policy>,
        seats: Option<usize>,
        best_options: Option<&Arc<BestOptions>>,
        notes: &Notes,
    ) -> Result<Players, Error> {
        let player = |name: &String| {
            let registered = self.0.iter().filter(|(known, _)| known == name);
            match (name.as_str(), Vec::from_iter(registered.map(|(_, answer)| answer.clone()))) {
                (RANDOM, _) => Ok(Player::Random),
                (BEST | BEST_REPLY, _) => Ok(Player::Best),
                (_, answers) if !answers.is_empty() => Ok(Player::Named(name.clone(), answers)),
                _ => {
                    let known = self.0.iter().map(|(known, _)| known.as_str());
                    Err(Error::input(format!("there is no policy `{name}`"))
                        .about("policy")
                        .help(did_you_mean(name, BUILT_IN_POLICIES.into_iter().chain(known))))
                }
            }
        };
        let listed = match policy {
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
        if let Some(policy) = policy {
            policy.check_the_reply(seats)?;
        }
        Ok(Players {
            players: policy
                .into_iter()
                .flat_map(Policy::names)
                .map(player)
                .collect::<Result<_, _>>()?,
            seats: seats.or(listed),
            best: best_options.cloned(),
            notes: notes.clone(),
            ..Players::default()
        })
    }
}
