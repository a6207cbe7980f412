//! What a rule can read.

use std::any::{TypeId, type_name};

use bevy_ecs::component::Component;
use glam::{IVec2, ivec2};

use super::cells::{Cells, Count, InputSource, Stripes};
use crate::grid::{Bitboard, Direction, Neighbourhood, REACH};

/// The cells that a [`rule!`](crate::rule) is deciding, and the way to what lies near them.
#[derive(Clone, Copy)]
pub struct Near<'r, 'a: 'r, C: Cells>(pub(super) C::Context<'r, 'a>);

/// A set of cells, as seen from the cells being decided.
///
/// A rule sees up to 3 cells each way. Past a wall there is nothing, and a board that wraps goes on
/// from its other side.
#[derive(Clone, Copy)]
pub struct Around<'r, 'a: 'r, C: Cells> {
    input: C::Input<'r, 'a>,
    context: C::Context<'r, 'a>,
}

/// The free cells, as seen from the cells being decided.
#[derive(Clone, Copy)]
pub struct Free<'r, 'a: 'r, C: Cells> {
    agents: Around<'r, 'a, C>,
    obstacles: Around<'r, 'a, C>,
    room: Around<'r, 'a, C>,
}

impl<C: Cells> Free<'_, '_, C> {
    /// Whether the cell so many to the right and down is free.
    #[inline(always)]
    pub fn at(self, right: i32, down: i32) -> C {
        let is_past_a_wall = self.room.here() & !self.room.at(right, down);
        !(self.agents.at(right, down) | self.obstacles.at(right, down) | is_past_a_wall)
    }

    /// Whether the next cell this way is free.
    #[inline(always)]
    pub fn ahead(self, way: Direction) -> C {
        self.at(way.step().x, way.step().y)
    }
}

impl<'r, 'a, C: Cells> Near<'r, 'a, C> {
    #[inline(always)]
    fn input(self, source: InputSource<'a>) -> Around<'r, 'a, C> {
        Around { input: C::input(self.0, source), context: self.0 }
    }

    /// The layer being rewritten as it was, or the agents that the [`Masks`](crate::grid::Masks) are for.
    #[inline(always)]
    pub fn own(self) -> Around<'r, 'a, C> {
        self.input(InputSource::Own)
    }

    /// A bitboard of yours, with the same edges.
    #[inline(always)]
    pub fn of(self, cells: &'a Bitboard) -> Around<'r, 'a, C> {
        self.input(InputSource::Bitboard(cells))
    }

    /// All agents. Only a rule for [`Masks`](crate::grid::Masks) can read them, or anything else of
    /// the board.
    #[inline(always)]
    pub fn agents(self) -> Around<'r, 'a, C> {
        self.input(InputSource::Agents)
    }

    /// The agents of one [kind](crate::Plan::kind).
    #[inline(always)]
    pub fn kind<K: Component>(self) -> Around<'r, 'a, C> {
        self.input(InputSource::Kind(TypeId::of::<K>(), type_name::<K>()))
    }

    /// The board's obstacles.
    #[inline(always)]
    pub fn obstacles(self) -> Around<'r, 'a, C> {
        self.input(InputSource::Obstacles)
    }

    /// The agents that so far propose one step this way, each on the cell where it stands.
    #[inline(always)]
    pub fn proposing(self, way: Direction) -> Around<'r, 'a, C> {
        self.input(InputSource::Proposing(way))
    }

    /// The cells that a step can enter: no agent, no obstacle, and not past a wall.
    #[inline(always)]
    pub fn free(self) -> Free<'r, 'a, C> {
        Free {
            agents: self.agents(),
            obstacles: self.obstacles(),
            room: self.input(InputSource::Room),
        }
    }

    /// No cell.
    #[inline(always)]
    pub fn none(self) -> C {
        self.all().when(false)
    }

    /// Every cell.
    #[inline(always)]
    pub fn all(self) -> C {
        C::all(self.0)
    }

    /// The cells whose x leaves `remainder` when divided by `period`.
    #[inline(always)]
    pub fn columns(self, period: u32, remainder: u32) -> C {
        self.stripes(ivec2(1, 0), period, remainder)
    }

    /// The cells whose y leaves `remainder` when divided by `period`.
    #[inline(always)]
    pub fn rows(self, period: u32, remainder: u32) -> C {
        self.stripes(ivec2(0, 1), period, remainder)
    }

    /// The cells for which `normal.x * x + normal.y * y` leaves `remainder` when divided by `period`.
    /// With (1, 1) and a period of 2 they make a chessboard.
    #[inline(always)]
    pub fn stripes(self, normal: IVec2, period: u32, remainder: u32) -> C {
        self.input(InputSource::Stripes(Stripes { normal, period, remainder })).here()
    }

    /// Each of `cells` with this probability, by the [`Chance`](crate::Chance) stream `name`.
    ///
    /// Exact mode branches on each of `cells`, so narrow them down first.
    #[inline(always)]
    pub fn keep(self, cells: C, name: &str, probability: f64) -> C {
        C::keep(self.0, cells, name, probability)
    }
}

impl<C: Cells> Around<'_, '_, C> {
    /// Whether the cell itself is in the set.
    #[inline(always)]
    pub fn here(self) -> C {
        self.at(0, 0)
    }

    /// Whether the cell so many to the right and down is in the set.
    #[inline(always)]
    pub fn at(self, right: i32, down: i32) -> C {
        C::read(self.input, right, down)
    }

    /// Whether the next cell this way is in the set.
    #[inline(always)]
    pub fn ahead(self, way: Direction) -> C {
        self.at(way.step().x, way.step().y)
    }

    /// How many of the neighbours are in the set. On a small board that wraps, each cell counts once.
    #[inline(always)]
    pub fn count(self, neighbours: Neighbourhood) -> Count<C> {
        C::note(self.input, neighbours);
        match C::count(self.input, neighbours) {
            Some(count) => count,
            None => Count::of(
                neighbours,
                Near::<C>(self.context).none(),
                #[inline(always)]
                |right, down| self.at(right, down),
            ),
        }
    }

    /// Whether any of the neighbours is in the set.
    #[inline(always)]
    pub fn any(self, neighbours: Neighbourhood) -> C {
        C::note(self.input, neighbours);
        if let Some(count) = C::count(self.input, neighbours) {
            return count.at_least(1);
        }
        let mut any = Near::<C>(self.context).none();
        if neighbours.radius() <= REACH {
            neighbours.for_each_offset(
                #[inline(always)]
                |offset| any |= self.at(offset.x, offset.y),
            );
        }
        any
    }

    /// Whether repeated steps lead to a cell of the set, however far, before they meet one of `blockers`
    /// that is not in it. On a board that wraps, a cell does not see itself.
    #[inline(always)]
    pub fn sees(self, step: IVec2, blockers: Self) -> C {
        C::sees(self.context, [self.input, blockers.input], step)
    }

    /// In how many directions a cell [`sees`](Self::sees) the set. Each of `neighbours` gives a
    /// direction.
    #[inline(always)]
    pub fn count_seen(self, neighbours: Neighbourhood, blockers: Self) -> Count<C> {
        neighbours.check_as_directions();
        C::note(self.input, neighbours);
        let mut count = Count::zero(Near::<C>(self.context).none());
        if neighbours.radius() <= REACH {
            neighbours.for_each_offset(
                #[inline(always)]
                |step| count.add_one(self.sees(step, blockers)),
            );
        }
        count
    }
}
