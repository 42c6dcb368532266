use ml_core::contract::Contract;
use ml_core::{Classes, Context, Estimator, Features, Predictor, Transformer};
use ml_pipeline::prelude::*;
use ml_pipeline::{AnyClassifier, AnyRegressor, Needs, Prepared};

const EVERYTHING: Needs = Needs::SCALED.plain().scaled_target();

#[test]
fn wrapped_models_keep_the_contract() {
    Contract::classifier(Prepared::<AnyClassifier>::of(TreeClassifier::new().max_depth(3))).check();
    Contract::transformer(Prepared::new(StandardScaler::new(), EVERYTHING.drop_first())).check();
}

#[test]
fn steps_are_learnt_from_the_rows_that_count() {
    let rows = [[0.0, 1.0], [1.0, 3.0], [1.0, f64::NAN], [2.0, 1000.0]];
    let x = Features::from(&rows).with_categorical(&[0]).with_weights(&[1.0, 1.0, 1.0, 0.0]);
    let prepared = |needs| {
        let model = Prepared::new(TreeRegressor::new(), needs)
            .train(x, &[0.0; 4], &Context::new())
            .unwrap();
        model.steps().transformed(x).unwrap().to_vec()
    };
    assert_eq!(
        prepared(EVERYTHING),
        [1.0, 0.0, -1.0, 0.0, 1.0, 1.0, 0.0, 1.0, 0.0, 0.0, 0.0, 998.0]
    );
    assert_eq!(
        prepared(Needs::NOTHING.plain().drop_first()),
        [0.0, 1.0, 1.0, 3.0, 1.0, 2.0, 0.0, 1000.0]
    );
}

#[test]
fn a_scaled_target_comes_back_in_its_own_units() {
    let (x, y) = ([[1.0], [2.0]], [1000.0, 3000.0]);
    let tree = Prepared::new(AnyRegressor::from(TreeRegressor::new()), EVERYTHING);
    let model = tree.train((&x).into(), &y, &Context::new()).unwrap();
    assert_eq!(model.inner().outputs((&[[-1.0], [1.0]]).into()).unwrap(), [-1.0, 1.0]);
    assert_eq!(model.outputs((&x).into()).unwrap(), y);
}

#[test]
fn only_uneven_spreads_are_scaled_when_comparable_is_enough() {
    let y = Classes::encode(&[0, 1]).0;
    let scales = |top: f64| {
        let tree = Prepared::new(TreeClassifier::new(), Needs::COMPARABLE);
        tree.train((&[[0.0, 0.0, 5.0], [1.0, top, 5.0]]).into(), &y, &Context::new())
            .unwrap()
            .steps()
            .scales()
    };
    assert_eq!([scales(9.0), scales(11.0)], [false, true]);
}
