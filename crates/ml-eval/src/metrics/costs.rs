//! The threshold at which mistakes cost least.

use ml_core::{Result, ensure, settings};
use serde::{Deserialize, Serialize};

use super::curves::Called;
use super::ranking::Ranking;

/// What each kind of mistake costs, in any one unit.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Costs {
    /// The cost of calling a negative row positive.
    pub false_positive: f64,
    /// The cost of missing a positive row.
    pub false_negative: f64,
}

/// A threshold, and how it does on the rows that it was chosen on.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Threshold {
    /// Call a row positive if it scores at least this. It lies halfway between two scores, or is
    /// infinite if calling every row the same is cheapest.
    pub value: f64,
    /// The mean cost of a row.
    pub cost: f64,
    /// The weight of the negative rows that reach it.
    pub false_positives: f64,
    /// The weight of the positive rows that do not.
    pub false_negatives: f64,
}

impl Costs {
    /// Refuses a cost that is not above zero.
    pub fn check(&self) -> Result<()> {
        settings::positive("the cost of a false positive", self.false_positive)?;
        settings::positive("the cost of a false negative", self.false_negative)
    }

    /// The cost of so many mistakes of each kind.
    pub fn of(&self, false_positives: f64, false_negatives: f64) -> f64 {
        self.false_positive * false_positives + self.false_negative * false_negatives
    }
}

/// The threshold on `scores` of least total cost; of equals, the highest.
///
/// Choose it on rows that the model did not learn from, and judge it on others again.
pub fn cheapest_threshold<L: PartialEq>(
    truth: &[L],
    scores: &[f64],
    positive: &L,
    costs: Costs,
    weights: Option<&[f64]>,
) -> Result<Threshold> {
    costs.check()?;
    let ranking = Ranking::of(truth, scores, positive, weights)?;
    // The cost is taken against that of calling nothing positive.
    let extra = |called: Called| costs.of(called.negatives, -called.positives);
    let (mut best, mut lowest_called, mut next) = (Called::default(), None, None);
    let all = Called::sweep(&ranking, |score, called| {
        if extra(called) < extra(best) {
            (best, lowest_called, next) = (called, Some(score), None);
        } else {
            next = next.or(Some(score));
        }
    });
    let has_both = all.positives > 0.0 && all.negatives > 0.0;
    ensure!(has_both, Data, "choosing a threshold needs both positive and negative rows");
    let value = match (lowest_called, next) {
        (None, _) => f64::INFINITY,
        (_, None) => f64::NEG_INFINITY,
        // Between adjacent floats the midpoint may round down.
        (Some(high), Some(low)) => Some(high.midpoint(low)).filter(|&v| v > low).unwrap_or(high),
    };
    let (false_positives, false_negatives) = (best.negatives, all.positives - best.positives);
    let cost = costs.of(false_positives, false_negatives) / all.rows();
    Ok(Threshold { value, cost, false_positives, false_negatives })
}
