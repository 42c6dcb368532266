//! Principal components and the singular value decomposition.
//!
//! The sign of a component is fixed: its largest loading is positive.

mod lanczos;
mod model;
mod routes;

use ml_core::linalg::{dot, svd};
use ml_core::{Accepts, Context, DMatrix, Estimator, Features, Moments, Result, ensure, settings};
pub use model::DecompositionModel;
use routes::Request;

use crate::passes::{total_weight, train_unscanned};

settings! {
    /// Principal component analysis. Sparse input is centred without being made dense.
    pub struct Pca {
        /// How many components to keep. By default, as many as the shorter side of the matrix.
        n_components: Option<usize> = None,
        /// Keep only the fewest components that explain this share of the variance.
        variance: Option<f64> = None,
        /// Whether to scale each score to unit variance.
        whiten: bool = false,
        /// Starts the iterative solver of large problems. The result barely depends on it.
        seed: u64 = 0,
    }
}

settings! {
    /// The leading singular vectors of a matrix that is not centred; on text, latent semantic analysis.
    pub struct TruncatedSvd {
        /// How many components to keep.
        n_components: usize = 2,
        /// Starts the iterative solver of large problems. The result barely depends on it.
        seed: u64 = 0,
    }
}

impl Pca {
    ml_core::fit_methods!(unsupervised);
}

impl TruncatedSvd {
    ml_core::fit_methods!(unsupervised);
}

fn check_count(count: usize, most: usize) -> Result<()> {
    ensure!(
        count <= most,
        Setting,
        "n_components must be at most {most}, the shorter side of the matrix, got {count}"
    );
    Ok(())
}

impl Estimator for Pca {
    type Target = ();
    type Model = DecompositionModel;

    fn accepts(&self) -> Accepts {
        crate::ACCEPTS
    }

    fn check_settings(&self) -> Result<()> {
        settings::at_least("n_components", self.n_components.unwrap_or(1), 1)?;
        settings::share("variance", self.variance.unwrap_or(1.0))
    }

    fn reseed(&mut self, seed: u64) {
        self.seed = seed;
    }

    fn learn(&self, x: Features<'_>, _: &(), context: &Context) -> Result<DecompositionModel> {
        let counted = || x.weights().unwrap_or_default().iter().filter(|&&weight| weight > 0.0);
        let n_rows = x.weights().map_or(x.n_rows(), |_| counted().count());
        ensure!(n_rows > 1, Shape, "expected at least 2 rows to find variance in, got 1");
        let count = self.n_components.unwrap_or(n_rows.min(x.n_cols()));
        check_count(count, n_rows.min(x.n_cols()))?;
        let found = Request { x, count, centred: true, seed: self.seed, context }.solve()?;
        // Weights count as copies; if some are below 1, the smallest counts as one.
        let divisor = total_weight(x) - counted().fold(1.0, |unit, weight| weight.min(unit));
        let total = found.squares.iter().sum::<f64>() / divisor;
        let mut variances: Vec<f64> =
            found.leading.values.iter().map(|s| s * s / divisor).collect();
        if let Some(share) = self.variance {
            let mut explained = 0.0;
            let short = variances.iter().take_while(|&variance| {
                explained += variance;
                explained < share * total * (1.0 - 1e-12)
            });
            variances.truncate(short.count() + 1);
        }
        Ok(DecompositionModel::new(found, x, variances, total, self.whiten))
    }

    fn train(&self, x: Features<'_>, _: &(), context: &Context) -> Result<DecompositionModel> {
        train_unscanned(self, x, &(), context)
    }
}

impl Estimator for TruncatedSvd {
    type Target = ();
    type Model = DecompositionModel;

    fn accepts(&self) -> Accepts {
        crate::ACCEPTS
    }

    fn check_settings(&self) -> Result<()> {
        settings::at_least("n_components", self.n_components, 1)
    }

    fn reseed(&mut self, seed: u64) {
        self.seed = seed;
    }

    fn learn(&self, x: Features<'_>, _: &(), context: &Context) -> Result<DecompositionModel> {
        let (count, seed) = (self.n_components, self.seed);
        check_count(count, x.n_rows().min(x.n_cols()))?;
        let found = Request { x, count, centred: false, seed, context }.solve()?;
        let (columns, weight) = (Moments::of_columns(x), total_weight(x));
        let means: Vec<f64> = columns.iter().map(|column| column.mean).collect();
        let variance = |(value, vector): (&f64, &[f64])| {
            (value * value / weight - dot(vector, &means).powi(2)).max(0.0)
        };
        let vectors = found.leading.vectors.chunks(means.len());
        let variances = found.leading.values.iter().zip(vectors).map(variance).collect();
        let total = columns.iter().map(Moments::variance).sum();
        Ok(DecompositionModel::new(found, x, variances, total, false))
    }
}

/// The whole decomposition `u * diag(singular_values) * v_t` of a dense matrix, in its thin form.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Svd {
    /// The left singular vectors, one a column.
    pub u: DMatrix<f64>,
    /// As many as the shorter side of the matrix, largest first.
    pub singular_values: Vec<f64>,
    /// The right singular vectors, one a row.
    pub v_t: DMatrix<f64>,
}

impl Svd {
    /// Decomposes `x`. For sparse input, use [`TruncatedSvd`].
    pub fn new<'a>(x: impl Into<Features<'a>>) -> Result<Self> {
        let x = x.into();
        x.check_for_training(Accepts::PLAIN)?;
        let (n_rows, n_cols) = (x.n_rows(), x.n_cols());
        let mut values = vec![0.0; n_rows * n_cols];
        x.copy_to(&mut values);
        let (mut right, mut left) = svd(&values, n_rows, n_cols, true)?;
        for (right, left) in right.vectors.chunks_mut(n_cols).zip(left.chunks_mut(n_rows)) {
            let sign = sign(right);
            right.iter_mut().chain(left).for_each(|cell| *cell *= sign);
        }
        Ok(Self {
            u: DMatrix::from_vec(n_rows, right.values.len(), left),
            v_t: DMatrix::from_row_slice(right.values.len(), n_cols, &right.vectors),
            singular_values: right.values,
        })
    }
}

/// The sign of the largest loading. Of those that tie but for rounding, the first counts.
fn sign(vector: &[f64]) -> f64 {
    let top = vector.iter().fold(0.0, |top, loading| loading.abs().max(top));
    vector.iter().find(|loading| loading.abs() >= top * (1.0 - 1e-6)).map_or(1.0, |l| l.signum())
}
