//! The ensembles against scikit-learn's.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use ml_core::{Accepts, Context, Estimator, Features, Predictor, Result};
use ml_ensemble::*;
use serde::Deserialize;

use crate::own::{Memory, NearestValue};
use crate::{tree, value_tree};

#[derive(Deserialize)]
struct Reference {
    x: Vec<[f64; 3]>,
    x_test: Vec<[f64; 3]>,
    values: Vec<f64>,
    classes: BTreeMap<usize, Vec<u8>>,
    weights: Vec<f64>,
    slopes: Vec<f64>,
    expected: BTreeMap<String, Vec<f64>>,
}

impl Reference {
    fn load() -> Self {
        serde_json::from_str(include_str!("../fixtures/reference.json")).unwrap()
    }

    fn x(&self) -> Features<'_> {
        Features::from(&self.x).with_weights(&self.weights)
    }

    fn assert_outputs(&self, name: &str, model: &impl Predictor) {
        self.assert(name, model.outputs((&self.x_test).into()).unwrap());
    }

    fn assert(&self, name: &str, actual: impl IntoIterator<Item = f64>) {
        let (actual, expected) = (Vec::from_iter(actual), &self.expected[name]);
        let close = actual.iter().zip(expected).all(|(a, e)| (a - e).abs() < 1e-9);
        assert!(close && actual.len() == expected.len(), "{name}: {actual:?}, not {expected:?}");
    }
}

#[test]
fn samme() -> Result<()> {
    let data = Reference::load();
    for (k, rate) in [(2, 1.0), (3, 0.5)] {
        let settings = AdaBoostClassifier::new(tree(1)).n_estimators(12).learning_rate(rate);
        let model = settings.fit(data.x(), &data.classes[&k])?;
        data.assert(&format!("samme {k} errors"), model.estimator_errors().to_vec());
        data.assert(&format!("samme {k} weights"), model.estimator_weights());
        let stages = model.staged_classes(&data.x_test)?.flatten();
        data.assert(&format!("samme {k} stages"), stages.map(|class| class as f64));
        let last = model.staged_proba(&data.x_test)?.last();
        assert_eq!(last, Some(model.predict_proba(&data.x_test)?));
    }
    Ok(())
}

/// Predicts the next slope times column 0, whatever rows it is given.
#[derive(Clone)]
struct Scripted<'a>(&'a Reference, Arc<AtomicUsize>);

impl Estimator for Scripted<'_> {
    type Target = [f64];
    type Model = Memory;

    fn accepts(&self) -> Accepts {
        Accepts::PLAIN
    }

    fn learn(&self, _: Features<'_>, _: &[f64], context: &Context) -> Result<Memory> {
        let slope = self.0.slopes[self.1.fetch_add(1, Relaxed)];
        let rows = [self.0.x.as_slice(), &self.0.x_test].concat();
        let line: Vec<f64> = rows.iter().map(|row| slope * row[0]).collect();
        NearestValue.learn((&rows).into(), &line, context)
    }
}

#[test]
fn r2() -> Result<()> {
    let data = Reference::load();
    for loss in [AdaBoostLoss::Linear, AdaBoostLoss::Square, AdaBoostLoss::Exponential] {
        let settings = AdaBoostRegressor::new(Scripted(&data, Arc::default())).n_estimators(6);
        let model = settings.learning_rate(0.3).loss(loss).fit(data.x(), &data.values)?;
        let name = format!("r2 {loss:?}").to_lowercase();
        data.assert(&format!("{name} errors"), model.estimator_errors().to_vec());
        data.assert(&format!("{name} weights"), model.estimator_weights());
        data.assert(&format!("{name} stages"), model.staged_predict(&data.x_test)?.flatten());
        assert_eq!(model.staged_predict(&data.x_test)?.last(), Some(model.predict(&data.x_test)?));
    }
    Ok(())
}

#[test]
fn voting() -> Result<()> {
    let (data, weights) = (Reference::load(), vec![2.0, 1.0, 1.5]);
    let trees = [1, 2, 3].map(|depth| tree(depth).min_samples_leaf(8));
    let vote = VotingClassifier::new(trees).weights(weights.clone());
    data.assert_outputs("soft vote", &*vote.fit(data.x(), &data.classes[&3])?);
    let hard = vote.voting(Voting::Hard).fit(data.x(), &data.classes[&3])?;
    data.assert("hard vote", hard.predict(&data.x_test)?.into_iter().map(f64::from));
    let mean = VotingRegressor::new([1, 2, 3].map(|depth| value_tree(depth).min_samples_leaf(8)));
    data.assert_outputs("mean", &*mean.weights(weights).fit(data.x(), &data.values)?);
    Ok(())
}

#[test]
fn stacking() -> Result<()> {
    let data = Reference::load();
    for passthrough in [false, true] {
        let trees = [1, 2, 3].map(|depth| value_tree(depth).min_samples_leaf(8));
        let stack = StackingRegressor::new(trees.clone(), trees[1].clone()).cv(data.x.len());
        let model = stack.passthrough(passthrough).fit(data.x(), &data.values)?;
        data.assert_outputs(&format!("stack of values, passthrough {passthrough}"), &*model);
    }
    for k in [2, 3] {
        let trees = [1, 2, 3].map(|depth| tree(depth).min_samples_leaf(8));
        let stack = StackingClassifier::new(trees, tree(1)).cv(data.x.len());
        let model = stack.fit(data.x(), &data.classes[&k])?;
        data.assert_outputs(&format!("stack of {k} classes"), &*model);
    }
    Ok(())
}
