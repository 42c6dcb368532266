//! What is boosted: the objective, the best constant, and units in which single precision is safe.

use ml_core::math::power_of_two_below;
use ml_core::{Classes, Features, Moments, Result, bail, ensure};

use super::loss::{Objective, quantile};
use super::{Link, Loss};

/// The starting probability of a class without rows.
const LEAST_PRIOR: f64 = 1e-300;

#[derive(Clone, Copy)]
pub(super) enum Target<'a> {
    Classes(&'a Classes),
    /// With the `quantile` setting.
    Values(&'a [f64], Loss, Option<f64>),
}

/// Training sees `(y - centre) / spread`.
pub(super) struct Start {
    pub(super) objective: Objective,
    pub(super) link: Link,
    /// The best constant raw scores, for the model.
    pub(super) base: Vec<f64>,
    /// The same, as training sees them.
    pub(super) scores: Vec<f64>,
    /// What a step of 1 in training adds to the model's raw score.
    pub(super) unit: f64,
    centre: f64,
    spread: f64,
    /// What the loss is multiplied by, to be in the target's own units.
    loss_unit: f64,
}

impl Target<'_> {
    /// Validation rows are drawn evenly from the groups.
    pub(super) fn group(self, row: usize) -> u32 {
        match self {
            Self::Classes(classes) => classes.codes()[row],
            Self::Values(..) => 0,
        }
    }

    pub(super) fn start(self, x: Features<'_>, rows: &[usize]) -> Result<Start> {
        match self {
            Self::Classes(classes) => Ok(Start::of_classes(classes, x, rows)),
            Self::Values(y, loss, share) => Start::of_values(y, loss, share, x, rows),
        }
    }
}

impl Start {
    fn of_classes(classes: &Classes, x: Features<'_>, rows: &[usize]) -> Self {
        let mut totals = vec![0.0; classes.n_classes()];
        rows.iter().for_each(|&row| totals[classes.codes()[row] as usize] += x.weight(row));
        let total: f64 = totals.iter().sum();
        let logs: Vec<f64> =
            totals.iter().map(|part| (part / total).max(LEAST_PRIOR).ln()).collect();
        let (objective, link, base) = match logs[..] {
            // A lone class is certain, and leaves nothing to learn.
            [_] => (Objective::Squared, Link::Softmax, logs),
            [first, second] => (Objective::Binary, Link::Logit, vec![second - first]),
            _ => (Objective::Multiclass, Link::Softmax, logs),
        };
        Self {
            objective,
            link,
            scores: base.clone(),
            base,
            unit: 1.0,
            centre: 0.0,
            spread: 1.0,
            loss_unit: 1.0,
        }
    }

    fn of_values(
        y: &[f64],
        loss: Loss,
        share: Option<f64>,
        x: Features<'_>,
        rows: &[usize],
    ) -> Result<Self> {
        let spread = power_of_two_below(rows.iter().fold(0.0, |top, &row| y[row].abs().max(top)));
        let pairs = || rows.iter().map(|&row| (y[row] / spread, x.weight(row)));
        let quantile = |share| quantile(&mut pairs().collect::<Vec<_>>(), share) * spread;
        let mean = || {
            let (values, weights): (Vec<f64>, Vec<f64>) = pairs().unzip();
            Moments::of(&values, Some(&weights)).mean * spread
        };
        let (objective, centre, loss_unit) = match (loss, share.unwrap_or(0.5)) {
            (Loss::SquaredError, _) => (Objective::Squared, mean(), 2.0 * spread * spread),
            (Loss::AbsoluteError, _) => (Objective::Quantile(0.5), quantile(0.5), 2.0 * spread),
            (Loss::Quantile, share) => (Objective::Quantile(share), quantile(share), spread),
            (Loss::Huber, _) => {
                let huber = Objective::Huber { quantile: share.unwrap_or(0.9), delta: 0.0 };
                (huber, quantile(0.5), spread * spread)
            }
            (Loss::Poisson, _) => return Self::of_counts(y, mean(), x),
        };
        let (link, base, scores) = (Link::Identity, vec![centre], vec![0.0]);
        Ok(Self { objective, link, base, scores, unit: spread, centre, spread, loss_unit })
    }

    fn of_counts(y: &[f64], mean: f64, x: Features<'_>) -> Result<Self> {
        if let Some(row) = (0..y.len()).find(|&row| y[row] < 0.0 && x.weight(row) > 0.0) {
            bail!(
                Data,
                "the target of row {row} is {}, but the poisson loss needs 0 or more",
                y[row]
            );
        }
        ensure!(mean > 0.0, Data, "the poisson loss needs some target above 0");
        let (objective, link, base, scores) =
            (Objective::Poisson, Link::Log, vec![mean.ln()], vec![0.0]);
        Ok(Self {
            objective,
            link,
            base,
            scores,
            unit: 1.0,
            centre: 0.0,
            spread: mean,
            loss_unit: 2.0 * mean,
        })
    }

    /// A row's target as training sees it.
    pub(super) fn scaled(&self, target: Target<'_>, row: usize) -> f64 {
        match target {
            Target::Classes(classes) => classes.codes()[row].into(),
            Target::Values(y, ..) => y[row] / self.spread - self.centre / self.spread,
        }
    }

    pub(super) fn loss_in_own_units(&self, loss: f64) -> f64 {
        loss * self.loss_unit
    }
}
