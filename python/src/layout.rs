//! The names that Python has declared, and where their values are kept.

use std::ops::Range;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use spinney::prelude::*;

use crate::errors::mistake;
use crate::store::{ArrayShape, Column, PythonColumns, Slot};

/// Where a model's agents are.
#[derive(Clone, Copy, Default)]
pub enum Home {
    /// With what a number of steps means there.
    Grid(Edges, fn(u16) -> Neighbourhood),
    Space(Region),
    /// On a network, or in no space.
    Elsewhere,
    /// Wherever a Rust model has them.
    #[default]
    Unknown,
}

impl Home {
    /// Those of a field that lies under the agents.
    pub fn edges(self) -> Option<Edges> {
        match self {
            Self::Grid(edges, _) => Some(edges),
            Self::Space(region) => {
                let [width, height] = region.size().ceil().as_uvec2().to_array();
                let wraps = region.locate(region.size()) == DVec2::ZERO;
                if wraps { Edges::wrap(width, height) } else { Edges::walls(width, height) }.ok()
            }
            Self::Elsewhere | Self::Unknown => None,
        }
    }
}

/// The names of all that Python has declared.
#[derive(Resource, Clone, Default)]
pub struct Layout {
    pub columns: Vec<Column>,
    pub slots: Vec<(String, Slot)>,
    pub home: Home,
    pub has_places: bool,
    pub shares_cells: bool,
    /// The places of the columns that make up each vector.
    pub vectors: Vec<(String, Range<usize>)>,
    /// For each kind of agent, the places of its own columns and their defaults. Kinds have numbers from
    /// 1, and an agent of no kind has 0.
    pub kinds: Vec<Vec<(usize, u64)>>,
    /// The place of the column that has each agent's kind, if there are any.
    pub kind_place: Option<usize>,
}

impl Layout {
    #[inline]
    pub fn kind_of(&self, row: &PythonColumns) -> u64 {
        self.kind_place.map_or(0, |place| self.columns[place].get(row))
    }

    pub fn kind_name(&self, kind: u64) -> Option<&str> {
        let kinds = &self.columns[self.kind_place.filter(|_| kind > 0)?].categories;
        Some(&kinds.get(kind as usize)?.0)
    }

    /// The columns of a vector, or the one column with this name, or none.
    #[inline]
    fn parts(&self, name: &str) -> &[Column] {
        match self.columns.iter().find(|column| column.name == name) {
            Some(column) => std::slice::from_ref(column),
            None => self.vector(name).unwrap_or_default(),
        }
    }

    #[inline]
    pub fn vector(&self, name: &str) -> Option<&[Column]> {
        let (_, places) = self.vectors.iter().find(|(own, _)| own == name)?;
        Some(&self.columns[places.clone()])
    }

    /// Hands `take` the place and the bits of each of the [`parts`](Self::parts) of a value.
    #[inline]
    pub fn spread(
        &self,
        (name, value): (&str, &Bound<PyAny>),
        mut take: impl FnMut(usize, u64) -> PyResult<()>,
    ) -> PyResult<()> {
        match self.parts(name) {
            [] => Err(mistake(format!("Python has declared no column `{name}`"))),
            [column] if column.name == name => take(column.place, column.fit(value)?),
            parts => {
                let items = value.extract::<Vec<Bound<PyAny>>>().ok();
                let items = items.filter(|items| items.len() == parts.len()).ok_or_else(|| {
                    let count = parts.len();
                    PyValueError::new_err(format!(
                        "`{name}` takes {count} numbers, and not {value:?}"
                    ))
                })?;
                parts
                    .iter()
                    .zip(items)
                    .try_for_each(|(part, item)| take(part.place, part.fit(&item)?))
            }
        }
    }

    /// An agent's value in the column at a place, unless its kind does not have that.
    #[inline]
    pub fn value(&self, place: usize, row: &PythonColumns) -> Option<u64> {
        let column = &self.columns[place];
        column.is_of(self.kind_of(row)).then(|| column.get(row))
    }

    /// Makes an agent one of a kind, with that kind's defaults, unless it is one already.
    pub fn give_kind(&self, row: &mut PythonColumns, kind: u64) {
        let Some(place) = self.kind_place.filter(|_| self.kind_of(row) != kind) else { return };
        let own_columns = self.columns.iter().filter(|column| column.kinds.is_some());
        own_columns.for_each(|column| column.set(row, column.default));
        self.columns[place].set(row, kind);
        let own = (kind as usize).checked_sub(1).map(|number| &self.kinds[number]);
        for &(place, default) in own.into_iter().flatten() {
            self.columns[place].set(row, default);
        }
    }

    /// A newborn that starts as `row`, with the `kind` and the columns that Python gives it.
    pub fn newborn(
        &self,
        mut row: PythonColumns,
        given: Option<&Bound<PyDict>>,
    ) -> PyResult<PythonColumns> {
        let Some(given) = given else { return Ok(row) };
        if let Some((name, place)) = given.get_item("kind")?.zip(self.kind_place) {
            self.give_kind(&mut row, self.columns[place].fit(&name)?);
        }
        for (name, value) in given {
            let name: &str = name.extract()?;
            self.spread((name, &value), |place, bits| {
                let lacking = || mistake(format!("newborns of that kind have no column `{name}`"));
                self.value(place, &row).ok_or_else(lacking)?;
                self.columns[place].set(&mut row, bits);
                Ok(())
            })?;
        }
        Ok(row)
    }

    /// The place among the state's names of an array with a value for each cell, and its shape.
    pub fn field(&self, name: &str) -> Option<(usize, &ArrayShape)> {
        let place = self.slots.iter().position(|(own, _)| own == name)?;
        let (Slot::Array(_, shape), Some(area)) = (&self.slots[place].1, self.home.edges()?.area())
        else {
            return None;
        };
        (shape.lengths == [area.size.y as usize, area.size.x as usize]).then_some((place, shape))
    }
}
