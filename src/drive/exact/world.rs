//! A world that exact mode puts in one state after another.

use super::NEEDS;
use crate::base::Error;
use crate::drive::keying::Keying;
use crate::engine::{ChangingState, Round, RunSpec, Simulation};

/// The key of the error that says that a [`Keys`] left out something that changes.
const MISSED_A_WRITE: &str = "spinney.constant";

/// What goes into the keys of states.
#[derive(Clone, Copy)]
pub(super) struct Keys {
    pub keying: Keying,
    /// Whether they have all the registered state, or only what the rules declare that they write.
    are_whole: bool,
}

impl Keys {
    /// The smallest that the declarations of the rules allow.
    pub fn least_for(simulation: &Simulation) -> Self {
        let keying = Keying { by_round: simulation.rules_read_the_round() };
        Self {
            keying,
            are_whole: simulation.footprints.is_structural || simulation.start.has_drawn,
        }
    }

    /// Larger keys, if an error says that the rules did more than they declared.
    pub fn mended_after(self, error: &Error) -> Option<Self> {
        match error.key()? {
            // An observer or a command has read the round.
            Round::READ_UNDECLARED if !self.keying.by_round => {
                Some(Self { keying: Keying { by_round: true }, ..self })
            }
            MISSED_A_WRITE => Some(Self { are_whole: true, ..self }),
            _ => None,
        }
    }
}

pub(super) struct KeyedWorld {
    pub simulation: Simulation,
    keying: Keying,
    changing: Option<ChangingState>,
}

impl KeyedWorld {
    pub fn build(spec: &RunSpec, keys: Keys) -> Result<Self, Error> {
        Self::new(spec.build(NEEDS)?, keys)
    }

    /// For a simulation that has just been set up.
    pub fn new(mut simulation: Simulation, keys: Keys) -> Result<Self, Error> {
        // This refuses whatever is not registered.
        simulation.snapshot()?;
        if keys.keying.by_round {
            simulation.assume_rules_read_the_round();
        }
        let changing = (!keys.are_whole).then(|| ChangingState::of(&mut simulation)).transpose()?;
        Ok(Self { simulation, keying: keys.keying, changing })
    }

    /// Appends the key of the state that it is in.
    #[inline]
    pub fn write_key(&mut self, key: &mut Vec<u8>) -> Result<(), Error> {
        match &self.changing {
            Some(changing) => changing.save(&self.simulation, key)?,
            None => self.simulation.save_state(key)?,
        }
        self.keying.end(&self.simulation, key);
        Ok(())
    }

    #[inline]
    pub fn load(&mut self, key: &[u8], round: u64) -> Result<(), Error> {
        let state = self.keying.state(key);
        match &mut self.changing {
            Some(changing) => changing.load(&mut self.simulation, state, round),
            None => self.simulation.load_state(state, round),
        }
    }

    /// Fails if something that the keys leave out has changed.
    pub fn check_keys(&self) -> Result<(), Error> {
        match self.changing.iter().any(|changing| changing.has_missed_a_write(&self.simulation)) {
            true => Err(Error::run("a state changed with no write declared").about(MISSED_A_WRITE)),
            false => Ok(()),
        }
    }
}
