//! The kernel matrix of one problem, which is never stored whole.

use ml_core::scratch::{self, Scratch};
use ml_core::tile::Lanes;
use ml_core::{Features, Result, Stage, simd};
use rayon::prelude::*;

use super::cache::{Cache, Place};
use crate::Kernel;
use crate::kernel::Function;
use crate::strip::{LONG_ROW, Strip, add_scaled, select};

/// The most rows in a strip.
pub(super) const STRIP: usize = 256;
/// Up to this many columns, a kernel value is as quick to compute as to fetch from main memory.
const CHEAP_COLUMNS: usize = 64;
/// So those are only kept while a useful number of rows fits in the processor's cache.
const CHEAP_BUDGET: usize = 8 << 20;
/// Less work than this, in multiplications, is not worth waking a thread for.
const PARALLEL_WORK: usize = 1 << 22;

/// Packs the rows `members` of `x`.
pub(crate) fn pack<'a, T: Lanes>(
    function: &'a Function,
    x: Features<'a>,
    members: &[u32],
) -> Vec<Strip<'a, T>> {
    members
        .par_chunks(STRIP)
        .map(|members| Strip::new(function, x, members, x.is_sparse()))
        .collect()
}

pub(crate) struct Gram<'a, T> {
    function: &'a Function,
    x: Features<'a>,
    strips: Vec<&'a Strip<'a, T>>,
    /// For each coefficient: its row of `x`.
    pub(crate) rows: Vec<u32>,
    /// For each coefficient: its strip, and its place there.
    places: Vec<(u32, u32)>,
    cache: &'a mut Cache<T>,
    was_used: Vec<bool>,
    n_used: usize,
}

impl<'a, T: Lanes> Gram<'a, T> {
    /// The matrix of the rows in `strips`, in that order.
    pub(crate) fn new(
        function: &'a Function,
        x: Features<'a>,
        strips: impl IntoIterator<Item = &'a Strip<'a, T>>,
        cache: &'a mut Cache<T>,
    ) -> Self {
        let strips: Vec<_> = strips.into_iter().collect();
        let rows: Vec<u32> = strips.iter().flat_map(|strip| strip.members()).copied().collect();
        let places = strips.iter().zip(0..).flat_map(|(strip, at)| {
            (0..strip.members().len() as u32).map(move |place| (at, place))
        });
        let (places, was_used) = (places.collect(), vec![false; rows.len()]);
        let mut gram = Self { function, x, strips, rows, places, cache, was_used, n_used: 0 };
        gram.reset_cache();
        gram
    }

    fn is_cheap(&self) -> bool {
        let is_custom = matches!(self.function.kernel, Kernel::Custom(_));
        self.x.n_cols() <= CHEAP_COLUMNS && !self.x.is_sparse() && !is_custom
    }

    fn row_bytes(&self) -> usize {
        self.rows.len() * size_of::<T>()
    }

    fn reset_cache(&mut self) {
        let bytes = match self.is_cheap() {
            true if 512 * self.row_bytes() > CHEAP_BUDGET => 0,
            true => CHEAP_BUDGET,
            false => usize::MAX,
        };
        self.cache.reset(self.rows.len(), self.strips.len(), bytes);
    }

    /// With far fewer rows than columns nearly every row becomes a support vector, and the strips are
    /// too large to read for a few at a time. So all kernel rows are then computed at the start.
    pub(super) fn fill_cache_if_wide(&mut self, stage: &Stage<'_>) -> Result<()> {
        let len = self.rows.len();
        let is_wide = !self.x.is_sparse() && self.x.n_cols() >= LONG_ROW.max(4 * len);
        if is_wide && len <= LONG_ROW && self.cache.holds(len) {
            let unchanged = Vec::from_iter((0..len).map(|at| (at, 0.0)));
            for run in unchanged.chunks(96) {
                self.add_rows(run, &mut vec![0.0; len], stage)?;
            }
        }
        Ok(())
    }

    /// Whether kernel rows are being computed again and again. This steers the solver, so it must not
    /// depend on this cache's share of the budget, which follows the number of threads.
    pub(super) fn gains_by_shrinking(&self) -> bool {
        let overflows = 2 * self.n_used * self.row_bytes() > self.cache.whole_budget;
        self.rows.len() > 2048 && (self.is_cheap() || overflows)
    }

    /// Calls `solve` on the matrix of `members` alone, which borrows the cache meanwhile.
    pub(super) fn with_part<R>(
        &mut self,
        members: &[usize],
        solve: impl FnOnce(&mut Gram<'_, T>) -> R,
    ) -> R {
        let rows: Vec<u32> = members.iter().map(|&at| self.rows[at]).collect();
        let strips = pack(self.function, self.x, &rows);
        let result = solve(&mut Gram::new(self.function, self.x, &strips, self.cache));
        self.reset_cache();
        result
    }

    /// The square matrix of `members`, with each row padded to a multiple of 8.
    pub(super) fn block(&self, members: &[usize]) -> Scratch<f64> {
        let (len, stride) = (members.len(), members.len().next_multiple_of(8));
        let mut all = scratch::zeros(len * stride);
        let block: &mut [f64] = &mut all;
        let slot = |at: usize| self.cache.slot(members[at]).filter(|_| !self.is_cheap());
        let new: Vec<usize> = (0..len).filter(|&at| slot(at).is_none()).collect();
        for (a, slot) in (0..len).filter_map(|at| Some((at, slot(at)?))) {
            for (cell, &b) in block[a * stride..].iter_mut().zip(members) {
                let (strip, place) = self.places[b];
                *cell = self.cache.stores[strip as usize][slot * STRIP + place as usize].to_f64();
            }
            new.iter().for_each(|&b| block[b * stride + a] = block[a * stride + b]);
        }
        if !new.is_empty() {
            let rows = select(self.x, new.iter().map(|&at| self.rows[members[at]]));
            let every: Vec<u32> = (0..new.len() as u32).collect();
            let strip = Strip::<T>::new(self.function, rows.view(), &every, self.x.is_sparse());
            strip.evaluate(rows.view(), &mut |run, values, step| {
                for (&a, values) in new[run].iter().zip(values.chunks(step)) {
                    let out = &mut block[a * stride..][..len];
                    if new.len() == len {
                        out.iter_mut().zip(values).for_each(|(out, value)| *out = value.to_f64());
                    } else {
                        new.iter().zip(values).for_each(|(&b, value)| out[b] = value.to_f64());
                    }
                }
            });
        }
        all
    }

    /// Adds to `sums` the kernel row of each coefficient, times its change.
    pub(super) fn add_rows(
        &mut self,
        changes: &[(usize, f64)],
        sums: &mut [f64],
        stage: &Stage<'_>,
    ) -> Result<()> {
        for changes in changes.chunks(512) {
            stage.advance(0)?;
            for &(at, _) in changes {
                self.n_used += usize::from(!std::mem::replace(&mut self.was_used[at], true));
            }
            let places = self.cache.places(changes.iter().map(|&(at, _)| at));
            let new: Vec<usize> =
                (0..changes.len()).filter(|&c| matches!(places[c], Place::New(_))).collect();
            let rows = select(self.x, new.iter().map(|&change| self.rows[changes[change].0]));
            let update = Update { changes, places: &places, new: &new, rows: rows.view() };

            let mut rest = &mut *sums;
            let parts = self.strips.iter().map(|strip| rest.split_off_mut(..strip.members().len()));
            let work: Vec<_> =
                parts.flatten().zip(&self.strips).zip(&mut self.cache.stores).collect();
            let per_strip = STRIP * (rows.view().n_stored() + 32 * new.len() + 16 * changes.len());
            let work = work.into_par_iter().with_min_len(PARALLEL_WORK.div_ceil(per_strip));
            work.for_each(|((sums, strip), store)| update.apply(strip, store, sums));
        }
        Ok(())
    }
}

/// One round's changes, as every strip applies them.
struct Update<'a> {
    changes: &'a [(usize, f64)],
    places: &'a [Place],
    /// The changes whose kernel rows must be computed, and their rows of `x`.
    new: &'a [usize],
    rows: Features<'a>,
}

impl Update<'_> {
    /// Rows are added in the order of the changes, kept or not, so the cache cannot alter a bit.
    fn apply<T: Lanes>(&self, strip: &Strip<'_, T>, store: &mut Vec<T>, sums: &mut [f64]) {
        let mut done = 0;
        strip.evaluate(self.rows, &mut |run, values, stride| {
            simd::dispatch!(simd::level(), _ => {
                for (&change, values) in self.new[run].iter().zip(values.chunks(stride)) {
                    self.add_kept(done..change, store, sums);
                    add_scaled(sums, self.changes[change].1, values);
                    if let Place::New(Some(slot)) = self.places[change] {
                        store.resize(store.len().max((slot + 1) * STRIP), T::ZERO);
                        store[slot * STRIP..][..values.len()].copy_from_slice(values);
                    }
                    done = change + 1;
                }
            })
        });
        simd::dispatch!(simd::level(), _ => self.add_kept(done..self.changes.len(), store, sums));
    }

    #[inline(always)]
    fn add_kept<T: Lanes>(&self, changes: std::ops::Range<usize>, store: &[T], sums: &mut [f64]) {
        for change in changes {
            if let Place::Kept(slot) = self.places[change] {
                add_scaled(sums, self.changes[change].1, &store[slot * STRIP..]);
            }
        }
    }
}
