//! Estimators such as a user might write: dense numbers only, and no weights.

use ml_core::{
    Accepts, ClassModel, Classes, Context, Estimator, Features, Model, Predictor, Result, Saved,
    ValueModel, ensure,
};
use serde::{Deserialize, Serialize};

/// Predicts the class of the nearest row in column 0, without probabilities. It needs two classes.
#[derive(Clone)]
pub(crate) struct NearestClass;

/// Predicts the value of the nearest row in column 0.
#[derive(Clone)]
pub(crate) struct NearestValue;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Memory {
    n_features: usize,
    pub(crate) keys: Vec<f64>,
    outputs: Vec<Vec<f64>>,
}

impl Memory {
    fn new(x: Features<'_>, outputs: Vec<Vec<f64>>) -> Self {
        assert!(x.weights().is_none() && !x.is_sparse());
        let keys = (0..x.n_rows()).map(|row| x.get(row, 0)).collect();
        Self { n_features: x.n_cols(), keys, outputs }
    }
}

impl Estimator for NearestClass {
    type Target = Classes;
    type Model = Memory;

    fn accepts(&self) -> Accepts {
        Accepts::PLAIN
    }

    fn gives_probabilities(&self) -> bool {
        false
    }

    fn learn(&self, x: Features<'_>, y: &Classes, _: &Context) -> Result<Memory> {
        ensure!(y.codes().iter().any(|code| *code != y.codes()[0]), Data, "one class");
        let scores = |&code: &u32| {
            (0..y.n_classes() as u32).map(|class| if class == code { 3.0 } else { -3.0 }).collect()
        };
        Ok(Memory::new(x, y.codes().iter().map(scores).collect()))
    }
}

impl Estimator for NearestValue {
    type Target = [f64];
    type Model = Memory;

    fn accepts(&self) -> Accepts {
        Accepts::PLAIN
    }

    fn learn(&self, x: Features<'_>, y: &[f64], _: &Context) -> Result<Memory> {
        Ok(Memory::new(x, y.iter().map(|&value| vec![value]).collect()))
    }
}

impl Model for Memory {
    fn n_features(&self) -> usize {
        self.n_features
    }

    fn accepts(&self) -> Accepts {
        Accepts::PLAIN
    }
}

impl Predictor for Memory {
    fn n_outputs(&self) -> usize {
        self.outputs[0].len()
    }

    fn block_rows(&self, _: Features<'_>) -> usize {
        50
    }

    fn write_outputs(&self, x: Features<'_>, out: &mut [f64]) {
        assert!(x.n_rows() <= 50, "a larger block than was asked for");
        for (row, out) in out.chunks_mut(self.n_outputs()).enumerate() {
            let (key, mut nearest) = (x.get(row, 0), (f64::INFINITY, 0));
            for (at, other) in self.keys.iter().enumerate() {
                if (other - key).abs() < nearest.0 {
                    nearest = ((other - key).abs(), at);
                }
            }
            out.copy_from_slice(&self.outputs[nearest.1]);
        }
    }
}

impl ClassModel for Memory {
    fn has_probabilities(&self) -> bool {
        false
    }
}

impl ValueModel for Memory {}

impl Saved for Memory {
    const KIND: &'static str = "memory";

    fn validate(&self) -> Result<()> {
        let whole = !self.keys.is_empty() && self.keys.len() == self.outputs.len();
        let even = self.outputs.iter().all(|row| row.len() == self.outputs[0].len());
        ensure!(whole && even, ModelFile, "its rows are uneven");
        Ok(())
    }
}
