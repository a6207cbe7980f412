//! Diffusion with evaporation.

use std::ops::{Add, Mul};

use crate::base::Error;
use crate::engine::fail;
use crate::grid::Neighbourhood::{Hex, Moore, VonNeumann};
use crate::grid::{Layer, Layers, Neighbourhood, Stencil};

/// What can diffuse: `f32` or `f64`.
#[diagnostic::on_unimplemented(message = "only a layer of `f32` or `f64` can diffuse")]
pub trait Amount: Float {}

impl Amount for f32 {}
impl Amount for f64 {}

pub trait Float:
    Copy + Default + PartialEq + Add<Output = Self> + Mul<Output = Self> + Send + Sync + 'static
{
    fn of_share(share: f64) -> Self;

    fn of_count(count: u32) -> Self;
}

macro_rules! floats {
    ($($float:ty),*) => {$(
        impl Float for $float {
            #[inline(always)]
            fn of_share(share: f64) -> Self {
                share as Self
            }

            #[inline(always)]
            fn of_count(count: u32) -> Self {
                // Every CPU converts a vector of signed numbers.
                count as i32 as Self
            }
        }
    )*};
}

floats!(f32, f64);

/// The fractions of a cell's amount that are left after evaporation.
#[derive(Clone, Copy)]
struct Shares<T> {
    /// What it does not share.
    kept: T,
    /// What goes each way.
    given: T,
    ways: u32,
}

impl<T: Amount> Shares<T> {
    /// The new amount of a cell that gives to some neighbours, and takes from others.
    #[inline(always)]
    fn mix(self, near: Stencil<T>, to: Neighbourhood, from: Neighbourhood) -> T {
        let barred = T::of_count(self.ways.wrapping_sub(near.count(to, |_| true)));
        (self.kept + barred * self.given) * near.here() + self.given * near.sum(from)
    }
}

impl Layers<'_, '_> {
    /// Each cell gives the fraction `share` of its amount to its neighbours, in equal parts, and keeps any
    /// part that would go past a wall. Then the fraction `evaporation` of every amount is lost.
    ///
    /// It fails the system unless both are from 0 to 1.
    pub fn diffuse<T: Amount>(
        &mut self,
        layer: &mut Layer<T>,
        neighbours: Neighbourhood,
        share: f64,
        evaporation: f64,
    ) {
        if !((0.0..=1.0).contains(&share) && (0.0..=1.0).contains(&evaporation)) {
            let problem =
                format!("it diffused the share {share} with the evaporation {evaporation}");
            fail(Error::run(problem).help("each must be from 0 to 1"));
        }
        let mut ways = 0;
        let left = 1.0 - evaporation;
        match layer.edges().period() {
            // On a small torus, several offsets lead to one neighbour.
            Some(_) => ways = neighbours.offsets(layer.edges()).count() as u32,
            None => neighbours.for_each_offset(|_| ways += 1),
        }
        let share = if ways == 0 { 0.0 } else { share };
        let shares = Shares {
            kept: T::of_share(left * (1.0 - share)),
            given: T::of_share(left * share / f64::from(ways.max(1))),
            ways,
        };
        // A neighbourhood that is a constant lets a vector of cells be done at once.
        match neighbours {
            Moore(1) => self.recompute(layer, move |near| shares.mix(near, Moore(1), Moore(1))),
            VonNeumann(1) => {
                self.recompute(layer, move |near| shares.mix(near, VonNeumann(1), VonNeumann(1)))
            }
            Hex(1) => self.recompute(layer, move |near| shares.mix(near, Hex(1), Hex(1))),
            _ => {
                let givers = neighbours.reflected();
                self.recompute(layer, move |near| shares.mix(near, neighbours, givers))
            }
        };
    }
}
