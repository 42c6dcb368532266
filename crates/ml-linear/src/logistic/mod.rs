//! Logistic regression, binary and multinomial.
//!
//! The objective is scikit-learn's: `c` times the summed log loss, plus `Σ coefficient² / 2` or
//! `Σ |coefficient|`. The solvers work on centred columns and scale their steps by the curvature, so
//! the columns' units do not slow them.

mod curvature;
mod loss;
mod model;
mod proximal;
mod quasi_newton;
mod sample;
mod softmax;
mod span;
mod wald;

use curvature::Shape;
use loss::Loss;
use ml_core::{
    Accepts, ClassWeight, Classes, Context, Estimator, Features, Precision, Result, settings,
};
pub use model::LogisticClassifierModel;
use serde::{Deserialize, Serialize};
use wald::Ending;
pub use wald::{OddsRatio, Separation, WaldTests};

use crate::ols::aliased_columns;
use crate::passes::{LinearMap, Operator, centres_and_squares, check_finite};

/// What keeps the coefficients of a [`LogisticClassifier`] small.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Penalty {
    /// Half the sum of their squares.
    #[default]
    L2,
    /// The sum of their sizes, which sets weak ones to exactly zero.
    L1,
    /// Nothing: maximum likelihood, with Wald tests and odds ratios.
    None,
}

settings! {
    /// Logistic regression. With more than two classes it is multinomial.
    pub struct LogisticClassifier {
        /// `l2`, `l1` or `none`. The intercept is never penalised.
        penalty: Penalty = Penalty::L2,
        /// The inverse strength of the penalty.
        c: f64 = 1.0,
        /// Whether to fit a constant term.
        fit_intercept: bool = true,
        /// How much each class counts.
        class_weight: ClassWeight = ClassWeight::None,
        /// The fit stops when the objective can fall by no more than about `tol²` of itself.
        tol: f64 = 1e-4,
        /// The most iterations.
        max_iter: usize = 1000,
    }
}

impl LogisticClassifier {
    ml_core::fit_methods!(classifier);
}

impl Estimator for LogisticClassifier {
    type Target = Classes;
    type Model = LogisticClassifierModel;

    fn accepts(&self) -> Accepts {
        crate::ACCEPTS
    }

    fn check_settings(&self) -> Result<()> {
        settings::positive("c", self.c)?;
        settings::not_negative("tol", self.tol)?;
        settings::at_least("max_iter", self.max_iter, 1)
    }

    fn learn(&self, x: Features<'_>, y: &Classes, context: &Context) -> Result<Self::Model> {
        let weights = self.class_weight.apply(y, x.weights())?;
        let x = x.with_optional_weights(weights.as_deref());
        let mut totals = y.totals(x.weights());
        let classes: Vec<u32> =
            (0..totals.len() as u32).filter(|&c| totals[c as usize] > 0.0).collect();
        totals.retain(|&total| total > 0.0);
        let mut model = LogisticClassifierModel {
            map: LinearMap::new(Vec::new(), vec![0.0; x.n_cols()], vec![0.0]),
            present: (0..y.n_classes() as u32).map(|class| classes.contains(&class)).collect(),
            converged: true,
            separation: None,
            separating: Vec::new(),
            inference: None,
        };
        if classes.len() == 1 {
            return Ok(model);
        }
        // Without a penalty to choose among equal solutions, the first class keeps a score of 0.
        let has_reference = classes.len() == 2 || self.penalty == Penalty::None;
        let width = classes.len() - usize::from(has_reference);
        let (centres, squares) = centres_and_squares(x, self.fit_intercept)?;
        let is_tested = self.penalty == Penalty::None && (x.n_cols() + 1) * width <= wald::MAX_SIZE;
        let mut fixed =
            if is_tested { aliased_columns(x, self.fit_intercept, context)? } else { Vec::new() };
        fixed.extend((!self.fit_intercept).then_some(x.n_cols()));
        let place = |code: &u32| classes.binary_search(code).unwrap_or(0) as u32;
        let loss = Loss {
            operator: Operator::new(x, centres),
            squares,
            targets: match classes.len() == y.n_classes() {
                true => y.codes().into(),
                false => y.codes().iter().map(place).collect(),
            },
            totals,
            width,
            l2: if self.penalty == Penalty::L2 { 1.0 / self.c } else { 0.0 },
            fixed,
        };
        let shape = if is_tested { Shape::Whole } else { Shape::of(&loss) };
        let is_wide = shape == Shape::Diagonal && span::suits(&loss);
        let found = if is_wide { span::solve(&loss, self, context)? } else { None };
        let mut coefficients = found.unwrap_or_else(|| loss.start());
        model.converged = match self.penalty {
            Penalty::L1 => proximal::minimise(&loss, &mut coefficients, self, context)?,
            _ => quasi_newton::minimise(&loss, &mut coefficients, self, shape, context)?,
        };
        if self.penalty == Penalty::None && loss.is_separated(loss.value(&coefficients)) {
            model.separation = Some(Separation::Complete);
        } else if is_tested && model.converged {
            match wald::finish(&loss, &mut coefficients, context)? {
                Ending::Maximum(inference) => model.inference = Some(inference),
                Ending::Drifting(columns) => {
                    (model.separation, model.separating) = (Some(Separation::Quasi), columns);
                }
            }
        }
        // Several scores of `f32` rows are taken in single precision, which needs them centred.
        model.map = if width > 1 && x.precision() == Precision::F32 && !x.is_sparse() {
            let offsets = coefficients.split_off(x.n_cols() * width);
            LinearMap::new(loss.operator.centre, coefficients, offsets)
        } else {
            loss.operator.uncentred(coefficients)
        };
        check_finite(model.map.weights.iter().chain(&model.map.offsets))?;
        Ok(model)
    }
}
