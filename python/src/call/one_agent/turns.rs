//! The loop that calls a Python rule for each agent, and the turn that its handles belong to.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use bevy_ecs::entity::EntityHashSet;
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use spinney::each::{AtOnce, OneByOne};
use spinney::prelude::*;

use super::Sheet;
use super::attributes::{Agent, Target};
use super::me::PythonMe;
use crate::call::{Context, Running, lend, refusing_failures, with_running};
use crate::errors::mistake;

/// The bits of a turn's serial that say which loop it is in.
pub const LOOP: u64 = u64::MAX << u32::BITS;

/// When the agents of a rule act.
#[derive(Clone, Copy, PartialEq)]
pub enum Schedule {
    InTurn,
    ById,
    AtOnce,
}

pub enum Actor<'t, 'a> {
    InTurn(&'t mut Me<'a, Entity, OneByOne>),
    AtOnce(&'t mut Me<'a, Entity, AtOnce>),
}

/// What is so of one agent's turn.
pub struct Turn<'t, 'a> {
    pub actor: Actor<'t, 'a>,
    pub entity: Entity,
    /// No other turn has it, so a handle that was kept is known by it.
    pub serial: u64,
    /// What agents that act at once have written, which no other may see until the loop ends.
    pub waiting: &'t mut Vec<(Entity, Target, u64)>,
    pub has_died: bool,
    /// What the engine has refused. The world may be half changed, so catching that cannot undo it.
    refusal: Option<Box<PyErr>>,
}

impl<'a> Turn<'_, 'a> {
    /// The agent, if it may change more than itself.
    #[inline(always)]
    pub fn in_turn(&mut self, what: &str) -> PyResult<&mut Me<'a, Entity, OneByOne>> {
        match &mut self.actor {
            Actor::InTurn(me) => Ok(me),
            Actor::AtOnce(_) => Err(mistake(format!(
                "it {what}, which agents that act at once cannot do\n\
                 they change only themselves, and move by `me.propose`; leave out `order='at_once'` to take turns"
            ))),
        }
    }
}

struct InATurn<'r, 'c, 't, 'a>(&'r mut Context<'c>, Turn<'t, 'a>);

impl Running for InATurn<'_, '_, '_, '_> {
    fn visit(&mut self, work: &mut dyn FnMut(&mut Context, Option<&mut Turn>)) {
        work(self.0, Some(&mut self.1));
    }
}

/// Does `work` in the turn that a handle was made in.
#[inline(always)]
pub fn with_turn<T>(
    serial: u64,
    work: impl FnOnce(&mut Context, &mut Turn) -> PyResult<T>,
) -> PyResult<T> {
    // These are kept apart, since an exception is large, and would be copied from each closure to the next.
    let (mut value, mut exception) = (None, None);
    with_running(|context, turn| {
        let Some(turn) = turn.filter(|turn| turn.serial == serial) else { return };
        let done = refusing_failures(|| match work(context, turn) {
            Ok(output) => value = Some(output),
            Err(error) => exception = Some(Box::new(error)),
        });
        if let Err(refusal) = done {
            turn.refusal = Some(Box::new(Python::attach(|py| refusal.clone_ref(py))));
            exception = Some(Box::new(refusal));
        }
    });
    value.ok_or_else(|| exception.map_or_else(kept_too_long, |exception| *exception))
}

#[cold]
fn kept_too_long() -> PyErr {
    mistake(
        "it used an agent after the call in which it got that agent\n\
         keep the agent's `id` in a column, and get it back with `me.find`",
    )
}

/// A rule with its arguments, which serve one turn after another for as long as it keeps none of them.
struct Caller<'py> {
    function: Bound<'py, PyAny>,
    arguments: Bound<'py, PyTuple>,
    /// That of `me` among the arguments.
    place: usize,
    me: Option<Bound<'py, PythonMe>>,
}

impl<'py> Caller<'py> {
    fn new(
        function: &Bound<'py, PyAny>,
        arguments: &Bound<'py, PyTuple>,
        place: usize,
    ) -> PyResult<Self> {
        let py = function.py();
        if !function.get_type().is(py.import("types")?.getattr("MethodType")?) {
            let (function, arguments) = (function.clone(), arguments.clone());
            return Ok(Self { function, arguments, place, me: None });
        }
        // A method would copy its arguments in each call, to put `self` before them.
        let mut all = Vec::from_iter(arguments);
        all.insert(0, function.getattr("__self__")?);
        Self::new(&function.getattr("__func__")?, &PyTuple::new(py, all)?, place + 1)
    }

    #[expect(deprecated, reason = "what replaces `get_refcnt` is unsafe")]
    #[inline(always)]
    fn hand(&mut self, agent: Agent) -> PyResult<()> {
        let (py, serial) = (self.function.py(), agent.serial());
        // This and the arguments each hold `me` once.
        let is_unshared =
            |me: &&Bound<PythonMe>| me.get_refcnt() == 2 && self.arguments.get_refcnt() == 1;
        if let Some(me) = self.me.as_ref().filter(is_unshared) {
            me.get().0.store(serial, Relaxed);
            me.as_super().get().take_over(agent);
            return Ok(());
        }
        let me = PyClassInitializer::from(agent).add_subclass(PythonMe(serial.into()));
        let mut all = Vec::from_iter(&self.arguments);
        all[self.place] = self.me.insert(Bound::new(py, me)?).clone().into_any();
        self.arguments = PyTuple::new(py, all)?;
        Ok(())
    }
}

impl Context<'_> {
    /// Calls the function for each agent, with that agent at `place` among its arguments.
    pub(in crate::call) fn call_for_each(
        &mut self,
        each: &mut Each<Entity>,
        (function, arguments): (&Bound<PyAny>, &Bound<PyTuple>),
        (schedule, place): (Schedule, usize),
    ) -> PyResult<()> {
        let (layout, kind) = (&self.system.shared.layout, self.system.declared.kind);
        let rows = self.data.rows_mut.iter().flat_map(|rows| rows.iter());
        self.sheet = Sheet::of(layout, rows.clone());
        let members = rows.take_while(|_| kind.is_some());
        let members = members.filter(|(_, row)| kind == Some(layout.kind_of(row)));
        let members = EntityHashSet::from_iter(members.map(|(agent, _)| agent));
        let is_member = |agent| members.contains(&agent);
        let among = kind.map(|_| &is_member as &dyn Fn(Entity) -> bool);
        let (mut waiting, mut outcome) = (Vec::new(), Ok(()));
        let mut caller = Caller::new(function, arguments, place)?;
        // Each loop has a range of serials to itself.
        static LOOPS: AtomicU64 = AtomicU64::new(0);
        let mut serial = LOOPS.fetch_add(1, Relaxed) << u32::BITS;
        let mut call = |actor: Actor, entity: Entity| {
            if kind.is_some_and(|kind| kind != self.sheet.kind(entity)) {
                // One that acted earlier has changed its kind.
                return Ok(());
            }
            serial += 1;
            self.sheet.fetch(entity);
            let id = either!(&actor, me => me.id());
            caller.hand(Agent::new(serial, entity, id))?;
            let mut waiting_for_it = Vec::new();
            let turn = Turn {
                actor,
                entity,
                serial,
                waiting: &mut waiting_for_it,
                has_died: false,
                refusal: None,
            };
            let mut running = InATurn(self, turn);
            let output = lend(&mut running, || caller.function.call1(&caller.arguments))?;
            if let Some(refusal) = running.1.refusal {
                return Err(*refusal);
            }
            waiting.append(&mut waiting_for_it);
            output.is_none().then_some(()).ok_or_else(|| {
                mistake("it returned a value, which nothing reads; assign to `me` or `state`")
            })
        };
        let mut until_one_fails = |actor: Actor, entity| {
            if outcome.is_ok()
                && let Err(error) = call(actor, entity)
            {
                outcome = Err(error);
            }
        };
        match schedule {
            Schedule::AtOnce => each.at_once_on_this_thread(among, &mut |me, entity| {
                until_one_fails(Actor::AtOnce(me), entity);
            }),
            _ => each.take_turns(schedule == Schedule::InTurn, among, &mut |me, entity| {
                until_one_fails(Actor::InTurn(me), entity);
            }),
        }
        outcome?;
        waiting.into_iter().try_for_each(|(agent, target, bits)| self.put(agent, target, bits))?;
        for (agent, mut row) in self.data.rows_mut.iter_mut().flat_map(|rows| rows.iter_mut()) {
            self.sheet.copy_to(layout, agent, &mut row);
        }
        Ok(())
    }
}
