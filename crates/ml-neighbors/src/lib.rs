#![doc = include_str!("../README.md")]

mod distance;
mod found;
mod index;
mod knn;
mod lof;
mod neighbors;
mod scan;
mod search;
mod tree;

pub use distance::{Distance, Metric};
pub use index::{NeighborIndex, RowIndex};
pub use knn::{KnnClassifier, KnnClassifierModel, KnnRegressor, KnnRegressorModel, Weights};
pub use lof::{LocalOutlierFactor, LocalOutlierFactorModel};
pub use ml_core::{self, Classifier, Error, Features, Fitted, Result};
pub use neighbors::{Neighbor, Neighbors};
pub use search::{Algorithm, NeighborSearch};
pub use tree::leaves::{Leaves, Meeting};
pub use tree::line::{Line, places, shortlist};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/neighbors.md")]
struct Manual;
