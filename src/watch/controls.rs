//! A control for each parameter, from its schema.

use serde_json::Value;

use crate::engine::Policy;
use crate::output::escape;
use crate::scenario::{Scenario, forms, is_changeable, parameter_help, takes_a_path_anywhere};

const SEED: &str = "scenario.seed";
pub(super) const ROUNDS: &str = "scenario.rounds";

/// Whole numbers get a slider if there are at most this many.
const MOST_STOPS: f64 = 1000.0;

/// When a new value takes effect.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum When {
    AtOnce,
    OnReset,
    /// The value may be a path, which the page must not set.
    Never,
}

pub(super) struct Control {
    /// The dotted key, such as `params.friction`.
    pub key: String,
    pub when: When,
    pub schema: Value,
    help: String,
}

/// A value as it would be typed after `--set KEY=`.
pub(super) fn as_typed(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        other => toml::Value::try_from(other).map_or(String::new(), |value| value.to_string()),
    }
}

impl Control {
    pub fn all_of(scenario: &Scenario) -> Vec<Self> {
        let whole = |key: &str, when, help: &str, default: u64| Self {
            key: key.to_owned(),
            when,
            schema: serde_json::json!({ "type": "integer", "minimum": 0, "default": default }),
            help: help.to_owned(),
        };
        let rounds = scenario.spec.model.rounds;
        let mut all = vec![
            whole(ROUNDS, When::AtOnce, "The round to stop after.", rounds),
            whole(SEED, When::OnReset, "Where all chance comes from.", 0),
        ];
        let plays_best = scenario.spec.policy.as_ref().is_some_and(Policy::has_best);
        let params = scenario.spec.model.schema();
        for (name, schema) in params["properties"].as_object().into_iter().flatten() {
            let when = if takes_a_path_anywhere(schema) {
                When::Never
            } else if is_changeable(schema) && !plays_best {
                When::AtOnce
            } else {
                When::OnReset
            };
            let key = format!("params.{name}");
            let help = parameter_help(schema);
            all.push(Self { key, when, schema: schema.clone(), help });
        }
        all
    }

    pub fn name(&self) -> &str {
        self.key.split_once('.').map_or(&self.key, |(_, name)| name)
    }

    /// `place` makes its ids differ from those of the page's other controls.
    pub fn html(&self, place: usize) -> String {
        let key = escape(&self.key);
        let name = escape(self.name());
        let help = escape(&self.help);
        let attributes = format!(r#"data-key="{key}" aria-describedby="help{place}""#);
        let inputs =
            self.inputs(&format!(r#"id="control{place}" {attributes}"#), &attributes, &name);
        format!(
            r#"<div class="control"><label for="control{place}">{name}</label><span class="remark"></span><div class="inputs">{inputs}</div><p class="hint" id="help{place}">{help}</p></div>"#
        )
    }

    /// The attributes are those of the labelled input, and of a slider beside it.
    fn inputs(&self, labelled: &str, beside: &str, name: &str) -> String {
        let forms = forms(&self.schema);
        let words = Vec::from_iter(forms.iter().flat_map(|form| form.words()));
        let has_a_default = !self.schema["default"].is_null();
        let choice = |words: &[&str]| {
            let words = (!has_a_default).then_some("").into_iter().chain(words.iter().copied());
            let options =
                words.map(|word| format!(r#"<option value="{0}">{0}</option>"#, escape(word)));
            format!("<select {labelled}>{}</select>", options.collect::<String>())
        };
        if self.when == When::Never {
            return format!("<input {labelled} readonly>");
        } else if !words.is_empty() && forms.iter().all(|form| form.words().count() > 0) {
            return choice(&words);
        }
        let [form] = forms[..] else { return format!("<input {labelled}>") };
        match form.kind {
            Some("boolean") if has_a_default => format!(r#"<input type="checkbox" {labelled}>"#),
            Some("boolean") => choice(&["true", "false"]),
            Some(kind @ ("integer" | "number")) => {
                let [low, high] = ["minimum", "maximum"].map(|end| form.schema[end].as_f64());
                let ends = [("min", low), ("max", high)].into_iter();
                let ends: String =
                    ends.filter_map(|(end, at)| Some(format!(r#" {end}="{}""#, at?))).collect();
                let step = if kind == "integer" { "1" } else { "any" };
                let field = format!(r#"<input type="number" step="{step}"{ends} {labelled}>"#);
                let stop = low.zip(high).and_then(|(low, high)| match kind {
                    "integer" => (high - low <= MOST_STOPS).then_some(1.0),
                    _ => Some(libm::exp10(libm::log10((high - low) / 50.0).floor())),
                });
                let slider = stop.map(|stop| {
                    format!(
                        r#"<input type="range" step="{stop}"{ends} aria-label="{name}" {beside}>"#
                    )
                });
                slider.unwrap_or_default() + &field
            }
            Some("string") => format!(r#"<textarea rows="1" wrap="off" {labelled}></textarea>"#),
            _ => format!("<input {labelled}>"),
        }
    }
}
