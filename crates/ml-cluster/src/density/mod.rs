//! Clusters as dense regions of any shape, with the rows between them left as noise.

mod condense;
mod dbscan;
mod hdbscan;
mod reach;
mod spread;

pub use dbscan::{Dbscan, DbscanModel, PointKind};
pub use hdbscan::{Hdbscan, HdbscanModel, Selection};

#[cfg(doctest)]
#[doc = include_str!("../../../../docs/density.md")]
struct Manual;
