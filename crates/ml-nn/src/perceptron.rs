//! The perceptron (Rosenblatt, 1958): a step on a weighted sum, corrected after each mistake.
//!
//! With more than two classes there is a sum for each, and a mistake moves the true class towards the
//! row and its strongest rival away. The weights are averaged over time (Freund and Schapire, 1999).

use ml_core::linalg::{dot, transposed};
use ml_core::tile::Affine;
use ml_core::{
    Accepts, ClassModel, ClassWeight, Classes, Context, DMatrix, Estimator, FeatureMatrix,
    Features, Model, Predictor, Result, Saved, ensure,
};
use serde::{Deserialize, Serialize};

use crate::classes::Unseen;
use crate::feedforward::{ACCEPTS, by_rows};
use crate::loss::Loss;
use crate::training::{Course, Examples, Learner};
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
        let zeros = vec![0.0; n_classes * width];
        let planes = Planes { now: zeros.clone(), timed: zeros, time: 1.0, last_mistake: 0.0 };
        let (average, n_rows) = (self.average, examples.rows.len());
        let mut rule =
            Rule { x, y, examples: &examples, average, planes, row: vec![0.0; width - 1] };
        let mut history = History::default();
        self.course(n_rows).run(&mut rule, (&examples, RUN), &mut history, context)?;

        let unseen = Unseen::all(n_classes).after(y, weights.as_deref());
        let mut planes = rule.result();
        ensure!(
            planes.iter().all(|w| w.is_finite()),
            Numerical,
            "the weights overflow; scale the features"
        );
        if n_classes == 2 {
            (0..width).for_each(|col| planes[col] = -planes[width + col]);
        }
        let mut weights = transposed(&planes, n_classes, width);
        let intercepts = weights.split_off(x.n_cols() * n_classes);
        let scores = Affine::new(weights, intercepts);
        Ok(PerceptronClassifierModel { n_features: x.n_cols(), scores, unseen, history })
    }
}

/// For each class, a weight for each column and then the intercept. Of two classes, the first's stay
/// zero, which is the classic rule.
#[derive(Clone)]
struct Planes {
    now: Vec<f64>,
    /// The sum of each correction times its time, from which the mean follows.
    timed: Vec<f64>,
    time: f64,
    last_mistake: f64,
}

struct Rule<'a> {
    x: Features<'a>,
    y: &'a Classes,
    examples: &'a Examples<'a>,
    average: bool,
    planes: Planes,
    /// The dense row at hand.
    row: Vec<f64>,
}

impl Rule<'_> {
    fn result(&self) -> Vec<f64> {
        let Planes { now, timed, time, last_mistake } = &self.planes;
        if !self.average || time - last_mistake > self.examples.rows.len() as f64 {
            return now.clone();
        }
        now.iter().zip(timed).map(|(now, timed)| now - timed / time).collect()
    }

    fn is_fixed(&self, class: usize) -> bool {
        class == 0 && self.y.n_classes() == 2
    }

    /// The row's loss under `planes`, and its strongest rival unless its own class scores higher.
    fn judge(&mut self, planes: &[f64], row: usize) -> (f64, Option<usize>) {
        let (x, truth) = (self.x, self.y.codes()[row] as usize);
        if !x.is_sparse() {
            x.rows(row..row + 1).copy_to(&mut self.row);
        }
        let (mut own, mut rival) = (0.0, (truth, f64::NEG_INFINITY));
        for (class, plane) in planes.chunks_exact(x.n_cols() + 1).enumerate() {
            let mut score = plane[x.n_cols()];
            match x.is_sparse() {
                _ if self.is_fixed(class) => {}
                true => x.for_each_in_row(row, |col, value| score += plane[col] * value),
                false => score += dot(plane, &self.row),
            }
            if !score.is_finite() {
                return (f64::NAN, None);
            } else if class == truth {
                own = score;
            } else if score > rival.1 {
                rival = (class, score);
            }
        }
        if own > rival.1 { (0.0, None) } else { (self.examples.weight(row).into(), Some(rival.0)) }
    }

    fn correct(&mut self, now: &mut [f64], class: usize, row: usize, size: f64) {
        let (first, time) = (class * (self.x.n_cols() + 1), self.planes.time);
        let mut add = |col: usize, value: f64| {
            now[first + col] += size * value;
            self.planes.timed[first + col] += time * size * value;
        };
        self.x.for_each_in_row(row, &mut add);
        add(self.x.n_cols(), 1.0);
    }
}

impl Learner for Rule<'_> {
    type Weights = Planes;

    fn weights(&mut self) -> &mut Planes {
        &mut self.planes
    }

    fn step(&mut self, batch: &[usize], rate: f64, _: u64) -> Loss {
        let (mut now, mut sum) = (std::mem::take(&mut self.planes.now), 0.0);
        for &row in batch {
            let (loss, rival) = self.judge(&now, row);
            if let Some(rival) = rival {
                for (class, sign) in [(self.y.codes()[row] as usize, 1.0), (rival, -1.0)] {
                    if !self.is_fixed(class) {
                        self.correct(&mut now, class, row, sign * rate * loss);
                    }
                }
                self.planes.last_mistake = self.planes.time;
            }
            self.planes.time += 1.0;
            sum += loss;
        }
        self.planes.now = now;
        Loss { sum, count: batch.len() }
    }

    fn assess(&mut self, rows: &[usize]) -> Loss {
        let planes = self.result();
        Loss { sum: rows.iter().map(|&row| self.judge(&planes, row).0).sum(), count: rows.len() }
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
