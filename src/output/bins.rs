//! Sums the neighbouring bars of a histogram until there are few enough to read.

use super::number;

pub(super) struct Bin {
    /// The lowest and the highest value that it holds.
    pub from: f64,
    pub to: f64,
    pub amount: f64,
}

impl Bin {
    pub fn label(&self) -> String {
        match (number(self.from, 6), self.to) {
            (from, f64::INFINITY) => format!("{from} or more"),
            (from, to) if to == self.from => from,
            (from, to) if self.from < 0.0 => format!("{from} to {}", number(to, 6)),
            (from, to) => format!("{from}–{}", number(to, 6)),
        }
    }
}

/// About `most` bins, and the long thin tail if there is one, so that it does not squeeze them.
pub(super) fn binned(bars: &[(f64, f64)], most: usize) -> (Vec<Bin>, Option<Bin>) {
    let total = |bars: &[(f64, f64)]| bars.iter().map(|bar| bar.1).sum::<f64>();
    if bars.len() <= most {
        return (bars.iter().map(|&(at, amount)| Bin { from: at, to: at, amount }).collect(), None);
    }
    let all = total(bars);
    let mut seen = 0.0;
    let in_body = bars.iter().take_while(|bar| {
        seen += bar.1;
        seen - bar.1 < 0.999 * all
    });
    let count = in_body.count().max(1);
    let (body, tail) = bars.split_at(if count + 1 < bars.len() { count } else { bars.len() });
    let (low, high) = (body[0].0, body[body.len() - 1].0);
    let is_whole = body.iter().all(|(value, _)| value.fract() == 0.0);
    let width = match is_whole {
        true => ((high - low + 1.0) / most as f64).ceil(),
        false => ((high - low) / (most - 1) as f64).max(f64::MIN_POSITIVE),
    };
    let bin = |value: f64| ((value - low) / width).floor();
    let bins = body.chunk_by(|one, other| bin(one.0) == bin(other.0)).map(|bars| {
        let from = low + bin(bars[0].0) * width;
        let to = (from + width - f64::from(u8::from(is_whole))).min(high);
        Bin { from, to, amount: total(bars) }
    });
    let tail = tail.first().map(|&(from, _)| Bin { from, to: f64::INFINITY, amount: total(tail) });
    (bins.collect(), tail)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bins_do_not_overlap_the_tail_and_lose_nothing() {
        let bars: Vec<_> = (0..700).map(|at| (f64::from(at), 0.97f64.powi(at))).collect();
        let (bins, tail) = binned(&bars, 20);
        let tail = tail.unwrap();
        assert_eq!(bins[bins.len() - 1].to + 1.0, tail.from);
        let total = bins.iter().map(|bin| bin.amount).sum::<f64>() + tail.amount;
        assert!((total - bars.iter().map(|bar| bar.1).sum::<f64>()).abs() < 1e-9);
    }
}
