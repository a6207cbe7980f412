//! A world that exact mode puts in one state after another.

use super::NEEDS;
use crate::base::Error;
use crate::drive::keying::Keying;
use crate::engine::{ChangingState, Round, RunSpec, Simulation};

/// The key of the error that says that a [`Keys`] left out something that changes.
const MISSED_A_WRITE: &str = "spinney.constant";

const MOST_VETTED: u32 = 1 << 10;

/// What goes into the keys of states.
#[derive(Clone, Copy)]
pub(super) struct Keys {
    pub keying: Keying,
    scope: Scope,
}

#[derive(Clone, Copy, PartialEq)]
enum Scope {
    /// What the rules declare that they write.
    Written,
    /// The resources, where set-up draws and leaves no agents.
    Resources,
    /// All the registered state.
    Whole,
}

impl Keys {
    /// The smallest keys that the declarations of the rules allow.
    pub fn least_for(simulation: &Simulation) -> Self {
        let keying = Keying { by_round: simulation.rules_read_the_round() };
        let scope = match simulation.start.has_drawn {
            _ if simulation.footprints.is_structural => Scope::Whole,
            true => Scope::Resources,
            false => Scope::Written,
        };
        Self { keying, scope }
    }

    /// Larger keys, if an error says that the rules did more than they declared.
    pub fn mended_after(self, error: &Error) -> Option<Self> {
        match error.key()? {
            // An observer or a command has read the round.
            Round::READ_UNDECLARED if !self.keying.by_round => {
                Some(Self { keying: Keying { by_round: true }, ..self })
            }
            MISSED_A_WRITE => Some(Self { scope: Scope::Whole, ..self }),
            _ => None,
        }
    }
}

pub(super) struct KeyedWorld {
    pub simulation: Simulation,
    keys: Keys,
    changing: Option<ChangingState>,
    states_vetted: u32,
}

impl KeyedWorld {
    pub fn build(spec: &RunSpec, keys: Keys) -> Result<Self, Error> {
        Self::new(spec.build(NEEDS)?, keys)
    }

    /// Wraps a simulation that has just been set up.
    pub fn new(mut simulation: Simulation, keys: Keys) -> Result<Self, Error> {
        // This refuses whatever is not registered.
        simulation.snapshot()?;
        if keys.keying.by_round {
            simulation.assume_rules_read_the_round();
        }
        let changing = match keys.scope {
            Scope::Whole => None,
            scope => Some(ChangingState::of(&mut simulation, scope == Scope::Resources)?),
        };
        Ok(Self { simulation, keys, changing, states_vetted: 0 })
    }

    /// Appends the key of the state that it is in.
    #[inline]
    pub fn write_key(&mut self, key: &mut Vec<u8>) -> Result<(), Error> {
        match &self.changing {
            Some(changing) => changing.save(&self.simulation, key)?,
            None => self.simulation.save_state(key)?,
        }
        self.keys.keying.end(&self.simulation, key);
        Ok(())
    }

    #[inline]
    pub fn load(&mut self, key: &[u8], round: u64) -> Result<(), Error> {
        let state = self.keys.keying.state(key);
        match &mut self.changing {
            Some(changing) => changing.load(&mut self.simulation, state, round),
            None => self.simulation.load_state(state, round),
        }
    }

    /// Refuses one of the first states if it holds more than is saved. A later state is only looked at
    /// now and then.
    #[inline]
    pub fn vet(&mut self, key: &[u8], round: u64) -> Result<(), Error> {
        if self.states_vetted == MOST_VETTED {
            return Ok(());
        }
        self.states_vetted += 1;
        self.load(key, round)?;
        self.simulation.refuse_skipped_fields()
    }

    /// Fails if something that the keys leave out has changed.
    pub fn check_keys(&self) -> Result<(), Error> {
        let has_missed =
            self.changing.as_ref().is_some_and(|state| state.has_missed_a_write(&self.simulation));
        match has_missed
            || (self.keys.scope == Scope::Resources && self.simulation.has_had_agents())
        {
            true => Err(Error::run("a state changed with no write declared").about(MISSED_A_WRITE)),
            false => Ok(()),
        }
    }
}
