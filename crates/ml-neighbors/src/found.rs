//! What a search offers its rows to, and the trait of searches.

use std::borrow::Cow;

use ml_core::simd::{i64x8, prelude::*};
use ml_core::{FeatureMatrix, Features};

use crate::Distance;

/// Up to this many hits are kept in a sorted list, which takes a new one without a branch.
pub(crate) const LISTED: usize = 64;

/// Eight hits of a list: the bits of their distances, and their rows.
type Eight = [[i64; 8]; 2];

/// A reduced distance above a row number, so that the nearer row, and then the earlier, is less.
pub(crate) type Hit = u128;

#[inline(always)]
pub(crate) fn hit(reduced: f64, row: u32) -> Hit {
    Hit::from(reduced.to_bits()) << 64 | Hit::from(row)
}

#[inline(always)]
pub(crate) fn reduced_of(hit: Hit) -> f64 {
    f64::from_bits((hit >> 64) as u64)
}

/// One way to search some rows.
pub(crate) trait Engine: Send + Sync {
    /// For each query: opens a slot, offers it every row that can beat its limit, and closes it.
    fn search(&self, distance: &Distance, queries: Features<'_>, found: &mut Found<'_>);

    /// The most queries that gain from being searched together.
    fn block_rows(&self) -> usize;

    /// The rows, in their own order.
    fn rows(&self) -> Rows<'_>;
}

/// Rows that are either kept or lent by the user.
pub(crate) enum Rows<'a> {
    Kept(Cow<'a, FeatureMatrix>),
    Lent(Features<'a>),
}

impl<'a> Rows<'a> {
    pub(crate) fn own(matrix: FeatureMatrix) -> Self {
        Self::Kept(Cow::Owned(matrix))
    }

    pub(crate) fn copy_of(x: Features<'_>) -> FeatureMatrix {
        x.select_rows(&(0..x.n_rows()).collect::<Vec<_>>())
    }

    pub(crate) fn view(&self) -> Features<'_> {
        match self {
            Self::Kept(matrix) => matrix.view(),
            Self::Lent(x) => *x,
        }
    }

    pub(crate) fn reborrow(&self) -> Rows<'_> {
        match self {
            Self::Kept(matrix) => Rows::Kept(Cow::Borrowed(matrix)),
            Self::Lent(x) => Rows::Lent(*x),
        }
    }

    pub(crate) fn into_matrix(self) -> Cow<'a, FeatureMatrix> {
        match self {
            Self::Kept(matrix) => matrix,
            Self::Lent(x) => Cow::Owned(Self::copy_of(x)),
        }
    }
}

/// The rows found so far for a few queries at once, each in a slot.
pub(crate) struct Found<'a> {
    /// For each slot, a heap of `k` hits with the worst on top.
    pub(crate) heaps: &'a mut [Hit],
    /// For each slot, a list with the worst first, of which the heap then holds only that one.
    /// Empty if the heaps are used.
    pub(crate) lists: &'a mut [Eight],
    pub(crate) k: usize,
    /// The limit of a radius search, which keeps nothing and reports each hit at once.
    pub(crate) within: Option<Hit>,
    /// Takes a query's number and its hits, nearest first.
    pub(crate) report: &'a mut dyn FnMut(usize, &[Hit]),
}

impl Found<'_> {
    pub(crate) fn n_slots(&self) -> usize {
        self.heaps.len() / self.k
    }

    #[inline]
    pub(crate) fn open(&mut self, slot: usize) {
        let limit = self.within.unwrap_or(hit(f64::INFINITY, u32::MAX));
        self.heaps[slot * self.k..][..self.k].fill(limit);
        let k = self.k;
        for (first, [bits, rows]) in (0..).step_by(8).zip(self.list(slot)) {
            *bits =
                std::array::from_fn(|at| if first + at < k { (limit >> 64) as i64 } else { -1 });
            *rows = [limit as i64; 8];
        }
    }

    #[inline(always)]
    fn list(&mut self, slot: usize) -> &mut [Eight] {
        let len = self.k.div_ceil(8);
        self.lists.get_mut(slot * len..(slot + 1) * len).unwrap_or_default()
    }

    /// Only a hit below this matters.
    #[inline(always)]
    pub(crate) fn limit(&self, slot: usize) -> Hit {
        self.heaps[slot * self.k]
    }

    /// Returns whether the limit has fallen. No distance may be NaN.
    #[inline(always)]
    pub(crate) fn offer<S: Simd>(
        &mut self,
        simd: S,
        slot: usize,
        query: usize,
        hits: impl IntoIterator<Item = Hit>,
    ) -> bool {
        let (top, limit) = (slot * self.k, self.limit(slot));
        if self.lists.is_empty() {
            for hit in hits {
                if hit < self.heaps[top] && self.within.is_some() {
                    (self.report)(query, &[hit]);
                } else if hit < self.heaps[top] {
                    replace_top(&mut self.heaps[top..][..self.k], hit);
                }
            }
            return self.heaps[top] < limit;
        }
        let list = self.list(slot);
        if let [mut only] = *list {
            // A short list stays in registers.
            for hit in hits {
                replace_first(simd, std::slice::from_mut(&mut only), hit);
            }
            list[0] = only;
        } else {
            for hit in hits {
                replace_first(simd, list, hit);
            }
        }
        self.heaps[top] = listed(list, 0);
        self.heaps[top] < limit
    }

    #[inline]
    pub(crate) fn close(&mut self, slot: usize, query: usize) {
        if self.within.is_some() {
            return;
        }
        let heap = &mut self.heaps[slot * self.k..][..self.k];
        match self.lists.get(slot * self.k.div_ceil(8)..).filter(|list| !list.is_empty()) {
            Some(list) => {
                heap.iter_mut().rev().zip(0..).for_each(|(hit, at)| *hit = listed(list, at))
            }
            None => heap.sort_unstable(),
        }
        (self.report)(query, heap);
    }
}

#[inline(always)]
fn listed(list: &[Eight], at: usize) -> Hit {
    let [bits, rows] = &list[at / 8];
    hit(f64::from_bits(bits[at % 8] as u64), rows[at % 8] as u32)
}

/// Each hit that is worse than the new one gives way to the worse of that and its successor.
#[inline(always)]
fn replace_first<S: Simd>(simd: S, list: &mut [Eight], hit: Hit) {
    let new = (i64x8::splat(simd, (hit >> 64) as i64), i64x8::splat(simd, hit as i64));
    let mut next = new;
    for [bits, rows] in list.iter_mut().rev() {
        let own = (i64x8::load_array_ref(simd, bits), i64x8::load_array_ref(simd, rows));
        let is_worse = own.0.simd_gt(new.0) | (own.0.simd_eq(new.0) & own.1.simd_gt(new.1));
        let worse = (is_worse.select(own.0, new.0), is_worse.select(own.1, new.1));
        is_worse.select(worse.0.slide::<1>(next.0), own.0).store_array(bits);
        is_worse.select(worse.1.slide::<1>(next.1), own.1).store_array(rows);
        next = worse;
    }
}

fn replace_top(heap: &mut [Hit], hit: Hit) {
    let mut at = 0;
    while 2 * at + 1 < heap.len() {
        let (left, right) = (2 * at + 1, (2 * at + 2).min(heap.len() - 1));
        let worse = if heap[right] > heap[left] { right } else { left };
        if heap[worse] < hit {
            break;
        }
        (heap[at], at) = (heap[worse], worse);
    }
    heap[at] = hit;
}
