//! Fully connected layers, one after another: a whole MLP, or the head of a sequence model.

use ml_core::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::{Activation, Input, Linear, Noise, Signal};
use crate::matrix::Matrix;
use crate::parameter::{Gradient, Initializer, Parameter, Role};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Layer {
    pub(crate) linear: Linear,
    activation: Activation,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Stack {
    pub(crate) layers: Vec<Layer>,
}

/// The output of each layer.
#[derive(Default)]
pub(crate) struct StackTrace(Vec<Signal>);

impl Stack {
    /// Hidden layers of the given sizes and activations, then a linear one of `n_outputs`.
    pub(crate) fn new(
        mut n_inputs: usize,
        hidden: impl IntoIterator<Item = (usize, Activation)>,
        n_outputs: usize,
        first: &mut Initializer,
    ) -> Result<Self> {
        let sizes = hidden.into_iter().chain([(n_outputs, Activation::Identity)]);
        let layers = sizes.map(|(size, activation)| {
            let shape = [std::mem::replace(&mut n_inputs, size), size];
            // Biases spread the units' bends over the data, and a linear unit has none.
            let bound = activation.bound(shape);
            let bounds = [bound, if activation == Activation::Identity { 0.0 } else { bound }];
            Ok(Layer { linear: Linear::new(shape, bounds, first)?, activation })
        });
        Ok(Self { layers: layers.collect::<Result<_>>()? })
    }

    pub(crate) fn n_inputs(&self) -> usize {
        self.layers[0].linear.n_inputs()
    }

    pub(crate) fn n_outputs(&self) -> usize {
        self.layers[self.layers.len() - 1].linear.n_outputs()
    }

    pub(crate) fn validate(&self) -> Result<()> {
        ensure!(!self.layers.is_empty(), ModelFile, "it has no layers");
        let mut n_inputs = self.n_inputs();
        for Layer { linear, .. } in &self.layers {
            linear.validate([n_inputs, linear.n_outputs()])?;
            n_inputs = linear.n_outputs();
        }
        Ok(())
    }

    pub(crate) fn forward<'a>(
        &self,
        input: Input<'_>,
        noise: Option<&mut Noise>,
        trace: &'a mut StackTrace,
    ) -> &'a mut Signal {
        self.forward_to(self.layers.len(), input, noise, trace)
    }

    /// Passes through the first `depth` layers, with dropout after all but the last of them.
    pub(crate) fn forward_to<'a>(
        &self,
        depth: usize,
        input: Input<'_>,
        mut noise: Option<&mut Noise>,
        StackTrace(signals): &'a mut StackTrace,
    ) -> &'a mut Signal {
        signals.resize_with(depth.max(signals.len()), Signal::default);
        for (at, layer) in self.layers[..depth].iter().enumerate() {
            let (earlier, later) = signals.split_at_mut(at);
            let input = earlier.last().map_or(input, |signal| Input::Dense(&signal.values));
            layer.linear.forward(input, &mut later[0].values);
            later[0].activate(layer.activation, noise.as_deref_mut().filter(|_| at + 1 < depth));
        }
        &mut signals[depth - 1]
    }

    pub(crate) fn backward(&self, trace: &mut StackTrace, input_deltas: Option<&mut Matrix>) {
        for at in (1..self.layers.len()).rev() {
            let (earlier, later) = trace.0.split_at_mut(at);
            self.layers[at].linear.backward(&later[0].deltas, &mut earlier[at - 1].deltas);
            earlier[at - 1].deactivate(self.layers[at - 1].activation);
        }
        if let Some(input_deltas) = input_deltas {
            self.layers[0].linear.backward(&trace.0[0].deltas, input_deltas);
        }
    }

    /// `first` is the role of the first layer's weights.
    pub(crate) fn parameters_from(
        &mut self,
        first: Role,
    ) -> impl Iterator<Item = (&mut Parameter, Role)> {
        let role = move |at| if at == 0 { first } else { Role::Weights };
        (self.layers.iter_mut().zip(0..))
            .flat_map(move |(layer, at)| layer.linear.parameters(role(at)))
    }
}

impl StackTrace {
    pub(crate) fn gradients<'a>(&'a self, input: Input<'a>) -> impl Iterator<Item = Gradient<'a>> {
        let hidden = self.0.iter().map(|signal| Input::Dense(&signal.values));
        let pairs = std::iter::once(input).chain(hidden).zip(&self.0);
        pairs.flat_map(|(input, signal)| Linear::gradients(input, &signal.deltas))
    }
}
