//! What passes between layers, with its activation function and dropout.

use ml_core::rand::RngExt;
use ml_core::scratch;
use ml_core::seed::Random;
use serde::{Deserialize, Serialize};

use crate::matrix::Matrix;
use crate::vectors::*;

/// What a hidden unit does to the weighted sum of its inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Activation {
    /// `max(0, x)`.
    Relu,
    /// The hyperbolic tangent.
    Tanh,
    /// `1 / (1 + exp(-x))`; also spelt `logistic`.
    #[serde(alias = "logistic")]
    Sigmoid,
    /// Nothing.
    Identity,
}

impl Activation {
    /// The range of first weights that keeps the signal's size from layer to layer: He's for ReLU,
    /// by the layer's wider side, and otherwise Glorot's, widened for the sigmoid's shallow slope.
    pub(crate) fn bound(self, [n_inputs, n_outputs]: [usize; 2]) -> f32 {
        let glorot = (6.0 / (n_inputs + n_outputs) as f32).sqrt();
        match self {
            Self::Relu => (6.0 / n_inputs.max(n_outputs) as f32).sqrt(),
            Self::Sigmoid => 4.0 * glorot,
            Self::Tanh | Self::Identity => glorot,
        }
    }
}

/// The chance in a training pass.
pub(crate) struct Noise {
    pub(crate) random: Random,
    /// The share of units to drop.
    pub(crate) dropout: f32,
}

#[derive(Default)]
pub(crate) struct Signal {
    pub(crate) values: Matrix,
    pub(crate) deltas: Matrix,
    /// What dropout multiplied each value by, if `dropout` is not zero.
    mask: Matrix,
    dropout: f32,
}

impl Signal {
    /// Applies `activation` and then, given `noise`, dropout.
    pub(crate) fn activate(&mut self, activation: Activation, noise: Option<&mut Noise>) {
        let (n_rows, n_cols) = (self.values.n_rows(), self.values.n_cols());
        let values = self.values.values_mut();
        if activation != Activation::Identity {
            vectorised!(forward(activation, values));
        }
        self.dropout = noise.as_ref().map_or(0.0, |noise| noise.dropout);
        if let Some(noise) = noise.filter(|noise| noise.dropout > 0.0) {
            let mut draws = scratch::zeros::<u16>(values.len());
            noise.random.fill(&mut draws[..]);
            let (least, gain) = ((noise.dropout * 65536.0) as u16, 1.0 / (1.0 - noise.dropout));
            self.mask.reshape(n_rows, n_cols);
            for ((value, mask), &draw) in values.iter_mut().zip(self.mask.values_mut()).zip(&*draws)
            {
                *mask = gain * f32::from(draw >= least);
                *value *= *mask;
            }
        }
    }

    /// Takes the deltas back through [`activate`](Self::activate).
    pub(crate) fn deactivate(&mut self, activation: Activation) {
        vectorised!(backward(activation, self));
    }

    /// Makes the deltas zeros, to be added to.
    pub(crate) fn clear_deltas(&mut self) {
        self.deltas.reset(self.values.n_rows(), self.values.n_cols());
    }
}

#[inline(always)]
fn forward<S: Simd>(simd: S, activation: Activation, values: &mut [f32]) {
    for at in starts(simd, values.len()) {
        let x = load(simd, values, at);
        let y = match activation {
            Activation::Relu => x.max(0.0),
            Activation::Tanh => tanh(simd, x),
            Activation::Sigmoid => sigmoid(simd, x),
            Activation::Identity => x,
        };
        store(simd, values, at, y);
    }
}

#[inline(always)]
fn backward<S: Simd>(simd: S, activation: Activation, signal: &mut Signal) {
    let (values, deltas) = (signal.values.values(), signal.deltas.values_mut());
    let (zero, one) = (splat(simd, 0.0), splat(simd, 1.0));
    for at in starts(simd, values.len()) {
        let (mut y, mut delta) = (load(simd, values, at), load(simd, deltas, at));
        if signal.dropout > 0.0 {
            y *= 1.0 - signal.dropout;
            delta *= load(simd, signal.mask.values(), at);
        }
        let delta = match activation {
            Activation::Relu => y.simd_gt(0.0).select(delta, zero),
            Activation::Tanh => delta * (one - y * y),
            Activation::Sigmoid => delta * y * (one - y),
            Activation::Identity => delta,
        };
        store(simd, deltas, at, delta);
    }
}
