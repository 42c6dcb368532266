//! Divisive clustering: every cluster is split in two, down to single rows.

use ml_core::{Accepts, Context, Estimator, Features, Result, ensure, settings};
use ml_neighbors::{Leaves, Metric};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::model::Cut;
use super::pairs::Triangle;
use super::{Dendrogram, HierarchyModel, bisect, diana};
use crate::graph::{self, Edge, search};

/// A cluster of up to this many rows is divided to the end by one task, while it is in the cache.
const FEW: usize = 512;

/// How a cluster is split.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Division {
    /// By k-means. A cluster's height is the square root of twice its sum of squares.
    #[default]
    Bisecting,
    /// By a splinter group, under any distance, for small data. A cluster's height is its diameter.
    Diana,
}

settings! {
    /// Builds a hierarchy by splitting clusters in two until all are single rows, and cuts it.
    pub struct Divisive {
        /// The number of clusters; with no `distance_threshold` either, the cut is at the longest gap.
        n_clusters: Option<usize> = None,
        /// Cuts so that clusters of this height, or more, are split.
        distance_threshold: Option<f64> = None,
        /// `bisecting` for k-means, which is Euclidean only, or `diana`.
        method: Division = Division::Bisecting,
        /// The starts of k-means for each split.
        n_init: usize = 3,
        /// `minkowski`, `euclidean`, `manhattan`, `chebyshev`, `cosine` or `gower`.
        metric: Metric = Metric::Minkowski,
        /// The power of the Minkowski distance, from 1 to 32.
        p: f64 = 2.0,
        /// Seeds the starts of k-means.
        seed: u64 = 0,
    }
}

/// A cluster's height, and the side that each member goes to.
pub(super) struct Split {
    pub(super) height: f64,
    pub(super) sides: Vec<bool>,
}

const ONLY_EUCLIDEAN: &str = "bisecting k-means needs the Euclidean distance; set method to diana";

impl Divisive {
    ml_core::fit_methods!(unsupervised);
    graph::fit_by!();

    fn cut(&self) -> Cut {
        Cut { n_clusters: self.n_clusters, distance_threshold: self.distance_threshold }
    }

    fn learn_on(
        &self,
        leaves: &Leaves<'_>,
        n_features: usize,
        context: &Context,
    ) -> Result<HierarchyModel> {
        let n_rows = leaves.rows().len();
        ensure!(self.method == Division::Diana, Setting, "{ONLY_EUCLIDEAN}");
        ensure!(
            n_rows <= diana::MAX_ROWS,
            Limit,
            "{n_rows} rows are past the limit of {} for DIANA, which keeps all pairs; \
             set method to bisecting, or use a sample",
            diana::MAX_ROWS
        );
        let triangle = Triangle::of_rows(leaves, |distance| distance, context)?;
        let split = |members: &[usize]| Ok(diana::split(&triangle, members));
        self.divide(leaves.rows(), n_features, &split, context)
    }

    /// Applies `split` to ever smaller lists of places in `rows`.
    fn divide(
        &self,
        rows: &[u32],
        n_features: usize,
        split: &(dyn Fn(&[usize]) -> Result<Split> + Sync),
        context: &Context,
    ) -> Result<HierarchyModel> {
        self.cut().check(rows.len())?;
        let (mut edges, stage) = (Vec::new(), context.stage("splits", rows.len() - 1));
        let mut generation = vec![(Vec::from_iter(0..rows.len()), f64::INFINITY, 0)];
        // Gives the edges that it makes, and the parts that are left for the next generation.
        let descend = |cluster: (Vec<usize>, f64, usize)| {
            let (mut edges, mut waiting, to_the_end) =
                (Vec::new(), Vec::new(), cluster.0.len() <= FEW);
            waiting.push(cluster);
            while let Some((members, ceiling, depth)) =
                waiting.pop_if(|_| to_the_end || edges.is_empty())
            {
                let Split { height, sides } = split(&members)?;
                let (height, parts) = (height.min(ceiling), parts(&members, &sides));
                edges.push((Edge { ends: [rows[parts[0][0]], rows[parts[1][0]]], height }, depth));
                let parts = parts.into_iter().rev().filter(|part| part.len() > 1);
                waiting.extend(parts.map(|part| (part, height, depth + 1)));
                stage.advance(1)?;
            }
            Ok((edges, waiting))
        };
        while edges.len() + 1 < rows.len() {
            let parents = std::mem::take(&mut generation).into_par_iter();
            for (made, parts) in parents.map(descend).collect::<Result<Vec<_>>>()? {
                edges.extend(made);
                generation.extend(parts.into_iter().rev());
            }
        }
        // A part comes before its whole, even at the same height.
        edges.reverse();
        edges.sort_by_key(|&(edge, depth)| (edge.height.to_bits(), std::cmp::Reverse(depth)));
        let edges = Vec::from_iter(edges.into_iter().map(|(edge, _)| edge));
        self.cut().apply(Dendrogram::from_edges(&edges)?, n_features, (self.metric, self.p))
    }
}

/// The members on each side. Copies have no sides, and are halved to keep the tree shallow.
fn parts(members: &[usize], sides: &[bool]) -> [Vec<usize>; 2] {
    let second = sides.iter().filter(|&&side| side).count();
    let alike = second == 0 || second == sides.len();
    let mut parts = [sides.len() - second, second].map(Vec::with_capacity);
    for (at, &member) in members.iter().enumerate() {
        parts[if alike { at % 2 } else { usize::from(sides[at]) }].push(member);
    }
    parts
}

impl Estimator for Divisive {
    type Target = ();
    type Model = HierarchyModel;

    fn accepts(&self) -> Accepts {
        match self.method {
            Division::Bisecting => Accepts::PLAIN,
            Division::Diana => search(self.metric, self.p).accepts(),
        }
    }

    fn check_settings(&self) -> Result<()> {
        self.cut().check(usize::MAX)?;
        settings::at_least("n_init", self.n_init, 1)?;
        let euclidean = graph::is_euclidean(self.metric, self.p);
        ensure!(euclidean || self.method == Division::Diana, Setting, "{ONLY_EUCLIDEAN}");
        search(self.metric, self.p).check_settings()
    }

    fn reseed(&mut self, seed: u64) {
        self.seed = seed;
    }

    fn learn(&self, x: Features<'_>, _: &(), context: &Context) -> Result<HierarchyModel> {
        if self.method == Division::Diana {
            let leaves = Leaves::new(&search(self.metric, self.p), x)?;
            return self.learn_on(&leaves, x.n_cols(), context);
        }
        let rows = Vec::from_iter(0..x.n_rows() as u32);
        self.divide(&rows, x.n_cols(), &|members| bisect::split(self, x, members, context), context)
    }
}
