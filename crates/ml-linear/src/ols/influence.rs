//! What takes each row's place among the others: intervals, leverage and robust errors.
//!
//! All of it starts from whitened rows, the coordinates in which the training rows are orthonormal.

use std::ops::Range;

use ml_core::distributions::t_critical;
use ml_core::linalg::{Gram, dot, product};
use ml_core::{Context, Dense, Features, Predictor, Result, Target, check_weights, ensure};
use serde::Serialize;

use super::OlsRegressorModel;
use crate::report::defined;

/// A row with less than this between its leverage and 1 decides its own fitted value.
const ALONE: f64 = 1e-10;

/// A prediction with its intervals.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Interval {
    /// The predicted value.
    pub prediction: f64,
    /// The confidence interval: where the mean of all such rows lies.
    pub confidence: [f64; 2],
    /// The prediction interval: where one new such row falls.
    pub new_row: [f64; 2],
}

/// How one training row bears on the fit.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Influence {
    /// The target less the prediction.
    pub residual: f64,
    /// The row's share in its own prediction, from 0 to 1.
    pub leverage: f64,
    /// The residual in units of its standard error (internally studentised).
    pub standardised: Option<f64>,
    /// How far the coefficients move when the row is left out.
    pub cooks_distance: Option<f64>,
}

impl Influence {
    /// Whether the leverage is 1, as for the only row of a level.
    pub fn decides_itself(&self) -> bool {
        self.leverage >= 1.0 - ALONE
    }
}

impl OlsRegressorModel {
    /// Each row's prediction, with intervals at a `confidence` such as 0.95. Weights on `x` are the
    /// precisions of the new rows.
    pub fn intervals<'a>(
        &self,
        x: impl Into<Features<'a>>,
        confidence: f64,
    ) -> Result<Vec<Interval>> {
        let x = x.into();
        ml_core::settings::proper_share("confidence", confidence)?;
        x.weights().map_or(Ok(()), |weights| check_weights(weights, x.n_rows()))?;
        let df = self.df_residual();
        ensure!(df > 0, Data, "the fit has as many terms as rows, so it has no intervals");
        let reach = t_critical((1.0 - confidence) / 2.0, df as f64) * self.variance().sqrt();
        let interval = |(row, (prediction, spread)): (usize, (f64, f64))| {
            let ends = |spread: f64| [-reach, reach].map(|side| prediction + side * spread.sqrt());
            let (confidence, new_row) = (ends(spread), ends(spread + 1.0 / x.weight(row)));
            Interval { prediction, confidence, new_row }
        };
        Ok(self.outputs(x)?.into_iter().zip(self.spreads(x)?).enumerate().map(interval).collect())
    }

    /// The leverage and Cook's distance of each row that the model was fitted on.
    pub fn influence<'a>(&self, x: impl Into<Features<'a>>, y: &[f64]) -> Result<Vec<Influence>> {
        let x = x.into();
        let influence = |(row, (residual, spread)): (usize, (f64, f64))| {
            let (weight, leverage) = (x.weight(row), (x.weight(row) * spread).min(1.0));
            let standardised =
                defined(residual * (weight / self.variance() / (1.0 - leverage)).sqrt())
                    .filter(|_| leverage < 1.0 - ALONE);
            let odds = leverage / (1.0 - leverage) / self.rank() as f64;
            let cooks_distance = standardised.and_then(|size| defined(size * size * odds));
            Influence { residual, leverage, standardised, cooks_distance }
        };
        Ok(self
            .residuals(x, y)?
            .into_iter()
            .zip(self.spreads(x)?)
            .enumerate()
            .map(influence)
            .collect())
    }

    fn residuals(&self, x: Features<'_>, y: &[f64]) -> Result<Vec<f64>> {
        y.check(x.n_rows())?;
        x.weights().map_or(Ok(()), |weights| check_weights(weights, x.n_rows()))?;
        let (expected, got) = (self.n_rows, x.counted_rows().len());
        ensure!(got == expected, Shape, "expected the {expected} rows that were fitted, got {got}");
        Ok(self.outputs(x)?.iter().zip(y).map(|(prediction, y)| y - prediction).collect())
    }

    /// The variance of each row's prediction, in units of the error's.
    fn spreads(&self, x: Features<'_>) -> Result<Vec<f64>> {
        let mut spreads = vec![0.0; x.n_rows()];
        self.map_blocks(x, 1, &mut spreads, |block, out| {
            let rows = self.whitened(block);
            out.iter_mut()
                .zip(rows.chunks(self.rank().max(1)))
                .for_each(|(out, q)| *out = dot(q, q));
        })?;
        Ok(spreads)
    }

    /// The whitened rows of a block, each as long as the rank, before weighting.
    pub(super) fn whitened(&self, x: Features<'_>) -> Vec<f64> {
        let (n_rows, size) = (x.n_rows(), self.means.len());
        let mut terms = vec![0.0; n_rows * size];
        self.design.write(x, &self.means, &mut terms, size);
        let root = Dense::from_rows(&self.root, size, size);
        let rows = product(Dense::from_rows(&terms, n_rows, size), root);
        let mut out = Vec::with_capacity(n_rows * self.rank());
        for row in 0..n_rows {
            out.extend(self.design.intercept.then(|| self.weight.sqrt().recip()));
            out.extend(&rows[row * size..][..size]);
        }
        out
    }

    /// The HC3 covariance of the coefficients of the whitened rows (MacKinnon and White, 1985), and
    /// those coefficients.
    pub(super) fn robust_covariance(
        &self,
        x: Features<'_>,
        y: &[f64],
    ) -> Result<(Vec<f64>, Vec<f64>)> {
        let (rows, rank) = (self.influence(x, y)?, self.rank());
        if let Some(row) = rows.iter().position(Influence::decides_itself) {
            ml_core::bail!(
                Data,
                "HC3 errors are undefined, since row {row} decides its own fitted value (leverage 1); \
                 remove it or the term that singles it out"
            );
        }
        let fill = |span: Range<usize>, out: &mut [f64], stride: usize| {
            let whitened = self.whitened(x.rows(span.clone()));
            for ((row, q), out) in
                span.zip(whitened.chunks(rank.max(1))).zip(out.chunks_mut(stride))
            {
                let factor = x.weight(row) * rows[row].residual / (1.0 - rows[row].leverage);
                out.iter_mut().zip(q).for_each(|(out, q)| *out = factor * q);
            }
        };
        let gram =
            Gram { n_rows: x.n_rows(), width: rank.max(1), known: 0, fill: &fill, source: &[] };
        let mut effects = self.map.weights.to_vec();
        for (at, row) in self.root_rows().collect::<Vec<_>>().into_iter().enumerate().rev() {
            effects[at] = (effects[at] - dot(&row[at + 1..], &effects[at + 1..])) / row[at];
        }
        Ok((gram.compute(&Context::new())?, effects))
    }
}
