//! Classification and regression by the k nearest rows.

use ml_core::{
    Accepts, ClassModel, Classes, Context, Estimator, Features, Predictor, Result, Saved,
    ValueModel, ensure, file, scratch, settings,
};
use serde::{Deserialize, Serialize};

use crate::index::{Nearest, check_count, on_index};
use crate::{Algorithm, Metric, NeighborIndex, NeighborSearch};

/// How much each neighbour counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Weights {
    /// All alike.
    #[default]
    Uniform,
    /// By one over the distance. If some are at no distance, only those count.
    Distance,
}

impl Weights {
    /// Each row with its weight, relative to the nearest so that nothing overflows.
    fn of(self, nearest: Nearest<'_>) -> impl Iterator<Item = (usize, f64)> + Clone {
        let mut least = None;
        nearest.map(move |found| {
            let least = *least.get_or_insert(found.distance);
            let alike = self == Self::Uniform || found.distance == least;
            (found.row, if alike { 1.0 } else { least / found.distance })
        })
    }
}

macro_rules! knn_settings {
    ($(#[$doc:meta])* $name:ident, $task:ident) => {
        settings! {
            $(#[$doc])*
            pub struct $name {
                /// How many of the nearest rows count.
                n_neighbors: usize = 5,
                /// `uniform`, or `distance` for nearer rows to count more.
                weights: Weights = Weights::Uniform,
                /// `minkowski`, `euclidean`, `manhattan`, `chebyshev`, `cosine` or `gower`.
                metric: Metric = Metric::Minkowski,
                /// The power of the Minkowski distance, from 1 to 32.
                p: f64 = 2.0,
                /// `auto`, `kd_tree` or `brute`.
                algorithm: Algorithm = Algorithm::Auto,
            }
        }

        impl $name {
            ml_core::fit_methods!($task);

            fn search(&self) -> NeighborSearch {
                NeighborSearch::new().metric(self.metric).p(self.p).algorithm(self.algorithm)
            }

            fn check_own(&self) -> Result<()> {
                settings::at_least("n_neighbors", self.n_neighbors, 1)?;
                self.search().check_settings()
            }

            fn index(&self, x: Features<'_>, context: &Context) -> Result<NeighborIndex> {
                check_count(self.n_neighbors, x.n_rows())?;
                self.search().learn(x, &(), context)
            }
        }
    };
}

knn_settings! {
    /// Predicts the class that is commonest among the nearest training rows.
    KnnClassifier, classifier
}

knn_settings! {
    /// Predicts the mean target of the nearest training rows.
    KnnRegressor, regressor
}

impl Estimator for KnnClassifier {
    type Target = Classes;
    type Model = KnnClassifierModel;

    fn accepts(&self) -> Accepts {
        self.search().accepts()
    }

    fn check_settings(&self) -> Result<()> {
        self.check_own()
    }

    fn learn(&self, x: Features<'_>, y: &Classes, context: &Context) -> Result<Self::Model> {
        Ok(KnnClassifierModel {
            n_neighbors: self.n_neighbors,
            weights: self.weights,
            class_sizes: y.totals(None).into_iter().map(|size| size as usize).collect(),
            index: self.index(x, context)?,
            classes: y.codes().to_vec(),
        })
    }
}

/// A fitted [`KnnClassifier`]. Of classes with equal votes, that of the nearest row wins.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct KnnClassifierModel {
    n_neighbors: usize,
    weights: Weights,
    class_sizes: Vec<usize>,
    classes: Vec<u32>,
    index: NeighborIndex,
}

impl KnnClassifierModel {
    /// Adds the votes for each class to `votes`, and returns their total.
    fn vote(&self, nearest: Nearest<'_>, votes: &mut [f64]) -> f64 {
        self.weights.of(nearest).fold(0.0, |total, (row, weight)| {
            votes[self.classes[row] as usize] += weight;
            total + weight
        })
    }
}

on_index!(KnnClassifierModel {
    fn n_outputs(&self) -> usize {
        self.class_sizes.len()
    }

    fn write_outputs(&self, x: Features<'_>, out: &mut [f64]) {
        out.fill(0.0);
        self.index.for_each_nearest(x, self.n_neighbors, |query, nearest| {
            let votes = &mut out[query * self.n_outputs()..][..self.n_outputs()];
            let total = self.vote(nearest, votes);
            votes.iter_mut().for_each(|vote| *vote /= total);
        });
    }
});

impl ClassModel for KnnClassifierModel {
    fn write_classes(&self, x: Features<'_>, out: &mut [u32]) {
        let votes = &mut *scratch::zeros::<f64>(self.n_outputs());
        self.index.for_each_nearest(x, self.n_neighbors, |query, nearest| {
            self.vote(nearest.clone(), votes);
            let mut most = 0.0;
            for class in nearest.map(|found| self.classes[found.row]) {
                let vote = std::mem::take(&mut votes[class as usize]);
                if vote > most {
                    (most, out[query]) = (vote, class);
                }
            }
        });
    }
}

impl Saved for KnnClassifierModel {
    const KIND: &'static str = "knn-classifier";

    fn validate(&self) -> Result<()> {
        check_count(self.n_neighbors, self.index.n_rows())?;
        let known = self.classes.iter().all(|&class| (class as usize) < self.n_outputs());
        ensure!(known, ModelFile, "a row has an unknown class");
        file::check_len("classes", self.classes.len(), self.index.n_rows())
    }
}

impl Estimator for KnnRegressor {
    type Target = [f64];
    type Model = KnnRegressorModel;

    fn accepts(&self) -> Accepts {
        self.search().accepts()
    }

    fn check_settings(&self) -> Result<()> {
        self.check_own()
    }

    fn learn(&self, x: Features<'_>, y: &[f64], context: &Context) -> Result<Self::Model> {
        let (n_neighbors, weights, index) =
            (self.n_neighbors, self.weights, self.index(x, context)?);
        Ok(KnnRegressorModel { n_neighbors, weights, targets: y.to_vec(), index })
    }
}

/// A fitted [`KnnRegressor`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct KnnRegressorModel {
    n_neighbors: usize,
    weights: Weights,
    targets: Vec<f64>,
    index: NeighborIndex,
}

on_index!(KnnRegressorModel {
    fn write_outputs(&self, x: Features<'_>, out: &mut [f64]) {
        self.index.for_each_nearest(x, self.n_neighbors, |query, nearest| {
            // A running mean gives equal targets back exactly.
            let (mut mean, mut total) = (0.0, 0.0);
            for (row, weight) in self.weights.of(nearest) {
                total += weight;
                mean += (self.targets[row] - mean) * (weight / total);
            }
            out[query] = mean;
        });
    }
});

impl ValueModel for KnnRegressorModel {}

impl Saved for KnnRegressorModel {
    const KIND: &'static str = "knn-regressor";

    fn validate(&self) -> Result<()> {
        check_count(self.n_neighbors, self.index.n_rows())?;
        file::check_len("targets", self.targets.len(), self.index.n_rows())
    }
}
