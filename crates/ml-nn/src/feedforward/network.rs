//! A [`Stack`] as a whole network: how rows get into it, in training and in prediction.

use std::cell::RefCell;

use ml_core::{Dense, FeatureMatrix, Features, Moments, Real, Result, ensure, simd, with_values};

use crate::layers::{Activation, Input, Noise, Signal, Stack, StackTrace};
use crate::matrix::Matrix;
use crate::parameter::{Entry, Gradient, Initializer, Parameter, Role};
use crate::training::Network;

/// Features saturate here, which leaves single precision room for their weighted sums.
const MAX_VALUE: f32 = 1e30;

#[derive(Default)]
pub(crate) struct Trace {
    pub(super) dense: Matrix,
    entries: Vec<Entry>,
    /// The number of rows, if they are in `entries` and not in `dense`.
    n_sparse: Option<usize>,
    pub(super) targets: Matrix,
    pub(super) layers: StackTrace,
}

impl Trace {
    /// Lends this thread's spare trace, so that a warm prediction allocates nothing.
    pub(super) fn with_spare(work: impl FnOnce(&mut Self)) {
        thread_local!(static SPARE: RefCell<Trace> = RefCell::default());
        SPARE.with_borrow_mut(work);
    }

    fn read(&mut self, x: Features<'_>, n_rows: usize, row_at: &dyn Fn(usize) -> usize) {
        self.n_sparse = x.is_sparse().then_some(n_rows);
        self.entries.clear();
        with_values!(x, |dense| gather(dense, n_rows, row_at, &mut self.dense), |csr| {
            for row in 0..n_rows {
                csr.for_each_in_row(row_at(row), |col, value| {
                    self.entries.push(Entry {
                        col: col as u32,
                        row: row as u32,
                        value: narrow(value),
                    });
                });
            }
        });
    }
}

#[inline(always)]
pub(super) fn narrow<T: Real>(value: T) -> f32 {
    (value.to_f64() as f32).clamp(-MAX_VALUE, MAX_VALUE)
}

fn gather<T: Real>(
    x: Dense<'_, T>,
    n_rows: usize,
    row_at: &dyn Fn(usize) -> usize,
    out: &mut Matrix,
) {
    out.reshape(n_rows, x.n_cols());
    simd::dispatch!(simd::level(), _ => {
        for at in 0..n_rows {
            if let Some(soon) = x.as_row(row_at((at + 2).min(n_rows - 1))) {
                for line in soon.chunks(64 / size_of::<T>()) {
                    simd::prefetch(line.as_ptr());
                }
            }
            let (row, out) = (row_at(at), out.row_mut(at));
            match x.as_row(row) {
                Some(values) => {
                    for (out, &value) in out.iter_mut().zip(values) {
                        *out = narrow(value);
                    }
                }
                None => x.for_each_in_row(row, |col, value| out[col] = narrow(value)),
            }
        }
    });
}

/// A copy row after row, if `x` is stored by columns, where shuffled rows are slow to read.
pub(crate) fn by_rows(x: Features<'_>) -> Option<FeatureMatrix> {
    let by_columns = with_values!(x, |dense| dense.as_row(0).is_none(), |_| false);
    by_columns.then(|| x.select_rows(&Vec::from_iter(0..x.n_rows())))
}

/// The mean of each column, and the root of their mean variance, which is 0 only if all are constant.
pub(super) fn centres_and_spread(x: Features<'_>, name: &str) -> Result<(Vec<f64>, f64)> {
    let columns = Moments::of_columns(x);
    let centres: Vec<f64> = columns.iter().map(|column| column.mean).collect();
    let variance = columns.iter().map(Moments::variance).sum::<f64>() / columns.len() as f64;
    let mut is_lost = !variance.is_finite();
    if variance < f64::MIN_POSITIVE {
        for row in x.counted_rows() {
            x.for_each_in_row(row, |col, value| {
                is_lost |= (value - centres[col]).abs() > 1e-12 * value.abs()
            });
        }
    }
    ensure!(!is_lost, Numerical, "the variance of {name} overflows or vanishes; rescale it");
    Ok((centres, variance.sqrt()))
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

    pub(super) fn check_columns(&self, x: Features<'_>) -> Result<()> {
        let (expected, got) = (self.n_inputs(), x.n_cols());
        ensure!(got == expected, Shape, "expected {expected} columns, as fitted, got {got}");
        Ok(())
    }

    /// The outputs for some rows of `x`, and the trace's room for their targets.
    pub(super) fn pass<'a>(
        &self,
        x: Features<'_>,
        rows: &[usize],
        noise: Option<&mut Noise>,
        trace: &'a mut Trace,
    ) -> (&'a mut Signal, &'a mut Matrix) {
        trace.read(x, rows.len(), &|at| rows[at]);
        let input = input(&trace.dense, &trace.entries, trace.n_sparse);
        (self.forward(input, noise, &mut trace.layers), &mut trace.targets)
    }

    /// Shows `read` the outputs for a block of rows.
    pub(super) fn predict(&self, x: Features<'_>, read: impl FnOnce(&mut Matrix)) {
        Trace::with_spare(|trace| {
            trace.read(x, x.n_rows(), &|at| at);
            let input = input(&trace.dense, &trace.entries, trace.n_sparse);
            read(&mut self.forward(input, None, &mut trace.layers).values);
        });
    }

    /// How many rows of `width` keep a prediction in the cache.
    pub(super) fn block_rows(&self, width: usize) -> usize {
        let units: usize = self.layers.iter().map(|layer| layer.linear.n_outputs()).sum();
        ((1 << 16) / (width + units)).clamp(16, 256) / 8 * 8
    }
}

fn input<'a>(dense: &'a Matrix, entries: &'a [Entry], n_sparse: Option<usize>) -> Input<'a> {
    n_sparse.map_or(Input::Dense(dense), |n_rows| Input::Sparse(entries, n_rows))
}

impl Network for Stack {
    type Trace = Trace;

    const SHARD_ROWS: usize = 64;
    const USES: usize = 1;

    fn parameters(&mut self) -> Vec<(&mut Parameter, Role)> {
        self.parameters_from(Role::InputWeights).collect()
    }

    fn backward(&self, trace: &mut Trace) {
        trace
            .entries
            .sort_unstable_by_key(|entry| u64::from(entry.col) << 32 | u64::from(entry.row));
        self.backward(&mut trace.layers, None);
    }

    fn gradients(trace: &Trace) -> Vec<Gradient<'_>> {
        trace.layers.gradients(input(&trace.dense, &trace.entries, trace.n_sparse)).collect()
    }
}

#[cfg(test)]
mod tests {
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
