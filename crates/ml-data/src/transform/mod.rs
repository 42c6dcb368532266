//! Estimators that turn features into other features.

mod columns;
mod encode;
mod impute;
mod polynomial;
mod scale;

pub use encode::{OneHotEncoder, OneHotEncoderModel, OrdinalEncoder, OrdinalEncoderModel};
pub use impute::{Imputer, ImputerModel, Strategy};
use ml_core::Accepts;
pub use polynomial::{PolynomialFeatures, PolynomialFeaturesModel};
pub use scale::{MinMaxScaler, RobustScaler, ScalerModel, StandardScaler};

const DENSE: Accepts = Accepts { sparse: false, ..Accepts::ALL };

/// How many rows of `width` outputs stay in the cache through several passes.
fn block_rows(width: usize) -> usize {
    ((1 << 14) / width.max(1)).max(1)
}

/// What one column of a matrix stands for.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Feature {
    /// Its name, as `age`, `city=Lyon` or `age^2`.
    pub name: String,
    /// The place of the original column that it comes from; for a product, of the first.
    pub column: usize,
    /// The name of each code, if it is categorical.
    pub levels: Vec<String>,
    /// The value in the original units is `centre + scale * value`.
    pub centre: f64,
    /// See [`centre`](Self::centre).
    pub scale: f64,
}

impl Feature {
    /// The name of the level in which rare categories are pooled.
    pub const OTHER: &'static str = "(other)";

    /// A column of numbers in their own units.
    pub fn new(name: impl Into<String>, column: usize) -> Self {
        Self { name: name.into(), column, levels: Vec::new(), centre: 0.0, scale: 1.0 }
    }
}

/// A fitted transformer that can say what its outputs stand for.
pub trait NamesOutputs {
    /// One feature for each output, given one for each input.
    ///
    /// # Panics
    /// If there are fewer inputs than it was fitted on.
    fn output_features(&self, inputs: &[Feature]) -> Vec<Feature>;
}
