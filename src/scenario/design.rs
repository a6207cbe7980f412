//! `[sweep]`, `[[case]]` and `design`: the points of an experiment.

use foldhash::HashSet;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::design_table::DesignTable;
use super::keys::{find_key, item_index, join, overlap, schema_at};
use super::schema::{Schemas, each_path, property, property_names};
use super::settings::check_variable;
use super::validate::validate;
use crate::base::Error;
use crate::engine::Fields;

const MOST_POINTS: u64 = 10_000_000;

/// Every case, or row of a table, crossed with every value of every axis. The last axis changes fastest.
///
/// Keys are dotted from the top of the scenario, as in `params.random.density`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Design {
    pub cases: Vec<Case>,
    pub axes: Vec<Axis>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub table: Option<DesignTable>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Case {
    pub name: String,
    pub values: Fields,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Axis {
    pub key: String,
    values: Values,
}

/// A range is never spelled out, so that a long one takes no memory.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Values {
    Listed(Vec<Value>),
    Whole { from: i64, step: i64, count: u64 },
    Decimal { from: f64, step: f64, count: u64 },
}

impl Axis {
    pub fn count(&self) -> u64 {
        match self.values {
            Values::Listed(ref values) => values.len() as u64,
            Values::Whole { count, .. } | Values::Decimal { count, .. } => count,
        }
    }

    pub fn value(&self, place: u64) -> Value {
        match self.values {
            Values::Listed(ref values) => values[place as usize].clone(),
            Values::Whole { from, step, .. } => {
                from.wrapping_add(step.wrapping_mul(place as i64)).into()
            }
            Values::Decimal { from, step, .. } => {
                // Three steps of 0.1 are meant to be 0.3, which binary fractions miss by a hair.
                let sum = from + step * place as f64;
                let scale = from.abs().max(step.abs());
                let decimals = (12 - libm::log10(scale).floor() as i64).clamp(0, 340) as usize;
                (format!("{sum:.decimals$}").parse().unwrap_or(sum) + 0.0).into()
            }
        }
    }

    /// Values that between them have every shape that the axis takes.
    pub fn examples(&self) -> impl Iterator<Item = Value> {
        let count = if let Values::Listed(listed) = &self.values { listed.len() } else { 1 };
        (0..count as u64).map(|place| self.value(place))
    }

    /// `at` is where the values were written.
    fn new(key: String, values: &Value, schema: &Value, at: &str) -> Result<Self, Error> {
        let values = match values {
            Value::Array(listed) if !listed.is_empty() => {
                for (place, value) in listed.iter().enumerate() {
                    validate(value, schema, &join(at, place))?;
                }
                return Ok(Self { key, values: Values::Listed(listed.clone()) });
            }
            Value::Object(range) => read_range(range),
            _ => Err("is not a list of values"),
        };
        let values = values.map_err(|problem| {
            Error::input(format!("`{at}` {problem}"))
                .about(at)
                .help("write `[2, 3, 6]`, `[\"a.txt\", \"b.txt\"]` with the quotes, or `{ from = 0, to = 1, step = 0.25 }`")
        })?;
        let axis = Self { key, values };
        for place in [1.min(axis.count() - 1), 0, axis.count() - 1] {
            validate(&axis.value(place), schema, at)?;
        }
        Ok(axis)
    }
}

fn read_range(range: &Fields) -> Result<Values, &'static str> {
    let unit = Value::from(1);
    let parts = [range.get("from"), range.get("to"), range.get("step").or(Some(&unit))];
    let [Some(from), Some(to), Some(step)] = parts.map(|part| part.and_then(Value::as_f64)) else {
        return Err("needs numbers for `from`, `to` and `step`");
    };
    if range.keys().any(|key| !["from", "to", "step"].contains(&key.as_str())) {
        return Err("has a key other than `from`, `to` and `step`");
    }
    if !range.contains_key("step") && (to - from).fract() != 0.0 {
        return Err("needs a `step`, since steps of 1 do not lead to `to`");
    }
    if step == 0.0 || (to - from) / step < 0.0 {
        return Err("has a step that does not lead from `from` to `to`");
    }
    if (to - from) / step >= MOST_POINTS as f64 {
        return Err("has more than ten million values");
    }
    Ok(match parts.map(|part| part.and_then(Value::as_i64)) {
        [Some(from), Some(to), Some(step)] => {
            Values::Whole { from, step, count: to.abs_diff(from) / step.unsigned_abs() + 1 }
        }
        _ => Values::Decimal { from, step, count: ((to - from) / step + 1e-9) as u64 + 1 },
    })
}

/// Visits each key of a table with its schema and where it was written, going into nested tables.
fn each_key(
    table: &Fields,
    prefix: &str,
    at: &str,
    schemas: &Schemas,
    visit: &mut impl FnMut(String, &Value, &Value, &str) -> Result<(), Error>,
) -> Result<(), Error> {
    for (name, value) in table {
        let at = join(at, name);
        let name = join(prefix, name);
        let is_group = name == "params"
            || (name == "scenario" && property(&schemas.params, "scenario").is_none());
        if let Some(inner) = value.as_object().filter(|_| is_group) {
            each_key(inner, &name, &at, schemas, visit)?;
            continue;
        }
        let (key, schema) = find_key(&name, schemas).map_err(|error| error.about(&at))?;
        let names_items = |inner: &Fields| inner.keys().any(|part| item_index(part).is_some());
        match value
            .as_object()
            .filter(|inner| property_names(schema).count() > 0 || names_items(inner))
        {
            Some(inner) => each_key(inner, &name, &at, schemas, visit)?,
            None => {
                check_variable(&key).map_err(|error| error.about(&at))?;
                visit(key, value, schema, &at)?;
            }
        }
    }
    Ok(())
}

impl Case {
    fn new(mut table: Fields, place: usize, schemas: &Schemas) -> Result<Self, Error> {
        let mut values = Fields::new();
        let name = match table.shift_remove("name") {
            Some(Value::String(name)) => name,
            other => other.unwrap_or((place + 1).into()).to_string(),
        };
        each_key(&table, "", &join("case", place), schemas, &mut |key, value, schema, at| {
            values.insert(key, value.clone());
            validate(value, schema, at)
        })?;
        Ok(Self { name, values })
    }
}

impl Design {
    /// Takes `[sweep]` and `[[case]]` out of a document.
    pub(super) fn take(document: &mut Fields, schemas: &Schemas) -> Result<Self, Error> {
        let mut design = Self::default();
        let mut take = |name: &str| {
            let value = document.shift_remove(name).unwrap_or_default();
            if !value.is_null() {
                validate(&value, &schemas.top["properties"][name], name)?;
            }
            Ok::<_, Error>(value)
        };
        let cases = take("case")?;
        let axes = take("sweep")?;
        let mut names = HashSet::default();
        for (place, table) in cases.as_array().into_iter().flatten().enumerate() {
            let case = Case::new(table.as_object().cloned().unwrap_or_default(), place, schemas)?;
            if !names.insert(case.name.clone()) {
                return Err(Error::input(format!("two cases are named `{}`", case.name))
                    .about(format!("case.{place}.name"))
                    .help("rename one of them"));
            }
            design.cases.push(case);
        }
        if let Some(axes) = axes.as_object() {
            design.add_axes(axes, schemas)?;
        }
        Ok(design)
    }

    /// Adds the axes of a `[sweep]` table. A new axis replaces an earlier one with the same key.
    pub(super) fn add_axes(&mut self, table: &Fields, schemas: &Schemas) -> Result<(), Error> {
        each_key(table, "", "sweep", schemas, &mut |key, values, schema, at| {
            self.refuse_in_table(&key).map_err(|error| error.about(at))?;
            if let Some(case) = self.cases.iter().find(|case| case.values.contains_key(&key)) {
                return Err(Error::input(format!("the case `{}` sets this key too", case.name))
                    .about(at)
                    .help("vary a key in `[sweep]` or in the cases, not in both"));
            }
            // The later of the two would undo the other, and the table would not show it.
            if let Some(item) =
                self.axes.iter().find(|item| item.key.starts_with(&format!("{key}.")))
            {
                let list = key.trim_start_matches("params.");
                let item = item.key.trim_start_matches("params.");
                return Err(Error::input(format!("`{list}` would undo the values of `{item}`"))
                    .about(at)
                    .help("put the whole list before its item"));
            }
            let axis = Axis::new(key, values, schema, at)?;
            match self.axes.iter_mut().find(|known| known.key == axis.key) {
                Some(known) => *known = axis,
                None => self.axes.push(axis),
            }
            self.check_size().map_err(|error| error.about(at))
        })
    }

    pub(super) fn add_table(&mut self, table: DesignTable) -> Result<(), Error> {
        if !self.cases.is_empty() {
            return Err(Error::input("`design` and `[[case]]` cannot both list the points")
                .help("give the cases rows in the table"));
        }
        self.table = Some(table);
        self.axes.iter().try_for_each(|axis| self.refuse_in_table(&axis.key))?;
        self.check_size()
    }

    fn refuse_in_table(&self, key: &str) -> Result<(), Error> {
        let Some(column) = self.table_keys().iter().find(|column| overlap(column, key)) else {
            return Ok(());
        };
        let name = column.trim_start_matches("params.");
        Err(Error::input(format!("`design` has a column for `{name}`, and `[sweep]` an axis"))
            .help("vary a key in one of them, not in both"))
    }

    fn table_keys(&self) -> &[String] {
        self.table.as_ref().map_or(&[], |table| &table.keys)
    }

    /// How many cases or rows there are.
    pub fn listed(&self) -> u64 {
        self.table.as_ref().map_or(self.cases.len() as u64, DesignTable::count)
    }

    pub fn check_size(&self) -> Result<(), Error> {
        if (1..=MOST_POINTS).contains(&self.points()) {
            return Ok(());
        }
        Err(Error::input("a sweep must have from one to ten million points")
            .help("use fewer values or larger steps"))
    }

    /// Gives a key one value at every point, and says whether any case had its own.
    pub(super) fn pin(&mut self, key: &str, value: &Value) -> bool {
        for axis in self.axes.iter_mut().filter(|axis| axis.key == key) {
            axis.values = Values::Listed(vec![value.clone()]);
        }
        if let Some(table) = &mut self.table {
            table.pin(key, value);
        }
        let mut is_in_a_case = false;
        for given in self.cases.iter_mut().filter_map(|case| case.values.get_mut(key)) {
            *given = value.clone();
            is_in_a_case = true;
        }
        is_in_a_case
    }

    /// Where the points give bare paths to a parameter that `has_keys`, such as `header`, makes them
    /// set only its `path`. The other keys then hold for every file.
    pub(super) fn keep_keys_of_paths(&mut self, has_keys: impl Fn(&str) -> bool) {
        for case in &mut self.cases {
            let renamed = |(key, value): (String, Value)| match value.is_string() && has_keys(&key)
            {
                true => (join(&key, "path"), value),
                false => (key, value),
            };
            case.values = std::mem::take(&mut case.values).into_iter().map(renamed).collect();
        }
        for axis in self.axes.iter_mut().filter(|axis| has_keys(&axis.key)) {
            if axis.examples().all(|value| value.is_string()) {
                axis.key = join(&axis.key, "path");
            }
        }
        if let Some(table) = &mut self.table {
            for column in (0..table.keys.len())
                .filter(|&column| has_keys(&table.keys[column]))
                .collect::<Vec<_>>()
            {
                if (0..table.count()).all(|row| {
                    table.row(row).nth(column).is_some_and(|(_, value)| value.is_string())
                }) {
                    table.keys[column] += ".path";
                }
            }
        }
    }

    /// Visits each path among the values.
    pub(super) fn each_path(&mut self, schemas: &Schemas, visit: &mut dyn FnMut(&mut String)) {
        if let Some(table) = &mut self.table {
            table.each_path(schemas, visit);
        }
        let cases = self.cases.iter_mut().flat_map(|case| &mut case.values);
        let axes = self.axes.iter_mut().flat_map(|Axis { key, values }| {
            let listed =
                if let Values::Listed(listed) = values { &mut listed[..] } else { &mut [] };
            listed.iter_mut().map(|value| (&*key, value))
        });
        for (key, value) in cases.chain(axes) {
            each_path(value, schema_at(key, schemas), visit);
        }
    }

    /// Every key that a case, the table or an axis sets, once.
    pub(crate) fn keys(&self) -> impl Iterator<Item = &String> {
        let cases = self.cases.iter().flat_map(|case| case.values.keys());
        let mut seen = HashSet::default();
        cases.chain(self.crossed_keys()).filter(move |&key| seen.insert(key))
    }

    /// The keys that every point sets: those of the table and of the axes.
    pub(super) fn crossed_keys(&self) -> impl Iterator<Item = &String> {
        self.table_keys().iter().chain(self.axes.iter().map(|axis| &axis.key))
    }

    pub fn is_empty(&self) -> bool {
        self.listed() == 0 && self.axes.is_empty()
    }

    pub fn points(&self) -> u64 {
        self.axes.iter().map(Axis::count).fold(self.listed().max(1), u64::saturating_mul)
    }

    /// The place of a point among the cases or rows, and then on each axis.
    pub fn places(&self, mut point: u64) -> Vec<u64> {
        let mut places = vec![0; 1 + self.axes.len()];
        for (axis, place) in self.axes.iter().zip(&mut places[1..]).rev() {
            (point, *place) = (point / axis.count(), point % axis.count());
        }
        places[0] = point;
        places
    }

    /// A point's case, if there are any, and the keys that it sets with their values.
    pub fn at(&self, point: u64) -> (Option<&Case>, Vec<(&str, Value)>) {
        let places = self.places(point);
        let case = self.cases.get(places[0] as usize);
        let of_case = case.into_iter().flat_map(|case| &case.values);
        let crossed = self.axes.iter().zip(&places[1..]);
        let values = (of_case.map(|(key, value)| (key.as_str(), value.clone())))
            .chain(self.table.iter().flat_map(|table| table.row(places[0])))
            .chain(crossed.map(|(axis, &place)| (axis.key.as_str(), axis.value(place))));
        (case, values.collect())
    }
}
