//! Scores eight cuts at once from the sums on their left, and picks the winner.
//!
//! A score is minus the children's weighted impurity, up to a constant of the node.

use ml_core::simd::f64x8;
use ml_core::simd::prelude::*;

use super::{LANES, MAX_BINS, Query};
use crate::cart::node::{Channel, Impurity, Node};
use crate::logarithm::ln;

/// A side's weight is known only to this share of the node's, so no less is divided by.
const LEAST_WEIGHT: f64 = f64::EPSILON;

/// All that a [`Tally`] reads of a node.
#[derive(Clone, Copy)]
pub(in crate::cart) struct Scorer<'a> {
    pub(super) impurity: Impurity,
    pub(super) scale: f64,
    pub(super) channels: &'a [Channel],
}

impl<'a> Scorer<'a> {
    #[inline(always)]
    pub(in crate::cart) fn of(node: &'a Node) -> Self {
        Self {
            impurity: node.scoring.impurity,
            scale: node.scoring.scale,
            channels: &node.channels,
        }
    }
}

/// Runs a kernel on a node's [`Scorer`]. Regression and two classes, which most nodes come down to,
/// get copies of it in which the impurity is a constant and both channels stay in registers.
macro_rules! with_scorer {
    ($node:expr, |$scorer:ident| $kernel:expr) => {{
        let $scorer = Scorer::of($node);
        match ($scorer.impurity, $scorer.channels) {
            (Impurity::Gini, [first, second]) => {
                let $scorer = Scorer {
                    impurity: Impurity::Gini,
                    channels: &[first.clone(), second.clone()],
                    ..$scorer
                };
                $kernel
            }
            (Impurity::Variance, [first, second]) => {
                let $scorer = Scorer {
                    impurity: Impurity::Variance,
                    channels: &[first.clone(), second.clone()],
                    ..$scorer
                };
                $kernel
            }
            _ => $kernel,
        }
    }};
}

pub(super) use with_scorer;

#[derive(Clone, Copy)]
pub(in crate::cart) struct Tally<S: Simd> {
    weights: [f64x8<S>; 2],
    terms: [f64x8<S>; 2],
}

impl<S: Simd> Tally<S> {
    #[inline(always)]
    pub(in crate::cart) fn new(simd: S) -> Self {
        let zero = f64x8::splat(simd, 0.0);
        Self { weights: [zero; 2], terms: [zero; 2] }
    }

    /// Takes in one channel, given its sum to the left of each cut.
    #[inline(always)]
    pub(in crate::cart) fn add(
        &mut self,
        simd: S,
        scorer: Scorer<'_>,
        channel: usize,
        left: f64x8<S>,
    ) {
        let right = f64x8::splat(simd, scorer.channels[channel].total) - left;
        let (left, right) = (left * scorer.scale, right * scorer.scale);
        if scorer.impurity == Impurity::Variance && channel == 1 {
            self.terms = [left * left, right * right];
            return;
        }
        let right = right.max(0.0);
        self.weights = [self.weights[0] + left, self.weights[1] + right];
        match scorer.impurity {
            Impurity::Gini => {
                self.terms =
                    [left.mul_add(left, self.terms[0]), right.mul_add(right, self.terms[1])];
            }
            Impurity::Entropy => self.terms[0] += x_ln_x(simd, left) + x_ln_x(simd, right),
            Impurity::Variance => {}
        }
    }

    #[inline(always)]
    pub(in crate::cart) fn scores(self, simd: S, scorer: Scorer<'_>) -> f64x8<S> {
        let [left, right] = self.weights;
        if scorer.impurity == Impurity::Entropy {
            return self.terms[0] - x_ln_x(simd, left) - x_ln_x(simd, right);
        }
        let (left, right) = (left.max(LEAST_WEIGHT), right.max(LEAST_WEIGHT));
        self.terms[0].mul_add(right, self.terms[1] * left) / (left * right)
    }
}

#[inline(always)]
fn x_ln_x<S: Simd>(simd: S, x: f64x8<S>) -> f64x8<S> {
    // Otherwise the compiler works this out for Gini too, to save itself a branch.
    let x = f64x8::load_array(simd, std::hint::black_box(x.to_array()));
    x * ln(simd, x)
}

/// Room for the scores of one pass, and their cuts.
pub(super) struct Board(Box<[[[f64; LANES]; 2]; MAX_BINS / LANES]>);

impl Default for Board {
    fn default() -> Self {
        Self(Box::new([[[0.0; LANES]; 2]; MAX_BINS / LANES]))
    }
}

/// Collects scored cuts on a [`Board`].
pub(super) struct Contest<'a, S: Simd> {
    simd: S,
    board: &'a mut Board,
    len: usize,
    allowed: [f64; 2],
    top: f64x8<S>,
}

impl<'a, S: Simd> Contest<'a, S> {
    /// Only cuts from `first` to `last` can win.
    #[inline(always)]
    pub(super) fn new(simd: S, board: &'a mut Board, first: u32, last: u32) -> Self {
        let top = f64x8::splat(simd, f64::NEG_INFINITY);
        Self { simd, board, len: 0, allowed: [first.into(), last.into()], top }
    }

    #[inline(always)]
    pub(super) fn enter(&mut self, cuts: f64x8<S>, scores: f64x8<S>) {
        let allowed = cuts.simd_ge(self.allowed[0]) & cuts.simd_le(self.allowed[1]);
        let scores = allowed.select(scores, f64x8::splat(self.simd, f64::NEG_INFINITY));
        self.top = self.top.max(scores);
        self.board.0[self.len] = [cuts.to_array(), scores.to_array()];
        self.len += 1;
    }

    /// The top score and the lowest cut that ties with it, if it beats the query's.
    #[inline(always)]
    pub(super) fn winner(self, query: &Query<'_>) -> Option<(f64, u32)> {
        if !self.top.simd_gt(query.to_beat + query.node.scoring.slack).any_true() {
            return None;
        }
        let top = self.top.reduce_max();
        let mut lowest = f64x8::splat(self.simd, f64::INFINITY);
        for [cuts, scores] in &self.board.0[..self.len] {
            let ties =
                f64x8::load_array_ref(self.simd, scores).simd_ge(top - query.node.scoring.slack);
            lowest = ties.select(lowest.min(f64x8::load_array_ref(self.simd, cuts)), lowest);
        }
        Some((top, lowest.reduce_min() as u32))
    }
}

/// `first`, `first + 1` and so on.
#[inline(always)]
pub(super) fn counting_from<S: Simd>(simd: S, first: f64) -> f64x8<S> {
    f64x8::load_array(simd, [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]) + first
}

/// The sum of the amounts whose key is at most `last`.
#[inline(always)]
pub(super) fn sum_up_to<S: Simd>(simd: S, last: u32, keys: &[u32], amounts: &[f64]) -> f64 {
    let ((keys, last_keys), (amounts, last_amounts)) =
        (keys.as_chunks::<LANES>(), amounts.as_chunks());
    let zero = f64x8::splat(simd, 0.0);
    let (mut sums, mut rest) = (zero, 0.0);
    for (keys, amounts) in keys.iter().zip(amounts) {
        let is_counted = f64x8::from_fn(simd, |lane| keys[lane].into()).simd_le(f64::from(last));
        sums += is_counted.select(f64x8::load_array_ref(simd, amounts), zero);
    }
    for (&key, amount) in last_keys.iter().zip(last_amounts) {
        rest += f64::from(key <= last) * amount;
    }
    sums.reduce_sum() + rest
}
