use ml_core::{DMatrix, ErrorKind, FeatureMatrix, Model};
use ml_linear::{DecompositionModel, Pca, Svd, TruncatedSvd};

use crate::{assert_near, layouts, noise, problem, weighted};

#[track_caller]
fn assert_orthonormal(model: &DecompositionModel, tolerance: f64) {
    let products = model.components() * model.components().transpose();
    let identity = DMatrix::identity(products.nrows(), products.nrows());
    assert_near(products.as_slice(), identity.as_slice(), tolerance, 1.0);
}

fn diagonal(values: &[f64], n_rows: usize, n_cols: usize) -> FeatureMatrix {
    let cell = |at: usize| if at / n_cols == at % n_cols { values[at / n_cols] } else { 0.0 };
    FeatureMatrix::row_major((0..n_rows * n_cols).map(cell).collect(), n_rows, n_cols).unwrap()
}

#[test]
fn whitening_does_not_amplify_rounding() {
    let cells = [0.0, 1.0, 2.0, 3.0].map(|t| [t, 0.1 * t, 0.3 * t]).concat();
    for (x, _) in layouts(&FeatureMatrix::row_major(cells, 4, 3).unwrap()) {
        let scores = Pca::new().whiten(true).fit(&x).unwrap().transform(&x).unwrap().to_vec();
        let expected = [-1.161895, -0.387298, 0.387298, 1.161895].map(|score| [score, 0.0, 0.0]);
        assert_near(&scores, &expected.concat(), 2e-6, 0.0);
    }
}

#[test]
fn repeated_and_zero_singular_values_are_found() {
    for (values, n_cols) in [([3.0, 2.0, 1.0], 3), ([3.0, 3.0, 0.0], 3), ([3.0, 3.0, 0.0], 5)] {
        for (x, precision) in layouts(&diagonal(&values, 3, n_cols)) {
            let model = TruncatedSvd::new().n_components(3).fit(&x).unwrap();
            assert_near(model.singular_values(), &values, precision, 1.0);
            assert_orthonormal(&model, precision);
        }
    }
}

#[test]
fn iteration_finds_more_copies_of_a_value_than_its_block_holds() {
    let repeated = |at: i32| if at < 19 { 5.0 } else { 3.0 * 0.98f64.powi(at) };
    let low_rank = |at: i32| f64::from((9 - at).max(0));
    for (values, n_cols) in [(repeated as fn(i32) -> f64, 600), (low_rank, 600), (low_rank, 700)] {
        let values: Vec<f64> = (0..600).map(values).collect();
        let [_, _, (sparse, _), _] = layouts(&diagonal(&values, 600, n_cols));
        let model = TruncatedSvd::new().n_components(22).fit(&sparse).unwrap();
        assert_near(model.singular_values(), &values[..22], 1e-6, 1.0);
        assert_orthonormal(&model, 1e-6);
    }
}

#[test]
fn every_route_agrees_with_the_full_decomposition() {
    for (n_rows, n_cols) in [(900, 40), (600, 520), (540, 700), (30, 200)] {
        let x = weighted(problem(n_rows, n_cols, 0.1).0);
        let rows: Vec<usize> = (0..n_rows).flat_map(|row| vec![row; row % 3]).collect();
        let mut copies = x.view().select_rows(&rows).to_dmatrix();
        copies.column_iter_mut().for_each(|mut column| column.add_scalar_mut(-column.mean()));
        let full = Svd::new(&copies).unwrap();
        let expected: Vec<f64> = full.v_t.rows(0, 4).iter().copied().collect();
        for (x, precision) in layouts(&x) {
            let model = Pca::new().n_components(4).fit(&x).unwrap();
            assert!(model.converged());
            assert_near(model.singular_values(), &full.singular_values[..4], precision, 0.0);
            assert_near(
                &model.components().iter().copied().collect::<Vec<_>>(),
                &expected,
                1e-4,
                1.0,
            );
        }
    }
}

#[test]
fn the_full_decomposition_rebuilds_its_matrix_and_faint_values_keep_their_digits() {
    for (n_rows, n_cols) in [(50, 4), (4, 50)] {
        let Svd { u, v_t, .. } =
            Svd::new(&DMatrix::from_vec(n_rows, n_cols, noise(200, 0))).unwrap();
        let values = [1.0, 1e-3, 1e-7, 1e-10];
        let x = u * DMatrix::from_partial_diagonal(4, 4, &values) * v_t;
        let Svd { u, singular_values, v_t, .. } = Svd::new(&x).unwrap();
        let rebuilt = u * DMatrix::from_partial_diagonal(4, 4, &singular_values) * v_t;
        assert_near(rebuilt.as_slice(), x.as_slice(), 1e-14, 1.0);
        let truncated = TruncatedSvd::new().n_components(4).fit(&x).unwrap();
        assert_near(truncated.singular_values(), &values, 1e-5, 0.0);
    }
}

#[test]
fn a_share_of_the_variance_chooses_the_count() {
    let x = [
        [3.0, 0.0, 0.0],
        [-3.0, 0.0, 0.0],
        [0.0, 2.0, 0.0],
        [0.0, -2.0, 0.0],
        [0.0, 0.0, 1.0],
        [0.0, 0.0, -1.0],
    ];
    let count = |share: f64| Pca::new().variance(share).fit(&x).unwrap().singular_values().len();
    assert_eq!([0.6, 0.65, 13.0 / 14.0, 1.0].map(count), [1, 2, 2, 3]);
    assert_eq!(Pca::new().n_components(4).fit(&x).unwrap_err().kind(), ErrorKind::Setting);
    assert_eq!(Pca::new().fit(&[[0.1; 2]; 3]).unwrap().explained_variance_ratio(), None);
}
