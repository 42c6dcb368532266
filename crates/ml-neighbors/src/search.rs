//! The settings of a search, and the choice between the tree and the scan.

use std::sync::Arc;

use ml_core::{Accepts, Context, Estimator, Features, Result, ensure, settings, with_values};
use serde::{Deserialize, Serialize};

use crate::distance::Norm;
use crate::found::Engine;
use crate::scan::{DenseScan, SparseScan};
use crate::tree::Tree;
use crate::{Distance, Metric, NeighborIndex, RowIndex};

/// How neighbours are found. The answer is the same either way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Algorithm {
    /// Whichever suits the shape of the data.
    #[default]
    Auto,
    /// A k-d tree, for dense rows with few columns. It has no cosine or Gower distance.
    KdTree,
    /// A scan of all the rows.
    Brute,
}

ml_core::settings! {
    /// Exact search for the rows nearest to a query, or within a radius of it.
    pub struct NeighborSearch {
        /// `minkowski`, `euclidean`, `manhattan`, `chebyshev`, `cosine` or `gower`.
        metric: Metric = Metric::Minkowski,
        /// The power of the Minkowski distance, from 1 to 32.
        p: f64 = 2.0,
        /// `auto`, `kd_tree` or `brute`.
        algorithm: Algorithm = Algorithm::Auto,
    }
}

impl NeighborSearch {
    ml_core::fit_methods!(unsupervised);

    /// The distance that a search of `x` would use, without building an index.
    pub fn distance<'a>(&self, x: impl Into<Features<'a>>) -> Result<Distance> {
        let x = x.into();
        self.check(x, &())?;
        Ok(Distance::new(self.metric, self.p, x))
    }

    /// As [`fit`](Self::fit), but a scan borrows rows that are stored one after another, in place of
    /// copying them. A tree always has its own.
    pub fn index<'a>(&self, x: impl Into<Features<'a>>) -> Result<RowIndex<'a>> {
        let x = x.into();
        self.check(x, &())?;
        Ok(self.build(x, Some(x)))
    }

    fn build<'a>(&self, x: Features<'_>, lent: Option<Features<'a>>) -> RowIndex<'a> {
        let distance = Distance::new(self.metric, self.p, x);
        RowIndex {
            settings: self.clone(),
            categorical: x.categorical().to_vec(),
            shape: (x.n_rows(), x.n_cols()),
            engine: self.engine(&distance, x, lent),
            distance,
        }
    }

    fn has_tree(&self) -> bool {
        !matches!(self.metric, Metric::Cosine | Metric::Gower)
    }

    fn engine<'a>(
        &self,
        distance: &Distance,
        x: Features<'_>,
        lent: Option<Features<'a>>,
    ) -> Arc<dyn Engine + 'a> {
        // A tree's work roughly doubles with each column, and the scan's with twice the rows. The scan
        // has only a weak bound for the rarer norms, and too much overhead for a few short rows.
        let head_start = if matches!(distance.norm, Norm::L1 | Norm::L2) { 5 } else { 0 };
        let tree = match self.algorithm {
            Algorithm::Auto => {
                let most_cols = x.n_rows().ilog2().saturating_sub(head_start).max(8);
                self.has_tree() && x.n_cols() <= most_cols as usize
            }
            chosen => chosen == Algorithm::KdTree,
        };
        with_values!(
            x,
            |dense| if tree {
                Arc::new(Tree::new(dense))
            } else {
                Arc::new(DenseScan::new(distance, dense, lent))
            },
            |_| Arc::new(SparseScan::new(distance, x, lent))
        )
    }
}

impl Estimator for NeighborSearch {
    type Target = ();
    type Model = NeighborIndex;

    fn accepts(&self) -> Accepts {
        let mixed = self.metric == Metric::Gower;
        let sparse = !mixed && self.algorithm != Algorithm::KdTree;
        Accepts { sparse, missing: mixed, categorical: mixed, weights: false }
    }

    fn check_settings(&self) -> Result<()> {
        settings::between("p", self.p, 1.0, 32.0)?;
        ensure!(
            self.p == 2.0 || self.metric == Metric::Minkowski,
            Setting,
            "p applies only to the minkowski metric"
        );
        ensure!(
            self.has_tree() || self.algorithm != Algorithm::KdTree,
            Setting,
            "a k-d tree has no cosine or Gower distance; leave algorithm at auto"
        );
        Ok(())
    }

    fn learn(&self, x: Features<'_>, _: &(), _: &Context) -> Result<NeighborIndex> {
        Ok(self.build(x, None))
    }
}
