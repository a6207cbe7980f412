//! Counts that the rules add to but never read.

use std::marker::PhantomData;

use bevy_ecs::prelude::*;
use serde_json::Value;

use crate::base::{Error, has_room_for};
use crate::engine::run::failure::fail;
use crate::engine::{Mode, ParameterList, Plan, Simulation};

/// Counts of how often things happen, such as landings on each square. `Tag` tells tallies apart.
///
/// A counter in the state would keep exact mode from merging equal positions. A tally is outside
/// the state, which is why systems cannot read it. A run reports its counts, sampling their means
/// and exact mode their expected values. Declare it with [`Plan::tally`].
///
/// ```
/// use spinney::prelude::*;
///
/// struct Sums;
///
/// fn count(throw: Res<models::dice::Throw>, mut sums: ResMut<Tally<Sums>>) {
///     sums.add(throw.sum as usize);
/// }
///
/// let registry = models::builtin().extend("dice", |plan| {
///     plan.tally::<Sums>("sums", 301).add(Stage::Observe, count);
/// });
/// let outcome = spinney::run(&Scenario::open(&registry, "dice", &["rounds=1"])?)?;
/// assert_eq!(outcome.result["sums"][1 + 2 + 3], 1);
/// # Ok::<(), Error>(())
/// ```
#[derive(Resource)]
pub struct Tally<Tag: 'static> {
    counts: Counts,
    tag: PhantomData<fn() -> Tag>,
}

#[derive(Default)]
pub(crate) struct Counts {
    pub bins: Vec<u64>,
    /// The bins that are not zero.
    pub touched: Vec<usize>,
}

impl Counts {
    #[inline]
    pub(super) fn add(&mut self, bin: usize, more: u64) {
        let size = self.bins.len();
        let Some(count) = self.bins.get_mut(bin) else {
            fail(Error::run(format!("it added to bin {bin} of a tally with {size} bins")));
        };
        if *count == 0 && more > 0 {
            self.touched.push(bin);
        }
        *count += more;
    }
}

impl<Tag> Tally<Tag> {
    /// Adds one to a bin, counted from 0. A bin that the tally does not have fails the run.
    #[inline]
    pub fn add(&mut self, bin: usize) {
        self.counts.add(bin, 1);
    }
}

/// How a tally is reported.
#[derive(Clone)]
pub(crate) struct TallyShape {
    pub name: String,
    /// The bins in a row, if they are the cells of a board.
    pub width: Option<usize>,
    /// What the text calls bin 0.
    pub first_label: usize,
    /// Whether its bins are gains and losses, and it is reported as their difference.
    pub is_a_reward: bool,
}

impl TallyShape {
    /// What one count in a bin is worth to best play.
    pub fn worth(&self, bin: usize) -> f64 {
        if self.is_a_reward { [1.0, -1.0][bin] } else { (self.first_label + bin) as f64 }
    }

    /// The gains less the losses, if it is a reward.
    pub fn net(&self, bins: &[u64]) -> Option<i64> {
        self.is_a_reward.then(|| bins[0].wrapping_sub(bins[1]) as i64)
    }

    /// A value for each bin, as a list or a list of rows.
    pub fn field(&self, bins: impl Iterator<Item = impl Into<Value>>) -> Value {
        let bins: Vec<Value> = bins.map(Into::into).collect();
        match self.width {
            Some(width) => bins.chunks(width.max(1)).collect(),
            None => bins.into(),
        }
    }
}

/// A declared tally, whatever its tag.
pub(crate) struct TallyEntry {
    pub shape: TallyShape,
    pub counts: fn(&mut World) -> &mut Counts,
}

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

impl Simulation {
    /// Hands `visit` each count as its tally, bin and value, and sets them all to zero.
    #[inline]
    pub(crate) fn drain_tallies(&mut self, mut visit: impl FnMut(usize, usize, u64)) {
        for (index, tally) in self.reports.tallies.iter().enumerate() {
            let counts = (tally.counts)(&mut self.world);
            for bin in counts.touched.drain(..) {
                visit(index, bin, std::mem::take(&mut counts.bins[bin]));
            }
        }
    }

    /// A zero for each bin of each tally.
    pub(crate) fn blank_tallies<T: Clone + Default>(&mut self) -> Vec<Vec<T>> {
        self.reports
            .tallies
            .iter()
            .map(|tally| vec![T::default(); (tally.counts)(&mut self.world).bins.len()])
            .collect()
    }

    pub(crate) fn tally_shapes(&self) -> impl Iterator<Item = &TallyShape> {
        self.reports.tallies.iter().map(|tally| &tally.shape)
    }
}
