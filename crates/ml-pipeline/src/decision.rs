//! What a model can carry beside its fit: a threshold set by costs, and a promise of coverage.

use std::fmt;

use ml_core::{Result, bail, ensure};
use ml_data::Table;
use ml_data::spelling::{self, quoted};
use ml_eval::{Conformal, Costs, Coverage, CrossValidation, Truth, cheapest_threshold};
use serde::{Deserialize, Serialize};

use crate::{ClassPredictions, Pipeline, Predictions, TableModel};

/// The later of two labels is positive if it is the rarer, a word for yes, or one of these.
const POSITIVE: [&str; 4] = ["1", "1.0", "t", "positive"];
/// The least share of the training rows that calibrates intervals and label sets.
const CALIBRATION_SHARE: f64 = 0.2;

/// The rule by which a classifier of two classes decides, in place of taking the likelier.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Cutoff {
    /// The class that the costs call positive.
    pub positive: String,
    /// A row is of that class if its probability, or else its score, is at least this.
    #[serde(with = "ml_core::file::exact")]
    pub threshold: f64,
    /// The costs that it was chosen for.
    pub costs: Costs,
}

/// What a cutoff costs on some rows, as the mean cost of a row.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct MeanCosts {
    /// With the cutoff.
    pub with_cutoff: f64,
    /// If the likelier class were taken.
    pub without: f64,
}

impl Pipeline {
    /// The threshold of least cost, chosen on the predictions of a cross-validation of `table`.
    /// The positive class is that of `how`, which may be left out where there can be no doubt.
    pub fn cutoff(&self, table: &Table, costs: Costs, how: &CrossValidation) -> Result<Cutoff> {
        costs.check()?;
        let truth = self.truth(table)?.with_positive(how.positive.as_deref())?;
        let (class, names) = positive_of_two(&truth)?;
        let label = &names[class as usize];
        let totals = truth.classes().map(|classes| classes.totals(None)).unwrap_or_default();
        let is_plain = totals[1] < totals[0]
            || spelling::truth(label) == Some(true)
            || POSITIVE.contains(&label.to_lowercase().as_str());
        ensure!(
            is_plain || how.positive.is_some(),
            Setting,
            "say which class the costs call positive, {} or {} (--positive)",
            quoted(&names[0]),
            quoted(&names[1])
        );
        let held_out = self.cross_validate(table, &how.clone().metric(None))?;
        let codes = held_out.truth.classes().map(|classes| classes.codes()).unwrap_or_default();
        let scores = held_out.predicted.column(class as usize);
        let found = cheapest_threshold(codes, &scores, &class, costs, held_out.truth.weights())?;
        Ok(Cutoff { positive: label.clone(), threshold: found.value, costs })
    }
}

fn positive_of_two(truth: &Truth) -> Result<(u32, &[String])> {
    match (truth.positive(), truth.classes().map(|classes| classes.names())) {
        (Some(class), Some(names @ [_, _])) => Ok((class, names)),
        (_, Some(names)) => {
            bail!(Unsupported, "costs need a target of 2 classes, got {}", names.len())
        }
        (_, None) => bail!(Unsupported, "costs need a target of 2 classes, not a regression"),
    }
}

impl TableModel {
    /// Makes every prediction, after saving too, decide by `cutoff`. Probabilities do not change.
    pub fn with_cutoff(self, cutoff: Cutoff) -> Result<Self> {
        let model = Self { cutoff: Some(cutoff), ..self };
        model.check_decision().map(|()| model)
    }

    /// The cutoff that it decides by, if it has one.
    pub fn cutoff(&self) -> Option<&Cutoff> {
        self.cutoff.as_ref()
    }

    /// What its cutoff, if it has one, costs on a table whose predictions are made.
    /// A label that the model never saw is negative.
    pub fn mean_costs(&self, table: &Table, made: &Predictions<'_>) -> Result<Option<MeanCosts>> {
        let (Some(Cutoff { costs, .. }), Some(positive), Predictions::Classes(made)) =
            (&self.cutoff, self.positive_class(), made)
        else {
            return Ok(None);
        };
        let truth = self.truth(table)?;
        let codes = truth.classes().map(|classes| classes.codes()).unwrap_or_default();
        ml_core::scores::check_pairs(codes.len(), made.classes.len(), None)?;
        let mean = |class_of: &dyn Fn(usize) -> u32| {
            ml_core::scores::weighted_mean(codes.len(), truth.weights(), |row| {
                let (is, called) = (codes[row] == positive, class_of(row) == positive);
                costs.of((called && !is).into(), (is && !called).into())
            })
        };
        let likelier = |row: usize| ml_core::math::argmax(&made.scores[2 * row..][..2]) as u32;
        Ok(Some(MeanCosts {
            with_cutoff: mean(&|row| made.classes[row]),
            without: mean(&likelier),
        }))
    }

    /// The share of `n_rows` training rows to keep from the fit for
    /// [`with_coverage`](Self::with_coverage): a fifth, or up to half if `coverage` needs more.
    pub fn calibration_share(coverage: f64, n_rows: usize) -> Result<f64> {
        let least = Conformal::fewest_rows(coverage)?;
        ensure!(
            least <= n_rows / 2,
            Data,
            "a coverage of {coverage} needs at least {} training rows, got {n_rows}",
            least.saturating_mul(2)
        );
        Ok(CALIBRATION_SHARE.max(least as f64 / n_rows as f64))
    }

    /// Calibrates [`intervals`](Self::intervals) or [`label_sets`](Self::label_sets) that hold the
    /// truth with probability `coverage`. The model must not have learnt from the rows of `unseen`.
    pub fn with_coverage(self, unseen: &Table, coverage: f64) -> Result<Self> {
        let predicted = self.predict(unseen)?.into_predicted()?;
        let conformal = Conformal::new(&self.truth(unseen)?, &predicted, coverage)?;
        Ok(Self { conformal: Some(conformal), ..self })
    }

    /// The calibration of its intervals or label sets, if it has one.
    pub fn conformal(&self) -> Option<&Conformal> {
        self.conformal.as_ref()
    }

    /// How its intervals or label sets, if it has them, do on a table whose predictions are made.
    pub fn coverage(&self, table: &Table, made: &Predictions<'_>) -> Result<Option<Coverage>> {
        let check = |conformal: &Conformal| {
            conformal.check(&self.truth(table)?, &made.clone().into_predicted()?)
        };
        self.conformal().map(check).transpose()
    }

    /// The two ends of the interval around each of its predictions, if it is a calibrated regressor.
    pub fn intervals(&self, predictions: &Predictions<'_>) -> Option<Vec<[f64; 2]>> {
        let (conformal, Predictions::Values(values)) = (self.conformal()?, predictions) else {
            return None;
        };
        Some(values.iter().map(|&value| conformal.interval(value).into()).collect())
    }

    /// The labels that each row may have, likeliest first, if it is a calibrated classifier.
    pub fn label_sets<'a>(&self, predictions: &Predictions<'a>) -> Option<Vec<Vec<&'a str>>> {
        let conformal = self.conformal()?;
        let Predictions::Classes(ClassPredictions { labels, scores, .. }) = predictions else {
            return None;
        };
        let named = |set: Vec<usize>| set.into_iter().map(|class| labels[class].as_str()).collect();
        Some(scores.chunks_exact(labels.len()).map(|row| named(conformal.label_set(row))).collect())
    }

    /// The class that the cutoff, if there is one, gives to each row of two scores.
    pub(crate) fn cut(&self) -> Option<impl Fn(&[f64]) -> u32> {
        let (threshold, class) = (self.cutoff()?.threshold, self.positive_class()?);
        Some(
            move |scores: &[f64]| {
                if scores[class as usize] >= threshold { class } else { 1 - class }
            },
        )
    }

    fn positive_class(&self) -> Option<u32> {
        let positive = &self.cutoff()?.positive;
        self.labels().iter().position(|label| label == positive).map(|class| class as u32)
    }

    pub(crate) fn check_decision(&self) -> Result<()> {
        if let Some(Cutoff { positive, threshold, .. }) = &self.cutoff {
            let fits = self.labels().len() == 2 && self.positive_class().is_some();
            ensure!(
                fits,
                Data,
                "the cutoff needs a classifier of {} and one other class",
                quoted(positive)
            );
            ensure!(!threshold.is_nan(), Data, "the threshold is NaN");
        }
        let is_sound = |conformal: &Conformal| self.target().is_some() && !conformal.bound.is_nan();
        ensure!(
            self.conformal.iter().all(is_sound),
            Data,
            "the conformal bound does not fit the model"
        );
        Ok(())
    }
}

impl fmt::Display for Cutoff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let positive = quoted(&self.positive);
        match self.threshold {
            f64::INFINITY => write!(f, "never {positive}"),
            f64::NEG_INFINITY => write!(f, "always {positive}"),
            least => {
                write!(f, "{positive} if it scores {} or more", ml_core::math::rounded(least, 4))
            }
        }?;
        let Costs { false_positive, false_negative } = self.costs;
        write!(f, "; a false {positive} costs {false_positive}, and a missed one {false_negative}")
    }
}
