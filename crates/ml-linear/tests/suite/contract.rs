use ml_core::contract::Contract;
use ml_core::{ErrorKind, FeatureMatrix, file};
use ml_linear::*;

use crate::problem;

#[test]
fn least_squares() {
    Contract::regressor(OlsRegressor::new()).check();
    Contract::regressor(OlsRegressor::new().degree(2).eliminate(0.05)).samples().check();
}

#[test]
fn ridge() {
    Contract::regressor(RidgeRegressor::new()).depends_on_column_scales().check();
    let validated = RidgeRegressor::new().cv(3).n_alphas(5);
    Contract::regressor(validated).samples().depends_on_column_scales().check();
}

#[test]
fn lasso_and_elastic_net() {
    let lasso = Contract::regressor(LassoRegressor::new().alpha(0.05));
    lasso.depends_on_column_scales().depends_on_target_units().check();
    let net = Contract::regressor(ElasticNetRegressor::new().alpha(0.05));
    net.depends_on_column_scales().depends_on_target_units().check();
}

#[test]
fn logistic() {
    for penalty in [Penalty::L2, Penalty::L1] {
        let estimator = LogisticClassifier::new().penalty(penalty).tol(1e-7);
        Contract::classifier(estimator).tolerance(1e-5).depends_on_column_scales().check();
    }
    Contract::classifier(LogisticClassifier::new().penalty(Penalty::None)).tolerance(1e-6).check();
}

#[test]
fn decompositions() {
    Contract::transformer(Pca::new().whiten(true)).depends_on_column_scales().check();
    let svd = Contract::transformer(TruncatedSvd::new());
    svd.depends_on_column_scales().depends_on_column_offsets().check();
}

/// Large input is not scanned ahead of a fit or a prediction, so every route has to notice for itself.
#[test]
fn a_bad_value_in_large_input_is_named() {
    for (n_rows, n_cols) in [(8000, 9), (400, 200), (60, 1200)] {
        for bad in [f64::NAN, f64::INFINITY] {
            let (x, y) = problem(n_rows, n_cols, 1.0);
            let (clean, mut cells) = (x.clone(), x.to_vec());
            let classes: Vec<usize> = (0..n_rows).map(|row| row % 3).collect();
            // A coefficient of zero must not hide the bad value from a prediction.
            let lasso = LassoRegressor::new().alpha(99.0).fit(&clean, &y).unwrap();
            let logistic = LogisticClassifier::new().max_iter(1).fit(&clean, &classes).unwrap();
            let pca = Pca::new().n_components(2).fit(&clean).unwrap();
            cells[53 * n_cols + 7] = bad;
            let x = FeatureMatrix::row_major(cells, n_rows, n_cols).unwrap();
            let errors = [
                OlsRegressor::new().fit(&x, &y).err(),
                RidgeRegressor::new().fit(&x, &y).err(),
                LassoRegressor::new().alpha(99.0).fit(&x, &y).err(),
                LassoRegressor::new().cv(2).fit(&x, &y).err(),
                Pca::new().n_components(2).fit(&x).err(),
                lasso.predict(&x).err(),
                logistic.predict(&x).err(),
                pca.transform(&x).err(),
            ];
            for error in errors.map(Option::unwrap) {
                assert_eq!(error.kind(), ErrorKind::Data);
                assert!(error.to_string().starts_with("row 53, column 7 is"), "{error}");
            }
        }
    }
}

/// The contract's data is too narrow to reach the routes that split their work by columns.
#[test]
fn wide_fits_have_the_same_bits_at_any_thread_count() {
    let (x, y) = problem(900, 400, 0.3);
    let classes: Vec<i32> = y.iter().map(|y| (y / 2.0).round().clamp(-1.0, 1.0) as i32).collect();
    let fits = |n_threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(n_threads).build().unwrap();
        pool.install(|| {
            [
                file::to_bytes(&*LassoRegressor::new().alpha(0.02).fit(&x, &y).unwrap()),
                file::to_bytes(&LogisticClassifier::new().c(0.1).fit(&x, &classes).unwrap()),
                file::to_bytes(&*Pca::new().n_components(3).fit(&x).unwrap()),
            ]
            .map(Result::unwrap)
        })
    };
    assert!(fits(1) == fits(7));
}
