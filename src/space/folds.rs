//! Fits the bins to a crowd that fills only a small part of the region.
//!
//! There are only as many bins as the agents call for. To make them smaller, the region is cut into
//! tiles that all use the same bins, as though it were folded up. A search then meets some agents
//! from other tiles, and turns them down by their distance as it does any other.

use glam::DVec2;

use super::Points;

/// The bins are folded once an agent has so many others in its bin on average.
const TOO_MANY: f64 = 256.0;

/// They are then folded until it has no more than so many.
const FEW: f64 = 24.0;

/// Places along a side are told apart this finely.
const MOST_BINS_ALONG: u32 = 1 << 30;

impl Points {
    /// How many folds suit the crowd, judged by a sample that has some hundreds of pairs which share a bin.
    pub(super) fn best_folds(&self) -> u32 {
        if (self.count() as f64) < TOO_MANY {
            return 1;
        }
        let stride = (self.count().isqrt() / 6).max(1);
        let sample: Vec<DVec2> =
            self.homes.iter().flatten().step_by(stride).map(|home| home.place).collect();
        let others_in_a_bin = |folds: u32| {
            let scale = self.scale / f64::from(self.folds) * f64::from(folds);
            let pairs =
                pairs_alike(&sample, |place| (place * scale).as_uvec2().to_array().map(u64::from));
            // No bins are small enough to part agents that are at one point.
            let pairs = pairs - pairs_alike(&sample, |place| place.to_array().map(f64::to_bits));
            pairs * self.count() as f64 / (sample.len() as f64).powi(2)
        };
        if self.folds > 1 && (FEW / 16.0..TOO_MANY).contains(&others_in_a_bin(self.folds)) {
            return self.folds;
        }
        let mut folds = 1;
        let mut limit = TOO_MANY;
        while others_in_a_bin(folds) > limit && self.across.max_element() < MOST_BINS_ALONG / folds
        {
            folds *= 2;
            limit = FEW;
        }
        folds
    }
}

/// How many ordered pairs of places have the same key.
fn pairs_alike(places: &[DVec2], key: impl Fn(DVec2) -> [u64; 2]) -> f64 {
    let mut keys: Vec<[u64; 2]> = places.iter().map(|&place| key(place)).collect();
    keys.sort_unstable();
    keys.chunk_by(|one, other| one == other)
        .map(|alike| (alike.len() * (alike.len() - 1)) as f64)
        .sum()
}
