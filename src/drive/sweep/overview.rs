//! What a reader is shown of a sweep: a table of means, and each result against each parameter.

use serde_json::{Value, json};

use super::columns::Columns;
use super::manifest::Manifest;
use super::row::WINS;
use crate::base::Error;
use crate::drive::statistics::Moments;
use crate::engine::{View, WINNER};
use crate::output::{Chart, Line, MOST_LINES, Page, Point, number};

const MOST_FIELDS: usize = 24;
const TABLE_FIELDS: usize = 4;
const TABLE_POINTS: u64 = 500;

/// A longer axis is drawn at evenly spaced values.
const MOST_ALONG: u64 = 200;

/// A field's mean at a point.
#[derive(Clone, Copy, PartialEq)]
struct Mean {
    value: f64,
    interval: Option<[f64; 2]>,
    /// A rate's interval is not centred on it.
    is_rate: bool,
}

impl Mean {
    fn of(moments: &Moments) -> Option<Self> {
        let all = moments.describe();
        Some(Self { value: all.mean?, interval: all.ci95, is_rate: moments.is_rate() })
    }

    fn cell(self) -> String {
        match self.interval {
            Some([low, high]) if self.is_rate => {
                format!("{} ({} to {})", number(self.value, 5), number(low, 3), number(high, 3))
            }
            Some([low, high]) if low < high => {
                format!("{} ± {}", number(self.value, 5), number((high - low) / 2.0, 2))
            }
            _ => number(self.value, 6),
        }
    }
}

/// The cases, or an axis.
struct Dimension {
    name: String,
    count: u64,
    /// Its place among a point's places.
    index: usize,
}

pub(super) struct Overview<'a> {
    manifest: &'a Manifest,
    dimensions: Vec<Dimension>,
    /// The place among the numeric columns and the name of each field that is shown.
    fields: Vec<(usize, String)>,
    /// The points that are shown, each by its places.
    points: Vec<(Vec<u64>, Vec<Option<Mean>>)>,
}

impl<'a> Overview<'a> {
    pub fn new(manifest: &'a Manifest, results: &Columns) -> Self {
        let design = &manifest.design;
        let axes =
            design.axes.iter().map(|axis| (axis.key.trim_start_matches("params."), axis.count()));
        let dimensions = [("case", design.cases.len() as u64)].into_iter().chain(axes).enumerate();
        let dimensions = dimensions.filter(|(_, (_, count))| *count > 0);
        let has_wins = results.headings().any(|name| name.starts_with(WINS));
        // The mean of a seat's number says nothing, nor does how far exact mode had to look.
        let is_seat = |name: &str| match manifest.exact {
            true => name.rsplit_once("mean.").is_some_and(|(_, field)| field == WINNER),
            false => has_wins && name == WINNER,
        };
        let is_shown = |name: &str| !(is_seat(name) || (manifest.exact && name == "rounds"));
        let fields = results.numeric().enumerate().filter(|(_, (_, name))| is_shown(name));
        Self {
            manifest,
            dimensions: dimensions
                .map(|(index, (name, count))| Dimension { name: name.into(), count, index })
                .collect(),
            fields: fields
                .take(MOST_FIELDS)
                .map(|(place, (_, name))| (place, name.to_owned()))
                .collect(),
            points: Vec::new(),
        }
    }

    fn others(&self, along: &Dimension) -> impl Iterator<Item = &Dimension> {
        let index = along.index;
        self.dimensions.iter().filter(move |other| other.index != index && other.count > 1)
    }

    /// Which line of the chart along a dimension has the point with these places, if any does.
    fn line_of(&self, along: &Dimension, places: &[u64]) -> Option<usize> {
        let line =
            self.others(along).fold(0, |line, other| line * other.count + places[other.index]);
        let is_drawn = places[along.index].is_multiple_of(along.count.div_ceil(MOST_ALONG));
        (is_drawn && line < MOST_LINES as u64).then_some(line as usize)
    }

    pub fn add(&mut self, point: u64, sums: &[[Moments; 2]]) {
        let places = self.manifest.design.places(point);
        if point < TABLE_POINTS
            || self.dimensions.iter().any(|along| self.line_of(along, &places).is_some())
        {
            let means = self.fields.iter().map(|&(place, _)| Mean::of(&sums[place][0]));
            self.points.push((places, means.collect()));
        }
    }

    fn value(&self, dimension: &Dimension, places: &[u64]) -> Value {
        let (design, place) = (&self.manifest.design, places[dimension.index]);
        match dimension.index.checked_sub(1) {
            Some(axis) => design.axes[axis].value(place),
            None => design.cases[place as usize].name.as_str().into(),
        }
    }

    fn label(&self, dimension: &Dimension, places: &[u64]) -> String {
        let value = self.value(dimension, places);
        value
            .as_str()
            .map_or_else(|| value.to_string(), str::to_owned)
            .replace('\n', " ")
            .chars()
            .take(40)
            .collect()
    }

    fn chart(&self, along: &Dimension, field: usize) -> Chart {
        let drawn = || {
            self.points.iter().filter_map(|(places, means)| {
                Some((self.line_of(along, places)?, places, means[field]))
            })
        };
        let is_quantity = drawn().all(|(_, places, _)| self.value(along, places).is_number());
        let (mut lines, mut categories) = (Vec::<Line>::new(), Vec::new());
        for (line, places, mean) in drawn() {
            if line == lines.len() {
                let others = self
                    .others(along)
                    .map(|other| format!("{} = {}", other.name, self.label(other, places)));
                lines
                    .push(Line { name: others.collect::<Vec<_>>().join(", "), points: Vec::new() });
            }
            categories.extend((line == 0 && !is_quantity).then(|| self.label(along, places)));
            let place = (places[along.index] / along.count.div_ceil(MOST_ALONG)) as f64;
            let x = self.value(along, places).as_f64().filter(|_| is_quantity).unwrap_or(place);
            lines[line].points.extend(mean.map(|mean| Point {
                x,
                y: mean.value,
                interval: mean.interval,
            }));
        }
        lines
            .iter_mut()
            .for_each(|line| line.points.sort_by(|one, other| one.x.total_cmp(&other.x)));
        let mut chart = Chart::lines(&along.name, &self.fields[field].1, lines);
        let all: u64 = self.others(along).map(|other| other.count).product();
        if all > MOST_LINES as u64 {
            chart.caption += &format!(" (the first {MOST_LINES} of {all} settings of the rest)");
        }
        chart.categories = categories;
        chart
    }

    fn is_steady(&self, field: usize) -> bool {
        self.points.iter().all(|(_, means)| means[field] == self.points[0].1[field])
    }

    /// The means of the first few fields, taking those that vary before those that do not.
    fn table(&self) -> View {
        let points = &self.points[..self.points.len().min(TABLE_POINTS as usize)];
        let mut fields: Vec<usize> = (0..self.fields.len()).collect();
        fields.sort_by_key(|&field| self.is_steady(field));
        fields.truncate(TABLE_FIELDS);
        let cell = |mean: Option<Mean>| mean.map_or("-".to_owned(), Mean::cell);
        let rows = points.iter().map(|(places, means)| {
            let labels = self.dimensions.iter().map(|dimension| self.label(dimension, places));
            labels.chain(fields.iter().map(|&field| cell(means[field]))).collect()
        });
        let names = self.dimensions.iter().map(|dimension| dimension.name.as_str());
        let names: Vec<&str> =
            names.chain(fields.iter().map(|&field| self.fields[field].1.as_str())).collect();
        let mut title =
            if self.manifest.samples > 1 { "Means, with 95% intervals" } else { "Results" }
                .to_owned();
        if self.manifest.design.points() > TABLE_POINTS {
            title += " (summary.csv has every point)";
        }
        View::table(&title, &names, rows)
    }

    /// A headline, the table and the page.
    pub fn finish(self, failed: u64) -> Result<(String, View, String), Error> {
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
        let (mut page, table) = (Page::new(&headline), self.table());
        let (steady, varying): (Vec<usize>, Vec<usize>) =
            (0..self.fields.len()).partition(|&field| self.is_steady(field));
        let steady = steady.iter().filter_map(|&field| {
            Some(format!(
                "{} = {}",
                self.fields[field].1,
                number(self.points[0].1[field]?.value, 6)
            ))
        });
        let steady = Some(steady.collect::<Vec<_>>().join(", "))
            .filter(|all| !all.is_empty() && design.points() > 1);
        let steady = steady.map(|all| View::Text(format!("The same at each point shown: {all}.")));
        page.views("Summary", [&table].into_iter().chain(&steady))?;
        for along in self.dimensions.iter().filter(|dimension| dimension.count > 1) {
            let charts: Vec<Chart> =
                varying.iter().map(|&field| self.chart(along, field)).collect();
            page.charts(&format!("Results by {}", along.name), &charts);
        }
        let mut shown = scenario.clone();
        shown.insert(
            if *exact { "mode" } else { "samples" }.into(),
            if *exact { json!("exact") } else { json!(samples) },
        );
        Ok((headline, table, page.finish(&shown)))
    }
}
