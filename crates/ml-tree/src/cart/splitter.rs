//! The best split of one column in one node.
//!
//! Missing values, categories and random thresholds all come down to giving the rows other keys, and
//! running the same search on those.

use super::node::{Impurity, Node, Sample};
use super::ranks::{MISSING, Span};
use super::search::{Cut, Query, Search};
use super::{Grower, Thresholds};
use crate::dice::Dice;

/// With more than two classes, categories are ordered by the share of each of this many heaviest.
const MAX_CATEGORY_ORDERS: usize = 4;

/// Which codes go left.
#[derive(Clone, Debug)]
pub(super) enum Rule {
    /// Those up to the cut. `missing_right` is `None` if the node has no missing value.
    UpTo { cut: Cut, missing_right: Option<bool> },
    /// Those whose value is at most `threshold`.
    Drawn { threshold: f64, missing_right: Option<bool> },
    /// These, in rising order. [`MISSING`] is never among them.
    Listed(Vec<u32>),
}

#[derive(Clone, Debug)]
pub(super) struct Candidate {
    pub(super) feature: usize,
    pub(super) score: f64,
    pub(super) rule: Rule,
}

/// What one column had to offer.
pub(super) enum Offer {
    Constant,
    Nothing,
    Better(Candidate),
}

/// A node, and the score that a split of it has to beat.
#[derive(Clone, Copy)]
pub(super) struct Ask<'a> {
    pub(super) node: &'a Node,
    pub(super) samples: &'a [Sample],
    pub(super) to_beat: f64,
    pub(super) dice: Dice,
}

/// The buffers of one thread.
pub(super) struct Splitter<'a> {
    grower: &'a Grower<'a>,
    search: Search,
    codes: Vec<u32>,
    keys: Vec<u32>,
    /// By code; all default between searches.
    categories: Vec<Category>,
    present: Vec<u32>,
}

#[derive(Clone, Copy, Default)]
struct Category {
    weight: f64,
    order_by: f64,
    key: u32,
}

impl<'a> Splitter<'a> {
    pub(super) fn new(grower: &'a Grower<'a>) -> Self {
        let search = Search::new(grower.limits.min_samples_leaf);
        let (codes, keys, categories, present) = Default::default();
        Self { grower, search, codes, keys, categories, present }
    }

    /// Reads one column of a node into [`codes`](Self::codes), and returns their span.
    #[inline]
    pub(super) fn gather(&mut self, feature: usize, node: &Node, samples: &[Sample]) -> Span {
        if self.codes.len() < samples.len() {
            self.codes.resize(samples.len(), 0);
        }
        let codes = &mut self.codes[..samples.len()];
        self.grower.ranks.columns[feature].gather(node, samples, codes)
    }

    pub(super) fn codes(&self) -> &[u32] {
        &self.codes
    }

    #[inline]
    pub(super) fn offer(&mut self, feature: usize, ask: Ask<'_>) -> Offer {
        let span = self.gather(feature, ask.node, ask.samples);
        if span.low == span.high {
            return Offer::Constant;
        }
        let found = if self.grower.ranks.columns[feature].is_categorical {
            self.best_categories(ask, span, feature)
        } else if self.grower.thresholds == Thresholds::Random {
            self.random_threshold(ask, span, feature)
        } else if span.low == MISSING {
            self.best_with_missing(ask, span)
        } else {
            let keys = &self.codes[..ask.samples.len()];
            let cut = self.search.best_cut(&self.grower.query(ask, keys, span));
            cut.map(|cut| (cut.score, Rule::UpTo { cut, missing_right: None }))
        };
        found.map_or(Offer::Nothing, |(score, rule)| {
            Offer::Better(Candidate { feature, score, rule })
        })
    }

    /// Moves a cut that was found on a grid to the best place between its neighbours. The column's
    /// codes must be the last ones gathered.
    pub(super) fn refine(&mut self, candidate: &mut Candidate, ask: Ask<'_>) {
        let Rule::UpTo { cut, missing_right } = &mut candidate.rule else { return };
        while cut.step > 1 {
            let span = Span { low: cut.key.saturating_sub(cut.step), high: cut.key + cut.step };
            let missing = if *missing_right == Some(true) { span.high } else { span.low };
            let key =
                |code: u32| if code == MISSING { missing } else { code.clamp(span.low, span.high) };
            let Some(finer) = self.search_keys(ask, key) else { break };
            (*cut, candidate.score) = (finer, finer.score);
        }
    }

    /// The best cut of the keys that `key` gives to the gathered codes.
    fn search_keys(&mut self, ask: Ask<'_>, key: impl Fn(u32) -> u32) -> Option<Cut> {
        self.keys.clear();
        self.keys.extend(self.codes[..ask.samples.len()].iter().map(|&code| key(code)));
        let span = self.keys.iter().fold(Span::EMPTY, |span, &key| span.with(key));
        self.search.best_cut(&self.grower.query(ask, &self.keys, span))
    }

    fn lowest_present(&self, ask: Ask<'_>) -> u32 {
        let codes = self.codes[..ask.samples.len()].iter();
        codes.fold(u32::MAX, |low, code| low.min(code.wrapping_sub(1))) + 1
    }

    /// Tries missing values below all the others, which also tries them alone, and then with the highest.
    fn best_with_missing(&mut self, mut ask: Ask<'_>, span: Span) -> Option<(f64, Rule)> {
        let mut best = None;
        for (missing, missing_right) in [(self.lowest_present(ask) - 1, false), (span.high, true)] {
            let key = |code| if code == MISSING { missing } else { code };
            if let Some(cut) = self.search_keys(ask, key) {
                best = Some((cut.score, Rule::UpTo { cut, missing_right: Some(missing_right) }));
                ask.to_beat = cut.score;
            }
        }
        best
    }

    fn random_threshold(
        &mut self,
        ask: Ask<'_>,
        span: Span,
        feature: usize,
    ) -> Option<(f64, Rule)> {
        let values = &self.grower.ranks.columns[feature].values;
        let mut dice = ask.dice.fork(feature as u64 + 2);
        let has_missing = span.low == MISSING;
        let low = values[if has_missing { self.lowest_present(ask) } else { span.low } as usize];
        let high = values[span.high as usize];
        // With one value beside the missing ones, the only split is between them.
        let (threshold, missing_right) = match low < high {
            true => (dice.between(low, high), dice.below(2) == 1),
            false => (f64::INFINITY, true),
        };
        let key = |code: u32| {
            u32::from((values[code as usize] > threshold) | ((code == MISSING) & missing_right))
        };
        let cut = self.search_keys(ask, key)?;
        Some((
            cut.score,
            Rule::Drawn { threshold, missing_right: has_missing.then_some(missing_right) },
        ))
    }

    /// Orders the categories by their mean target, which finds the best subset for regression and for
    /// two classes (Fisher), and searches them as if they were numbers.
    fn best_categories(
        &mut self,
        mut ask: Ask<'_>,
        span: Span,
        feature: usize,
    ) -> Option<(f64, Rule)> {
        let mut categories = std::mem::take(&mut self.categories);
        categories.resize(categories.len().max(span.high as usize + 1), Category::default());
        self.present.clear();
        for (&code, sample) in self.codes.iter().zip(ask.samples) {
            let category = &mut categories[code as usize];
            if category.weight == 0.0 {
                self.present.push(code);
            }
            category.weight += sample.weight;
        }
        let is_random = self.grower.thresholds == Thresholds::Random;
        let mut best = None;
        for channel in leading_channels(ask.node, is_random || self.present.len() == 2) {
            let mut dice = ask.dice.fork(feature as u64 + 2);
            self.order_categories(ask, channel, is_random.then_some(dice), &mut categories);
            let drawn = is_random.then(|| dice.below(self.present.len() - 1) as u32);
            let key = |code: u32| {
                let key = categories[code as usize].key;
                drawn.map_or(key, |drawn| u32::from(key > drawn))
            };
            if let Some(cut) = self.search_keys(ask, key) {
                let sides = self.present.split_at(drawn.unwrap_or(cut.key) as usize + 1);
                best = Some((cut.score, Rule::Listed(side_to_list(sides, &categories))));
                ask.to_beat = cut.score;
            }
        }
        self.present.iter().for_each(|&code| categories[code as usize] = Category::default());
        self.categories = categories;
        best
    }

    /// Sorts `present` by the mean of a channel, or by chance, and gives each category its place as key.
    fn order_categories(
        &mut self,
        Ask { node, samples, .. }: Ask<'_>,
        channel: usize,
        dice: Option<Dice>,
        categories: &mut [Category],
    ) {
        self.present.iter().for_each(|&code| categories[code as usize].order_by = 0.0);
        for place in node.channels[channel].samples.clone() {
            let residual = node.sums_residuals(channel).then(|| node.residuals[place]);
            categories[self.codes[place] as usize].order_by +=
                residual.unwrap_or(samples[place].weight);
        }
        for &code in &self.present {
            let category = &mut categories[code as usize];
            let drawn = dice.map(|dice| dice.fork(code.into()).between(0.0, 1.0));
            category.order_by = drawn.unwrap_or(category.order_by / category.weight);
        }
        let order_by = |code: u32| categories[code as usize].order_by;
        self.present.sort_unstable_by(|&a, &b| order_by(a).total_cmp(&order_by(b)).then(a.cmp(&b)));
        (0..).zip(&self.present).for_each(|(key, &code)| categories[code as usize].key = key);
    }
}

impl Grower<'_> {
    #[inline]
    fn query<'a>(&self, ask: Ask<'a>, keys: &'a [u32], span: Span) -> Query<'a> {
        let Ask { node, samples, to_beat, .. } = ask;
        Query {
            node,
            samples,
            keys,
            span,
            to_beat,
            allows_grid: self.thresholds == Thresholds::Grid,
        }
    }
}

/// The channels by whose means to order categories.
fn leading_channels(node: &Node, one_will_do: bool) -> impl Iterator<Item = usize> {
    let mut leading = [usize::MAX; MAX_CATEGORY_ORDERS];
    if node.impurity == Impurity::Variance || node.channels.len() == 2 || one_will_do {
        leading[0] = 1;
    } else {
        let mut channels: Vec<usize> = (0..node.channels.len()).collect();
        channels.sort_by(|&a, &b| node.channels[b].total.total_cmp(&node.channels[a].total));
        leading.iter_mut().zip(channels).for_each(|(slot, channel)| *slot = channel);
    }
    leading.into_iter().take_while(|&channel| channel != usize::MAX)
}

/// Unlisted categories go with missing values, so list the side without those, or else the lighter.
fn side_to_list((first, second): (&[u32], &[u32]), categories: &[Category]) -> Vec<u32> {
    let pull = |side: &[u32]| {
        let weight: f64 = side.iter().map(|&code| categories[code as usize].weight).sum();
        (side.contains(&MISSING), weight)
    };
    let mut listed = if pull(first) <= pull(second) { first } else { second }.to_vec();
    listed.sort_unstable();
    listed
}
