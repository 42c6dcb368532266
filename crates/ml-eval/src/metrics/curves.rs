//! What happens as a threshold on the scores falls: the ROC, precision-recall and CAP curves.

use ml_core::Result;

use super::ranking::Ranking;

/// A point for each distinct score, from the highest down, after one at which no row is positive.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Curve {
    /// The first coordinate of each point. It never falls.
    pub x: Vec<f64>,
    /// The second coordinate.
    pub y: Vec<f64>,
    /// At each point, the rows that score at least this are called positive. The first is infinite.
    pub thresholds: Vec<f64>,
    /// The curve as one number: the AUC, the average precision or the accuracy ratio.
    pub score: f64,
    /// The share of the rows that are positive: the precision of chance, and where a perfect CAP
    /// reaches 1.
    pub positive_share: f64,
}

/// The true positive rate against the false positive rate, scored by the area below.
/// `None` unless there are rows of both kinds.
pub fn roc_curve<L: PartialEq>(
    truth: &[L],
    scores: &[f64],
    positive: &L,
    weights: Option<&[f64]>,
) -> Result<Option<Curve>> {
    let ranking = Ranking::of(truth, scores, positive, weights)?;
    let point = |called: Called, all: Called| {
        (called.negatives / all.negatives, called.positives / all.positives)
    };
    Ok(ranking.roc_auc().map(|area| Curve::trace(&ranking, area, point)))
}

/// Precision against recall, from (0, 1), scored by the average precision.
/// `None` if no row is positive.
pub fn precision_recall_curve<L: PartialEq>(
    truth: &[L],
    scores: &[f64],
    positive: &L,
    weights: Option<&[f64]>,
) -> Result<Option<Curve>> {
    let ranking = Ranking::of(truth, scores, positive, weights)?;
    let point = |called: Called, all: Called| {
        let precision = if called.rows() > 0.0 { called.positives / called.rows() } else { 1.0 };
        (called.positives / all.positives, precision)
    };
    Ok(ranking.average_precision().map(|mean| Curve::trace(&ranking, mean, point)))
}

/// The cumulative accuracy profile: the share of the positives found against the share of the rows
/// looked at. It is scored by the accuracy ratio, its area above the diagonal as a share of a
/// perfect ranking's. `None` unless there are rows of both kinds.
pub fn cap_curve<L: PartialEq>(
    truth: &[L],
    scores: &[f64],
    positive: &L,
    weights: Option<&[f64]>,
) -> Result<Option<Curve>> {
    let ranking = Ranking::of(truth, scores, positive, weights)?;
    let point = |called: Called, all: Called| {
        (called.rows() / all.rows(), called.positives / all.positives)
    };
    let mut curve = Curve::trace(&ranking, 0.0, point);
    let strips = curve.x.windows(2).zip(curve.y.windows(2));
    let twice_area: f64 = strips.map(|(x, y)| (x[1] - x[0]) * (y[0] + y[1])).sum();
    curve.score = ((twice_area - 1.0) / (1.0 - curve.positive_share)).clamp(-1.0, 1.0);
    Ok((curve.positive_share > 0.0 && curve.positive_share < 1.0).then_some(curve))
}

/// The weight of the rows that are called positive, by what they truly are.
#[derive(Clone, Copy, Default)]
pub(super) struct Called {
    pub(super) positives: f64,
    pub(super) negatives: f64,
}

impl Called {
    pub(super) fn rows(self) -> f64 {
        self.positives + self.negatives
    }

    /// Gives each distinct score, from the highest down, with the rows that reach it.
    /// Returns all the rows.
    pub(super) fn sweep(ranking: &Ranking, mut visit: impl FnMut(f64, Self)) -> Self {
        let mut called = Self::default();
        ranking.for_each_score(|score, positives, negatives| {
            called.positives += positives;
            called.negatives += negatives;
            visit(score, called);
        });
        called
    }
}

impl Curve {
    fn trace(ranking: &Ranking, score: f64, point: impl Fn(Called, Called) -> (f64, f64)) -> Self {
        let (mut x, mut y, mut thresholds) = (vec![0.0], vec![0.0], vec![f64::INFINITY]);
        let all = Called::sweep(ranking, |threshold, called| {
            x.push(called.negatives);
            y.push(called.positives);
            thresholds.push(threshold);
        });
        for (x, y) in x.iter_mut().zip(&mut y) {
            (*x, *y) = point(Called { negatives: *x, positives: *y }, all);
        }
        Self { x, y, thresholds, score, positive_share: all.positives / all.rows() }
    }

    /// At most `max_points` of the points, for drawing: both ends, and others evenly along the line.
    #[must_use]
    pub fn thinned(&self, max_points: usize) -> Self {
        let n_points = self.x.len();
        if n_points <= max_points.max(2) {
            return self.clone();
        }
        let step =
            |at: usize| (self.x[at] - self.x[at - 1]).abs() + (self.y[at] - self.y[at - 1]).abs();
        let n_gaps = max_points.max(2) - 1;
        let spacing = (1..n_points).map(step).sum::<f64>() / n_gaps as f64;
        let (mut kept, mut travelled) = (vec![0], 0.0);
        for at in 1..n_points - 1 {
            travelled += step(at);
            if travelled >= spacing && kept.len() < n_gaps {
                kept.push(at);
                travelled = 0.0;
            }
        }
        kept.push(n_points - 1);
        let pick = |values: &[f64]| kept.iter().map(|&at| values[at]).collect();
        Self { x: pick(&self.x), y: pick(&self.y), thresholds: pick(&self.thresholds), ..*self }
    }
}
