//! What a picture of a grid model shows, as data.

use bevy_ecs::prelude::*;

use super::{Area, Bitboard, Board, Edges, Position};
use crate::base::Error;
use crate::engine::{Plan, catch_failure, short_name};

/// What a layer of a picture stands for, from the bottom up.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Role {
    Obstacles,
    Ground,
    Agents,
}

type Read = dyn Fn(&World) -> Result<Bitboard, Error> + Send + Sync;

/// The layers that a model has asked for.
#[derive(Resource, Default)]
struct Painters(Vec<(Role, String, char, Box<Read>)>);

/// # Pictures
///
/// A board's obstacles, agents and kinds are drawn with no work on the model's part. `name` goes in the
/// legend and `symbol` in the terminal. Later layers cover earlier ones.
impl Plan {
    /// Draws the cells that `read` finds in the resource `R`, under the agents.
    pub fn paint<R: Resource>(
        &mut self,
        name: &str,
        symbol: char,
        read: impl Fn(&R) -> Bitboard + Send + Sync + 'static,
    ) -> &mut Self {
        let missing = Error::run("its resource was never inserted");
        let read = move |world: &World| world.get_resource().map(&read).ok_or(missing.clone());
        self.for_outputs::<Painters>().0.push((Role::Ground, name.into(), symbol, Box::new(read)));
        self
    }

    /// Draws the agents whose `C` passes `test` in a colour of their own. Once it is called, only
    /// the agents that it picks are drawn.
    pub fn paint_agents<C: Component>(
        &mut self,
        name: &str,
        symbol: char,
        test: impl Fn(&C) -> bool + Send + Sync + 'static,
    ) -> &mut Self {
        let read = move |world: &World| {
            let mut cells = Bitboard::new(world.get_resource().map_or(Edges::GROW, Board::edges));
            if let Some(mut agents) = world.try_query::<(&Position, &C)>() {
                for (position, _) in agents.iter(world).filter(|(_, component)| test(component)) {
                    cells.insert(position.cell())?;
                }
            }
            Ok(cells)
        };
        self.for_outputs::<Painters>().0.push((Role::Agents, name.into(), symbol, Box::new(read)));
        self
    }

    /// Draws each agent as the entry of `legend` that `choose` gives for its `C`, counted from 0.
    pub fn paint_agents_by<C: Component>(
        &mut self,
        legend: &[(&str, char)],
        choose: impl Fn(&C) -> usize + Clone + Send + Sync + 'static,
    ) -> &mut Self {
        for (entry, &(name, symbol)) in legend.iter().enumerate() {
            let choose = choose.clone();
            self.paint_agents(name, symbol, move |component| choose(component) == entry);
        }
        self
    }
}

pub(crate) struct SceneLayer {
    pub role: Role,
    pub name: String,
    pub symbol: char,
    pub cells: Bitboard,
}

/// A world's layers, from the bottom up.
pub(crate) struct Scene {
    /// The whole of a bounded board, or the box around all that is on a growing one.
    pub area: Area,
    pub layers: Vec<SceneLayer>,
}

impl Scene {
    /// Whether a world has anything to draw.
    pub fn exists_in(world: &World) -> bool {
        world.contains_resource::<Board>() || world.contains_resource::<Painters>()
    }

    /// Whether drawing it needs the agents' entities.
    pub fn paints_agents_in(world: &World) -> bool {
        world
            .get_resource::<Painters>()
            .is_some_and(|all| all.0.iter().any(|(role, ..)| *role == Role::Agents))
    }

    pub fn of(world: &World) -> Result<Self, Error> {
        let painters = world.get_resource::<Painters>().into_iter().flat_map(|all| &all.0);
        let painted = painters.map(|(role, name, symbol, read)| {
            let cells = catch_failure(|| read(world));
            let cells = cells.map_err(|error| error.within(format!("cannot draw `{name}`")))?;
            Ok(SceneLayer { role: *role, name: name.clone(), symbol: *symbol, cells })
        });
        let mut layers: Vec<SceneLayer> = painted.collect::<Result<_, Error>>()?;
        if let Some(board) = world.get_resource::<Board>() {
            let layer = |role, name: &str, symbol, cells: &Bitboard| SceneLayer {
                role,
                name: name.to_owned(),
                symbol,
                cells: cells.clone(),
            };
            if layers.iter().all(|layer| layer.role != Role::Agents) {
                let symbol = if board.obstacles().is_some() { 'o' } else { '#' };
                let kinds =
                    board.kinds.iter().filter_map(|kind| Some((kind, kind.cells.as_ref()?)));
                if kinds.clone().map(|(kind, _)| kind.count).sum::<usize>()
                    != board.agents().count()
                    || kinds.clone().count() == 0
                {
                    layers.push(layer(Role::Agents, "agents", symbol, board.agents()));
                }
                for ((kind, cells), symbol) in kinds.zip("x+*%@".chars().cycle()) {
                    layers.push(layer(Role::Agents, &short_name(kind.name), symbol, cells));
                }
            }
            layers
                .extend(board.obstacles().map(|cells| layer(Role::Obstacles, "walls", '#', cells)));
        } else {
            // With no agents to stand out against them, the layers take the strong colours.
            layers.iter_mut().for_each(|layer| layer.role = Role::Agents);
        }
        layers.sort_by_key(|layer| layer.role);
        let extent = |cells: &Bitboard| cells.edges().area().unwrap_or_else(|| cells.bounds());
        let area =
            layers.iter().map(|layer| extent(&layer.cells)).fold(Area::default(), Area::union);
        Ok(Self { area, layers })
    }
}
