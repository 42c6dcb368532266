//! Conformal coverage on simulated data.

use ml_core::Result;
use ml_eval::*;
use ml_linear::{LogisticClassifier, RidgeRegressor};

use crate::simulated;

/// The mean coverage on new rows, over many calibrations on 29 rows each.
fn coverage<P: Predicts>(model: &P, answer: impl Fn(&f64) -> P::Value) -> Result<f64> {
    let mut sum = 0.0;
    for seed in 1..=400 {
        let (x, y) = simulated(129, seed);
        let y: Vec<_> = y.iter().map(&answer).collect();
        let conformal = Conformal::calibrate(model, &x[..29], &y[..29], 0.9)?;
        sum += conformal.check(&model.truth(&y[29..])?, &model.predicted(x[29..].into())?)?.share;
    }
    Ok(sum / 400.0)
}

#[test]
fn intervals_cover_as_promised_even_around_a_poor_model() -> Result<()> {
    let (x, y) = simulated(50, 0);
    for alpha in [0.1, 1e6] {
        let covered = coverage(&RidgeRegressor::new().alpha(alpha).fit(&x[..], &y)?, |&y| y)?;
        assert!((covered - 0.9).abs() < 0.01, "{covered}");
    }
    Ok(())
}

#[test]
fn label_sets_cover_as_promised() -> Result<()> {
    let ((x, y), label) = (simulated(80, 0), |y: &f64| y.round().clamp(-2.0, 2.0) as i8);
    let model = LogisticClassifier::new().fit(&x[..], &Vec::from_iter(y.iter().map(label)))?;
    let covered = coverage(&model, label)?;
    assert!((0.89..0.92).contains(&covered), "{covered}");
    Ok(())
}

#[test]
fn the_bound_is_the_right_order_statistic() -> Result<()> {
    let errors = |n: u8| Truth::from(Vec::from_iter((1..=n).map(f64::from)));
    let calibrate =
        |n: u8| Conformal::new(&errors(n), &Predicted::numbers(vec![0.0; n.into()]), 0.9);
    assert_eq!(calibrate(9)?.interval(1.0), (-8.0, 10.0));
    assert_eq!((calibrate(19)?.bound, calibrate(20)?.bound), (18.0, 19.0));
    assert!(calibrate(8).unwrap_err().to_string().contains("at least 9 calibration rows, got 8"));
    Ok(())
}
