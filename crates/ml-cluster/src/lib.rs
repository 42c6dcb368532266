#![doc = include_str!("../README.md")]

mod density;
mod graph;
mod hierarchy;
mod kmeans;
pub mod scores;

pub use density::{Dbscan, DbscanModel, Hdbscan, HdbscanModel, PointKind, Selection};
pub use hierarchy::{
    Agglomerative, Dendrogram, Division, Divisive, Gap, HierarchyModel, Linkage, Merge,
};
pub use kmeans::{Elbow, ElbowPoint, Init, KMeans, KMeansModel};
pub use ml_core::{self, Error, Features, Fitted, Result};
pub use ml_neighbors::Metric;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/k-means.md")]
struct KMeansPage;
