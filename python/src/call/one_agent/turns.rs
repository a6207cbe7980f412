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

impl Context<'_> {
    /// Calls the function for each agent, with that agent at `place` among its arguments.
    pub(in crate::call) fn call_for_each(
        &mut self,
        each: &mut Each<Entity>,
        (function, arguments): (&Bound<PyAny>, &Bound<PyTuple>),
        (schedule, place): (Schedule, usize),
    ) -> PyResult<()> {
        let py = function.py();
        let (layout, kind) = (&self.system.shared.layout, self.system.declared.kind);
        let rows = self.data.rows_mut.iter().flat_map(|rows| rows.iter());
        self.sheet = Sheet::of(layout, rows.clone());
        let members = rows.filter(|(_, row)| kind == Some(layout.kind_of(row)));
        let members = EntityHashSet::from_iter(members.map(|(agent, _)| agent));
        let is_member = |agent| members.contains(&agent);
        let among = kind.map(|_| &is_member as &dyn Fn(Entity) -> bool);
        let (mut waiting, mut outcome) = (Vec::new(), Ok(()));
        let mut arguments = Vec::from_iter(arguments);
        // Each loop has a range of serials to itself.
        static LOOPS: AtomicU64 = AtomicU64::new(0);
        let mut serial = LOOPS.fetch_add(1, Relaxed) << u32::BITS;
        let mut call = |actor: Actor, entity: Entity| {
            if kind.is_some_and(|kind| kind != self.sheet.kind(entity)) {
                // One that acted earlier has changed its kind.
                return Ok(());
            }
            serial += 1;
            let id = either!(&actor, me => me.id());
            let agent = Agent { serial, entity, id, offset: None, weight: None };
            let me = PyClassInitializer::from(agent).add_subclass(PythonMe(serial));
            arguments[place] = Bound::new(py, me)?.into_any();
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
            let output = lend(&mut running, || match &arguments[..] {
                [me] => function.call1((me,)),
                all => function.call1(PyTuple::new(py, all)?),
            })?;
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
