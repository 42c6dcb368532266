//! The running sum of each cluster, which only the rows that change cluster touch.

use ml_core::{Features, Real, simd, with_values};
use rayon::prelude::*;

use super::centres::Centres;

/// The label of a row that is in no cluster yet.
pub(super) const NONE: i32 = -1;

/// A row that changes cluster.
#[derive(Clone, Copy)]
pub(super) struct Move {
    pub(super) row: u32,
    pub(super) from: i32,
    pub(super) to: i32,
}

#[derive(Clone)]
struct Cluster {
    count: usize,
    weight: f64,
    /// The most that `weight` has been.
    peak: f64,
    /// Dense rows are summed about the first to arrive, so that an offset costs no digits.
    origin: Vec<f64>,
    sum: Vec<f64>,
}

impl Cluster {
    /// Counts a row in or, if `weight` is negative, out. True if the cluster was empty.
    #[inline(always)]
    fn count(&mut self, weight: f64) -> bool {
        let was_empty = self.count == 0;
        if was_empty {
            (self.weight, self.peak) = (0.0, 0.0);
            self.sum.fill(0.0);
        }
        self.count = if weight < 0.0 { self.count - 1 } else { self.count + 1 };
        self.weight += weight;
        self.peak = self.peak.max(self.weight);
        was_empty
    }

    #[inline(always)]
    fn add<T: Real>(&mut self, row: &[T], weight: f64) {
        if self.count(weight) {
            self.origin = row.iter().map(|value| value.to_f64()).collect();
        }
        for ((sum, origin), value) in self.sum.iter_mut().zip(&self.origin).zip(row) {
            *sum += weight * (value.to_f64() - origin);
        }
    }
}

/// The sums of all the clusters. Dense rows must be stored without gaps.
pub(crate) struct Sums(Vec<Cluster>);

impl Sums {
    pub(super) fn new(k: usize, n_cols: usize) -> Self {
        let (origin, sum) = (Vec::new(), vec![0.0; n_cols]);
        Self(vec![Cluster { count: 0, weight: 0.0, peak: 0.0, origin, sum }; k])
    }

    pub(crate) fn of(x: Features<'_>, labels: &[i32], k: usize) -> Self {
        let mut sums = Self::new(k, x.n_cols());
        sums.add(x, labels);
        sums
    }

    /// Adds each row of `x` to the cluster of its label.
    pub(super) fn add(&mut self, x: Features<'_>, labels: &[i32]) {
        let moves = (0..).zip(labels).map(|(row, &to)| Move { row, from: NONE, to });
        self.apply(x, moves, labels.len());
    }

    /// Each thread keeps some clusters and takes their moves in order, so the bits do not depend
    /// on the number of threads.
    pub(super) fn apply(
        &mut self,
        x: Features<'_>,
        moves: impl Iterator<Item = Move> + Clone + Sync,
        n_moves: usize,
    ) {
        // Sharing out narrow rows costs more in skipped moves than it saves.
        let width = x.n_stored() / x.n_rows();
        let parts =
            if width >= 24 && n_moves * width > 1 << 16 { rayon::current_num_threads() } else { 1 };
        let len = self.0.len().div_ceil(parts);
        self.0.par_chunks_mut(len).enumerate().for_each(|(part, clusters)| {
            let (first, moves) = ((part * len) as i32, moves.clone());
            with_values!(
                x,
                |dense| {
                    let (rows, n_cols) = (dense.as_row_major().expect("no gaps"), dense.n_cols());
                    simd::dispatch!(simd::level(), _ => for Move { row, from, to } in moves {
                        let values = &rows[row as usize * n_cols..][..n_cols];
                        if let Some(cluster) = clusters.get_mut((from - first) as usize) {
                            cluster.add(values, -x.weight(row as usize));
                        }
                        if let Some(cluster) = clusters.get_mut((to - first) as usize) {
                            cluster.add(values, x.weight(row as usize));
                        }
                    })
                },
                |csr| for Move { row, from, to } in moves {
                    let (row, weight) = (row as usize, x.weight(row as usize));
                    for (label, weight) in [(from, -weight), (to, weight)] {
                        if let Some(cluster) = clusters.get_mut((label - first) as usize) {
                            cluster.count(weight);
                            csr.for_each_in_row(row, |c, v| cluster.sum[c] += weight * v.to_f64());
                        }
                    }
                }
            )
        });
    }

    /// Whether heavy rows have left a cluster and taken the digits of the light ones with them.
    pub(super) fn is_worn(&self) -> bool {
        self.0.iter().any(|cluster| cluster.count > 0 && cluster.weight < 1e-4 * cluster.peak)
    }

    /// The weight of each cluster.
    pub(super) fn weights(&self) -> Vec<f64> {
        self.0.iter().map(|cluster| if cluster.count > 0 { cluster.weight } else { 0.0 }).collect()
    }

    /// The mean of each cluster. An empty one stays at its place in `before`, or else at zero.
    pub(crate) fn means(&self, before: Option<&Centres>) -> Centres {
        let n_cols = self.0[0].sum.len();
        let mut values = vec![0.0; self.0.len() * n_cols];
        for (label, (cluster, mean)) in self.0.iter().zip(values.chunks_mut(n_cols)).enumerate() {
            if cluster.count > 0 {
                simd::dispatch!(simd::level(), _ => {
                    mean.iter_mut().zip(&cluster.sum).for_each(|(m, sum)| *m = sum / cluster.weight);
                    mean.iter_mut().zip(&cluster.origin).for_each(|(m, origin)| *m += origin);
                });
            } else if let Some(before) = before {
                mean.copy_from_slice(before.get(label));
            }
        }
        Centres::new(values, n_cols)
    }
}
