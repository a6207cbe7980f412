//! The largest board and first population.

use glam::{IVec2, ivec2};

use crate::base::Error;
use crate::engine::MOST_AGENTS;

pub(crate) const LONGEST_SIDE: u64 = 1 << 20;

const MOST_CELLS: u64 = 1 << 29;

/// Refuses a board that is empty or too large, before anything is allocated for it.
pub(crate) fn check_size(width: u64, height: u64) -> Result<IVec2, Error> {
    if width.min(height) == 0 || width.max(height) > LONGEST_SIDE || width * height > MOST_CELLS {
        return Err(Error::input(format!("a board cannot be {width}×{height} cells")).help(
            format!("the limits are 1 to {LONGEST_SIDE} cells a side, and {MOST_CELLS} in all"),
        ));
    }
    Ok(ivec2(width as i32, height as i32))
}

/// Refuses a first population that is too large.
pub(crate) fn check_agents(count: u64) -> Result<(), Error> {
    if count > MOST_AGENTS as u64 {
        return Err(Error::input(format!(
            "{count} agents are more than the limit of {MOST_AGENTS}"
        ))
        .help("use a smaller or emptier map"));
    }
    Ok(())
}
