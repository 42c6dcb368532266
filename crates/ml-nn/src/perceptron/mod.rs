//! The perceptron (Rosenblatt, 1958): a step on a weighted sum, corrected after each mistake.
//!
//! With more than two classes there is a sum for each, and a mistake moves the true class towards the
//! row and its strongest rival away. The weights are averaged over time (Freund and Schapire, 1999).

mod rule;

use ml_core::linalg::transposed;
use ml_core::tile::Affine;
use ml_core::{
    Accepts, ClassModel, ClassWeight, Classes, Context, DMatrix, Estimator, FeatureMatrix,
    Features, Model, Predictor, Result, Saved, ensure, math,
};
use serde::{Deserialize, Serialize};

use self::rule::Rule;
use crate::classes::Unseen;
use crate::rows::{ACCEPTS, by_rows};
use crate::training::{Course, Examples};
use crate::{History, Schedule};

/// The rows between looks at the context. The weights change after each of them.
const RUN: usize = 1024;
const MAX_WEIGHTS: usize = 100_000_000;

ml_core::settings! {
    /// The perceptron, which finds a plane between the classes if there is one.
    pub struct PerceptronClassifier {
        /// Whether to use the mean of the weights over time, unless the last separate the classes.
        average: bool = true,
        /// The size of a correction. It scales the weights, and changes no prediction.
        learning_rate: f64 = 1.0,
        /// The most passes over the rows.
        epochs: usize = 1000,
        /// Whether to hold rows out, watch their mistakes and restore the best weights.
        early_stopping: bool = false,
        /// The share of the rows that early stopping holds out.
        validation_fraction: f64 = 0.1,
        /// Training stops after this many epochs without progress, or one without mistakes. Few rows
        /// get more epochs: those of 1,000 rows.
        n_iter_no_change: usize = 5,
        /// The least fall in the share of mistakes that counts as progress.
        tol: f64 = 1e-3,
        /// `none`, `balanced` or a weight for each label.
        class_weight: ClassWeight = ClassWeight::None,
        /// The seed of the order of the rows.
        seed: u64 = 0,
    }
}

impl PerceptronClassifier {
    ml_core::fit_methods!(classifier);

    fn course(&self, n_rows: usize) -> Course {
        Course {
            epochs: self.epochs,
            learning_rate: self.learning_rate,
            schedule: Schedule::Constant,
            early_stopping: Some(self.early_stopping),
            validation_fraction: self.validation_fraction,
            n_iter_no_change: Some(
                self.n_iter_no_change.saturating_mul((1000 / n_rows).clamp(1, 20)),
            ),
            tol: self.tol,
            seed: self.seed,
        }
    }
}

impl Estimator for PerceptronClassifier {
    type Target = Classes;
    type Model = PerceptronClassifierModel;

    fn accepts(&self) -> Accepts {
        ACCEPTS
    }

    fn check_settings(&self) -> Result<()> {
        self.course(1).check()
    }

    fn gives_probabilities(&self) -> bool {
        false
    }

    fn reseed(&mut self, seed: u64) {
        self.seed = seed;
    }

    fn learn(&self, x: Features<'_>, y: &Classes, context: &Context) -> Result<Self::Model> {
        let (n_classes, width) = (y.n_classes(), x.n_cols() + 1);
        ensure!(
            n_classes.saturating_mul(width) <= MAX_WEIGHTS,
            Limit,
            "{n_classes} classes of {} columns are past the limit of {MAX_WEIGHTS} weights",
            x.n_cols()
        );
        let (weights, copy) = (self.class_weight.apply(y, x.weights())?, by_rows(x));
        let x = copy.as_ref().map_or(x, FeatureMatrix::view);
        let examples = Examples::new(x.n_rows(), Some(y.codes()), weights.as_deref());
        let mut rule = Rule::new(x, y, &examples, self.average);
        let mut history = History::default();
        self.course(examples.rows.len()).run(&mut rule, (&examples, RUN), &mut history, context)?;

        let unseen = Unseen::all(n_classes).after(y, weights.as_deref());
        let mut planes = rule.result();
        ensure!(math::all_finite(&planes), Numerical, "the weights overflow; scale the features");
        if n_classes == 2 {
            (0..width).for_each(|col| planes[col] = -planes[width + col]);
        }
        let mut weights = transposed(&planes, n_classes, width);
        let intercepts = weights.split_off(x.n_cols() * n_classes);
        let scores = Affine::new(weights, intercepts);
        Ok(PerceptronClassifierModel { n_features: x.n_cols(), scores, unseen, history })
    }
}

/// A fitted [`PerceptronClassifier`]. Its outputs are a score for each class, not probabilities.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PerceptronClassifierModel {
    n_features: usize,
    scores: Affine,
    #[serde(default)]
    unseen: Unseen,
    history: History,
}

impl PerceptronClassifierModel {
    /// The share of mistakes, epoch by epoch. It ends at 0 if the classes were separated.
    pub fn history(&self) -> &History {
        &self.history
    }

    /// A row for each class. Of two classes, the first's is minus the second's.
    pub fn coefficients(&self) -> DMatrix<f64> {
        DMatrix::from_fn(self.n_outputs(), self.n_features, |class, col| {
            self.scores.weights_of(col)[class]
        })
    }

    /// The intercept of each class.
    pub fn intercepts(&self) -> &[f64] {
        self.scores.intercepts()
    }
}

impl Model for PerceptronClassifierModel {
    fn n_features(&self) -> usize {
        self.n_features
    }

    fn accepts(&self) -> Accepts {
        ACCEPTS
    }

    fn converged(&self) -> bool {
        self.history.converged
    }
}

impl Predictor for PerceptronClassifierModel {
    fn n_outputs(&self) -> usize {
        self.intercepts().len()
    }

    fn write_outputs(&self, x: Features<'_>, out: &mut [f64]) {
        self.scores.write(x, |value| value, out);
        out.chunks_exact_mut(self.n_outputs()).for_each(|scores| self.unseen.hide(scores));
    }
}

impl ClassModel for PerceptronClassifierModel {
    fn has_probabilities(&self) -> bool {
        false
    }
}

impl Saved for PerceptronClassifierModel {
    const KIND: &'static str = "perceptron-classifier";

    fn validate(&self) -> Result<()> {
        self.unseen.validate(self.n_outputs())?;
        self.scores.validate(self.n_features, self.n_outputs())
    }
}
