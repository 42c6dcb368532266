#![doc = include_str!("../README.md")]

mod draw;
mod page;
mod picture;
mod pictures;
pub mod words;

pub use draw::axis::Axis;
pub use ml_core::{self, Error, Result};
pub use page::{Page, Table};
pub use picture::Picture;
pub use pictures::bars::{Bar, bars, dots, histogram};
pub use pictures::clusters::{clusters, elbow, k_distances, scatter, silhouettes};
pub use pictures::curves::{Line, calibration, cap, lines, losses, precision_recall, roc, scree};
pub use pictures::dendrogram::{dendrogram, ordered_heat_map};
pub use pictures::grids::{confusion_matrix, heat_map};
pub use pictures::regions::{Labelled, Regions};
pub use pictures::regression::{Points, fitted_curve, predicted_against_actual, qq, residuals};
pub use pictures::rules::rules;
pub use pictures::tree::{Node, tree};
