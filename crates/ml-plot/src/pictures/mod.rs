//! The pictures, each made from plain numbers and labels.

pub(crate) mod bars;
pub(crate) mod clusters;
pub(crate) mod curves;
pub(crate) mod dendrogram;
pub(crate) mod grids;
pub(crate) mod regions;
pub(crate) mod regression;
pub(crate) mod rules;
pub(crate) mod tree;

use ml_core::{Result, ensure};

use crate::draw::Point;

/// Refuses a list that should have one item for each of `expected` others.
fn check_len(what: &str, got: usize, expected: usize) -> Result<()> {
    ensure!(got == expected, Shape, "expected {expected} {what}, got {got}");
    Ok(())
}

fn pairs(x: &[f64], y: &[f64]) -> Result<Vec<Point>> {
    check_len("values up, one for each across", y.len(), x.len())?;
    Ok(x.iter().zip(y).map(|(&x, &y)| [x, y]).collect())
}

/// The points of each of `n_groups`, where `groups` gives that of each point.
fn grouped(
    points: Vec<Point>,
    groups: impl ExactSizeIterator<Item = usize>,
    n_groups: usize,
) -> Result<Vec<Vec<Point>>> {
    check_len("labels, one for each point", groups.len(), points.len())?;
    let mut lists = vec![Vec::new(); n_groups];
    for (point, group) in points.into_iter().zip(groups) {
        ensure!(group < n_groups, Shape, "expected a label below {n_groups}, got {group}");
        lists[group].push(point);
    }
    Ok(lists)
}

/// The finite values, rising.
fn sorted(values: impl IntoIterator<Item = f64>) -> Vec<f64> {
    let mut values: Vec<f64> = values.into_iter().filter(|value| value.is_finite()).collect();
    values.sort_unstable_by(f64::total_cmp);
    values
}

/// The place that lies `share` of the way through a range, however wide that is.
fn between([low, high]: [f64; 2], share: f64) -> f64 {
    (low * (1.0 - share) + high * share).clamp(low, high)
}
