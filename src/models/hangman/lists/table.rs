//! Word lists as tables, in which `column` or a heading says where the words are.

use super::Column;
use super::layout::is_number;
use crate::base::{Error, Notes, listed};
use crate::input::{Separator, Text};

/// The lines among which a header is looked for.
const FIRST_LINES: usize = 9;

pub(super) struct Table<'a> {
    /// From the first row of entries.
    rows: &'a str,
    separator: Separator,
    place: usize,
}

fn cells(text: &Text, line: &str, separator: Separator) -> Vec<String> {
    let mut cells = Vec::new();
    _ = text.each_row((line, separator), |row| {
        cells.extend(row.cells.iter().map(str::to_lowercase));
        Ok(())
    });
    cells
}

impl<'a> Table<'a> {
    /// `None` if neither the text nor `column` says that it is a table.
    pub fn find(
        text: &'a Text,
        (column, has_phrases): (Option<&Column>, bool),
        notes: &Notes,
    ) -> Result<Option<Self>, Error> {
        let lines = text.lines().map(|line| line.text).filter(|line| !line.trim().is_empty());
        let lines: Vec<&str> = lines.take(FIRST_LINES).collect();
        let heading = if let Some(Column::Headed(name)) = column {
            name.to_lowercase()
        } else {
            "word".to_owned()
        };
        let is_wide = |line: &&str| Separator::of(line) != Separator::Spaces;
        // Above the header there may be titles, which have one cell.
        let start = lines
            .iter()
            .position(is_wide)
            .filter(|&start| lines[start..].iter().all(is_wide))
            .unwrap_or(0);
        let Some(&first) = lines.get(start) else { return Ok(None) };
        let separator = Separator::of(first);
        let (top, after) =
            (cells(text, first, separator), &text.as_str()[text.span_of(first).end..]);
        let is_headed = !top.iter().any(|cell| is_number(cell)) || column.is_some();
        let headed = top.iter().position(|cell| *cell == heading).filter(|_| is_headed);
        let number = text.place(text.span_of(first)).line;
        let remark = |remark: &str| notes.add(format!("{}:{number}: {remark}", text.origin()));
        let second = lines.get(start + 1).map_or(Vec::new(), |line| cells(text, line, separator));
        // R's `write.table` gives the rows' names, which it quotes, no heading.
        let has_names = second.len() == top.len() + 1 && lines[start + 1].starts_with("\"1\"");
        let below_header = |place: usize| {
            if top.len() == 1 || start > 0 || headed.is_none() {
                remark("skipped the header");
            }
            // With one cell a row, spaces are part of it.
            Ok(Some(Self {
                rows: after,
                separator: if top.len() == 1 && !has_names {
                    Separator::Byte(b'\t')
                } else {
                    separator
                },
                place: place + usize::from(has_names),
            }))
        };
        let splits_phrases = has_phrases && separator == Separator::Spaces;
        match (column, headed) {
            (Some(_), Some(_)) if splits_phrases && top.len() > 1 => Err(text
                .error_at(first, "spaces cannot part both the cells and the words of phrases")
                .help("part the cells with tabs or commas")),
            (None, Some(place)) if top.len() == 1 || is_wide(&first) => below_header(place),
            (Some(Column::Headed(_)), Some(place)) => below_header(place),
            (None, _) => {
                if let Some(cell) =
                    top.iter().find(|cell| ["word", "words", "term"].contains(&cell.as_str()))
                {
                    remark(&format!(
                        "read as an entry; if it is a header, set `column` to `{cell}`"
                    ));
                }
                Ok(None)
            }
            (_, None)
                if splits_phrases
                    || lines.iter().all(|line| cells(text, line, separator).len() == 1) =>
            {
                remark("read as an entry, since the list has no such `column`");
                Ok(None)
            }
            (Some(&Column::Numbered(place)), _) if place <= top.len() => {
                let has_numbers = |row: &[String]| row.iter().any(|cell| is_number(cell));
                let is_filled = top.iter().skip(1).all(|cell| !cell.is_empty());
                if !has_numbers(&top) && (headed.is_some() || (is_filled && has_numbers(&second))) {
                    return below_header(place - 1);
                } else if !has_numbers(&top) || headed.is_some() {
                    remark("read as an entry; if it is a header, set `column` to its heading");
                }
                Ok(Some(Self {
                    rows: &text.as_str()[text.span_of(first).start..],
                    separator,
                    place: place - 1,
                }))
            }
            _ => Err(text.error_at(first, "this row has no such `column`").help(format!(
                "set `column` to {}, or a number up to {}",
                listed(top.iter().take(12).map(String::as_str), "or"),
                top.len()
            ))),
        }
    }

    pub fn each_entry(&self, text: &Text, mut add: impl FnMut(&str)) -> Result<(), Error> {
        text.each_row((self.rows, self.separator), |row| {
            add(row.cells.get(self.place).unwrap_or_default());
            Ok(())
        })
    }
}
