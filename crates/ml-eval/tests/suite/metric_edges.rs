//! Small inputs on which metrics are easy to get wrong.

use ml_core::{ErrorKind, Result};
use ml_eval::*;

#[test]
fn precision_and_recall_are_not_swapped() -> Result<()> {
    let confusion = ConfusionMatrix::new(&[1, 1, 1, 1, 0, 0], &[1, 0, 0, 0, 1, 0], None)?;
    assert_eq!(confusion.precision(Average::Binary(1)), Some(0.5));
    assert_eq!(confusion.recall(Average::Binary(1)), Some(0.25));
    Ok(())
}

#[test]
fn a_class_that_is_never_predicted_does_not_flatter_the_average() -> Result<()> {
    let confusion = ConfusionMatrix::with_labels(&[0, 0, 0, 1, 2], &[0; 5], &[3], None)?;
    assert_eq!(confusion.labels(), [0, 1, 2, 3]);
    assert_eq!(confusion.recall(Average::Macro), Some(1.0 / 3.0));
    assert_eq!(confusion.accuracy(), 0.6);
    assert_eq!(confusion.f1(Average::Macro), Some(0.25));
    assert_eq!(confusion.precision(Average::Macro), None);
    assert_eq!(confusion.f1(Average::Binary(3)), None);
    assert_eq!(confusion.mcc(), None);
    Ok(())
}

#[test]
fn the_confusion_matrix_is_sorted_and_labelled() -> Result<()> {
    let confusion = ConfusionMatrix::new(&["b", "a", "c"], &["b", "a", "d"], None)?;
    let expected = "\
true \\ predicted  a  b  c  d
a                 1  0  0  0
b                 0  1  0  0
c                 0  0  0  1
d                 0  0  0  0";
    assert_eq!(confusion.to_string(), expected);
    let weighted = ConfusionMatrix::new(&["a\nb"], &["a\nb"], Some(&[0.00125]))?;
    assert_eq!(weighted.to_string(), "true \\ predicted       a b\na b               0.001250");
    Ok(())
}

#[test]
fn ranking_survives_tiny_scores_ties_and_one_class() -> Result<()> {
    assert_eq!(roc_auc(&[0, 0, 1, 1], &[1e-20, 2e-20, 3e-20, 4e-20], &1, None)?, Some(1.0));
    assert_eq!(roc_auc(&[0, 1, 0, 1], &[0.2, 0.5, 0.5, 0.9], &1, None)?, Some(0.875));
    assert_eq!(average_precision(&[0, 0, 1, 0, 0], &[0.3; 5], &1, None)?, Some(0.2));
    assert_eq!(roc_auc(&[1, 1], &[0.1, 0.2], &1, None)?, None);
    assert_eq!(average_precision(&[1, 1], &[0.1, 0.2], &1, None)?, Some(1.0));
    assert_eq!(average_precision(&[1, 0], &[0.1, 0.2], &1, Some(&[0.0, 1.0]))?, None);
    Ok(())
}

#[test]
fn absent_and_unseen_classes_have_a_defined_outcome() -> Result<()> {
    let (scores, labels) = ([[0.5, 0.25, 0.25], [0.25, 0.5, 0.25]], ["a", "b", "c"]);
    let auc = |truth| roc_auc_multiclass(truth, &scores, &labels, Average::Macro, None);
    assert_eq!(auc(&["a", "b"])?, Some(1.0));
    assert_eq!(auc(&["a", "a"])?, None);
    let loss = log_loss(&["a", "new"], &scores, &labels, None)?;
    assert!((loss - 53.0 * 2f64.ln() / 2.0).abs() < 1e-12);
    Ok(())
}

#[test]
fn mcc_does_not_overflow() -> Result<()> {
    for scale in [1.0, 1e200, 1e-200] {
        let weights = [80_000.0, 80_000.0, 20_000.0, 20_000.0].map(|weight| weight * scale);
        let confusion = ConfusionMatrix::new(&[1, 0, 1, 0], &[1, 0, 0, 1], Some(&weights))?;
        assert!((confusion.mcc().unwrap() - 0.6).abs() < 1e-12);
    }
    Ok(())
}

#[test]
fn r2_is_undefined_for_a_constant_target_or_no_freedom() -> Result<()> {
    assert_eq!(r2(&[0.1; 3], &[0.2; 3], None)?, None);
    assert_eq!(adjusted_r2(&[0.1; 3], &[0.2; 3], 1, None)?, None);
    assert_eq!(adjusted_r2(&[1.0, 7.0], &[1.0, 7.0], 1, None)?, None);
    Ok(())
}

#[test]
fn errors_keep_their_digits_at_any_scale() -> Result<()> {
    for error in [1e-200, 1e200, 0.0] {
        assert_eq!(rmse(&[error, 0.0], &[0.0, error], None)?, error);
        assert_eq!(mae(&[error, 0.0], &[0.0, error], None)?, error);
    }
    assert_eq!(mse(&[1e200], &[0.0], None).unwrap_err().kind(), ErrorKind::Numerical);
    Ok(())
}

#[test]
fn bad_input_names_its_cause() {
    let many: Vec<u32> = (0..10_001).collect();
    for (error, expected) in [
        (rmse(&[1.0, 2.0], &[1.0], None).err(), "expected 2 predictions"),
        (mae(&[], &[], None).err(), "at least 1 row"),
        (mae(&[1.0], &[f64::NAN], None).err(), "row 0 is NaN"),
        (roc_auc(&[0, 1], &[0.0, f64::NAN], &1, None).err(), "row 1 is NaN"),
        (roc_auc(&[0, 1], &[0.0, 1.0], &1, Some(&[1.0, -1.0])).err(), "weight of row 1"),
        (log_loss(&[0], &[[0.5, 0.2]], &[0, 1], None).err(), "sum to 0.7"),
        (log_loss(&[0], &[[1.5, -0.5]], &[0, 1], None).err(), "from 0 to 1"),
        (log_loss(&[0], &[[1.0]], &[0, 1], None).err(), "expected 2 columns"),
        (log_loss(&[0], &[[0.5, 0.5]], &[0, 0], None).err(), "names two columns"),
        (ConfusionMatrix::new(&many, &many, None).err(), "limit of 10000"),
    ] {
        let message = error.expect(expected).to_string();
        assert!(message.contains(expected), "{message}");
    }
}
