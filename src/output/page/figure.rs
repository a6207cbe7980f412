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
    /// The content of the SVG with a linear y axis, and with a logarithmic one if the chart can have
    /// that.
    pub linear: String,
    pub logarithmic: Option<String>,
    /// The legend lies inside the SVG, so that it is scaled and saved with the chart.
    pub legend: String,
    pub legend_height: f64,
    /// The numbers that are drawn, under a row of headings.
    pub rows: Vec<Vec<Value>>,
}

impl Figure {
    pub fn html(&self) -> String {
        let caption = escape(&self.caption);
        let legend = &self.legend;
        let height = HEIGHT + self.legend_height;
        let svg = |class: &str, plot: &str| {
            format!(
                r#"<svg class="chart {class}" viewBox="0 0 {WIDTH} {height}" role="img" aria-label="{caption}">{plot}{legend}</svg>"#
            )
        };
        let mut plots = svg("linear", &self.linear);
        let mut switch = "";
        if let Some(plot) = &self.logarithmic {
            plots += &svg("log", plot);
            switch = r#"<label><input type="checkbox"> Log scale</label>"#;
        }
        let mut csv = Vec::new();
        for row in &self.rows {
            csv_row(row, &mut csv);
        }
        let csv = BASE64_STANDARD.encode(csv);
        let name = self.file_name();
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
