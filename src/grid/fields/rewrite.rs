//! Takes a rule over every cell of a layer, in bands of rows that threads share.

use std::any::TypeId;
use std::cell::Cell;

use glam::{IVec2, ivec2};
use rayon::prelude::*;

use super::stencil::{ROWS, Reads, Stencil, fill_row};
use crate::base::{Error, SeenLate};
use crate::engine::{Backend, fail, on_backend};
use crate::grid::masks::is_too_small_to_wrap;
use crate::grid::storage::layer::check_room;
use crate::grid::{Area, Layer, Layers, REACH};

/// No more cells than this stay on one thread.
const SERIAL_CELLS: usize = 1 << 17;

/// A few bands for each thread let a fast core take over from a slow one.
const BANDS_A_THREAD: usize = 4;

/// A cell that is far past the limit of any layer.
const NOWHERE: IVec2 = IVec2::splat(2_000_000_000);

/// # Layers of numbers
impl Layers<'_, '_> {
    /// Gives each cell the value that `rule` works out from those around it as they were, and says
    /// whether any has changed. A NaN that stays one is no change.
    ///
    /// On a layer with no edge, it fails the system unless cells that are far from all others keep the fill.
    ///
    /// ```
    /// use spinney::prelude::*;
    ///
    /// #[derive(Resource)]
    /// struct Sand(Layer<u32>);
    ///
    /// fn topple(mut sand: ResMut<Sand>, mut layers: Layers) {
    ///     layers.recompute(&mut sand.0, |near| near.here() % 4 + near.fold(VonNeumann(1), 0, |sum, pile| sum + pile / 4));
    /// }
    /// # let add = |plan: &mut Plan| _ = plan.insert(Sand(Layer::new(Edges::GROW, 0))).add(Stage::Observe, topple);
    /// # spinney::run(&Scenario::open(&models::builtin().extend("elves", add), "elves", &["rounds=2"])?)?;
    /// # Ok::<(), Error>(())
    /// ```
    pub fn recompute<T: Copy + PartialEq + Send + Sync + 'static>(
        &mut self,
        layer: &mut Layer<T>,
        rule: impl Fn(Stencil<T>) -> T + Sync,
    ) -> bool {
        let backend = *self.backend;
        let fill = |values: &mut [T], first: IVec2, reads: Reads<T>| {
            fill_row_quickly(backend, values, (layer, first), reads, &rule);
        };
        let frame = layer.edges().area().unwrap_or_else(|| frame_after(layer, &fill));
        let next = self.spare_values.of::<T>();
        if next.capacity() < frame.count() as usize {
            check_room::<T>(frame);
        }
        next.resize(frame.count() as usize, layer.fill);
        let is_plain = backend.is_one_cell() || is_too_small_to_wrap(layer.edges());
        let change = Recomputation { layer, frame, is_plain, fill: &fill }.run(next);
        std::mem::swap(&mut layer.values, next);
        layer.frame = frame;
        let is_a_number = [TypeId::of::<f32>(), TypeId::of::<f64>()].contains(&TypeId::of::<T>());
        if change == ValueChange::OnlyBesideNan && !is_a_number {
            fail(
                Error::run("its layer has values with a NaN in them, so it cannot tell whether they changed")
                    .help("mark missing values in another way, such as with `Option`"),
            );
        }
        change == ValueChange::Certain
    }
}

/// How some new values differ from the old.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum ValueChange {
    None,
    /// Only where neither the old value nor the new is equal to itself.
    OnlyBesideNan,
    Certain,
}

impl ValueChange {
    fn between<T: PartialEq>(old: &[T], new: &[T]) -> Self {
        let has_no_nan = |value: &T| value.eq(value);
        let is_certain = |(old, new)| old != new && (has_no_nan(old) || has_no_nan(new));
        if old == new {
            Self::None
        } else if old.iter().zip(new).any(is_certain) {
            Self::Certain
        } else {
            Self::OnlyBesideNan
        }
    }
}

/// Fills a row by the copy of the rule that is compiled for this back end and these reads.
#[inline(never)]
fn fill_row_quickly<T: Copy + SeenLate, R: Fn(Stencil<T>) -> T>(
    backend: Backend,
    values: &mut [T],
    start: (&Layer<T>, IVec2),
    reads: Reads<T>,
    rule: &R,
) {
    type Kernel<T, R> = fn(&mut [T], (&Layer<T>, IVec2), Reads<T>, &R);
    match reads {
        Reads::Rows(rows) => on_backend!(backend, _simd => {
            let kernel: Kernel<T, R> = fill_row;
            T::seen_late(&kernel)(values, start, Reads::Rows(rows), rule);
        }),
        Reads::Layer(asked) => {
            let kernel: Kernel<T, R> = fill_row;
            T::seen_late(&kernel)(values, start, Reads::Layer(asked), rule);
        }
    }
}

/// Fills a row of values from its first cell on.
type Fill<'a, T> = dyn Fn(&mut [T], IVec2, Reads<T>) + Sync + 'a;

/// The cells of a layer with no edge that a rule could change.
///
/// A cell that finds the fill wherever it looks does just what one that is far from everything does.
fn frame_after<T: Copy + PartialEq>(layer: &Layer<T>, fill: &Fill<T>) -> Area {
    let asked = Cell::default();
    let mut far_away = [layer.fill];
    fill(&mut far_away, NOWHERE, Reads::Layer(&asked));
    let asked = asked.get();
    if far_away != [layer.fill] || asked.its_cell {
        fail(Error::run("its rule could change every cell of a layer that has no edge").help(
            "among cells that all have the fill, give the fill without asking for `cell()`; or use walls",
        ));
    }
    let area = layer.filled_area().union(asked.others);
    match area.count() {
        0 => area,
        _ => area.framed(IVec2::splat(asked.reach)).unwrap_or_else(|error| fail(error)),
    }
}

struct Recomputation<'a, T> {
    layer: &'a Layer<T>,
    /// The cells that get new values.
    frame: Area,
    /// Whether the rule reads the layer itself.
    is_plain: bool,
    fill: &'a Fill<'a, T>,
}

impl<T: Copy + PartialEq + Send + Sync> Recomputation<'_, T> {
    /// Fills every row, and says how the values differ from the layer's.
    fn run(&self, values: &mut [T]) -> ValueChange {
        let size = self.frame.size.as_uvec2();
        let threads = rayon::current_num_threads();
        if threads == 1 || values.len() <= SERIAL_CELLS {
            return if values.is_empty() { ValueChange::None } else { self.fill_band(0, values) };
        }
        let rows = (size.y as usize).div_ceil(BANDS_A_THREAD * threads);
        let bands = values.par_chunks_mut(rows * size.x as usize).enumerate();
        let changes = bands.map(|(nth, band)| self.fill_band(nth * rows, band));
        changes.reduce(|| ValueChange::None, ValueChange::max)
    }

    /// Fills the rows that come after `skipped`, and says how they differ from the layer's.
    fn fill_band(&self, skipped: usize, values: &mut [T]) -> ValueChange {
        let width = self.frame.size.x as usize;
        let margin = REACH as usize;
        let mut first = self.frame.min + ivec2(0, skipped as i32);
        let mut copies = vec![self.layer.fill; ROWS * (width + 2 * margin)];
        let mut copies = copies.chunks_mut(width + 2 * margin);
        let mut rows = [(); ROWS].map(|()| copies.next().unwrap_or_default());
        for (down, row) in (-REACH..).zip(&mut rows[1..]) {
            self.copy_row(first + ivec2(-REACH, down), row);
        }
        let asked = Cell::default();
        let mut change = ValueChange::None;
        for values in values.chunks_mut(width) {
            rows.rotate_left(1);
            self.copy_row(first + ivec2(-REACH, REACH), rows[ROWS - 1]);
            let rows = rows.each_ref().map(|row| &**row);
            let reads = if self.is_plain { Reads::Layer(&asked) } else { Reads::Rows(&rows) };
            (self.fill)(values, first, reads);
            if change != ValueChange::Certain {
                change = change.max(ValueChange::between(&rows[margin][margin..][..width], values));
            }
            first.y += 1;
        }
        change
    }

    /// Copies the layer's values from a cell on, as [`Layer::get`] gives them.
    fn copy_row(&self, first: IVec2, row: &mut [T]) {
        let layer = self.layer;
        let frame = self.layer.frame;
        let Some(period) = layer.edges().period() else {
            let start = first.with_x(first.x.max(frame.min.x));
            let skipped = (start.x.abs_diff(first.x) as usize).min(row.len());
            let stored = frame.index_of(start).map_or(&[][..], |index| {
                let count = (frame.max().x + 1 - start.x) as usize;
                &layer.values[index..][..count.min(row.len() - skipped)]
            });
            row[..skipped].fill(layer.fill);
            row[skipped..][..stored.len()].copy_from_slice(stored);
            return row[skipped + stored.len()..].fill(layer.fill);
        };
        let width = period.x as usize;
        let stored = &layer.values[first.y.rem_euclid(period.y) as usize * width..][..width];
        let mut x = first.x.rem_euclid(period.x) as usize;
        let mut rest = row;
        while !rest.is_empty() {
            let (part, later) = rest.split_at_mut(rest.len().min(width - x));
            part.copy_from_slice(&stored[x..][..part.len()]);
            (x, rest) = (0, later);
        }
    }
}
