//! An outcome as text for a terminal.

use comfy_table::{CellAlignment, Table, presets};
use serde_json::Value;

use super::bins::{Bin, binned};
use super::number;
use crate::base::plain;
use crate::engine::{Fields, Mode, Outcome, View};

const BAR_WIDTH: f64 = 40.0;
const MOST_BARS: usize = 20;
const MOST_DIGITS: usize = 80;
const MOST_LIST_ITEMS: usize = 8;
const MOST_PAGE_ITEMS: usize = 500;

pub(super) fn is_numeric_column(rows: &[Vec<String>], index: usize) -> bool {
    let mut firsts = rows.iter().filter_map(|row| row.get(index)?.chars().next());
    firsts.all(|first| first.is_ascii_digit() || first == '-')
}

/// An indented table with no lines. Columns of numbers are set to the right.
pub(crate) fn table(columns: &[impl AsRef<str>], rows: &[Vec<String>]) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING);
    if columns.iter().any(|column| !column.as_ref().is_empty()) {
        table.set_header(columns.iter().map(|column| plain(column.as_ref())));
    }
    table.add_rows(rows.iter().map(|row| row.iter().map(|cell| plain(&shortened(cell)))));
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((2, 0));
        if is_numeric_column(rows, index) {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    table.trim_fmt()
}

/// Text as it is, or a very long integer by its first digits and its length.
fn shortened(text: &str) -> String {
    if text.len() > MOST_DIGITS && text.bytes().all(|byte| byte.is_ascii_digit()) {
        format!("{}… ({} digits, see --json)", &text[..12], text.len())
    } else {
        text.to_owned()
    }
}

fn is_bulky(value: &Value) -> bool {
    let is_long =
        |items: &Vec<Value>| items.len() > MOST_LIST_ITEMS || items.iter().any(Value::is_array);
    value.as_array().is_some_and(is_long) || value.as_object().is_some_and(|table| table.len() > 3)
}

/// A value for a terminal, which has no room for a bulky one.
fn in_brief(value: &Value) -> String {
    if is_bulky(value) { "see --json".to_owned() } else { in_words(value, shortened) }
}

/// A value for a page, which draws a tally's rows of cells and cuts only a very long list.
pub(crate) fn in_full(value: &Value) -> String {
    match value.as_array() {
        Some(rows) if rows.len() > MOST_LIST_ITEMS && rows.iter().all(Value::is_array) => {
            format!("{} rows of {}", rows.len(), rows[0].as_array().map_or(0, Vec::len))
        }
        _ => in_words(value, str::to_owned),
    }
}

/// A value without JSON's quotes and outer brackets. `show` gives its texts.
pub(crate) fn in_words(value: &Value, show: fn(&str) -> String) -> String {
    let inner = |value: &Value| match value {
        Value::Array(items) if items.is_empty() => "[]".to_owned(),
        Value::Array(_) | Value::Object(_) => format!("[{}]", in_words(value, show)),
        plain => in_words(plain, show),
    };
    let list = |items: &mut dyn ExactSizeIterator<Item = String>| {
        let more = (items.len() > MOST_PAGE_ITEMS)
            .then(|| format!("and {} more", items.len() - MOST_PAGE_ITEMS));
        Vec::from_iter(items.take(MOST_PAGE_ITEMS).chain(more)).join(", ")
    };
    match value {
        Value::Null => "-".to_owned(),
        Value::String(text) => show(text),
        Value::Number(value) if value.is_f64() => number(value.as_f64().unwrap_or_default(), 12),
        Value::Array(items) if items.is_empty() => "none".to_owned(),
        Value::Array(items) => list(&mut items.iter().map(inner)),
        Value::Object(table) => {
            list(&mut table.iter().map(|(name, value)| format!("{name} {}", inner(value))))
        }
        other => other.to_string(),
    }
}

/// A row for each result field, and a column for each round that was reported.
pub(super) fn results_by_round(outcome: &Outcome, show: fn(&Value) -> String) -> View {
    let earlier = outcome
        .reports
        .iter()
        .filter(|report| report.round != outcome.rounds && outcome.mode == Mode::Run);
    let mut results: Vec<(u64, &Fields)> =
        earlier.map(|report| (report.round, &report.result)).collect();
    results.push((outcome.rounds, &outcome.result));
    results.sort_by_key(|&(round, _)| round);
    let headings = results
        .iter()
        .map(|(round, _)| if results.len() > 1 { format!("round {round}") } else { String::new() });
    // The drivers that sum up many runs give these in views of their own.
    let has_view = |name: &str| {
        let is_table = ["mean", "long_run"].contains(&name) && outcome.result[name].is_object();
        let is_listed =
            ["win_probability", "win_ci95", "universes", "distribution", "stats"].contains(&name);
        let is_idle = outcome.is_open_ended
            && ["mean_rounds", "unfinished", "unresolved", "never_finishes"].contains(&name);
        outcome.mode != Mode::Run && (is_table || is_listed || is_idle)
    };
    let rows = outcome.result.keys().filter(|name| !has_view(name)).map(|name| {
        let values = results.iter().map(|(_, result)| result.get(name).map_or(String::new(), show));
        [name.clone()].into_iter().chain(values).collect()
    });
    View::Table {
        title: String::new(),
        columns: [String::new()].into_iter().chain(headings).collect(),
        rows: rows.collect(),
    }
}

pub(super) fn headline(outcome: &Outcome) -> String {
    let Outcome { model, rounds, .. } = outcome;
    let ending = match (outcome.mode, outcome.finished, outcome.interrupted) {
        (Mode::Run, true, _) => format!("finished in round {rounds}"),
        (Mode::Run, _, true) => format!("interrupted after round {rounds}"),
        (Mode::Run, ..) if outcome.is_open_ended => format!("ran for {rounds} rounds"),
        // The game may be one that cannot be won, so more rounds are no sure remedy.
        (Mode::Run, ..) => {
            format!("did not finish in {rounds} rounds, the limit that `rounds` sets")
        }
        (Mode::Sample, true, _) => "sampled".to_owned(),
        (Mode::Sample, _, true) => "sampling was interrupted; these are the runs so far".to_owned(),
        (Mode::Sample, ..) if outcome.is_open_ended => format!("sampled, {rounds} rounds a run"),
        (Mode::Sample, ..) => format!(
            "sampled; some runs did not finish in {rounds} rounds, and `mean_rounds` leaves them out"
        ),
        (Mode::Exact, true, _) => format!("exact odds over {rounds} rounds"),
        (Mode::Exact, _, true) => {
            format!("exact odds, interrupted after round {rounds}; see `unresolved`")
        }
        (Mode::Exact, ..) if outcome.is_open_ended => {
            "exact odds of a model that has no finishing condition".to_owned()
        }
        (Mode::Exact, ..) => {
            format!(
                "exact odds over {rounds} rounds; `mean_rounds` leaves out the `unresolved` games"
            )
        }
    };
    format!("{model}: {ending}")
}

pub(crate) fn show_view(view: &View) -> String {
    match view {
        View::Text(text) => plain(text),
        View::Table { title, columns, rows } if title.is_empty() => table(columns, rows),
        View::Table { title, columns, rows } => {
            format!("{}\n{}", plain(title), table(columns, rows))
        }
        View::Heatmap { .. } => String::new(),
        View::Histogram { bars, .. } if bars.is_empty() => String::new(),
        View::Histogram { values, amounts, bars } => {
            let (mut bins, tail) = binned(bars, MOST_BARS);
            bins.extend(tail);
            let most = bins.iter().map(|bin| bin.amount).fold(0.0, f64::max);
            let row = |bin: Bin| {
                let bar = "█".repeat((bin.amount / most * BAR_WIDTH).round() as usize);
                vec![bin.label(), number(bin.amount, 4), bar]
            };
            table(&[values.as_str(), amounts, ""], &bins.into_iter().map(row).collect::<Vec<_>>())
        }
    }
}

/// The whole text output.
pub(crate) fn describe_outcome(outcome: &Outcome) -> String {
    let general = [
        &[View::Text(headline(outcome))],
        &outcome.first_views[..],
        &[results_by_round(outcome, in_brief)],
    ]
    .concat();
    let drawing = outcome.drawing.clone().map(View::Text);
    let paragraphs = general
        .iter()
        .chain(&drawing)
        .chain(&outcome.views)
        .map(show_view)
        .filter(|text| !text.is_empty());
    paragraphs.collect::<Vec<_>>().join("\n\n")
}
