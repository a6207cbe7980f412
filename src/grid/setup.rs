//! Puts a model on a board: registers the board's state, and says what keeps it true between systems.

use std::any::TypeId;

use bevy_ecs::prelude::*;

use super::agents::access::Touched;
use super::agents::cell_index::{keep_index_for, rebuild_board, refuse_shared_cells};
use super::agents::kinds::{catch_up, refresh_kinds};
use super::agents::losses::count_losses;
use super::masks::offer_tiers;
use crate::engine::{Footprint, Plan, Recycling, Turnover, UnspawnedAgents, Upkeep};
use crate::grid::{
    Board, CellIndex, Clash, KindTypes, Moved, Placed, PlaneState, Position, Priority, Proposal,
    Vacated, move_agents, refresh_stale_kinds, resolve_clashes,
};

/// # Grid models
impl Plan {
    /// Puts the model on a board, and gives the table of agents its `x` and `y`.
    ///
    /// If a rule proposes and no system moves, [`resolve_clashes`] and [`move_agents`] are added, each
    /// first in its stage. An extension changes the policy or the board by [`insert`](Self::insert)ing another.
    pub fn grid(&mut self, board: Board, clash: Clash) -> &mut Self {
        self.insert(board).insert(clash).insert(CellIndex::default());
        self.state::<Position>().state::<Priority>();
        self.bookkeeping(|plan| {
            plan.scratch::<Proposal>().scratch::<Moved>().scratch::<Vacated>();
            plan.derived::<Board, _>(rebuild_board).unsaved::<CellIndex>();
            plan.unsaved::<KindTypes>().unsaved::<Placed>().unsaved::<UnspawnedAgents>()
        });
        self.world_mut().init_resource::<KindTypes>();
        self.world_mut().init_resource::<Placed>();
        self.world_mut().init_resource::<UnspawnedAgents>();
        let fixtures =
            |world: &World| world.get_resource::<Board>().map_or(0, |board| board.serial);
        self.systems.upkeep = Some(Upkeep {
            after: upkeep_after,
            run: refresh_kinds,
            fixtures,
            hash_of_fixtures: |world| {
                let ground =
                    world.get_resource::<Board>().map(|board| (board.edges(), board.obstacles()));
                xxhash_rust::xxh3::xxh3_64(&postcard::to_stdvec(&ground).unwrap_or_default())
            },
            make_ready_for: |world, systems| {
                keep_index_for(world, systems);
                allow_a_stale_board(world, systems);
            },
            catch_up,
        });
        self.moves_with::<Proposal, Position, Board, _>(move_agents).resolves_with(resolve_clashes);
        self.indexes.push(self.world.register_component::<CellIndex>());
        let components = [
            self.world.register_component::<Position>(),
            self.world.register_component::<Proposal>(),
        ];
        let mut recycling = self.world.resource_mut::<Recycling>();
        recycling.own_types.extend(components);
        recycling.after_closing_up = Some(|world| world.resource_mut::<CellIndex>().forget());
        count_losses(self);
        offer_tiers(self);
        self.column("x", |position: &Position| position.0.x);
        self.column("y", |position: &Position| position.0.y)
    }
}

/// Chooses what keeps the kinds true after a system that may move, add or remove agents or their
/// components.
fn upkeep_after(world: &World, system: &Footprint) -> Option<fn(&mut World)> {
    // `Masks` writes the board only to grow it. `Grid`, `Each` and `move_agents` mark it as stale.
    let writes_board = world.component_id::<Board>().is_some_and(|board| system.writes(board));
    let has_masks = world.component_id::<PlaneState>().is_some_and(|id| system.writes(id));
    let marks_what_is_stale = system.origin.is(move_agents)
        || system.is_structural
            && system.defers_only(&[TypeId::of::<Touched>(), TypeId::of::<Turnover>()]);
    let clash = world.component_id::<Clash>();
    if clash.is_some_and(|id| system.written_types().contains(&id)) {
        return Some(|world| {
            refresh_kinds(world);
            refuse_shared_cells(world);
        });
    } else if marks_what_is_stale {
        return Some(refresh_stale_kinds);
    }
    (system.is_structural || writes_board && !has_masks).then_some(refresh_kinds)
}

/// Lets the board stay stale if it can. Where cells are shared, a move need not know which are taken.
/// So if only rules for one agent could ask, that is not worked out until one does.
fn allow_a_stale_board(world: &mut World, systems: &[&Footprint]) {
    catch_up(world);
    let [board, clash] = [world.register_component::<Board>(), world.register_component::<Clash>()];
    let may_ask = |system: &&Footprint| {
        let reads_it = system.reads_outside_loops(board) && !system.origin.is_bookkeeping;
        system.edits_freely || system.writes(clash) || reads_it
    };
    let may_rest = world.get_resource() == Some(&Clash::Share)
        && systems.iter().any(|system| system.loops().next().is_some())
        && !systems.iter().any(may_ask)
        && !Recycling::has_hooks(world);
    if let Some(mut board) = world.get_resource_mut::<Board>() {
        let board = board.bypass_change_detection();
        board.may_rest = may_rest && board.edges().area().is_some();
    }
}
