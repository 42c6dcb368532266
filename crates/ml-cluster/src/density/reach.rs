//! How far each row must reach to hold a number of rows, and the knee of those distances.

use ml_core::{Context, Result, ensure};
use ml_neighbors::Leaves;
use rayon::prelude::*;

use crate::graph::{LEAF, places};

/// As many distances as stay in registers.
const FEW: usize = 8;

/// For each position, the reduced distance to its `k`th nearest row, counting itself.
pub(super) fn k_distances(leaves: &Leaves<'_>, k: usize, context: &Context) -> Result<Vec<f64>> {
    let n_rows = leaves.rows().len();
    ensure!(k <= n_rows, Setting, "min_samples is {k}, but there are only {n_rows} rows; lower it");
    let (mut all, stage) = (vec![0.0; n_rows], context.stage("rows", n_rows));
    let lists = || vec![Nearest::default(); LEAF];
    all.par_chunks_mut(LEAF).enumerate().try_for_each_init(lists, |lists, (leaf, out)| {
        lists.iter_mut().for_each(Nearest::clear);
        leaves.walk(leaf, [f64::INFINITY; LEAF], &|_| true, &mut |met, limits| {
            for place in places(met.finders) {
                let found = places(met.found[place]).map(|at| met.reduced[place][at]);
                if let Some(kth) = lists[place].extend(k, found) {
                    limits[place] = kth.next_down();
                }
            }
        });
        out.iter_mut().zip(lists).for_each(|(out, list)| *out = list.kth(k));
        stage.advance(out.len())
    })?;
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
    fn extend(&mut self, k: usize, found: impl Iterator<Item = f64>) -> Option<f64> {
        if k > FEW {
            self.many.extend(found);
            return (self.many.len() > k + k / 4).then(|| self.kth(k));
        }
        let mut few = self.few;
        for mut carried in found {
            // An insertion without a branch to mispredict.
            for kept in &mut few {
                let lesser = if carried < *kept { carried } else { *kept };
                carried = if carried > *kept { carried } else { *kept };
                *kept = lesser;
            }
        }
        self.few = few;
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
