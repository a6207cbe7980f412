//! Finds the values of a component's nodes by interval iteration.
//!
//! Each node has a low and a high bound, which sweeps draw together. Where players can keep a play
//! going round, the bounds depend only on each other and stall. Deflating each [`EndComponent`]
//! gets them moving again.

use super::component::Component;
use super::end_components::EndComponent;
use super::interrupted;
use crate::base::Error;
use crate::engine::Limits;

/// Bounds that are closer than this fraction of their size need no search for end components.
const CLOSE: f64 = 1e-12;
/// Bounds that are wider than this fraction of their size cannot tell good options from bad.
const TOO_WIDE: f64 = 1e-6;

/// Sweeps end once there have been this many, and they have followed this many edges.
const MOST_SWEEPS: u64 = 100_000;
const MOST_EDGES: u64 = 2_000_000_000;

impl Component {
    fn is_within(&self, fraction: f64, allowance: f64) -> bool {
        self.values
            .iter()
            .all(|value| value.width() <= allowance + fraction * value.size().max(self.unit))
    }

    pub fn solve(&mut self, endless_payoff: f64, limits: Limits) -> Result<(), Error> {
        let mut end_components = Vec::new();
        let deflate = |component: &mut Self, end_components: &[EndComponent]| {
            end_components.iter().fold(false, |has_moved, end_component| {
                end_component.narrow(component, endless_payoff) | has_moved
            })
        };
        for _ in 0..MOST_SWEEPS.max(MOST_EDGES / (self.edges.len() as u64 + 8)) {
            if limits.is_interrupted() {
                return Err(interrupted());
            } else if self.sweep() | deflate(self, &end_components) {
                continue;
            } else if self.is_within(CLOSE, 0.0) {
                return Ok(());
            }
            end_components = EndComponent::all_in(self)?;
            if !deflate(self, &end_components) {
                break;
            }
        }
        match self.is_within(TOO_WIDE, self.width_outside) {
            true => Ok(()),
            false => Err(Error::run(
                "the values of best play do not settle, since a loop is so rarely left",
            )
            .help("play the loop's many rounds as one")),
        }
    }
}
