//! The systems that resolve and move, which a model that proposes gets without asking.

use std::any::TypeId;

use bevy_ecs::component::ComponentId;
use bevy_ecs::prelude::*;

use crate::base::Error;
use crate::engine::systems::lists::Systems;
use crate::engine::systems::rule::Rule;
use crate::engine::{Footprint, ParameterList, Plan, Stage};

/// How a space turns what agents propose into where they are.
pub(crate) struct Movers {
    /// The component that holds a proposal.
    proposal: ComponentId,
    /// The component that holds a place, and the resource through which a system can change that.
    places: [ComponentId; 2],
    /// The systems that have not been added yet. The one that moves is last.
    waiting: Vec<(Stage, Rule)>,
    resolver: Option<TypeId>,
    mover: TypeId,
    /// Whether the plan has removed or replaced the one that moves.
    is_by_hand: bool,
}

impl Movers {
    /// Puts each waiting system first in its stage, unless the plan has it already. Returns their places.
    fn add_to(&mut self, systems: &mut Systems) -> Vec<usize> {
        let mut places = Vec::new();
        for (stage, rule) in self.waiting.drain(..) {
            if systems.rules.iter().all(|(_, added)| added.origin.function != rule.origin.function)
            {
                let place = systems.rules.partition_point(|&(other, _)| other < stage);
                systems.rules.insert(place, (stage, rule));
                places.push(place);
            }
        }
        places
    }

    /// Whether a system of the user's reads proposals and has the means to carry them out.
    fn may_move(&self, system: &Footprint, stage: Stage) -> bool {
        let [place, index] = self.places;
        let may_only_propose = system.writes(self.proposal) && stage < Stage::Move;
        system.names(self.proposal)
            && (system.writes(place) || system.is_structural && system.writes(index))
            && !may_only_propose
            && system.loops().next().is_none()
    }

    /// Refuses a system of the user's that may carry out proposals itself. Whether it does cannot be told,
    /// and a wrong guess would give wrong results with no sign.
    fn refuse_an_ambiguous_mover(
        &self,
        systems: &Systems,
        round: &[Footprint],
    ) -> Result<(), Error> {
        let mut all = systems.rules.iter().zip(round);
        let Some((_, system)) = all.find(|((stage, _), system)| self.may_move(system, *stage))
        else {
            return Ok(());
        };
        let each = |text: fn(&Stage, &str) -> String| {
            Vec::from_iter(self.waiting.iter().map(|(stage, rule)| text(stage, &rule.name)))
                .concat()
        };
        let add = each(|stage, name| format!(".add(Stage::{stage:?}, {name})"));
        let remove = each(|_, name| format!(".remove({name:?})"));
        Err(Error::run(format!(
            "{} reads proposals and can move agents, so it is not clear who carries them out",
            system.title()
        ))
        .help(format!("write `plan{add}`, or if it does that itself, `plan{remove}`")))
    }

    /// Adds the systems if something may propose and nothing moves, and tells each rule for one agent
    /// whether its proposals would be carried out.
    pub fn complete(
        mut self,
        world: &mut World,
        systems: &mut Systems,
        round: &mut Vec<Footprint>,
    ) -> Result<(), Error> {
        let mover = self.mover;
        let moves = |system: &Footprint| system.origin.function == mover;
        let is_needed = !self.is_by_hand
            && round.iter().any(|system| system.writes(self.proposal))
            && !round.iter().any(moves);
        if is_needed {
            self.refuse_an_ambiguous_mover(systems, round)?;
            for place in self.add_to(systems) {
                round.insert(place, systems.rules[place].1.initialize(world, systems.upkeep)?);
            }
        }
        for Footprint { origin, .. } in &mut *round {
            origin.is_bookkeeping |= [Some(mover), self.resolver].contains(&Some(origin.function));
        }
        let last = round.iter().rposition(moves);
        let (before, after) =
            round.split_at(if self.is_by_hand { round.len() } else { last.unwrap_or(0) });
        before
            .iter()
            .flat_map(Footprint::loops)
            .for_each(|agent_loop| agent_loop.allow_proposals(self.proposal));
        let is_too_late = |system: &&Footprint| {
            system.names(self.proposal)
                && system.writes(self.proposal)
                && system.loops().next().is_none()
        };
        match after.iter().skip(1).find(is_too_late).filter(|_| is_needed) {
            Some(system) => Err(too_late_to_propose().within(system.title())),
            None => Ok(()),
        }
    }
}

pub(crate) fn too_late_to_propose() -> Error {
    Error::run("it proposes a move, but nobody moves after it in the round")
        .help("add the rule to `Stage::Propose`, or move at once with `move_to` in a loop that takes turns")
}

impl Plan {
    /// Says that `mover` turns each agent's `Proposal` into its `Place`, which `Index` keeps track of.
    #[track_caller]
    pub(crate) fn moves_with<
        Proposal: Component,
        Place: Component,
        Index: Resource,
        M: ParameterList,
    >(
        &mut self,
        mover: impl IntoSystem<(), (), M>,
    ) -> &mut Self {
        let rule = self.rule(mover);
        let world = &mut self.world;
        let proposal = world.register_component::<Proposal>();
        self.movers.retain(|movers| movers.proposal != proposal);
        self.movers.push(Movers {
            proposal,
            places: [world.register_component::<Place>(), world.register_component::<Index>()],
            resolver: None,
            mover: rule.origin.function,
            waiting: vec![(Stage::Move, rule)],
            is_by_hand: false,
        });
        self
    }

    /// Says that `resolver` goes before the mover that was just named.
    #[track_caller]
    pub(crate) fn resolves_with<M: ParameterList>(
        &mut self,
        resolver: impl IntoSystem<(), (), M>,
    ) -> &mut Self {
        let rule = self.rule(resolver);
        if let Some(movers) = self.movers.last_mut() {
            movers.resolver = Some(rule.origin.function);
            movers.waiting.insert(0, (Stage::Resolve, rule));
        }
        self
    }

    /// Adds the movers now if `name` is among them, since the plan is about to use it.
    pub(super) fn add_movers_named(&mut self, name: &str) {
        for movers in &mut self.movers {
            let rules = || self.systems.rules.iter().map(|(_, rule)| rule);
            let is_there =
                rules().any(|rule| rule.name == name || rule.origin.function == movers.mover);
            if !is_there && movers.waiting.iter().any(|(_, rule)| rule.name == name) {
                movers.add_to(&mut self.systems);
            }
        }
    }

    /// Notes that the system at this place is about to be removed or replaced.
    pub(super) fn note_removal(&mut self, place: usize) {
        let function = self.systems.rules[place].1.origin.function;
        self.movers.iter_mut().for_each(|movers| movers.is_by_hand |= movers.mover == function);
    }
}
