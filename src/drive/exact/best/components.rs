//! The strongly connected components of a graph, by Pearce's method (2016).
//!
//! The graph crates recurse, which a long game would overflow, or lose the order within a component.

use crate::base::Error;

const UNSEEN: u32 = 0;
const DONE: u32 = u32::MAX;

/// Hands `visit` each component that `starts` lead to, after all that it leads to. Within one, a
/// node comes after its successors as far as loops allow.
pub(super) fn each_component<'a>(
    (nodes, starts): (usize, impl IntoIterator<Item = u32>),
    successors: impl Fn(u32) -> &'a [u32],
    mut visit: impl FnMut(&[u32]) -> Result<(), Error>,
) -> Result<(), Error> {
    // For each node, the earliest rank that it is known to lead back to.
    let (mut earliest, mut ranks) = (vec![UNSEEN; nodes], 0);
    let (mut path, mut waiting) = (Vec::new(), Vec::new());
    for start in starts {
        let mut next = Some(start).filter(|&start| earliest[start as usize] == UNSEEN);
        loop {
            if let Some(node) = next.take() {
                ranks += 1;
                earliest[node as usize] = ranks;
                path.push((node, ranks, waiting.len(), successors(node)));
            }
            let Some(&mut (node, rank, first_waiting, ref mut left)) = path.last_mut() else {
                break;
            };
            while let Some((&target, rest)) = left.split_first() {
                if earliest[target as usize] == UNSEEN {
                    next = Some(target);
                    break;
                }
                earliest[node as usize] = earliest[node as usize].min(earliest[target as usize]);
                *left = rest;
            }
            if next.is_none() {
                path.pop();
                waiting.push(node);
                if earliest[node as usize] == rank {
                    visit(&waiting[first_waiting..])?;
                    waiting.drain(first_waiting..).for_each(|node| earliest[node as usize] = DONE);
                }
            }
        }
    }
    Ok(())
}
