use ml_core::{FeatureMatrix, Model};
use ml_linear::{LogisticClassifier, Names, Penalty, Separation};

use crate::{assert_near, column, layouts, noise, problem, weighted};

fn unpenalised() -> LogisticClassifier {
    LogisticClassifier::new().penalty(Penalty::None)
}

fn classes(y: &[f64], count: usize) -> Vec<usize> {
    let noisy = y.iter().zip(noise(y.len(), 9)).map(|(y, error)| y / 2.0 + 2.0 * error + 1.0);
    noisy.map(|value| (value as usize).min(count - 1)).collect()
}

#[test]
fn separation_is_reported_and_gives_no_tests() {
    let complete = (&[1.0, 2.0, 3.0, 4.0][..], &[0, 0, 1, 1][..], Separation::Complete);
    let quasi = (&[0.0, 0.0, 0.0, 1.0, 1.0][..], &[0, 1, 0, 1, 1][..], Separation::Quasi);
    let one_of_three = (&[0.0, 0.0, 1.0, 1.0, 5.0][..], &[0, 1, 0, 1, 2][..], Separation::Quasi);
    for (x, y, expected) in [complete, quasi, one_of_three] {
        let model = unpenalised().fit(column(x), y).unwrap();
        assert_eq!(model.separation(), Some(expected));
        let error = model.wald_tests(model.labels(), &Names::default(), 0.95).unwrap_err();
        assert!(error.to_string().contains("separation"), "{error}");
    }
    let model = LogisticClassifier::new().fit(column(complete.0), complete.1).unwrap();
    assert_near(&[-model.intercepts()[0] / model.coefficients()[0]], &[2.5], 1e-9, 0.0);
}

#[test]
fn one_rare_pure_level_is_separation_but_a_far_row_is_not() {
    let (x, y) = problem(5000, 3, 1.0);
    let (mut cells, mut y) = (x.to_vec(), classes(&y, 2));
    (cells[0], y[0]) = (1e6, 1);
    let fit = |cells: &[f64]| {
        unpenalised().fit(&FeatureMatrix::row_major(cells.to_vec(), 5000, 3).unwrap(), &y).unwrap()
    };
    let model = fit(&cells);
    assert!(model.separation().is_none() && model.coefficients()[0] > 1.0);
    cells.chunks_mut(3).enumerate().for_each(|(row, cells)| cells[2] = f64::from(row == 77));
    let model = fit(&cells);
    assert_eq!(
        (model.separation(), model.separating_columns()),
        (Some(Separation::Quasi), &[2][..])
    );
}

#[test]
fn the_intercept_is_not_penalised() {
    for penalty in [Penalty::L2, Penalty::L1] {
        let strong = LogisticClassifier::new().penalty(penalty).c(1e-9);
        let model = strong.fit(column(&[1.0, 2.0, 3.0, 4.0]), &[1, 1, 0, 1]).unwrap();
        assert_near(model.intercepts(), &[3f64.ln()], 1e-7, 0.0);
    }
}

#[test]
fn trivial_data_is_fitted_symmetrically() {
    let (x, y) = (column(&[2.0, 0.0, 2.0, 0.0, 2.0, 0.0]), [1, 0, 1, 0, 1, 0]);
    let model = LogisticClassifier::new().fit(x, &y).unwrap();
    assert_eq!(model.predict(x).unwrap(), y);
    assert_near(model.predict_proba(&[[1.0]]).unwrap().as_slice(), &[0.5, 0.5], 1e-12, 0.0);
}

#[test]
fn an_aliased_column_is_named_and_changes_no_test() {
    let (a, y) = (noise(80, 0), classes(&noise(80, 0), 2));
    let tests = |x: ml_core::Features<'_>| {
        unpenalised().fit(x, &y).unwrap().wald_tests(&[0, 1], &Names::default(), 0.95).unwrap()
    };
    let twice: Vec<[f64; 2]> = a.iter().map(|&a| [a, 0.1 * a + 0.3]).collect();
    let (alone, both) = (tests(column(&a)), tests((&twice).into()));
    assert_eq!((both.terms.len(), &both.aliased[..]), (2, &["x1".to_owned()][..]));
    assert_near(
        &[both.terms[0].p, both.terms[1].p],
        &[alone.terms[0].p, alone.terms[1].p],
        1e-7,
        0.0,
    );
}

/// Dense wide rows are solved in their span, and sparse ones are not.
#[test]
fn wide_rows_give_the_same_model_dense_and_sparse() {
    let cases = [(2, true, 0, 1.0), (3, true, 3, 1.0), (2, false, 3, 1.0), (2, true, 0, 1048576.0)];
    for (n_classes, intercept, repeats, unit) in cases {
        let (x, y) = problem(40, 700, 1.0);
        let mut cells = x.to_vec();
        cells[699..].iter_mut().step_by(700).for_each(|cell| *cell *= unit);
        let x = FeatureMatrix::row_major(cells, 40, 700).unwrap();
        let rows = Vec::from_iter((0..40).chain(0..repeats));
        let y = classes(&Vec::from_iter(rows.iter().map(|&row| y[row])), n_classes);
        let weights = rows.iter().map(|row| (1 + row % 3) as f64).collect();
        let all = layouts(&x.view().select_rows(&rows).with_optional_weights(Some(weights)));
        let settings = LogisticClassifier::new().fit_intercept(intercept).tol(1e-7);
        let fit = |x: &FeatureMatrix| {
            let model = settings.fit(x, &y).unwrap();
            Vec::from_iter(model.coefficients().iter().chain(model.intercepts()).copied())
        };
        let sparse = fit(&all[2].0);
        for (x, precision) in &all {
            assert_near(&fit(x), &sparse, (10.0 * precision).max(1e-5), 1.0);
        }
    }
}

/// The gradient, in units of each column's spread, vanishes whichever curvature was used.
#[test]
fn every_route_reaches_the_optimum_on_unscaled_columns() {
    let shapes = [(9000, 70, 1.0, 2), (700, 90, 1.0, 4), (300, 400, 0.05, 3), (300, 400, 0.05, 2)];
    for (n_rows, n_cols, filled, n_classes) in shapes {
        let (x, y) = problem(n_rows, n_cols, filled);
        let unit = |col: usize| [1.0, 1024.0, 1.0 / 64.0, 4.0][if col < 8 { col % 4 } else { 0 }];
        let cells =
            x.to_vec().iter().enumerate().map(|(at, cell)| cell * unit(at % n_cols)).collect();
        let (x, y) = (
            FeatureMatrix::row_major::<f64>(cells, n_rows, n_cols).unwrap(),
            classes(&y, n_classes),
        );
        for ((x, _), penalty) in
            layouts(&weighted(x)).iter().flat_map(|x| [(x, Penalty::L2), (x, Penalty::L1)])
        {
            let model =
                LogisticClassifier::new().penalty(penalty).c(0.5).tol(1e-6).fit(x, &y).unwrap();
            let (shares, x) = (model.predict_proba(x).unwrap(), x.view());
            for (place, class) in model.scored_classes().into_iter().enumerate() {
                let mut pulls = vec![0.0; n_cols];
                for row in 0..n_rows {
                    let error = x.weight(row) * (f64::from(y[row] == class) - shares[(row, class)]);
                    x.for_each_in_row(row, |col, value| pulls[col] += 0.5 * error * value);
                }
                for (col, pull) in pulls.into_iter().enumerate() {
                    let excess = match (penalty, model.coefficients()[(place, col)]) {
                        (Penalty::L2, slope) => (pull - slope).abs(),
                        (_, 0.0) => pull.abs() - 1.0,
                        (_, slope) => (pull - slope.signum()).abs(),
                    };
                    let place =
                        format!("{penalty:?}, {n_classes} classes, column {col} of {n_cols}");
                    assert!(
                        model.converged() && excess < 2e-3 * unit(col).max(1.0),
                        "{excess} at {place}"
                    );
                }
            }
        }
    }
}
