//! Permutation importance and partial dependence against what a linear model must give.

use ml_core::{CsrMatrix, DMatrix, Result};
use ml_eval::*;
use ml_linear::OlsRegressor;

use crate::{assert_close, simulated};

#[test]
fn shuffling_a_column_costs_twice_the_variance_that_it_explains() -> Result<()> {
    let (x, y) = simulated(20_000, 1);
    let found = Permutation::new().run(&OlsRegressor::new().fit(&x[..], &y)?, &x[..], &y)?;
    let variance = 9.0 / 3.0 + 1.0 / 3.0 + 4.0 / 9.0;
    for (column, slope) in found.columns.iter().zip([3.0, 1.0, 0.0]) {
        let expected = 2.0 * slope * slope / 3.0 / variance;
        assert!((column.mean - expected).abs() < 0.03, "{column:?} is not {expected}");
    }
    Ok(())
}

#[test]
fn sparse_and_dense_rows_agree_and_a_loss_keeps_the_sign() -> Result<()> {
    let (x, y) = simulated(200, 2);
    let dense = DMatrix::from_fn(200, 3, |row, col| x[row][col].max(0.0));
    let model = ml_linear::RidgeRegressor::new().fit(&dense, &y)?;
    let how = Permutation::new().metric(Metric::Mae);
    let means = |found: Importances| Vec::from_iter(found.columns.iter().map(|c| c.mean));
    let expected = means(how.run(&model, &dense, &y)?);
    assert_close(&means(how.run(&model, &CsrMatrix::from(&dense), &y)?), &expected);
    assert!(expected[0] > 0.5);
    Ok(())
}

#[test]
fn the_dependence_of_a_line_is_that_line() -> Result<()> {
    let x: Vec<[f64; 2]> = (0..100).map(|row| [f64::from(row), f64::from(row % 2)]).collect();
    let y: Vec<f64> = x.iter().map(|row| 2.0 * row[0] + 10.0 * row[1]).collect();
    let model = OlsRegressor::new().fit(&x[..], &y)?;
    let found = PartialDependence::new().n_points(4).run(&model, &x[..], 0)?;
    assert_eq!(found.values, [12.0, 37.0, 62.0, 87.0]);
    assert_close(&found.means[0], &[29.0, 79.0, 129.0, 179.0]);
    assert!(PartialDependence::new().run(&model, &x[..], 2).is_err());
    Ok(())
}
