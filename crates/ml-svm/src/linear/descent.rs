//! Dual coordinate descent with shrinking (Hsieh et al.), for wide and sparse rows.
//!
//! A free intercept makes the multipliers sum to zero, which no single coordinate can keep. The method
//! of multipliers holds them there: their sum is penalised, and moves the intercept after each epoch.

use ml_core::rand::seq::SliceRandom;
use ml_core::{Result, seed};

use super::{Plane, Problem};

struct Descent<'a> {
    problem: &'a Problem<'a>,
    weights: Vec<f64>,
    shares: Vec<f64>,
    /// The sum of the multipliers, and the penalty on its square.
    imbalance: f64,
    penalty: f64,
    /// The most that a residual was off in the last epoch.
    unrest: f64,
}

pub(super) fn solve(problem: &Problem<'_>) -> Result<Plane> {
    let (design, n_rows) = (problem.design, problem.design.n_rows());
    let unit = if problem.loss.squared { 1.0 } else { problem.scale };
    let mut state = Descent {
        problem,
        weights: vec![0.0; design.n_cols() + 1],
        shares: vec![0.0; n_rows],
        imbalance: 0.0,
        penalty: f64::from(design.has_intercept)
            * (design.mean_square() / 16.0 + unit / design.total_cost),
        unrest: f64::INFINITY,
    };
    let (all, mut margins): (Vec<u32>, _) = ((0..n_rows as u32).collect(), vec![0.0; n_rows]);
    // An iteration is a visit to every row, so epochs over a few rows count for little.
    let (mut visits_left, mut random) =
        (problem.max_iter.saturating_mul(n_rows.max(1000)), seed::stream(problem.seed, 0));
    loop {
        let (objective, gap) = problem.objective_and_gap(&state.weights, &margins, &state.shares);
        let (error, allowed) = (gap + state.intercept_error(), problem.tol * objective);
        if error <= allowed || visits_left == 0 || !error.is_finite() {
            return Ok(Plane { weights: state.weights, converged: error <= allowed });
        }
        let mut active = all.clone();
        active.retain(|&row| !state.rests(row as usize, margins[row as usize]));
        loop {
            problem.context.check()?;
            visits_left = visits_left.saturating_sub(active.len() + 8);
            active.shuffle(&mut random);
            if state.epoch(&mut active) <= (error / 300.0).max(allowed / 2.0) || visits_left == 0 {
                break;
            }
        }
        visits_left = visits_left.saturating_sub(n_rows);
        let (intercept, slopes) = state.weights.split_last_mut().expect("an intercept");
        design
            .pass(&all, None, slopes, |row, product| (margins[row] = product + *intercept, 0.0).1);
    }
}

/// Whether a share would stay at zero or its bound even if its residual moved by `unrest`.
#[inline(always)]
fn rests(problem: &Problem<'_>, target: f64, residual: f64, share: f64, unrest: f64) -> bool {
    let stays =
        |shift: f64| problem.loss.share(target, residual + shift, share, problem.scale) == share;
    !problem.loss.is_free(share) && stays(unrest) && stays(-unrest)
}

impl Descent<'_> {
    fn rests(&self, row: usize, margin: f64) -> bool {
        let target = self.problem.targets[row];
        rests(self.problem, target, target - margin, self.shares[row], self.unrest)
    }

    /// About what the intercept still adds to the objective.
    fn intercept_error(&self) -> f64 {
        self.imbalance.abs() * (16.0 * self.penalty * self.imbalance.abs()).min(self.problem.scale)
    }

    /// Visits the active rows, drops those at rest, and returns the error that it saw on the way.
    fn epoch(&mut self, active: &mut Vec<u32>) -> f64 {
        let Problem { design, targets, loss, .. } = *self.problem;
        let (squares, before) = (design.row_squares(), std::mem::take(&mut self.unrest));
        let (intercept, slopes) = self.weights.split_last_mut().expect("an intercept");
        let (mut gap, mut kept) = (0.0, Vec::with_capacity(active.len()));
        design.pass(active, None, slopes, |at, product| {
            let row = active[at] as usize;
            let (target, cost, share) = (targets[row], design.costs[row], self.shares[row]);
            let residual = target - product - *intercept;
            if rests(self.problem, target, residual, share, before) {
                return 0.0;
            }
            kept.push(row as u32);
            gap += cost * loss.gap(target, residual, share);
            let stiffness = (cost * (squares[row] + self.penalty)).max(f64::MIN_POSITIVE);
            self.shares[row] = loss.share(target, residual, share, stiffness);
            let moved = self.shares[row] - share;
            self.unrest = self.unrest.max(moved.abs() * (stiffness + loss.ridge()));
            self.imbalance += cost * moved;
            *intercept += self.penalty * cost * moved;
            cost * moved
        });
        *intercept += self.penalty * self.imbalance;
        self.unrest = self.unrest.max(self.penalty * self.imbalance.abs());
        *active = kept;
        // With no row left to move, only a look at all of them can help.
        if active.is_empty() { 0.0 } else { gap + self.intercept_error() }
    }
}
