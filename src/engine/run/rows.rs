//! Reads the table of agents, a row at a time.

use bevy_ecs::prelude::*;
use serde_json::Value;

use super::simulation::Simulation;
use crate::base::Error;
use crate::engine::agents::ids::agents_by_id;
use crate::engine::report::json::Column;
use crate::engine::{AgentId, Fields, catch_failure};

impl Simulation {
    /// The headings of the table of agents.
    pub(crate) fn column_names(&self) -> Vec<String> {
        let names = self.reports.columns.iter().map(|column| column.name.clone());
        ["id".to_owned()].into_iter().chain(names).collect()
    }

    /// Hands `write` each row of the table of agents, in id order, after the value `first`.
    pub(crate) fn agent_rows(
        &mut self,
        first: Option<Value>,
        mut write: impl FnMut(&[Value]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut row = Vec::new();
        catch_failure(|| {
            for (id, agent) in agents_by_id(&mut self.world) {
                row.clear();
                row.extend(first.iter().cloned().chain([id.get().into()]));
                for cell in self.cells_of(id, agent) {
                    row.push(cell?);
                }
                write(&row)?;
            }
            Ok(())
        })
    }

    fn cells_of(&self, id: AgentId, agent: Entity) -> impl Iterator<Item = Result<Value, Error>> {
        self.reports.columns.iter().map(move |Column { name, read }| {
            let value = read(&self.world, agent).into_cell(name, &self.checks.notes);
            value.map_err(|error| error.within(format!("the row of agent {id}")))
        })
    }

    /// The columns of one agent, if it is there.
    pub(crate) fn row_of(&mut self, id: AgentId) -> Result<Option<Fields>, Error> {
        let mut all = self.world.query::<(Entity, &AgentId)>();
        let Some((agent, _)) = all.iter(&self.world).find(|&(_, &other)| other == id) else {
            return Ok(None);
        };
        let cells = self.reports.columns.iter().zip(self.cells_of(id, agent));
        cells
            .map(|(column, cell)| Ok((column.name.clone(), cell?)))
            .collect::<Result<_, _>>()
            .map(Some)
    }
}
