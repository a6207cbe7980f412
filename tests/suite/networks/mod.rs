//! Networks.

mod edge_lists;
mod known;
mod plain_lists;
