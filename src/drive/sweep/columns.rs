//! The columns of a sweep's tables: every name that any run or point has, in a fixed order.

use std::collections::BTreeSet;

use foldhash::HashMap;
use serde_json::Value;

use super::journal::{ERROR, Header, is_hidden};
use crate::engine::{Fields, flatten};
use crate::scenario::Design;

#[derive(Default)]
pub(super) struct Columns {
    /// Each name, and whether it ever holds text.
    pub names: Vec<(String, bool)>,
    places: HashMap<String, usize>,
    /// The design's keys, if these are the columns of its points.
    varied: Vec<String>,
}

/// A key as a heading: `params.random.density` is `param.random.density`. The scenario's `seed` is
/// `param.seed`, unless a parameter of that name is among the `varied` ones too.
fn heading(key: &str, varied: &[String]) -> String {
    match key.strip_prefix("params.") {
        Some(name) => format!("param.{name}"),
        None if varied.iter().any(|other| other.strip_prefix("params.") == Some(key)) => {
            format!("param.scenario.{key}")
        }
        None => format!("param.{key}"),
    }
}

fn flat_values<'a>(
    values: impl IntoIterator<Item = (&'a str, Value)>,
    varied: &[String],
) -> Vec<(String, Value)> {
    let named = values.into_iter().map(|(key, value)| (heading(key, varied), value));
    let fields: Fields = named.collect();
    let mut flat = Vec::new();
    flatten(&fields, &mut |name, value| flat.push((name.to_owned(), value.clone())));
    flat
}

impl Columns {
    /// The columns that say which point a row belongs to.
    pub fn of_points(design: &Design) -> Self {
        let varied = Vec::from_iter(BTreeSet::from_iter(design.keys().cloned()));
        let mut columns = Self { varied: varied.clone(), ..Self::default() };
        let flat_values = |values: Vec<(&str, Value)>| flat_values(values, &varied);
        let mut add = |flat: Vec<(String, Value)>| {
            let fields = flat.into_iter().map(|(name, value)| (name, value.is_string()));
            columns.add(&Vec::from_iter(fields));
        };
        add(vec![("point".to_owned(), Value::Null)]);
        for case in &design.cases {
            add(vec![("case".to_owned(), "".into())]);
            let values = case.values.iter().map(|(key, value)| (key.as_str(), value.clone()));
            add(flat_values(values.collect()));
        }
        if let Some(table) = &design.table {
            for row in 0..table.count() {
                add(flat_values(table.row(row).collect()));
            }
        }
        for axis in &design.axes {
            axis.examples().for_each(|value| add(flat_values(vec![(axis.key.as_str(), value)])));
        }
        columns
    }

    /// The cells of a point, if these columns came from [`Self::of_points`].
    pub fn point_cells(&self, design: &Design, point: u64) -> Vec<Value> {
        let (case, values) = design.at(point);
        let mut cells = vec![Value::Null; self.names.len()];
        let case = case.map(|case| ("case".to_owned(), case.name.as_str().into()));
        cells[0] = point.into();
        for (name, value) in case.into_iter().chain(flat_values(values, &self.varied)) {
            if let Some(place) = self.place(&name) {
                cells[place] = value;
            }
        }
        cells
    }

    /// Adds the names that are new, each after the one before it, so that a list stays together.
    pub fn add(&mut self, fields: &[(String, bool)]) {
        let mut new_before: Vec<(usize, &(String, bool))> = Vec::new();
        let mut next = self.names.len();
        for field in fields.iter().filter(|(name, _)| !is_hidden(name)) {
            match self.places.get(&field.0) {
                Some(&place) => {
                    self.names[place].1 |= field.1;
                    next = place + 1;
                }
                None => new_before.push((next, field)),
            }
        }
        if !new_before.is_empty() {
            new_before.sort_by_key(|&(place, _)| place);
            let mut old = std::mem::take(&mut self.names).into_iter();
            for (added, (place, field)) in new_before.into_iter().enumerate() {
                self.names.extend(old.by_ref().take(place + added - self.names.len()));
                self.names.push(field.clone());
            }
            self.names.extend(old);
            self.places = self.names.iter().map(|(name, _)| name.clone()).zip(0..).collect();
        }
    }

    /// Adds the last column of the results.
    pub fn add_error(&mut self) {
        self.add(&[(ERROR.to_owned(), true)]);
    }

    /// The column of each value under a header.
    pub fn places(&self, header: &Header) -> Vec<Option<usize>> {
        header.fields.iter().map(|(name, _)| self.places.get(name).copied()).collect()
    }

    pub fn place(&self, name: &str) -> Option<usize> {
        self.places.get(name).copied()
    }

    pub fn headings(&self) -> impl Iterator<Item = String> + Clone {
        self.names.iter().map(|(name, _)| name.clone())
    }

    /// Whether each column ever holds text.
    pub fn are_text(&self) -> impl Iterator<Item = bool> {
        self.names.iter().map(|&(_, is_text)| is_text)
    }

    /// The place and the name of each column that holds no text.
    pub fn numeric(&self) -> impl Iterator<Item = (usize, &str)> + Clone {
        let columns = self.names.iter().enumerate();
        columns
            .filter(|(_, (_, is_text))| !is_text)
            .map(|(place, (name, _))| (place, name.as_str()))
    }
}
