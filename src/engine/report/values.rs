//! A column of a table, in the plainest type that holds it.

use serde_json::Value;

/// The values of a column, from the top down. Collect one from JSON values.
#[derive(Clone, Debug, PartialEq)]
pub enum Values {
    /// Whole numbers, or none at all.
    Whole(Vec<i64>),
    /// Numbers, with NaN where there is none.
    Decimal(Vec<f64>),
    /// True or false.
    Flags(Vec<bool>),
    /// Text, lists, or a mixture.
    Other(Vec<Value>),
}

impl FromIterator<Value> for Values {
    fn from_iter<I: IntoIterator<Item = Value>>(values: I) -> Self {
        let values: Vec<Value> = values.into_iter().collect();
        let decimal = |value: &Value| match value.as_number() {
            Some(whole) if !whole.is_f64() => {
                whole.as_f64().filter(|number| number.abs() <= (1u64 << 53) as f64)
            }
            Some(decimal) => decimal.as_f64(),
            None => value.is_null().then_some(f64::NAN),
        };
        (values.iter().map(Value::as_i64).collect::<Option<_>>().map(Self::Whole))
            .or_else(|| values.iter().map(Value::as_bool).collect::<Option<_>>().map(Self::Flags))
            .or_else(|| values.iter().map(decimal).collect::<Option<_>>().map(Self::Decimal))
            .unwrap_or(Self::Other(values))
    }
}
