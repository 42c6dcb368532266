//! The three scalers. They differ only in the centre and the scale that they learn for a column.

use ml_core::{
    Accepts, Context, Estimator, FeatureMatrix, Features, Model, Moments, Predictor, Result, Saved,
    Transformer, ensure, file, settings, simd,
};
use serde::{Deserialize, Serialize};

use super::columns::{counted, each_column, extents, quantiles};
use super::{DENSE, Feature, NamesOutputs, block_rows};

settings! {
    /// Gives each column a mean of 0 and a variance, divided by n, of 1.
    pub struct StandardScaler {
        /// Whether to subtract the mean.
        with_mean: bool = true,
        /// Whether to divide by the standard deviation.
        with_std: bool = true,
    }
}

settings! {
    /// Maps each column's smallest and largest training values to the ends of a range.
    pub struct MinMaxScaler {
        /// The ends of the range.
        feature_range: (f64, f64) = (0.0, 1.0),
    }
}

settings! {
    /// Gives each column a median of 0 and an interquartile range of 1, which outliers hardly move.
    pub struct RobustScaler {
        /// Whether to subtract the median.
        with_centering: bool = true,
        /// Whether to divide by the distance between the two quantiles.
        with_scaling: bool = true,
        /// The two quantiles, in percent.
        quantile_range: (f64, f64) = (25.0, 75.0),
    }
}

/// A fitted scaler. Missing values and categorical columns pass through; a constant column is
/// centred but not stretched.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ScalerModel {
    centres: Vec<f64>,
    scales: Vec<f64>,
    offsets: Vec<f64>,
}

macro_rules! scalers {
    ($($scaler:ident),*) => {$(
        impl $scaler {
            ml_core::fit_methods!(unsupervised);
        }

        impl Estimator for $scaler {
            type Target = ();
            type Model = ScalerModel;

            fn accepts(&self) -> Accepts {
                DENSE
            }

            fn check_settings(&self) -> Result<()> {
                self.check_range()
            }

            fn learn(&self, x: Features<'_>, _: &(), _: &Context) -> Result<ScalerModel> {
                self.measure(x)
            }
        }
    )*};
}

scalers!(StandardScaler, MinMaxScaler, RobustScaler);

impl StandardScaler {
    fn check_range(&self) -> Result<()> {
        Ok(())
    }

    fn measure(&self, x: Features<'_>) -> Result<ScalerModel> {
        let moments = Moments::of_columns(x);
        ScalerModel::new(x, (0.0, 1.0), |col| {
            let (mut mean, mut spread) = (moments[col].mean, moments[col].variance().sqrt());
            if !(1e-140..1e140).contains(&spread) {
                // The squares may have left the range of a double; in these units they cannot.
                let unit =
                    counted(x, col).fold(f64::MIN_POSITIVE, |top, cell| cell.0.abs().max(top));
                let mut small = Moments::default();
                counted(x, col).for_each(|(value, weight)| small.push(value / unit, weight));
                spread = small.variance().sqrt() * unit;
                mean = if mean.is_finite() { mean } else { small.mean * unit };
            }
            (if self.with_mean { mean } else { 0.0 }, if self.with_std { spread } else { 1.0 })
        })
    }
}

impl MinMaxScaler {
    fn check_range(&self) -> Result<()> {
        let (low, high) = self.feature_range;
        ensure!(
            low < high && (high - low).is_finite(),
            Setting,
            "feature_range must rise, got {low} to {high}"
        );
        Ok(())
    }

    fn measure(&self, x: Features<'_>) -> Result<ScalerModel> {
        let [lows, highs] = extents(x);
        ScalerModel::new(x, self.feature_range, |col| {
            let (low, high) = (lows[col], highs[col]);
            if low <= high { (low, high - low) } else { (0.0, 0.0) }
        })
    }
}

impl RobustScaler {
    fn check_range(&self) -> Result<()> {
        let (low, high) = self.quantile_range;
        let rises = 0.0 <= low && low < high && high <= 100.0;
        ensure!(rises, Setting, "quantile_range must rise within 0 to 100, got {low} to {high}");
        Ok(())
    }

    fn measure(&self, x: Features<'_>) -> Result<ScalerModel> {
        ScalerModel::new(x, (0.0, 1.0), |col| {
            let shares = [self.quantile_range.0 / 100.0, 0.5, self.quantile_range.1 / 100.0];
            let [low, median, high] = quantiles(x, col, shares).map(Option::unwrap_or_default);
            let centre = if self.with_centering { median } else { 0.0 };
            (centre, if self.with_scaling { high - low } else { 1.0 })
        })
    }
}

impl ScalerModel {
    /// Maps each column's centre to `low`, and one spread above it to `high`.
    fn new(
        x: Features<'_>,
        (low, high): (f64, f64),
        centre_and_spread: impl Fn(usize) -> (f64, f64) + Sync,
    ) -> Result<Self> {
        let mut is_categorical = vec![false; x.n_cols()];
        x.categorical().iter().for_each(|&col| is_categorical[col] = true);
        let measure = |col: usize| {
            if is_categorical[col] {
                return (0.0, (1.0, 0.0));
            }
            let (centre, spread) = centre_and_spread(col);
            (centre, (if spread == 0.0 { 1.0 } else { spread } / (high - low), low))
        };
        let (centres, (scales, offsets)) = each_column(x, measure).into_iter().unzip();
        let model = Self { centres, scales, offsets };
        for (col, (centre, &scale)) in model.centres.iter().zip(&model.scales).enumerate() {
            let fine = centre.is_finite() && scale.is_finite() && scale > 0.0;
            ensure!(fine, Numerical, "the spread of column {col} overflows; rescale it");
        }
        Ok(model)
    }

    /// What is subtracted from each column: its mean, minimum or median.
    pub fn centres(&self) -> &[f64] {
        &self.centres
    }

    /// What each column is then divided by.
    pub fn scales(&self) -> &[f64] {
        &self.scales
    }

    /// Scaled features in their original units.
    pub fn inverse_transform<'a>(&self, x: impl Into<Features<'a>>) -> Result<FeatureMatrix> {
        let x = x.into();
        let values = self.dense_outputs(x, self.n_outputs(), |block, out| {
            block.copy_to(out);
            self.map(out, |value, centre, scale, offset| (value - offset) * scale + centre);
        });
        Ok(values?
            .with_categorical(x.categorical().to_vec())
            .with_optional_weights(x.weights().map(<[f64]>::to_vec)))
    }

    /// Scales whole rows in place.
    pub fn scale(&self, rows: &mut [f64]) {
        self.map(rows, |value, centre, scale, offset| (value - centre) / scale + offset);
    }

    fn map(&self, rows: &mut [f64], map: impl Fn(f64, f64, f64, f64) -> f64) {
        simd::dispatch!(simd::level(), _ => {
            for row in rows.chunks_exact_mut(self.centres.len()) {
                let units = self.centres.iter().zip(&self.scales).zip(&self.offsets);
                for (value, ((&centre, &scale), &offset)) in row.iter_mut().zip(units) {
                    *value = map(*value, centre, scale, offset);
                }
            }
        });
    }
}

impl Model for ScalerModel {
    fn n_features(&self) -> usize {
        self.centres.len()
    }

    fn accepts(&self) -> Accepts {
        DENSE
    }
}

impl Predictor for ScalerModel {
    fn n_outputs(&self) -> usize {
        self.centres.len()
    }

    fn block_rows(&self, _: Features<'_>) -> usize {
        block_rows(self.n_outputs())
    }

    fn write_outputs(&self, x: Features<'_>, out: &mut [f64]) {
        x.copy_to(out);
        self.scale(out);
    }
}

impl Transformer for ScalerModel {
    fn categorical_outputs(&self, inputs: &[usize]) -> Vec<usize> {
        inputs.to_vec()
    }
}

impl NamesOutputs for ScalerModel {
    fn output_features(&self, inputs: &[Feature]) -> Vec<Feature> {
        let rescale = |col: usize| {
            let (input, scale) = (&inputs[col], self.scales[col]);
            let centre =
                input.centre + input.scale * (self.centres[col] - self.offsets[col] * scale);
            Feature { centre, scale: input.scale * scale, ..input.clone() }
        };
        (0..self.n_features()).map(rescale).collect()
    }
}

impl Saved for ScalerModel {
    const KIND: &'static str = "scaler";

    fn validate(&self) -> Result<()> {
        ensure!(!self.centres.is_empty(), ModelFile, "the scaler has no columns");
        ensure!(self.scales.iter().all(|&scale| scale > 0.0), ModelFile, "a scale is not above 0");
        file::check_len("scales", self.scales.len(), self.centres.len())?;
        file::check_len("offsets", self.offsets.len(), self.centres.len())
    }
}
