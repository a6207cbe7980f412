//! Counts the proposed moves that are turned down.
//!
//! A model that was written for agents who take turns can lose nearly all its moves once they all
//! propose at once, and nothing else would show it.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemParam;

use crate::engine::{Backend, Peek, Plan, on_backend};
use crate::grid::{Position, Proposal};

/// How many moves [`resolve_clashes`](crate::grid::resolve_clashes) has turned down in this round, for
/// a rival, a taken cell, an obstacle or a wall. Read it in a system or a metric.
#[derive(Resource, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Lost(u64);

impl Lost {
    /// How many moves were turned down.
    pub fn count(self) -> u64 {
        Peek::Scratch.note();
        self.0
    }
}

/// The moves that have been counted since the user last got a note on them.
#[derive(Resource, Default)]
pub struct Totals {
    proposed: AtomicU64,
    lost: AtomicU64,
    /// Moves on planes are not counted, so a model with a rule over masks gets no note on any tier.
    pub(crate) has_masks: bool,
}

#[derive(SystemParam)]
pub struct Losses<'w> {
    in_this_round: ResMut<'w, Lost>,
    totals: Res<'w, Totals>,
}

impl Losses<'_> {
    pub(super) fn add(&mut self, proposed: u64, lost: u64) {
        self.in_this_round.0 += lost;
        self.totals.proposed.fetch_add(proposed, Relaxed);
        self.totals.lost.fetch_add(lost, Relaxed);
    }
}

/// How many propose a cell other than their own.
pub(super) fn count_moves(backend: Backend, positions: &[Position], proposals: &[Proposal]) -> u64 {
    let bits = |cell: glam::IVec2| u64::from(cell.x as u32) | u64::from(cell.y as u32) << 32;
    on_backend!(backend, _simd => {
        let mut count = 0;
        for (position, proposal) in positions.iter().zip(proposals) {
            let to = bits(proposal.0);
            count += u64::from((to != bits(Proposal::NONE.0)) & (to != bits(position.0)));
        }
        count
    })
}

/// Registers the counts of lost moves. Clashes are the point of the built-in models, so only other
/// models get a note on them.
pub(in crate::grid) fn count_losses(plan: &mut Plan) {
    plan.bookkeeping(|plan| plan.scratch::<Lost>().unsaved::<Totals>());
    plan.world_mut().init_resource::<Totals>();
    if !plan.is_built_in() {
        plan.remarks.push(note_on_losses);
    }
}

fn note_on_losses(world: &World, is_one_of_many: bool) -> Option<String> {
    const WHY: &str = "were turned down, for a rival, a taken cell or a wall";
    const ADVICE: &str = "; for agents that move one at a time, use `in_turn` and `move_to`";
    let Totals { proposed, lost, has_masks: false } = world.get_resource()? else { return None };
    let [proposed, lost] = [proposed, lost].map(|count| count.swap(0, Relaxed));
    let is_most = 2 * lost > proposed;
    if is_one_of_many {
        return is_most
            .then(|| format!("in one run or more, most of the proposed moves {WHY}{ADVICE}"));
    }
    let share = 100.0 * lost as f64 / proposed as f64;
    let advice = if is_most { ADVICE } else { "" };
    (lost > 0).then(|| format!("{lost} of {proposed} proposed moves ({share:.1}%) {WHY}{advice}"))
}
