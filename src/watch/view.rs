//! What the page shows: its frame, which is written once, and the panels that each answer fills.

use serde_json::{Value, json};

use super::controls::{Control, ROUNDS, When, as_typed};
use super::session::{Run, Session};
use crate::base::{Error, plain};
use crate::drive::views_of;
use crate::engine::{AgentId, Change, Simulation, View, catch_failure};
use crate::output::{Chart, Picture, document, escape, has_scene, in_full, views_as_html};

const GROUPS: [(When, &str); 3] = [
    (When::AtOnce, "These act at once"),
    (When::OnReset, "These act on reset"),
    (When::Never, "These are set outside the page"),
];

/// A panel, or else why it cannot be shown.
fn or_its_error(panel: impl FnOnce() -> Result<String, Error>) -> String {
    catch_failure(panel).unwrap_or_else(|error| format!("<p>{}</p>", escape(error.message())))
}

fn list(lines: impl IntoIterator<Item = String>) -> String {
    lines.into_iter().map(|line| format!("<li>{}</li>", escape(&line))).collect()
}

fn result(simulation: &mut Simulation) -> Result<String, Error> {
    let fields = simulation.result()?;
    let rows = fields.iter().map(|(name, value)| vec![name.clone(), in_full(value)]);
    let [above, below] = views_of(simulation, &fields)?;
    views_as_html(above.iter().chain([&View::table("", &["", ""], rows)]).chain(&below))
}

fn agent(simulation: &mut Simulation, id: AgentId) -> Result<String, Error> {
    let Some(row) = simulation.row_of(id)? else {
        return Ok(format!("<p>There is no agent {id} now.</p>"));
    };
    let rows = row.iter().map(|(name, value)| vec![name.clone(), in_full(value)]);
    views_as_html([&View::table(&format!("Agent {id}"), &["", ""], rows)])
}

fn shares_of_the_time(simulation: &Simulation) -> String {
    let systems =
        Vec::from_iter(simulation.checks.timers.iter().flat_map(|timers| timers.totals()));
    let total: u64 = systems.iter().map(|&(_, nanoseconds)| nanoseconds).sum();
    let row = |&(name, nanoseconds): &(&str, u64)| {
        let name = escape(name);
        let share = nanoseconds as f64 / total as f64;
        format!(
            r#"<tr><td>{name}</td><td><meter value="{share:.3}" aria-hidden="true"></meter></td><td class="number">{:.1}%</td></tr>"#,
            100.0 * share
        )
    };
    match total {
        0 => String::new(),
        _ => format!(
            r#"<div class="table"><table>{}</table></div>"#,
            String::from_iter(systems.iter().map(row))
        ),
    }
}

fn describe(Change { after, values }: &Change) -> String {
    let values = values.iter().map(|(name, value)| format!("{name} = {}", as_typed(value)));
    format!("After round {after}: {}", Vec::from_iter(values).join(", "))
}

impl Session<'_> {
    pub(super) fn page(&self, nonce: &str) -> String {
        let group = |&(when, legend): &(When, &str)| {
            let members =
                self.controls.iter().enumerate().filter(|(_, control)| control.when == when);
            let html: String = members.map(|(place, control)| control.html(place)).collect();
            (!html.is_empty())
                .then(|| format!("<fieldset><legend>{legend}</legend>{html}</fieldset>"))
        };
        let controls: String = GROUPS.iter().filter_map(group).collect();
        let body = include_str!("page.html").replace("<!-- controls -->", &controls);
        let style = include_str!("page.css");
        let script = include_str!("page.js");
        document(self.run.scenario.spec.model.name, &body, style, script, Some(nonce))
    }

    fn status(&self) -> String {
        let simulation = &self.run.simulation;
        let round = self.run.simulation.round();
        if simulation.progress.failure.is_some() {
            format!("Failed in round {round}")
        } else if simulation.is_finished() {
            format!("Finished in round {round}")
        } else if self.is_over() {
            format!("Stopped after round {round}")
        } else {
            format!("Round {round}")
        }
    }

    /// What each control shows: what the run has, unless another value waits for a reset.
    fn values(&self) -> Value {
        let params = self.run.simulation.coming_params();
        let shown = |control: &Control| {
            let is_waiting = self.waiting.contains(&control.key);
            let is_of_the_run =
                control.when == When::AtOnce && control.key != ROUNDS && !is_waiting;
            let given = |key: &str| match key.strip_prefix("params.").filter(|_| is_of_the_run) {
                Some(name) => params.get(name).unwrap_or(&Value::Null),
                None => self.next.given(key),
            };
            let has_a_rival =
                self.next.rivals_of(&control.key).iter().any(|key| !given(key).is_null());
            let value = match given(&control.key) {
                Value::Null if !has_a_rival => &control.schema["default"],
                value => value,
            };
            let waits = is_waiting.then_some("waits for a reset");
            let remark = self.refused.get(&control.key).map(String::as_str).or(waits);
            (control.key.clone(), json!({ "text": as_typed(value), "remark": remark }))
        };
        self.controls.iter().map(shown).collect()
    }

    pub(super) fn view(&mut self) -> Value {
        let status = self.status();
        let values = self.values();
        let is_over = self.is_over();
        let Run { scenario, simulation, curves } = &mut self.run;
        let followed = self.followed;
        let world = or_its_error(|| match simulation.world_for_now() {
            world if has_scene(world) => Picture::of(world)?.html(followed),
            _ => Ok(String::new()),
        });
        let charts = curves.charts(&simulation.reports.shared_axes, &scenario.spec.inputs.notes);
        let error = self.error.as_ref().or(simulation.progress.failure.as_ref());
        let error = error.map(|error| plain(&error.in_sentences()));
        json!({
            "round": simulation.round(),
            "status": status,
            "playing": self.due.is_some(),
            "over": is_over,
            "speed": self.speed,
            "followed": followed.map(AgentId::get),
            "error": error,
            "values": values,
            "panels": {
                "world": world,
                "agent": followed.map_or(String::new(), |id| or_its_error(|| agent(simulation, id))),
                "charts": String::from_iter(charts.iter().map(Chart::figure)),
                "result": or_its_error(|| result(simulation)),
                "time": shares_of_the_time(simulation),
                "changes": list(simulation.recipe.spec.changes.list().iter().map(describe)),
                "notes": list(scenario.notes()),
            },
        })
    }
}
