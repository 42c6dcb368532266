//! What the search needs to know about the rows of one node.

use std::ops::Range;

use ml_core::math::power_of_two_below;

use super::{Goal, Grower};
use crate::Criterion;

/// Scores this close, relative to the node's own, are ties. Rounding then cannot choose a split, so
/// the tree is the same for weights and for copies, and in any units.
const TIE: f64 = 1e-12;

/// A row in a tree. Partitions are stable, so a node's samples stay grouped by class.
#[derive(Clone, Copy, Default)]
pub(super) struct Sample {
    pub(super) row: u32,
    pub(super) class: u32,
    pub(super) weight: f64,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Impurity {
    #[default]
    Gini,
    Entropy,
    Variance,
}

/// A sum that is split between the children. Each class that is present has one, of its weights.
/// Regression has two over all the rows: of the weights, then of the residuals.
#[derive(Clone)]
pub(super) struct Channel {
    pub(super) samples: Range<usize>,
    pub(super) total: f64,
}

#[derive(Default)]
pub(super) struct Node {
    pub(super) impurity: Impurity,
    pub(super) channels: Vec<Channel>,
    pub(super) channel_of_class: Vec<u32>,
    /// In regression, each sample's weight times its distance from the mean.
    pub(super) residuals: Vec<f64>,
    /// Brings the node's weight between 1 and 2 before anything is squared.
    pub(super) scale: f64,
    /// The score of not splitting.
    pub(super) baseline: f64,
    /// The gap below which two scores tie.
    pub(super) slack: f64,
    /// For sparse columns: where each row last stood in a node.
    places: Vec<u32>,
}

impl Node {
    /// Sums up `samples`, or returns false if they all have the same target.
    pub(super) fn load(&mut self, grower: &Grower<'_>, samples: &[Sample]) -> bool {
        self.channels.clear();
        let is_mixed = match grower.goal {
            Goal::Classes(y, criterion) => self.load_classes(samples, y.n_classes(), criterion),
            Goal::Values(y) => self.load_values(samples, y, grower.value_unit.recip()),
        };
        if is_mixed && grower.ranks.any_sparse {
            self.places.resize(grower.x.n_rows(), 0);
            for (place, sample) in samples.iter().enumerate() {
                self.places[sample.row as usize] = place as u32;
            }
        }
        is_mixed
    }

    fn load_classes(&mut self, samples: &[Sample], n_classes: usize, criterion: Criterion) -> bool {
        if samples[0].class == samples[samples.len() - 1].class {
            return false;
        }
        self.channel_of_class.resize(n_classes, 0);
        let (mut start, mut weight) = (0, 0.0);
        while let Some(&Sample { class, .. }) = samples.get(start) {
            let run = samples[start..].iter().take_while(|sample| sample.class == class);
            let (end, total) = run.fold((start, 0.0), |(end, sum), s| (end + 1, sum + s.weight));
            self.channel_of_class[class as usize] = self.channels.len() as u32;
            self.channels.push(Channel { samples: start..end, total });
            (start, weight) = (end, weight + total);
        }
        self.scale = power_of_two_below(weight).recip();
        let weight = weight * self.scale;
        let totals = self.channels.iter().map(|channel| channel.total * self.scale);
        (self.impurity, self.baseline) = match criterion {
            Criterion::Gini => (Impurity::Gini, totals.map(|t| t * t).sum::<f64>() / weight),
            Criterion::Entropy => {
                let term = |t: f64| t * (t / weight).max(f64::MIN_POSITIVE).ln();
                (Impurity::Entropy, totals.map(term).sum())
            }
        };
        self.slack = TIE;
        true
    }

    fn load_values(&mut self, samples: &[Sample], y: &[f64], per_unit: f64) -> bool {
        // Distances from one of the values lose nothing to a large offset.
        let pivot = y[samples[0].row as usize] * per_unit;
        self.residuals.clear();
        self.residuals.extend(samples.iter().map(|s| y[s.row as usize] * per_unit - pivot));
        let (mut weight, mut sum, mut is_mixed) = (0.0, 0.0, false);
        for (sample, &gap) in samples.iter().zip(&self.residuals) {
            (weight, sum) = (weight + sample.weight, sum + sample.weight * gap);
            is_mixed |= gap != 0.0;
        }
        if !is_mixed {
            return false;
        }
        let (mean, mut total, mut squares) = (sum / weight, 0.0, 0.0);
        for (sample, residual) in samples.iter().zip(&mut self.residuals) {
            let gap = *residual - mean;
            *residual = sample.weight * gap;
            (total, squares) = (total + *residual, squares + *residual * gap);
        }
        self.channels
            .extend([weight, total].map(|total| Channel { samples: 0..samples.len(), total }));
        self.scale = power_of_two_below(weight).recip();
        (self.impurity, self.baseline) = (Impurity::Variance, 0.0);
        self.slack = TIE * squares * self.scale;
        true
    }

    /// Whether a channel sums the residuals instead of the weights.
    #[inline(always)]
    pub(super) fn sums_residuals(&self, channel: usize) -> bool {
        self.impurity == Impurity::Variance && channel == 1
    }

    /// Where `row` stands among the node's samples, if it is one of them.
    #[inline]
    pub(super) fn place_of(&self, row: u32, samples: &[Sample]) -> Option<usize> {
        let place = self.places[row as usize] as usize;
        samples.get(place).is_some_and(|sample| sample.row == row).then_some(place)
    }
}
