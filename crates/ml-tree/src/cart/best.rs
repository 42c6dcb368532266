//! The best split of each column.
//!
//! Missing values come down to giving the rows other keys, and running the same search on those.

use super::categories::{self, Categories, CodeSet};
use super::codes::{MISSING, Span};
use super::node::Sample;
use super::search::{Cut, Query, Search};
use super::splitter::{Ask, BATCH, DraftTest, Offer, Splitter, partition};
use super::strips::Strips;
use super::{Grower, Thresholds};

/// Which codes go left.
pub(super) enum Plan {
    /// Those up to the cut. `missing_right` is `None` if the node has no missing value.
    UpTo { cut: Cut, missing_right: Option<bool> },
    /// These, with the split's full score. [`MISSING`] is never among them.
    Listed(CodeSet, f64),
}

pub(super) struct BestSplitter<'a> {
    grower: &'a Grower<'a>,
    strips: Strips,
    search: Search,
    keys: Vec<u32>,
    categories: Categories,
    /// [`categories::luck_a_category`] of the loaded node, once a column has needed it.
    luck: Option<f64>,
}

impl<'a> Splitter<'a> for BestSplitter<'a> {
    type Plan = Plan;

    fn new(grower: &'a Grower<'a>) -> Self {
        let (strips, keys, categories) = Default::default();
        let search =
            Search::new(grower.limits.min_samples_leaf, grower.thresholds == Thresholds::Grid);
        Self { grower, strips, search, keys, categories, luck: None }
    }

    fn batch_size(&self) -> usize {
        // Each sparse column is screened against the best of all those before it.
        if self.grower.codes.is_tiled && !self.grower.codes.any_sparse { BATCH } else { 1 }
    }

    #[inline]
    fn load(&mut self, features: &[usize], ask: Ask<'_>) {
        self.luck = None;
        self.strips.gather(&self.grower.codes, features, ask.node, ask.samples);
    }

    #[inline]
    fn offer(&mut self, lane: usize, ask: Ask<'_>, to_beat: f64) -> Offer<Plan> {
        let (feature, keys, span) = self.strips.lane(lane);
        if span.low == span.high {
            return Offer::Constant;
        }
        let query = Query { node: ask.node, keys, span, to_beat };
        let (search, spare) = (&mut self.search, &mut self.keys);
        let mut best = Offer::Nothing;
        let mut to_beat = to_beat;
        if self.grower.is_categorical[feature] {
            self.categories.count(&query, search.min_samples_leaf);
            let mut luck = 0.0;
            if self.grower.limits.discounts_luck && self.categories.len() > 2 {
                let of_node = || categories::luck_a_category(ask.node, keys.len());
                luck = *self.luck.get_or_insert_with(of_node) * (self.categories.len() - 2) as f64;
            }
            to_beat += luck;
            for channel in categories::leading_channels(ask.node, self.categories.len()) {
                let query = Query { to_beat, ..query };
                if let Some((score, listed)) = self.categories.best_split(&query, channel, search) {
                    best = Offer::Split(score - luck, Plan::Listed(listed, score));
                    to_beat = score;
                }
            }
        } else if span.low == MISSING {
            for side in [false, true] {
                if let Some(cut) =
                    search.best_cut(&Query { to_beat, ..place_missing(query, side, spare) })
                {
                    best = Offer::Split(cut.score, Plan::UpTo { cut, missing_right: Some(side) });
                    to_beat = cut.score;
                }
            }
        } else if let Some(cut) = search.best_cut(&query) {
            best = Offer::Split(cut.score, Plan::UpTo { cut, missing_right: None });
        }
        best
    }

    #[inline]
    fn refine(&mut self, lane: usize, ask: Ask<'_>, score: &mut f64, plan: &mut Plan) {
        if let Plan::Listed(_, full_score) = plan {
            *score = *full_score;
        }
        let Plan::UpTo { cut: cut @ Cut { step: 2.., .. }, missing_right } = plan else { return };
        let (_, keys, span) = self.strips.lane(lane);
        let query = Query { node: ask.node, keys, span, to_beat: f64::NEG_INFINITY };
        let query = missing_right.map_or(query, |side| place_missing(query, side, &mut self.keys));
        *cut = self.search.refine(&query, *cut);
        *score = cut.score;
    }

    fn apply(
        &mut self,
        lane: usize,
        plan: &Plan,
        samples: &mut [Sample],
        spare: &mut Vec<Sample>,
    ) -> (usize, DraftTest) {
        let (_, codes, _) = self.strips.lane(lane);
        match *plan {
            Plan::UpTo { cut, missing_right } => {
                // Subtracting one wraps the missing code round to the highest.
                let shift = u32::from(missing_right == Some(true));
                let last_left = cut.key - shift;
                let nearest = self.strips.nearest(lane, shift, last_left);
                let rows = nearest.map(|place| samples[place].row);
                let is_left = |code: &u32| code.wrapping_sub(shift) <= last_left;
                let n_left = partition(samples, codes, spare, is_left);
                (n_left, DraftTest::Between { rows, missing_right })
            }
            Plan::Listed(ref listed, _) => {
                let n_left = partition(samples, codes, spare, |&code| listed.contains(code));
                (n_left, DraftTest::OneOf(listed.iter().map(|code| code - 1).collect()))
            }
        }
    }
}

/// Gives missing values the highest key, or one below the lowest, which also tries them on their own.
fn place_missing<'a>(query: Query<'a>, on_right: bool, keys: &'a mut Vec<u32>) -> Query<'a> {
    let below_all = query.keys.iter().fold(u32::MAX, |low, code| low.min(code.wrapping_sub(1)));
    let missing = if on_right { query.span.high } else { below_all };
    keys.clear();
    keys.extend(query.keys.iter().map(|&code| if code == MISSING { missing } else { code }));
    Query { keys, span: Span { low: below_all + u32::from(on_right), ..query.span }, ..query }
}
