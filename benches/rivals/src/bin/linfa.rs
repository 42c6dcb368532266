//! linfa's side of the rows that name it.

use benches::{Race, Result};
use linfa::traits::{Fit as _, Predict as _, Transformer as _};
use linfa_08::traits::{Fit as _, Predict as _, Transformer as _};
use linfa_clustering::{Dbscan, KMeans};
use linfa_ensemble::{AdaBoostParams, EnsembleLearnerParams};
use linfa_kernel::{Kernel, KernelMethod};
use linfa_nn::{KdTree, NearestNeighbour, distance::L2Dist};
use linfa_preprocessing::linear_scaling::LinearScaler;
use linfa_svm::Svm;
use linfa_trees::DecisionTree;
use ndarray::{Array1, Array2};
use rivals::{Settings, time_fit};

fn matrix(race: &Race, name: &str) -> Result<Array2<f64>> {
    let (n_rows, n_cols, values) = rivals::matrix(race, name);
    Ok(Array2::from_shape_vec((n_rows, n_cols), values)?)
}

fn numbers<M>(_: &M, labels: Array1<usize>) -> Vec<f64> {
    labels.iter().map(|&label| label as f64).collect()
}

fn main() -> Result<()> {
    benches::run(|race| {
        let settings: Settings = race.settings()?;
        let (x, new) = (matrix(race, "x")?, &matrix(race, "x_test")?);
        let (n_rows, n_cols) = (x.nrows() as f64, x.ncols() as f64);
        let y = Array1::from(race.y().to_vec());
        let labels = y.mapv(|label| label as usize);
        let values = linfa_08::Dataset::new(x.clone(), y.clone());
        let classes = linfa_08::Dataset::new(x.clone(), labels.clone());
        let unlabelled = linfa::Dataset::from(x.clone());
        match race.job() {
            "ols" => race.time_any(
                || Ok(linfa_linear::LinearRegression::new().fit(&values)?),
                |model| Ok(model.predict(new)),
                |_, values| values.to_vec(),
            ),
            job @ ("ridge" | "lasso" | "net") => {
                // Its loss is always a mean over the rows.
                let (penalty, l1_ratio) = match job {
                    "ridge" => (settings.alpha / n_rows, 0.0),
                    _ => (settings.alpha, settings.l1_ratio),
                };
                let net =
                    linfa_elasticnet::ElasticNet::params().penalty(penalty).l1_ratio(l1_ratio);
                race.time_any(
                    || Ok(net.fit(&values)?),
                    |model| Ok(model.predict(new)),
                    |model, _| [model.hyperplane().to_vec(), vec![model.intercept()]].concat(),
                )
            }
            "logistic" => {
                let classes = linfa::Dataset::new(x, labels);
                let logistic = linfa_logistic::LogisticRegression::new().alpha(1.0 / settings.c);
                let logistic = logistic.max_iterations(10_000);
                race.time_any(
                    || Ok(logistic.fit(&classes)?),
                    |model| Ok(model.predict(new)),
                    |model, _| {
                        let sign = if model.labels().pos.class == 1 { 1.0 } else { -1.0 };
                        let all = model.params().iter().copied().chain([model.intercept()]);
                        all.map(|weight| sign * weight).collect()
                    },
                )
            }
            "pca" => race.time_any(
                || Ok(linfa_reduction::Pca::params(settings.n_components).fit(&unlabelled)?),
                |model| Ok(model.predict(new)),
                |model, _| model.singular_values().to_vec(),
            ),
            "tree" => race.time_any(
                || Ok(DecisionTree::params().fit(&classes)?),
                |model| Ok(model.predict(new)),
                numbers,
            ),
            job @ ("forest" | "bagging") => {
                // Its forest draws the columns once a tree.
                let share = if job == "forest" { n_cols.sqrt() / n_cols } else { 1.0 };
                let trees = EnsembleLearnerParams::new(DecisionTree::params())
                    .ensemble_size(settings.n_estimators.unwrap_or(10))
                    .bootstrap_proportion(1.0)
                    .feature_proportion(share);
                race.time_any(|| Ok(trees.fit(&classes)?), |model| Ok(model.predict(new)), numbers)
            }
            "adaboost" => {
                let stumps = AdaBoostParams::new(DecisionTree::params().max_depth(Some(1)));
                let stumps = stumps.n_estimators(50);
                race.time_any(|| Ok(stumps.fit(&classes)?), |model| Ok(model.predict(new)), numbers)
            }
            "svc" => {
                let sides = linfa_08::Dataset::new(x, y.mapv(|label| label > 0.0));
                let svm = Svm::<f64, bool>::params().pos_neg_weights(settings.c, settings.c);
                let svm = svm.gaussian_kernel(1.0 / settings.gamma).eps(1e-3);
                race.time_any(
                    || Ok(svm.fit(&sides)?),
                    |model| Ok(model.predict(new)),
                    |_, sides| sides.iter().copied().map(f64::from).collect(),
                )
            }
            "svr" => {
                let svm = Svm::<f64, f64>::params().c_svr(settings.c, Some(0.1));
                let svm = svm.gaussian_kernel(1.0 / settings.gamma).eps(1e-3);
                race.time_any(
                    || Ok(svm.fit(&values)?),
                    |model| Ok(model.predict(new)),
                    |_, values| values.to_vec(),
                )
            }
            "bayes" => race.time_any(
                || Ok(linfa_bayes::GaussianNb::params().fit(&classes)?),
                |model| Ok(model.predict(new)),
                numbers,
            ),
            "search" => {
                let search = || {
                    let (index, mut found) = (KdTree.from_batch(&x, L2Dist)?, Vec::new());
                    for query in new.rows() {
                        found.extend(index.k_nearest(query, 5)?.iter().map(|near| near.1 as f64));
                    }
                    Ok(found)
                };
                time_fit(race, search, Vec::clone)
            }
            "kmeans" => race.time_any(
                || Ok(KMeans::params(settings.n_clusters).n_runs(1).fit(&unlabelled)?),
                |model| Ok(model.predict(new)),
                |model, _| model.centroids().iter().copied().collect(),
            ),
            "dbscan" => time_fit(
                race,
                || {
                    Ok(Dbscan::params(settings.min_samples)
                        .tolerance(settings.eps)
                        .transform(&x)?)
                },
                |labels| labels.iter().map(|label| label.map_or(-1.0, |at| at as f64)).collect(),
            ),
            "cut" => {
                // It clusters by the logarithm of a similarity, which so wide a kernel never clips.
                let kernel = Kernel::params().method(KernelMethod::Gaussian(1e3));
                let tree = linfa_hierarchical::HierarchicalCluster::default()
                    .with_method(linfa_hierarchical::Method::Single)
                    .num_clusters(settings.n_clusters);
                time_fit(
                    race,
                    || Ok(tree.transform(kernel.transform(x.view()))?),
                    |found| found.targets().iter().map(|&label| label as f64).collect(),
                )
            }
            job @ ("standardise" | "min-max") => {
                let scaler = if job == "min-max" {
                    LinearScaler::min_max()
                } else {
                    LinearScaler::standard()
                };
                race.time_any(
                    || Ok(scaler.fit(&values)?),
                    |model| Ok(model.transform(new.clone())),
                    |_, scaled| scaled.iter().copied().collect(),
                )
            }
            _ => race.unknown(),
        }
    })
}
