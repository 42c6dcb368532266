//! One random split of each column, as in extra trees. Eight columns are scored at once, one a lane.

use ml_core::simd::prelude::*;
use ml_core::simd::{self, Level, dispatch, f64x8};
use ml_core::{Dense, Real, with_values};

use super::Grower;
use super::node::Sample;
use super::search::{Scorer, Tally};
use super::splitter::{Ask, BATCH, DraftTest, Offer, Splitter, partition};
use super::strips::Strips;
use crate::dice::Dice;

#[derive(Clone, Copy, Default)]
pub(super) struct Draw {
    threshold: f64,
    /// `None` if the node has no missing value.
    missing_right: Option<bool>,
    is_constant: bool,
}

pub(super) struct RandomSplitter<'a> {
    grower: &'a Grower<'a>,
    level: Level,
    /// Only sparse columns are read through their codes.
    strips: Strips,
    features: [usize; BATCH],
    /// A row of the loaded columns for each sample. Categories stand in a random order.
    values: Vec<[f64; BATCH]>,
    draws: [Draw; BATCH],
    scores: [f64; BATCH],
}

impl<'a> Splitter<'a> for RandomSplitter<'a> {
    type Plan = Draw;

    fn new(grower: &'a Grower<'a>) -> Self {
        let (strips, features, values, draws, scores) = Default::default();
        Self { grower, level: simd::level(), strips, features, values, draws, scores }
    }

    fn batch_size(&self) -> usize {
        BATCH
    }

    fn load(&mut self, features: &[usize], ask: Ask<'_>) {
        self.features = std::array::from_fn(|lane| features[lane.min(features.len() - 1)]);
        if self.values.len() < ask.samples.len() {
            self.values.resize(ask.samples.len(), [0.0; BATCH]);
        }
        with_values!(self.grower.x, |x| self.read(x, ask.samples), |_| self
            .read_sparse(features, ask));
        let dice = |feature: usize| ask.dice.fork(feature as u64 + 2);
        for (lane, &feature) in features.iter().enumerate() {
            if self.grower.is_categorical[feature] {
                let cells = self.values[..ask.samples.len()].iter_mut().map(|row| &mut row[lane]);
                for cell in cells.filter(|cell| !cell.is_nan()) {
                    *cell = dice(feature).fork(*cell as u64).between(0.0, 1.0);
                }
            }
        }
        dispatch!(self.level, simd => {
            let [low, high, missing] = ranges(simd, &self.values[..ask.samples.len()]);
            for (lane, &feature) in features.iter().enumerate() {
                self.draws[lane] = Draw::new(low[lane], high[lane], missing[lane] > 0.0, dice(feature));
            }
            self.scores = self.score(simd, ask).to_array();
        });
    }

    #[inline]
    fn offer(&mut self, lane: usize, _: Ask<'_>, _: f64) -> Offer<Draw> {
        match self.draws[lane] {
            Draw { is_constant: true, .. } => Offer::Constant,
            draw => Offer::Split(self.scores[lane], draw),
        }
    }

    fn apply(
        &mut self,
        lane: usize,
        &Draw { threshold, missing_right, .. }: &Draw,
        samples: &mut [Sample],
        spare: &mut Vec<Sample>,
    ) -> (usize, DraftTest) {
        let is_left = |row: &[f64; BATCH]| {
            (row[lane] <= threshold) | (row[lane].is_nan() & (missing_right == Some(false)))
        };
        let feature = self.features[lane];
        if !self.grower.is_categorical[feature] {
            let n_left = partition(samples, &self.values, spare, is_left);
            return (n_left, DraftTest::AtMost { threshold, missing_right });
        }
        // Unlisted categories go with missing values, so list the side without those, or the lighter.
        let signed = |(row, s): (_, &Sample)| if is_left(row) { s.weight } else { -s.weight };
        let lists_left = missing_right
            .unwrap_or_else(|| self.values.iter().zip(&*samples).map(signed).sum::<f64>() <= 0.0);
        let n_left = partition(samples, &self.values, spare, |row| is_left(row) == lists_left);
        let category = |sample: &Sample| self.grower.x.get(sample.row as usize, feature) as u32;
        let mut listed: Vec<u32> = samples[..n_left].iter().map(category).collect();
        listed.sort_unstable();
        listed.dedup();
        (n_left, DraftTest::OneOf(listed.into()))
    }
}

impl RandomSplitter<'_> {
    fn read<T: Real>(&mut self, x: Dense<'_, T>, samples: &[Sample]) {
        let features = self.features;
        for (values, sample) in self.values.iter_mut().zip(samples) {
            for (value, feature) in values.iter_mut().zip(features) {
                *value = x.get(sample.row as usize, feature).to_f64();
            }
        }
    }

    fn read_sparse(&mut self, features: &[usize], ask: Ask<'_>) {
        self.strips.gather(&self.grower.codes, features, ask.node, ask.samples);
        for lane in 0..features.len() {
            let (feature, codes, span) = self.strips.lane(lane);
            let column = &self.grower.codes.columns[feature];
            for (row, &code) in self.values.iter_mut().zip(codes) {
                // The codes of a constant column may not have been written.
                row[lane] = column.values[code.clamp(span.low, span.high) as usize];
            }
        }
    }

    /// The score of each lane's draw; minus infinity where it leaves a side too few rows.
    #[inline(always)]
    fn score<S: Simd>(&self, simd: S, Ask { node, samples, .. }: Ask<'_>) -> f64x8<S> {
        let zero = f64x8::splat(simd, 0.0);
        let thresholds = f64x8::from_fn(simd, |lane| self.draws[lane].threshold);
        let missing =
            f64x8::from_fn(simd, |lane| f64::from(self.draws[lane].missing_right == Some(true)));
        let missing_right = missing.simd_gt(0.0);
        let (mut tally, mut n_left) = (Tally::new(simd), zero);
        for (index, channel) in node.channels.iter().enumerate() {
            // A second channel over the same samples must not count them again.
            let (mut left, count) = (zero, f64::from(channel.first == channel.samples.start));
            let (rows, amounts) = node.run(channel, &self.values);
            for (row, &amount) in rows.iter().zip(amounts) {
                let values = f64x8::load_array_ref(simd, row);
                let is_right = values.simd_gt(thresholds) | (values.is_nan() & missing_right);
                left += is_right.select(zero, f64x8::splat(simd, amount));
                n_left += is_right.select(zero, f64x8::splat(simd, count));
            }
            tally.add(simd, Scorer::of(node), index, left);
        }
        let least = self.grower.limits.min_samples_leaf;
        let allowed = n_left.simd_ge(least as f64) & n_left.simd_le((samples.len() - least) as f64);
        allowed.select(tally.scores(simd, Scorer::of(node)), f64x8::splat(simd, f64::NEG_INFINITY))
    }
}

/// Each lane's lowest and highest value, and 1 if any is missing.
#[inline(always)]
fn ranges<S: Simd>(simd: S, rows: &[[f64; BATCH]]) -> [[f64; BATCH]; 3] {
    let mut low = f64x8::splat(simd, f64::INFINITY);
    let (mut high, mut missing) = (-low, f64x8::splat(simd, 0.0));
    for row in rows {
        let values = f64x8::load_array_ref(simd, row);
        low = values.simd_lt(low).select(values, low);
        high = values.simd_gt(high).select(values, high);
        missing = values.is_nan().select(f64x8::splat(simd, 1.0), missing);
    }
    [low.to_array(), high.to_array(), missing.to_array()]
}

impl Draw {
    #[inline(always)]
    fn new(low: f64, high: f64, has_missing: bool, mut dice: Dice) -> Self {
        if low < high {
            // Adding zero turns -0.0 into 0.0.
            let threshold = dice.between(low, high) + 0.0;
            let missing_right = has_missing.then(|| dice.below(2) == 1);
            return Self { threshold, missing_right, is_constant: false };
        }
        // With one value beside the missing ones, the only split is between them.
        let is_constant = low > high || !has_missing;
        Self { threshold: f64::INFINITY, missing_right: Some(true), is_constant }
    }
}
