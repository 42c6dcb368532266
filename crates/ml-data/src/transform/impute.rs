//! Filling in missing values.

use ml_core::{
    Accepts, Context, Estimator, Features, Model, Moments, Predictor, Result, Saved, Transformer,
    ensure, math, settings, simd,
};
use serde::{Deserialize, Serialize};

use super::columns::{Tally, each_column, quantiles, sorted, tallies};
use super::{DENSE, Feature, NamesOutputs, block_rows};

/// What takes the place of a missing number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Strategy {
    /// The column's mean.
    Mean,
    /// The column's median.
    Median,
    /// The column's commonest value; of equals, the smallest.
    MostFrequent,
    /// The imputer's `fill_value`.
    Constant,
}

settings! {
    /// Fills each missing value with one value a column. A categorical column gets its commonest
    /// category, whatever the strategy.
    pub struct Imputer {
        /// What takes the place of a missing number.
        strategy: Strategy = Strategy::Mean,
        /// The constant, which also fills a column that has no values at all.
        fill_value: f64 = 0.0,
    }
}

/// A fitted [`Imputer`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ImputerModel {
    fills: Vec<f64>,
}

impl Imputer {
    ml_core::fit_methods!(unsupervised);
}

impl Estimator for Imputer {
    type Target = ();
    type Model = ImputerModel;

    fn accepts(&self) -> Accepts {
        DENSE
    }

    fn check_settings(&self) -> Result<()> {
        ensure!(
            self.fill_value.is_finite(),
            Setting,
            "fill_value must be finite, got {}",
            self.fill_value
        );
        Ok(())
    }

    fn learn(&self, x: Features<'_>, _: &(), _: &Context) -> Result<ImputerModel> {
        let moments =
            if self.strategy == Strategy::Mean { Moments::of_columns(x) } else { Vec::new() };
        let tallies = tallies(x);
        let fills = each_column(x, |col| match (&tallies[col], self.strategy) {
            (Some(Tally { codes, .. }), _) => Some(math::argmax(codes) as f64),
            (_, Strategy::Mean) => (moments[col].weight > 0.0).then_some(moments[col].mean),
            (_, Strategy::Median) => quantiles(x, col, [0.5])[0],
            (_, Strategy::MostFrequent) => commonest(&sorted(x, col)),
            (_, Strategy::Constant) => None,
        });
        ImputerModel::new(fills.into_iter().map(|fill| fill.unwrap_or(self.fill_value)).collect())
    }
}

fn commonest(sorted: &[(f64, f64)]) -> Option<f64> {
    let total = |run: &[(f64, f64)]| (run[0].0, run.iter().map(|cell| cell.1).sum::<f64>());
    let totals = sorted.chunk_by(|a, b| a.0 == b.0).map(total);
    totals.reduce(|best, next| if next.1 > best.1 { next } else { best }).map(|best| best.0)
}

impl ImputerModel {
    /// An imputer that fills each column with the value given.
    pub fn new(fills: Vec<f64>) -> Result<Self> {
        ensure!(!fills.is_empty(), Shape, "expected at least 1 column to fill, got 0");
        ensure!(
            fills.iter().all(|fill| fill.is_finite()),
            Numerical,
            "a fill value overflows; rescale its column"
        );
        Ok(Self { fills })
    }

    /// The value that fills each column.
    pub fn fills(&self) -> &[f64] {
        &self.fills
    }

    /// Fills whole rows in place.
    pub fn fill(&self, rows: &mut [f64]) {
        simd::dispatch!(simd::level(), _ => {
            for row in rows.chunks_exact_mut(self.fills.len()) {
                for (value, &fill) in row.iter_mut().zip(&self.fills) {
                    *value = if value.is_nan() { fill } else { *value };
                }
            }
        });
    }
}

impl Model for ImputerModel {
    fn n_features(&self) -> usize {
        self.fills.len()
    }

    fn accepts(&self) -> Accepts {
        DENSE
    }
}

impl Predictor for ImputerModel {
    fn n_outputs(&self) -> usize {
        self.fills.len()
    }

    fn block_rows(&self, _: Features<'_>) -> usize {
        block_rows(self.n_outputs())
    }

    fn write_outputs(&self, x: Features<'_>, out: &mut [f64]) {
        x.copy_to(out);
        self.fill(out);
    }
}

impl Transformer for ImputerModel {
    fn categorical_outputs(&self, inputs: &[usize]) -> Vec<usize> {
        inputs.to_vec()
    }
}

impl NamesOutputs for ImputerModel {
    fn output_features(&self, inputs: &[Feature]) -> Vec<Feature> {
        inputs[..self.fills.len()].to_vec()
    }
}

impl Saved for ImputerModel {
    const KIND: &'static str = "imputer";

    fn validate(&self) -> Result<()> {
        ensure!(!self.fills.is_empty(), ModelFile, "the imputer has no columns");
        Ok(())
    }
}
