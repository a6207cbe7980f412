//! Finds the states that games can still reach, by the rounds in which they can be in them.
//!
//! Where players take turns, a game is in each state only every so many rounds. Those states are a
//! phase, and every edge leads from one phase to the next.

use crate::base::DoubleDouble;
use crate::drive::exact::chain::{Chain, Kind};

/// The running states of each phase, that of `frontier` first. `None` if one of them has not been
/// expanded, or if there is no loop among them.
pub(super) fn find(chain: &Chain, frontier: &[(u32, DoubleDouble)]) -> Option<Vec<Vec<u32>>> {
    let mut depths = vec![u32::MAX; chain.len()];
    let mut reached: Vec<u32> = frontier.iter().map(|&(state, _)| state).collect();
    reached.iter().for_each(|&state| depths[state as usize] = 0);
    let mut period = 0;
    let mut next = 0;
    while let Some(&state) = reached.get(next) {
        let depth = depths[state as usize] + 1;
        for edge in chain.edges(state) {
            match (chain.kinds[edge.to as usize], &mut depths[edge.to as usize]) {
                (Kind::Unexpanded, _) => return None,
                (Kind::Finished | Kind::Endless, _) => {}
                (Kind::Expanded, known @ &mut u32::MAX) => {
                    *known = depth;
                    reached.push(edge.to);
                }
                (Kind::Expanded, known) => period = common_divisor(period, depth - *known),
            }
        }
        next += 1;
    }
    (period > 0).then(|| {
        let mut phases = vec![Vec::new(); period as usize];
        reached
            .into_iter()
            .for_each(|state| phases[(depths[state as usize] % period) as usize].push(state));
        phases
    })
}

fn common_divisor(one: u32, other: u32) -> u32 {
    if other == 0 { one } else { common_divisor(other, one % other) }
}
