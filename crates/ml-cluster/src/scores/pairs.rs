//! Scores from the distances between all pairs of rows, in linear memory: a run of rows meets the
//! others cluster by cluster, and keeps only sums.

use std::ops::Range;

use ml_core::tile::{self, Pairing, Panels, Postings};
use ml_core::{Features, Result, Storage, simd};
use rayon::prelude::*;

use super::{Grouped, check_finite};
use crate::kmeans::sparse_norm;

/// The rows that lie across the vector lanes.
const RUN: usize = 32;

/// Adds to each of a run's sums its row's distances to some other rows.
type AddDistances<'a> = Box<dyn Fn(Range<usize>, &mut [f64; RUN]) + 'a>;

impl Grouped {
    /// Each row's mean distance to the rest of its cluster and, if asked, to the nearest other one.
    fn mean_distances(&self, with_others: bool) -> Result<(Vec<f64>, Vec<f64>)> {
        let (x, n_rows) = (self.x.view(), self.rows.len());
        let (mut own, mut other) = (vec![0.0; n_rows], vec![f64::INFINITY; n_rows]);
        let runs = own.par_chunks_mut(RUN).zip(other.par_chunks_mut(RUN)).enumerate();
        runs.with_min_len((1 << 12) / n_rows.max(1) + 1).for_each(|(run, (own, other))| {
            let rows = run * RUN..run * RUN + own.len();
            let (labels, add, mut end) = (&self.labels[rows.clone()], distances_from(x, rows), 0);
            for (cluster, &size) in (0..).zip(&self.sizes) {
                end += size;
                if !with_others && !labels.contains(&cluster) {
                    continue;
                }
                let mut sums = [0.0; RUN];
                add(end - size..end, &mut sums);
                for (at, (&label, sum)) in labels.iter().zip(sums).enumerate() {
                    match label == cluster {
                        true => own[at] = sum / (size - 1).max(1) as f64,
                        false => other[at] = other[at].min(sum / size as f64),
                    }
                }
            }
        });
        check_finite(&own)?;
        Ok((own, other))
    }
}

fn distances_from(x: Features<'_>, rows: Range<usize>) -> AddDistances<'_> {
    let Storage::Dense64(dense) = x.storage() else { return sparse_distances_from(x, rows) };
    let (values, n_cols) = (dense.as_row_major().expect("no gaps"), x.n_cols());
    let run = Panels::pack(&values[rows.start * n_cols..rows.end * n_cols], n_cols);
    Box::new(move |others, sums| {
        let others = &values[others.start * n_cols..others.end * n_cols];
        tile::sweep(Pairing::SquaredGap, others, &run, |_, tile| {
            simd::dispatch!(simd::level(), _ => match run.stride() {
                RUN => for squares in tile.as_chunks::<RUN>().0 {
                    add_roots(sums, squares);
                },
                stride => tile.chunks_exact(stride).for_each(|squares| add_roots(sums, squares)),
            })
        });
    })
}

fn sparse_distances_from(x: Features<'_>, rows: Range<usize>) -> AddDistances<'_> {
    let norm = move |row: usize| sparse_norm(x, row);
    let norms: Vec<f64> = rows.clone().map(norm).collect();
    let run = Postings::new(x.rows(rows.clone()));
    Box::new(move |others, sums| {
        for other in others {
            let (mut squares, other_norm) = ([0.0; RUN], norm(other));
            run.for_each_shared(x, other, |at, a, b| squares[at] -= 2.0 * a * b);
            for ((square, norm), row) in squares.iter_mut().zip(&norms).zip(rows.clone()) {
                *square += norm + other_norm;
                // Most digits have cancelled.
                if *square < 1e-6 * norm {
                    *square = 0.0;
                    let (a, b) = (x.rows(row..row + 1), x.rows(other..other + 1));
                    tile::for_each_pair(a, b, |_, a, b| *square += (a - b) * (a - b));
                }
            }
            add_roots(sums, &squares);
        }
    })
}

#[inline(always)]
fn add_roots(sums: &mut [f64; RUN], squares: &[f64]) {
    for (sum, square) in sums.iter_mut().zip(squares) {
        *sum += square.sqrt();
    }
}

/// Each row's silhouette (Rousseeuw), from -1 to 1: how much nearer it is to its own cluster than
/// to the next. It is 0 for a row that is alone in its cluster, and `None` for noise.
///
/// The time grows with the square of the rows; score a sample of a large input.
pub fn silhouette_samples<'a>(
    x: impl Into<Features<'a>>,
    labels: &[i32],
) -> Result<Vec<Option<f64>>> {
    let (groups, mut scores) = (Grouped::new(x.into(), labels)?, vec![None; labels.len()]);
    if groups.is_comparable() {
        let (own, other) = groups.mean_distances(true)?;
        check_finite(&other)?;
        for (at, (own, other)) in own.into_iter().zip(other).enumerate() {
            let is_neutral = groups.sizes[groups.labels[at] as usize] == 1 || own == other;
            scores[groups.rows[at]] =
                Some(if is_neutral { 0.0 } else { (other - own) / own.max(other) });
        }
    }
    Ok(scores)
}

/// The mean of [`silhouette_samples`]. Higher is better.
pub fn silhouette<'a>(x: impl Into<Features<'a>>, labels: &[i32]) -> Result<Option<f64>> {
    let scores: Vec<f64> = silhouette_samples(x, labels)?.into_iter().flatten().collect();
    Ok((!scores.is_empty()).then(|| scores.iter().sum::<f64>() / scores.len() as f64))
}

/// For each cluster, by rising label, the mean distance between two of its rows; 0 if it has one.
pub fn mean_distance_within<'a>(x: impl Into<Features<'a>>, labels: &[i32]) -> Result<Vec<f64>> {
    let groups = Grouped::new(x.into(), labels)?;
    Ok(groups.means(&groups.mean_distances(false)?.0))
}
