//! Fewer points that look the same, so that a picture's size does not grow with its data.

use std::collections::HashSet;

use super::Point;

/// The size of the even sample in a scatter.
pub(crate) const MAX_POINTS: usize = 2_500;
/// The side in pixels of a patch that shows a point if it holds any.
const PATCH: f64 = 8.0;
const MAX_CORNERS: usize = 1_000;

/// Keeps the same share of each series, which shows where rows are dense, and then a point in every
/// patch that would otherwise seem empty, so that no outlier is lost. Small series keep more.
pub(crate) fn scatter(series: &mut [&mut Vec<Point>]) {
    let total: usize = series.iter().map(|points| points.len()).sum();
    if total <= MAX_POINTS {
        return;
    }
    let fewest = (MAX_POINTS / series.len()).min(25) as f64;
    let patch = |&[x, y]: &Point| [(x / PATCH) as u16, (y / PATCH) as u16];
    // Multiples of the golden ratio fall evenly, and in step with no period of the rows.
    let is_sampled = |at: usize, n: usize| {
        let share = (MAX_POINTS as f64 / total as f64).max(fewest / n as f64);
        (at as f64 * std::f64::consts::GOLDEN_RATIO).fract() < share
    };
    let mut shown = HashSet::new();
    for points in series.iter() {
        let sampled = (0..points.len()).filter(|&at| is_sampled(at, points.len()));
        shown.extend(sampled.map(|at| patch(&points[at])));
    }
    for points in series {
        let is_kept =
            |&at: &usize| is_sampled(at, points.len()) || shown.insert(patch(&points[at]));
        **points = (0..points.len()).filter(is_kept).map(|at| points[at]).collect();
    }
}

/// Leaves out each corner that lies near the one before it, but never the last.
pub(crate) fn line(mut points: Vec<Point>) -> Vec<Point> {
    let (last, mut near) = (points.pop(), 0.5);
    loop {
        points.dedup_by(|a, b| (a[0] - b[0]).abs().max((a[1] - b[1]).abs()) < near);
        if points.len() < MAX_CORNERS {
            points.extend(last);
            return points;
        }
        near *= 1.5;
    }
}
