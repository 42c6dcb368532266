//! Hierarchies of clusters, built from the rows up or from the whole down.

mod agglomerative;
mod bisect;
mod centroids;
mod cophenetic;
mod dendrogram;
mod diana;
mod divisive;
mod merging;
mod model;
mod pairs;

pub use agglomerative::{Agglomerative, Linkage};
pub use dendrogram::{Dendrogram, Gap, Merge};
pub use divisive::{Division, Divisive};
pub use model::HierarchyModel;

#[cfg(doctest)]
#[doc = include_str!("../../../../docs/hierarchies.md")]
struct Manual;
