//! The two fast tiers: a system for each stage, around that stage's kernel.

use bevy_ecs::prelude::*;

use super::kernels::{self, Proposals};
use super::rules::SettledRound;
use super::{Order, tracking};
use crate::engine::{Backend, Plan, Round, Shortcut, Tier};
use crate::grid::{Area, Board, Plane, Position, Proposal, Seats};

pub(super) fn add(plan: &mut Plan) {
    let kernels = |tier| {
        let shortcut = Shortcut::new(tier).prepare(forget_frame);
        shortcut.instead_of("propose", propose).instead_of("resolve_clashes", resolve)
    };
    let planes = kernels(Tier::Planes)
        .instead_of("move_agents", step)
        .finish_when(|planes: Res<Planes>| planes.is_settled)
        .metric("moved", |planes: Res<Planes>| planes.flips.count() as u64 / 2)
        .catch_up(seat_elves);
    let tracked = kernels(Tier::Tracked)
        .instead_of("move_agents", tracking::step_and_follow)
        .leaves_stale::<Proposal>()
        .leaves_stale::<Seats>();
    plan.insert(Planes::new(Backend::portable(), Area::default()))
        .unsaved::<Planes>()
        .shortcut(planes)
        .shortcut(tracked);
}

/// What the kernels hand from stage to stage. The planes have the board's frame.
#[derive(Resource)]
pub(super) struct Planes {
    pub backend: Backend,
    pub proposals: Proposals,
    pub flips: Plane,
    is_settled: bool,
    /// Rounds until an elf could reach the rim of the frame.
    safe_rounds: u32,
}

impl Planes {
    fn new(backend: Backend, frame: Area) -> Self {
        let (proposals, flips) = ([frame; 4].map(Plane::new), Plane::new(frame));
        Self { backend, proposals, flips, is_settled: false, safe_rounds: 0 }
    }
}

fn forget_frame(mut planes: ResMut<Planes>, backend: Res<Backend>) {
    (planes.backend, planes.safe_rounds, planes.is_settled) = (*backend, 0, false);
}

fn propose(mut board: ResMut<Board>, mut planes: ResMut<Planes>, order: Res<Order>) -> Result {
    let (elves, planes) = (&mut board.agents, &mut *planes);
    if planes.safe_rounds == 0 {
        let safe_rounds = elves.keep_off_the_rim()?;
        if elves.plane.frame() != planes.flips.frame() {
            *planes = Planes::new(planes.backend, elves.plane.frame());
        }
        planes.safe_rounds = safe_rounds;
    }
    planes.safe_rounds = planes.safe_rounds.saturating_sub(1);
    kernels::propose(planes.backend, &elves.plane, *order, &mut planes.proposals);
    Ok(())
}

fn resolve(mut planes: ResMut<Planes>) {
    let Planes { backend, proposals, flips, is_settled, .. } = &mut *planes;
    *is_settled = !kernels::resolve(*backend, proposals, flips);
}

fn step(mut board: ResMut<Board>, planes: Res<Planes>) {
    kernels::step(planes.backend, &planes.flips, &mut board.agents.plane);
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
