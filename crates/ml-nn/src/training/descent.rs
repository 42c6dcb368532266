//! Gradient descent on any network.
//!
//! A batch is cut into shards, by its size and the network's and never by the number of threads.
//! The shards go forward and back side by side, and then the optimiser's blocks do. Both are plain
//! rayon jobs, with no lock or barrier, so any number of fits can share a pool.

use ml_core::{Context, Result, seed};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::epochs::diverged;
use super::optimizer::Optimizer;
use super::{Examples, History, Learner, Plan};
use crate::layers::Noise;
use crate::loss::Loss;
use crate::matrix::Matrix;
use crate::parameter::{Gradient, Parameter, Role};

/// The multiplications in a forward pass that repay handing it to another thread.
const SHARD_WORK: usize = 2_000_000;
const MAX_SHARDS: usize = 16;
/// From this many weights, threads share the update even of a batch in one shard.
const SHARED_WEIGHTS: usize = 200_000;
/// A fit that leaves the loss this many times higher than it found it has diverged.
const BLOW_UP: f64 = 100.0;

pub(crate) trait Network: Clone + Send + Sync {
    /// What a forward pass leaves for the backward pass, and that for the optimiser.
    type Trace: Default + Send + Sync;

    /// The most examples in a shard, unless the batch is very large.
    const SHARD_ROWS: usize;
    /// Roughly how many times an example uses each weight.
    const USES: usize;

    fn parameters(&mut self) -> Vec<(&mut Parameter, Role)>;

    fn backward(&self, trace: &mut Self::Trace);

    /// In the order of the parameters.
    fn gradients(trace: &Self::Trace) -> Vec<Gradient<'_>>;
}

/// Passes some examples through a network and its loss, with noise if it is to learn from them.
pub(crate) type Forward<'a, N> =
    dyn Fn(&N, &[usize], Option<&mut Noise>, &mut <N as Network>::Trace) -> Loss + Sync + 'a;

/// A network with its past.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Trained<N> {
    pub(crate) network: N,
    pub(crate) history: History,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    optimizer: Option<Optimizer>,
}

impl<N: Network> Trained<N> {
    pub(crate) fn new(network: N) -> Self {
        Self { network, history: History::default(), optimizer: None }
    }

    pub(crate) fn train(
        self,
        plan: &Plan,
        examples: &Examples<'_>,
        forward: &Forward<'_, N>,
        context: &Context,
    ) -> Result<Self> {
        let Self { mut network, mut history, optimizer } = self;
        let mut parameters = network.parameters();
        let optimizer = Optimizer::new(plan.method.solver, &parameters, optimizer)?;
        let whole = parameters.iter().filter(|(_, role)| *role != Role::Table);
        let n_weights = whole.map(|(parameter, _)| parameter.values().len()).sum();
        parameters.iter_mut().for_each(prepare_backward);
        let batch_size = plan.batch_size(examples.rows.len());
        let mut descent = Descent {
            network,
            forward,
            plan,
            optimizer,
            n_weights,
            batch_size,
            traces: Vec::new(),
        };

        let stride = examples.rows.len().div_ceil(N::SHARD_ROWS);
        let probe: Vec<usize> = examples.rows.iter().copied().step_by(stride).collect();
        // From inside the pool, a step's jobs start without waking and waiting for a thread.
        let is_sound = rayon::scope(|_| -> Result<bool> {
            let before = descent.assess(&probe).mean();
            plan.course.run(&mut descent, (examples, batch_size), &mut history, context)?;
            Ok(descent.assess(&probe).mean() <= BLOW_UP * before.max(1.0))
        })?;

        let Descent { mut network, optimizer, .. } = descent;
        let mut parameters = network.parameters();
        parameters.iter_mut().for_each(|(parameter, _)| parameter.transposed = Matrix::default());
        if !(is_sound && optimizer.is_finite() && parameters.iter().all(|(p, _)| p.is_finite())) {
            return Err(diverged(history.training_loss.len()));
        }
        Ok(Self { network, history, optimizer: plan.resumable.then_some(optimizer) })
    }
}

pub(super) fn prepare_backward((parameter, role): &mut (&mut Parameter, Role)) {
    if *role == Role::Weights {
        parameter.values.transpose_to(&mut parameter.transposed);
    }
}

struct Descent<'a, N: Network> {
    network: N,
    forward: &'a Forward<'a, N>,
    plan: &'a Plan,
    optimizer: Optimizer,
    /// Those that every step updates.
    n_weights: usize,
    batch_size: usize,
    traces: Vec<N::Trace>,
}

impl<N: Network> Descent<'_, N> {
    /// The loss of a batch and its number of shards. Given a `key`, it goes backward too.
    fn pass(&mut self, batch: &[usize], key: Option<u64>) -> (Loss, usize) {
        let worthwhile = batch.len().saturating_mul(N::USES * self.n_weights) / SHARD_WORK;
        let wanted = batch.len().div_ceil(N::SHARD_ROWS).min(worthwhile).clamp(1, MAX_SHARDS);
        let shard_len = batch.len().div_ceil(wanted);
        let n_shards = batch.len().div_ceil(shard_len);
        self.traces.resize_with(n_shards.max(self.traces.len()), N::Trace::default);
        let (network, forward, plan) = (&self.network, self.forward, self.plan);
        let run = |(shard, (rows, trace)): (usize, (&[usize], &mut N::Trace))| {
            let Some(key) = key else { return forward(network, rows, None, trace) };
            let random = seed::stream(plan.course.seed, key * MAX_SHARDS as u64 + shard as u64);
            let mut noise = Noise { random, dropout: plan.dropout as f32 };
            let loss = forward(network, rows, Some(&mut noise), trace);
            network.backward(trace);
            loss
        };
        if n_shards == 1 {
            return (run((0, (batch, &mut self.traces[0]))), 1);
        }
        let shards = batch.par_chunks(shard_len).zip(&mut self.traces).enumerate();
        let losses: Vec<Loss> = shards.with_max_len(1).map(run).collect();
        (losses.into_iter().fold(Loss::default(), Loss::plus), n_shards)
    }
}

impl<N: Network> Learner for Descent<'_, N> {
    type Weights = N;

    fn weights(&mut self) -> &mut N {
        &mut self.network
    }

    fn step(&mut self, batch: &[usize], rate: f64, key: u64) -> Loss {
        let (loss, n_shards) = self.pass(batch, Some(key));
        let gradients: Vec<_> = self.traces[..n_shards].iter().map(N::gradients).collect();
        let update = self.optimizer.begin(&self.plan.method, rate, loss.count);
        let (mut parameters, is_large) =
            (self.network.parameters(), self.n_weights >= SHARED_WEIGHTS);
        self.optimizer.apply(update, &mut parameters, &gradients, is_large || n_shards > 1);
        if is_large {
            parameters.par_iter_mut().with_max_len(1).for_each(prepare_backward);
        } else {
            parameters.iter_mut().for_each(prepare_backward);
        }
        loss
    }

    fn assess(&mut self, rows: &[usize]) -> Loss {
        let batches = rows.chunks(self.batch_size.max(N::SHARD_ROWS));
        batches.fold(Loss::default(), |sum, batch| sum.plus(self.pass(batch, None).0))
    }
}
