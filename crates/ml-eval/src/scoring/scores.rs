//! The scores of several folds.

use std::cmp::Ordering;
use std::fmt;

use ml_core::Moments;

use super::Metric;

/// One metric on each fold. It prints as the mean and the spread.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Scores {
    /// What was measured.
    pub metric: Metric,
    /// The score of each fold, or `None` where it is undefined.
    pub folds: Vec<Option<f64>>,
}

impl Scores {
    /// The mean of the folds that have a score.
    pub fn mean(&self) -> Option<f64> {
        self.moments().map(|moments| moments.mean)
    }

    /// Their standard deviation, divided by their number as NumPy does.
    pub fn std(&self) -> Option<f64> {
        self.moments().map(|moments| moments.variance().sqrt())
    }

    /// The number of folds without a score.
    pub fn n_undefined(&self) -> usize {
        self.folds.iter().filter(|score| score.is_none()).count()
    }

    /// Sorts the best first. Scores that leave out more folds come after, whatever their mean.
    pub fn rank(&self, other: &Self) -> Ordering {
        let merit = |scores: &Self| scores.metric.merit(scores.mean().unwrap_or(0.0));
        self.n_undefined().cmp(&other.n_undefined()).then(merit(other).total_cmp(&merit(self)))
    }

    fn moments(&self) -> Option<Moments> {
        let defined: Vec<f64> = self.folds.iter().flatten().copied().collect();
        (!defined.is_empty()).then(|| Moments::of(&defined, None))
    }
}

impl fmt::Display for Scores {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(std) = self.std() else { return f.write_str("undefined") };
        write!(f, "{} ± {}", self.metric.show(self.mean()), self.metric.show(Some(std)))
    }
}
