//! Disjoint sets that threads can join at once, and runs of leaves that lie in one set.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// A set's root is its least member, whatever the order of the joins.
pub(crate) struct Sets(Vec<AtomicU32>);

impl Sets {
    pub(crate) fn new(len: usize) -> Self {
        Self((0..len as u32).map(AtomicU32::new).collect())
    }

    #[inline]
    pub(crate) fn root(&self, mut item: u32) -> u32 {
        loop {
            let parent = self.0[item as usize].load(Relaxed);
            let above = self.0[parent as usize].load(Relaxed);
            if above == parent {
                return parent;
            }
            self.0[item as usize].store(above, Relaxed);
            item = above;
        }
    }

    /// Returns whether the two were apart.
    #[inline]
    pub(crate) fn join(&self, a: u32, b: u32) -> bool {
        loop {
            let (a, b) = (self.root(a), self.root(b));
            let (low, high) = (a.min(b), a.max(b));
            if a == b || self.0[high as usize].compare_exchange(high, low, Relaxed, Relaxed).is_ok()
            {
                return a != b;
            }
        }
    }
}

/// For each leaf, the mark that all its rows share, if any, and where the leaves like it end.
pub(crate) struct Runs(Vec<(Option<u32>, u32)>);

impl Runs {
    pub(crate) fn new(marks: impl Iterator<Item = Option<u32>>) -> Self {
        let mut runs: Vec<_> = marks.zip(1..).collect();
        for leaf in (1..runs.len()).rev() {
            if runs[leaf - 1].0 == runs[leaf].0 {
                runs[leaf - 1].1 = runs[leaf].1;
            }
        }
        Self(runs)
    }

    /// The mark that all the rows of these leaves share.
    #[inline]
    pub(crate) fn mark(&self, leaves: Range<usize>) -> Option<u32> {
        let (mark, end) = self.0[leaves.start];
        mark.filter(|_| leaves.end <= end as usize)
    }
}
