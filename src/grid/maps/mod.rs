//! Maps and plans from files. Start here. `legend.rs` says what their symbols and colours mean, and
//! `text.rs` and `picture/` read them. `numbers.rs` reads a number for each cell, and `pattern.rs` a
//! pattern for Life. `table.rs` finds the cells of any map that is a table, `esri.rs` reads the header
//! of an ESRI grid, and `symbols.rs` turns symbols into bitboards.

mod esri;
mod legend;
mod numbers;
mod pattern;
mod picture;
mod symbols;
mod table;
mod text;

use std::str::FromStr;

use glam::IVec2;

pub use self::legend::{Legend, Meanings};
pub use self::pattern::Pattern;
use crate::base::{Error, Notes};
use crate::engine::Plan;
use crate::grid::{Area, Bitboard, Edges, Layer, Plane};
use crate::input::{Form, InputPath, Text};

/// A rectangle of `.` and `N` other symbols, read into a layer for each.
#[derive(Clone, Debug)]
pub(crate) struct Map<const N: usize> {
    /// Its width and height. The top left cell is (0, 0).
    pub size: IVec2,
    /// The cells of each symbol, on boards that grow.
    pub layers: [Bitboard; N],
}

impl<const N: usize> Map<N> {
    /// Reads a map of text, whose symbols are those of a legend.
    pub fn parse(text: &Text, legend: &Legend<N>, notes: &Notes) -> Result<Self, Error> {
        text::parse(text, legend, notes)
    }

    /// A map of nothing but ground.
    pub(crate) fn blank(size: IVec2) -> Result<Self, Error> {
        let frame = Area { min: IVec2::ZERO, size }.framed(IVec2::ZERO)?;
        let layers = [(); N].map(|()| Bitboard::of_plane(Edges::GROW, Plane::new(frame)));
        Ok(Self { size, layers })
    }
}

/// # Maps
///
/// Each reads the file that the parameter `name` gives. `edges` makes the board's edges from the
/// map's width and height: `Edges::walls`, `Edges::wrap`, or `|_, _| Ok(Edges::GROW)`.
impl Plan {
    /// Reads a map as text or as a PNG, into a bitboard for each kind of a [`Legend`], or for each
    /// of some ASCII symbols such as `*b"T~"`.
    pub fn read_map<const N: usize>(
        &self,
        name: &str,
        path: &InputPath,
        legend: impl Into<Legend<N>>,
        edges: impl FnOnce(u32, u32) -> Result<Edges, Error>,
    ) -> Result<[Bitboard; N], Error> {
        let legend = legend.into();
        let bytes = self.read_bytes(name, path)?;
        let Map { size, mut layers } =
            match picture::read(name, path, &bytes, &legend, self.notes())? {
                Some(map) => map,
                None => {
                    Map::parse(&self.read_as(name, path, Form::Symbols)?, &legend, self.notes())?
                }
            };
        let edges = edges(size.x as u32, size.y as u32)?;
        for layer in layers.iter_mut().filter(|layer| layer.edges() != edges) {
            *layer = layer.with_edges(edges)?;
        }
        Ok(layers)
    }

    /// Reads a map of numbers, parted by spaces, tabs, commas or semicolons, or else a digit a cell, or an
    /// ESRI ASCII grid.
    /// [`Layer::cells_where`] makes bitboards of it.
    pub fn read_layer<T: FromStr + Clone + Default>(
        &self,
        name: &str,
        path: &InputPath,
        edges: impl FnOnce(u32, u32) -> Result<Edges, Error>,
    ) -> Result<Layer<T>, Error> {
        numbers::parse_layer(&self.read_as(name, path, Form::Numbers)?, edges, self.notes())
    }
}
