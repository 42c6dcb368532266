//! [`Leaves`](crate::Leaves) of wide dense rows, where a tree's boxes rule out little. A tile of
//! sketches sifts the pairs of two leaves, and those that pass are measured where they lie.

use ml_core::simd::{self, f32x16, prelude::*};
use ml_core::tile::{self, Panels};
use ml_core::{Dense, FeatureMatrix, Features, Real, with_values};
use rayon::prelude::*;

use super::Factors;
use super::sketch::Sketcher;
use crate::{Distance, Leaves, Meeting, Metric};

const LEAF: usize = Leaves::LEN;
/// The columns of the sketches by which the rows are ordered.
const ORDERING_COLUMNS: usize = 32;

pub(crate) struct Sieve<'a> {
    x: Features<'a>,
    /// The values row after row, if `x` has them otherwise.
    copy: Option<FeatureMatrix>,
    distance: Distance,
    factors: Factors,
    /// The row number at each position.
    pub(crate) rows: Vec<u32>,
    /// The sketches are by position. Gower's distance has none.
    sketches: Option<(Sketcher, Vec<f32>)>,
}

/// Some positions, loaded to be measured from.
pub(crate) struct Queries {
    positions: Vec<usize>,
    values: Vec<f64>,
}

impl<'a> Sieve<'a> {
    /// `order` lists the rows of a matrix with near ones together.
    pub(crate) fn new(
        distance: &Distance,
        x: Features<'a>,
        order: fn(Dense<'_, f32>) -> Vec<u32>,
    ) -> Self {
        fn by_rows<T: Real>(x: Dense<'_, T>) -> Option<FeatureMatrix> {
            x.as_row_major().is_none().then_some(())?;
            FeatureMatrix::row_major(x.row_major().into(), x.n_rows(), x.n_cols()).ok()
        }
        let (n_rows, factors) = (x.n_rows(), Factors::new(distance, x));
        let copy = with_values!(x, |dense| by_rows(dense), |_| None);
        let mut rows = Vec::from_iter(0..n_rows as u32);
        let sketches = (distance.metric != Metric::Gower).then(|| {
            let x = copy.as_ref().map_or(x, FeatureMatrix::view);
            let sketcher = Sketcher::new(distance, x, &factors);
            let width = sketcher.width();
            let mut all = vec![0.0; n_rows * width];
            all.par_chunks_mut(3 * LEAF * width).enumerate().for_each(|(run, out)| {
                let first = run * 3 * LEAF;
                let factor = |row| factors.of(first + row);
                with_values!(
                    x.rows(first..first + out.len() / width),
                    |run| sketcher.write_rows(&run.row_major(), factor, out),
                    |_| unreachable!("the rows are dense")
                );
            });
            let matrix = Dense::from_rows(&all, n_rows, width);
            rows = order(matrix.columns(0..ORDERING_COLUMNS.min(width - 1)));
            let ordered: Vec<_> =
                rows.iter().map(|&row| &all[row as usize * width..][..width]).collect();
            (sketcher, ordered.concat())
        });
        Self { x, copy, distance: distance.clone(), factors, rows, sketches }
    }

    fn view(&self) -> Features<'_> {
        self.copy.as_ref().map_or(self.x, FeatureMatrix::view)
    }

    pub(crate) fn load(&self, positions: Vec<usize>) -> Queries {
        let mut values = vec![0.0; positions.len() * self.x.n_cols()];
        for (out, &position) in values.chunks_mut(self.x.n_cols()).zip(&positions) {
            let row = self.rows[position] as usize;
            self.view().rows(row..row + 1).copy_to(out);
            let factor = self.factors.of(row);
            out.iter_mut().for_each(|value| *value *= factor);
        }
        Queries { positions, values }
    }

    /// The reduced distance from the query at `place` to the position `to`.
    pub(crate) fn measure(&self, queries: &Queries, place: usize, to: usize) -> f64 {
        let (from, n_cols) = (queries.positions[place], self.x.n_cols());
        if from == to {
            return 0.0;
        }
        let (query, row) = (&queries.values[place * n_cols..][..n_cols], self.rows[to] as usize);
        let (own, factor) = (self.factors.of(self.rows[from] as usize), self.factors.of(row));
        with_values!(
            self.view(),
            |x| self.distance.dense(query, own, x.as_row(row).expect("whole rows"), factor),
            |_| unreachable!("the rows are dense")
        )
    }

    /// Has the rows of a leaf, which are `queries`, meet each of the leaves `others`.
    pub(crate) fn walk(
        &self,
        queries: &Queries,
        others: &mut dyn Iterator<Item = usize>,
        (met, limits): (&mut Meeting, &mut [f64; LEAF]),
        visit: &mut dyn FnMut(&Meeting, &mut [f64; LEAF]),
    ) {
        let (mut offsets, mut bounds) = ([0.0; LEAF], [[0.0; LEAF]; LEAF]);
        let sifting = self.sketches.as_ref().map(|(sketcher, sketches)| {
            let mut own = vec![0.0; LEAF * sketcher.width()];
            let used = queries.positions.len() * sketcher.width();
            sketcher.write_queries(&queries.values, &mut own[..used], &mut offsets);
            (sketcher, sketches, Panels::pack(&own, sketcher.width()))
        });
        for leaf in others {
            let positions = leaf * LEAF..self.rows.len().min((leaf + 1) * LEAF);
            let searching = (0..LEAF).fold(0, |bits, at| bits | u32::from(limits[at] >= 0.0) << at);
            if searching == 0 {
                return;
            }
            let mut passing = [searching; LEAF];
            if let Some((sketcher, sketches, own)) = &sifting {
                let width = sketcher.width();
                let theirs = &sketches[positions.start * width..positions.end * width];
                let out = bounds[..positions.len()].as_flattened_mut();
                tile::fill(sketcher.pairing(), theirs, own, out);
                let cutoffs = std::array::from_fn(|at| sketcher.cutoff(limits[at], offsets[at]));
                sift(&bounds, &cutoffs, &mut passing);
            }
            (met.leaf, met.finders, met.found) = (leaf, 0, [0; LEAF]);
            for ((at, to), mut passing) in positions.enumerate().zip(passing) {
                while passing != 0 {
                    let place = passing.trailing_zeros() as usize;
                    passing &= passing - 1;
                    met.reduced[place][at] = self.measure(queries, place, to);
                    let is_found = u32::from(met.reduced[place][at] <= limits[place]);
                    met.note(place, met.found[place] | is_found << at);
                }
            }
            visit(met, limits);
        }
    }
}

/// Clears the bit of each bound that is above its cutoff. One that overflowed to NaN passes.
fn sift(bounds: &[[f32; LEAF]; LEAF], cutoffs: &[f32; LEAF], passing: &mut [u32; LEAF]) {
    simd::dispatch!(simd::level(), simd => {
        for (half, cutoffs) in cutoffs.as_chunks::<16>().0.iter().enumerate() {
            let cutoffs = f32x16::load_array_ref(simd, cutoffs);
            for (bounds, passing) in bounds.iter().zip(&mut *passing) {
                let above = f32x16::load_array_ref(simd, &bounds.as_chunks().0[half]).simd_gt(cutoffs);
                *passing &= !(above.to_bitmask() << (16 * half)) as u32;
            }
        }
    });
}
