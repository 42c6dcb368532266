//! A [`Stack`] as a whole network, in training and in prediction.

use std::cell::RefCell;

use ml_core::{Features, Result};

use crate::layers::{Activation, Noise, Signal, Stack, StackTrace};
use crate::matrix::Matrix;
use crate::parameter::{Gradient, Initializer, Parameter, Role};
use crate::rows::Batch;
use crate::training::Network;

#[derive(Default)]
pub(crate) struct Trace {
    pub(super) batch: Batch,
    targets: Matrix,
    pub(super) layers: StackTrace,
}

impl Trace {
    /// Lends this thread's spare trace, so that a warm prediction allocates nothing.
    pub(super) fn with_spare(work: impl FnOnce(&mut Self)) {
        thread_local!(static SPARE: RefCell<Trace> = RefCell::default());
        SPARE.with_borrow_mut(work);
    }
}

impl Stack {
    pub(super) fn multilayer(
        [n_inputs, n_outputs]: [usize; 2],
        hidden: &[usize],
        activation: Activation,
        seed: u64,
    ) -> Result<Self> {
        let hidden = hidden.iter().map(|&size| (size, activation));
        Self::new(n_inputs, hidden, n_outputs, &mut Initializer::new(seed))
    }

    /// The outputs for some rows of `x`, and the trace's room for their targets.
    pub(super) fn pass<'a>(
        &self,
        x: Features<'_>,
        rows: &[usize],
        noise: Option<&mut Noise>,
        trace: &'a mut Trace,
    ) -> (&'a mut Signal, &'a mut Matrix) {
        trace.batch.read(x, rows.len(), &|at| rows[at]);
        (self.forward(trace.batch.input(), noise, &mut trace.layers), &mut trace.targets)
    }

    /// Shows `read` the outputs for a block of rows.
    pub(super) fn predict(&self, x: Features<'_>, read: impl FnOnce(&mut Matrix)) {
        Trace::with_spare(|trace| {
            trace.batch.read(x, x.n_rows(), &|at| at);
            read(&mut self.forward(trace.batch.input(), None, &mut trace.layers).values);
        });
    }

    /// How many rows of `width` keep a prediction in the cache.
    pub(super) fn block_rows(&self, width: usize) -> usize {
        let units: usize = self.layers.iter().map(|layer| layer.linear.n_outputs()).sum();
        ((1 << 16) / (width + units)).clamp(16, 256) / 8 * 8
    }
}

impl Network for Stack {
    type Trace = Trace;

    const SHARD_ROWS: usize = 64;
    const USES: usize = 1;

    fn parameters(&mut self) -> Vec<(&mut Parameter, Role)> {
        self.parameters_from(Role::InputWeights).collect()
    }

    fn backward(&self, trace: &mut Trace) {
        trace.batch.sort_by_column();
        self.backward(&mut trace.layers, None);
    }

    fn gradients(trace: &Trace) -> Vec<Gradient<'_>> {
        trace.layers.gradients(trace.batch.input()).collect()
    }
}

#[cfg(test)]
mod tests {
    use ml_core::FeatureMatrix;

    use super::*;
    use crate::loss;
    use crate::training::gradient_check::check;

    #[test]
    fn gradients_of_each_activation_loss_and_storage_are_right() {
        let values: Vec<f64> = (0..30).map(|at| f64::from(at * at % 7) / 3.0 - 0.7).collect();
        let dense = FeatureMatrix::row_major(values.clone(), 6, 5).unwrap();
        let (offsets, columns) = (vec![0, 2, 2, 5, 6, 8, 9], vec![0, 3, 1, 2, 4, 0, 3, 4, 1]);
        let sparse = FeatureMatrix::sparse(5, offsets, columns, values[..9].to_vec()).unwrap();
        let weight = |row: usize| 0.5 + row as f32 / 4.0;
        use Activation::*;
        for activation in [Relu, Tanh, Sigmoid, Identity] {
            for x in [dense.view(), sparse.view()] {
                let network = Stack::multilayer([5, 3], &[19, 7], activation, 0).unwrap();
                let classify =
                    |net: &Stack, rows: &[usize], noise: Option<&mut Noise>, trace: &mut Trace| {
                        let scores = net.pass(x, rows, noise, trace).0;
                        loss::cross_entropy(scores, &|row| (row as u32 % 3, weight(row)))
                    };
                check(network.clone(), &classify, 6);
                let regress =
                    |net: &Stack, rows: &[usize], noise: Option<&mut Noise>, trace: &mut Trace| {
                        let (outputs, targets) = net.pass(x, rows, noise, trace);
                        targets.reset(6, 3);
                        (0..6).for_each(|row| targets.row_mut(row)[row % 3] = 1.0);
                        loss::squared(outputs, targets, &weight)
                    };
                check(network, &regress, 6);
            }
        }
    }
}
