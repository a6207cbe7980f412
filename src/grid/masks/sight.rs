//! Finds the cells that see a set along a line, by doubling how far they have looked.
//!
//! After looking k steps, a cell has either seen the set, been blocked, or found the way clear. If it
//! is clear, the cell k steps on knows about the next k:
//!
//! ```text
//! the board      . . . . . # . . o .      # is the set and o a blocker, and all look east
//! 1 step         c c c c s c c . c .      s has seen it, and c is still clear
//! 2 steps        c c c s s c . . . .
//! 4 steps        c s s s s . . . . .
//! ```
//!
//! Rows lie end to end, so looking k steps on is one shift of all the words. The spare columns after
//! each row are never clear, which stops a line at a wall.

use glam::{IVec2, ivec2};

use super::rule::{BoundRule, Input, LineOfSight};
use super::seams::{Seams, columns};
use crate::engine::{Backend, on_backend};
use crate::grid::{Area, Plane};

/// Gives `seen` the frame of `bound.like`, and the cells that see the set.
pub(super) fn cells_that_see(
    bound: BoundRule,
    sight: LineOfSight,
    seams: &Seams,
    seen: &mut Plane,
) {
    let plane_in = |slot: usize| match bound.inputs[slot] {
        Input::Cells(cells) => Some(&cells.plane),
        _ => None,
    };
    let frame = bound.like.plane.frame();
    let blockers = plane_in(sight.blockers);
    let Some(set) = plane_in(sight.set) else {
        *seen = Plane::new(frame);
        return;
    };
    let lines = Lines { backend: bound.backend, frame, period: seams.edges.period() };
    if let Some(inside) = &seams.inside {
        return lines.look(sight.step, [set, blockers.unwrap_or(set), inside], seen);
    }
    // With no edge, all that matters lies in a room around the set and the cells that look.
    let room = frame.union(set.frame());
    let wider = Area { size: room.size + ivec2(8, 0), ..room };
    let planes = [
        set.reframed(wider),
        blockers.unwrap_or(set).reframed(wider),
        columns(wider, 0, room.size.x),
    ];
    Lines { frame: wider, ..lines }.look(sight.step, planes.each_ref(), seen);
    *seen = seen.reframed(frame);
}

#[derive(Clone, Copy)]
struct Lines {
    backend: Backend,
    frame: Area,
    period: Option<IVec2>,
}

impl Lines {
    fn look(self, step: IVec2, planes: [&Plane; 3], answer: &mut Plane) {
        let [set, blockers, inside] = planes.map(Plane::words);
        let none = || vec![0u64; inside.len()];
        let offset = |steps: i64| step.to_array().map(|along| steps * i64::from(along));
        let farthest = self.period.map_or(i64::MAX, |size| steps_round(size, step) - 1);
        let (mut seen, mut clear) = (none(), none());
        if farthest > 0 {
            let all = inside.iter().zip(set).zip(blockers);
            let open =
                Vec::from_iter(all.map(|((inside, set), blockers)| inside & !(set | blockers)));
            self.add_ahead(set, offset(1), inside, &mut seen);
            self.add_ahead(&open, offset(1), inside, &mut clear);
        }
        let mut looked = 1;
        let mut spare = none();
        while looked < farthest && clear.iter().any(|&word| word != 0) {
            let more = looked.min(farthest - looked);
            spare.copy_from_slice(&seen);
            self.add_ahead(&spare, offset(more), &clear, &mut seen);
            spare.fill(0);
            self.add_ahead(&clear, offset(more), &clear, &mut spare);
            std::mem::swap(&mut clear, &mut spare);
            looked += more;
        }
        answer.fit(self.frame);
        answer.bytes_mut().copy_from_slice(bytemuck::cast_slice(&seen));
    }

    /// Adds to `sum` each of `among` that has one of `cells` at this offset from it.
    fn add_ahead(self, cells: &[u64], [right, down]: [i64; 2], among: &[u64], sum: &mut [u64]) {
        let bits = |x: i64, y: i64| y * i64::from(self.frame.size.x) + x;
        let Some([width, height]) = self.period.map(|size| size.to_array().map(i64::from)) else {
            return add_later(self.backend, cells, bits(right, down), among, sum);
        };
        // The cell at that offset lies before the seam or after it, both across and down.
        let (right, down) = (right.rem_euclid(width), down.rem_euclid(height));
        let seam = width - right;
        for (first, end, across) in [(0, seam, right), (seam, width, -seam)] {
            let side = columns(self.frame, first as i32, end as i32);
            let among =
                Vec::from_iter(among.iter().zip(side.words()).map(|(one, other)| one & other));
            for down in [down, down - height] {
                add_later(self.backend, cells, bits(across, down), &among, sum);
            }
        }
    }
}

/// How many steps bring a cell of a torus back to itself.
fn steps_round(size: IVec2, step: IVec2) -> i64 {
    fn gcd(one: i64, other: i64) -> i64 {
        if other == 0 { one.abs() } else { gcd(other, one % other) }
    }
    let [across, down] = [0, 1].map(|axis| {
        let side = i64::from(size[axis]);
        side / gcd(side, step[axis].into())
    });
    across / gcd(across, down) * down
}

/// Adds to `sum` each bit of `among` for which `cells` has the bit that is so many later.
fn add_later(backend: Backend, cells: &[u64], bits: i64, among: &[u64], sum: &mut [u64]) {
    let count = sum.len() as i64;
    let skipped = bits >> 6;
    let shift = bits as u32 % 64;
    let join = move |low: u64, high: u64| low >> shift | high << 1 << (63 - shift);
    // At each end, one word of the sum reads from just one word of `cells`.
    let word = |place: i64| cells.get(place as usize).copied().unwrap_or(0);
    for from in [-1, count - 1].into_iter().filter(|from| (0..count).contains(&(from - skipped))) {
        let to = (from - skipped) as usize;
        sum[to] |= among[to] & join(word(from), word(from + 1));
    }
    let (first, end) = (skipped.max(0), (count + skipped).min(count - 1));
    if first < end {
        let cells = &cells[first as usize..=end as usize];
        let to = (first - skipped) as usize;
        let among = &among[to..];
        let sum = &mut sum[to..];
        on_backend!(backend, _simd => {
            let pairs = cells.iter().zip(&cells[1..]);
            for ((sum, among), (&low, &high)) in sum.iter_mut().zip(among).zip(pairs) {
                *sum |= among & join(low, high);
            }
        });
    }
}
