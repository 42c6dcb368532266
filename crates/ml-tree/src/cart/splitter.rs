//! What growing a tree needs from a way of choosing splits.

use super::Grower;
use super::node::{Node, Sample};
use crate::dice::Dice;

/// The most columns that are read together.
pub(super) const BATCH: usize = 8;

/// A node to split.
#[derive(Clone, Copy)]
pub(super) struct Ask<'a> {
    pub(super) node: &'a Node,
    pub(super) samples: &'a [Sample],
    pub(super) dice: Dice,
}

/// What one column has to offer.
pub(super) enum Offer<P> {
    Constant,
    Nothing,
    /// A score, and what the splitter needs to carry the split out.
    Split(f64, P),
}

/// The test of a split whose tree is still growing.
pub(super) enum DraftTest {
    OneOf(Box<[u32]>),
    /// Where no missing value was seen, `missing_right` is left for the heavier side.
    AtMost {
        threshold: f64,
        missing_right: Option<bool>,
    },
    /// A threshold between the values of two rows. Reading those is a cache miss, so it is put off
    /// until all of them can overlap.
    Between {
        rows: [u32; 2],
        missing_right: Option<bool>,
    },
}

/// Chooses splits on one thread.
pub(super) trait Splitter<'a> {
    type Plan: Send;

    fn new(grower: &'a Grower<'a>) -> Self;

    /// How many columns to load at once, at most [`BATCH`].
    fn batch_size(&self) -> usize;

    /// Reads some columns of a node, each into the lane of its place in `features`.
    fn load(&mut self, features: &[usize], ask: Ask<'_>);

    /// The split of a loaded column. One that scores no more than `to_beat` may be passed over.
    fn offer(&mut self, lane: usize, ask: Ask<'_>, to_beat: f64) -> Offer<Self::Plan>;

    /// Gives the winning offer its final plan and true score, if it competed on others.
    fn refine(&mut self, _lane: usize, _ask: Ask<'_>, _score: &mut f64, _plan: &mut Self::Plan) {}

    /// Moves the samples that go left to the front, in order, and returns their number.
    fn apply(
        &mut self,
        lane: usize,
        plan: &Self::Plan,
        samples: &mut [Sample],
        spare: &mut Vec<Sample>,
    ) -> (usize, DraftTest);
}

/// Moves the samples that go left to the front, given each one's cell, and counts them.
#[inline(always)]
pub(super) fn partition<T>(
    samples: &mut [Sample],
    cells: &[T],
    spare: &mut Vec<Sample>,
    mut is_left: impl FnMut(&T) -> bool,
) -> usize {
    if spare.len() < samples.len() {
        spare.resize(samples.len(), Sample::default());
    }
    let cells = &cells[..samples.len()];
    crate::partition::partition(samples, spare, |place, _| is_left(&cells[place]))
}
