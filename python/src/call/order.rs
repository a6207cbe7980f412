//! The rows of a column: every agent, or those of one kind, in id order.

use pyo3::prelude::*;
use spinney::prelude::*;

use crate::errors::mistake;

/// It is worked out again only when a query has other agents, or has them in another order.
#[derive(Default)]
pub struct Order {
    as_queried: Vec<(AgentId, Entity)>,
    pub agents: Vec<(AgentId, Entity)>,
    /// By an entity's index. One that has no row has `u32::MAX`, or is past the end.
    rows: Vec<u32>,
}

impl Order {
    pub fn update<All: Iterator<Item = (AgentId, Entity)>>(&mut self, all: impl Fn() -> All) {
        let mut known = self.as_queried.iter();
        let is_same = all().fold(true, |is_same, own| is_same & (known.next() == Some(&own)));
        if is_same && known.next().is_none() {
            return;
        }
        self.as_queried.clear();
        all().for_each(|own| self.as_queried.push(own));
        self.agents.clone_from(&self.as_queried);
        self.agents.sort_unstable_by_key(|&(id, _)| id);
        let last = self.agents.iter().map(|(_, agent)| agent.index_u32() as usize).max();
        self.rows.clear();
        self.rows.resize(last.map_or(0, |last| last + 1), u32::MAX);
        for (row, (_, agent)) in (0..).zip(&self.agents) {
            self.rows[agent.index_u32() as usize] = row;
        }
    }

    #[inline]
    pub fn row(&self, agent: Entity) -> usize {
        self.rows[agent.index_u32() as usize] as usize
    }

    #[inline]
    pub fn has(&self, agent: Entity) -> bool {
        self.rows.get(agent.index_u32() as usize).is_some_and(|&row| row != u32::MAX)
    }

    #[inline]
    pub fn at(&self, row: i64) -> PyResult<(AgentId, Entity)> {
        let found = self.agents.get(row as usize).copied();
        found.ok_or_else(|| {
            mistake(format!("there is no row {row} among {} agents", self.agents.len()))
        })
    }

    /// A column from a value for each agent, or `None` if some have none.
    pub fn gather(&self, values: impl Iterator<Item = (Entity, u64)>) -> Option<Vec<u64>> {
        let mut column = vec![0; self.agents.len()];
        let values = values.filter(|&(agent, _)| self.has(agent));
        let count = values.map(|(agent, bits)| column[self.row(agent)] = bits).count();
        (count == column.len()).then_some(column)
    }
}
