use ml_core::{ErrorKind, FeatureMatrix, Features};
use ml_linear::{Names, OlsRegressor, OlsRegressorModel, Summary};

use crate::{assert_near, column, layouts, noise, problem, weighted};

const X: [f64; 4] = [1.0, 2.0, 3.0, 4.0];
const Y: [f64; 4] = [1.0, 3.0, 2.0, 4.0];

fn summary(model: &OlsRegressorModel) -> Summary {
    model.summary(&Names::default(), 0.95).unwrap()
}

fn coefficients(model: &OlsRegressorModel) -> Vec<f64> {
    [vec![model.intercept()], model.coefficients()].concat()
}

#[test]
fn a_column_that_is_aliased_but_for_rounding_is_named() {
    let x = X.map(|x| [x, 0.1 * x + 0.3]);
    let model = OlsRegressor::new().fit(&x, &Y).unwrap();
    let s = summary(&model);
    assert_eq!((model.rank(), s.df_residual, &s.aliased[..]), (2, 2, &["x1".to_owned()][..]));
    assert_near(&coefficients(&model), &[0.5, 0.8, 0.0], 1e-15, 0.0);
    let slope = &s.terms[1];
    assert_near(
        &[slope.std_err, slope.p, s.r2].map(Option::unwrap),
        &[0.18f64.sqrt(), 0.2, 0.64],
        1e-14,
        0.0,
    );
    let single = OlsRegressor::new().fit(&x.map(|row| row.map(|x| x as f32)), &Y).unwrap();
    assert_eq!(summary(&single).aliased, ["x1"]);
}

#[test]
fn a_small_difference_of_large_columns_is_aliased() {
    let (starts, lengths, y) = (noise(3000, 0), noise(3000, 1), noise(3000, 2));
    let row = |(start, length): (&f64, &f64)| {
        [1e6 + start / 7.0, 1e6 + start / 7.0 + length / 3.0, length / 3.0]
    };
    let x: Vec<[f64; 3]> = starts.iter().zip(&lengths).map(row).collect();
    assert_eq!(summary(&OlsRegressor::new().fit(&x, &y).unwrap()).aliased, ["x2"]);
}

#[test]
fn variance_inflation_is_about_the_means_without_an_intercept() {
    let x = [[101.0, 101.0], [102.0, 99.0], [103.0, 99.0], [104.0, 101.0]];
    let model = OlsRegressor::new().fit_intercept(false).fit(&x, &Y).unwrap();
    let vif = model.diagnostics(&x, &Y, &Names::default(), 0.05).unwrap().vif;
    assert_near(&[vif[0].vif.unwrap(), vif[1].vif.unwrap()], &[1.0, 1.0], 1e-12, 0.0);
}

#[test]
fn r2_without_an_intercept_is_labelled_uncentred() {
    let s = summary(&OlsRegressor::new().fit_intercept(false).fit(column(&X), &Y).unwrap());
    let values = [s.terms[0].coef, s.r2.unwrap(), s.centred_r2.unwrap()];
    assert_near(&values, &[29.0 / 30.0, 0.934444, 0.606667], 1e-6, 0.0);
    assert!(s.uncentred && s.to_string().contains("R² (uncentred)"));
}

#[test]
fn without_degrees_of_freedom_the_tests_are_undefined() {
    let (x, y) = ([[2.0], [5.0]], [1.0, 7.0]);
    let model = OlsRegressor::new().fit(&x, &y).unwrap();
    assert_near(&coefficients(&model), &[-3.0, 2.0], 1e-15, 0.0);
    let s = summary(&model);
    assert_eq!([s.terms[1].std_err, s.terms[1].p, s.adj_r2, s.f_p], [None; 4]);
    assert_eq!(
        model.diagnostics(&x, &y, &Names::default(), 0.05).unwrap().assumptions[0].holds,
        None
    );
    assert!(model.intervals(&x, 0.95).is_err());
}

#[test]
fn wide_input_and_a_constant_target_have_defined_results() {
    let (x, y) = problem(5, 9, 1.0);
    let model = OlsRegressor::new().fit(&x, &y).unwrap();
    assert_eq!(summary(&model).aliased, ["x4", "x5", "x6", "x7", "x8"]);
    assert_near(&model.predict(&x).unwrap(), &y, 1e-12, 1.0);
    let (x, y) = (problem(3000, 3, 1.0).0, vec![0.1; 3000]);
    let flat = OlsRegressor::new().fit(&x, &y).unwrap();
    assert_eq!((coefficients(&flat), summary(&flat).r2), (vec![0.1, 0.0, 0.0, 0.0], None));
    let wide = FeatureMatrix::row_major(vec![1.0; 6000], 1, 6000).unwrap();
    assert_eq!(OlsRegressor::new().fit(&wide, &[1.0]).unwrap_err().kind(), ErrorKind::Limit);
}

#[test]
fn weights_give_the_coefficients_of_repeated_rows() {
    let x = column(&[0.0, 1.0, 2.0, 9.0]).with_weights(&[1.0, 1.0, 2.0, 0.0]);
    let model = OlsRegressor::new().fit(x, &[0.0, 0.0, 3.0, 500.0]).unwrap();
    assert_near(&coefficients(&model), &[-6.0 / 11.0, 18.0 / 11.0], 1e-15, 0.0);
    assert_eq!(model.df_residual(), 1);
}

/// Differences of order k + 1 are orthogonal to every polynomial of degree k, so adding them to the
/// target, however large, leaves the true coefficients exactly as they were.
#[test]
fn an_ill_conditioned_polynomial_with_large_residuals_keeps_every_digit() {
    let x: Vec<f64> = (-12..=-1).map(f64::from).collect();
    let differences = [1, -11, 55, -165, 330, -462, 462, -330, 165, -55, 11, -1];
    let value =
        |(x, d): (&f64, i32)| (0..=10).map(|power| x.powi(power)).sum::<f64>() + 1e9 * f64::from(d);
    let y: Vec<f64> = x.iter().zip(differences).map(value).collect();
    let model = OlsRegressor::new().degree(10).fit(column(&x), &y).unwrap();
    assert_near(&coefficients(&model), &[1.0; 11], 1e-13, 0.0);
}

#[test]
fn powers_of_an_aliased_column_keep_their_plain_meaning() {
    let (a, b) = (noise(30, 0), noise(30, 1));
    let x: Vec<[f64; 3]> = a.iter().zip(&b).map(|(a, b)| [*a, *b, a + b + 5.0]).collect();
    let y: Vec<f64> = x.iter().map(|row| 1.0 + 2.0 * row[0] + 3.0 * row[2] * row[2]).collect();
    let model = OlsRegressor::new().degree(2).fit(&x, &y).unwrap();
    assert_near(&coefficients(&model), &[1.0, 2.0, 0.0, 0.0, 0.0, 0.0, 3.0], 1e-12, 1.0);
}

#[test]
fn the_one_pass_route_agrees_with_the_normal_equations_solved_naively() {
    let (x, y) = problem(2000, 21, 0.3);
    let x = weighted(x);
    let design = x.to_dmatrix().insert_column(0, 1.0);
    let mut scaled = design.transpose();
    scaled.column_iter_mut().enumerate().for_each(|(row, mut cells)| cells *= x.view().weight(row));
    let inverse = (&scaled * &design).try_inverse().unwrap();
    let expected = &inverse * scaled * ml_core::DVector::from_column_slice(&y);
    for (x, precision) in layouts(&x) {
        let model = OlsRegressor::new().fit(&x, &y).unwrap();
        assert_near(&coefficients(&model), expected.as_slice(), precision, 1.0);
        let s = summary(&model);
        let variances: Vec<f64> =
            s.terms.iter().map(|t| (t.std_err.unwrap() / s.residual_sd.unwrap()).powi(2)).collect();
        assert_near(&variances, inverse.diagonal().as_slice(), precision, 0.0);
    }
}

#[test]
fn elimination_takes_levels_together_and_powers_from_the_top() {
    let (a, b, errors) = (noise(90, 0), noise(90, 1), noise(90, 5));
    let x: Vec<[f64; 4]> =
        (0..90).map(|i| [a[i], (i % 3) as f64, b[i], (i / 3 % 3) as f64]).collect();
    // Only one level of the last column matters, and only the square of the first.
    let y: Vec<f64> =
        (0..90).map(|i| 4.0 * a[i] * a[i] + f64::from(x[i][3] == 2.0) + errors[i]).collect();
    let x = Features::from(&x).with_categorical(&[1, 3]);
    let names = Names::new(["a", "g", "b", "h"]).with_levels(3, ["p", "q", "r"]);
    let ols = OlsRegressor::new().degree(2);
    let model = ols.clone().eliminate(0.01).fit(x, &y).unwrap();
    let s = model.summary(&names, 0.95).unwrap();
    assert_eq!(
        s.terms.iter().map(|t| &t.name).collect::<Vec<_>>(),
        ["intercept", "a", "a^2", "h=q", "h=r"]
    );
    assert_eq!(s.reference_levels, ["h=p"]);
    assert!(s.eliminated.iter().any(|step| (step.name.as_str(), step.df) == ("g", 2)));
    assert!(s.to_string().contains("optimistic"));
    // Each step's F says how much the residual squares grew, which must add up.
    let squares = |s: &Summary| s.residual_sd.unwrap().powi(2) * s.df_residual as f64;
    let full = summary(&ols.fit(x, &y).unwrap());
    let (mut total, mut df) = (squares(&full), full.df_residual);
    for step in &s.eliminated {
        (total, df) = (total * (1.0 + step.f * step.df as f64 / df as f64), df + step.df);
    }
    assert_near(&[total], &[squares(&s)], 1e-12, 0.0);
}

#[test]
fn elimination_can_leave_the_intercept_alone() {
    let (x, y) = (noise(40, 3), noise(40, 4));
    for intercept in [true, false] {
        let model = OlsRegressor::new()
            .fit_intercept(intercept)
            .eliminate(1e-6)
            .fit(column(&x), &y)
            .unwrap();
        assert_eq!(
            (summary(&model).terms.len(), model.coefficients()),
            (usize::from(intercept), vec![0.0])
        );
        assert_eq!(model.predict_row(&[3.0]).unwrap(), model.intercept());
        model.diagnostics(column(&x), &y, &Names::default(), 0.05).unwrap();
        model.robust_summary(column(&x), &y, &Names::default(), 0.95).unwrap();
    }
}

#[test]
fn each_planted_fault_fails_its_assumption() {
    let bell =
        |task: u64| (0..300).map(|i| noise(8, task * 999 + i).iter().sum()).collect::<Vec<f64>>();
    let (a, b, e) = (bell(1), bell(2), bell(3));
    let verdicts = |second: &dyn Fn(usize) -> f64, error: &dyn Fn(usize) -> f64| {
        let x: Vec<[f64; 2]> = (0..300).map(|i| [a[i], second(i)]).collect();
        let y: Vec<f64> = (0..300).map(|i| 3.0 * a[i] + error(i)).collect();
        let model = OlsRegressor::new().fit(&x, &y).unwrap();
        let diagnostics = model.diagnostics(&x, &y, &Names::default(), 0.001).unwrap();
        diagnostics.assumptions.iter().map(|a| a.holds.unwrap()).collect::<Vec<_>>()
    };
    assert_eq!(verdicts(&|i| b[i], &|i| e[i]), [true; 5]);
    assert!(!verdicts(&|i| b[i], &|i| e[i] + a[i] * a[i])[0]);
    assert!(!verdicts(&|i| b[i], &|i| e[i] * (b[i] + 5.0))[1]);
    assert!(!verdicts(&|i| b[i], &|i| e[i].powi(3))[2]);
    assert!(!verdicts(&|i| b[i], &|i| e[i] + e[i.max(1) - 1])[3]);
    assert!(!verdicts(&|i| a[i] + b[i] / 9.0, &|i| e[i])[4]);
}
