//! The index: checks, blocks of queries and the model file, around any engine.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use ml_core::{
    Accepts, Context, Estimator, FeatureMatrix, Features, Model, Predictor, Result, Saved, ensure,
    scratch, settings,
};
use rayon::prelude::*;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::found::{Engine, Found, Hit, LISTED, hit, reduced_of};
use crate::{Distance, Neighbor, NeighborSearch, Neighbors};

/// The most neighbours that one call returns: 16 GiB.
const MAX_NEIGHBORS: usize = 1 << 30;

/// An index that owns its rows, and so can be loaded from a file.
pub type NeighborIndex = RowIndex<'static>;

/// Rows ready to be searched. As a [`Predictor`] it gives the distance to the nearest of them.
#[derive(Clone)]
pub struct RowIndex<'rows> {
    pub(crate) settings: NeighborSearch,
    pub(crate) categorical: Vec<usize>,
    pub(crate) shape: (usize, usize),
    pub(crate) distance: Distance,
    pub(crate) engine: Arc<dyn Engine + 'rows>,
}

impl RowIndex<'_> {
    /// The number of rows indexed.
    pub fn n_rows(&self) -> usize {
        self.shape.0
    }

    /// The distance by which it searches.
    pub fn distance(&self) -> &Distance {
        &self.distance
    }

    /// The `k` rows nearest to each query.
    pub fn nearest<'a>(&self, queries: impl Into<Features<'a>>, k: usize) -> Result<Neighbors> {
        let queries = queries.into();
        check_count(k, self.n_rows())?;
        let mut all = room(queries.n_rows(), k)?;
        self.map_blocks(queries, k, &mut all, |block, out| {
            self.for_each_nearest(block, k, |query, nearest| {
                out[query * k..].iter_mut().zip(nearest).for_each(|(out, found)| *out = found);
            });
        })?;
        Ok(Neighbors::even(all, k))
    }

    /// For each indexed row, the `k` other rows nearest to it.
    pub fn nearest_others(&self, k: usize, context: &Context) -> Result<Neighbors> {
        check_count(k, self.n_rows() - 1)
            .map_err(|error| error.at("leaving out the row itself"))?;
        let (rows, mut all) = (self.engine.rows(), room(self.n_rows(), k)?);
        let block_rows = self.block_rows(rows.view()).min(1 << 14);
        let stage = context.stage("rows", self.n_rows());
        all.par_chunks_mut(block_rows * k).enumerate().try_for_each(|(block, out)| {
            let first = block * block_rows;
            let queries = rows.view().rows(first..first + out.len() / k);
            self.for_each_nearest(queries, k + 1, |query, nearest| {
                let others = nearest.filter(|found| found.row != first + query);
                out[query * k..][..k].iter_mut().zip(others).for_each(|(out, found)| *out = found);
            });
            stage.advance(queries.n_rows())
        })?;
        Ok(Neighbors::even(all, k))
    }

    /// The rows at a distance of at most `radius` from each query.
    pub fn within<'a>(&self, queries: impl Into<Features<'a>>, radius: f64) -> Result<Neighbors> {
        let queries = queries.into();
        let mut lists = vec![Vec::new(); queries.n_rows()];
        self.fold_within(queries, radius, &mut lists, Vec::push)?;
        let order =
            |a: &Neighbor, b: &Neighbor| a.distance.total_cmp(&b.distance).then(a.row.cmp(&b.row));
        lists.par_iter_mut().for_each(|list| list.sort_unstable_by(order));
        Ok(Neighbors::ragged(lists))
    }

    /// Calls `visit` with each query's item of `states` and each row within `radius` of that query, in
    /// no set order. It stores nothing, so counting neighbours takes no memory.
    pub fn fold_within<'a, T: Send>(
        &self,
        queries: impl Into<Features<'a>>,
        radius: f64,
        states: &mut [T],
        visit: impl Fn(&mut T, Neighbor) + Sync,
    ) -> Result<()> {
        settings::not_negative("radius", radius)?;
        let limit = hit(self.distance.reduced_above(radius), u32::MAX);
        self.map_blocks(queries.into(), 1, states, |block, states| {
            self.search(block, 1, Some(limit), &mut |query, hits| {
                let found = self.neighbor(hits[0]);
                if found.distance <= radius {
                    visit(&mut states[query], found);
                }
            });
        })
    }

    /// Calls `visit`, in no set order, with the number and the `k` nearest rows of each checked query.
    pub(crate) fn for_each_nearest(
        &self,
        queries: Features<'_>,
        k: usize,
        mut visit: impl FnMut(usize, Nearest<'_>),
    ) {
        self.search(queries, k, None, &mut |query, hits| visit(query, Nearest(self, hits.iter())));
    }

    fn search(
        &self,
        queries: Features<'_>,
        k: usize,
        within: Option<Hit>,
        report: &mut dyn FnMut(usize, &[Hit]),
    ) {
        let n_slots = queries.n_rows().min(256).min((1 << 19) / k).max(1);
        let n_eights = if k <= LISTED && within.is_none() { k.div_ceil(8) } else { 0 };
        let heaps = &mut scratch::zeros(n_slots * k);
        let lists = &mut scratch::zeros(n_slots * n_eights);
        self.engine.search(&self.distance, queries, &mut Found { heaps, lists, k, within, report });
    }

    #[inline]
    fn neighbor(&self, hit: Hit) -> Neighbor {
        Neighbor { row: hit as u32 as usize, distance: self.distance.finish(reduced_of(hit)) }
    }
}

/// The neighbours of one query, nearest first.
#[derive(Clone)]
pub(crate) struct Nearest<'a>(&'a RowIndex<'a>, std::slice::Iter<'a, Hit>);

impl Iterator for Nearest<'_> {
    type Item = Neighbor;

    #[inline]
    fn next(&mut self) -> Option<Neighbor> {
        self.1.next().map(|&hit| self.0.neighbor(hit))
    }
}

/// Refuses a number of neighbours that `n_rows` rows cannot give.
pub(crate) fn check_count(k: usize, n_rows: usize) -> Result<()> {
    settings::at_least("n_neighbors", k, 1)?;
    ensure!(k <= n_rows, Setting, "n_neighbors is {k}, but there are only {n_rows} rows; lower it");
    Ok(())
}

fn room(n_queries: usize, k: usize) -> Result<Vec<Neighbor>> {
    ensure!(
        n_queries.saturating_mul(k) <= MAX_NEIGHBORS,
        Limit,
        "{k} neighbours for each of {n_queries} rows are past the limit of {MAX_NEIGHBORS} in all"
    );
    Ok(rayon::iter::repeat_n(Neighbor::default(), n_queries * k).with_min_len(1 << 16).collect())
}

impl Model for RowIndex<'_> {
    fn n_features(&self) -> usize {
        self.shape.1
    }

    fn accepts(&self) -> Accepts {
        self.settings.accepts()
    }
}

impl Predictor for RowIndex<'_> {
    fn block_rows(&self, x: Features<'_>) -> usize {
        const LEAST: usize = 64;
        if x.n_rows() <= LEAST {
            return LEAST;
        }
        // A query's answer does not depend on its block, so the blocks may follow the threads.
        let share = x.n_rows().div_ceil(2 * rayon::current_num_threads());
        share.next_multiple_of(LEAST).min(self.engine.block_rows())
    }

    fn write_outputs(&self, x: Features<'_>, out: &mut [f64]) {
        self.for_each_nearest(x, 1, |query, nearest| nearest.for_each(|n| out[query] = n.distance));
    }
}

impl fmt::Debug for RowIndex<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("RowIndex");
        fields.field("settings", &self.settings).field("shape", &self.shape).finish_non_exhaustive()
    }
}

/// A model file holds the rows; the index is built again on loading.
#[derive(Serialize, Deserialize)]
struct Stored<'a> {
    settings: NeighborSearch,
    categorical: Vec<usize>,
    rows: Cow<'a, FeatureMatrix>,
}

impl Serialize for RowIndex<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (settings, categorical) = (self.settings.clone(), self.categorical.clone());
        Stored { settings, categorical, rows: self.engine.rows().into_matrix() }
            .serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for NeighborIndex {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Stored { settings, categorical, rows } = Stored::deserialize(deserializer)?;
        let x = rows.view().with_categorical(&categorical);
        settings.train(x, &(), &Context::new()).map_err(serde::de::Error::custom)
    }
}

impl Saved for NeighborIndex {
    const KIND: &'static str = "neighbor-index";

    /// Reading builds the index from its rows, which checks them.
    fn validate(&self) -> Result<()> {
        Ok(())
    }
}

/// Implements `Model` and the block size of `Predictor` for a model with an `index`.
macro_rules! on_index {
    ($model:ty { $($predictor:tt)* }) => {
        impl ml_core::Model for $model {
            fn n_features(&self) -> usize {
                self.index.n_features()
            }

            fn accepts(&self) -> ml_core::Accepts {
                self.index.accepts()
            }
        }

        impl ml_core::Predictor for $model {
            fn block_rows(&self, x: ml_core::Features<'_>) -> usize {
                self.index.block_rows(x)
            }

            $($predictor)*
        }

        impl $model {
            /// The training rows, to search.
            pub fn index(&self) -> &NeighborIndex {
                &self.index
            }
        }
    };
}
pub(crate) use on_index;
