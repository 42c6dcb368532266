//! Ordering a node's categories by their mean target, so that they can be searched like numbers.
//!
//! That finds the best subset for regression and for two classes (Fisher). With more classes, a few
//! orders are tried.

use super::codes::{MISSING, Span};
use super::node::Node;
use super::search::Query;

/// With more than two classes, categories are ordered by the share of each of this many heaviest.
const MAX_ORDERS: usize = 4;

#[derive(Default)]
pub(super) struct Categories {
    by_code: Vec<Category>,
    /// The codes in the node. No other has any weight in `by_code`.
    present: Vec<u32>,
}

#[derive(Clone, Copy, Default)]
struct Category {
    weight: f64,
    mean: f64,
    key: u32,
}

impl Categories {
    /// Finds the categories among the keys of `query`, and weighs them.
    pub(super) fn count(&mut self, query: &Query<'_>) {
        let Self { by_code, present } = self;
        present.drain(..).for_each(|code| by_code[code as usize].weight = 0.0);
        by_code.resize(by_code.len().max(query.span.high as usize + 1), Category::default());
        for (&code, weight) in query.keys.iter().zip(&query.node.amounts) {
            let category = &mut by_code[code as usize];
            if category.weight == 0.0 {
                present.push(code);
            }
            category.weight += weight;
        }
    }

    pub(super) fn len(&self) -> usize {
        self.present.len()
    }

    /// Sorts the categories by the mean of a channel, and makes their places the keys.
    pub(super) fn order<'a>(
        &mut self,
        query: &Query<'a>,
        channel: usize,
        keys: &'a mut Vec<u32>,
    ) -> Query<'a> {
        let Self { by_code, present } = self;
        present.iter().for_each(|&code| by_code[code as usize].mean = 0.0);
        let (codes, amounts) = query.node.run(&query.node.channels[channel], query.keys);
        codes.iter().zip(amounts).for_each(|(&code, amount)| by_code[code as usize].mean += amount);
        for &code in present.iter() {
            let category = &mut by_code[code as usize];
            category.mean /= category.weight;
        }
        let mean = |code: u32| by_code[code as usize].mean;
        present.sort_unstable_by(|&a, &b| mean(a).total_cmp(&mean(b)).then(a.cmp(&b)));
        (0..).zip(present.iter()).for_each(|(key, &code)| by_code[code as usize].key = key);
        keys.clear();
        keys.extend(query.keys.iter().map(|&code| by_code[code as usize].key));
        Query { keys, span: Span { low: 0, high: present.len() as u32 - 1 }, ..*query }
    }

    /// The codes on one side of a cut. Unlisted categories go with missing values, so it is the side
    /// without those, or else the lighter.
    pub(super) fn listed(&self, last_left: u32) -> Vec<u32> {
        let (first, second) = self.present.split_at(last_left as usize + 1);
        let pull = |side: &[u32]| {
            let weight: f64 = side.iter().map(|&code| self.by_code[code as usize].weight).sum();
            (side.contains(&MISSING), weight)
        };
        let mut listed = if pull(first) <= pull(second) { first } else { second }.to_vec();
        listed.sort_unstable();
        listed
    }
}

/// About what the best split of `n_categories` scores by chance alone, beyond what two would. Unless
/// this is taken off, a column of many categories wins most nodes with noise.
pub(super) fn luck(query: &Query<'_>, n_categories: usize) -> f64 {
    let Node { scoring, channels, amounts, .. } = query.node;
    let weights = amounts[..query.keys.len()].iter().map(|weight| weight * scoring.scale);
    let (sum, squares) = weights.fold((0.0, 0.0), |(sum, squares), w| (sum + w, squares + w * w));
    // Each category's mean explains one row's worth of the impurity, and a split at the median of
    // those means keeps 2/π of that.
    let one_row = (scoring.perfect - scoring.baseline) * squares / (sum * sum);
    std::f64::consts::FRAC_2_PI * one_row * (n_categories - 2) as f64 / (channels.len() - 1) as f64
}

/// The channels by whose means to order `n_categories`.
pub(super) fn leading_channels(node: &Node, n_categories: usize) -> impl Iterator<Item = usize> {
    let mut leading = [None; MAX_ORDERS];
    if node.channels.len() == 2 || n_categories == 2 {
        leading[0] = Some(1);
    } else {
        let mut channels: Vec<usize> = (0..node.channels.len()).collect();
        channels.sort_by(|&a, &b| node.channels[b].total.total_cmp(&node.channels[a].total));
        leading.iter_mut().zip(channels).for_each(|(slot, channel)| *slot = Some(channel));
    }
    leading.into_iter().flatten()
}
