//! The two fast tiers: a system for each stage, around that stage's kernel.

use bevy_ecs::prelude::*;

use super::kernels::{self};
use super::planes::Planes;
use super::rules::SettledRound;
use super::window::Window;
use super::{Order, tracking};
use crate::engine::{Backend, Plan, RepeatFlag, Round, Shortcut, Tier};
use crate::grid::{Board, CellIndex, Plane, Position, Proposal};

pub(super) fn add(plan: &mut Plan) {
    let kernels = |tier, repeat: Option<RepeatFlag>| {
        let start_afresh =
            move |mut planes: ResMut<Planes>, backend: Res<Backend>, order: Res<Order>| -> Result {
                *planes = Planes::new(*backend, repeat.clone(), &Plane::default());
                // The kernels give each direction one plane.
                Ok(order.check()?)
            };
        let shortcut = Shortcut::new(tier).prepare(start_afresh);
        shortcut.instead_of("propose", propose).instead_of("resolve_clashes", resolve)
    };
    let repeat = RepeatFlag::default();
    let planes = kernels(Tier::Planes, Some(repeat.clone()))
        .in_parts(repeat)
        .instead_of("move_agents", step)
        .finish_when(|planes: Res<Planes>| planes.is_settled)
        .metric("moved", count_movers)
        .catch_up(place_elves);
    let tracked = kernels(Tier::Tracked, None)
        .instead_of("move_agents", tracking::step_and_follow)
        .marks_changes()
        .leaves_stale::<Proposal>()
        .leaves_stale::<CellIndex>();
    plan.insert(Planes::new(Backend::portable(), None, &Plane::default()))
        .unsaved::<Planes>()
        .shortcut(planes)
        .shortcut(tracked);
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
fn place_elves(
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
