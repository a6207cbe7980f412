//! The layers that a model has asked for.

use std::ops::RangeInclusive;
use std::rc::Rc;

use bevy_ecs::entity::EntityHashSet;
use bevy_ecs::prelude::*;

use super::{CellSet, Colour, Marks, OTHERS, Role, SceneLayer, Strongest, level};
use crate::base::{Error, Notes};
use crate::engine::{AgentId, Plan, catch_failure, fail};

/// The most shaded layers of the ground, and of agents, that a palette has colours for.
const MOST_SHADED: usize = 4;

/// The agents of a layer, each with its level.
pub(crate) type Picked = Vec<(Entity, u8)>;

type ReadCells = dyn Fn(&World) -> Option<Rc<dyn CellSet>> + Send + Sync;

enum LayerReader {
    Ground(Box<ReadCells>),
    Agents(Box<dyn Fn(&World) -> Picked + Send + Sync>),
}

struct Painter {
    name: String,
    symbol: char,
    range: Option<RangeInclusive<f64>>,
    read: LayerReader,
}

#[derive(Resource, Default)]
pub(crate) struct Painters {
    all: Vec<Painter>,
    colours: Vec<(String, Colour)>,
}

impl Painters {
    /// Whether drawing a world needs the agents' entities.
    pub fn pick_agents_in(world: &World) -> bool {
        Self::each_in(world).any(|painter| matches!(painter.read, LayerReader::Agents(_)))
    }

    pub fn are_in(world: &World) -> bool {
        Self::each_in(world).next().is_some()
    }

    fn each_in(world: &World) -> impl Iterator<Item = &Painter> {
        world.get_resource::<Self>().into_iter().flat_map(|painters| &painters.all)
    }

    /// The layers of a world, in which `mark` says where agents are. Those that are scenery are left out
    /// unless the model picks them.
    pub fn layers(
        world: &World,
        mark: &dyn Fn(Picked) -> Result<Marks, Error>,
        is_scenery: &dyn Fn(Entity) -> bool,
    ) -> Result<Vec<SceneLayer>, Error> {
        let mut layers = Vec::new();
        let mut shaded = Vec::new();
        let mut drawn = EntityHashSet::new();
        for Painter { name, symbol, range, read } in Self::each_in(world) {
            let draw = || match read {
                LayerReader::Ground(read) => {
                    let missing = || Error::run("its resource was never inserted");
                    let mut cells = read(world).ok_or_else(missing)?;
                    if range.is_some() {
                        let below = shaded.clone();
                        shaded.push(cells.clone());
                        cells = Rc::new(Strongest { top: cells, below });
                    }
                    Ok((Role::Ground, Marks::Cells(cells)))
                }
                LayerReader::Agents(pick) => {
                    let picked = pick(world);
                    drawn.extend(picked.iter().map(|&(agent, _)| agent));
                    Ok((Role::Agents, mark(picked)?))
                }
            };
            let (role, marks) = catch_failure(draw)
                .map_err(|error| error.within(format!("cannot draw `{name}`")))?;
            let layer = SceneLayer::new(role, name, *symbol, marks);
            layers.push(SceneLayer { range: range.clone(), ..layer });
        }
        if let Some(mut agents) = world.try_query::<(Entity, &AgentId)>()
            && Self::pick_agents_in(world)
        {
            let others = agents
                .iter(world)
                .filter(|&(agent, _)| !drawn.contains(&agent) && !is_scenery(agent));
            let marks = mark(others.map(|(agent, _)| (agent, 0)).collect())?;
            let is_free = |symbol: &char| layers.iter().all(|layer| layer.symbol != *symbol);
            let symbol = "o*+x%@".chars().find(is_free).unwrap_or('?');
            if !marks.is_empty() {
                layers.push(SceneLayer::new(Role::Agents, OTHERS, symbol, marks));
            }
        }
        Ok(layers)
    }

    /// Gives layers the colours that the model has chosen.
    pub fn colour(world: &World, layers: &mut [SceneLayer]) {
        for (name, colour) in world.get_resource::<Self>().into_iter().flat_map(|all| &all.colours)
        {
            let mut is_drawn = false;
            for layer in layers.iter_mut().filter(|layer| layer.name == *name) {
                layer.colour = Some(*colour);
                is_drawn = true;
            }
            if !is_drawn && name != OTHERS {
                world
                    .resource::<Notes>()
                    .add(format!("warning: nothing named `{name}` is drawn, to take its colour"));
            }
        }
    }
}

/// # Pictures
///
/// Agents, their kinds, walls and links are drawn with no work on the model's part. `name` goes in the
/// legend and `symbol` in the terminal. Later layers cover earlier ones.
impl Plan {
    fn add_painter(&mut self, painter: Painter) -> &mut Self {
        if let Some(range) = &painter.range {
            if !(range.end() - range.start()).is_normal() {
                let problem = format!("`{}` cannot be shaded over {range:?}", painter.name);
                self.mistake
                    .get_or_insert(Error::run(problem).help("give it two different, finite ends"));
            }
            let kind = std::mem::discriminant(&painter.read);
            let is_alike = |other: &Painter| {
                other.range.is_some() && std::mem::discriminant(&other.read) == kind
            };
            let all = &mut self.for_outputs::<Painters>().into_inner().all;
            all.retain(|other| !(is_alike(other) && other.name == painter.name));
            if all.iter().filter(|other| is_alike(other)).count() == MOST_SHADED {
                let problem = format!("a picture has no colours left to shade `{}`", painter.name);
                let help =
                    format!("shade at most {MOST_SHADED} layers, and as many kinds of agent");
                self.mistake.get_or_insert(Error::run(problem).help(help));
            }
        }
        self.for_outputs::<Painters>().all.push(painter);
        self
    }

    /// Draws the cells that `read` finds in the resource `R`, under the agents.
    pub(crate) fn paint_ground<R: Resource, Cells: CellSet + 'static>(
        &mut self,
        (name, symbol, range): (&str, char, Option<RangeInclusive<f64>>),
        read: impl Fn(&R) -> Cells + Send + Sync + 'static,
    ) -> &mut Self {
        self.shows::<R>(format!("the picture's `{name}`"));
        let read = move |world: &World| Some(Rc::new(read(world.get_resource()?)) as _);
        self.add_painter(Painter {
            name: name.into(),
            symbol,
            range,
            read: LayerReader::Ground(Box::new(read)),
        })
    }

    fn pick_agents<C: Component>(
        &mut self,
        name: &str,
        symbol: char,
        range: Option<RangeInclusive<f64>>,
        pick: impl Fn(&C) -> Option<u8> + Send + Sync + 'static,
    ) -> &mut Self {
        self.shows::<C>(format!("the picture's `{name}`"));
        let read = move |world: &World| {
            let Some(mut agents) = world.try_query::<(Entity, &C)>() else { return Vec::new() };
            agents
                .iter(world)
                .filter_map(|(agent, component)| Some((agent, pick(component)?)))
                .collect()
        };
        self.add_painter(Painter {
            name: name.into(),
            symbol,
            range,
            read: LayerReader::Agents(Box::new(read)),
        })
    }

    /// Draws the agents whose `C` passes `test` in a colour of their own. Agents that no
    /// call picks are drawn as `others`.
    pub fn paint_agents<C: Component>(
        &mut self,
        name: &str,
        symbol: char,
        test: impl Fn(&C) -> bool + Send + Sync + 'static,
    ) -> &mut Self {
        self.pick_agents(name, symbol, None, move |component| test(component).then_some(0))
    }

    /// Draws each agent as the entry of `legend` that `choose` gives for its `C`, counted from 0.
    pub fn paint_agents_by<C: Component>(
        &mut self,
        legend: &[(&str, char)],
        choose: impl Fn(&C) -> usize + Clone + Send + Sync + 'static,
    ) -> &mut Self {
        for (entry, &(name, symbol)) in legend.iter().enumerate() {
            let choose = choose.clone();
            let entries = legend.len();
            self.paint_agents(name, symbol, move |component| match choose(component) {
                chosen if chosen < entries => chosen == entry,
                past => fail(Error::run(format!(
                    "an agent has entry {past}, and the legend has {entries}, counted from 0"
                ))),
            });
        }
        self
    }

    /// Draws each agent on a ramp of colours, by where the number that `read` gives lies in `range`.
    /// Each name has a ramp of its own.
    pub fn shade_agents<C: Component>(
        &mut self,
        name: &str,
        range: RangeInclusive<f64>,
        read: impl Fn(&C) -> f64 + Send + Sync + 'static,
    ) -> &mut Self {
        self.pick_agents(name, 'o', Some(range.clone()), move |component| {
            level(read(component), &range)
        })
    }

    /// Gives what the legend calls `name` a colour such as `"#0072b2"`. A ramp runs from pale to that.
    pub fn colour(&mut self, name: &str, colour: &str) -> &mut Self {
        match super::parse_colour(colour) {
            Some(colour) => self.for_outputs::<Painters>().colours.push((name.to_owned(), colour)),
            None => {
                let error =
                    Error::run(format!("`{colour}` is not a colour")).help("write it as `#rrggbb`");
                self.mistake.get_or_insert(error);
            }
        }
        self
    }
}
