//! Passing over a sparse column without reading the node's rows.
//!
//! A split keeps a column's zeros together, so one of its sides holds only rows with other values.
//! Those are few in a column of words, and limit what it can gain (by Cauchy and Schwarz's
//! inequality). Most columns then cannot beat the best so far, and the tree stays the same.

use ml_core::simd;

use super::Grower;
use super::node::{Impurity, Node, Scoring};
use super::splitter::Ask;

/// A score that no split of the column passes, or `None` if it is zero throughout the node.
/// The columns that come `next` are fetched meanwhile, since they lie all over memory.
#[inline(always)]
pub(super) fn ceiling(
    grower: &Grower<'_>,
    feature: usize,
    next: &[usize],
    ask: Ask<'_>,
) -> Option<f64> {
    if !grower.codes.any_sparse {
        return Some(f64::INFINITY);
    }
    let columns = &grower.codes.columns;
    if let (Some(&soon), Some(&later)) = (next.get(8), next.get(20)) {
        simd::prefetch(&columns[later]);
        simd::prefetch((&raw const columns[later]).wrapping_add(1).wrapping_byte_sub(1));
        simd::prefetch(columns[soon].apart_from_zero().unwrap_or_default().as_ptr());
    }
    match columns[feature].apart_from_zero() {
        Some(rows) if rows.len() <= 32 * ask.samples.len() => {
            of_rows(rows, grower.is_categorical[feature], ask.node)
        }
        _ => Some(f64::INFINITY),
    }
}

#[inline]
fn of_rows(rows: &[u32], is_categorical: bool, node: &Node) -> Option<f64> {
    let Scoring { impurity, scale, baseline, weight, .. } = node.scoring;
    let (mut is_zero, mut apart, mut gain) = (true, 0.0, 0.0);
    for place in rows.iter().filter_map(|&row| node.place_of(row)) {
        let own = node.amounts[place] * scale;
        (is_zero, apart, gain) = (false, apart + own, gain + own * oddness(node, place));
    }
    let rest = weight - apart;
    (!is_zero).then(|| match impurity {
        _ if rest < apart || is_categorical => f64::INFINITY,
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
