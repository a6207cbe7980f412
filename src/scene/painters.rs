//! The layers that a model has asked for.

use std::ops::RangeInclusive;

use bevy_ecs::prelude::*;

use super::{CellSet, Colour, Marks, Role, SceneLayer, level};
use crate::base::{Error, Notes};
use crate::engine::{Plan, catch_failure, fail};

/// The agents of a layer, each with its level.
pub(crate) type Picked = Vec<(Entity, u8)>;

type ReadCells = dyn Fn(&World) -> Option<Box<dyn CellSet>> + Send + Sync;

enum Read {
    Ground(Box<ReadCells>),
    Agents(Box<dyn Fn(&World) -> Picked + Send + Sync>),
}

struct Painter {
    name: String,
    symbol: char,
    range: Option<RangeInclusive<f64>>,
    read: Read,
}

#[derive(Resource, Default)]
pub(crate) struct Painters {
    all: Vec<Painter>,
    colours: Vec<(String, Colour)>,
}

impl Painters {
    /// Whether drawing a world needs the agents' entities.
    pub fn pick_agents_in(world: &World) -> bool {
        Self::each_in(world).any(|painter| matches!(painter.read, Read::Agents(_)))
    }

    pub fn are_in(world: &World) -> bool {
        Self::each_in(world).next().is_some()
    }

    fn each_in(world: &World) -> impl Iterator<Item = &Painter> {
        world.get_resource::<Self>().into_iter().flat_map(|painters| &painters.all)
    }

    /// The layers of a world, in which `mark` says where agents are.
    pub fn layers(
        world: &World,
        mark: &dyn Fn(Picked) -> Result<Marks, Error>,
    ) -> Result<Vec<SceneLayer>, Error> {
        let layer = |Painter { name, symbol, range, read }: &Painter| {
            let missing = || Error::run("its resource was never inserted");
            let drawn = catch_failure(|| match read {
                Read::Ground(read) => {
                    Ok((Role::Ground, Marks::Cells(read(world).ok_or_else(missing)?)))
                }
                Read::Agents(pick) => Ok((Role::Agents, mark(pick(world))?)),
            });
            let (role, marks) =
                drawn.map_err(|error| error.within(format!("cannot draw `{name}`")))?;
            Ok(SceneLayer { range: range.clone(), ..SceneLayer::new(role, name, *symbol, marks) })
        };
        Self::each_in(world).map(layer).collect()
    }

    /// Gives layers the colours that the model has chosen.
    pub fn colour(world: &World, layers: &mut [SceneLayer]) {
        for (name, colour) in world.get_resource::<Self>().into_iter().flat_map(|all| &all.colours)
        {
            let named = layers.iter_mut().filter(|layer| layer.name == *name);
            if named.map(|layer| layer.colour = Some(*colour)).count() == 0 {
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
            // The ground and the agents have one ramp each.
            let kind = std::mem::discriminant(&painter.read);
            let is_other =
                |own: &Painter| own.range.is_none() || std::mem::discriminant(&own.read) != kind;
            self.for_outputs::<Painters>().all.retain(is_other);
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
        let read = move |world: &World| Some(Box::new(read(world.get_resource()?)) as _);
        self.add_painter(Painter {
            name: name.into(),
            symbol,
            range,
            read: Read::Ground(Box::new(read)),
        })
    }

    fn pick_agents<C: Component>(
        &mut self,
        (name, symbol, range): (&str, char, Option<RangeInclusive<f64>>),
        pick: impl Fn(&C) -> Option<u8> + Send + Sync + 'static,
    ) -> &mut Self {
        let read = move |world: &World| {
            let Some(mut agents) = world.try_query::<(Entity, &C)>() else { return Vec::new() };
            agents.iter(world).filter_map(|(agent, own)| Some((agent, pick(own)?))).collect()
        };
        self.add_painter(Painter {
            name: name.into(),
            symbol,
            range,
            read: Read::Agents(Box::new(read)),
        })
    }

    /// Draws the agents whose `C` passes `test` in a colour of their own. Once it is called, only
    /// the agents that it picks are drawn.
    pub fn paint_agents<C: Component>(
        &mut self,
        name: &str,
        symbol: char,
        test: impl Fn(&C) -> bool + Send + Sync + 'static,
    ) -> &mut Self {
        self.pick_agents((name, symbol, None), move |component| test(component).then_some(0))
    }

    /// Draws each agent as the entry of `legend` that `choose` gives for its `C`, counted from 0.
    pub fn paint_agents_by<C: Component>(
        &mut self,
        legend: &[(&str, char)],
        choose: impl Fn(&C) -> usize + Clone + Send + Sync + 'static,
    ) -> &mut Self {
        for (entry, &(name, symbol)) in legend.iter().enumerate() {
            let (choose, entries) = (choose.clone(), legend.len());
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
    /// It replaces any earlier shading of agents.
    pub fn shade_agents<C: Component>(
        &mut self,
        name: &str,
        range: RangeInclusive<f64>,
        read: impl Fn(&C) -> f64 + Send + Sync + 'static,
    ) -> &mut Self {
        self.pick_agents((name, 'o', Some(range.clone())), move |component| {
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
