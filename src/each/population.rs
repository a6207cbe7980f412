//! Starts a population and counts it, in any space.

use bevy_ecs::bundle::NoBundleEffect;
use bevy_ecs::prelude::*;
use bevy_ecs::resource::IS_RESOURCE;
use glam::DVec2;

use crate::base::Error;
use crate::engine::{AgentId, Agents, Chance, Draws, Plan, Query, check_room_for_agents};
use crate::grid::{Board, Clash, Position, Proposal, welcome_newborns};
use crate::network::{Adjacency, NetworkView, Places, give_birth_to_a_traveller};
use crate::space::PointIndex;

/// # Populations
impl Plan {
    /// Starts `count` agents, each with the bundle that `make` returns.
    ///
    /// On a grid they get random free cells, or under [`Clash::Share`] any ground. In continuous space
    /// they get random places, and no heading. Among places they get random nodes. Call it after
    /// [`grid`](Self::grid), [`space`](Self::space) or [`places`](Self::places).
    #[track_caller]
    pub fn spawn<B: Bundle<Effect: NoBundleEffect>>(
        &mut self,
        count: usize,
        make: impl Fn(&mut Draws) -> B + Send + Sync + 'static,
    ) -> &mut Self {
        if self.world.register_bundle::<B>().required_components().contains(&IS_RESOURCE) {
            let error = Error::run("`spawn` would give agents a resource");
            self.mistake.get_or_insert(error.help("add the one value with `plan.insert`"));
        }
        self.populations += 1;
        let stream = format!("spinney.spawn.{}", self.populations);
        let check_room = move || check_room_for_agents(count, 2 * size_of::<(B, [DVec2; 4])>());
        if self.world.contains_resource::<Board>() {
            self.setup(
                move |mut agents: Agents,
                      mut board: ResMut<Board>,
                      clash: Res<Clash>,
                      chance: Res<Chance>|
                      -> Result {
                    check_room()?;
                    let draws = &mut chance.shared(&stream);
                    let cells = board.take_random_cells(count, *clash == Clash::Share, draws)?;
                    let bundles =
                        cells.into_iter().map(|cell| (Position(cell), Proposal::NONE, make(draws)));
                    agents.turnover().spawn_all(bundles, welcome_newborns);
                    Ok(())
                },
            );
        } else if self.world.contains_resource::<PointIndex>() {
            self.setup(
                move |mut agents: Agents, points: Res<PointIndex>, chance: Res<Chance>| -> Result {
                    check_room()?;
                    let region = points.0.region();
                    let draws = &mut chance.shared(&stream);
                    for _ in 0..count {
                        let place = region.random_place(draws);
                        region.give_birth(
                            agents.turnover(),
                            None,
                            place,
                            DVec2::ZERO,
                            make(draws),
                        )?;
                    }
                    Ok(())
                },
            );
        } else if self.world.contains_resource::<Places>() {
            self.setup(
                move |mut agents: Agents, links: NetworkView, chance: Res<Chance>| -> Result {
                    check_room()?;
                    let nodes: Vec<AgentId> = links.agents().map(|node| links.id(node)).collect();
                    let draws = &mut chance.shared(&stream);
                    for _ in 0..count {
                        let no_nodes = || Error::run("the network has no node to put agents on");
                        let &node = draws.pick(&nodes).ok_or_else(no_nodes)?;
                        give_birth_to_a_traveller(agents.turnover(), None, node, make(draws));
                    }
                    Ok(())
                },
            );
        } else {
            self.setup(move |mut agents: Agents, chance: Res<Chance>, spaces: Spaces| -> Result {
                refuse_spaces(spaces)?;
                check_room()?;
                let draws = &mut chance.shared(&stream);
                agents.turnover().spawn_all((0..count).map(|_| make(draws)), |_, _| ());
                Ok(())
            });
        }
        self.named("spawn").stateless()
    }

    /// Adds a result field and a metric: how many agents have the component `K`.
    #[track_caller]
    pub fn count<K: Component>(&mut self, name: &str) -> &mut Self {
        self.measure(name, |agents: Query<(), (With<K>, With<AgentId>)>| agents.count())
    }
}

type Spaces<'w> = (Option<Res<'w, Board>>, Option<Res<'w, PointIndex>>, Option<Res<'w, Adjacency>>);

fn refuse_spaces((board, points, links): Spaces) -> Result<(), Error> {
    if board.is_some() || points.is_some() {
        return Err(Error::run("it was called before the model had its space")
            .help("call `plan.grid` or `plan.space` first"));
    } else if links.is_some() {
        return Err(Error::run("a network starts with an agent for each node of its graph")
            .help("give those their components with `plan.attach`, or for agents that stand on the nodes call `plan.places` first"));
    }
    Ok(())
}
