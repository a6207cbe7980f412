//! Rewrites a bitboard by a rule.
//!
//! A bitboard has two planes, and a rewrite writes over the older one. On a large board only some
//! blocks are visited. If the rule is the one that made that plane, they are those near where an
//! input has changed since, so what is still or blinks costs nothing. Otherwise, unless the rule
//! makes cells from nothing, they are those near any cell at all.

use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemParam;
use smallvec::SmallVec;

use super::evaluator::{Evaluator, PassExtent, needs_one_cell};
use super::rule::{BoundRule, CellRule, Input, InputSource, MaskRule, Probed, Ways};
use crate::base::Error;
use crate::engine::{Backend, Buffer, Chance};
use crate::grid::simd::Pass;
use crate::grid::storage::layer::SpareValues;
use crate::grid::{Area, Bitboard, BlockSet, ChangedBlocks, MadeBy, Plane, Summary};

/// A system parameter that decides every cell at once: of a [`Bitboard`] by a [`rule!`](crate::rule), or
/// of a [`Layer`](crate::grid::Layer) of numbers.
///
/// ```
/// use spinney::prelude::*;
///
/// #[derive(Resource)]
/// struct Trail(Bitboard);
///
/// fn tread(mut trail: ResMut<Trail>, board: Res<Board>, mut layers: Layers) -> Result {
///     layers.rewrite(&mut trail.0, rule!(|near| near.own().here() | near.of(board.agents()).here()))
/// }
/// # let registry = models::builtin().extend("elves", |plan| _ = plan.insert(Trail(Bitboard::default())).add(Stage::Observe, tread));
/// # spinney::run(&Scenario::open(&registry, "elves", &["rounds=2"])?)?;
/// # Ok::<(), Error>(())
/// ```
#[derive(SystemParam)]
pub struct Layers<'w, 's> {
    pub(in crate::grid) backend: Res<'w, Backend>,
    chance: Res<'w, Chance>,
    rewriter: Buffer<'s, Rewriter>,
    pub(in crate::grid) spare_values: Buffer<'s, SpareValues>,
}

impl Layers<'_, '_> {
    /// Replaces `layer` with the cells that `rule` gives. In the rule, `near.own()` is the layer as
    /// it was. Fails if the rule would fill a board that has no edge, or past the limit of growth.
    #[inline]
    pub fn rewrite<'a>(&'a mut self, layer: &mut Bitboard, rule: impl CellRule<'a>) -> Result {
        Ok(self.rewriter.rewrite(*self.backend, &self.chance, layer, &rule)?)
    }

    /// Replaces `layer` as [`rewrite`](Self::rewrite) does, and says whether any cell has changed.
    #[inline]
    pub fn update<'a>(&'a mut self, layer: &mut Bitboard, rule: impl CellRule<'a>) -> Result<bool> {
        self.rewrite(layer, rule)?;
        let earlier = layer.earlier.0.as_ref();
        Ok(earlier.is_some_and(|earlier| earlier.words() != layer.plane.words()))
    }
}

#[derive(Default)]
pub struct Rewriter {
    evaluator: Evaluator,
}

fn not_a_layer<'b>(_: InputSource) -> Result<Option<&'b Bitboard>, Error> {
    Err(Error::run("its rule asks for the board, which `Layers` does not have")
        .help("take `board: Res<Board>`, and write `near.of(board.agents())` or the like"))
}

/// The box around the bitboards that a rule borrows.
fn borrowed_bounds(probed: &Probed) -> Area {
    let bounds = probed.sources.iter().map(|(source, _)| match source {
        InputSource::Bitboard(cells) => cells.bounds(),
        _ => Area::default(),
    });
    bounds.fold(Area::default(), Area::union)
}

impl Rewriter {
    /// Rewrites a layer, and leaves the cells as they were in its earlier plane, which has the same
    /// frame.
    fn rewrite<'a>(
        &mut self,
        backend: Backend,
        chance: &'a Chance,
        layer: &mut Bitboard,
        rule: &dyn MaskRule<'a>,
    ) -> Result<(), Error> {
        let probed = &rule.probe(chance, true);
        probed.inputs(layer, not_a_layer)?;
        let reach = probed.reach();
        let mut clearance = 0;
        if layer.edges().area().is_none() {
            if probed.fills_empty_space {
                return Err(Error::run(
                    "the rule adds cells with no neighbours, which fills a board with no edge",
                ));
            }
            clearance = layer.make_room(borrowed_bounds(probed), reach.max(1), true)?;
        }
        let mut next = layer.earlier.0.take().unwrap_or_default();
        let inputs = probed.inputs(layer, not_a_layer)?;
        let bound = BoundRule { rule, probed, inputs: &inputs, like: layer, backend };
        if probed.ways == Ways::None {
            *next = Plane::new(layer.plane.frame());
        } else if needs_one_cell(backend, probed.is_enumerated(chance)) {
            *next = cell_by_cell(bound);
        } else {
            next.fit(layer.plane.frame());
            self.write_over(bound, &mut next);
        }
        drop(inputs);
        next.known_clearance = next.known_clearance.max(clearance.saturating_sub(reach));
        std::mem::swap(&mut layer.plane, &mut next);
        layer.earlier.0 = Some(next);
        Ok(())
    }

    fn write_over(&mut self, bound: BoundRule, plane: &mut Plane) {
        self.evaluator.line_up(bound);
        if self.is_up_to_date(bound, plane) {
            return;
        }
        let before = plane.take_summary();
        let blocks = plane.block_count();
        let (active, made_by) =
            before.as_ref().map(|before| self.blocks_to_visit(bound, before)).unwrap_or_default();
        let pass = Pass::new(plane.stride(), blocks, &active);
        let extent = PassExtent { blocks: 0..blocks, active: &active, limit: None };
        let found = self.evaluator.run(bound, pass, extent, [pass.writer(plane, 0); 4]);
        let Some(mut summary) = before else { return };
        let change = ChangedBlocks { blocks: found.blocks(1), at_ends: found.blocks(2) };
        if change.blocks.0.iter().any(|&word| word != 0) {
            found.update(0, &active, &mut summary.filled, 0);
            summary =
                Summary { change: Some((summary.version, change)), ..Summary::new(summary.filled) };
        }
        plane.set_summary(Summary { made_by, ..summary });
    }

    /// Whether this rule made the plane, from inputs that are all as they were.
    fn is_up_to_date(&self, bound: BoundRule, plane: &Plane) -> bool {
        let version =
            |slot| self.evaluator.plane(bound, slot).summary().map(|summary| summary.version);
        plane.summary().and_then(|summary| summary.made_by.as_ref()).is_some_and(|earlier| {
            bound.probed.keeps.is_empty()
                && earlier.rule == bound.probed.fingerprint
                && earlier.inputs.iter().copied().map(Some).eq((0..bound.inputs.len()).map(version))
        })
    }

    /// The blocks in which the answer may differ from a plane, and what the next rewrite of that
    /// plane will go by.
    fn blocks_to_visit(&self, bound: BoundRule, plane: &Summary) -> (BlockSet, Option<MadeBy>) {
        let BoundRule { probed, inputs, like, .. } = bound;
        let blocks = like.plane.block_count();
        let rows = probed.reach() as usize;
        let shape = like.shape(blocks);
        let summaries: SmallVec<[&Summary; 4]> = (0..inputs.len())
            .filter_map(|slot| self.evaluator.plane(bound, slot).summary())
            .collect();
        let versions = summaries.iter().map(|summary| summary.version).collect();
        let made_by = probed
            .keeps
            .is_empty()
            .then_some(MadeBy { rule: probed.fingerprint, inputs: versions });
        let earlier = plane.made_by.as_ref().filter(|earlier| {
            made_by.is_some()
                && earlier.rule == probed.fingerprint
                && earlier.inputs.len() == summaries.len()
        });
        let change = earlier.and_then(|earlier| {
            let mut all =
                ChangedBlocks { blocks: BlockSet::none(blocks), at_ends: BlockSet::none(blocks) };
            let mut pairs = summaries.iter().zip(&earlier.inputs);
            pairs.try_for_each(|(now, &then)| now.add_changes_since(then, &mut all)).map(|()| all)
        });
        let (mut active, more) = match change {
            Some(change) => {
                (change.blocks.around_middles(rows, shape), change.at_ends.around(rows, shape))
            }
            None if probed.fills_empty_space => return (BlockSet::all(blocks), made_by),
            None => {
                let mut filled = BlockSet::none(blocks);
                let pairs = inputs.iter().zip(&summaries);
                let cells = pairs.filter(|(input, _)| matches!(input, Input::Cells(_)));
                cells.for_each(|(_, summary)| filled.add(&summary.filled));
                (filled.around(rows, shape), plane.filled.clone())
            }
        };
        active.add(&more);
        (active, made_by)
    }
}

fn cell_by_cell(BoundRule { rule, probed, inputs, like, .. }: BoundRule) -> Plane {
    let frame = like.plane.frame();
    let mut next = Plane::new(frame);
    let area = like.edges().area().unwrap_or(frame);
    let cells = area.cells().filter(|&cell| rule.at(cell, probed, inputs).is_some());
    for index in cells.filter_map(|cell| frame.index_of(cell)) {
        next.replace(index, true);
    }
    next
}
