//! A value for each pair of two settings, as a colour.

use std::fmt::Write;

use super::chart::{Chart, PLOT};
use super::figure::{Figure, HEIGHT};
use super::html::escape;
use super::pictures::{RAMP, css};
use crate::output::number;
use crate::output::pictures::palette::along;

pub(crate) struct HeatChart {
    pub name: String,
    /// What x and y are, and the names of their places.
    pub axes: [(String, Vec<String>); 2],
    /// Each value, with its places along x and y.
    pub values: Vec<([usize; 2], f64)>,
}

impl HeatChart {
    pub(super) fn figure(&self) -> String {
        let [(x_label, xs), (y_label, ys)] = &self.axes;
        let [left, right, top, bottom] = PLOT;
        let values = self.values.iter().map(|&(_, value)| value);
        let least = values.clone().reduce(f64::min).unwrap_or(0.0);
        let most = values.reduce(f64::max).unwrap_or(0.0);
        let (width, height) = ((right - left) / xs.len() as f64, (bottom - top) / ys.len() as f64);
        let mut svg = Chart::axes_of_categories([x_label, y_label], [xs, ys]);
        for &([x, y], value) in &self.values {
            let share = if most > least { (value - least) / (most - least) } else { 0.0 };
            let title = escape(&format!("{}, {}: {}", xs[x], ys[y], number(value, 6)));
            let (x, y) = (left + x as f64 * width, bottom - (y + 1) as f64 * height);
            _ = write!(
                svg,
                r#"<rect x="{x:.1}" y="{y:.1}" width="{:.1}" height="{:.1}" fill="{}"><title>{title}</title></rect>"#,
                width + 0.3,
                height + 0.3,
                css(along(&RAMP, share)),
            );
        }
        let row = |&([x, y], value): &([usize; 2], f64)| {
            vec![xs[x].as_str().into(), ys[y].as_str().into(), value.into()]
        };
        let headings = [x_label, y_label, &self.name].map(|name| name.as_str().into()).to_vec();
        let figure = Figure {
            caption: format!("{} by {x_label} and {y_label}", self.name),
            linear: svg,
            logarithmic: None,
            legend: ramp(least, most),
            legend_height: 20.0,
            rows: [headings].into_iter().chain(self.values.iter().map(row)).collect(),
        };
        figure.html()
    }
}

/// The colours, between the values of their ends.
fn ramp(least: f64, most: f64) -> String {
    let stripes = (0..40).map(|step| {
        let x = 150 + 4 * step;
        let fill = css(along(&RAMP, f64::from(step) / 39.0));
        format!(r#"<rect x="{x}" y="{HEIGHT}" width="4.3" height="12" fill="{fill}"/>"#)
    });
    format!(
        r#"<text class="end" x="144" y="{HEIGHT}" dy="10">{}</text>{}<text class="start" x="316" y="{HEIGHT}" dy="10">{}</text>"#,
        number(least, 4),
        stripes.collect::<String>(),
        number(most, 4)
    )
}
