//! The tracked tier's move: the kernel, and then a new `Position` for each elf that it moved.

use bevy_ecs::change_detection::ContiguousMut;
use bevy_ecs::prelude::*;

use super::kernels;
use super::shortcuts::Planes;
use crate::engine::Backend;
use crate::grid::kernel::{on_backend, ones};
use crate::grid::{Board, Direction, Moved, Position};

pub(super) fn step_and_follow(
    mut elves: Query<&mut Position>,
    (mut board, mut planes, mut moved): (ResMut<Board>, ResMut<Planes>, ResMut<Moved>),
    backend: Res<Backend>,
) -> Result {
    let Planes { proposals, arrivals, rows, .. } = &mut *planes;
    let board = &mut board.agents.plane;
    kernels::step(*backend, proposals, arrivals, board);

    // Nothing can spawn or insert on this tier, so the elves are one table and keep their rows.
    let Some(positions) = elves.contiguous_iter_mut()?.next() else { return Ok(()) };
    let (positions, mut ticks) = ContiguousMut::bypass_change_detection_split(positions);
    let frame = board.frame();
    if rows.is_empty() {
        rows.resize(frame.count() as usize, 0);
        for (row, position) in positions.iter().enumerate() {
            rows[frame.index_of(position.0).ok_or("an elf is off the board")?] = row as u32;
        }
    }
    let now = ticks.this_run();
    let changed = ticks.changed_mut();
    let steps = Direction::ALL.map(Direction::step);
    let offsets = steps.map(|step| (step.y * frame.size.x + step.x) as isize);
    let [north, south, west, east] = proposals.each_ref().map(|plane| plane.words());
    let mut count = 0;
    on_backend!(backend, _simd => {
        for (at, &stayed) in board.words().iter().enumerate() {
            let (sideways, forwards) = (west[at] | east[at], south[at] | east[at]);
            let gone = (north[at] | south[at] | sideways) & !stayed;
            count += u64::from(gone.count_ones());
            for bit in ones(gone) {
                let direction = ((sideways >> bit & 1) * 2 + (forwards >> bit & 1)) as usize;
                let from = at * 64 + bit;
                let row = rows[from];
                rows[from.wrapping_add_signed(offsets[direction])] = row;
                positions[row as usize].0 += steps[direction];
                changed[row as usize] = now;
            }
        }
    });
    moved.0 = count;
    Ok(())
}
