//! A value for each pair of two settings, as a colour.

use std::fmt::Write;

use super::chart::{Chart, HEIGHT, PLOT, WIDTH};
use super::html::escape;
use super::pictures::{RAMP, css, ramp_key};
use crate::output::number;
use crate::output::pictures::palette::along;

pub(crate) struct HeatChart {
    pub name: String,
    /// What x and y are, and the names of their places.
    pub axes: [(String, Vec<String>); 2],
    /// Each with its places.
    pub values: Vec<([usize; 2], f64)>,
}

impl HeatChart {
    pub(super) fn figure(&self) -> String {
        let ([(x_label, xs), (y_label, ys)], [left, right, top, bottom]) = (&self.axes, PLOT);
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
        let caption = escape(&format!("{} by {x_label} and {y_label}", self.name));
        format!(
            r#"<figure><figcaption>{caption}</figcaption><svg class="chart" viewBox="0 0 {WIDTH} {HEIGHT}" role="img" aria-label="{caption}">{svg}</svg><ul class="legend">{}</ul></figure>"#,
            ramp_key(&number(least, 4), &RAMP, &number(most, 4))
        )
    }
}
