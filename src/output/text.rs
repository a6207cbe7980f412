//! An outcome as text for a terminal.

use comfy_table::{CellAlignment, Table, presets};
use serde_json::Value;

use crate::engine::{Fields, Mode, Outcome, View};

const BAR_WIDTH: f64 = 40.0;
const MOST_BARS: usize = 20;
const MOST_DIGITS: usize = 80;
const MOST_LIST_ITEMS: usize = 8;

/// Users' text with nothing in it that a terminal would act on.
pub(crate) fn plain(text: &str) -> String {
    text.chars()
        .map(|letter| if letter.is_control() && letter != '\n' { '\u{fffd}' } else { letter })
        .collect()
}

/// A number to `digits` significant digits, with no trailing zeros.
pub(crate) fn number(value: f64, digits: usize) -> String {
    let rounded: f64 = format!("{value:.*e}", digits - 1).parse().unwrap_or(value);
    match value.abs() {
        size if size != 0.0 && !(1e-5..1e16).contains(&size) => format!("{rounded:e}"),
        size if size >= 10f64.powi(digits as i32) => format!("{value:.0}"),
        _ => rounded.to_string(),
    }
}

/// An indented table with no lines. Columns of numbers are set to the right.
pub(crate) fn table(columns: &[impl AsRef<str>], rows: &[Vec<String>]) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING);
    if columns.iter().any(|column| !column.as_ref().is_empty()) {
        table.set_header(columns.iter().map(|column| plain(column.as_ref())));
    }
    table.add_rows(rows.iter().map(|row| row.iter().map(|cell| plain(cell))));
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((2, 0));
        let is_number = |cell: &String| {
            cell.is_empty()
                || cell.starts_with(|first: char| first.is_ascii_digit() || first == '-')
        };
        if rows.iter().filter_map(|row| row.get(index)).all(is_number) {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    table.trim_fmt()
}

/// Text as it is, or a very long integer by its first digits and its length.
pub(crate) fn shortened(text: &str) -> String {
    if text.len() > MOST_DIGITS && text.bytes().all(|byte| byte.is_ascii_digit()) {
        format!("{}… ({} digits, see --json)", &text[..12], text.len())
    } else {
        text.to_owned()
    }
}

fn show_value(value: &Value) -> String {
    match value {
        Value::Null => "-".to_owned(),
        Value::String(text) => shortened(text),
        Value::Number(value) if value.is_f64() => number(value.as_f64().unwrap_or_default(), 12),
        Value::Array(items) if items.len() > MOST_LIST_ITEMS => {
            format!("{} values (see --json)", items.len())
        }
        Value::Array(items) => items.iter().map(show_value).collect::<Vec<_>>().join(", "),
        other => other.to_string(),
    }
}

/// A row for each result field, and a column for each round that was reported.
fn results_by_round(outcome: &Outcome) -> View {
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
        outcome.mode != Mode::Run
            && ["win_probability", "win_ci95", "universes", "distribution", "stats"].contains(&name)
    };
    let rows = outcome.result.keys().filter(|name| !has_view(name)).map(|name| {
        let values =
            results.iter().map(|(_, result)| result.get(name).map_or(String::new(), show_value));
        [name.clone()].into_iter().chain(values).collect()
    });
    View::Table {
        title: String::new(),
        columns: [String::new()].into_iter().chain(headings).collect(),
        rows: rows.collect(),
    }
}

fn headline(outcome: &Outcome) -> String {
    let Outcome { model, rounds, .. } = outcome;
    let ending = match (outcome.mode, outcome.finished, outcome.interrupted) {
        (Mode::Run, true, _) => format!("finished in round {rounds}"),
        (Mode::Run, _, true) => format!("interrupted after round {rounds}; it did not finish"),
        (Mode::Run, ..) => format!("did not finish in {rounds} rounds (raise `rounds` to go on)"),
        (Mode::Sample, true, _) => "sampled".to_owned(),
        (Mode::Sample, _, true) => "sampling was interrupted; these are the runs so far".to_owned(),
        (Mode::Sample, ..) => format!(
            "sampled; some runs did not finish in {rounds} rounds, and `mean_rounds` leaves them out"
        ),
        (Mode::Exact, true, _) => format!("exact odds over {rounds} rounds"),
        (Mode::Exact, _, true) => {
            format!("exact odds, interrupted after round {rounds}; see `unresolved`")
        }
        (Mode::Exact, ..) => {
            format!(
                "exact odds over {rounds} rounds; `mean_rounds` leaves out the `unresolved` games"
            )
        }
    };
    format!("{model}: {ending}")
}

/// Sums neighbouring bars until there are few enough to read. Each keeps its range as a label.
fn binned(bars: &[(f64, f64)]) -> Vec<(String, f64)> {
    // A long thin tail becomes one bar, so that it does not squeeze the rest.
    let (all, mut seen) = (bars.iter().map(|bar| bar.1).sum::<f64>(), 0.0);
    let body = bars
        .iter()
        .take_while(|bar| {
            seen += bar.1;
            seen - bar.1 < 0.999 * all
        })
        .count();
    if bars.len() > MOST_BARS && body + 1 < bars.len() {
        let tail = (
            format!("{} or more", number(bars[body].0, 6)),
            bars[body..].iter().map(|bar| bar.1).sum(),
        );
        return evenly_binned(&bars[..body]).into_iter().chain([tail]).collect();
    }
    evenly_binned(bars)
}

fn evenly_binned(bars: &[(f64, f64)]) -> Vec<(String, f64)> {
    let (Some(&(low, _)), Some(&(high, _))) = (bars.first(), bars.last()) else {
        return Vec::new();
    };
    if bars.len() <= MOST_BARS {
        return bars.iter().map(|&(value, amount)| (number(value, 6), amount)).collect();
    }
    let is_whole = bars.iter().all(|(value, _)| value.fract() == 0.0);
    let width = if is_whole {
        ((high - low + 1.0) / MOST_BARS as f64).ceil()
    } else {
        (high - low) / (MOST_BARS - 1) as f64
    };
    let bin = |value: f64| ((value - low) / width).floor();
    let bins = bars.chunk_by(|one, other| bin(one.0) == bin(other.0)).map(|bars| {
        let from = low + bin(bars[0].0) * width;
        let to = (from + width - f64::from(u8::from(is_whole))).min(high);
        (format!("{}–{}", number(from, 6), number(to, 6)), bars.iter().map(|bar| bar.1).sum())
    });
    bins.collect()
}

fn show_view(view: &View) -> String {
    match view {
        View::Text(text) => plain(text),
        View::Table { title, columns, rows } if title.is_empty() => table(columns, rows),
        View::Table { title, columns, rows } => {
            format!("{}\n{}", plain(title), table(columns, rows))
        }
        View::Histogram { bars, .. } if bars.is_empty() => String::new(),
        View::Histogram { values, amounts, bars } => {
            let bins = binned(bars);
            let most = bins.iter().map(|bin| bin.1).fold(0.0, f64::max);
            let row = |(label, amount): (String, f64)| {
                vec![
                    label,
                    number(amount, 4),
                    "█".repeat((amount / most * BAR_WIDTH).round() as usize),
                ]
            };
            table(&[values.as_str(), amounts, ""], &bins.into_iter().map(row).collect::<Vec<_>>())
        }
    }
}

/// The whole text output.
pub(crate) fn describe_outcome(outcome: &Outcome) -> String {
    let general = [View::Text(headline(outcome)), results_by_round(outcome)];
    let paragraphs =
        general.iter().chain(&outcome.views).map(show_view).filter(|text| !text.is_empty());
    paragraphs.collect::<Vec<_>>().join("\n\n")
}
