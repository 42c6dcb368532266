use ml_bayes::{ColumnLikelihood, Likelihood, NaiveBayesClassifier, PartialFit};
use ml_core::{ErrorKind, FeatureMatrix, Features, Predictor};

use crate::assert_close;

const NAN: f64 = f64::NAN;

fn with(likelihood: Likelihood) -> NaiveBayesClassifier {
    NaiveBayesClassifier::new().likelihood(likelihood)
}

fn posterior(model: &impl Predictor, row: &[f64]) -> Vec<f64> {
    model.outputs(Features::one_row(row)).unwrap()
}

#[test]
fn zero_variance_gives_finite_probabilities() {
    let y = ["a", "a", "a", "b"];
    for settings in [with(Likelihood::Gaussian), with(Likelihood::Mixed)] {
        let model = settings.fit(&[[1.0], [2.0], [3.0], [9.0]], &y).unwrap();
        assert_eq!(model.predict(&[[2.0], [9.0]]).unwrap(), ["a", "b"]);
        assert!(posterior(&*model, &[1e300]).iter().all(|p| p.is_finite()));
        assert_close(&posterior(&*model, &[NAN]), &[0.75, 0.25], 1e-15);
        assert!(model.predict(&[[f64::INFINITY]]).is_err());
        for value in [0.1, 1.0, 0.0] {
            let constant = settings.fit(&[[value]; 4], &y).unwrap();
            assert_close(&posterior(&*constant, &[value]), &[0.75, 0.25], 1e-15);
            assert_close(&posterior(&*constant, &[1.0 - value]), &[0.75, 0.25], 1e-15);
        }
    }
}

#[test]
fn a_wide_column_does_not_drown_the_rest() {
    let x = [[-1e6, 0.0], [1e6, 0.1], [-1e6, 1.0], [1e6, 1.1]];
    let model = with(Likelihood::Gaussian).fit(&x, &["a", "a", "b", "b"]).unwrap();
    assert_close(&posterior(&*model, &[0.0, 0.05]), &[1.0, 0.0], 1e-12);
}

#[test]
fn an_unseen_category_is_ignored() {
    let x = [[0.0], [0.0], [0.0], [2.0], [2.0]];
    let model = with(Likelihood::Categorical).fit(&x, &["a", "a", "a", "b", "b"]).unwrap();
    for unseen in [1.0, 3.0, 0.5, -1.0, NAN] {
        assert_close(&posterior(&*model, &[unseen]), &[0.6, 0.4], 1e-15);
    }
}

#[test]
fn a_missing_flag_is_not_an_absent_one() {
    let x = [[1.0], [NAN], [NAN], [0.0]];
    for settings in [with(Likelihood::Bernoulli), with(Likelihood::Mixed)] {
        let model = settings.fit(&x, &[0, 0, 0, 1]).unwrap();
        let ColumnLikelihood::Bernoulli(present) = model.likelihood(0).unwrap() else { panic!() };
        assert_close(&present, &[2.0 / 3.0, 1.0 / 3.0], 1e-15);
        assert_close(&posterior(&*model, &[NAN]), &[0.75, 0.25], 1e-15);
    }
}

#[test]
fn a_mixed_table_multiplies_the_likelihoods_of_its_columns() {
    let rows = [
        [1.5, 0.0, 2.0, 3.0, 0.0],
        [2.5, 1.0, 0.0, 1.0, 1.0],
        [7.0, 1.0, 1.0, 0.0, 4.0],
        [4.0, 1.0, 2.0, 1.0, 2.0],
    ];
    let (y, x) = ([0, 0, 1, 1], Features::from(&rows).with_categorical(&[2]));
    let mixed = NaiveBayesClassifier::new().count_columns(3..5).fit(x, &y).unwrap();
    let mut expected = ml_core::DMatrix::zeros(4, 2);
    for (likelihood, cols) in [
        (Likelihood::Gaussian, 0..1),
        (Likelihood::Bernoulli, 1..2),
        (Likelihood::Categorical, 2..3),
        (Likelihood::Multinomial, 3..5),
    ] {
        let values: Vec<f64> = rows.iter().flat_map(|row| row[cols.clone()].to_vec()).collect();
        let part = Features::row_major(&values, 4, cols.len()).unwrap();
        expected += with(likelihood).fit(part, &y).unwrap().explain(part).unwrap().log_likelihood;
    }
    assert_close(mixed.explain(x).unwrap().log_likelihood.as_slice(), expected.as_slice(), 1e-12);
}

#[test]
fn sparse_columns_are_counts_unless_negative_and_survive_an_offset() {
    let values = vec![-1e9, 2.0, -1e9 - 1.0, -1e9 - 4.0, 1.0, -1e9 - 5.0];
    let x = FeatureMatrix::sparse(2, vec![0, 2, 3, 5, 6], vec![0, 1, 0, 0, 1, 0], values).unwrap();
    let model = NaiveBayesClassifier::new().fit(&x, &[0, 0, 1, 1]).unwrap();
    assert!(matches!(model.likelihood(0), Ok(ColumnLikelihood::Gaussian { .. })));
    assert!(matches!(model.likelihood(1), Ok(ColumnLikelihood::Multinomial(_))));
    let dense = model.outputs((&x.to_dmatrix()).into()).unwrap();
    assert_close(&model.outputs(x.view()).unwrap(), &dense, 1e-12);
}

#[test]
fn a_flag_becomes_a_number_when_a_later_batch_says_so() {
    let mut model = NaiveBayesClassifier::new().fit(&[[0.0], [1.0]], &[0, 1]).unwrap();
    model.partial_fit(&[[4.0]], &[0]).unwrap();
    model.partial_fit(&[[1.0]], &[1]).unwrap();
    let ColumnLikelihood::Gaussian { means, .. } = model.likelihood(0).unwrap() else { panic!() };
    assert_eq!(means, [2.0, 1.0]);
}

#[test]
fn bad_counts_and_categories_are_named_and_change_nothing() {
    let mut model = with(Likelihood::Multinomial).fit(&[[1.0, 0.0], [0.0, 1.0]], &[0, 1]).unwrap();
    let error = model.partial_fit(&[[1.0, 0.0], [0.0, -2.0]], &[0, 7]).unwrap_err();
    assert!(error.to_string().starts_with("row 1, column 1 is -2, but a count"), "{error}");
    assert_eq!(model.partial_fit(&[[1.0]], &[0]).unwrap_err().kind(), ErrorKind::Shape);
    assert_eq!(model.prior(), [0.5, 0.5]);
    let error = with(Likelihood::Categorical).fit(&[[0.5]], &[0]).unwrap_err();
    assert!(error.to_string().contains("a category is a whole number"), "{error}");
}
