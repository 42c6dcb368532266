//! The tests of `ml-eval`.

mod metric_edges;
mod metric_references;
