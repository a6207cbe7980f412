//! What a reader is shown of a sweep: a table of the means that vary, and a page with its charts.

use serde_json::{Value, json};

use super::columns::Columns;
use super::manifest::Manifest;
use super::plots::{Mean, Plots, Shown};
use super::row::WINS;
use super::sums::FieldSums;
use crate::base::Error;
use crate::engine::{View, WINNER};
use crate::output::{Chart, Line, Page, number};
use crate::scenario::with_defaults;

/// The most fields that are looked at, that get charts, and that the table has.
const MOST_FIELDS: usize = 200;
const CHART_FIELDS: usize = 24;
const TABLE_FIELDS: usize = 4;
const TABLE_POINTS: u64 = 500;

struct Field {
    /// Its place among the numeric columns.
    place: usize,
    name: String,
    /// Whether any point has another mean than the first.
    varies: bool,
}

pub(super) struct Overview<'a> {
    manifest: &'a Manifest,
    fields: Vec<Field>,
    plots: Plots<'a>,
}

impl<'a> Overview<'a> {
    pub fn new(manifest: &'a Manifest, results: &Columns) -> Self {
        let has_wins = results.headings().any(|name| name.starts_with(WINS));
        // The mean of a seat's number says nothing, nor does how far exact mode had to look.
        let is_seat = |name: &str| match manifest.exact {
            true => name.rsplit_once("mean.").is_some_and(|(_, field)| field == WINNER),
            false => has_wins && name == WINNER,
        };
        let is_shown = |name: &str| !(is_seat(name) || (manifest.exact && name == "rounds"));
        let fields = results.numeric().enumerate().filter(|(_, (_, name))| is_shown(name));
        let field =
            |(place, (_, name)): (_, (_, &str))| Field { place, name: name.into(), varies: false };
        Self {
            manifest,
            fields: fields.take(MOST_FIELDS).map(field).collect(),
            plots: Plots::new(manifest),
        }
    }

    pub fn add(&mut self, point: u64, sums: &[FieldSums]) {
        let means: Vec<_> =
            self.fields.iter().map(|field| Mean::of(&sums[field.place].values)).collect();
        let first = self.plots.points.first().map_or(&means, |first| &first.means);
        for (field, (mean, first)) in self.fields.iter_mut().zip(means.iter().zip(first)) {
            field.varies |= mean != first;
        }
        let places = self.manifest.design.places(point);
        if point < TABLE_POINTS || self.plots.shows(point, &places) {
            self.plots.points.push(Shown { point, places, means });
        }
    }

    /// The place among a point's means, and the name, of each field that varies or does not.
    fn fields(&self, varies: bool) -> impl Iterator<Item = (usize, &str)> {
        let fields =
            self.fields.iter().enumerate().filter(move |(_, field)| field.varies == varies);
        fields.map(|(place, field)| (place, field.name.as_str()))
    }

    /// The means of the first few fields that vary, or if none does, of any.
    fn table(&self) -> View {
        let any_varies = self.fields(true).next().is_some();
        let fields: Vec<_> = self.fields(any_varies).take(TABLE_FIELDS).collect();
        let cell = |mean: Option<Mean>| mean.map_or("-".to_owned(), Mean::cell);
        let rows = self.plots.points.iter().take(TABLE_POINTS as usize).map(|shown| {
            let labels = self.plots.labels(shown.point).into_iter().map(|(_, label)| label);
            labels.chain(fields.iter().map(|&(field, _)| cell(shown.means[field]))).collect()
        });
        let labels = self.plots.labels(0);
        let keys = labels.iter().map(|(name, _)| name.as_str());
        let names: Vec<&str> = keys.chain(fields.iter().map(|&(_, name)| name)).collect();
        let mut title =
            if self.manifest.samples > 1 { "Means, with 95% intervals" } else { "Results" }
                .to_owned();
        if self.manifest.design.points() > TABLE_POINTS {
            title += " (summary.csv has every point)";
        }
        View::table(&title, &names, rows)
    }

    /// A chart for each metric, from the lines that some points have for all of them.
    fn bands(&self, points: Vec<(u64, Vec<Line>)>) -> Vec<Chart> {
        let drawn = points.len() as u64;
        let all = self.manifest.design.points();
        let mut metrics: Vec<(String, Vec<Line>)> = Vec::new();
        for (point, lines) in points {
            let labels =
                self.plots.labels(point).into_iter().map(|(key, value)| format!("{key} = {value}"));
            let label = labels.collect::<Vec<_>>().join(", ");
            for (place, Line { name, points }) in lines.into_iter().take(CHART_FIELDS).enumerate() {
                if place == metrics.len() {
                    metrics.push((name, Vec::new()));
                }
                metrics[place].1.push(Line { name: label.clone(), points });
            }
        }
        let chart = |(name, lines): (String, _)| {
            let mut chart = Chart::bands(&name, lines);
            if drawn < all {
                chart.caption += &format!(" ({drawn} of {all} points)");
            }
            chart
        };
        metrics.into_iter().map(chart).collect()
    }

    /// A headline, the table and the page. `lines` are some points' metrics over time.
    pub fn finish(
        self,
        failed: u64,
        lines: Vec<(u64, Vec<Line>)>,
    ) -> Result<(String, View, String), Error> {
        let Manifest { scenario, design, samples, exact, .. } = self.manifest;
        let counted =
            |count: u64, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
        let each = if *exact {
            "solved exactly".to_owned()
        } else {
            format!("{} each", counted(*samples, "run"))
        };
        let failures =
            if failed > 0 { format!("; {} failed", counted(failed, "run")) } else { String::new() };
        let model = scenario.get("model").and_then(Value::as_str).unwrap_or_default();
        let headline = format!("{model}: {}, {each}{failures}", counted(design.points(), "point"));
        let mut page = Page::new(&headline);
        let table = self.table();
        let steady = self.fields(false).take(CHART_FIELDS).filter_map(|(field, name)| {
            Some(format!("{name} = {}", number(self.plots.points[0].means[field]?.value, 6)))
        });
        let steady = Some(steady.collect::<Vec<_>>().join(", "))
            .filter(|all| !all.is_empty() && design.points() > 1);
        let steady = steady.map(|all| View::Text(format!("The same at each point: {all}.")));
        page.views("Summary", [&table].into_iter().chain(&steady))?;
        self.plots.add_to(&mut page, &Vec::from_iter(self.fields(true).take(CHART_FIELDS)));
        page.charts("Metrics over time", &self.bands(lines));
        let mut shown = with_defaults(scenario.clone(), &self.manifest.defaults);
        shown.insert(
            if *exact { "mode" } else { "samples" }.into(),
            if *exact { json!("exact") } else { json!(samples) },
        );
        Ok((headline, table, page.finish(&shown)))
    }
}
