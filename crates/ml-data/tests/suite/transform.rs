use ml_core::contract::Contract;
use ml_core::{Context, ErrorKind, Estimator, FeatureMatrix, Features, Transformer};
use ml_data::*;
use serde_json::Value as Json;

fn fixtures() -> Json {
    serde_json::from_str(include_str!("../fixtures/transformers.json")).unwrap()
}

fn fixture(name: &str) -> FeatureMatrix {
    let rows: Vec<Vec<Option<f64>>> = serde_json::from_value(fixtures()[name].take()).unwrap();
    let values = rows.iter().flatten().map(|cell| cell.unwrap_or(f64::NAN)).collect();
    FeatureMatrix::row_major(values, rows.len(), rows[0].len()).unwrap()
}

fn assert_close(name: &str, actual: &FeatureMatrix, expected: &FeatureMatrix) {
    assert_eq!(actual.n_cols(), expected.n_cols(), "{name}");
    for (a, e) in actual.to_vec().into_iter().zip(expected.to_vec()) {
        assert!(
            (a - e).abs() <= 1e-12 * (1.0 + e.abs()) || (a.is_nan() && e.is_nan()),
            "{name}: {a}, not {e}"
        );
    }
}

/// Fits the first 16 rows and transforms all of them.
fn assert_matches<E: Estimator<Target = (), Model: Transformer>>(
    name: &str,
    estimator: E,
    x: &FeatureMatrix,
) -> E::Model {
    let model =
        estimator.train(x.view().rows(0..x.n_rows().min(16)), &(), &Context::new()).unwrap();
    assert_close(name, &model.transformed(x.view()).unwrap(), &fixture(name));
    model
}

fn names(model: &impl NamesOutputs, inputs: &[Feature]) -> Vec<String> {
    model.output_features(inputs).into_iter().map(|feature| feature.name).collect()
}

#[test]
fn scalers_match_scikit_learn_and_invert() {
    let x = fixture("holed");
    for (name, scaler) in [
        ("standard", assert_matches("standard", StandardScaler::new(), &x)),
        ("uncentred", assert_matches("uncentred", StandardScaler::new().with_mean(false), &x)),
        ("min_max", assert_matches("min_max", MinMaxScaler::new().feature_range((-1.0, 3.0)), &x)),
        ("robust", assert_matches("robust", RobustScaler::new().quantile_range((10.0, 80.0)), &x)),
    ] {
        assert_close(name, &scaler.inverse_transform(&fixture(name)).unwrap(), &x);
    }
}

#[test]
fn imputers_match_scikit_learn() {
    for (name, strategy) in [
        ("mean", Strategy::Mean),
        ("median", Strategy::Median),
        ("most_frequent", Strategy::MostFrequent),
        ("constant", Strategy::Constant),
    ] {
        assert_matches(name, Imputer::new().strategy(strategy).fill_value(-7.0), &fixture("holed"));
    }
}

#[test]
fn encoders_match_scikit_learn() {
    let x = fixture("codes").with_categorical(vec![0, 1]);
    assert_matches("one_hot", OneHotEncoder::new(), &x);
    assert_matches("drop_first", OneHotEncoder::new().drop_first(true), &x);
    assert_matches("ordinal", OrdinalEncoder::new(), &x);
    let pooled = assert_matches("pooled", OneHotEncoder::new().max_categories(3), &x);
    let inputs = [Feature::new("a", 0), Feature::new("b", 1)];
    assert_eq!(names(&pooled, &inputs), ["a=0", "a=2", "a=(rare)", "b=1", "b=4"]);
}

#[test]
fn polynomial_terms_match_scikit_learn() {
    let x = fixture("complete");
    assert_matches(
        "interactions",
        PolynomialFeatures::new().degree(3).interaction_only(true).include_bias(false),
        &x,
    );
    let cubic = assert_matches("cubic", PolynomialFeatures::new().degree(3), &x);
    let inputs = [Feature::new("a", 0), Feature::new("b", 1), Feature::new("c", 2)];
    assert_eq!(Json::from(names(&cubic, &inputs)), fixtures()["cubic_names"]);
    let too_many = PolynomialFeatures::new().degree(9).fit(&[[0.0; 100]]).unwrap_err();
    assert_eq!(too_many.kind(), ErrorKind::Limit);
}

#[test]
fn constant_columns_become_zeros_and_tiny_or_huge_ones_are_scaled() {
    let constant = [[0.1]; 3];
    let standard =
        |x: &[[f64; 1]]| StandardScaler::new().fit(x).unwrap().transform(x).unwrap().to_vec();
    let min_max =
        |x: &[[f64; 1]]| MinMaxScaler::new().fit(x).unwrap().transform(x).unwrap().to_vec();
    assert_eq!((standard(&constant), min_max(&constant)), (vec![0.0; 3], vec![0.0; 3]));
    for unit in [1e-20, 1e-200, 1e200] {
        let x = [[unit], [3.0 * unit]];
        assert!(standard(&x).iter().zip([-1.0, 1.0]).all(|(a, e)| (a - e).abs() < 1e-14), "{unit}");
        assert_eq!(min_max(&x), [0.0, 1.0]);
    }
}

#[test]
fn categorical_columns_pass_a_scaler_and_missing_ones_get_a_column() {
    let rows = [[2.0, 1.0], [f64::NAN, 3.0]];
    let x = Features::from(&rows).with_categorical(&[0]);
    let scaled = StandardScaler::new().fit(x).unwrap().transform(x).unwrap();
    let encoded = OneHotEncoder::new().fit(&scaled).unwrap().transform(&scaled).unwrap();
    assert_eq!(encoded.to_vec(), [1.0, 0.0, -1.0, 0.0, 1.0, 1.0]);
    assert_eq!(Imputer::new().fit(x).unwrap().fills(), [2.0, 2.0]);
}

#[test]
fn scalers_keep_the_contract() {
    Contract::transformer(StandardScaler::new()).check();
    Contract::transformer(MinMaxScaler::new()).check();
    Contract::transformer(RobustScaler::new()).check();
}

#[test]
fn the_others_keep_the_contract() {
    fn check<E: Estimator<Target = (), Model: Transformer + ml_core::Saved>>(estimator: E) {
        Contract::transformer(estimator)
            .depends_on_column_offsets()
            .depends_on_column_scales()
            .check();
    }
    [Strategy::Mean, Strategy::Median, Strategy::MostFrequent]
        .map(|how| Imputer::new().strategy(how))
        .into_iter()
        .for_each(check);
    check(OneHotEncoder::new().drop_first(true).max_categories(3));
    check(OrdinalEncoder::new());
    check(PolynomialFeatures::new());
}

#[test]
fn unit_weights_change_no_quantile_or_extent_of_many_rows() {
    let cell = |at: usize| {
        if at.is_multiple_of(13) { f64::NAN } else { (at * 7919 % 1009) as f64 - 500.0 }
    };
    let (values, weights) = (Vec::from_iter((0..90_000).map(cell)), vec![1.0; 30_000]);
    let x = ml_core::Features::row_major(&values, 30_000, 3).unwrap();
    // With weights the columns are sorted, and without they are not.
    let robust = RobustScaler::new().quantile_range((0.01, 100.0));
    assert_eq!(robust.fit(x).unwrap(), robust.fit(x.with_weights(&weights)).unwrap());
    let ends = MinMaxScaler::new().fit(x).unwrap();
    assert_eq!((ends.centres(), ends.scales()), (&[-500.0; 3][..], &[1008.0; 3][..]));
}
