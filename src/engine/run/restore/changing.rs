//! Saves and restores only what a round can write, in a world whose entities stay as they are.
//!
//! Such bytes mean something only to worlds with the same set-up, so they are never stored.

use crate::base::Error;
use crate::engine::state::codec::StateColumn;
use crate::engine::{Simulation, short_name};

type NamedColumn = (&'static str, Box<dyn StateColumn>);

pub(crate) struct ChangingState {
    written: Vec<NamedColumn>,
    constant: Vec<NamedColumn>,
    /// The bytes of the constant types after set-up.
    constant_bytes: Vec<u8>,
}

fn save(
    columns: &[NamedColumn],
    simulation: &Simulation,
    bytes: &mut Vec<u8>,
) -> Result<(), Error> {
    columns.iter().try_for_each(|(name, column)| {
        let saved = column.save(&simulation.world, bytes);
        saved.map_err(|error| Error::run(format!("cannot save `{}`: {error}", short_name(name))))
    })
}

impl ChangingState {
    /// For a world that has just been set up, and whose rounds cannot spawn, despawn or insert. With
    /// `has_all`, no type is taken to be constant.
    pub fn of(simulation: &mut Simulation, has_all: bool) -> Result<Self, Error> {
        let Simulation { world, state, footprints, .. } = simulation;
        // The engine's own rebuilds may take a saved type, but leave its bytes as they are.
        let later = || footprints.round.iter().chain(footprints.models_rebuilds());
        let mut written = Vec::new();
        let mut constant = Vec::new();
        for (id, name, column) in state.columns(world) {
            let is_written = has_all || later().any(|system| system.writes(id));
            (if is_written { &mut written } else { &mut constant }).push((name, column));
        }
        let mut constant_bytes = Vec::new();
        save(&constant, simulation, &mut constant_bytes)?;
        Ok(Self { written, constant, constant_bytes })
    }

    /// Appends the state to `bytes`.
    #[inline]
    pub fn save(&self, simulation: &Simulation, bytes: &mut Vec<u8>) -> Result<(), Error> {
        save(&self.written, simulation, bytes)
    }

    /// Makes the simulation an unfinished run that has `bytes` as its state after `round`.
    #[inline]
    pub fn load(
        &mut self,
        simulation: &mut Simulation,
        mut bytes: &[u8],
        round: u64,
    ) -> Result<(), Error> {
        for (name, column) in &mut self.written {
            column.load(&mut simulation.world, &mut bytes).map_err(|error| {
                Error::run(format!("cannot restore `{}`: {error}", short_name(name)))
            })?;
        }
        simulation.go_on_from(round)
    }

    /// Whether a type that no system declares a write to has changed, as one with a `Mutex` can.
    pub fn has_missed_a_write(&self, simulation: &Simulation) -> bool {
        let mut bytes = Vec::with_capacity(self.constant_bytes.len());
        save(&self.constant, simulation, &mut bytes).is_err() || bytes != self.constant_bytes
    }
}
