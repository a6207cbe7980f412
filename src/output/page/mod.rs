//! A report: one HTML file that needs no network, and knows no model by name.

pub(super) mod chart;
pub(super) mod curves;
mod figure;
pub(super) mod heat;
pub(super) mod html;
pub(super) mod pictures;
mod scale;

use std::fmt::Write;

use self::chart::Chart;
use self::heat::HeatChart;
use self::html::escape;
use super::pictures::frames::Animation;
use super::text::{headline, in_full, is_numeric_column, results_by_round};
use crate::base::Error;
use crate::engine::{Fields, Outcome, View};

/// A longer table is cut, since a browser would labour over it.
const MOST_ROWS: usize = 500;

/// A cell with more bytes than this is broken into lines.
const LONG_CELL: usize = 60;

/// A page being written, from the top down.
pub(crate) struct Page {
    title: String,
    body: String,
}

impl Page {
    pub fn new(title: &str) -> Self {
        Self { title: title.to_owned(), body: String::new() }
    }

    /// The report of a run, a sample or exact odds.
    pub fn of_outcome(
        outcome: &Outcome,
        animation: Option<&Animation>,
        over_time: &[Chart],
    ) -> Result<Self, Error> {
        let mut page = Self::new(&headline(outcome));
        let (drawn, written): (Vec<_>, Vec<_>) = (outcome.views.iter())
            .partition(|view| matches!(view, View::Histogram { .. } | View::Heatmap { .. }));
        page.views(
            "Result",
            outcome.first_views.iter().chain([&results_by_round(outcome, in_full)]).chain(written),
        )?;
        page.section(
            "Replay",
            "",
            &animation.map(pictures::replay).transpose()?.unwrap_or_default(),
        );
        page.views("Distributions", drawn)?;
        page.charts("Metrics over time", over_time);
        Ok(page)
    }

    fn section(&mut self, heading: &str, class: &str, html: &str) {
        if !html.is_empty() {
            let heading = escape(heading);
            _ = writeln!(
                self.body,
                r#"<section><h2>{heading}</h2><div class="{class}">{html}</div></section>"#
            );
        }
    }

    pub fn views<'a>(
        &mut self,
        heading: &str,
        views: impl IntoIterator<Item = &'a View>,
    ) -> Result<(), Error> {
        self.section(heading, "tiles", &views_as_html(views)?);
        Ok(())
    }

    pub fn charts(&mut self, heading: &str, charts: &[Chart]) {
        self.section(heading, "tiles", &charts.iter().map(Chart::figure).collect::<String>());
    }

    pub fn heat_charts(&mut self, heading: &str, charts: &[HeatChart]) {
        self.section(heading, "tiles", &charts.iter().map(HeatChart::figure).collect::<String>());
    }

    /// The whole page, ending with the scenario.
    pub fn finish(mut self, scenario: &Fields) -> String {
        let toml =
            toml::to_string(scenario).unwrap_or_else(|_| serde_json::json!(scenario).to_string());
        self.section("Scenario", "", &format!(r#"<pre tabindex="0">{}</pre>"#, escape(&toml)));
        document(&self.title, &self.body, "", include_str!("replay.js"), None)
    }
}

/// A whole page, with more style and script than all pages have. One that is served gets a nonce for its
/// script, and may talk to its server.
pub(crate) fn document(
    title: &str,
    body: &str,
    more_style: &str,
    more_script: &str,
    nonce: Option<&str>,
) -> String {
    let title = escape(title);
    let version = env!("CARGO_PKG_VERSION");
    let style = include_str!("style.css");
    let script = include_str!("figures.js");
    let (scripts, nonce) = match nonce {
        Some(nonce) => (format!("'nonce-{nonce}'; connect-src 'self'"), format!(" nonce={nonce}")),
        None => ("'unsafe-inline'".to_owned(), String::new()),
    };
    format!(
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src {scripts}">
<title>{title}</title>
<link rel="icon" href="data:,">
<style>{style}{more_style}</style>
<main>
<h1>{title}</h1>
{body}</main>
<footer>Made by Spinney {version}</footer>
<script{nonce}>{script}{more_script}</script>
</html>
"#
    )
}

pub(crate) fn views_as_html<'a>(
    views: impl IntoIterator<Item = &'a View>,
) -> Result<String, Error> {
    views.into_iter().map(show).collect()
}

fn show(view: &View) -> Result<String, Error> {
    Ok(match view {
        View::Text(text) => format!("<p>{}</p>", escape(text)),
        View::Table { title, columns, rows } => table(title, columns, rows),
        View::Histogram { bars, .. } if bars.is_empty() => String::new(),
        View::Histogram { values, amounts, bars } => {
            Chart::histogram(values, amounts, bars).figure()
        }
        View::Heatmap { title, rows } => pictures::heatmap(title, rows)?,
    })
}

fn table(title: &str, columns: &[String], rows: &[Vec<String>]) -> String {
    let shown = &rows[..rows.len().min(MOST_ROWS)];
    let is_numeric: Vec<bool> =
        (0..columns.len()).map(|index| is_numeric_column(shown, index)).collect();
    let row = |tag: &str, cells: &[String]| {
        let cells = cells.iter().enumerate().map(|(index, cell)| {
            let class = match is_numeric.get(index) {
                _ if cell.len() > LONG_CELL => r#" class="long""#,
                Some(true) => r#" class="number""#,
                _ => "",
            };
            format!("<{tag}{class}>{}</{tag}>", escape(cell))
        });
        format!("<tr>{}</tr>", cells.collect::<String>())
    };
    let head =
        if columns.iter().all(String::is_empty) { String::new() } else { row("th", columns) };
    let body: String = shown.iter().map(|cells| row("td", cells)).collect();
    let cut =
        (shown.len() < rows.len()).then(|| format!(" (the first {MOST_ROWS} of {})", rows.len()));
    let caption = escape(title) + &cut.unwrap_or_default();
    let wide = if columns.len() > 3 { " wide" } else { "" };
    format!(
        r#"<div class="table{wide}" tabindex="0"><table><caption>{caption}</caption>{head}{body}</table></div>"#
    )
}
