//! SGD with momentum, Adam (Kingma and Ba, 2015) and AdamW (Loshchilov and Hutter, 2019).
//!
//! The weights are cut into blocks. A block's gradient is summed over the shards of the batch in
//! their order and used while it is in the cache, so the threads share nothing and change no bit.

use std::ops::Range;

use ml_core::{Result, scratch, settings};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::matrix::Matrix;
use crate::parameter::{Gradient, Parameter, Role};
use crate::vectors::*;

const BETAS: [f64; 2] = [0.9, 0.999];
const EPSILON: f32 = 1e-8;
const BLOCK_ROWS: usize = 32;
/// A batch uses few rows of a table.
const TABLE_BLOCK_ROWS: usize = 1024;

/// How a gradient changes the weights.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Solver {
    /// Gradient descent with momentum.
    Sgd,
    /// Steps scaled by each weight's recent gradients.
    Adam,
    /// Adam, with weight decay apart from the gradient.
    AdamW,
}

/// The settings of the optimiser.
pub(crate) struct Method {
    pub(crate) solver: Solver,
    pub(crate) momentum: f64,
    pub(crate) alpha: f64,
    pub(crate) weight_decay: Option<f64>,
}

impl Method {
    pub(crate) fn check(&self) -> Result<()> {
        settings::between("momentum", self.momentum, 0.0, 1.0)?;
        settings::not_negative("alpha", self.alpha)?;
        settings::not_negative("weight_decay", self.weight_decay.unwrap_or(0.0))
    }
}

/// What the optimiser remembers from step to step.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Optimizer {
    solver: Solver,
    steps: u64,
    /// For each parameter, the running mean of its gradient and, for Adam, of the square.
    moments: Vec<Vec<Matrix>>,
}

/// The numbers of one update.
#[derive(Clone, Copy)]
pub(super) struct Update {
    solver: Solver,
    /// From the sum over the batch to its mean.
    scale: f32,
    /// How much of each weight is added to its gradient.
    penalty: f32,
    /// How much of each weight is taken from it.
    decay: f32,
    momentum: f32,
    rate: f32,
}

struct Block<'a> {
    parameter: usize,
    role: Role,
    rows: Range<usize>,
    weights: &'a mut [f32],
    means: &'a mut [f32],
    squares: &'a mut [f32],
}

impl Optimizer {
    /// Goes on from `earlier`, if that is the same solver's.
    pub(super) fn new(
        solver: Solver,
        parameters: &[(&mut Parameter, Role)],
        earlier: Option<Self>,
    ) -> Result<Self> {
        let n_moments = if solver == Solver::Sgd { 1 } else { 2 };
        let Some(earlier) = earlier.filter(|earlier| earlier.solver == solver) else {
            let zeros = |like: &Matrix| {
                (0..n_moments).map(|_| Matrix::zeros(like.n_rows(), like.n_cols())).collect()
            };
            return Ok(Self {
                solver,
                steps: 0,
                moments: parameters.iter().map(|p| zeros(p.0)).collect(),
            });
        };
        let name = "the optimiser's state";
        ml_core::file::check_len(name, earlier.moments.len(), parameters.len())?;
        for (moments, (parameter, _)) in earlier.moments.iter().zip(parameters) {
            ml_core::file::check_len(name, moments.len(), n_moments)?;
            let shape = [parameter.n_rows(), parameter.n_cols()];
            moments.iter().try_for_each(|moment| moment.check_shape(name, shape))?;
        }
        Ok(earlier)
    }

    pub(super) fn is_finite(&self) -> bool {
        self.moments.iter().flatten().all(Matrix::is_finite)
    }

    /// Begins a step on a batch whose loss has `count` terms.
    pub(super) fn begin(&mut self, method: &Method, rate: f64, count: usize) -> Update {
        self.steps = self.steps.saturating_add(1);
        let [first, second] = BETAS.map(|beta| 1.0 - beta.powf(self.steps as f64));
        let (coupled, apart) = match method.solver {
            Solver::AdamW => (0.0, method.weight_decay.unwrap_or(0.05)),
            _ => (method.weight_decay.unwrap_or(0.0), 0.0),
        };
        Update {
            solver: method.solver,
            scale: (count as f32).recip(),
            penalty: (method.alpha / count as f64 + coupled) as f32,
            decay: (rate * apart) as f32,
            momentum: method.momentum as f32,
            rate: if method.solver == Solver::Sgd { rate } else { rate * second.sqrt() / first }
                as f32,
        }
    }

    /// Each shard has a gradient for each parameter.
    pub(super) fn apply(
        &mut self,
        update: Update,
        parameters: &mut [(&mut Parameter, Role)],
        shards: &[Vec<Gradient<'_>>],
        in_parallel: bool,
    ) {
        let mut blocks = Vec::new();
        for (at, ((parameter, role), moments)) in
            parameters.iter_mut().zip(&mut self.moments).enumerate()
        {
            let height = if *role == Role::Table { TABLE_BLOCK_ROWS } else { BLOCK_ROWS };
            let width = parameter.width();
            let mut moments = moments.iter_mut().map(|m| m.values_mut().chunks_mut(height * width));
            let mut moments = [moments.next(), moments.next()];
            for (block, weights) in
                parameter.values.values_mut().chunks_mut(height * width).enumerate()
            {
                let rows = block * height..block * height + weights.len() / width;
                let [means, squares] = moments
                    .each_mut()
                    .map(|m| m.as_mut().and_then(Iterator::next).unwrap_or_default());
                blocks.push(Block { parameter: at, role: *role, rows, weights, means, squares });
            }
        }
        if in_parallel {
            blocks.par_iter_mut().with_max_len(1).for_each(|block| block.update(update, shards));
        } else {
            blocks.iter_mut().for_each(|block| block.update(update, shards));
        }
    }
}

impl Block<'_> {
    fn update(&mut self, mut update: Update, shards: &[Vec<Gradient<'_>>]) {
        if matches!(self.role, Role::Bias | Role::Table) {
            (update.penalty, update.decay) = (0.0, 0.0);
        }
        if self.role != Role::Table {
            return self.update_rows(self.rows.clone(), update, shards);
        }
        let entries =
            shards.iter().flat_map(|shard| shard[self.parameter].entries(self.rows.clone()));
        let mut used: Vec<usize> = entries.map(|entry| entry.col as usize).collect();
        used.sort_unstable();
        used.dedup();
        used.into_iter().for_each(|row| self.update_rows(row..row + 1, update, shards));
    }

    fn update_rows(&mut self, rows: Range<usize>, update: Update, shards: &[Vec<Gradient<'_>>]) {
        let width = self.weights.len() / self.rows.len();
        let mut gradient = scratch::zeros(rows.len() * width);
        shards.iter().for_each(|shard| shard[self.parameter].add_to(rows.clone(), &mut gradient));
        vectorised!(descend(update, &gradient, self, (rows.start - self.rows.start) * width));
    }
}

#[inline(always)]
fn descend<S: Simd>(
    simd: S,
    update: Update,
    gradients: &[f32],
    block: &mut Block<'_>,
    first: usize,
) {
    let Update { solver, scale, penalty, decay, momentum, rate } = update;
    let [first_share, second_share] = [(1.0 - BETAS[0]) as f32, (1.0 - BETAS[1]) as f32];
    let (weights, means) = (&mut block.weights[first..], &mut block.means[first..]);
    let squares = block.squares.get_mut(first..).unwrap_or_default();
    for at in starts(simd, gradients.len()) {
        let (weight, mean) = (load(simd, weights, at), load(simd, means, at));
        let gradient = flushed(simd, load(simd, gradients, at).mul_add(scale, weight * penalty));
        let (mean, step) = if solver == Solver::Sgd {
            let mean = mean.mul_add(momentum, gradient);
            (mean, mean)
        } else {
            let square = load(simd, squares, at);
            // The small term keeps the square of a gradient that has died from turning subnormal.
            let square = (gradient.mul_add(gradient, 1e-30) - square).mul_add(second_share, square);
            store(simd, squares, at, square);
            let mean = (gradient - mean).mul_add(first_share, mean);
            (mean, mean / (square.sqrt() + EPSILON))
        };
        store(simd, means, at, flushed(simd, mean));
        store(
            simd,
            weights,
            at,
            flushed(simd, step.mul_add(-rate, weight.mul_add(-decay, weight))),
        );
    }
}
