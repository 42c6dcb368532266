//! What a fitted model does with each column, found by changing the column and predicting again.

mod dependence;
mod importance;

pub use dependence::{Dependence, PartialDependence};
pub use importance::{Importance, Importances, Permutation};
use ml_core::Result;

use crate::Predicted;
use crate::validation::folds;

/// A fitted model with some rows. Given `(rows, column, donors)`, it predicts `rows` as if each had
/// the value that the row at the same place in `donors` has in that column.
pub type Probe<'a> = dyn Fn(&[usize], usize, &[usize]) -> Result<Predicted> + Sync + 'a;

/// At most about `max_rows` of `rows`, with every stratum among them.
fn at_most(max_rows: usize, rows: &[usize], strata: &[u32], seed: u64) -> Vec<usize> {
    folds::sample(strata, rows, max_rows as f64 / rows.len() as f64, seed)
}
