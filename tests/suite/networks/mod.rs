//! Networks.

mod edge_lists;
mod known;
mod places;
mod plain_lists;
