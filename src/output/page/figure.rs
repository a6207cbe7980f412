//! What goes around any chart: its caption, its choice of scale, and its downloads.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use super::html::escape;
use crate::output::csv_row;

pub(super) const WIDTH: f64 = 420.0;

/// The height above the legend.
pub(super) const HEIGHT: f64 = 270.0;

pub(super) struct Figure {
    pub caption: String,
    /// What is inside the SVG, and the same with a logarithmic y axis if there is one.
    pub linear: String,
    pub logarithmic: Option<String>,
    /// It lies inside the SVG, so that it is scaled and saved with the chart.
    pub legend: String,
    pub legend_height: f64,
    /// The numbers that are drawn, under a row of headings.
    pub rows: Vec<Vec<Value>>,
}

impl Figure {
    pub fn html(&self) -> String {
        let (caption, legend) = (escape(&self.caption), &self.legend);
        let height = HEIGHT + self.legend_height;
        let svg = |class: &str, plot: &str| {
            format!(
                r#"<svg class="chart {class}" viewBox="0 0 {WIDTH} {height}" role="img" aria-label="{caption}">{plot}{legend}</svg>"#
            )
        };
        let (mut plots, mut switch) = (svg("linear", &self.linear), "");
        if let Some(plot) = &self.logarithmic {
            plots += &svg("log", plot);
            switch = r#"<label><input type="checkbox"> Log scale</label>"#;
        }
        let mut csv = Vec::new();
        self.rows.iter().for_each(|row| csv_row(row, &mut csv));
        let (csv, name) = (BASE64_STANDARD.encode(csv), self.file_name());
        format!(
            r#"<figure><figcaption>{caption}</figcaption><div>{plots}</div><div class="tools"><button type="button" data-svg="{name}.svg">SVG</button><a download="{name}.csv" href="data:text/csv;base64,{csv}">CSV</a>{switch}</div></figure>"#
        )
    }

    fn file_name(&self) -> String {
        let title = self.caption.split([':', '(']).next().unwrap_or_default();
        let words = title.split(|letter: char| !letter.is_alphanumeric());
        Vec::from_iter(words.filter(|word| !word.is_empty()).take(8)).join("-")
    }
}
