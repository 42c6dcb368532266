//! Passing over a sparse column without reading the node's rows.
//!
//! A split keeps a column's zeros together, so one of its sides holds only rows with other values.
//! Those are few in a column of words, and limit what it can gain (by Cauchy and Schwarz's
//! inequality). Most columns then cannot beat the best so far, and the tree stays the same.

use super::Grower;
use super::node::{Impurity, Node, Scoring};
use super::splitter::Ask;

/// A score that no split of the column passes, or `None` if it is zero throughout the node.
#[inline]
pub(super) fn ceiling(grower: &Grower<'_>, feature: usize, ask: Ask<'_>) -> Option<f64> {
    let Ask { node, samples, .. } = ask;
    let stored = grower.codes.any_sparse.then(|| grower.codes.columns[feature].apart_from_zero());
    let Some(rows) = stored.flatten().filter(|rows| rows.size_hint().1 <= Some(8 * samples.len()))
    else {
        return Some(f64::INFINITY);
    };
    let Scoring { impurity, scale, baseline, weight, .. } = node.scoring;
    let (mut is_zero, mut apart, mut gain) = (true, 0.0, 0.0);
    for place in rows.filter_map(|row| node.place_of(row, samples)) {
        let own = node.amounts[place] * scale;
        (is_zero, apart, gain) = (false, apart + own, gain + own * oddness(node, place));
    }
    let rest = weight - apart;
    (!is_zero).then(|| match impurity {
        _ if rest < apart || grower.is_categorical[feature] => f64::INFINITY,
        Impurity::Entropy => baseline + gain,
        Impurity::Gini | Impurity::Variance => baseline + gain * weight / rest,
    })
}

/// What setting one sample apart can gain, for each unit of its weight.
fn oddness(node: &Node, place: usize) -> f64 {
    let Scoring { impurity, scale, baseline, weight, .. } = node.scoring;
    if impurity == Impurity::Variance {
        return (node.amounts[node.amounts.len() / 2 + place] / node.amounts[place]).powi(2);
    }
    let class = node.channels.partition_point(|channel| channel.samples.end <= place);
    let share = node.channels[class].total * scale / weight;
    match impurity {
        Impurity::Gini => 1.0 - 2.0 * share + baseline / weight,
        _ => 1.0 - share.max(f64::MIN_POSITIVE).ln(),
    }
}
