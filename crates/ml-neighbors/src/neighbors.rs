//! What a search returns.

use std::ops::Index;

/// A row of the index, seen from a query.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Neighbor {
    /// Its number among the rows that were indexed.
    pub row: usize,
    /// Its distance from the query.
    pub distance: f64,
}

/// The neighbours of each query, nearest first and, at equal distance, by row number.
/// `neighbors[query]` is a slice of [`Neighbor`].
#[derive(Clone, Debug, PartialEq)]
pub struct Neighbors {
    all: Vec<Neighbor>,
    layout: Layout,
}

#[derive(Clone, Debug, PartialEq)]
enum Layout {
    Each(usize),
    Offsets(Vec<usize>),
}

impl Neighbors {
    pub(crate) fn even(all: Vec<Neighbor>, k: usize) -> Self {
        Self { all, layout: Layout::Each(k) }
    }

    pub(crate) fn ragged(lists: Vec<Vec<Neighbor>>) -> Self {
        let mut all = Vec::with_capacity(lists.iter().map(Vec::len).sum());
        let mut offsets = vec![0];
        for list in lists {
            all.extend(list);
            offsets.push(all.len());
        }
        Self { all, layout: Layout::Offsets(offsets) }
    }

    /// The number of queries.
    pub fn n_queries(&self) -> usize {
        match &self.layout {
            Layout::Each(k) => self.all.len() / k,
            Layout::Offsets(offsets) => offsets.len() - 1,
        }
    }

    /// The neighbours of each query in turn.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[Neighbor]> {
        (0..self.n_queries()).map(|query| &self[query])
    }
}

impl Index<usize> for Neighbors {
    type Output = [Neighbor];

    fn index(&self, query: usize) -> &[Neighbor] {
        match &self.layout {
            Layout::Each(k) => &self.all[query * k..][..*k],
            Layout::Offsets(offsets) => &self.all[offsets[query]..offsets[query + 1]],
        }
    }
}
