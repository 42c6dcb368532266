//! smartcore's side of the rows that name it.

use benches::{Race, Result};
use rivals::{Settings, time_fit};
use serde::Serialize;
use serde::de::DeserializeOwned;
use smartcore::api::{Transformer, UnsupervisedEstimator};
use smartcore::cluster::{agglomerative::*, dbscan::*, kmeans::*};
use smartcore::decomposition::pca::*;
use smartcore::ensemble::{extra_trees_regressor::*, random_forest_classifier::*};
use smartcore::linalg::basic::arrays::Array;
use smartcore::linalg::basic::matrix::DenseMatrix;
use smartcore::linear::{
    lasso::*, linear_regression::*, logistic_regression::*, ridge_regression::*,
};
use smartcore::naive_bayes::gaussian::GaussianNB;
use smartcore::neighbors::knn_classifier::*;
use smartcore::preprocessing::numerical::StandardScaler;
use smartcore::svm::{Kernels, svc::*, svr::*};
use smartcore::tree::{decision_tree_classifier::*, decision_tree_regressor::*};

type Matrix = DenseMatrix<f64>;

fn matrix(race: &Race, name: &str) -> Result<Matrix> {
    let (n_rows, n_cols, values) = rivals::matrix(race, name);
    Ok(Matrix::new(n_rows, n_cols, values, false)?)
}

fn cells(matrix: &Matrix) -> Vec<f64> {
    matrix.iterator(0).copied().collect()
}

fn numbers(labels: &[u32]) -> Vec<f64> {
    labels.iter().copied().map(f64::from).collect()
}

/// A field that a model shows only when it is saved.
fn private<T: DeserializeOwned>(model: &impl Serialize, field: &str) -> T {
    serde_json::from_value(serde_json::json!(model)[field].take())
        .expect("the model has that field")
}

fn main() -> Result<()> {
    benches::run(|race| {
        let settings: Settings = race.settings()?;
        let (x, new, y) = (&matrix(race, "x")?, &matrix(race, "x_test")?, &race.y().to_vec());
        let labels: &Vec<u32> = &y.iter().map(|&label| label as u32).collect();
        let (_, n_cols) = x.shape();
        let n_trees = settings.n_estimators.unwrap_or(100);
        // Its models share no trait whose `fit` takes settings by reference.
        macro_rules! time {
            ($fit:expr, $output:expr) => {
                race.time_any(|| Ok($fit?), |model| Ok(model.predict(new)?), $output)
            };
        }
        match race.job() {
            "ols" => {
                let qr = LinearRegressionParameters::default()
                    .with_solver(LinearRegressionSolverName::QR);
                time!(LinearRegression::fit(x, y, qr.clone()), |_, values| values)
            }
            "ridge" => {
                // It fits an intercept only to columns that it has standardised.
                let ridge = RidgeRegressionParameters::default().with_alpha(settings.alpha);
                time!(RidgeRegression::fit(x, y, ridge.clone()), |model, _| {
                    [cells(model.coefficients()), vec![*model.intercept()]].concat()
                })
            }
            "lasso" => {
                // Its loss lacks the half.
                let lasso = LassoParameters::default().with_alpha(2.0 * settings.alpha);
                time!(Lasso::fit(x, y, lasso.clone()), |model, _| {
                    [cells(model.coefficients()), vec![*model.intercept()]].concat()
                })
            }
            "logistic" => {
                let penalty = LogisticRegressionParameters::default().with_alpha(1.0 / settings.c);
                time!(LogisticRegression::fit(x, labels, penalty.clone()), |model, _| {
                    [cells(model.coefficients()), cells(model.intercept())].concat()
                })
            }
            "pca" => race.time_any(
                || {
                    Ok(PCA::fit(
                        x,
                        PCAParameters::default().with_n_components(settings.n_components),
                    )?)
                },
                |model| Ok(model.transform(new)?),
                // It keeps no singular values, but the training scores have the same sum of squares.
                |model, _| model.transform(x).as_ref().map(cells).unwrap_or_default(),
            ),
            "tree" => {
                time!(DecisionTreeClassifier::fit(x, labels, Default::default()), |_, found| {
                    numbers(&found)
                })
            }
            "tree-regressor" => {
                time!(DecisionTreeRegressor::fit(x, y, Default::default()), |_, values| values)
            }
            "forest" => {
                let forest =
                    RandomForestClassifierParameters::default().with_n_trees(n_trees as u16);
                time!(RandomForestClassifier::fit(x, labels, forest.clone()), |_, found| {
                    numbers(&found)
                })
            }
            "extra-trees-regressor" => {
                let trees = ExtraTreesRegressorParameters::default().with_n_trees(n_trees);
                time!(ExtraTreesRegressor::fit(x, y, trees.clone().with_m(n_cols)), |_, values| {
                    values
                })
            }
            "svc" => {
                let sides: &Vec<i32> = &labels.iter().map(|&label| 2 * label as i32 - 1).collect();
                let kernel = Kernels::rbf().with_gamma(settings.gamma);
                let svc = &SVCParameters::default().with_c(settings.c).with_kernel(kernel);
                time!(SVC::fit(x, sides, svc), |_, found| {
                    found.iter().map(|&side| f64::from(side > 0.0)).collect()
                })
            }
            "svr" => {
                let kernel = Kernels::rbf().with_gamma(settings.gamma);
                let svr = &SVRParameters::default().with_c(settings.c).with_kernel(kernel);
                time!(SVR::fit(x, y, svr), |_, values| values)
            }
            "bayes" => {
                time!(GaussianNB::fit(x, labels, Default::default()), |_, found| numbers(&found))
            }
            "classifier" => {
                let five = KNNClassifierParameters::default().with_k(5);
                let vote = || Ok(KNNClassifier::fit(x, labels, five.clone())?.predict(new)?);
                time_fit(race, vote, |found| numbers(found))
            }
            "kmeans" => {
                let k = settings.n_clusters;
                let means = KMeansParameters::default().with_k(k).with_max_iter(300);
                time!(KMeans::<f64, u32, Matrix, Vec<u32>>::fit(x, means.clone()), |model, _| {
                    private::<Vec<Vec<f64>>>(model, "centroids").concat()
                })
            }
            "dbscan" => {
                let density = DBSCANParameters::default().with_eps(settings.eps);
                let density = density.with_min_samples(settings.min_samples);
                time_fit(
                    race,
                    || Ok(DBSCAN::<f64, u32, Matrix, Vec<u32>, _>::fit(x, density.clone())?),
                    |model| private(model, "cluster_labels"),
                )
            }
            "cut" => {
                let cut = AgglomerativeClusteringParameters::default();
                let cut = cut.with_n_clusters(settings.n_clusters);
                time_fit(
                    race,
                    || Ok(AgglomerativeClustering::<f64, f64, Matrix, Vec<f64>>::fit(x, cut)?),
                    |model| model.labels.iter().map(|&label| label as f64).collect(),
                )
            }
            "standardise" => race.time_any(
                || Ok(StandardScaler::fit(x, Default::default())?),
                |model| Ok(model.transform(new)?),
                |_, scaled| cells(&scaled),
            ),
            _ => race.unknown(),
        }
    })
}
