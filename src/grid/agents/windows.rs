//! Rules that look at the 3×3 cells around an agent and choose a step, for many agents at once.

use bevy_ecs::prelude::*;
use bevy_ecs::query::ArchetypeFilter;
use bevy_ecs::system::SystemParam;
use fearless_simd::i32x16;
use fearless_simd::prelude::*;
use glam::IVec2;
use rayon::prelude::*;

use crate::engine::{Backend, Buffer, Query};
use crate::grid::simd::dense::is_crowded;
use crate::grid::simd::lanes::{self, BATCH, LANES, Placer};
use crate::grid::simd::on_backend;
use crate::grid::{Area, Bitboard, Board, Direction, Plane, Position, Proposal};

/// Agents to a thread's share of the work. Fewer stay on one thread.
const CHUNK: usize = 1 << 15;

/// A short move, as a [`Windows`] rule returns it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step(i32);

impl Step {
    /// No move.
    pub const STAY: Self = Self(0);

    /// So many cells right and down.
    #[inline]
    pub const fn new(right: i16, down: i16) -> Self {
        Self(right as u16 as i32 | (down as i32) << 16)
    }

    fn proposal(self, from: IVec2) -> Proposal {
        let offset = IVec2::new((self.0 as i16).into(), self.0 >> 16);
        if self == Self::STAY { Proposal::NONE } else { Proposal::to(from + offset) }
    }
}

impl From<Direction> for Step {
    fn from(direction: Direction) -> Self {
        Self::new(direction.step().x as i16, direction.step().y as i16)
    }
}

/// A system parameter that writes proposals from a rule over each agent's
/// [`window`](Bitboard::window) on the board. It is several times quicker than a loop.
///
/// ```
/// use spinney::prelude::*;
///
/// fn fall(mut grains: Query<(&Position, &mut Proposal)>, mut windows: Windows) -> Result {
///     const BELOW: u32 = 1 << 7;
///     windows.propose(&mut grains, |near| if near & BELOW == 0 { Step::new(0, 1) } else { Step::STAY })
/// }
/// # let registry = models::builtin().extend("elves", |plan| _ = plan.replace("propose", fall));
/// # spinney::run(&Scenario::open(&registry, "elves", &["rounds=2"])?)?;
/// # Ok::<(), Error>(())
/// ```
#[derive(SystemParam)]
pub struct Windows<'w, 's> {
    board: Res<'w, Board>,
    backend: Res<'w, Backend>,
    /// For each byte of the board, ten bits from it on in each of three rows.
    stacks: Buffer<'s, Vec<i32>>,
}

impl Windows<'_, '_> {
    /// Sets the proposal of each of `agents`. The rule vectorizes if it only selects among values.
    #[inline]
    pub fn propose<F: ArchetypeFilter>(
        &mut self,
        agents: &mut Query<(&Position, &mut Proposal), F>,
        rule: impl Fn(u32) -> Step + Copy + Sync,
    ) -> Result {
        let (board, backend) = (self.board.agents(), *self.backend);
        let is_crowded = is_crowded(board.plane.frame(), agents.count());
        if is_crowded {
            stack_rows(backend, &board.plane, &mut self.stacks);
        }
        let stacks = &self.stacks[..];
        let propose = |(positions, proposals): (&[Position], &mut [Proposal])| {
            if is_crowded {
                propose_in_lanes(backend, board, stacks, positions, proposals, rule);
            } else {
                for (position, proposal) in positions.iter().zip(proposals) {
                    *proposal = rule(board.window(position.0).into()).proposal(position.0);
                }
            }
        };
        for (positions, mut proposals) in agents.in_any_order_mut().contiguous_iter_mut()? {
            if positions.len() <= CHUNK {
                propose((positions, &mut proposals));
            } else {
                positions.par_chunks(CHUNK).zip(proposals.par_chunks_mut(CHUNK)).for_each(propose);
            }
        }
        Ok(())
    }
}

fn stack_rows(backend: Backend, plane: &Plane, stacks: &mut Vec<i32>) {
    let ((bytes, start), stride) = (plane.padded(), plane.stride());
    stacks.resize(plane.bytes().len(), 0);
    let stacks = &mut stacks[..];
    on_backend!(backend, _simd => {
        let count = stacks.len();
        let row = |row: usize| (&bytes[start + row * stride - stride..][..count], &bytes[start + row * stride - stride + 1..][..count]);
        let (above, level, below) = (row(0), row(1), row(2));
        for at in 0..count {
            let ten = |(own, next): (&[u8], &[u8])| i32::from(u16::from(own[at]) | u16::from(next[at] & 3) << 8);
            stacks[at] = ten(above) | ten(level) << 10 | ten(below) << 20;
        }
    });
}

fn propose_in_lanes(
    backend: Backend,
    board: &Bitboard,
    stacks: &[i32],
    positions: &[Position],
    proposals: &mut [Proposal],
    rule: impl Fn(u32) -> Step + Copy,
) {
    // Places are those of each window's left middle cell. Agents at the sides are done one by one.
    let frame = board.plane.frame();
    let inside = board.edges().period().unwrap_or(frame.size);
    let centres = Area { min: frame.min + 1, size: inside - 2 };
    let is_roomy = centres.size.min_element() > 0;
    let all = &mut *proposals;
    let all_inside = is_roomy
        && on_backend!(backend, simd => propose_inside(simd, centres, frame.size.x, stacks, positions, all, rule));
    if !all_inside {
        for (position, proposal) in positions
            .iter()
            .zip(proposals)
            .filter(|(position, _)| !is_roomy || !centres.contains(position.0))
        {
            *proposal = rule(board.window(position.0).into()).proposal(position.0);
        }
    }
}

#[inline(always)]
fn propose_inside<S: Simd>(
    simd: S,
    centres: Area,
    width: i32,
    stacks: &[i32],
    positions: &[Position],
    proposals: &mut [Proposal],
    rule: impl Fn(u32) -> Step,
) -> bool {
    let (placer, mut all_inside) =
        (Placer::new(simd, centres, width), i32x16::splat(simd, 0).simd_eq(0));
    let (mut entries, mut shifts) = ([[0; LANES]; BATCH], [[0; LANES]; BATCH]);
    for (positions, proposals) in
        positions.chunks(LANES * BATCH).zip(proposals.chunks_mut(LANES * BATCH))
    {
        let entries = &mut entries[..positions.len().div_ceil(LANES)];
        for (group, (entries, shifts)) in entries.iter_mut().zip(&mut shifts).enumerate() {
            let (places, inside) = placer.places(lanes::load(simd, positions, group, centres.min));
            ((places + width) >> 3).store_slice(entries);
            (places & 7).store_slice(shifts);
            all_inside &= inside;
        }
        lanes::look_up(stacks, entries);
        for (entry, &shift) in entries.as_flattened_mut().iter_mut().zip(shifts.as_flattened()) {
            let rows = (*entry as u32).wrapping_shr(shift as u32);
            *entry = rule(rows & 0o7 | rows >> 7 & 0o70 | rows >> 14 & 0o700).0;
        }
        for (group, steps) in entries.iter().enumerate() {
            let (from, steps) =
                (lanes::load(simd, positions, group, centres.min), i32x16::from_slice(simd, steps));
            let [low, high] = lanes::unpack(simd, steps);
            let none = [lanes::splat(simd, Proposal::NONE.0); 2];
            lanes::store(
                proposals,
                group,
                lanes::choose(simd, steps.simd_eq(0), none, [from[0] + low, from[1] + high]),
            );
        }
    }
    all_inside.all_true()
}
