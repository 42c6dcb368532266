//! Agreement with statsmodels, SciPy and scikit-learn.

use ml_core::distributions::*;
use ml_core::{FeatureMatrix, Fitted};
use ml_linear::*;
use serde_json::Value;

use crate::{assert_near, layouts};

fn cases(json: &str) -> Vec<Value> {
    serde_json::from_str(json).unwrap()
}

fn numbers(value: &Value) -> Vec<f64> {
    serde_json::from_value(value.clone()).unwrap()
}

fn matrix(case: &Value) -> FeatureMatrix {
    let rows: Vec<Vec<f64>> = serde_json::from_value(case["x"].clone()).unwrap();
    let x = FeatureMatrix::row_major(rows.concat(), rows.len(), rows[0].len()).unwrap();
    x.with_optional_weights(case.get("weights").map(numbers))
}

#[test]
fn far_tails_keep_their_digits() {
    let tails: Value = serde_json::from_str(include_str!("../fixtures/tails.json")).unwrap();
    for (name, rows) in tails.as_object().unwrap() {
        for row in rows.as_array().unwrap().iter().map(numbers) {
            let value = match name.as_str() {
                "normal_above" => normal_above(row[0]),
                "normal_critical" => normal_critical(row[0]),
                "t_above" => t_above(row[0], row[1]),
                "t_critical" => t_critical(row[0], row[1]),
                "f_above" => f_above(row[0], row[1], row[2]),
                _ => chi_squared_above(row[0], row[1]),
            };
            assert!((value / row[row.len() - 1] - 1.0).abs() < 1e-10, "{name}{row:?}: {value:e}");
        }
    }
}

#[test]
fn least_squares_agrees_with_statsmodels() {
    for case in cases(include_str!("../fixtures/ols.json")) {
        let (x, y, names) = (matrix(&case), numbers(&case["y"]), Names::default());
        let ols: OlsRegressor = serde_json::from_value(case["settings"].clone()).unwrap();
        let model = ols.fit(&x, &y).unwrap();
        let s = model.summary(&names, 0.9).unwrap();
        let robust = model.robust_summary(&x, &y, &names, 0.9).unwrap();
        let rows = model.influence(&x, &y).unwrap();
        let d = model.diagnostics(&x, &y, &names, 0.05).unwrap();
        let intervals = model.intervals(x.view().rows(0..3), 0.95).unwrap();
        let each = |s: &Summary, get: fn(&Coefficient) -> Option<f64>| {
            s.terms.iter().map(get).collect::<Vec<_>>()
        };
        let test = |test: Option<Statistic>| vec![test.map(|t| t.statistic), test.map(|t| t.p)];
        for (name, expected) in case["expected"].as_object().unwrap() {
            let actual: Vec<Option<f64>> = match name.as_str() {
                "coef" => each(&s, |term| Some(term.coef)),
                "std_err" => each(&s, |term| term.std_err),
                "t" => each(&s, |term| term.t),
                "p" => each(&s, |term| term.p),
                "interval" => s.terms.iter().flat_map(|t| t.interval.unwrap().map(Some)).collect(),
                "fit" => vec![s.r2, s.adj_r2, s.f, s.f_p, s.residual_sd],
                "criteria" => vec![s.log_likelihood, s.aic, s.bic],
                "robust" => [
                    each(&robust, |t| t.std_err),
                    each(&robust, |t| t.p),
                    vec![robust.f, robust.f_p],
                ]
                .concat(),
                "leverage" => rows[..5].iter().map(|row| Some(row.leverage)).collect(),
                "cooks_distance" => rows[..5].iter().map(|row| row.cooks_distance).collect(),
                "intervals" => intervals
                    .iter()
                    .flat_map(|i| [i.confidence, i.new_row].concat())
                    .map(Some)
                    .collect(),
                "reset" => test(d.reset),
                "breusch_pagan" => test(d.breusch_pagan),
                "jarque_bera" => [test(d.jarque_bera), vec![d.skewness, d.kurtosis]].concat(),
                "shapiro_wilk" => test(d.shapiro_wilk),
                "durbin_watson" => test(d.durbin_watson),
                _ => d.vif.iter().map(|term| term.vif).chain([d.condition_number]).collect(),
            };
            println!("{name} of {} rows", y.len());
            let actual: Vec<f64> = actual.into_iter().flatten().collect();
            assert_near(
                &actual,
                &numbers(expected),
                if name == "shapiro_wilk" { 1e-5 } else { 1e-8 },
                0.0,
            );
        }
    }
}

#[test]
fn penalised_fits_agree_with_scikit_learn() {
    for case in cases(include_str!("../fixtures/penalised.json")) {
        let y = numbers(&case["y"]);
        for (x, precision) in layouts(&matrix(&case)) {
            let fits = [true, false].map(|intercept| {
                [
                    RidgeRegressor::new().alpha(3.0).fit_intercept(intercept).fit(&x, &y),
                    LassoRegressor::new().alpha(0.1).fit_intercept(intercept).fit(&x, &y),
                    ElasticNetRegressor::new()
                        .alpha(0.1)
                        .l1_ratio(0.3)
                        .fit_intercept(intercept)
                        .fit(&x, &y),
                ]
            });
            for (at, model) in fits.into_iter().flatten().map(Result::unwrap).enumerate() {
                let actual = [model.coefficients(), &[model.intercept()]].concat();
                assert_near(&actual, &numbers(&case["fits"][at]), precision, 1.0);
            }
        }
    }
}

#[test]
fn logistic_agrees_with_scikit_learn_and_statsmodels() {
    for case in cases(include_str!("../fixtures/logistic.json")) {
        let (x, y): (_, Vec<u8>) =
            (matrix(&case), serde_json::from_value(case["y"].clone()).unwrap());
        let fit = |penalty| LogisticClassifier::new().penalty(penalty).c(0.3).fit(&x, &y).unwrap();
        for (penalty, name, tolerance) in [(Penalty::L2, "l2", 1e-5), (Penalty::L1, "l1", 2e-4)] {
            let shares = fit(penalty).predict_proba(x.view().rows(0..5)).unwrap().transpose();
            assert_near(shares.as_slice(), &numbers(&case[name]), tolerance, 1.0);
        }
        let model = fit(Penalty::None);
        let wald = model.wald_tests(model.labels(), &Names::default(), 0.95).unwrap();
        let cells =
            |t: &OddsRatio| [t.coef, t.std_err, t.p, t.odds_ratio, t.interval[0], t.interval[1]];
        assert_near(
            &wald.terms.iter().flat_map(cells).collect::<Vec<_>>(),
            &numbers(&case["wald"]),
            1e-6,
            0.0,
        );
        let fit = [wald.log_likelihood, wald.pseudo_r2, wald.likelihood_ratio_p.unwrap(), wald.aic];
        assert_near(&fit, &numbers(&case["fit"]), 1e-6, 0.0);
    }
}

#[test]
fn components_agree_with_scikit_learn() {
    for case in cases(include_str!("../fixtures/components.json")) {
        for (x, precision) in layouts(&matrix(&case)) {
            let describe = |model: Fitted<DecompositionModel>| {
                let scores = model.transform(x.view().rows(0..1)).unwrap();
                [
                    model.singular_values().to_vec(),
                    model.explained_variance().to_vec(),
                    model.explained_variance_ratio().unwrap(),
                    model.components().iter().copied().collect(),
                    scores.to_vec(),
                    model.inverse_transform(&scores).unwrap().to_vec(),
                ]
                .concat()
            };
            let fits = [
                Pca::new().n_components(3).whiten(true).fit(&x),
                TruncatedSvd::new().n_components(3).fit(&x),
            ];
            for (at, model) in fits.into_iter().enumerate() {
                assert_near(&describe(model.unwrap()), &numbers(&case["fits"][at]), precision, 1.0);
            }
        }
    }
}
