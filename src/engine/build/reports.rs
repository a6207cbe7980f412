//! How a plan says what a run reports.

use bevy_ecs::prelude::*;
use serde::Serialize;

use super::plan::Latest;
use crate::base::Error;
use crate::engine::report::json::{Column, Json};
use crate::engine::systems::readout::Readout;
use crate::engine::{ParameterList, Plan, View};

/// # What a run reports
impl Plan {
    /// Adds a result field, which is what `system` returns. It replaces one of the same name.
    #[track_caller]
    pub fn result<T: Serialize + 'static, M: ParameterList>(
        &mut self,
        name: &str,
        system: impl IntoSystem<(), T, M>,
    ) -> &mut Self {
        self.systems.results.push(Readout::new(Some(name), system, self.author));
        self.latest = Some(Latest::Result);
        self
    }

    /// Adds a result field for each field of the struct that `system` returns.
    #[track_caller]
    pub fn results<T: Serialize + 'static, M: ParameterList>(
        &mut self,
        system: impl IntoSystem<(), T, M>,
    ) -> &mut Self {
        self.systems.results.push(Readout::new(None, system, self.author));
        self.latest = Some(Latest::Result);
        self
    }

    /// Adds a metric: a value read at the end of a round, when metrics are being recorded.
    #[track_caller]
    pub fn metric<T: Serialize + 'static, M: ParameterList>(
        &mut self,
        name: &str,
        system: impl IntoSystem<(), T, M>,
    ) -> &mut Self {
        self.systems.metrics.push(Readout::new(Some(name), system, self.author));
        self.latest = Some(Latest::Metric);
        self
    }

    /// Adds a metric for each field of the struct that `system` returns.
    #[track_caller]
    pub fn metrics<T: Serialize + 'static, M: ParameterList>(
        &mut self,
        system: impl IntoSystem<(), T, M>,
    ) -> &mut Self {
        self.systems.metrics.push(Readout::new(None, system, self.author));
        self.latest = Some(Latest::Metric);
        self
    }

    /// Adds both a result field and a metric.
    #[track_caller]
    pub fn measure<T: Serialize + 'static, M: ParameterList>(
        &mut self,
        name: &str,
        system: impl IntoSystem<(), T, M> + Clone,
    ) -> &mut Self {
        self.result(name, system.clone()).metric(name, system);
        self.latest = Some(Latest::Measure);
        self
    }

    /// Has these metrics share the axes of one chart, as in `chart("people", &["S", "I", "R"])`.
    pub fn chart(&mut self, title: &str, metrics: &[&str]) -> &mut Self {
        let metrics = metrics.iter().map(|&name| name.to_owned()).collect();
        self.shared_axes.push((title.to_owned(), metrics));
        self
    }

    /// Adds a column to the table of agents. It is empty for an agent with no `C`.
    pub fn column<C: Component, T: Serialize>(
        &mut self,
        name: &str,
        read: impl Fn(&C) -> T + Send + Sync + 'static,
    ) -> &mut Self {
        self.column_in_world(name, move |component, _| read(component))
    }

    /// Adds a column that needs the resource `R` as well.
    pub fn column_with<C: Component, R: Resource, T: Serialize>(
        &mut self,
        name: &str,
        read: impl Fn(&C, &R) -> T + Send + Sync + 'static,
    ) -> &mut Self {
        self.shows::<R>(format!("the column `{name}`"));
        self.column_in_world(name, move |component, world| read(component, world.resource()))
    }

    fn column_in_world<C: Component, T: Serialize>(
        &mut self,
        name: &str,
        read: impl Fn(&C, &World) -> T + Send + Sync + 'static,
    ) -> &mut Self {
        self.shows::<C>(format!("the column `{name}`"));
        let read = move |world: &World, agent: Entity| {
            Json::of(world.get::<C>(agent).map(|component| read(component, world)))
        };
        if ["id", "round"].contains(&name) || self.columns.iter().any(|column| column.name == name)
        {
            self.mistake.get_or_insert(Error::run(format!("two columns are named `{name}`")));
        }
        self.columns.push(Column { name: name.to_owned(), read: Box::new(read) });
        self
    }

    /// Adds sentences, tables or charts about the final state to the text output.
    #[track_caller]
    pub fn show<M: ParameterList>(
        &mut self,
        system: impl IntoSystem<(), Vec<View>, M>,
    ) -> &mut Self {
        self.latest = Some(Latest::View(self.systems.views.len()));
        self.systems.views.push(self.rule(system));
        self
    }

    /// Adds views like [`show`](Self::show), but above the result fields, for what the user has asked to know.
    #[track_caller]
    pub fn show_first<M: ParameterList>(
        &mut self,
        system: impl IntoSystem<(), Vec<View>, M>,
    ) -> &mut Self {
        self.systems.views.insert(self.systems.first_views, self.rule(system));
        self.latest = Some(Latest::View(self.systems.first_views));
        self.systems.first_views += 1;
        self
    }
}
