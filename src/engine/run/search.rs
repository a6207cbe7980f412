//! What a search over a game's states asks of a simulation: whether a state is finished, and what
//! the rules and the results depend on.

use bevy_ecs::prelude::{Resource, *};

use crate::base::Error;
use crate::engine::{Round, Simulation};

impl Simulation {
    /// Whether the finishing condition reads only what is saved or constant, and changes nothing.
    pub(crate) fn finishes_by_state_alone(&self) -> bool {
        // `Chance` and `Round` are among these.
        let mut unsaved = self.state.unsaved_types();
        let finish = self.footprints.round.last().filter(|_| self.has_finishing_condition());
        !self.footprints.is_structural
            && finish
                .is_some_and(|finish| !finish.may_write() && !unsaved.any(|id| finish.reads(id)))
    }

    /// Takes the finishing condition out of the round, for a caller that asks it of each state.
    pub(crate) fn finish_only_when_judged(&mut self) {
        if let Some(finish) = &mut self.systems.finish {
            finish.is_skipped = true;
        }
    }

    /// Whether the finishing condition holds now.
    pub(crate) fn judge(&mut self) -> Result<bool, Error> {
        let Some(finish) = &mut self.systems.finish else { return Ok(false) };
        Ok(finish.run_alone(&mut self.world, self.progress.round)? == Some(true))
    }

    /// Whether the same state may go differently in different rounds.
    pub(crate) fn rules_read_the_round(&self) -> bool {
        self.footprints.reads_round
    }

    /// Takes the rules to read the round, though none declares it.
    pub(crate) fn assume_rules_read_the_round(&mut self) {
        self.footprints.reads_round = true;
    }

    /// Whether the same state may have different results in different rounds.
    pub(crate) fn results_read_the_round(&self) -> bool {
        let round = self.world.component_id::<Round>();
        let mut others = self.footprints.outside_the_round();
        others.any(|system| round.is_some_and(|id| system.reads(id)) && !system.is_exclusive())
    }

    /// Whether a result field, which may be named with the dots of a list or a table, reads `R`.
    pub(crate) fn field_reads<R: Resource>(&self, field: &str) -> bool {
        let resource = self.world.component_id::<R>();
        let readouts = &self.systems.results;
        let is_part_of = |name: &str| {
            field.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        let last_named =
            readouts.iter().rposition(|readout| readout.field.as_deref().is_some_and(is_part_of));
        let from_there =
            readouts.iter().zip(&self.footprints.results).skip(last_named.unwrap_or(0));
        from_there
            .filter(|(readout, _)| readout.field.as_deref().is_none_or(is_part_of))
            .any(|(_, system)| resource.is_some_and(|id| system.reads(id)))
    }
}
