//! How a plan declares its tallies and its winner.

use std::marker::PhantomData;

use bevy_ecs::prelude::*;
use serde_json::Value;

use crate::base::{Error, has_room_for};
use crate::engine::report::tally::{Counts, TallyEntry};
use crate::engine::{Mode, ParameterList, Plan, Tally, TallyShape};

/// # Tallies and winners
impl Plan {
    /// Adds a [`Tally`] with this many bins, reported as the list `name`.
    pub fn tally<Tag: 'static>(&mut self, name: &str, bins: usize) -> &mut Self {
        self.add_tally::<Tag>(
            TallyShape { name: name.to_owned(), width: None, first_label: 0, is_a_reward: false },
            bins,
        )
    }

    /// Adds a [`Tally`] of things that are numbered from 1, so that the text calls bin 0 "1".
    pub fn tally_from_one<Tag: 'static>(&mut self, name: &str, bins: usize) -> &mut Self {
        self.add_tally::<Tag>(
            TallyShape { name: name.to_owned(), width: None, first_label: 1, is_a_reward: false },
            bins,
        )
    }

    /// Adds a [`Tally`] whose bin `y * width + x` is the cell (x, y). It is reported as a list of
    /// rows and drawn as a heat map. Sweeps leave it out.
    pub fn tally_by_cell<Tag: 'static>(
        &mut self,
        name: &str,
        width: usize,
        height: usize,
    ) -> &mut Self {
        self.add_tally::<Tag>(
            TallyShape {
                name: name.to_owned(),
                width: Some(width),
                first_label: 0,
                is_a_reward: false,
            },
            width.saturating_mul(height),
        )
    }

    fn add_tally<Tag: 'static>(&mut self, shape: TallyShape, bins: usize) -> &mut Self {
        // Each bin becomes a JSON value in the result.
        if !has_room_for((bins as u64).saturating_mul((8 + size_of::<Value>()) as u64)) {
            let problem =
                format!("the {bins} bins of `{}` do not fit in the memory at hand", shape.name);
            self.mistake.get_or_insert(Error::run(problem));
            return self;
        }
        let counts = Counts { bins: vec![0; bins], touched: Vec::new() };
        self.insert(Tally::<Tag> { counts, tag: PhantomData })
            .bookkeeping(Self::unsaved::<Tally<Tag>>);
        let counts: fn(&mut World) -> &mut Counts =
            |world| &mut world.resource_mut::<Tally<Tag>>().into_inner().counts;
        self.tallies.push(TallyEntry { shape: shape.clone(), counts });
        if self.mode() == Mode::Run {
            let name = shape.name.clone();
            self.result(&name, move |tally: Res<Tally<Tag>>| {
                shape.field(tally.counts.bins.iter().copied())
            })
            .stateless();
        }
        self
    }

    /// Adds the result field `winner`: the seat from 1 to `seats` that `system` returns, if any.
    /// Sampling and exact mode then report each seat's probability of winning.
    #[track_caller]
    pub fn winner<M: ParameterList>(
        &mut self,
        seats: usize,
        system: impl IntoSystem<(), Option<usize>, M>,
    ) -> &mut Self {
        self.game.seats = Some(seats);
        self.result(crate::engine::WINNER, system)
    }
}
