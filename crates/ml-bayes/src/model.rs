//! The fitted model, and learning from further batches.

use ml_core::{
    Accepts, ClassModel, Classes, Classifier, Context, Error, Estimator, Features, Label, Model,
    Predictor, Result, Saved, ensure, math,
};
use serde::{Deserialize, Serialize, Serializer};

use crate::NaiveBayesClassifier;
use crate::scorer::Scorer;
use crate::tally::{Role, Tally};

/// A fitted naive Bayes classifier. [`PartialFit`] lets it learn from more rows.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Learned")]
pub struct NaiveBayesClassifierModel {
    pub(crate) learned: Learned,
    pub(crate) scorer: Scorer,
}

/// What is saved: the sums, so that a loaded model can go on learning.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Learned {
    pub(crate) settings: NaiveBayesClassifier,
    pub(crate) tally: Tally,
}

impl NaiveBayesClassifierModel {
    pub(crate) fn new(settings: NaiveBayesClassifier, tally: Tally) -> Result<Self> {
        tally.validate()?;
        Ok(Self { scorer: Scorer::new(&settings, &tally)?, learned: Learned { settings, tally } })
    }

    /// Writes the logarithm of the prior times the likelihood, for each row and class.
    pub(crate) fn write_joint(&self, x: Features<'_>, out: &mut [f64]) {
        self.scorer.write(x, out);
        let log_prior = &self.scorer.log_prior;
        for row in out.chunks_exact_mut(log_prior.len()) {
            // Even where every density underflows, a class without rows must lose.
            let floor = |log: f64| log.clamp(f64::MIN, f64::MAX);
            row.iter_mut().zip(log_prior).for_each(|(log, prior)| *log = floor(*log) + prior);
        }
    }
}

impl TryFrom<Learned> for NaiveBayesClassifierModel {
    type Error = Error;

    fn try_from(Learned { settings, tally }: Learned) -> Result<Self> {
        settings.check_settings()?;
        Self::new(settings, tally)
    }
}

impl Serialize for NaiveBayesClassifierModel {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.learned.serialize(serializer)
    }
}

impl Saved for NaiveBayesClassifierModel {
    const KIND: &'static str = "naive-bayes-classifier";

    /// Reading builds the model from its sums, which checks them.
    fn validate(&self) -> Result<()> {
        Ok(())
    }
}

impl Model for NaiveBayesClassifierModel {
    fn n_features(&self) -> usize {
        self.learned.tally.roles.len()
    }

    fn accepts(&self) -> Accepts {
        self.learned.settings.accepts()
    }
}

impl Predictor for NaiveBayesClassifierModel {
    fn n_outputs(&self) -> usize {
        self.scorer.prior.len()
    }

    fn block_rows(&self, x: Features<'_>) -> usize {
        if x.is_sparse() { 256 } else { ((1 << 14) / x.n_cols().max(16)).max(48) }
    }

    fn write_outputs(&self, x: Features<'_>, out: &mut [f64]) {
        self.write_joint(x, out);
        for row in out.chunks_exact_mut(self.n_outputs()) {
            math::softmax(row);
        }
    }
}

impl ClassModel for NaiveBayesClassifierModel {
    fn write_classes(&self, x: Features<'_>, out: &mut [u32]) {
        let mut joint = ml_core::scratch::zeros(out.len() * self.n_outputs());
        self.write_joint(x, &mut joint);
        math::argmax_of_rows(&joint, out);
    }
}

/// Learning from further batches of rows.
pub trait PartialFit<L> {
    /// Makes the model what one fit to all the rows so far would give. The batch may lack classes
    /// and may bring new ones. After an error the model is as it was.
    fn partial_fit<'a>(&mut self, x: impl Into<Features<'a>>, y: &[L]) -> Result<()>;
}

impl<L: Label> PartialFit<L> for Classifier<NaiveBayesClassifierModel, L> {
    fn partial_fit<'a>(&mut self, x: impl Into<Features<'a>>, y: &[L]) -> Result<()> {
        let (both, labels) = Classes::encode(&[self.labels(), y].concat());
        let (places, codes) = both.codes().split_at(self.labels().len());
        let y = Classes::new(codes.to_vec(), both.names())?;
        *self = Classifier::new(self.extended(x.into(), &y, places)?, labels)?;
        Ok(())
    }
}

impl NaiveBayesClassifierModel {
    /// The model with more rows. `places` holds the new number of each of its classes.
    fn extended(&self, x: Features<'_>, y: &Classes, places: &[u32]) -> Result<Self> {
        let Learned { settings, tally: earlier } = &self.learned;
        settings.check(x, y)?;
        self.check_input(x.rows(0..0))?;
        for &col in x.categorical() {
            ensure!(
                earlier.roles[col] == Role::Category,
                Data,
                "column {col} is marked categorical, but was not in the first batch"
            );
        }
        let mut tally = Tally::of(settings, earlier.roles.clone(), x, y, &Context::new())?;
        tally.add_earlier(earlier, places.iter().map(|&place| place as usize));
        Self::new(settings.clone(), tally)
    }
}
