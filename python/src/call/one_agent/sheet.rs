//! The columns of all agents for the length of one loop, laid flat, where a search can read them far
//! faster than through a query.

use spinney::prelude::*;

use super::planes::{Planes, Tests};
use crate::layout::Layout;
use crate::store::{Column, PythonColumns};

/// Each list is by an entity's index.
#[derive(Default)]
pub struct Sheet {
    /// The number of each agent's kind.
    kinds: Vec<u8>,
    columns: Vec<Vec<u64>>,
    /// Whether any agent has been removed by another. Until then, nobody who has been found can be dead.
    pub has_removals: bool,
    /// Whatever moves an agent or removes one must tell these.
    pub planes: Planes,
}

impl Sheet {
    pub fn of<'a>(
        layout: &Layout,
        rows: impl Iterator<Item = (Entity, &'a PythonColumns)>,
    ) -> Self {
        let mut sheet = Self { columns: vec![Vec::new(); layout.columns.len()], ..Self::default() };
        for (agent, row) in rows {
            if sheet.kinds.len() <= agent.index_u32() as usize {
                let length = (agent.index_u32() as usize + 1).next_power_of_two();
                sheet.kinds.resize(length, 0);
                sheet.columns.iter_mut().for_each(|values| values.resize(length, 0));
            }
            sheet.put_row(layout, agent, row);
        }
        sheet
    }

    #[inline]
    pub fn kind(&self, agent: Entity) -> u64 {
        self.kinds.get(agent.index_u32() as usize).map_or(0, |&kind| kind.into())
    }

    /// An agent's value, unless its kind does not have that column.
    #[inline]
    pub fn value(&self, agent: Entity, column: &Column) -> Option<u64> {
        let value = *self.columns[column.place].get(agent.index_u32() as usize)?;
        (column.kinds.is_none() || column.is_of(self.kind(agent))).then_some(value)
    }

    /// Whether an agent has some values, with no branch on what it has.
    #[inline]
    pub fn passes(&self, layout: &Layout, agent: Entity, tests: &Tests) -> bool {
        let has = |&(place, wanted): &(usize, u64)| {
            let (column, value) =
                (&layout.columns[place], self.columns[place].get(agent.index_u32() as usize));
            value.is_some_and(|&own| {
                column.kind.are_equal(own, wanted) & column.is_of(self.kind(agent))
            })
        };
        tests.iter().fold(true, |all, test| all & has(test))
    }

    #[inline]
    pub fn put(&mut self, layout: &Layout, agent: Entity, place: usize, bits: u64) {
        if layout.kind_place == Some(place) {
            let mut row = self.row(layout, agent);
            layout.give_kind(&mut row, bits);
            self.put_row(layout, agent, &row);
        } else {
            self.columns[place][agent.index_u32() as usize] = bits;
        }
        if !self.planes.is_empty() {
            let mut planes = std::mem::take(&mut self.planes);
            planes.retest(agent, |tests| self.passes(layout, agent, tests));
            self.planes = planes;
        }
    }

    /// Writes a value that is no kind, unless the agent may lack it or be dead, or a plane must be told.
    #[inline]
    pub fn put_plainly(&mut self, agent: Entity, column: &Column, bits: u64) -> Option<()> {
        self.value(agent, column).filter(|_| !self.has_removals && self.planes.is_empty())?;
        self.columns[column.place][agent.index_u32() as usize] = bits;
        Some(())
    }

    /// Has the CPU fetch an agent's values while Python gets ready to call its rule.
    #[inline]
    pub fn fetch(&self, agent: Entity) {
        for values in self.columns.iter().take(4) {
            std::hint::black_box(values.get(agent.index_u32() as usize).copied());
        }
    }

    #[inline]
    fn put_row(&mut self, layout: &Layout, agent: Entity, row: &PythonColumns) {
        let index = agent.index_u32() as usize;
        self.kinds[index] = layout.kind_of(row) as u8;
        for (values, column) in self.columns.iter_mut().zip(&layout.columns) {
            values[index] = column.get(row);
        }
    }

    pub fn row(&self, layout: &Layout, agent: Entity) -> PythonColumns {
        let mut row = PythonColumns::default();
        self.copy_to(layout, agent, &mut row);
        row
    }

    #[inline]
    pub fn copy_to(&self, layout: &Layout, agent: Entity, row: &mut PythonColumns) {
        for (values, column) in self.columns.iter().zip(&layout.columns) {
            column.set(row, values[agent.index_u32() as usize]);
        }
    }
}
