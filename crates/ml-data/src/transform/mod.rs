//! Estimators that turn features into other features.

mod encode;
mod impute;
mod polynomial;
mod scale;

pub use encode::{OneHotEncoder, OneHotEncoderModel, OrdinalEncoder, OrdinalEncoderModel};
pub use impute::{Imputer, ImputerModel, Strategy};
use ml_core::{Accepts, Features};
pub use polynomial::{PolynomialFeatures, PolynomialFeaturesModel};
pub use scale::{MinMaxScaler, RobustScaler, ScalerModel, StandardScaler};

const DENSE: Accepts = Accepts { sparse: false, ..Accepts::ALL };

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

/// The values of a column that are present and have weight, with their weights.
fn counted(x: Features<'_>, col: usize) -> impl Iterator<Item = (f64, f64)> {
    let cells = (0..x.n_rows()).map(move |row| (x.get(row, col), x.weight(row)));
    cells.filter(|&(value, weight)| weight > 0.0 && !value.is_nan())
}

/// [`counted`], by rising value.
fn sorted(x: Features<'_>, col: usize) -> Vec<(f64, f64)> {
    let mut cells: Vec<_> = counted(x, col).collect();
    cells.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    cells
}

/// The total weight of each code of a categorical column.
fn code_totals(x: Features<'_>, col: usize) -> Vec<f64> {
    let mut totals = Vec::new();
    for (code, weight) in counted(x, col) {
        totals.resize(totals.len().max(code as usize + 1), 0.0);
        totals[code as usize] += weight;
    }
    totals
}

/// For each column, whether it is marked as categorical.
fn categorical_mask(x: Features<'_>) -> Vec<bool> {
    let mut mask = vec![false; x.n_cols()];
    x.categorical().iter().for_each(|&col| mask[col] = true);
    mask
}
