//! How far each row must reach to hold a number of rows, and the knee of those distances.

use ml_core::simd::{self, f64x8, prelude::*};
use ml_core::{Context, Result, ensure};
use ml_neighbors::{Leaves, shortlist};
use rayon::prelude::*;

use crate::graph::all_pairs::{self, FEW};
use crate::graph::{LEAF, places};

/// For each position, the reduced distance to its `k`th nearest row, counting itself.
pub(super) fn k_distances(leaves: &Leaves<'_>, k: usize, context: &Context) -> Result<Vec<f64>> {
    let n_rows = leaves.rows().len();
    ensure!(k <= n_rows, Setting, "min_samples is {k}, but there are only {n_rows} rows; lower it");
    let stage = context.stage("rows", n_rows);
    if leaves.is_small() && k <= FEW {
        stage.advance(n_rows)?;
        return Ok(all_pairs::k_distances(leaves, k));
    }
    let mut all = vec![0.0; n_rows];
    let lists = || vec![Nearest::default(); LEAF];
    all.par_chunks_mut(LEAF).with_min_len(leaves.per_task()).enumerate().try_for_each_init(
        lists,
        |lists, (leaf, out)| {
            lists.iter_mut().for_each(Nearest::clear);
            leaves.walk(leaf, [f64::INFINITY; LEAF], &|_| true, &mut |met, limits| {
                simd::dispatch!(simd::level(), simd => for place in places(met.finders) {
                    let reduced = &met.reduced[place];
                    let found = places(shortlist(simd, reduced, met.found[place], k));
                    if let Some(kth) = lists[place].extend(simd, k, found.map(|at| reduced[at])) {
                        limits[place] = kth.next_down();
                    }
                });
            });
            out.iter_mut().zip(lists).for_each(|(out, list)| *out = list.kth(k));
            stage.advance(out.len())
        },
    )?;
    Ok(all)
}

/// The least distances that a row has found: in order if [`FEW`] will do, and otherwise in a list.
#[derive(Clone, Default)]
struct Nearest {
    few: [f64; FEW],
    many: Vec<f64>,
}

impl Nearest {
    fn clear(&mut self) {
        self.few.fill(f64::INFINITY);
        self.many.clear();
    }

    /// Returns the `k`th least so far, when that is worth finding.
    #[inline(always)]
    fn extend<S: Simd>(
        &mut self,
        simd: S,
        k: usize,
        found: impl Iterator<Item = f64>,
    ) -> Option<f64> {
        if k > FEW {
            self.many.extend(found);
            return (self.many.len() > k + k / 4).then(|| self.kth(k));
        }
        let mut few = f64x8::load_array(simd, self.few);
        for new in found {
            // An insertion without a branch to mispredict.
            few = few.min(few.shift_elements_right::<1>(0.0).max(new));
        }
        self.few = few.to_array();
        Some(self.few[k - 1])
    }

    fn kth(&mut self, k: usize) -> f64 {
        if k <= FEW {
            return self.few[k - 1];
        }
        let kth = *self.many.select_nth_unstable_by_key(k - 1, |reduced| reduced.to_bits()).1;
        self.many.truncate(k);
        kth
    }
}

/// Where sorted distances turn upwards: the one farthest below the chord of the upper half of the
/// curve. The scale is logarithmic, so that a few far rows do not drag the knee to the end.
pub(super) fn knee(mut distances: Vec<f64>) -> f64 {
    distances.par_sort_unstable_by_key(|distance| distance.to_bits());
    let start = distances.partition_point(|&distance| distance == 0.0).max(distances.len() / 2);
    let curve = &distances[start..];
    let (Some(low), Some(high)) = (curve.first(), curve.last()) else { return 0.0 };
    let slope = (high.ln() - low.ln()) / (curve.len() - 1).max(1) as f64;
    let sag: Vec<f64> = (0..curve.len()).map(|at| slope * at as f64 - curve[at].ln()).collect();
    curve[ml_core::math::argmax(&sag)]
}
