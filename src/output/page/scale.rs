//! The axes of charts.

use crate::output::number;

/// Maps values to the page, between round numbers.
pub(super) struct Scale {
    /// The values at the ends of the axis, or their logarithms.
    values: [f64; 2],
    page: [f64; 2],
    is_logarithmic: bool,
    pub ticks: Vec<(f64, String)>,
}

impl Scale {
    pub fn over(values: impl Iterator<Item = f64> + Clone, page: [f64; 2]) -> Self {
        let values = values.filter(|value| value.abs() < 1e300);
        let ends = values.clone().reduce(f64::min).zip(values.clone().reduce(f64::max));
        let (low, high) = match ends.unwrap_or((0.0, 1.0)) {
            (low, high) if high - low > 1e-9 * high.abs() + 1e-290 => (low, high),
            (only, _) => (only - only.abs().max(10.0) / 10.0, only + only.abs().max(10.0) / 10.0),
        };
        let power = libm::exp10(libm::log10((high - low) / 5.0).floor());
        let mut steps = [1.0, 2.0, 5.0].map(|digit| digit * power).into_iter();
        let step = steps.find(|step| (high - low) / step <= 5.0).unwrap_or(10.0 * power);
        let step =
            if values.clone().all(|value| value.fract() == 0.0) { step.max(1.0) } else { step };
        let (first, last) = ((low / step).floor() as i64, (high / step).ceil() as i64);
        let ticks = (first..=last).map(|count| count as f64 * step).map(|at| (at, tick_label(at)));
        Self {
            values: [first, last].map(|count| count as f64 * step),
            page,
            is_logarithmic: false,
            ticks: ticks.collect(),
        }
    }

    /// A scale from a power of ten to a power of ten, if any value is above 0.
    pub fn logarithmic(values: impl Iterator<Item = f64> + Clone, page: [f64; 2]) -> Option<Self> {
        let powers = values.filter(|value| (1e-300..1e300).contains(value)).map(libm::log10);
        let first = powers.clone().reduce(f64::min)?.floor();
        let last = powers.reduce(f64::max)?.ceil().max(first + 1.0);
        let digits: &[f64] = if last - first <= 2.0 { &[1.0, 2.0, 5.0] } else { &[1.0] };
        let powers = (first as i32..=last as i32).step_by(((last - first) as usize).div_ceil(8));
        let ticks = powers.flat_map(|power| {
            let digits = if f64::from(power) < last { digits } else { &[1.0] };
            digits.iter().map(move |digit| digit * libm::exp10(power.into()))
        });
        let ticks = ticks.map(|at| (at, tick_label(at))).collect();
        Some(Self { values: [first, last], page, is_logarithmic: true, ticks })
    }

    pub fn shows(&self, value: f64) -> bool {
        !self.is_logarithmic || value > 0.0
    }

    pub fn widened(self, margin: f64) -> Self {
        Self { values: [self.values[0] - margin, self.values[1] + margin], ..self }
    }

    pub fn of_categories(names: &[String], page: [f64; 2]) -> Self {
        let room = 48 / names.len().min(8);
        let ticks = (0..).map(f64::from).zip(names.iter().map(|name| clip(name, room)));
        let ticks = ticks.step_by(names.len().div_ceil(8)).collect();
        Self { values: [-0.5, names.len() as f64 - 0.5], page, is_logarithmic: false, ticks }
    }

    pub fn place(&self, value: f64) -> f64 {
        let value = if self.is_logarithmic { libm::log10(value.max(0.0)) } else { value };
        let share = (value - self.values[0]) / (self.values[1] - self.values[0]);
        (10.0 * (self.page[0] + share.clamp(0.0, 1.0) * (self.page[1] - self.page[0]))).round()
            / 10.0
    }
}

pub(super) fn clip(name: &str, room: usize) -> String {
    match name.chars().count() > room {
        true => name.chars().take(room - 1).chain(['…']).collect(),
        false => name.to_owned(),
    }
}

fn tick_label(value: f64) -> String {
    let units = [(1e9, "G"), (1e6, "M")];
    match units.into_iter().find(|&(size, _)| (size..size * 1e3).contains(&value.abs())) {
        Some((size, unit)) => format!("{}{unit}", number(value / size, 6)),
        None => number(value, 9),
    }
}
