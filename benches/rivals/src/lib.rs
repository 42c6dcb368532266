//! What both rivals read of a row.

use benches::{Race, Result};
use serde::Deserialize;

/// Every setting that any of their rows has, with scikit-learn's default.
#[derive(Deserialize)]
#[serde(default)]
pub struct Settings {
    pub alpha: f64,
    pub l1_ratio: f64,
    pub c: f64,
    pub gamma: f64,
    pub eps: f64,
    pub min_samples: usize,
    pub n_clusters: usize,
    pub n_components: usize,
    pub n_estimators: Option<usize>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            alpha: 1.0,
            l1_ratio: 1.0,
            c: 1.0,
            gamma: 1.0,
            eps: 0.5,
            min_samples: 5,
            n_clusters: 8,
            n_components: 2,
            n_estimators: None,
        }
    }
}

/// The shape of the matrix `name` and its values, row after row.
pub fn matrix(race: &Race, name: &str) -> (usize, usize, Vec<f64>) {
    let x = race.matrix(name);
    let mut values = vec![0.0; x.n_rows() * x.n_cols()];
    x.copy_to(&mut values);
    (x.n_rows(), x.n_cols(), values)
}

/// Times a row that has no prediction.
pub fn time_fit<M>(
    race: &Race,
    fit: impl Fn() -> Result<M>,
    output: impl FnOnce(&M) -> Vec<f64>,
) -> Result<()> {
    race.time_any(fit, |_| Ok(()), |model, ()| output(model))
}
