//! Draws a node's columns, and chooses among their splits.

use ml_core::{Context, Result};
use rayon::prelude::*;

use super::node::Scoring;
use super::splitter::{Ask, BATCH, Offer, Splitter};
use super::{Grower, screen};
use crate::dice::Dice;

/// A node of fewer cells than this is not worth sharing between threads.
pub(super) const MIN_PARALLEL_CELLS: usize = 1 << 15;

/// The winning split. Its column is loaded in `lane`.
pub(super) struct Choice<P> {
    pub(super) feature: usize,
    pub(super) lane: usize,
    pub(super) score: f64,
    pub(super) plan: P,
}

/// The buffers of one thread.
pub(super) struct Chooser<'a, S> {
    grower: &'a Grower<'a>,
    context: &'a Context,
    pub(super) splitter: S,
    /// Column numbers, in order between nodes, and the swaps that shuffle them.
    deck: Vec<usize>,
    swaps: Vec<usize>,
    drawn: Vec<usize>,
    /// The columns that are constant in this node's ancestors, and so need not be read again.
    constants: Vec<usize>,
    is_constant: Vec<bool>,
}

impl<'a, S: Splitter<'a>> Chooser<'a, S> {
    pub(super) fn new(grower: &'a Grower<'a>, context: &'a Context) -> Self {
        let (swaps, drawn, constants) = Default::default();
        let (deck, is_constant) =
            ((0..grower.x.n_cols()).collect(), vec![false; grower.x.n_cols()]);
        Self {
            grower,
            context,
            splitter: S::new(grower),
            deck,
            swaps,
            drawn,
            constants,
            is_constant,
        }
    }

    pub(super) fn n_constants(&self) -> usize {
        self.constants.len()
    }

    /// Keeps only the first `count` constant columns: those that an ancestor of the next node knew.
    pub(super) fn keep_constants(&mut self, count: usize) {
        self.constants.drain(count..).for_each(|feature| self.is_constant[feature] = false);
    }

    /// Leaves in `best` the best split among `max_features` random columns, or more if those are all
    /// constant. Of columns that tie, the first drawn wins.
    pub(super) fn choose(
        &mut self,
        ask: Ask<'_>,
        in_parallel: bool,
        best: &mut Option<Choice<S::Plan>>,
    ) -> Result<()> {
        let mut dice = ask.dice;
        let (mut wanted, mut any_varies) = (self.grower.limits.max_features, false);
        while !any_varies && self.swaps.len() < self.deck.len() {
            self.draw(std::mem::replace(&mut wanted, 1), &mut dice);
            if !self.drawn.is_empty() {
                let n_constants = self.constants.len();
                self.best_of_drawn(ask, in_parallel, best)?;
                any_varies = self.constants.len() - n_constants < self.drawn.len();
            }
        }
        let deck = self.deck.as_mut_slice();
        self.swaps.drain(..).enumerate().rev().for_each(|(place, other)| deck.swap(place, other));
        Ok(())
    }

    /// Draws `count` more columns, and keeps those that are not known to be constant.
    #[inline(always)]
    fn draw(&mut self, count: usize, dice: &mut Dice) {
        let (first, mut len) = (self.swaps.len(), 0);
        self.drawn.resize(count, 0);
        let (deck, drawn, is_constant) = (&mut *self.deck, &mut *self.drawn, &*self.is_constant);
        self.swaps.extend((first..first + count).map(|place| {
            let other = place + dice.below(deck.len() - place);
            let feature = deck[other];
            deck.swap(place, other);
            drawn[len] = feature;
            len += usize::from(!is_constant[feature]);
            other
        }));
        self.drawn.truncate(len);
    }

    fn best_of_drawn(
        &mut self,
        ask: Ask<'_>,
        in_parallel: bool,
        best: &mut Option<Choice<S::Plan>>,
    ) -> Result<()> {
        let is_shared = in_parallel && ask.samples.len() * self.drawn.len() >= MIN_PARALLEL_CELLS;
        let shared = if is_shared { self.offers_in_parallel(ask)? } else { Vec::new() };
        let mut to_beat = f64::NEG_INFINITY;
        let Scoring { perfect, slack, .. } = ask.node.scoring;
        let mut judge = |feature: usize, lane, offer| {
            match offer {
                Offer::Constant => {
                    self.is_constant[feature] = true;
                    self.constants.push(feature);
                }
                Offer::Split(score, plan) if score > to_beat + slack => {
                    *best = Some(Choice { feature, lane, score, plan });
                    to_beat = if score + slack / 2.0 >= perfect { f64::INFINITY } else { score };
                }
                _ => {}
            }
            to_beat
        };
        let unread = if is_shared { &[][..] } else { &self.drawn };
        shared.into_iter().for_each(|(feature, offer)| _ = judge(feature, 0, offer));
        let loaded = hear(&mut self.splitter, (self.grower, self.context), unread, ask, judge)?;
        if let Some(best) = best.as_mut().filter(|best| loaded[best.lane] != best.feature) {
            self.splitter.load(&[best.feature], ask);
            best.lane = 0;
        }
        Ok(())
    }

    fn offers_in_parallel(&self, ask: Ask<'_>) -> Result<Vec<(usize, Offer<S::Plan>)>> {
        let Self { grower, context, .. } = *self;
        let offers = |features: &[usize]| {
            let (mut offers, mut top) = (Vec::new(), f64::NEG_INFINITY);
            hear(&mut S::new(grower), (grower, context), features, ask, |feature, _, offer| {
                if let Offer::Split(score, _) = offer {
                    top = top.max(score);
                }
                offers.push((feature, offer));
                // The winner among all the threads' columns so far is at least this good.
                top - ask.node.scoring.slack
            })?;
            Ok(offers)
        };
        let shares = self.drawn.par_chunks(self.drawn.len().div_ceil(rayon::current_num_threads()));
        Ok(shares.map(offers).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }
}

/// Gives `judge` each column's number, lane and offer, and learns from it the score to beat.
/// Returns the columns that are left in the lanes.
#[inline(always)]
fn hear<'a, S: Splitter<'a>>(
    splitter: &mut S,
    (grower, context): (&Grower<'_>, &Context),
    features: &[usize],
    ask: Ask<'_>,
    mut judge: impl FnMut(usize, usize, Offer<S::Plan>) -> f64,
) -> Result<[usize; BATCH]> {
    let (mut features, size) = (features.iter(), splitter.batch_size());
    let (mut lanes, mut to_beat) = ([usize::MAX; BATCH], f64::NEG_INFINITY);
    loop {
        let (mut batch, mut len) = ([usize::MAX; BATCH], 0);
        while len < size
            && let Some(&feature) = features.next()
        {
            match screen::ceiling(grower, feature, features.as_slice(), ask) {
                None => _ = judge(feature, 0, Offer::Constant),
                Some(ceiling) if ceiling <= to_beat + ask.node.scoring.slack / 2.0 => {}
                Some(_) => (batch[len], len) = (feature, len + 1),
            }
        }
        if len == 0 {
            return Ok(lanes);
        }
        context.check()?;
        lanes = batch;
        splitter.load(&lanes[..len], ask);
        for (lane, &feature) in lanes[..len].iter().enumerate() {
            match splitter.offer(lane, ask, to_beat) {
                Offer::Nothing => continue,
                Offer::Constant => _ = judge(feature, lane, Offer::Constant),
                offer => to_beat = judge(feature, lane, offer),
            }
            if to_beat == f64::INFINITY {
                return Ok(lanes);
            }
        }
    }
}
