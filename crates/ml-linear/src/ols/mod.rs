//! Ordinary and weighted least squares, with inference. A fit keeps what its summary needs; whatever
//! takes another pass over the rows is computed only when asked for.

mod assumptions;
mod design;
mod eliminate;
mod extended;
mod influence;
mod normality;
mod solve;
mod summary;
mod verdicts;
mod wide;

pub use assumptions::{Diagnostics, Statistic, Vif};
use design::{Design, MAX_DEGREE, Term};
pub use influence::{Influence, Interval};
use ml_core::{
    Accepts, Context, Dense, Estimator, Features, Model, Moments, Predictor, Result, Saved,
    ValueModel, ensure, file, scratch, settings,
};
use serde::{Deserialize, Serialize};
pub(crate) use solve::aliased_columns;
pub use summary::{Coefficient, Eliminated, Summary};
pub use verdicts::Assumption;
use wide::Wide;

use crate::passes::{LinearMap, block_rows, check_finite, train_unscanned};

const ACCEPTS: Accepts = Accepts { categorical: true, ..crate::ACCEPTS };

settings! {
    /// Least squares with standard errors, tests and intervals. Weights are precisions: they change
    /// how much a row counts, but not the degrees of freedom.
    pub struct OlsRegressor {
        /// Whether to fit a constant term.
        fit_intercept: bool = true,
        /// The highest power of each numeric column, up to 30.
        degree: u32 = 1,
        /// Drop the term of highest p-value, again and again, while that is above this level.
        eliminate: Option<f64> = None,
    }
}

impl OlsRegressor {
    ml_core::fit_methods!(regressor);
}

impl Estimator for OlsRegressor {
    type Target = [f64];
    type Model = OlsRegressorModel;

    fn accepts(&self) -> Accepts {
        ACCEPTS
    }

    fn check_settings(&self) -> Result<()> {
        settings::between("degree", self.degree, 1, MAX_DEGREE)?;
        self.eliminate.map_or(Ok(()), |alpha| settings::proper_share("eliminate", alpha))
    }

    fn learn(&self, x: Features<'_>, y: &[f64], context: &Context) -> Result<OlsRegressorModel> {
        let design = Design::new(x, self.degree, self.fit_intercept)?;
        let full = OlsRegressorModel::fit(design, x, y, context)?;
        let Some(alpha) = self.eliminate else { return Ok(full) };
        let eliminated = eliminate::backward(&full, alpha, context)?;
        let OlsRegressorModel { mut design, aliased, .. } = full;
        design.terms.retain(|term| !eliminated.iter().any(|step| step.terms.contains(term)));
        let reduced = OlsRegressorModel::fit(design, x, y, context)?;
        Ok(OlsRegressorModel { aliased, eliminated, ..reduced })
    }

    fn train(&self, x: Features<'_>, y: &[f64], context: &Context) -> Result<OlsRegressorModel> {
        train_unscanned(self, x, y, context)
    }
}

/// A fitted [`OlsRegressor`]. A level that it has not seen counts as the reference level.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OlsRegressorModel {
    design: Design,
    /// From the terms of the design to the prediction.
    map: LinearMap<'static>,
    /// For plain powers, and so what people read.
    coefficients: Vec<f64>,
    intercept: f64,
    means: Vec<f64>,
    root: Vec<f64>,
    aliased: Vec<Term>,
    eliminated: Vec<eliminate::Step>,
    n_rows: usize,
    weight: f64,
    /// The sum of the logarithms of the weights, if there were weights.
    log_weights: Option<f64>,
    residual_squares: f64,
    total_squares: f64,
    centred_squares: f64,
}

impl OlsRegressorModel {
    fn fit(mut design: Design, x: Features<'_>, y: &[f64], context: &Context) -> Result<Self> {
        let all = design.terms.clone();
        let solution = loop {
            design.terms.clone_from(&all);
            let solution = solve::solve(&design, x, y, context)?;
            let mut aliased = solution.aliased.iter();
            design.terms.retain(|_| aliased.next() == Some(&false));
            if !design.uncentre_gaps() {
                break solution;
            }
        };
        let (mut intercept, mut plain) =
            (solution.offset, vec![Wide::default(); design.terms.len()]);
        for ((constant, multiples), &slope) in design.in_plain_powers().zip(&solution.slopes) {
            intercept = intercept + slope * constant;
            multiples
                .into_iter()
                .for_each(|(at, multiple)| plain[at] = plain[at] + slope * multiple);
        }
        let rounded = |values: &[Wide]| values.iter().map(|value| value.high).collect::<Vec<f64>>();
        let (slopes, coefficients) = (rounded(&solution.slopes), rounded(&plain));
        check_finite(coefficients.iter().chain(&solution.root).chain([&intercept.high]))?;
        let counted = |weights: &[f64]| weights.iter().filter(|&&weight| weight > 0.0).count();
        let logs = |weights: &[f64]| weights.iter().filter(|&&w| w > 0.0).map(|w| w.ln()).sum();
        Ok(Self {
            map: LinearMap::new(Vec::new(), slopes, vec![solution.offset.high]),
            coefficients,
            intercept: intercept.high,
            means: solution.means,
            root: solution.root,
            aliased: all.into_iter().zip(solution.aliased).filter(|t| t.1).map(|t| t.0).collect(),
            eliminated: Vec::new(),
            n_rows: x.weights().map_or(x.n_rows(), counted),
            weight: solution.weight,
            log_weights: x.weights().map(logs),
            residual_squares: solution.residual_squares,
            total_squares: solution.total_squares,
            centred_squares: match design.intercept {
                true => solution.total_squares,
                false => Moments::of(y, x.weights()).squares,
            },
            design,
        })
    }

    /// The constant term; 0 if none was fitted.
    pub fn intercept(&self) -> f64 {
        self.intercept
    }

    /// The coefficient of each term, in the order of the columns and then of their powers or levels.
    /// A term that is aliased or was eliminated has 0, and a reference level has none.
    pub fn coefficients(&self) -> Vec<f64> {
        let dropped =
            self.aliased.iter().chain(self.eliminated.iter().flat_map(|step| &step.terms));
        let mut all: Vec<(&Term, &f64)> =
            self.design.terms.iter().zip(&self.coefficients).collect();
        all.extend(dropped.map(|term| (term, &0.0)));
        all.sort_by_key(|&(term, _)| (term.column(), term));
        all.into_iter().map(|(_, &coefficient)| coefficient).collect()
    }

    /// The number of coefficients that were estimated, the intercept included.
    pub fn rank(&self) -> usize {
        self.means.len() + usize::from(self.design.intercept)
    }

    /// The rows that count, less the rank.
    pub fn df_residual(&self) -> usize {
        self.n_rows.saturating_sub(self.rank())
    }

    /// The variance of the error of a row of weight 1; NaN without degrees of freedom.
    fn variance(&self) -> f64 {
        match self.df_residual() {
            0 => f64::NAN,
            df => self.residual_squares / df as f64,
        }
    }

    fn root_rows(&self) -> impl Iterator<Item = &[f64]> {
        self.root.chunks_exact(self.means.len().max(1))
    }
}

impl Model for OlsRegressorModel {
    fn n_features(&self) -> usize {
        self.design.centres.len()
    }

    fn accepts(&self) -> Accepts {
        ACCEPTS
    }
}

impl Predictor for OlsRegressorModel {
    fn block_rows(&self, x: Features<'_>) -> usize {
        if self.design.is_plain() { self.map.block_rows(x) } else { block_rows(x) }
    }

    fn shows_bad_values(&self) -> bool {
        self.design.is_plain()
    }

    fn write_outputs(&self, x: Features<'_>, out: &mut [f64]) {
        if self.design.is_plain() {
            return self.map.write(x, out);
        }
        let width = self.means.len();
        let mut terms = scratch::zeros(x.n_rows() * width);
        self.design.write(x, &scratch::zeros(width), &mut terms, width);
        self.map.write(Dense::from_rows(&terms, x.n_rows(), width).into(), out);
    }
}

impl ValueModel for OlsRegressorModel {}

impl Saved for OlsRegressorModel {
    const KIND: &'static str = "ols-regressor";

    fn validate(&self) -> Result<()> {
        let size = self.means.len();
        self.map.validate()?;
        self.design.validate(size)?;
        ensure!(self.eliminated.iter().all(|s| !s.terms.is_empty()), ModelFile, "a step is empty");
        file::check_len("offsets", self.map.offsets.len(), 1)?;
        file::check_len("weights", self.map.weights.len(), size)?;
        file::check_len("coefficients", self.coefficients.len(), size)?;
        file::check_len("root", self.root.len(), size * size)
    }
}
