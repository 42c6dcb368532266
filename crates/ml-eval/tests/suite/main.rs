//! The tests of `ml-eval`.

mod hypothesis;
mod metric_edges;
mod metric_references;
mod partitions;
