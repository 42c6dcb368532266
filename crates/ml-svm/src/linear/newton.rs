//! Newton's method with conjugate gradients, for rows that outnumber the columns.
//!
//! Only rows whose loss is curved enter the Hessian, and the line search runs on cached margins. A loss
//! with a corner is rounded off around the last multipliers, less each time: an augmented Lagrangian,
//! which reaches the true optimum.

use ml_core::Result;
use ml_core::linalg::dot;

use super::{Plane, Problem};

/// Conjugate gradients stop at this share of their first residual.
const FORCING: f64 = 0.05;

struct Newton<'a> {
    problem: &'a Problem<'a>,
    weights: Vec<f64>,
    margins: Vec<f64>,
    /// The shares around which the corner is rounded, and over how wide a range of residuals.
    anchors: Vec<f64>,
    rounding: f64,
    /// The conjugate gradient steps that the last direction took.
    last_steps: usize,
}

pub(super) fn solve(problem: &Problem<'_>) -> Result<Plane> {
    let (design, n_rows) = (problem.design, problem.design.n_rows());
    let mut state = Newton {
        problem,
        weights: vec![0.0; design.n_cols() + 1],
        margins: vec![0.0; n_rows],
        anchors: vec![0.0; n_rows],
        rounding: if problem.loss.squared { 0.0 } else { problem.scale },
        last_steps: 0,
    };
    let (all, mut moves): (Vec<u32>, _) = ((0..n_rows as u32).collect(), vec![0.0; n_rows]);
    for _ in 0..problem.max_iter {
        let shares = state.shares();
        let (objective, gap) = problem.objective_and_gap(&state.weights, &state.margins, &shares);
        let support = rows_where(&shares, |share| share != 0.0);
        let multiplier = |row: usize, _| design.costs[row] * shares[row];
        let mut descent = design.margins_and_sum(&support, &state.weights, &mut moves, multiplier);
        add_slopes(&mut descent, -1.0, &state.weights);

        let curved = rows_where(&shares, |share| problem.loss.is_free(share));
        let direction = state.direction(&curved, &descent, &mut moves)?;
        let gain = dot(&direction, &descent);
        design.margins_and_sum(&all, &direction, &mut moves, |_, _| 0.0);
        let step = state.line_search(&direction, &moves, gain);
        // A direction that stops short of many corners understates the error; one that overshoots, not.
        let error = gap + gain * step.max(1.0);
        if error <= problem.tol * objective && !problem.loss.squared || !error.is_finite() {
            return Ok(Plane { weights: state.weights, converged: error.is_finite() });
        }
        state.weights.iter_mut().zip(&direction).for_each(|(weight, d)| *weight += step * d);
        state.margins.iter_mut().zip(&moves).for_each(|(margin, moved)| *margin += step * moved);
        if error <= problem.tol * objective {
            return Ok(Plane { weights: state.weights, converged: true });
        }
        if !problem.loss.squared && gain <= gap {
            state.anchors = state.shares();
            state.rounding = (state.rounding / 3.0).max(1e-6 * problem.scale);
        }
    }
    Ok(Plane { weights: state.weights, converged: false })
}

fn rows_where(shares: &[f64], test: impl Fn(f64) -> bool) -> Vec<u32> {
    let (mut rows, mut len) = (vec![0; shares.len()], 0);
    for (&share, row) in shares.iter().zip(0..) {
        rows[len] = row;
        len += usize::from(test(share));
    }
    rows.truncate(len);
    rows
}

/// Adds `scale` times `values`, but for the intercept's entry, which has no penalty.
fn add_slopes(sums: &mut [f64], scale: f64, values: &[f64]) {
    sums.iter_mut().zip(&values[..values.len() - 1]).for_each(|(sum, value)| *sum += scale * value);
}

impl Newton<'_> {
    #[inline(always)]
    fn share(&self, row: usize, margin: f64) -> f64 {
        let target = self.problem.targets[row];
        self.problem.loss.share(target, target - margin, self.anchors[row], self.rounding)
    }

    fn shares(&self) -> Vec<f64> {
        self.margins.iter().enumerate().map(|(row, &margin)| self.share(row, margin)).collect()
    }

    /// The second derivative of the loss where it is curved.
    fn curvature(&self) -> f64 {
        (self.rounding + self.problem.loss.ridge()).recip()
    }

    /// Solves the Newton system roughly, with its diagonal as the preconditioner. Once passes over
    /// the rows have cost as much as the Hessian would, now or last time, the Hessian is formed.
    fn direction(&mut self, curved: &[u32], descent: &[f64], room: &mut [f64]) -> Result<Vec<f64>> {
        let (design, curvature, last) = (self.problem.design, self.curvature(), descent.len() - 1);
        let mass = curvature * curved.iter().map(|&row| design.costs[row as usize]).sum::<f64>();
        // With no curved row the intercept has no curvature at all, and the line search finds its step.
        let damping = if curved.is_empty() { design.total_cost / self.problem.scale } else { 0.0 };
        let diagonal = design.column_squares.iter().map(|square| 1.0 + mass * square);
        let diagonal: Vec<f64> = diagonal.chain([mass + damping]).collect();
        let scaled = |values: &[f64]| -> Vec<f64> {
            values.iter().zip(&diagonal).map(|(v, d)| v / d).collect()
        };
        let (mut solution, mut residual, mut search) =
            (vec![0.0; last + 1], descent.to_vec(), scaled(descent));
        let mut size = dot(&residual, &search);
        let enough = FORCING * FORCING * size;
        let (worth, mut products) = (design.passes_in_products(), Vec::new());
        let patience = if self.last_steps > worth { 0 } else { worth };
        for n_steps in 0..(4 * last + 8).min(400) {
            self.problem.context.check()?;
            self.last_steps = n_steps + 1;
            if n_steps == patience {
                products = design.products(curved, self.problem.context)?;
            }
            let mut image = if products.is_empty() {
                design.margins_and_sum(curved, &search, room, |row, margin| {
                    curvature * design.costs[row] * margin
                })
            } else {
                products.chunks(last + 1).map(|row| curvature * dot(row, &search)).collect()
            };
            add_slopes(&mut image, 1.0, &search);
            image[last] += damping * search[last];
            let step = size / dot(&search, &image);
            if !(step > 0.0 && step.is_finite()) {
                break;
            }
            solution.iter_mut().zip(&search).for_each(|(sum, value)| *sum += step * value);
            residual.iter_mut().zip(&image).for_each(|(rest, value)| *rest -= step * value);
            let next = scaled(&residual);
            let before = std::mem::replace(&mut size, dot(&residual, &next));
            if size <= enough {
                break;
            }
            search
                .iter_mut()
                .zip(next)
                .for_each(|(value, next)| *value = next + size / before * *value);
        }
        Ok(solution)
    }

    /// The step at which the slope along `direction`, at first `-gain`, is near zero.
    fn line_search(&self, direction: &[f64], moves: &[f64], gain: f64) -> f64 {
        let (Problem { design, loss, .. }, slopes) =
            (self.problem, &direction[..direction.len() - 1]);
        let (along, length) = (dot(slopes, &self.weights[..slopes.len()]), dot(slopes, slopes));
        let (mut step, mut low, mut high) = (1.0, 0.0, f64::INFINITY);
        for _ in 0..60 {
            let [pull, curve] = design.sum_rows(|row| {
                let (share, moved) = (
                    self.share(row, self.margins[row] + step * moves[row]),
                    design.costs[row] * moves[row],
                );
                [share * moved, f64::from(loss.is_free(share)) * moved * moves[row]]
            });
            let slope = along + step * length - pull;
            if slope.abs() <= 0.02 * gain || slope.is_nan() {
                break;
            }
            *(if slope < 0.0 { &mut low } else { &mut high }) = step;
            let guess = step - slope / (length + self.curvature() * curve);
            step = if guess > low && guess < high {
                guess
            } else {
                ((low + high) / 2.0).min(4.0 * step)
            };
        }
        step
    }
}
