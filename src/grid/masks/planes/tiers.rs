//! When planes may stand in for `Proposal` components, and for the agents themselves.

use bevy_ecs::prelude::*;

use super::moves;
use super::state::PlaneState;
use crate::engine::{Backend, Footprint, Mode, Plan, RepeatFlag, Shortcut, Survey, Tier};
use crate::grid::masks::seams::is_too_small_to_wrap;
use crate::grid::{Board, CellIndex, Clash, Moved, Placed, Proposal, place_on_the_board};
use crate::scene::Painters;

/// Parameters that give no way to an entity but through a rule over masks.
const NO_ENTITIES: [&str; 6] = ["Res", "ResMut", "Parameters", "Local", "Masks", "Layers"];

pub(in crate::grid) fn offer_tiers(plan: &mut Plan) {
    plan.unsaved::<PlaneState>().offer(Tier::Planes, offer).offer(Tier::Tracked, offer);
}

/// What a system of the round is to the planes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Masks,
    Resolve,
    Move,
    Other,
}

fn part(survey: &Survey, system: &Footprint) -> Part {
    match system.name.as_str() {
        "resolve_clashes" if system.is_built_in() => Part::Resolve,
        "move_agents" if system.is_built_in() => Part::Move,
        _ if !system.access.is_exclusive() && survey.writes::<PlaneState>(system) => Part::Masks,
        _ => Part::Other,
    }
}

fn offer(survey: &Survey, tier: Tier) -> Option<Result<Shortcut, String>> {
    let parts: Vec<Part> = survey.round.iter().map(|system| part(survey, system)).collect();
    parts.contains(&Part::Masks).then_some(())?;
    let objection = against_planes(survey, &parts)
        .or_else(|| (tier == Tier::Planes).then(|| against_dropping_entities(survey, &parts))?);
    Some(objection.map_or_else(|| Ok(shortcut(survey, tier, &parts)), Err))
}

/// Why proposals must be components.
fn against_planes(survey: &Survey, parts: &[Part]) -> Option<String> {
    let (world, spec) = (survey.world, survey.spec);
    let clash = *world.get_resource::<Clash>()?;
    let last = parts.iter().rfind(|&&part| part != Part::Other);
    let general = [
        (clash == Clash::Share, "agents share cells"),
        (clash != Clash::Withdraw, "the clash policy needs agents' ids"),
        (last != Some(&Part::Move), "some proposals are left after the last `move_agents`"),
        (spec.mode == Mode::Exact, "exact mode follows each cell's draws"),
        (spec.backend.is_one_cell(), "the back end takes one cell at a time"),
        (is_too_small_to_wrap(world.resource::<Board>().edges()), "the board wraps within 7 cells"),
    ];
    let in_round = survey.round.iter().zip(parts).find_map(|(system, part)| {
        let problem = match part {
            Part::Resolve | Part::Move => return None,
            _ if system.structural => "can spawn, despawn or insert",
            _ if survey.writes::<Clash>(system) => "writes `Clash`",
            Part::Masks if system.takes_only(&NO_ENTITIES) => return None,
            Part::Masks => "takes more than resources beside `Masks`",
            _ if survey.writes::<Proposal>(system) => "writes `Proposal`",
            _ if survey.writes::<Board>(system) => "writes `Board`",
            _ if survey.reads::<Proposal>(system) || survey.reads::<CellIndex>(system) => {
                "reads `Proposal`"
            }
            _ => return None,
        };
        Some(format!("{} {problem}", system.subject()))
    });
    let outside = survey.others.iter().filter(|system| !system.is_built_in()).find(|system| {
        // `Agents` and `Grid` only spawn, but `Commands` could change the policy or add an observer.
        let is_unbounded = system.structural
            && !system.takes_only(&["Res", "ResMut", "Parameters", "Query", "Agents", "Grid"]);
        let finds_by_cell = !system.origin.is_preparation && survey.reads::<CellIndex>(system);
        is_unbounded
            || finds_by_cell
            || survey.reads::<Proposal>(system)
            || survey.writes::<Clash>(system)
    });
    let general =
        general.into_iter().find(|&(holds, _)| holds).map(|(_, reason)| reason.to_owned());
    general.or(in_round).or_else(|| {
        Some(format!("{} may touch proposals, the policy or who is on a cell", outside?.subject()))
    })
}

/// Why the agents must be entities with a true `Position`.
fn against_dropping_entities(survey: &Survey, parts: &[Part]) -> Option<String> {
    let in_round = survey.round.iter().zip(parts).filter(|&(_, &part)| part == Part::Other);
    let mut systems = in_round.map(|(system, _)| system).chain(survey.others);
    let curious = systems.find(|system| match system.name.as_str() {
        "spawn_placed" | "rebuild_board" if system.is_built_in() => false,
        // The board is still empty during set-up.
        _ => {
            !system.takes_only(&NO_ENTITIES)
                || (system.origin.is_preparation && survey.reads::<Board>(system))
        }
    });
    (curious.map(|system| format!("{} may look at entities", system.subject())))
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
fn repeatable_runs(survey: &Survey, parts: &[Part]) -> Option<Vec<(usize, usize)>> {
    let (mut runs, mut place) = (Vec::new(), 0);
    while let Some(first) = (place..parts.len()).find(|&place| parts[place] != Part::Other) {
        let rules = parts[first..].iter().take_while(|&&part| part == Part::Masks).count();
        let is_pure = |system: &Footprint| {
            system.takes_only(&["Res", "Parameters", "Masks"])
                && system.is_stateless()
                && !survey.reads::<Moved>(system)
        };
        let is_whole = parts[first + rules..].starts_with(&[Part::Resolve, Part::Move]);
        (is_whole && survey.round[first..first + rules].iter().all(is_pure)).then_some(())?;
        runs.push((first, first + rules + 1));
        place = first + rules + 2;
    }
    Some(runs)
}

fn shortcut(survey: &Survey, tier: Tier, parts: &[Part]) -> Shortcut {
    let mut shortcut = Shortcut::default().never_resets::<Proposal>();
    // One system costs less than two, but a profile must tell their work apart.
    let are_one = |place: usize| {
        tier == Tier::Planes
            && survey.spec.timings_sink.is_none()
            && parts[place..].starts_with(&[Part::Resolve, Part::Move])
    };
    for (place, part) in parts.iter().enumerate() {
        shortcut = match (part, tier == Tier::Planes, place.checked_sub(1).is_some_and(are_one)) {
            (Part::Resolve, ..) if are_one(place) => shortcut.instead_at(place, || ()),
            (Part::Resolve, ..) => shortcut.instead_at(place, moves::resolve),
            (Part::Move, true, true) => shortcut.instead_at(place, moves::step::<true>),
            (Part::Move, true, false) => shortcut.instead_at(place, moves::step::<false>),
            (Part::Move, false, _) => shortcut.instead_at(place, moves::step_and_follow),
            (Part::Masks | Part::Other, ..) => shortcut,
        };
    }
    let mut repeat = None;
    if tier == Tier::Planes {
        shortcut = shortcut.prepare(place_on_the_board);
        if let Some(runs) = repeatable_runs(survey, parts) {
            shortcut = shortcut.repeating(repeat.insert(RepeatFlag::default()).clone(), runs);
        }
    }
    shortcut
        .prepare(|board: Res<Board>, mut state: ResMut<PlaneState>| state.start(&board))
        .installing(move |world| {
            world.insert_resource(PlaneState::new(*world.resource::<Backend>(), repeat));
            world.resource_mut::<Placed>().are_entities = tier != Tier::Planes;
        })
}
