//! Charts as SVG. Colours and dashes come from the page's style sheet, by class.
//!
//! No chart crate styles by class, which the page's dark theme needs.

use std::fmt::Write;

use serde_json::Value;

use super::figure::{Figure, HEIGHT, WIDTH};
use super::html::escape;
use super::scale::{Scale, clip};
use crate::output::bins::{Bin, binned};
use crate::output::number;

/// The plot's left, right, top and bottom edges.
pub(super) const PLOT: [f64; 4] = [68.0, WIDTH - 18.0, 12.0, HEIGHT - 48.0];

/// How many lines the style sheet can tell apart.
pub(crate) const MOST_LINES: usize = 7;

#[derive(Clone, Copy)]
pub(crate) struct Point {
    pub x: f64,
    pub y: f64,
    pub interval: Option<[f64; 2]>,
}

impl Point {
    pub fn at(x: f64, y: f64) -> Self {
        Self { x, y, interval: None }
    }
}

#[derive(Clone)]
pub(crate) struct Line {
    pub name: String,
    pub points: Vec<Point>,
}

struct Bar {
    left: f64,
    right: f64,
    height: f64,
    label: String,
}

/// How a line's points and their intervals are drawn.
#[derive(Clone, Copy, Default, PartialEq)]
enum Style {
    #[default]
    Whiskers,
    Band,
    Dots,
}

#[derive(Default)]
pub(crate) struct Chart {
    style: Style,
    x_label: String,
    y_label: String,
    pub caption: String,
    /// Names for x = 0, 1, 2, …, if x is not a quantity.
    pub categories: Vec<String>,
    lines: Vec<Line>,
    bars: Vec<Bar>,
    /// How far each bar reaches past its values.
    margin: f64,
}

/// A number for a table, where a whole one has no decimals.
fn cell(value: f64) -> Value {
    if value.fract() == 0.0 && value.abs() < 1e15 { (value as i64).into() } else { value.into() }
}

impl Chart {
    pub fn lines(x_label: &str, y_label: &str, lines: Vec<Line>) -> Self {
        let caption = format!("{y_label} by {x_label}");
        Self { x_label: x_label.into(), y_label: y_label.into(), caption, lines, ..Self::default() }
    }

    /// Lines by round, each with its intervals as a band.
    pub fn bands(y_label: &str, lines: Vec<Line>) -> Self {
        let mut chart = Self { style: Style::Band, ..Self::lines("round", y_label, lines) };
        chart.caption += ": the mean, and the middle 90% of runs";
        chart
    }

    pub fn scatter(x_label: &str, y_label: &str, points: Vec<Point>) -> Self {
        let lines = vec![Line { name: String::new(), points }];
        Self { style: Style::Dots, ..Self::lines(x_label, y_label, lines) }
    }

    /// The axes of a chart whose x and y both have names for 0, 1, 2, …
    pub(super) fn axes_of_categories(
        [x_label, y_label]: [&str; 2],
        [xs, ys]: [&[String]; 2],
    ) -> String {
        let [left, right, top, bottom] = PLOT;
        let clipped: Vec<String> = ys.iter().map(|name| clip(name, 7)).collect();
        let across = Scale::of_categories(xs, [left, right]);
        let up = Scale::of_categories(&clipped, [bottom, top]);
        Self::lines(x_label, y_label, Vec::new()).axes(&across, &up)
    }

    pub(crate) fn histogram(values: &str, amounts: &str, bars: &[(f64, f64)]) -> Self {
        let (bins, tail) = binned(bars, 70);
        let mut chart = Self::lines(values, amounts, Vec::new());
        let gaps = bins.windows(2).map(|pair| pair[1].from - pair[0].to).filter(|&gap| gap > 1e-12);
        let margin = gaps.fold(1.0, f64::min) / 2.0;
        let bar = |bin: &Bin| Bar {
            left: bin.from - margin,
            right: bin.to + margin,
            height: bin.amount,
            label: bin.label(),
        };
        chart.bars = bins.iter().map(bar).collect();
        chart.margin = margin;
        if let Some(tail) = tail {
            _ = write!(
                chart.caption,
                " (not drawn: {} at {})",
                number(tail.amount, 3),
                tail.label()
            );
        }
        chart
    }

    /// The scale of x, the linear scale of y, and the logarithmic one if any y is above 0.
    fn scales(&self) -> (Scale, Scale, Option<Scale>) {
        let [left, right, top, bottom] = PLOT;
        let points = self.lines.iter().flat_map(|line| &line.points);
        let xs = points.clone().map(|point| point.x);
        let ys = points.flat_map(|point| point.interval.into_iter().flatten().chain([point.y]));
        let bars = self.bars.iter();
        let middles =
            bars.clone().flat_map(|bar| [bar.left + self.margin, bar.right - self.margin]);
        let across = match self.categories.is_empty() {
            true => Scale::over(xs.chain(middles), [left, right]).widened(self.margin),
            false => Scale::of_categories(&self.categories, [left, right]),
        };
        let ys = ys.chain(bars.flat_map(|bar| [0.0, bar.height]));
        (across, Scale::over(ys.clone(), [bottom, top]), Scale::logarithmic(ys, [bottom, top]))
    }

    fn axes(&self, across: &Scale, up: &Scale) -> String {
        let [left, right, top, bottom] = PLOT;
        let mut svg = String::new();
        for (value, label) in &up.ticks {
            let x = left - 6.0;
            let y = up.place(*value);
            let label = escape(label);
            _ = write!(svg, r#"<path class="rule" d="M{left} {y}H{right}"/>"#);
            _ = write!(svg, r#"<text class="end" x="{x}" y="{y}" dy="4">{label}</text>"#);
        }
        for (value, label) in &across.ticks {
            let x = across.place(*value);
            let label = escape(label);
            _ = write!(svg, r#"<path class="axis" d="M{x} {bottom}v5"/>"#);
            _ = write!(svg, r#"<text x="{x}" y="{bottom}" dy="19">{label}</text>"#);
        }
        let (x, y) = ((left + right) / 2.0, (top + bottom) / 2.0);
        let x_label = escape(&self.x_label);
        let y_label = escape(&self.y_label);
        _ = write!(svg, r#"<path class="axis" d="M{left} {top}V{bottom}H{right}"/>"#);
        _ = write!(svg, r#"<text class="label" x="{x}" y="{HEIGHT}" dy="-8">{x_label}</text>"#);
        svg + &format!(
            r#"<text class="label" transform="translate(14 {y}) rotate(-90)">{y_label}</text>"#
        )
    }

    fn line(&self, index: usize, across: &Scale, up: &Scale) -> String {
        let points = &self.lines[index].points;
        let mut svg = String::new();
        // Points of several lines in one category stand side by side.
        let beside = 7.0 * (index as f64 - (self.lines.len() - 1) as f64 / 2.0);
        let x = |point: &Point| {
            across.place(point.x) + if self.categories.is_empty() { 0.0 } else { beside }
        };
        if self.style == Style::Band {
            let edge = |point: &Point, side: usize| {
                Some(format!("{},{} ", x(point), up.place(point.interval?[side])))
            };
            let (low, high) = (points.iter(), points.iter().rev());
            let corners = (low.map(|point| edge(point, 0))).chain(high.map(|point| edge(point, 1)));
            _ = write!(svg, r#"<polygon points="{}"/>"#, corners.flatten().collect::<String>());
        }
        if self.categories.is_empty() && self.style != Style::Dots {
            // A value that a log scale lacks leaves a gap.
            for part in points.split(|point| !up.shows(point.y)).filter(|part| !part.is_empty()) {
                let corners =
                    part.iter().map(|point| format!("{},{}", x(point), up.place(point.y)));
                _ = write!(svg, r#"<polyline points="{}"/>"#, Vec::from_iter(corners).join(" "));
            }
        }
        for point in points.iter().filter(|point| up.shows(point.y)) {
            let x = x(point);
            let y = up.place(point.y);
            let mut title = number(point.y, 6);
            if let Some([low, high]) = point.interval {
                _ = write!(title, " ({} to {})", number(low, 6), number(high, 6));
                let [low, high] = [low, high].map(|end| up.place(end));
                if self.style == Style::Whiskers {
                    _ = write!(
                        svg,
                        r#"<path class="interval" d="M{x} {low}h-3h6h-3V{high}h-3h6"/>"#
                    );
                }
            }
            if self.style == Style::Dots && points.len() > 40 {
                _ = write!(svg, r#"<circle class="dot" cx="{x}" cy="{y}" r="2"/>"#);
            } else if points.len() <= 40 || !self.categories.is_empty() {
                _ = write!(
                    svg,
                    r#"<circle cx="{x}" cy="{y}" r="3"><title>{title}</title></circle>"#
                );
            }
        }
        format!(r#"<g class="line{}">{svg}</g>"#, index % MOST_LINES)
    }

    fn plot(&self, across: &Scale, up: &Scale) -> String {
        let mut svg = self.axes(across, up);
        for Bar { left, right, height, label } in &self.bars {
            let (x, y) = (across.place(*left), up.place(*height));
            let title = number(*height, 6);
            let right = across.place(*right).max(x + 1.5);
            let floor = up.place(0.0);
            _ = write!(svg, r#"<path class="bar" d="M{x} {floor}V{y}H{right}V{floor}z">"#);
            _ = write!(svg, "<title>{label}: {title}</title></path>");
        }
        svg.extend((0..self.lines.len()).map(|index| self.line(index, across, up)));
        svg
    }

    /// The names of several lines, and the height that they take.
    fn legend(&self) -> (String, f64) {
        const LETTER_WIDTH: f64 = 7.0;
        let mut svg = String::new();
        let mut x = WIDTH;
        let mut height = 0.0;
        for (index, line) in self.lines.iter().enumerate().filter(|_| self.lines.len() > 1) {
            let name = clip(&line.name, 54);
            let width = 44.0 + LETTER_WIDTH * name.chars().count() as f64;
            if x + width > WIDTH {
                (x, height) = (4.0, height + 18.0);
            }
            let class = index % MOST_LINES;
            let y = HEIGHT + height - 10.0;
            _ = write!(
                svg,
                r#"<g><title>{}</title><path class="key line{class}" d="M{x} {y}h28"/><text class="start" x="{x}" y="{y}" dx="32" dy="4">{}</text></g>"#,
                escape(&line.name),
                escape(&name)
            );
            x += width;
        }
        (svg, height)
    }

    /// A row for each point or bar, under the headings.
    fn rows(&self) -> Vec<Vec<Value>> {
        let has_names = self.lines.len() > 1;
        let mut points = self.lines.iter().flat_map(|line| &line.points);
        let has_intervals = points.any(|point| point.interval.is_some());
        let row = |name: &str, [x, y]: [Value; 2], ends: [Value; 2]| {
            let start = has_names.then(|| name.into()).into_iter().chain([x, y]);
            Vec::from_iter(start.chain(ends.into_iter().filter(|_| has_intervals)))
        };
        let labels = [&self.x_label, &self.y_label].map(|label| label.as_str().into());
        let mut rows = vec![row("line", labels, ["low".into(), "high".into()])];
        for Line { name, points } in &self.lines {
            rows.extend(points.iter().map(|&Point { x, y, interval }| {
                let x =
                    self.categories.get(x as usize).map_or(cell(x), |name| name.as_str().into());
                row(
                    name,
                    [x, cell(y)],
                    interval.map_or_else(Default::default, |ends| ends.map(cell)),
                )
            }));
        }
        rows.extend(self.bars.iter().map(|bar| vec![bar.label.as_str().into(), cell(bar.height)]));
        rows
    }

    pub(crate) fn figure(&self) -> String {
        let (across, up, logarithmic) = self.scales();
        let (legend, legend_height) = self.legend();
        let figure = Figure {
            caption: self.caption.clone(),
            linear: self.plot(&across, &up),
            logarithmic: logarithmic.map(|up| self.plot(&across, &up)),
            legend,
            legend_height,
            rows: self.rows(),
        };
        figure.html()
    }
}
