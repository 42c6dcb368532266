//! What a search offers its rows to, and the trait of searches.

use std::borrow::Cow;

use ml_core::{FeatureMatrix, Features};

use crate::Distance;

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
    }

    /// Only a hit below this matters.
    #[inline(always)]
    pub(crate) fn limit(&self, slot: usize) -> Hit {
        self.heaps[slot * self.k]
    }

    /// Returns whether the limit has fallen.
    #[inline(always)]
    pub(crate) fn offer(&mut self, slot: usize, query: usize, hit: Hit) -> bool {
        let heap = &mut self.heaps[slot * self.k..][..self.k];
        if hit >= heap[0] {
            return false;
        }
        if self.within.is_some() {
            (self.report)(query, &[hit]);
            return false;
        }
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
        true
    }

    #[inline]
    pub(crate) fn close(&mut self, slot: usize, query: usize) {
        if self.within.is_none() {
            let heap = &mut self.heaps[slot * self.k..][..self.k];
            heap.sort_unstable();
            (self.report)(query, heap);
        }
    }
}
