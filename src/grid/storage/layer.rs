//! A value for each cell.

use std::any::Any;
use std::ops::{Index, IndexMut};

use glam::{IVec2, ivec2};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use crate::base::{Error, has_room_for};
use crate::engine::fail;
use crate::grid::geometry::edges::past_the_wall;
use crate::grid::{Area, Bitboard, Edges, Neighbourhood};

/// A value for each cell, such as a distance or a height of grass. Keep it in a resource.
///
/// ```
/// use spinney::prelude::*;
///
/// let mut heat = Layer::new(Edges::GROW, 0);
/// heat[ivec2(0, 0)] = 9;
/// heat.change_near(ivec2(0, 0), Neighbourhood::VonNeumann(1), |_, heat| *heat += 2)?;
/// assert_eq!(heat.cells_where(|&heat| heat > 0).count(), 5);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Layer<T> {
    edges: Edges,
    pub(in crate::grid) frame: Area,
    pub(in crate::grid) values: Vec<T>,
    pub(in crate::grid) fill: T,
}

/// For each type of value, the memory that the next rewrite of a layer will fill.
#[derive(Default)]
pub struct SpareValues(Vec<Box<dyn Any + Send + Sync>>);

impl SpareValues {
    pub(in crate::grid) fn of<T: Send + Sync + 'static>(&mut self) -> &mut Vec<T> {
        if !self.0.iter().any(|values| values.is::<Vec<T>>()) {
            self.0.push(Box::new(Vec::<T>::new()));
        }
        self.0.iter_mut().find_map(|values| values.downcast_mut()).expect("it was just added")
    }
}

/// Fails the model or the system unless there is room for a value in each cell of a frame.
pub(in crate::grid) fn check_room<T>(frame: Area) {
    if !has_room_for(frame.count() * size_of::<T>() as u64) {
        let problem =
            format!("a layer of {} cells is too large for the memory at hand", frame.count());
        fail(Error::run(problem).help("use a smaller board"));
    }
}

impl<T: Clone> Layer<T> {
    /// A layer with `fill` in every cell. Fails the model or the system if there is no room for it.
    pub fn new(edges: Edges, fill: T) -> Self {
        let frame = edges.area().unwrap_or_default();
        check_room::<T>(frame);
        Self { edges, frame, values: vec![fill.clone(); frame.count() as usize], fill }
    }

    /// Its edges.
    pub fn edges(&self) -> Edges {
        self.edges
    }

    /// A cell's value. Past a wall it is the fill.
    #[inline(always)]
    pub fn get(&self, cell: IVec2) -> &T {
        match self.frame.index_of(cell) {
            Some(index) => &self.values[index],
            None => self.get_past_the_frame(cell),
        }
    }

    #[cold]
    #[inline(never)]
    fn get_past_the_frame(&self, cell: IVec2) -> &T {
        self.index_once_wrapped(cell).map_or(&self.fill, |index| &self.values[index])
    }

    /// A cell's value, to change. Fails past a wall or the limit of growth.
    #[inline(always)]
    pub fn get_mut(&mut self, cell: IVec2) -> Result<&mut T, Error> {
        match self.frame.index_of(cell) {
            Some(index) => Ok(&mut self.values[index]),
            None => self.wrap_or_grow(cell),
        }
    }

    fn index_once_wrapped(&self, cell: IVec2) -> Option<usize> {
        self.frame.index_of(self.edges.locate(cell)?)
    }

    #[cold]
    #[inline(never)]
    fn wrap_or_grow(&mut self, cell: IVec2) -> Result<&mut T, Error> {
        if let Some(index) = self.index_once_wrapped(cell) {
            return Ok(&mut self.values[index]);
        }
        if !self.edges.are_endless() {
            return Err(past_the_wall(cell));
        }
        // Only the sides that fall short move, or a long thin layer would grow fat too.
        let roomy = self.frame.grown_to(cell)?;
        let old = self.frame;
        let is_first = self.frame.count() == 0;
        let min = IVec2::select(cell.cmplt(old.min), roomy.min, old.min);
        let max = IVec2::select(cell.cmpgt(old.max()), roomy.max(), old.max());
        let frame = if is_first { roomy } else { Area::around([min, max]) };
        self.values = frame.cells().map(|cell| self.get(cell).clone()).collect();
        self.frame = frame;
        self.get_mut(cell)
    }

    /// Hands `change` each cell near `centre` with its value. Fails past the limit of growth.
    #[inline]
    pub fn change_near(
        &mut self,
        centre: IVec2,
        near: Neighbourhood,
        mut change: impl FnMut(IVec2, &mut T),
    ) -> Result<(), Error> {
        near.check(self.edges);
        let radius = near.radius();
        let corners = [-1, 1].map(|sign| centre.saturating_add(IVec2::splat(sign * radius)));
        let (Neighbourhood::Moore(_), [Some(mut first), Some(_)]) =
            (near, corners.map(|cell| self.frame.index_of(cell)))
        else {
            return near
                .around(centre, self.edges)
                .try_for_each(|cell| self.get_mut(cell).map(|value| change(cell, value)));
        };
        for y in corners[0].y..corners[1].y + 1 {
            let row = &mut self.values[first..][..2 * radius as usize + 1];
            for (x, value) in (corners[0].x..).zip(row) {
                if ivec2(x, y) != centre {
                    change(ivec2(x, y), value);
                }
            }
            first += self.frame.size.x as usize;
        }
        Ok(())
    }

    /// The cells whose values pass `test`. On a growing board, the fill must not pass it.
    pub fn cells_where(&self, test: impl Fn(&T) -> bool) -> Bitboard {
        let mut cells = Bitboard::new(self.edges);
        let passing = self.frame.cells().zip(&self.values).filter(|(_, value)| test(value));
        // A cell that a layer has room for is within the limits of a board.
        passing.for_each(|(cell, _)| _ = cells.insert(cell));
        cells
    }

    /// The stored values in reading order: every cell's on a bounded board.
    pub fn values(&self) -> &[T] {
        &self.values
    }

    /// The stored values, to change all at once. On a growing board, which cells are stored is not
    /// defined, so leave those that hold the fill as they are.
    pub fn values_mut(&mut self) -> &mut [T] {
        &mut self.values
    }
}

/// As [`get`](Layer::get).
impl<T: Clone> Index<IVec2> for Layer<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, cell: IVec2) -> &T {
        self.get(cell)
    }
}

/// As [`get_mut`](Layer::get_mut), but a cell past a wall fails the running system.
impl<T: Clone> IndexMut<IVec2> for Layer<T> {
    #[inline(always)]
    fn index_mut(&mut self, cell: IVec2) -> &mut T {
        self.get_mut(cell).unwrap_or_else(|error| fail(error))
    }
}

impl<T: Clone + PartialEq> Layer<T> {
    /// The box around the cells that differ from the fill.
    pub(crate) fn filled_area(&self) -> Area {
        self.area_where(|value| *value != self.fill)
    }

    fn area_where(&self, is_filled: impl Fn(&T) -> bool + Copy) -> Area {
        let rows = self.values.chunks(self.frame.size.x.max(1) as usize);
        let ends = (0..).zip(rows).filter_map(|(y, row): (i32, &[T])| {
            let ends = [row.iter().position(is_filled)?, row.iter().rposition(is_filled)?];
            Some(ends.map(|x| self.frame.min + ivec2(x as i32, y)))
        });
        Area::around(ends.flatten())
    }
}

/// Stores only the area that differs from the fill, so that equal layers are stored alike.
impl<T: Clone + PartialEq + Serialize> Serialize for Layer<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        // Values can be equal and yet be stored differently, as 0.0 and -0.0 are.
        let fill = postcard::to_stdvec(&self.fill).map_err(ser::Error::custom)?;
        let is_stored_as_the_fill =
            |value: &T| postcard::serialize_with_flavor(value, Expected(&fill)).is_ok();
        let area = self.area_where(|value| *value != self.fill || !is_stored_as_the_fill(value));
        let values: Vec<&T> = area.cells().map(|cell| self.get(cell)).collect();
        (self.edges, &self.fill, area, values).serialize(serializer)
    }
}

/// The bytes that a value has still to be stored as. Any others are an error.
struct Expected<'a>(&'a [u8]);

impl postcard::ser_flavors::Flavor for Expected<'_> {
    type Output = ();

    #[inline(always)]
    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        let is_expected = self.0.split_off_first() == Some(&byte);
        is_expected.then_some(()).ok_or(postcard::Error::SerializeBufferFull)
    }

    #[inline(always)]
    fn finalize(self) -> postcard::Result<()> {
        self.0.is_empty().then_some(()).ok_or(postcard::Error::SerializeBufferFull)
    }
}

impl<'de, T: Clone + Deserialize<'de>> Deserialize<'de> for Layer<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (edges, fill, area, values) = <(Edges, T, Area, Vec<T>)>::deserialize(deserializer)?;
        let unpack = || {
            if area.checked()?.count() != values.len() as u64 {
                return Err(Error::input("a stored layer does not fill its area"));
            }
            let mut layer = Self::new(edges.checked()?, fill);
            for (cell, value) in area.cells().zip(values) {
                *layer.get_mut(cell)? = value;
            }
            Ok(layer)
        };
        unpack().map_err(de::Error::custom)
    }
}
