//! The two fast tiers: a system for each stage, around that stage's kernel.

use bevy_ecs::prelude::*;

use super::kernels::{self, Proposals};
use super::rules::SettledRound;
use super::{Order, tracking};
use crate::engine::{Backend, Plan, Round, Shortcut, Tier};
use crate::grid::{Board, Plane, Position, Proposal, Seats};

pub(super) fn add(plan: &mut Plan) {
    let kernels = |tier| {
        let shortcut = Shortcut::new(tier).prepare(forget_frame);
        shortcut.instead_of("propose", propose).instead_of("resolve_clashes", resolve)
    };
    let planes = kernels(Tier::Planes)
        .instead_of("move_agents", step)
        .finish_when(settled)
        .metric("moved", |planes: Res<Planes>| planes.arrivals.count() as u64)
        .catch_up(seat_elves);
    let tracked = kernels(Tier::Tracked)
        .instead_of("move_agents", tracking::step_and_follow)
        .leaves_stale::<Proposal>()
        .leaves_stale::<Seats>();
    plan.insert(Planes::default()).unsaved::<Planes>().shortcut(planes).shortcut(tracked);
}

/// What the kernels hand from stage to stage. The planes have the board's frame.
#[derive(Resource, Default)]
pub(super) struct Planes {
    pub proposals: Proposals,
    pub arrivals: Plane,
    anyone_arrives: bool,
    /// Rounds until an elf could reach the rim of the frame.
    safe_rounds: u32,
    /// Which row of the elves' table is on each occupied cell. Empty until the tracked tier fills it.
    pub rows: Vec<u32>,
}

fn forget_frame(mut planes: ResMut<Planes>) {
    *planes = Planes::default();
}

fn propose(
    mut board: ResMut<Board>,
    mut planes: ResMut<Planes>,
    order: Res<Order>,
    backend: Res<Backend>,
) -> Result {
    if planes.safe_rounds == 0 {
        planes.safe_rounds = board.agents.keep_off_the_rim()?;
        let frame = board.agents.plane.frame();
        if frame != planes.arrivals.frame() {
            planes.proposals = [frame; 4].map(Plane::new);
            planes.arrivals = Plane::new(frame);
            planes.rows.clear();
        }
    }
    planes.safe_rounds -= 1;
    kernels::propose(*backend, &board.agents.plane, *order, &mut planes.proposals);
    Ok(())
}

fn resolve(mut planes: ResMut<Planes>, backend: Res<Backend>) {
    let Planes { proposals, arrivals, anyone_arrives, .. } = &mut *planes;
    *anyone_arrives = kernels::resolve(*backend, proposals, arrivals);
}

fn step(mut board: ResMut<Board>, planes: Res<Planes>, backend: Res<Backend>) {
    kernels::step(*backend, &planes.proposals, &planes.arrivals, &mut board.agents.plane);
}

fn settled(planes: Res<Planes>, round: Res<Round>, mut settled: ResMut<SettledRound>) -> bool {
    settled.note(planes.anyone_arrives, *round)
}

/// Nothing can tell one elf from another on this tier, so any elf may take any occupied cell.
fn seat_elves(mut positions: Query<&mut Position>, board: Res<Board>) {
    for (mut position, cell) in positions.iter_mut().zip(board.agents().cells()) {
        position.0 = cell;
    }
}
