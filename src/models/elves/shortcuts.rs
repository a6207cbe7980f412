//! The two fast tiers: a system for each stage, around that stage's kernel.

use bevy_ecs::prelude::*;

use super::kernels::{self, Proposals};
use super::rules::SettledRound;
use super::window::Window;
use super::{Order, tracking};
use crate::engine::{Backend, Encore, Plan, Round, Shortcut, Tier};
use crate::grid::{Area, Bitboard, Board, Plane, Position, Proposal, Seats};
use crate::input::Error;

pub(super) fn add(plan: &mut Plan) {
    let kernels = |tier, encore: Option<Encore>| {
        let start_afresh =
            move |mut planes: ResMut<Planes>, backend: Res<Backend>, order: Res<Order>| -> Result {
                *planes = Planes::new(*backend, encore.clone(), &Plane::default());
                // The kernels give each direction one plane.
                Ok(order.check()?)
            };
        let shortcut = Shortcut::new(tier).prepare(start_afresh);
        shortcut.instead_of("propose", propose).instead_of("resolve_clashes", resolve)
    };
    let encore = Encore::default();
    let planes = kernels(Tier::Planes, Some(encore.clone()))
        .in_parts(encore)
        .instead_of("move_agents", step)
        .finish_when(|planes: Res<Planes>| planes.is_settled)
        .metric("moved", count_movers)
        .catch_up(seat_elves);
    let tracked = kernels(Tier::Tracked, None)
        .instead_of("move_agents", tracking::step_and_follow)
        .marks_changes()
        .leaves_stale::<Proposal>()
        .leaves_stale::<Seats>();
    plan.insert(Planes::new(Backend::portable(), None, &Plane::default()))
        .unsaved::<Planes>()
        .shortcut(planes)
        .shortcut(tracked);
}

/// What the kernels hand from stage to stage. The planes cover the board, or a window on it.
#[derive(Resource)]
pub(super) struct Planes {
    pub backend: Backend,
    pub proposals: Proposals,
    pub flips: Plane,
    /// The board's frame.
    frame: Area,
    /// Without an encore there can be no window.
    encore: Option<Encore>,
    window: Option<Window>,
    is_settled: bool,
    /// Rounds until an elf could reach the rim of the frame.
    safe_rounds: u32,
}

impl Planes {
    fn new(backend: Backend, encore: Option<Encore>, board: &Plane) -> Self {
        let (window, part) = encore.as_ref().and_then(|encore| Window::over(board, encore)).unzip();
        let (frame, covered) = (board.frame(), part.unwrap_or(board.frame()));
        let (proposals, flips) = ([covered; 4].map(Plane::new), Plane::new(covered));
        Self { backend, proposals, flips, frame, encore, window, is_settled: false, safe_rounds: 0 }
    }

    /// Grows the board and the planes, if an elf could otherwise leave them in this round.
    fn start_round(&mut self, elves: &mut Bitboard) -> Result<(), Error> {
        if self.safe_rounds == 0 {
            let safe_rounds = elves.keep_off_the_rim()?;
            if elves.plane.frame() != self.frame {
                *self = Self::new(self.backend, self.encore.take(), &elves.plane);
            }
            self.safe_rounds = safe_rounds;
        }
        (self.safe_rounds, self.is_settled) = (self.safe_rounds.saturating_sub(1), true);
        Ok(())
    }
}

fn propose(mut board: ResMut<Board>, mut planes: ResMut<Planes>, order: Res<Order>) -> Result {
    let (elves, planes) = (&mut board.agents, &mut *planes);
    if planes.window.as_ref().is_none_or(Window::is_at_the_top) {
        planes.start_round(elves)?;
    }
    let offset = planes.window.as_ref().map_or(0, Window::offset);
    kernels::propose(planes.backend, &elves.plane, offset, *order, &mut planes.proposals);
    Ok(())
}

fn resolve(mut planes: ResMut<Planes>) {
    let Planes { backend, proposals, flips, window, is_settled, .. } = &mut *planes;
    let blocks = window.as_ref().map_or(0..flips.blocks().len(), Window::middle);
    *is_settled &= !kernels::resolve(*backend, proposals, blocks, flips);
}

fn step(mut board: ResMut<Board>, mut planes: ResMut<Planes>) {
    let Planes { backend, flips, window, .. } = &mut *planes;
    let (flips, elves) = (flips.blocks(), board.agents.plane.blocks_mut());
    match window {
        Some(window) => window.step(*backend, flips, elves),
        None => _ = kernels::step::<false>(*backend, flips, elves),
    }
}

fn count_movers(planes: Res<Planes>) -> u64 {
    planes.window.as_ref().map_or_else(|| planes.flips.count() as u64, |window| window.flipped) / 2
}

/// Nothing can tell one elf from another on this tier, so any elf may take any occupied cell.
fn seat_elves(
    mut positions: Query<&mut Position>,
    (board, planes, round): (Res<Board>, Res<Planes>, Res<Round>),
    mut settled: ResMut<SettledRound>,
) -> Result {
    settled.note(!planes.is_settled, *round);
    let mut cells = board.agents().cells();
    for mut positions in positions.contiguous_iter_mut()? {
        let positions = positions.bypass_change_detection();
        positions.iter_mut().zip(&mut cells).for_each(|(position, cell)| position.0 = cell);
    }
    Ok(())
}
