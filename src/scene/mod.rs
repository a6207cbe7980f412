//! What a picture shows, whatever the space. Start here, and then at `painters.rs`, which has what a
//! model asks to be drawn. Each space turns its agents into [`Marks`].

mod painters;

use std::ops::RangeInclusive;
use std::rc::Rc;

use bevy_ecs::entity::Entity;
use glam::{DVec2, IVec2};

pub(crate) use self::painters::{Painters, Picked};

pub(crate) type Colour = [u8; 3];

/// The name of the layer of agents that no other layer has.
pub(crate) const OTHERS: &str = "others";

/// What a layer of a picture stands for, from the bottom up.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Role {
    Obstacles,
    Ground,
    Links,
    Agents,
}

/// Some cells, each with a level from 0 to 255, which only a shaded layer heeds.
pub(crate) trait CellSet {
    /// The top left cell of the box to show, and its size.
    fn extent(&self) -> [IVec2; 2];

    fn are_hexagons(&self) -> bool;

    fn level(&self, cell: IVec2) -> Option<u8>;

    fn each(&self, visit: &mut dyn FnMut(IVec2, u8));
}

/// The cells of a shaded layer at which it is stronger than each of those below it.
pub(crate) struct Strongest {
    pub top: Rc<dyn CellSet>,
    pub below: Vec<Rc<dyn CellSet>>,
}

impl Strongest {
    fn shows(&self, cell: IVec2, level: u8) -> bool {
        self.below.iter().all(|layer| layer.level(cell) < Some(level))
    }
}

impl CellSet for Strongest {
    fn extent(&self) -> [IVec2; 2] {
        self.top.extent()
    }

    fn are_hexagons(&self) -> bool {
        self.top.are_hexagons()
    }

    fn level(&self, cell: IVec2) -> Option<u8> {
        self.top.level(cell).filter(|&level| self.shows(cell, level))
    }

    fn each(&self, visit: &mut dyn FnMut(IVec2, u8)) {
        self.top.each(&mut |cell, level| {
            if self.shows(cell, level) {
                visit(cell, level);
            }
        });
    }
}

/// An agent off the grid. With no heading it is a disc.
#[derive(Clone, Copy)]
pub(crate) struct Dot {
    pub agent: Entity,
    pub place: DVec2,
    pub heading: DVec2,
    pub level: u8,
}

pub(crate) enum Marks {
    Cells(Rc<dyn CellSet>),
    Dots(Vec<Dot>),
    Lines { ends: Vec<[DVec2; 2]>, are_arrows: bool },
}

impl Marks {
    fn is_empty(&self) -> bool {
        match self {
            Self::Cells(cells) => {
                let mut is_empty = true;
                cells.each(&mut |_, _| is_empty = false);
                is_empty
            }
            Self::Dots(dots) => dots.is_empty(),
            Self::Lines { ends, .. } => ends.is_empty(),
        }
    }
}

pub(crate) struct SceneLayer {
    pub role: Role,
    pub name: String,
    pub symbol: char,
    /// What the lowest and the highest level stand for, if it is shaded.
    pub range: Option<RangeInclusive<f64>>,
    pub colour: Option<Colour>,
    pub marks: Marks,
}

impl SceneLayer {
    pub fn new(role: Role, name: &str, symbol: char, marks: Marks) -> Self {
        Self { role, name: name.to_owned(), symbol, range: None, colour: None, marks }
    }

    pub fn cells(&self) -> Option<&dyn CellSet> {
        if let Marks::Cells(cells) = &self.marks { Some(&**cells) } else { None }
    }
}

/// The rectangle from the origin that dots lie in. A cell is a unit square of it.
#[derive(Clone, Copy)]
pub(crate) struct Canvas {
    pub size: DVec2,
    /// Whether its edges are those of the world.
    pub is_framed: bool,
    /// How many agents there are, drawn or not.
    pub agents: usize,
}

/// A world's layers, from the bottom up.
pub(crate) struct Scene {
    /// `None` if it is all cells.
    pub canvas: Option<Canvas>,
    pub layers: Vec<SceneLayer>,
    /// Words on the canvas, each with the middle of its foot.
    pub labels: Vec<(DVec2, String)>,
}

impl Scene {
    pub fn is_of_hexagons(&self) -> bool {
        let mut sets = self.layers.iter().filter_map(SceneLayer::cells);
        self.canvas.is_none() && sets.any(CellSet::are_hexagons)
    }
}

/// Where a value lies in a range, from 0 to 255. One outside it is at its end, and NaN is nowhere.
pub(crate) fn level(value: f64, range: &RangeInclusive<f64>) -> Option<u8> {
    let share = (value - range.start()) / (range.end() - range.start());
    (!value.is_nan()).then(|| (255.0 * share).round() as u8)
}

/// Reads `#rrggbb`.
pub(crate) fn parse_colour(text: &str) -> Option<Colour> {
    let digits =
        text.strip_prefix('#').filter(|digits| digits.len() == 6 && !digits.starts_with('+'))?;
    let [_, colour @ ..] = u32::from_str_radix(digits, 16).ok()?.to_be_bytes();
    Some(colour)
}
