//! The best cut of one column's keys in one node.
//!
//! Three methods find the sums to the left of each cut, and share the scoring in [`tally`]:
//! [`lanes`] compares every row with every cut, which wins for the small nodes that make up most of a
//! deep tree; [`histogram`] counts rows into bins; and [`sorted`] serves an exact search over keys that
//! are too spread out to count.

mod histogram;
mod lanes;
mod refine;
mod sorted;
mod tally;

use ml_core::simd::{self, Level};

pub(super) use self::tally::{Scorer, Tally};
use super::codes::Span;
use super::node::Node;

/// Cuts are scored in vectors of this many.
const LANES: usize = 8;
/// The most bins in a histogram; it stays in the first-level cache.
const MAX_BINS: usize = 256;
/// Up to this many rows, comparing all pairs beats a histogram.
const FEW_ROWS: usize = 32;
/// Scoring a bin, even an empty one, takes as long as comparing this many pairs.
const PAIRS_A_BIN: usize = 16;
/// Up to this many rows, comparing all pairs beats sorting.
const TOO_FEW_TO_SORT: usize = 96;

/// Keys of at most `key` go left.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cut {
    pub(super) score: f64,
    pub(super) key: u32,
    /// The distance between the cuts that were tried; 1 if all were.
    pub(super) step: u32,
}

/// One search.
#[derive(Clone, Copy)]
pub(super) struct Query<'a> {
    pub(super) node: &'a Node,
    /// The key of each sample.
    pub(super) keys: &'a [u32],
    pub(super) span: Span,
    /// A cut that scores no more than this is of no interest.
    pub(super) to_beat: f64,
}

/// The buffers of one thread.
pub(super) struct Search {
    level: Level,
    pub(super) min_samples_leaf: usize,
    /// Whether a large node may be searched on a grid.
    allows_grid: bool,
    /// A plane of bins for each channel. All zeros between searches.
    bins: Vec<f64>,
    /// For each channel, the sum of the bins that have been scored.
    carries: Vec<f64>,
    wide_keys: Vec<f64>,
    spare_keys: Vec<u32>,
    items: [Vec<u64>; 2],
    board: tally::Board,
    window: Option<Box<refine::Window>>,
}

impl Search {
    pub(super) fn new(min_samples_leaf: usize, allows_grid: bool) -> Self {
        Self {
            level: simd::level(),
            min_samples_leaf,
            allows_grid,
            window: Default::default(),
            bins: Vec::new(),
            carries: Vec::new(),
            wide_keys: Vec::new(),
            spare_keys: Vec::new(),
            items: Default::default(),
            board: Default::default(),
        }
    }

    /// The lowest of the best cuts, if it beats `query.to_beat`.
    #[inline]
    pub(super) fn best_cut(&mut self, query: &Query<'_>) -> Option<Cut> {
        let allowed = self.allowed_cuts(query)?;
        self.best_allowed(query, allowed, self.allows_grid)
    }

    #[inline]
    fn best_allowed(&mut self, query: &Query<'_>, allowed: Span, allows_grid: bool) -> Option<Cut> {
        let (n_rows, n_keys) = (query.keys.len(), (query.span.high - query.span.low) as usize + 1);
        if n_rows <= FEW_ROWS || n_keys <= LANES + 1 {
            self.in_lanes(query, allowed)
        } else if allows_grid {
            self.in_histogram(query, allowed, (n_rows / 2).clamp(FEW_ROWS, MAX_BINS))
        } else if n_keys <= MAX_BINS && n_keys * PAIRS_A_BIN < n_rows * n_rows {
            self.in_histogram(query, allowed, MAX_BINS)
        } else if n_rows <= TOO_FEW_TO_SORT {
            self.in_lanes(query, allowed)
        } else {
            self.in_order(query, allowed)
        }
    }

    /// The cuts that leave `min_samples_leaf` rows on each side.
    #[inline]
    fn allowed_cuts(&mut self, query: &Query<'_>) -> Option<Span> {
        let Span { mut low, mut high } = query.span;
        let (least, keys) = (self.min_samples_leaf, &mut self.spare_keys);
        if least > 1 {
            // Counting is far quicker than selecting, and settles most columns of few values.
            let count = |end| query.keys.iter().map(|&key| u32::from(key == end)).sum::<u32>();
            let [n_lowest, n_highest] = [low, high].map(|end| count(end) as usize);
            if n_lowest.min(n_highest) < least {
                if n_lowest + n_highest == query.keys.len() {
                    return None;
                }
                keys.clear();
                keys.extend_from_slice(query.keys);
                let (_, &mut nth, above) = keys.select_nth_unstable(least - 1);
                (low, high) = (nth, *above.select_nth_unstable(above.len() - least).1);
            }
        }
        (low < high).then(|| Span { low, high: high - 1 })
    }
}

#[cfg(test)]
mod tests {
    use ml_core::{Classes, Context, Features};

    use super::*;
    use crate::Criterion;
    use crate::cart::node::Sample;
    use crate::cart::{Goal, Grower, Limits, Thresholds};

    #[test]
    fn every_method_finds_the_same_cut_at_every_level() {
        let keys: Vec<u32> = (0..90u32).map(|row| 3 + row * row * 37 % 201).collect();
        let values: Vec<f64> = keys.iter().map(|&key| f64::from(key / 70 + key % 3)).collect();
        let (classes, _) = Classes::encode(&(0..90).map(|row| row / 31).collect::<Vec<_>>());
        let sample = |(row, &class)| Sample { row, class, weight: f64::from(1 + row % 4) / 3.0 };
        let samples: Vec<Sample> = (0..).zip(classes.codes()).map(sample).collect();
        let span = keys.iter().fold(Span::EMPTY, |span, &key| span.with(key));
        let x = Features::row_major(&values, 90, 1).unwrap();
        let goals = [Criterion::Gini, Criterion::Entropy].map(|c| Goal::Classes(&classes, c));
        for goal in goals.into_iter().chain([Goal::Values(&values)]) {
            let grower =
                Grower::new(x, goal, Limits::default(), Thresholds::Exact, &Context::new());
            let mut node = Node::default();
            assert!(node.load(&grower.unwrap(), &samples));
            let (node, keys, to_beat) = (&node, &keys, f64::NEG_INFINITY);
            let query = Query { node, keys, span, to_beat };
            let mut cuts = Vec::new();
            for level in simd::levels() {
                let mut search = Search { level, ..Search::new(5, false) };
                let allowed = search.allowed_cuts(&query).unwrap();
                cuts.push(search.in_lanes(&query, allowed).unwrap());
                cuts.push(search.in_histogram(&query, allowed, MAX_BINS).unwrap());
                cuts.push(search.in_order(&query, allowed).unwrap());
            }
            let agrees =
                |cut: &Cut| cut.key == cuts[0].key && (cut.score - cuts[0].score).abs() < 1e-13;
            assert!(cuts.iter().all(agrees), "{cuts:?}");
        }
    }
}
