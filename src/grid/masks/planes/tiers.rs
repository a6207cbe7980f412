//! When planes may stand in for `Proposal` components, and for the agents themselves.

use bevy_ecs::prelude::*;

use super::moves;
use super::state::PlaneState;
use crate::engine::{Backend, Footprint, Mode, Plan, Shortcut, Signal, Survey, Tier};
use crate::grid::agents::cell_index::rebuild_board;
use crate::grid::{
    Board, CellIndex, Clash, Lost, Moved, Placed, Proposal, move_agents, place_on_the_board,
    resolve_clashes, spawn_placed,
};
use crate::scene::Painters;

pub(in crate::grid) fn offer_tiers(plan: &mut Plan) {
    plan.bookkeeping(Plan::unsaved::<PlaneState>)
        .offer(Tier::Planes, offer)
        .offer(Tier::Tracked, offer);
}

/// What a system of the round is to the planes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum SystemRole {
    Masks,
    /// A rule for one agent. It withdraws on the planes, and gives them up to do anything else.
    Each,
    Resolve,
    Move,
    Other,
}

fn role(survey: &Survey, system: &Footprint) -> SystemRole {
    if system.origin.is(resolve_clashes) {
        SystemRole::Resolve
    } else if system.origin.is(move_agents) {
        SystemRole::Move
    } else if system.is_structural && is_only_a_loop(survey, system) {
        SystemRole::Each
    } else if !system.is_exclusive() && survey.writes::<PlaneState>(system) {
        SystemRole::Masks
    } else {
        SystemRole::Other
    }
}

/// Whether a system has a rule for one agent, and no other way to proposals.
fn is_only_a_loop(survey: &Survey, system: &Footprint) -> bool {
    let proposal = survey.world.component_id::<Proposal>();
    system.loops().next().is_some() && proposal.is_some_and(|id| !system.reads_outside_loops(id))
}

/// Whether a system has any way to an entity but through a rule over masks.
fn sees_entities(survey: &Survey, system: &Footprint) -> bool {
    // Each `Masks` has one query, and writes the planes.
    let masks = survey.world.component_id::<PlaneState>().map_or(0, |id| system.writers_of(id));
    system.sees_entities_beyond(masks)
}

/// The systems outside the round, but for those by which the engine fills the board.
fn outsiders<'a>(survey: &Survey<'a>) -> impl Iterator<Item = &'a Footprint> {
    let all = survey.systems.outside_the_round();
    all.filter(|system| !system.origin.is(spawn_placed) && !system.origin.is(rebuild_board))
}

fn offer(survey: &Survey, tier: Tier) -> Option<Result<Shortcut, String>> {
    let roles: Vec<SystemRole> =
        survey.systems.round.iter().map(|system| role(survey, system)).collect();
    if !roles.contains(&SystemRole::Masks) {
        return None;
    }
    let objection = against_planes(survey, &roles)
        .or_else(|| (tier == Tier::Planes).then(|| against_dropping_entities(survey, &roles))?);
    Some(objection.map_or_else(|| Ok(shortcut(survey, tier, &roles)), Err))
}

/// Why proposals must be components.
fn against_planes(survey: &Survey, roles: &[SystemRole]) -> Option<String> {
    let world = survey.world;
    let spec = survey.spec;
    let clash = *world.get_resource::<Clash>()?;
    let last = roles.iter().rfind(|&&role| role != SystemRole::Other && role != SystemRole::Each);
    let lost = world.component_id::<Lost>();
    let counts_losses = |system: &Footprint| {
        !system.origin.is(resolve_clashes) && lost.is_some_and(|id| system.reads(id))
    };
    let general = [
        (world.get_resource::<Board>()?.edges().are_hexagonal(), "the cells are hexagons"),
        (clash == Clash::Share, "agents share cells"),
        (clash != Clash::Withdraw, "the clash policy needs agents' ids"),
        (last != Some(&SystemRole::Move), "some proposals are left after the last `move_agents`"),
        (
            survey.systems.round.iter().chain(&survey.systems.metrics).any(counts_losses),
            "a system may read `Lost`",
        ),
        (spec.mode == Mode::Exact, "exact mode follows each cell's draws"),
        (spec.backend.is_one_cell(), "the back end takes one cell at a time"),
    ];
    let in_round = survey.systems.round.iter().zip(roles).find_map(|(system, role)| {
        let problem = match role {
            SystemRole::Resolve | SystemRole::Move => return None,
            SystemRole::Each if !system.edits_freely && !survey.writes::<Clash>(system) => {
                return None;
            }
            _ if system.is_structural => "can spawn, despawn or insert",
            _ if survey.writes::<Clash>(system) => "writes `Clash`",
            SystemRole::Masks if !sees_entities(survey, system) => return None,
            SystemRole::Masks => "takes more than resources beside `Masks`",
            _ if survey.writes::<Proposal>(system) => "writes `Proposal`",
            _ if survey.writes::<Board>(system) => "writes `Board`",
            _ if survey.reads::<Proposal>(system) || survey.reads::<CellIndex>(system) => {
                "reads `Proposal`"
            }
            _ => return None,
        };
        Some(format!("{} {problem}", system.subject()))
    });
    // `Agents` and `Grid` only spawn, but `Commands` could change the policy or add an observer.
    let outside = outsiders(survey).find(|system| {
        system.edits_freely || survey.reads::<Proposal>(system) || survey.writes::<Clash>(system)
    });
    let finds_by_cell = |system: &&Footprint| survey.reads::<CellIndex>(system);
    let outside = outside.or_else(|| survey.systems.reports().find(finds_by_cell));
    let general =
        general.into_iter().find(|&(holds, _)| holds).map(|(_, reason)| reason.to_owned());
    general.or(in_round).or_else(|| {
        Some(format!("{} may touch proposals, the policy or who is on a cell", outside?.subject()))
    })
}

/// Why the agents must be entities with a true `Position`.
fn against_dropping_entities(survey: &Survey, roles: &[SystemRole]) -> Option<String> {
    let in_round = survey
        .systems
        .round
        .iter()
        .zip(roles)
        .filter(|(_, role)| matches!(role, SystemRole::Each | SystemRole::Other));
    let mut systems = in_round.map(|(system, _)| system).chain(outsiders(survey));
    // The board is still empty during set-up.
    let mut preparations = survey.systems.set_up.iter().chain(survey.systems.models_rebuilds());
    let reader = systems.find(|system| sees_entities(survey, system)).or_else(|| {
        preparations.find(|system| !system.origin.is(spawn_placed) && survey.reads::<Board>(system))
    });
    (reader.map(|system| format!("{} may look at entities", system.subject())))
        .or_else(|| survey.needs.identities.map(|who| format!("{who} needs agents' ids")))
        .or_else(|| {
            Painters::pick_agents_in(survey.world)
                .then(|| "`paint_agents` looks at entities".to_owned())
        })
        .or_else(|| {
            Placed::may_run_hooks(survey.world)
                .then(|| "a kind has hooks or requires components".to_owned())
        })
}

/// Where each run of rules, a resolve and a move starts and ends, if every rule is in such a run
/// and can be run again with no other effect.
fn repeatable_runs(survey: &Survey, roles: &[SystemRole]) -> Option<Vec<(usize, usize)>> {
    let (world, mut runs, mut place) = (survey.world, Vec::new(), 0);
    let of_masks = [
        World::component_id::<Board>,
        World::component_id::<PlaneState>,
        World::component_id::<Proposal>,
    ]
    .map(|id_in| id_in(world));
    while let Some(first) = (place..roles.len()).find(|&place| roles[place] != SystemRole::Other) {
        let rules = roles[first..].iter().take_while(|&&role| role == SystemRole::Masks).count();
        let is_pure = |system: &Footprint| {
            system.written_types().iter().all(|&id| of_masks.contains(&Some(id)))
                && system.may_keep_state().is_none()
                && !survey.reads::<Moved>(system)
        };
        let is_whole = roles[first + rules..].starts_with(&[SystemRole::Resolve, SystemRole::Move]);
        if !is_whole || !survey.systems.round[first..first + rules].iter().all(is_pure) {
            return None;
        }
        runs.push((first, first + rules + 1));
        place = first + rules + 2;
    }
    Some(runs)
}

fn shortcut(survey: &Survey, tier: Tier, roles: &[SystemRole]) -> Shortcut {
    let fallback = Signal::default();
    let mut shortcut = Shortcut::default().never_resets::<Proposal>().until(fallback.clone());
    // One system costs less than two, but a profile must tell their work apart.
    let are_one = |place: usize| {
        tier == Tier::Planes
            && survey.spec.timings_sink.is_none()
            && roles[place..].starts_with(&[SystemRole::Resolve, SystemRole::Move])
    };
    for (place, role) in roles.iter().enumerate() {
        shortcut = match (role, tier == Tier::Planes, place.checked_sub(1).is_some_and(are_one)) {
            (SystemRole::Resolve, ..) if are_one(place) => shortcut.skipping(place),
            (SystemRole::Resolve, ..) => shortcut.instead_at(place, moves::resolve),
            (SystemRole::Move, true, true) => shortcut.instead_at(place, moves::step::<true>),
            (SystemRole::Move, true, false) => shortcut.instead_at(place, moves::step::<false>),
            (SystemRole::Move, false, _) => shortcut.instead_at(place, moves::step_and_follow),
            (SystemRole::Masks | SystemRole::Each | SystemRole::Other, ..) => shortcut,
        };
    }
    let mut repeat = None;
    if tier == Tier::Planes {
        shortcut = shortcut.prepare(place_on_the_board);
        if let Some(runs) = repeatable_runs(survey, roles) {
            shortcut = shortcut.repeating(repeat.insert(Signal::default()).clone(), runs);
        }
    }
    shortcut
        .prepare(|board: Res<Board>, state: Option<ResMut<PlaneState>>| {
            if let Some(mut state) = state {
                state.start(&board);
            }
        })
        .installing(move |world| {
            world.insert_resource(PlaneState::new(*world.resource::<Backend>(), repeat, fallback));
            world.resource_mut::<Placed>().are_entities = tier != Tier::Planes;
        })
}
