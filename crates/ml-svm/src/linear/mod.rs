//! Linear machines, which never form a kernel matrix. They minimise `½|w|² + Σ cost * loss`, with an
//! intercept that is not penalised.

mod classifier;
mod descent;
mod design;
mod loss;
mod newton;
mod regressor;

pub use classifier::{HingeLoss, LinearSvmClassifier, LinearSvmClassifierModel};
use ml_core::linalg::dot;
use ml_core::tile::Affine;
use ml_core::{Accepts, Context, Result, ensure, settings};
pub use regressor::{LinearSvmRegressor, LinearSvmRegressorModel, TubeLoss};
use serde::{Deserialize, Serialize};

use self::design::Design;
use self::loss::Loss;

const ACCEPTS: Accepts = Accepts { sparse: true, weights: true, ..Accepts::PLAIN };

/// One machine to fit.
struct Problem<'a> {
    design: &'a Design<'a>,
    targets: &'a [f64],
    loss: Loss,
    /// The size of a typical target.
    scale: f64,
    /// How far above its least the objective may be, as a share of it.
    tol: f64,
    max_iter: usize,
    seed: u64,
    context: &'a Context,
}

/// The weights on the centred columns, with the intercept last.
struct Plane {
    weights: Vec<f64>,
    converged: bool,
}

impl Problem<'_> {
    fn solve(mut self) -> Result<Plane> {
        // A smooth objective's excess goes as the square of the error in the weights.
        self.tol *= if self.loss.squared { 0.01 } else { 1.0 };
        if self.design.suits_descent() { descent::solve(&self) } else { newton::solve(&self) }
    }

    /// The objective, and the rows' part of the duality gap with the multipliers `shares`.
    fn objective_and_gap(&self, weights: &[f64], margins: &[f64], shares: &[f64]) -> (f64, f64) {
        let [loss, gap] = self.design.sum_rows(|row| {
            let (target, cost) = (self.targets[row], self.design.costs[row]);
            let residual = target - margins[row];
            [self.loss.of(target, residual), self.loss.gap(target, residual, shares[row])]
                .map(|v| cost * v)
        });
        let slopes = &weights[..weights.len() - 1];
        (dot(slopes, slopes) / 2.0 + loss, gap)
    }
}

fn check_settings(c: f64, tol: f64, max_iter: usize) -> Result<()> {
    settings::positive("c", c)?;
    settings::not_negative("tol", tol)?;
    settings::at_least("max_iter", max_iter, 1)
}

/// Fitted linear machines.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Planes {
    n_features: usize,
    converged: bool,
    scores: Affine,
}

impl Planes {
    fn new(design: &Design<'_>, planes: &[Plane]) -> Result<Self> {
        let n_features = design.n_cols();
        let mut weights = Vec::with_capacity(n_features * planes.len());
        (0..n_features)
            .for_each(|col| weights.extend(planes.iter().map(|plane| plane.weights[col])));
        let intercept = |plane: &Plane| {
            plane.weights[n_features] - dot(&plane.weights[..design.centre.len()], &design.centre)
        };
        let intercepts: Vec<f64> = planes.iter().map(intercept).collect();
        let finite = weights.iter().chain(&intercepts).all(|value| value.is_finite());
        ensure!(finite, Numerical, "the weights overflow; rescale the data or lower c");
        let converged = planes.iter().all(|plane| plane.converged);
        Ok(Self { n_features, converged, scores: Affine::new(weights, intercepts) })
    }

    fn coefficients(&self, machine: usize) -> impl Iterator<Item = f64> {
        (0..self.n_features).map(move |col| self.scores.weights_of(col)[machine])
    }
}

/// Implements `Model` and the block size of `Predictor` for a model with `planes`.
macro_rules! on_planes {
    ($model:ty { $($predictor:tt)* }) => {
        impl ml_core::Model for $model {
            fn n_features(&self) -> usize {
                self.planes.n_features
            }

            fn accepts(&self) -> Accepts {
                ACCEPTS
            }

            fn converged(&self) -> bool {
                self.planes.converged
            }
        }

        impl ml_core::Predictor for $model {
            fn block_rows(&self, x: Features<'_>) -> usize {
                match self.planes.scores.intercepts() {
                    [_] => ml_core::tile::streamed_rows(x),
                    _ => ((1 << 15) * x.n_rows() / (x.n_stored() + 1)).clamp(48, 2048),
                }
            }

            $($predictor)*
        }
    };
}
use on_planes;
