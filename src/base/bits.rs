//! The bits of a word.

/// The places of a word's set bits, from the lowest.
#[inline]
pub(crate) fn set_bits(mut word: u64) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        bit
    })
}
