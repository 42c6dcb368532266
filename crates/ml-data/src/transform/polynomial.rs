//! Powers and products of columns.

use ml_core::{
    Accepts, Context, Estimator, Features, Model, Predictor, Result, Saved, Transformer, ensure,
    settings,
};
use serde::{Deserialize, Serialize};

use super::columns::extents;
use super::{Feature, NamesOutputs, block_rows};

const MAX_DEGREE: usize = 64;
const MAX_TERMS: usize = 1_000_000;
const ACCEPTS: Accepts = Accepts { missing: true, weights: true, ..Accepts::PLAIN };

settings! {
    /// All the products of columns up to a degree: `1, a, b, a^2, a b, b^2`.
    pub struct PolynomialFeatures {
        /// The most factors in a product.
        degree: usize = 2,
        /// Whether to leave out products that hold a column twice.
        interaction_only: bool = false,
        /// Whether to start with a column of ones.
        include_bias: bool = true,
    }
}

/// Fitted [`PolynomialFeatures`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PolynomialFeaturesModel {
    n_features: usize,
    include_bias: bool,
    /// The terms after the columns themselves: each is an earlier term times a column.
    products: Vec<(usize, usize)>,
}

impl PolynomialFeatures {
    ml_core::fit_methods!(unsupervised);
}

impl Estimator for PolynomialFeatures {
    type Target = ();
    type Model = PolynomialFeaturesModel;

    fn accepts(&self) -> Accepts {
        ACCEPTS
    }

    fn check_settings(&self) -> Result<()> {
        settings::between("degree", self.degree, 1, MAX_DEGREE)
    }

    fn learn(&self, x: Features<'_>, _: &(), _: &Context) -> Result<PolynomialFeaturesModel> {
        let (n_features, degree) = (x.n_cols(), self.degree);
        let mut products: Vec<(usize, usize)> = Vec::new();
        let mut below = 0..n_features;
        for _ in 1..degree {
            for term in below.clone() {
                let last = term.checked_sub(n_features).map_or(term, |product| products[product].1);
                products.extend(
                    (last + usize::from(self.interaction_only)..n_features).map(|col| (term, col)),
                );
                ensure!(
                    products.len() <= MAX_TERMS,
                    Limit,
                    "{n_features} columns to degree {degree} make more than the limit of {MAX_TERMS} terms; lower the degree"
                );
            }
            below = below.end..n_features + products.len();
        }
        let model =
            PolynomialFeaturesModel { n_features, include_bias: self.include_bias, products };
        let [lows, highs] = extents(x.with_optional_weights(None));
        let largest = lows.iter().map(|low| -low).chain(highs).fold(0.0, f64::max);
        let fits = self.interaction_only || largest.powi(degree as i32).is_finite();
        ensure!(
            fits,
            Numerical,
            "{largest:e} to the power {degree} overflows; scale the columns first"
        );
        Ok(model)
    }
}

impl Model for PolynomialFeaturesModel {
    fn n_features(&self) -> usize {
        self.n_features
    }

    fn accepts(&self) -> Accepts {
        ACCEPTS
    }
}

impl Predictor for PolynomialFeaturesModel {
    fn n_outputs(&self) -> usize {
        usize::from(self.include_bias) + self.n_features + self.products.len()
    }

    fn block_rows(&self, _: Features<'_>) -> usize {
        block_rows(self.n_outputs())
    }

    fn write_outputs(&self, x: Features<'_>, out: &mut [f64]) {
        for (row, out) in out.chunks_exact_mut(self.n_outputs()).enumerate() {
            let (bias, terms) = out.split_at_mut(self.include_bias.into());
            bias.fill(1.0);
            x.for_each_in_row(row, |col, value| terms[col] = value);
            for (at, &(term, col)) in (self.n_features..).zip(&self.products) {
                terms[at] = terms[term] * terms[col];
            }
        }
    }
}

impl Transformer for PolynomialFeaturesModel {}

impl NamesOutputs for PolynomialFeaturesModel {
    fn output_features(&self, inputs: &[Feature]) -> Vec<Feature> {
        let mut terms: Vec<Vec<usize>> = (0..self.n_features).map(|col| vec![col]).collect();
        for &(term, col) in &self.products {
            terms.push([&terms[term][..], &[col]].concat());
        }
        let power = |run: &[usize]| match run.len() {
            1 => inputs[run[0]].name.clone(),
            power => format!("{}^{power}", inputs[run[0]].name),
        };
        let describe = |factors: &Vec<usize>| {
            let powers: Vec<String> = factors.chunk_by(|a, b| a == b).map(power).collect();
            Feature::new(powers.join(" "), inputs[factors[0]].column)
        };
        let bias = self.include_bias.then(|| Feature::new("1", inputs[0].column));
        let columns = inputs[..self.n_features].iter().cloned();
        bias.into_iter()
            .chain(columns)
            .chain(terms[self.n_features..].iter().map(describe))
            .collect()
    }
}

impl Saved for PolynomialFeaturesModel {
    const KIND: &'static str = "polynomial-features";

    fn validate(&self) -> Result<()> {
        let n = self.n_features;
        ensure!((1..=MAX_TERMS).contains(&n), ModelFile, "it has {n} columns");
        let sound = (n..).zip(&self.products).all(|(at, &(term, col))| term < at && col < n);
        ensure!(sound, ModelFile, "a product names a term that does not come before it");
        Ok(())
    }
}
