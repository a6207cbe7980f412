//! Each metric's mean over the rounds that follow a warm-up.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::engine::{Fields, flatten, numeric};

/// The result field that holds the means.
pub(crate) const AFTER_WARM_UP: &str = "after_warm_up";

/// Each metric's sum and count since the warm-up. A checkpoint stores this.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct LaterMeans(Vec<Sum>);

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Sum {
    name: String,
    /// The bits of the total, which JSON could not hold once it overflowed.
    total: u64,
    count: u64,
}

impl LaterMeans {
    pub fn add(&mut self, metrics: &Fields) {
        let sums = &mut self.0;
        let mut next = 0;
        flatten(metrics, &mut |name, value| {
            let Some(value) = numeric(value) else { return };
            let known = (next..sums.len()).chain(0..next).find(|&place| sums[place].name == name);
            let place = known.unwrap_or_else(|| {
                sums.push(Sum { name: name.to_owned(), total: 0, count: 0 });
                sums.len() - 1
            });
            let Sum { total, count, .. } = &mut sums[place];
            *total = (f64::from_bits(*total) + value).to_bits();
            *count += 1;
            next = place + 1;
        });
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn field(&self) -> Value {
        let mean = |sum: &Sum| f64::from_bits(sum.total) / sum.count as f64;
        self.0.iter().map(|sum| (sum.name.clone(), mean(sum))).collect()
    }
}
