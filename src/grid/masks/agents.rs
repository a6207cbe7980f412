//! The system parameter that proposes and withdraws steps by a rule.

use std::any::TypeId;
use std::marker::PhantomData;

use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemParam;
use smallvec::SmallVec;

use super::call::{MaskAction, MaskBuffers, MaskCall};
use super::on_entities::{self, ProposalTable};
use super::planes::{KeptRule, PlaneState};
use super::rule::{CellRule, MaskRule, StepRule};
use crate::engine::{AgentId, Backend, Buffer, Chance, Query};
use crate::grid::agents::losses::Totals;
use crate::grid::{Board, HexDirection, Position, Proposal, register_kind};

/// A system parameter that sets the proposals of all agents with a `K` at once, by a
/// [`rule!`](crate::rule). Plain `Masks` is for every agent.
///
/// The grid's [`resolve_clashes`](crate::grid::resolve_clashes) and
/// [`move_agents`](crate::grid::move_agents) carry them out. If no system of the model touches a
/// [`Proposal`] itself, they do so on bit planes.
///
/// ```
/// use spinney::prelude::*;
///
/// fn keep_off_the_road(mut elves: Masks) -> Result {
///     elves.withdraw_onto(rule!(|near| near.rows(10, 0)))
/// }
/// # let registry = models::builtin().extend("elves", |plan| _ = plan.add(Stage::Propose, keep_off_the_road));
/// # spinney::run(&Scenario::open(&registry, "elves", &["rounds=2"])?)?;
/// # Ok::<(), Error>(())
/// ```
#[derive(SystemParam)]
pub struct Masks<'w, 's, K: Component = AgentId> {
    board: ResMut<'w, Board>,
    planes: Option<ResMut<'w, PlaneState>>,
    agents: Query<'w, 's, (&'static Position, &'static mut Proposal, Has<K>)>,
    /// It is always there. Passing on the error of a plain `Res` can take a tenth of a short round.
    chance: Option<Res<'w, Chance>>,
    buffers: Buffer<'s, BuffersFor<K>>,
}

/// The state of one `Masks<K>`. Making it registers `K` as a kind.
pub struct BuffersFor<K> {
    buffers: MaskBuffers,
    repeat: Option<KeptRule>,
    backend: Backend,
    kind: PhantomData<fn() -> K>,
}

impl<K: Component> FromWorld for BuffersFor<K> {
    fn from_world(world: &mut World) -> Self {
        register_kind::<K>(world);
        if let Some(mut totals) = world.get_resource_mut::<Totals>() {
            totals.has_masks = true;
        }
        Self {
            buffers: MaskBuffers::default(),
            repeat: None,
            backend: *world.resource(),
            kind: PhantomData,
        }
    }
}

impl<K: Component> Masks<'_, '_, K> {
    /// Each of these agents proposes the step that `rule` gives its cell, or else to stay.
    #[inline]
    pub fn propose<'a>(&'a mut self, rule: impl StepRule<'a>) -> Result {
        self.apply(MaskAction::Propose, &rule)
    }

    /// Each of these agents proposes the step that `rule` gives its cell. One whose cell gets no step
    /// keeps the proposal that it has.
    #[inline]
    pub fn redirect<'a>(&'a mut self, rule: impl StepRule<'a>) -> Result {
        self.apply(MaskAction::Redirect, &rule)
    }

    /// On hexagons, those of these agents that stand on the cells that `rule` gives propose a step this
    /// way. The others keep the proposals that they have.
    #[inline]
    pub fn propose_hex<'a>(&'a mut self, way: HexDirection, rule: impl CellRule<'a>) -> Result {
        self.apply(MaskAction::Step(way), &rule)
    }

    /// Those of these agents that stand on the cells that `rule` gives withdraw their proposals.
    #[inline]
    pub fn withdraw<'a>(&'a mut self, rule: impl CellRule<'a>) -> Result {
        self.apply(MaskAction::Withdraw, &rule)
    }

    /// Those of these agents that propose a cell that `rule` gives withdraw.
    #[inline]
    pub fn withdraw_onto<'a>(&'a mut self, rule: impl CellRule<'a>) -> Result {
        self.apply(MaskAction::WithdrawOnto, &rule)
    }

    /// The board. A system cannot take `Res<Board>` beside `Masks`.
    pub fn board(&mut self) -> &Board {
        if let Some(planes) = &mut self.planes {
            planes.needs_the_whole_board();
        }
        &self.board
    }

    #[inline(always)]
    fn apply<'a>(&'a mut self, action: MaskAction, rule: &impl MaskRule<'a>) -> Result {
        if let (Some(planes), Some(repeat)) = (&mut self.planes, &mut self.buffers.repeat)
            && planes.repeat(repeat, action, rule, self.board.bypass_change_detection())
        {
            return Ok(());
        }
        self.apply_afresh(action, rule)
    }

    #[inline(never)]
    fn apply_afresh<'a>(&'a mut self, action: MaskAction, rule: &dyn MaskRule<'a>) -> Result {
        let BuffersFor { buffers, repeat, backend, .. } = &mut *self.buffers;
        let call = MaskCall {
            action,
            rule,
            kind: TypeId::of::<K>(),
            backend: *backend,
            chance: self.chance.as_deref().expect("no system removes `Chance`"),
        };
        // A rule changes the board's frame at most.
        let board = self.board.bypass_change_detection();
        action.check(board.edges().are_hexagonal())?;
        if let Some(planes) = &mut self.planes {
            return Ok(planes.apply(call, board, buffers, repeat)?);
        }
        let table = |(positions, proposals, is_of_the_kind)| ProposalTable {
            positions,
            proposals,
            is_of_the_kind,
        };
        let mut tables: SmallVec<[ProposalTable; 4]> =
            self.agents.in_any_order_mut().contiguous_iter_mut()?.map(table).collect();
        Ok(on_entities::apply(call, board, buffers, &mut tables)?)
    }
}
