//! The few kinds of draw with finite outcomes that all others are made of.

/// What a system asks of chance. `Weights` is a slice, or a copy of one.
#[derive(Clone, Copy)]
pub(super) enum Question<Weights> {
    Below(u64),
    /// Two draws like `Below`, as the digits of one number.
    TwoBelow(u32, u32),
    Flip(f64),
    Dice {
        count: u32,
        sides: u32,
    },
    /// How many dice of a pool show their highest face.
    Highest {
        count: u32,
        sides: u32,
    },
    Weighted(Weights),
}

#[inline(never)]
fn hash_of(weights: &[f64]) -> u64 {
    xxhash_rust::xxh3::xxh3_64(bytemuck::cast_slice(weights))
}

impl<Weights: AsRef<[f64]>> Question<Weights> {
    /// A number that tells it from other questions.
    #[inline(always)]
    pub fn fingerprint(&self) -> u64 {
        let both = |one: u32, other: u32| u64::from(one) << 32 | u64::from(other);
        match *self {
            Self::Below(count) => count,
            Self::TwoBelow(one, other) => both(one, other) ^ 1 << 62,
            Self::Flip(probability) => !probability.to_bits(),
            Self::Dice { count, sides } => both(count, sides) | 1 << 63,
            Self::Highest { count, sides } => both(count, sides) | 1 << 61,
            Self::Weighted(ref weights) => hash_of(weights.as_ref()),
        }
    }

    /// How many answers it has, possible or not.
    pub fn answers(&self) -> u64 {
        match *self {
            Self::Below(count) => count,
            Self::TwoBelow(one, other) => u64::from(one) * u64::from(other),
            Self::Flip(_) => 2,
            Self::Dice { count, sides } => u64::from(count) * u64::from(sides - 1) + 1,
            Self::Highest { count, .. } => u64::from(count) + 1,
            Self::Weighted(ref weights) => weights.as_ref().len() as u64,
        }
    }
}
