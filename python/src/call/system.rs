//! A Python function as a system, with the access that it has declared and no more.
//!
//! The engine picks its shortcuts by that access. Each parameter is a list of one, or of none.

use std::sync::{Arc, Mutex, PoisonError};

use bevy_ecs::query::QueryBuilder;
use bevy_ecs::system::{ParamBuilder, Query, QueryParamBuilder, SystemParam};
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use spinney::network::Traveller;
use spinney::prelude::*;

use super::one_agent::turns::Schedule;
use super::order::Order;
use super::tallies::{self, Tallies};
use super::{Context, Generators, lend};
use crate::errors::{caught, mistake};
use crate::fields::{Field, Parts};
use crate::layout::Layout;
use crate::store::{PythonColumns, PythonState};

/// What the systems of one world have in common.
pub struct Shared {
    pub layout: Layout,
    pub fields: Vec<Field>,
    /// That of all agents, and then that of each kind.
    pub orders: Vec<Mutex<Order>>,
    pub generators: Generators,
}

#[derive(FromPyObject)]
pub struct Declared {
    pub name: String,
    function: Py<PyAny>,
    /// The names of its parameters, and an argument for each but `round`.
    takes: Vec<String>,
    arguments: Py<PyTuple>,
    writes: Vec<String>,
    /// Which of the three the model's newborns go into, if Python may spawn.
    pub(super) home: Option<String>,
    pub(super) is_setup: bool,
    /// The number of the kind of agent that it is for, unless it is for all.
    pub(super) kind: Option<u64>,
    /// When its agents act, if it is a rule for one agent.
    order: Option<String>,
    /// The numbers of the tallies that it takes.
    tallies: Vec<usize>,
}

impl Declared {
    fn takes(&self, name: &str) -> bool {
        self.takes.iter().any(|own| own == name)
    }

    pub fn may_spawn(&self) -> bool {
        self.home.is_some() && (self.writes("agents") || self.order.is_some())
    }

    pub(super) fn schedule(&self) -> Option<Schedule> {
        self.order.as_deref().map(|order| match order {
            "at_once" => Schedule::AtOnce,
            "by_id" => Schedule::ById,
            _ => Schedule::InTurn,
        })
    }

    pub(super) fn writes(&self, name: &str) -> bool {
        self.writes.iter().any(|own| own == name)
    }
}

type All<'w, 's, D> = Vec<Query<'w, 's, (Entity, D)>>;

#[derive(SystemParam)]
#[system_param(builder)]
pub struct Data<'w, 's> {
    pub round: Vec<Res<'w, Round>>,
    pub chance: Vec<Res<'w, Chance>>,
    pub state: Vec<Res<'w, PythonState>>,
    pub state_mut: Vec<ResMut<'w, PythonState>>,
    pub ids: All<'w, 's, &'static AgentId>,
    pub rows: All<'w, 's, &'static PythonColumns>,
    pub rows_mut: All<'w, 's, &'static mut PythonColumns>,
    pub cells: All<'w, 's, &'static Position>,
    pub points: All<'w, 's, &'static Point>,
    pub proposals: All<'w, 's, &'static mut Proposal>,
    pub courses: All<'w, 's, &'static mut Course>,
    pub travellers: All<'w, 's, &'static Traveller>,
    pub fields: Vec<Query<'w, 's, Parts>>,
    pub tallies: Tallies<'w>,
}

impl Data<'_, '_> {
    #[inline]
    pub fn columns_of(&self, agent: Entity) -> Option<&PythonColumns> {
        let found = match self.rows_mut.first() {
            Some(rows) => rows.get(agent),
            None => self.rows.first()?.get(agent),
        };
        found.ok().map(|(_, row)| row)
    }
}

#[derive(SystemParam)]
#[system_param(builder)]
pub struct Homes<'w, 's> {
    pub grid_view: Vec<GridView<'w, 's>>,
    pub grid: Vec<Grid<'w, 's>>,
    pub space_view: Vec<SpaceView<'w>>,
    pub space: Vec<Space<'w, 's>>,
    pub network_view: Vec<NetworkView<'w>>,
    pub network: Vec<Network<'w, 's>>,
    pub nowhere: Vec<Agents<'s>>,
    pub commands: Vec<Commands<'w, 's>>,
    pub each: Vec<Each<'w, 's, Entity>>,
}

pub struct PythonSystem {
    pub(super) declared: Declared,
    pub(super) shared: Arc<Shared>,
}

fn when(is_wanted: bool) -> Vec<ParamBuilder> {
    vec![ParamBuilder; is_wanted.into()]
}

impl PythonSystem {
    pub fn new(declared: Declared, shared: Arc<Shared>) -> Self {
        Self { declared, shared }
    }

    pub fn rule(self) -> impl System<In = (), Out = ()> {
        self.returning(|output| match output.is_none() {
            true => Ok(()),
            false => Err(mistake(
                "it returned a value, which nothing reads; assign to `agents` or `state`",
            )),
        })
    }

    pub fn returning<Out: Send + 'static>(
        self,
        read: fn(&Bound<PyAny>) -> PyResult<Out>,
    ) -> impl System<In = (), Out = Out> {
        let (own, Shared { layout, fields, .. }) = (&self.declared, &*self.shared);
        let has_agents = ["agents", "grid", "space", "network"].iter().any(|name| own.takes(name));
        let is_for_one = own.order.is_some();
        let has_rows = (has_agents || is_for_one) && !layout.columns.is_empty();
        let has_a_field = layout.slots.iter().any(|(name, _)| layout.field(name).is_some());
        let has_state = own.takes("state") && !layout.slots.is_empty() || is_for_one && has_a_field;
        let writes_rows = layout.columns.iter().any(|column| own.writes(&column.name));
        let writes_state = layout.slots.iter().any(|(name, _)| own.writes(name));
        let reached = fields.iter().filter(|field| {
            if field.is_shared { own.takes("state") } else { has_agents || is_for_one }
        });
        let reached: Vec<_> =
            reached.map(|field| (field.declare, own.writes(field.name))).collect();
        let has_fields = !reached.is_empty();
        let any_of_them = move |query: &mut QueryBuilder<Parts>| {
            // `or` keeps only the filters of its terms, so `optional` asks for the access.
            query.or(|query| reached.iter().for_each(|&(declare, _)| declare(query, false)));
            for &(declare, writes) in &reached {
                query.optional(|query| declare(query, writes));
            }
        };
        let data = DataBuilder {
            round: when(own.takes("round")),
            chance: when(own.takes("chance")),
            state: when(has_state && !writes_state),
            state_mut: when(has_state && writes_state),
            ids: when(has_agents),
            rows: when(has_rows && !writes_rows),
            rows_mut: when(has_rows && writes_rows),
            cells: when(has_agents),
            points: when(has_agents),
            proposals: when(own.writes("proposal")),
            courses: when(own.writes("course")),
            travellers: when(has_agents),
            tallies: tallies::taken(&own.tallies),
            fields: Vec::from_iter(has_fields.then(|| QueryParamBuilder::new(any_of_them))),
        };
        let spawns_in = |home: &str| own.writes("agents") && own.home.as_deref() == Some(home);
        let changes_network = spawns_in("network") || own.writes("links");
        let homes = HomesBuilder {
            grid_view: when(own.takes("grid") && !spawns_in("grid")),
            grid: when(spawns_in("grid")),
            space_view: when(own.takes("space") && !spawns_in("space")),
            space: when(spawns_in("space")),
            network_view: when(own.takes("network") && !changes_network),
            network: when(changes_network),
            nowhere: when(spawns_in("nowhere")),
            commands: when(spawns_in("nowhere") || (own.writes("agents") && own.home.is_none())),
            each: when(is_for_one),
        };
        let run = move |data: Data, homes: Homes| -> Result<Out> {
            Ok(Python::attach(|py| {
                self.call(py, (data, homes), read).map_err(|error| caught(py, error))
            })?)
        };
        IntoSystem::<(), Out, _>::into_system((data, homes).build_system(run))
    }

    fn call<Out>(
        &self,
        py: Python,
        (mut data, mut homes): (Data, Homes),
        read: fn(&Bound<PyAny>) -> PyResult<Out>,
    ) -> PyResult<Out> {
        let Declared { function, takes, arguments, .. } = &self.declared;
        let mut arguments = arguments.bind(py).clone();
        if let Some(round) = data.round.first() {
            let round = round.get().into_pyobject(py)?.into_any();
            let all = arguments
                .iter()
                .zip(takes)
                .map(|(own, name)| if name == "round" { round.clone() } else { own });
            arguments = PyTuple::new(py, all)?;
        }
        let (kind, layout) = (self.declared.kind, &self.shared.layout);
        let order = &self.shared.orders[kind.unwrap_or(0) as usize];
        let mut order = order.lock().unwrap_or_else(PoisonError::into_inner);
        let is_wanted = |&(_, agent): &(AgentId, Entity)| {
            kind.is_none() || kind == data.columns_of(agent).map(|row| layout.kind_of(row))
        };
        for ids in &data.ids {
            order.update(|| ids.iter().map(|(agent, &id)| (id, agent)).filter(is_wanted));
        }
        let (chance, each) = (data.chance.pop().map(Res::into_inner), homes.each.pop());
        let (mut context, function) =
            (Context::new(self, (data, homes), chance, &order), function.bind(py));
        let one_agent = self.declared.schedule().zip(takes.iter().position(|name| name == "me"));
        let call = || match each.zip(one_agent) {
            Some((mut each, one_agent)) => {
                context.call_for_each(&mut each, (function, &arguments), one_agent)?;
                Ok(py.None().into_bound(py))
            }
            None => lend(&mut context, || function.call1(arguments)),
        };
        let output = read(&self.shared.generators.spare(py, call)?)?;
        context.end(py).map(|()| output)
    }
}
