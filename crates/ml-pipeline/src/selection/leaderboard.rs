//! The result of a comparison.

use std::fmt::{self, Display, Formatter};

use ml_eval::{Metric, Scores, Validated};

use super::Baseline;
use crate::{Pipeline, Task};

const FEW_ROWS: usize = 100;

/// Models scored on the same folds. It prints as a table.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Leaderboard {
    /// Classification or regression.
    pub task: Task,
    /// The column that they predict.
    pub target: String,
    /// What they are ranked by.
    pub metric: Metric,
    /// The rows of the table.
    pub n_rows: usize,
    /// The folds in words, as `5 stratified folds`.
    pub folds: String,
    /// The models and the baseline, best first. Of equals, the one that was tried first leads.
    pub entries: Vec<Entry>,
    /// The models that have no score.
    pub skipped: Vec<Skipped>,
    /// The pipeline of the [winner](Self::winner), not yet fitted.
    pub best: Pipeline,
    /// The winner's predictions for the rows that each fold left out.
    pub held_out: Validated,
}

/// One model's line.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Entry {
    /// The model's name, or [`BASELINE`](Self::BASELINE).
    pub model: &'static str,
    /// Its score on each fold.
    pub scores: Scores,
    /// The time for all its folds.
    pub seconds: f64,
    /// False if a fit stopped at its iteration limit.
    pub converged: bool,
}

/// A model that did not suit the data, failed or ran out of time.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Skipped {
    /// The model's name.
    pub model: &'static str,
    /// Why it has no score.
    pub reason: String,
}

impl Entry {
    /// The name of the model that looks at no column.
    pub const BASELINE: &'static str = "baseline";

    /// Whether this is the baseline.
    pub fn is_baseline(&self) -> bool {
        self.model == Self::BASELINE
    }

    /// Whether it leads `other` by more than the standard error of their gap from fold to fold.
    /// Training rows overlap, so that error is widened as Nadeau and Bengio propose.
    pub(crate) fn is_clearly_ahead_of(&self, other: &Self) -> bool {
        let metric = self.scores.metric;
        // The MCC of always guessing one class is undefined, and that of chance is 0.
        let chance = (metric == Metric::Mcc).then_some(0.0);
        let pairs = self.scores.folds.iter().zip(&other.scores.folds);
        let gaps: Vec<f64> =
            pairs.filter_map(|(&a, &b)| Some(metric.merit(a? - b.or(chance)?))).collect();
        if gaps.len() < 2 {
            return other.scores.mean().is_none();
        }
        let (gap, k) = (ml_core::Moments::of(&gaps, None), gaps.len() as f64);
        gap.mean > (gap.squares / (k - 1.0) * (1.0 / k + 1.0 / (k - 1.0))).sqrt()
    }
}

impl Leaderboard {
    /// The best model, even if the baseline did better.
    pub fn winner(&self) -> &Entry {
        self.entries.iter().find(|entry| !entry.is_baseline()).expect("a model has a score")
    }

    /// The model that looks at no column.
    pub fn baseline(&self) -> &Entry {
        self.entries.iter().find(|entry| entry.is_baseline()).expect("there is a baseline")
    }

    /// The other models that the winner is not [clearly ahead of](Entry::is_clearly_ahead_of).
    pub(crate) fn close_seconds(&self) -> impl Iterator<Item = &Entry> {
        let others = self.entries.iter().filter(|entry| !entry.is_baseline()).skip(1);
        others.filter(|entry| !self.winner().is_clearly_ahead_of(entry))
    }

    /// What the table shows, in a few plain sentences, each on a line.
    pub fn finding(&self) -> String {
        let Self { metric, target, .. } = self;
        let (winner, baseline) = (self.winner(), self.baseline());
        let always = Baseline { truth: &self.held_out.truth, metric: *metric }.guess();
        let against = baseline.scores.mean().map(|guess| {
            format!(", against {} for always guessing {always}", metric.show(Some(guess)))
        });
        let (name, best) = (winner.model, metric.show(winner.scores.mean()));
        let scores = format!("{metric} {best}{}", against.unwrap_or_default());
        let mut lines = Vec::new();
        if winner.is_clearly_ahead_of(baseline) {
            lines.push(format!("{name} predicts {target} best: {scores}."));
            let close: Vec<&str> = self.close_seconds().map(|entry| entry.model).collect();
            lines.extend(
                (!close.is_empty()).then(|| format!("Within chance of it: {}.", close.join(", "))),
            );
        } else {
            lines.push(format!("No model predicts {target} clearly better than guessing."));
            lines.push(format!("The best is {name}: {scores}."));
        }
        if self.held_out.rows.len() < FEW_ROWS {
            lines.push(format!(
                "With only {} rows to score on, the order is uncertain.",
                self.held_out.rows.len()
            ));
        }
        lines.join("\n")
    }
}

impl Display for Leaderboard {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let metric = self.metric;
        write!(f, "{:12}  {metric:>17}  {:>10}  {:>8}", "model", "spread", "seconds")?;
        for Entry { model, scores, seconds, .. } in &self.entries {
            let [mean, std] = [scores.mean(), scores.std()].map(|score| metric.show(score));
            write!(f, "\n{model:12}  {mean:>17}  {std:>10}  {seconds:>8.2}")?;
        }
        self.skipped.iter().try_for_each(|skip| write!(f, "\n{:12}  {}", skip.model, skip.reason))
    }
}
