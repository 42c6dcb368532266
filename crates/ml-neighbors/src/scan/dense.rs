//! The scan of dense rows: tiles of sketches, with a block of queries across the vector lanes.

use std::ops::Range;

use ml_core::simd::{self, f32x16, prelude::*};
use ml_core::tile::{self, Panels};
use ml_core::{Dense, FeatureMatrix, Features, Real, blocks, memory, scratch, with_values};

use super::Factors;
use super::sketch::Sketcher;
use crate::found::{Engine, Found, Rows, hit, reduced_of};
use crate::{Distance, Metric};

/// Sketches are kept if they are projected or this few values. Others are made anew for each block
/// of queries, which costs little and saves a second copy of the rows.
const KEPT_VALUES: usize = 1 << 20;

pub(crate) struct DenseScan<'a> {
    /// Row after row.
    rows: Rows<'a>,
    factors: Factors,
    /// Gower's distance has no bound that is cheaper than itself.
    sketcher: Option<Sketcher>,
    kept: Vec<f32>,
}

impl<'a> DenseScan<'a> {
    pub(crate) fn new<T: Real>(
        distance: &Distance,
        x: Dense<'_, T>,
        lent: Option<Features<'a>>,
    ) -> Self {
        let (n_rows, n_cols) = (x.n_rows(), x.n_cols());
        let factors = Factors::new(distance, x.into());
        let sketcher =
            (distance.metric != Metric::Gower).then(|| Sketcher::new(distance, x.into(), &factors));
        let keeper = sketcher.as_ref().filter(|s| s.projects() || n_rows * n_cols <= KEPT_VALUES);
        let (width, run) = (keeper.map_or(0, Sketcher::width), run_rows(n_cols));
        let rows_of = |first: usize| x.rows(first..n_rows.min(first + run));
        let rows = match lent.filter(|_| x.as_row_major().is_some()) {
            Some(lent) => Rows::Lent(lent),
            None => {
                let mut values = memory::zeros::<T>(n_rows * n_cols);
                blocks::share(&mut values, run * n_cols, &|start, values| {
                    rows_of(start / n_cols).copy_to(values);
                });
                Rows::own(FeatureMatrix::row_major(values, n_rows, n_cols).expect("a whole matrix"))
            }
        };
        let mut kept = memory::zeros(n_rows * width);
        if let Some(sketcher) = keeper {
            blocks::share(&mut kept, run * width, &|start, kept| {
                let first = start / width;
                let factor = |row| factors.of(first + row);
                rows_of(first).with_row_major(|values| sketcher.write_rows(values, factor, kept));
            });
        }
        Self { rows, factors, sketcher, kept }
    }

    /// Searches for the queries `numbers`, one in each slot.
    fn search_block<T: Real>(
        &self,
        values: &[T],
        distance: &Distance,
        (queries, numbers): (Features<'_>, Range<usize>),
        found: &mut Found<'_>,
    ) {
        let (n_rows, n_cols, n_queries) =
            (self.rows.view().n_rows(), queries.n_cols(), numbers.len());
        let mut loaded = scratch::zeros::<f64>(n_queries * n_cols);
        let mut own = scratch::zeros::<f64>(n_queries);
        for (slot, out) in loaded.chunks_exact_mut(n_cols).enumerate() {
            own[slot] = distance.load(queries, numbers.start + slot, out);
        }
        let (loaded, own) = (&*loaded, &*own);
        let measure = |found: &mut Found<'_>, slot: usize, row: usize| {
            let (query, cells) =
                (&loaded[slot * n_cols..][..n_cols], &values[row * n_cols..][..n_cols]);
            let reduced = distance.dense(query, own[slot], cells, self.factors.of(row));
            let (number, hit) = (numbers.start + slot, hit(reduced, row as u32));
            hit < found.limit(slot)
                && simd::dispatch!(simd::level(), simd => found.offer(simd, slot, number, [hit]))
        };
        let Some(sketcher) = &self.sketcher else {
            return (0..n_rows)
                .for_each(|row| (0..n_queries).for_each(|at| _ = measure(found, at, row)));
        };

        let mut sketches = scratch::zeros(n_queries * sketcher.width());
        let mut offsets = scratch::zeros(n_queries);
        sketcher.write_queries(loaded, &mut sketches, &mut offsets);
        let panels = Panels::pack(&sketches, sketcher.width());
        // Rows come in order, so once all the hits are at no distance, no later row can win.
        let cutoff = |found: &Found<'_>, slot: usize| match reduced_of(found.limit(slot)) {
            0.0 if found.within.is_none() => f32::NEG_INFINITY,
            limit => sketcher.cutoff(limit, offsets[slot]),
        };
        let mut cutoffs = scratch::zeros::<f32>(panels.stride());
        cutoffs.fill(f32::NEG_INFINITY);
        (0..n_queries).for_each(|slot| cutoffs[slot] = cutoff(found, slot));
        let mut sift = |sketches: &[f32], first_row: usize| {
            tile::sweep(sketcher.pairing(), sketches, &panels, |rows, tile| {
                for_each_passing(tile, &mut cutoffs, &mut |row, slot, slot_cutoff| {
                    if slot < n_queries && measure(found, slot, first_row + rows.start + row) {
                        *slot_cutoff = cutoff(found, slot);
                    }
                });
            });
        };
        if !self.kept.is_empty() {
            return sift(&self.kept, 0);
        }
        let run = run_rows(n_cols);
        let mut sketches = scratch::zeros(run * sketcher.width());
        for (values, first_row) in values.chunks(run * n_cols).zip((0..).step_by(run)) {
            let sketches = &mut sketches[..values.len() / n_cols * sketcher.width()];
            sketcher.write_rows(values, |row| self.factors.of(first_row + row), sketches);
            sift(sketches, first_row);
        }
    }
}

/// Rows that are sketched together and stay in the cache: a multiple of the tile's height.
fn run_rows(n_cols: usize) -> usize {
    48 * (512 / n_cols).max(1)
}

/// Calls `visit` with the row, the slot and the slot's cutoff, for each cell not above that cutoff.
fn for_each_passing(
    tile: &[f32],
    cutoffs: &mut [f32],
    visit: &mut dyn FnMut(usize, usize, &mut f32),
) {
    let (tile, cutoffs) = (tile.as_chunks::<16>().0, cutoffs.as_chunks_mut::<16>().0);
    let n_lines = cutoffs.len();
    simd::dispatch!(simd::level(), simd => {
        for (line, cutoffs) in cutoffs.iter_mut().enumerate() {
            let mut limits = f32x16::load_array_ref(simd, cutoffs);
            for (row, cells) in tile.chunks_exact(n_lines).enumerate() {
                // A bound that overflowed to NaN proves nothing, and passes.
                let above = f32x16::load_array_ref(simd, &cells[line]).simd_gt(limits);
                let mut passing = !(above.to_bitmask() as u16);
                while passing != 0 {
                    let lane = passing.trailing_zeros() as usize;
                    visit(row, 16 * line + lane, &mut cutoffs[lane]);
                    (passing, limits) = (passing & (passing - 1), f32x16::load_array_ref(simd, cutoffs));
                }
            }
        }
    });
}

impl Engine for DenseScan<'_> {
    fn search(&self, distance: &Distance, queries: Features<'_>, found: &mut Found<'_>) {
        for first in (0..queries.n_rows()).step_by(found.n_slots()) {
            let numbers = first..queries.n_rows().min(first + found.n_slots());
            (0..numbers.len()).for_each(|slot| found.open(slot));
            let block = (queries, numbers.clone());
            with_values!(
                self.rows.view(),
                |rows| self.search_block(&rows.row_major(), distance, block, found),
                |_| unreachable!("the rows are dense")
            );
            numbers.enumerate().for_each(|(slot, number)| found.close(slot, number));
        }
    }

    fn block_rows(&self) -> usize {
        256
    }

    fn rows(&self) -> Rows<'_> {
        self.rows.reborrow()
    }
}
