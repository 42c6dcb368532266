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
/// Regression has two over all the rows: of the weights, then of the weighted residuals.
#[derive(Clone)]
pub(super) struct Channel {
    /// The places of the samples that add to it.
    pub(super) samples: Range<usize>,
    /// Where what they add starts in [`Node::amounts`].
    pub(super) first: usize,
    pub(super) total: f64,
}

/// How a node's splits are scored.
#[derive(Clone, Copy, Default)]
pub(super) struct Scoring {
    pub(super) impurity: Impurity,
    /// Brings the node's weight between 1 and 2 before anything is squared.
    pub(super) scale: f64,
    /// That weight.
    pub(super) weight: f64,
    /// The score of not splitting.
    pub(super) baseline: f64,
    /// The score of two pure children.
    pub(super) perfect: f64,
    /// The gap below which two scores tie.
    pub(super) slack: f64,
}

#[derive(Default)]
pub(super) struct Node {
    pub(super) scoring: Scoring,
    pub(super) channels: Vec<Channel>,
    /// Each sample's weight and then, in regression, each one's weighted residual.
    pub(super) amounts: Vec<f64>,
    /// For sparse columns: where each row last stood, with the places of all nodes counted on.
    places: Vec<u64>,
    /// The places of this node.
    own: Range<u64>,
}

impl Node {
    /// Sums up `samples`, or returns false if they all have the same target.
    pub(super) fn load(&mut self, grower: &Grower<'_>, samples: &[Sample]) -> bool {
        self.channels.clear();
        self.amounts.clear();
        let is_mixed = match grower.goal {
            Goal::Classes(_, criterion) => self.load_classes(samples, criterion),
            Goal::Values(y) => self.load_values(samples, y, grower.value_unit.recip()),
        };
        if is_mixed && grower.codes.any_sparse {
            self.places.resize(grower.x.n_rows(), 0);
            self.own = self.own.end + 1..self.own.end + 1 + samples.len() as u64;
            for (place, sample) in self.own.clone().zip(samples) {
                self.places[sample.row as usize] = place;
            }
        }
        is_mixed
    }

    fn load_classes(&mut self, samples: &[Sample], criterion: Criterion) -> bool {
        if samples[0].class == samples[samples.len() - 1].class {
            return false;
        }
        self.amounts.extend(samples.iter().map(|sample| sample.weight));
        let (mut first, mut weight) = (0, 0.0);
        while let Some(&Sample { class, .. }) = samples.get(first) {
            let (mut end, mut total) = (first, 0.0);
            // Eight at a time, the additions do not wait for each other.
            while samples.get(end + 7).is_some_and(|last| last.class == class) {
                (end, total) = (end + 8, total + self.amounts[end..end + 8].iter().sum::<f64>());
            }
            let rest = samples[end..].iter().take_while(|sample| sample.class == class);
            let (end, total) = rest.fold((end, total), |(end, sum), s| (end + 1, sum + s.weight));
            self.channels.push(Channel { samples: first..end, first, total });
            (first, weight) = (end, weight + total);
        }
        let scale = power_of_two_below(weight).recip();
        let weight = weight * scale;
        let totals = self.channels.iter().map(|channel| channel.total * scale);
        let (impurity, baseline, perfect) = match criterion {
            Criterion::Gini => {
                (Impurity::Gini, totals.map(|t| t * t).sum::<f64>() / weight, weight)
            }
            Criterion::Entropy => {
                let term = |t: f64| t * (t / weight).max(f64::MIN_POSITIVE).ln();
                (Impurity::Entropy, totals.map(term).sum(), 0.0)
            }
        };
        self.scoring = Scoring { impurity, scale, weight, baseline, perfect, slack: TIE };
        true
    }

    fn load_values(&mut self, samples: &[Sample], y: &[f64], per_unit: f64) -> bool {
        if samples.len() == 1 {
            return false;
        }
        self.amounts.resize(2 * samples.len(), 0.0);
        let (weights, residuals) = self.amounts.split_at_mut(samples.len());
        // Distances from one of the values lose nothing to a large offset.
        let pivot = y[samples[0].row as usize] * per_unit;
        let (mut total_weight, mut sum, mut is_mixed) = (0.0, 0.0, false);
        for ((sample, weight), gap) in samples.iter().zip(&mut *weights).zip(&mut *residuals) {
            (*weight, *gap) = (sample.weight, y[sample.row as usize] * per_unit - pivot);
            (total_weight, sum) = (total_weight + *weight, sum + *weight * *gap);
            is_mixed |= *gap != 0.0;
        }
        let (mean, mut total, mut squares) = (sum / total_weight, 0.0, 0.0);
        for (weight, residual) in weights.iter().zip(residuals) {
            let gap = *residual - mean;
            *residual = weight * gap;
            (total, squares) = (total + *residual, squares + *residual * gap);
        }
        let channel = |first, total| Channel { samples: 0..samples.len(), first, total };
        self.channels.extend([channel(0, total_weight), channel(samples.len(), total)]);
        let scale = power_of_two_below(total_weight).recip();
        let (impurity, perfect) = (Impurity::Variance, squares * scale);
        let (weight, slack) = (total_weight * scale, TIE * perfect);
        self.scoring = Scoring { impurity, scale, weight, baseline: 0.0, perfect, slack };
        is_mixed
    }

    /// The `cells` of a channel's samples, and what each of those adds to it.
    #[inline(always)]
    pub(super) fn run<'a, T>(&'a self, channel: &Channel, cells: &'a [T]) -> (&'a [T], &'a [f64]) {
        let cells = &cells[channel.samples.clone()];
        (cells, &self.amounts[channel.first..][..cells.len()])
    }

    /// Where `row` stands among the node's samples, if it is one of them.
    #[inline]
    pub(super) fn place_of(&self, row: u32) -> Option<usize> {
        self.places[row as usize].checked_sub(self.own.start).map(|place| place as usize)
    }
}
