//! A radix sort of keys by the agent id in them.

/// Sorts keys that have an id in their high half, and come in the order of their low halves.
///
/// Ids lie close together, so a pass or two of counting beats comparing, whose branches are random.
pub(crate) fn sort_by_id(keys: &mut Vec<u64>) {
    const BITS: u32 = 10;
    if keys.is_sorted() {
        return;
    } else if keys.len() < 200 {
        return keys.sort_unstable();
    }
    let (lowest, highest) = keys.iter().fold((u32::MAX, 0), |(lowest, highest), key| {
        (lowest.min((key >> 32) as u32), highest.max((key >> 32) as u32))
    });
    let mut sorted = vec![u64::MAX; keys.len()];
    // With no id missing, each says where its key goes.
    if (highest - lowest) as usize == keys.len() - 1 {
        keys.iter().for_each(|&key| sorted[((key >> 32) as u32 - lowest) as usize] = key);
        if !sorted.contains(&u64::MAX) {
            return *keys = sorted;
        }
    }
    for shift in (0..(highest - lowest).max(1).ilog2() + 1).step_by(BITS as usize) {
        let digit = |key: u64| (((key >> 32) as u32 - lowest) >> shift) as usize % (1 << BITS);
        let (mut starts, mut total) = ([0u32; 1 << BITS], 0);
        keys.iter().for_each(|&key| starts[digit(key)] += 1);
        starts.iter_mut().for_each(|count| (*count, total) = (total, total + *count));
        for &key in &*keys {
            sorted[starts[digit(key)] as usize] = key;
            starts[digit(key)] += 1;
        }
        std::mem::swap(keys, &mut sorted);
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn ids_that_fill_their_range_are_sorted_with_or_without_repeats() {
        for middle in [149, 150] {
            let id = |call: u64| if call == 150 { middle } else { call };
            let mut keys: Vec<u64> = (0..300).map(|call| (299 - id(call)) << 32 | call).collect();
            let mut expected = keys.clone();
            expected.sort_unstable();
            super::sort_by_id(&mut keys);
            assert_eq!(keys, expected);
        }
    }

    #[test]
    fn counting_sorts_as_comparing_does() {
        for (count, spread) in
            [(0, 1), (199, 50), (999, 1), (999, 1024), (999, 1025), (5000, 1 << 31)]
        {
            let id = |call: u64| (call.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) % spread + 7;
            let mut keys: Vec<u64> = (0..count).map(|call| id(call) << 32 | call).collect();
            let mut expected = keys.clone();
            expected.sort_unstable();
            super::sort_by_id(&mut keys);
            assert_eq!(keys, expected);
        }
    }
}
