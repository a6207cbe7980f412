//! How a plan lays out a whole race, which exact mode solves one seat at a time.

use bevy_ecs::component::Mutable;
use bevy_ecs::prelude::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::base::Error;
use crate::engine::footprints::plan::Footprints;
use crate::engine::{Agents, Chain, Chance, Draws, Plan, Query, Stage, TurnEnd};

#[derive(Resource, Serialize, Deserialize)]
struct Race {
    /// Whose turn it is, counted from 0.
    seat: usize,
    has_won: bool,
}

impl Plan {
    /// Lays out a whole game in which seats take turns until one wins, and none can affect another. Each
    /// seat is an agent with one of `starts`, and a round is one call of `turn`, in the system `take_turn`.
    ///
    /// Exact mode follows each seat alone, so more seats cost little. It follows them all together if the
    /// plan has any other rule, set-up, result or tally, or if a turn asks for a choice. `turn` must keep
    /// nothing between calls.
    ///
    /// ```
    /// use spinney::TurnEnd;
    /// use spinney::prelude::*;
    ///
    /// parameters! { struct Sprint {} }
    /// state! { #[derive(Clone)] struct Square(u64); }
    ///
    /// impl Model for Sprint {
    ///     const NAME: &'static str = "sprint";
    ///
    ///     fn build(&self, plan: &mut Plan) -> Result<(), Error> {
    ///         plan.race(vec![Square(0); 8], |square, draws| {
    ///             square.0 += draws.dice(1, 6);
    ///             if square.0 >= 100 { TurnEnd::Wins } else { TurnEnd::Passes }
    ///         });
    ///         Ok(())
    ///     }
    /// }
    ///
    /// let exact = Scenario::open(&Registry::default().with::<Sprint>(), "sprint", &["mode=exact"])?;
    /// assert!(spinney::run(&exact)?.result["win_probability"][0].as_f64() > Some(1.0 / 8.0));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn race<S: Component<Mutability = Mutable> + Clone + Serialize + DeserializeOwned>(
        &mut self,
        starts: Vec<S>,
        turn: impl Fn(&mut S, &mut Draws) -> TurnEnd + Clone + Send + Sync + 'static,
    ) -> &mut Self {
        let seats = starts.len();
        let players = starts.clone();
        let play = turn.clone();
        if seats == 0 {
            self.mistake.get_or_insert(Error::run("a race needs one seat or more"));
        }
        let spawn = move |mut agents: Agents| {
            for start in &players {
                agents.spawn(start.clone());
            }
        };
        let take_turn = move |mut all: Query<&mut S>,
                              mut race: ResMut<Race>,
                              chance: Res<Chance>| {
            if all.iter().count() != seats {
                return Err(Error::run("only the seats of a race can have its component").into());
            }
            let player = all.iter_mut().nth(race.seat);
            match player.map(|mut player| play(&mut player, &mut chance.shared("turn"))) {
                Some(TurnEnd::Wins) => race.has_won = true,
                Some(TurnEnd::GoesAgain) => {}
                _ => race.seat = (race.seat + 1) % seats,
            }
            Result::<(), BevyError>::Ok(())
        };
        self.insert(Race { seat: 0, has_won: false }).state::<Race>().state::<S>();
        self.setup(spawn).stateless();
        self.add(Stage::Move, take_turn).named("take_turn").stateless();
        self.finish_when(|race: Res<Race>| race.has_won).named("has_won");
        self.winner(seats, |race: Res<Race>| race.has_won.then_some(race.seat + 1)).takes_turns();
        self.game.is_a_race = true;
        self.solver(move |limits| {
            let chain = Chain::of(&starts, |player, draws| (turn(player, draws), None), limits)?;
            chain.map_or(Ok(None), |chain| chain.odds(None, limits))
        })
    }
}

/// Whether one call of [`Plan::race`] has added all the systems that could change the odds.
pub(in crate::engine) fn is_only_a_race(systems: &Footprints) -> bool {
    let mut all = systems.preparations().chain(&systems.round).chain(&systems.results);
    systems.round.len() == 2 && all.all(|system| system.origin.location.file() == file!())
}
