//! Linear classification, each class against the rest.

use ml_core::{
    Accepts, ClassModel, ClassWeight, Classes, Context, DMatrix, Estimator, Features, Predictor,
    Result, Saved, math, scratch,
};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{ACCEPTS, Design, Loss, Planes, Problem, check_settings, on_planes};
use crate::classifier::Roster;

/// What a row inside the margin costs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HingeLoss {
    /// How far inside it is, as in a kernel machine.
    Hinge,
    /// The square of that, which is quicker to fit.
    #[default]
    SquaredHinge,
}

ml_core::settings! {
    /// A linear support vector classifier, for many rows or sparse text.
    pub struct LinearSvmClassifier {
        /// The cost of a row inside the margin; higher fits the training rows more closely.
        c: f64 = 1.0,
        /// `squared_hinge` or `hinge`.
        loss: HingeLoss = HingeLoss::SquaredHinge,
        /// How much each class counts: `none`, `balanced` or a weight for each label.
        class_weight: ClassWeight = ClassWeight::None,
        /// Whether to fit an intercept. It is not penalised.
        fit_intercept: bool = true,
        /// How far above its least the objective may stay, as a share of it; a hundredth of this for a squared loss.
        tol: f64 = 1e-4,
        /// The most Newton steps, or passes over the rows, for one machine.
        max_iter: usize = 1000,
        /// Chooses the order of the rows in coordinate descent.
        seed: u64 = 0,
    }
}

impl LinearSvmClassifier {
    ml_core::fit_methods!(classifier);
}

impl Estimator for LinearSvmClassifier {
    type Target = Classes;
    type Model = LinearSvmClassifierModel;

    fn accepts(&self) -> Accepts {
        ACCEPTS
    }

    fn check_settings(&self) -> Result<()> {
        check_settings(self.c, self.tol, self.max_iter)
    }

    fn gives_probabilities(&self) -> bool {
        false
    }

    fn reseed(&mut self, seed: u64) {
        self.seed = seed;
    }

    fn learn(&self, x: Features<'_>, y: &Classes, context: &Context) -> Result<Self::Model> {
        let weights = self.class_weight.apply(y, x.weights())?;
        let design =
            &Design::new(x.with_optional_weights(weights.as_deref()), self.c, self.fit_intercept)?;
        let roster = Roster::of(y.totals(weights.as_deref()).into_iter().map(|total| total > 0.0));
        let positives = positives(&roster);
        let stage = context.stage("classes", positives.len());
        let loss =
            Loss { one_sided: true, squared: self.loss == HingeLoss::SquaredHinge, epsilon: 0.0 };
        let Self { tol, max_iter, seed, .. } = *self;
        let fit = |&class: &usize| {
            let target = |&row: &usize| if y.codes()[row] as usize == class { 1.0 } else { -1.0 };
            let targets = &design.counted.iter().map(target).collect::<Vec<f64>>();
            let plane = Problem { design, targets, loss, scale: 1.0, tol, max_iter, seed, context }
                .solve()?;
            stage.advance(1).map(|()| plane)
        };
        let planes: Vec<_> = positives.par_iter().map(fit).collect::<Result<_>>()?;
        Ok(LinearSvmClassifierModel { planes: Planes::new(design, &planes)?, roster })
    }
}

/// The class that each machine stands for. Two classes need only one.
fn positives(roster: &Roster) -> Vec<usize> {
    roster.present().skip(usize::from(roster.present().count() == 2)).collect()
}

/// A fitted [`LinearSvmClassifier`]. Its output for a class is the decision value in that class's favour.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LinearSvmClassifierModel {
    #[serde(rename = "has_rows")]
    roster: Roster,
    planes: Planes,
}

impl LinearSvmClassifierModel {
    /// The class number that each machine favours: every class that had rows or, of two, the later.
    pub fn machine_classes(&self) -> Vec<usize> {
        positives(&self.roster)
    }

    /// The weights: a row for each machine and a column for each feature.
    pub fn coefficients(&self) -> DMatrix<f64> {
        let n_machines = self.intercepts().len();
        let rows = (0..n_machines).flat_map(|machine| self.planes.coefficients(machine));
        DMatrix::from_row_iterator(n_machines, self.planes.n_features, rows)
    }

    /// The intercept of each machine.
    pub fn intercepts(&self) -> &[f64] {
        self.planes.scores.intercepts()
    }

    /// The decision value of each row under each machine.
    pub fn decision_function<'a>(&self, x: impl Into<Features<'a>>) -> Result<DMatrix<f64>> {
        let (x, width) = (x.into(), self.intercepts().len());
        let mut values = vec![0.0; x.n_rows() * width];
        self.map_blocks(x, width, &mut values, |block, out| {
            self.planes.scores.write_plain(block, out)
        })?;
        Ok(DMatrix::from_row_slice(x.n_rows(), width, &values))
    }

    /// Writes the class of each row, and returns whether all the scores were finite.
    fn classify(&self, x: Features<'_>, out: &mut [u32]) -> bool {
        let width = self.intercepts().len();
        let mut scores = scratch::zeros(x.n_rows() * width);
        self.planes.scores.write_plain(x, &mut scores);
        let n_present = self.roster.present().count();
        if n_present == 2 {
            out.iter_mut().zip(&*scores).for_each(|(out, &score)| *out = u32::from(score > 0.0));
        } else {
            let rows = out.iter_mut().zip(scores.chunks_exact(width));
            rows.for_each(|(out, scores)| *out = math::argmax(scores) as u32);
        }
        if n_present < self.roster.n_classes() {
            let class = |place: u32| self.roster.present().nth(place as usize).unwrap_or(0) as u32;
            out.iter_mut().for_each(|place| *place = class(*place));
        }
        math::all_finite(&scores)
    }
}

on_planes!(LinearSvmClassifierModel {
    fn n_outputs(&self) -> usize {
        self.roster.n_classes()
    }

    fn write_outputs(&self, x: Features<'_>, out: &mut [f64]) {
        let (width, n_classes) = (self.intercepts().len(), self.n_outputs());
        if width == n_classes {
            return self.planes.scores.write_plain(x, out);
        }
        let mut scores = scratch::zeros(x.n_rows() * width);
        self.planes.scores.write_plain(x, &mut scores);
        let is_pair = self.roster.present().count() == 2;
        for (scores, out) in scores.chunks_exact(width).zip(out.chunks_exact_mut(n_classes)) {
            let both = [-scores[0], scores[0]];
            self.roster.spread(if is_pair { &both } else { scores }, f64::NEG_INFINITY, out);
        }
    }
});

impl ClassModel for LinearSvmClassifierModel {
    fn has_probabilities(&self) -> bool {
        false
    }

    fn write_classes(&self, x: Features<'_>, out: &mut [u32]) {
        self.classify(x, out);
    }

    fn classes_into(&self, x: Features<'_>, out: &mut [u32]) -> Result<()> {
        self.map_unchecked_blocks(x, 1, out, |block, out| self.classify(block, out))
    }
}

impl Saved for LinearSvmClassifierModel {
    const KIND: &'static str = "linear-svm-classifier";

    fn validate(&self) -> Result<()> {
        self.planes.scores.validate(self.planes.n_features, positives(&self.roster).len())
    }
}
