//! The training loop: derivatives, a tree for each output, and early stopping.

use std::sync::Mutex;

use ml_core::math::power_of_two_below;
use ml_core::{Context, Features, Result, ensure, split};
use rayon::prelude::*;

use super::binned::Binned;
use super::grower::{Grower, Shape};
use super::histogram::Pair;
use super::loss::{Objective, quantile};
use super::scores::{Scores, Slab};
use super::shard::{Buffers, Shard};
use super::target::Target;
use super::{Booster, Curves};
use crate::average::normalise;
use crate::dice::Dice;
use crate::tree::{Tree, TreeSum};

/// In the units of training a loss starts near 1. Past this, gradients would overflow single precision.
const DIVERGED: f64 = 1e25;

/// The settings that classifiers and regressors share.
pub(super) struct Plan {
    pub(super) n_rounds: usize,
    pub(super) max_bins: usize,
    /// In the units of the user's weights and target, until the fit rescales it.
    pub(super) shape: Shape,
    pub(super) stopping: Option<Stopping>,
    pub(super) seed: u64,
}

#[derive(Clone, Copy)]
pub(super) struct Stopping {
    pub(super) validation_fraction: f64,
    pub(super) n_iter_no_change: usize,
    pub(super) tol: f64,
}

/// What one thread reuses from tree to tree.
#[derive(Default)]
struct Workspace {
    buffers: Vec<Buffers>,
    histograms: Vec<Vec<Pair>>,
}

struct Training<'a> {
    binned: Binned,
    shape: Shape,
    scores: Scores,
    workspaces: Mutex<Vec<Workspace>>,
    context: &'a Context,
}

impl Plan {
    pub(super) fn fit(
        self,
        x: Features<'_>,
        target: Target<'_>,
        context: &Context,
    ) -> Result<Booster> {
        // From inside the pool, each of the many small parallel steps starts without waking it.
        rayon::scope(|_| self.run(x, target, context))
    }

    fn run(self, x: Features<'_>, target: Target<'_>, context: &Context) -> Result<Booster> {
        let (rows, held_out) = self.hold_out(x, target)?;
        let start = target.start(x, &rows)?;
        let weight_unit =
            power_of_two_below(rows.iter().fold(0.0, |top, &row| x.weight(row).max(top)));
        let scores_of = |rows: &[usize]| {
            let row = |row| (start.scaled(target, row), (x.weight(row) / weight_unit) as f32);
            Scores::new(rows, row, &start.scores)
        };
        let binned = Binned::new(x, &rows, self.max_bins, self.seed, context)?;
        let scores = scores_of(&rows);
        drop(rows);
        let shape = Shape {
            min_child_weight: self.shape.min_child_weight / weight_unit,
            l2: self.shape.l2 / weight_unit,
            mean_weight: scores.total_weight / scores.n_rows as f64,
            unit: start.unit,
            ..self.shape
        };
        let mut validation =
            self.stopping.map(|rule| (rule, x.select_rows(&held_out), scores_of(&held_out)));
        let mut training =
            Training { binned, shape, scores, workspaces: Mutex::default(), context };

        let (mut trees, mut curves, mut gains) = (Vec::new(), Curves::default(), Vec::new());
        let sum_of = |trees| TreeSum::new(x.n_cols(), start.scores.len(), trees);
        let (mut objective, mut best) = (start.objective, (0, f64::INFINITY));
        let stage = context.stage("rounds", self.n_rounds);
        for round in 0..=self.n_rounds {
            if let Objective::Huber { quantile: share, delta } = &mut objective {
                *delta = training.huber_delta(*share);
            }
            let loss = training.scores.differentiate(objective);
            ensure!(
                loss < DIVERGED,
                Numerical,
                "boosting diverged in round {round}; lower learning_rate"
            );
            curves.training.push(start.loss_in_own_units(loss));
            stage.advance_with_loss(curves.training[round])?;
            if let Some((rule, _, scores)) = &mut validation {
                let loss = scores.differentiate(objective);
                curves.validation.push(start.loss_in_own_units(loss));
                if loss < best.1 * (1.0 - rule.tol) {
                    best = (round, loss);
                } else if round >= best.0 + rule.n_iter_no_change {
                    break;
                }
            }
            if round == self.n_rounds {
                break;
            }
            let (mut grown, round_gains) =
                training.round(objective, Dice::new(self.seed).fork(round as u64))?;
            if let Some((_, x, scores)) = &mut validation {
                let mut steps = vec![0.0; x.n_rows() * grown.len()];
                sum_of(grown.clone()).add_in_parallel(x.view(), &mut steps);
                scores.add(&steps, start.unit.recip());
            }
            trees.append(&mut grown);
            gains.push(round_gains);
        }

        if self.stopping.is_some() {
            gains.truncate(best.0);
            trees.truncate(best.0 * start.scores.len());
        }
        ensure!(
            trees.iter().all(Tree::is_finite),
            Numerical,
            "the model's values overflow; rescale the target"
        );
        let mut importances = vec![0.0; x.n_cols()];
        gains.into_iter().flatten().for_each(|(col, gain)| importances[col] += gain);
        normalise(&mut importances);
        Ok(Booster { link: start.link, sum: sum_of(trees), base: start.base, importances, curves })
    }

    /// The rows to train on, and those that decide when to stop.
    fn hold_out(&self, x: Features<'_>, target: Target<'_>) -> Result<(Vec<usize>, Vec<usize>)> {
        let rows = x.counted_rows();
        let Some(rule) = self.stopping else { return Ok((rows, Vec::new())) };
        let groups: Vec<u32> = rows.iter().map(|&row| target.group(row)).collect();
        let parts = split::stratified(&groups, rule.validation_fraction, self.seed);
        let parts = parts.map_err(|error| error.at("early_stopping"))?;
        Ok([parts.train, parts.test]
            .map(|part| part.into_iter().map(|at| rows[at]).collect())
            .into())
    }
}

impl Training<'_> {
    /// Never zero while some residual is not, since the gradients would all vanish with it.
    fn huber_delta(&self, share: f64) -> f64 {
        let mut sizes = self.scores.absolute_residuals();
        sizes.retain(|&(size, _)| size > 0.0);
        if sizes.is_empty() { 0.0 } else { quantile(&mut sizes, share) }
    }

    /// Grows a tree for each output. With many outputs a thread takes whole trees; either way the
    /// trees are the same.
    #[expect(clippy::type_complexity, reason = "trees, and pairs of a column and its gain")]
    fn round(
        &mut self,
        objective: Objective,
        dice: Dice,
    ) -> Result<(Vec<Tree>, Vec<(usize, f64)>)> {
        let Self { ref binned, ref shape, ref workspaces, context, .. } = *self;
        let Scores { truths, slabs, n_outputs, .. } = &mut self.scores;
        let mut outputs: Vec<Vec<&mut Slab>> = (0..*n_outputs).map(|_| Vec::new()).collect();
        slabs.iter_mut().enumerate().for_each(|(at, slab)| outputs[at % *n_outputs].push(slab));
        let by_output =
            *n_outputs > 1 && (*n_outputs >= 2 * rayon::current_num_threads() || binned.is_small());
        let n_threads =
            if by_output || binned.is_small() { 1 } else { rayon::current_num_threads() };
        let idle = || workspaces.lock().expect("no thread panics with the lock");
        let grow = |(output, slabs): (usize, Vec<&mut Slab>)| {
            let mut workspace = idle().pop().unwrap_or_default();
            workspace.buffers.resize_with(truths.len(), Buffers::default);
            let parts =
                binned.blocks.iter().zip(truths.iter()).zip(slabs).zip(&mut workspace.buffers);
            let shards = parts
                .map(|(((cells, truth), slab), buffers)| Shard { cells, truth, slab, buffers })
                .collect();
            let (spares, dice) = (&mut workspace.histograms, dice.fork(output as u64));
            let grown =
                Grower { binned, shape, objective, shards, spares, n_threads, dice }.grow(context);
            idle().push(workspace);
            grown
        };
        let outputs = outputs.into_par_iter().enumerate().with_min_len(if by_output {
            1
        } else {
            *n_outputs
        });
        let (trees, gains): (Vec<_>, Vec<Vec<_>>) = outputs.map(grow).collect::<Result<_>>()?;
        Ok((trees, gains.concat()))
    }
}
