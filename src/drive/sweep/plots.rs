//! The charts of a sweep: lines along each axis, heat maps over two, and scatter for a table.

use serde_json::Value;

use super::manifest::Manifest;
use crate::drive::statistics::Moments;
use crate::engine::numeric;
use crate::output::{Chart, HeatChart, Line, MOST_LINES, Page, Point, number};
use crate::scenario::Design;

/// The most values that are drawn along a line, across a heat map, and as dots.
const MOST_ALONG: u64 = 200;
const MOST_ACROSS_A_MAP: u64 = 40;
const MOST_DOTS: u64 = 1500;

/// The most keys of a design's table that get charts.
const MOST_SCATTERED: usize = 12;

/// A field's mean at a point.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Mean {
    pub value: f64,
    interval: Option<[f64; 2]>,
    /// A rate's interval is not centred on it.
    is_rate: bool,
}

impl Mean {
    pub fn of(moments: &Moments) -> Option<Self> {
        let all = moments.describe();
        Some(Self { value: all.mean?, interval: all.ci95, is_rate: moments.is_rate() })
    }

    pub fn cell(self) -> String {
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

/// The cases or the rows of a table, or an axis.
struct Dimension {
    name: String,
    count: u64,
    /// Its index in what [`Design::places`] gives for a point.
    index: usize,
}

/// A point's number, its place along each dimension, and the mean of each field.
pub(super) struct Shown {
    pub point: u64,
    pub places: Vec<u64>,
    pub means: Vec<Option<Mean>>,
}

pub(super) struct Plots<'a> {
    design: &'a Design,
    /// The dimensions that have more than one value.
    dimensions: Vec<Dimension>,
    pub points: Vec<Shown>,
}

fn label(value: &Value) -> String {
    let text = match value {
        Value::String(text) => text.clone(),
        decimal if decimal.is_f64() => number(decimal.as_f64().unwrap_or(0.0), 6),
        other => other.to_string(),
    };
    text.replace('\n', " ").chars().take(40).collect()
}

fn short(key: &str) -> &str {
    key.trim_start_matches("params.")
}

impl<'a> Plots<'a> {
    pub fn new(Manifest { design, .. }: &'a Manifest) -> Self {
        let axes = design.axes.iter().map(|axis| (short(&axis.key), axis.count()));
        let all = [("case", design.listed())].into_iter().chain(axes).enumerate();
        let all = all.map(|(index, (name, count))| Dimension { name: name.into(), count, index });
        Self {
            design,
            dimensions: all.filter(|dimension| dimension.count > 1).collect(),
            points: Vec::new(),
        }
    }

    /// The name and the value of each thing that tells a point from others.
    pub fn labels(&self, point: u64) -> Vec<(String, String)> {
        let places = self.design.places(point);
        let table = self.design.table.as_ref();
        let row = table.into_iter().flat_map(|table| table.row(places[0]));
        let others =
            self.dimensions.iter().filter(|dimension| dimension.index > 0 || table.is_none());
        (row.map(|(key, value)| (short(key).to_owned(), label(&value))))
            .chain(others.map(|dimension| (dimension.name.clone(), self.label(dimension, &places))))
            .collect()
    }

    fn others(&self, along: &Dimension) -> impl Iterator<Item = &Dimension> {
        let index = along.index;
        self.dimensions.iter().filter(move |other| other.index != index)
    }

    /// Which line of the chart along a dimension has the point with these places, if any does.
    fn line_of(&self, along: &Dimension, places: &[u64]) -> Option<usize> {
        let line =
            self.others(along).fold(0, |line, other| line * other.count + places[other.index]);
        let is_drawn = places[along.index].is_multiple_of(along.count.div_ceil(MOST_ALONG));
        (is_drawn && line < MOST_LINES as u64).then_some(line as usize)
    }

    /// Where a point is on the heat maps, if the sweep has those and they show it.
    fn place_on_maps(&self, places: &[u64]) -> Option<[usize; 2]> {
        let [x, y] = self.dimensions.as_array()?.each_ref().map(|dimension| {
            let place = places[dimension.index];
            let step = dimension.count.div_ceil(MOST_ACROSS_A_MAP);
            place.is_multiple_of(step).then_some((place / step) as usize)
        });
        Some([x?, y?])
    }

    fn is_scattered(&self, point: u64) -> bool {
        // Designs repeat themselves every few rows, so even steps could show one kind of row alone.
        let points = self.design.points();
        xxhash_rust::xxh3::xxh3_64(&point.to_le_bytes()) % points < MOST_DOTS
    }

    /// Whether any chart has a point.
    pub fn shows(&self, point: u64, places: &[u64]) -> bool {
        if self.design.table.is_some() {
            return self.is_scattered(point);
        }
        self.place_on_maps(places).is_some()
            || self.dimensions.iter().any(|along| self.line_of(along, places).is_some())
    }

    fn value(&self, dimension: &Dimension, places: &[u64]) -> Value {
        let place = places[dimension.index];
        match dimension.index.checked_sub(1) {
            Some(axis) => self.design.axes[axis].value(place),
            None => self.design.cases[place as usize].name.as_str().into(),
        }
    }

    fn label(&self, dimension: &Dimension, places: &[u64]) -> String {
        label(&self.value(dimension, places))
    }

    fn chart(&self, along: &Dimension, (field, name): (usize, &str)) -> Chart {
        let drawn = || {
            self.points.iter().filter_map(|Shown { places, means, .. }| {
                Some((self.line_of(along, places)?, places, means[field]))
            })
        };
        let is_quantity = drawn().all(|(_, places, _)| self.value(along, places).is_number());
        let mut lines = Vec::<Line>::new();
        let mut categories = Vec::new();
        for (line, places, mean) in drawn() {
            if line == lines.len() {
                let others = self
                    .others(along)
                    .map(|other| format!("{} = {}", other.name, self.label(other, places)));
                lines
                    .push(Line { name: others.collect::<Vec<_>>().join(", "), points: Vec::new() });
            }
            if line == 0 && !is_quantity {
                categories.push(self.label(along, places));
            }
            let place = (places[along.index] / along.count.div_ceil(MOST_ALONG)) as f64;
            let x = self.value(along, places).as_f64().filter(|_| is_quantity).unwrap_or(place);
            if let Some(mean) = mean {
                lines[line].points.push(Point { x, y: mean.value, interval: mean.interval });
            }
        }
        lines
            .iter_mut()
            .for_each(|line| line.points.sort_by(|one, other| one.x.total_cmp(&other.x)));
        let mut chart = Chart::lines(&along.name, name, lines);
        let all: u64 = self.others(along).map(|other| other.count).product();
        if all > MOST_LINES as u64 {
            chart.caption += &format!(" (the first {MOST_LINES} of {all} settings of the rest)");
        }
        chart.categories = categories;
        chart
    }

    fn heat_chart(&self, dimensions: &[Dimension; 2], (field, name): (usize, &str)) -> HeatChart {
        let axes = dimensions.each_ref().map(|dimension| {
            let places =
                (0..dimension.count).step_by(dimension.count.div_ceil(MOST_ACROSS_A_MAP) as usize);
            let labels =
                places.map(|place| self.label(dimension, &vec![place; dimension.index + 1]));
            (dimension.name.clone(), labels.collect())
        });
        let values = self.points.iter().filter_map(|Shown { places, means, .. }| {
            Some((self.place_on_maps(places)?, means[field]?.value))
        });
        HeatChart { name: name.to_owned(), axes, values: values.collect() }
    }

    /// Draws each field against each key that varies.
    fn add_scatter(&self, page: &mut Page, fields: &[(usize, &str)]) {
        let drawn = self.points.iter().filter(|shown| self.is_scattered(shown.point));
        let drawn: Vec<_> = drawn.map(|shown| (self.design.at(shown.point).1, shown)).collect();
        let Some((first, _)) = drawn.first() else { return };
        let varies = |&place: &usize| {
            drawn.iter().any(|(settings, _)| settings.get(place) != first.get(place))
        };
        for place in (0..first.len()).filter(varies).take(MOST_SCATTERED) {
            let values = drawn
                .iter()
                .map(|(settings, _)| settings.get(place).map_or(&Value::Null, |(_, value)| value));
            let is_quantity = values.clone().all(Value::is_number);
            let mut categories = Vec::new();
            let position = |value: &Value| {
                numeric(value).filter(|_| is_quantity).unwrap_or_else(|| {
                    let name = label(value);
                    if !categories.contains(&name) {
                        categories.push(name.clone());
                    }
                    categories.iter().position(|category| *category == name).unwrap_or(0) as f64
                })
            };
            let xs: Vec<f64> = values.map(position).collect();
            let key = short(first[place].0);
            let chart = |&(field, name): &(usize, &str)| {
                let dots = (xs.iter().zip(&drawn))
                    .filter_map(|(&x, (_, shown))| Some(Point::at(x, shown.means[field]?.value)));
                let mut chart = Chart::scatter(key, name, dots.collect());
                if (drawn.len() as u64) < self.design.points() {
                    chart.caption +=
                        &format!(" ({} of {} points)", drawn.len(), self.design.points());
                }
                chart.categories.clone_from(&categories);
                chart
            };
            page.charts(&format!("Results by {key}"), &Vec::from_iter(fields.iter().map(chart)));
        }
    }

    /// Draws these fields, each given by its place among a point's means and its name.
    pub fn add_to(&self, page: &mut Page, fields: &[(usize, &str)]) {
        if self.design.table.is_some() {
            return self.add_scatter(page, fields);
        }
        let pair = self.dimensions.as_array();
        if let Some(pair @ [x, y]) = pair {
            let charts = Vec::from_iter(fields.iter().map(|&field| self.heat_chart(pair, field)));
            page.heat_charts(&format!("Results by {} and {}", x.name, y.name), &charts);
        }
        for along in &self.dimensions {
            if pair.is_none() || self.others(along).all(|other| other.count <= MOST_LINES as u64) {
                let charts = Vec::from_iter(fields.iter().map(|&field| self.chart(along, field)));
                page.charts(&format!("Results by {}", along.name), &charts);
            }
        }
    }
}
