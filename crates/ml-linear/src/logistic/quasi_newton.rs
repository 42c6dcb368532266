//! L-BFGS (Nocedal, 1980) that starts each direction from an estimate of the Hessian.
//!
//! With a good estimate it is Newton's method at the price of a gradient. The estimate is renewed
//! when progress is slow and the iterations since the last have cost as much as a new one would.

use std::collections::VecDeque;

use ml_core::linalg::{add_scaled, dot};
use ml_core::{Context, Real, Result};

use super::LogisticClassifier;
use super::curvature::{Curvature, Shape};
use super::loss::Loss;
use crate::passes::check_finite;

/// The steps remembered: fewer when they would outgrow the cache.
const MEMORY: usize = 20;
const SHORT_MEMORY: usize = 4;

/// Coefficients, with the objective and its gradient there.
pub(super) struct Point {
    pub(super) at: Vec<f64>,
    pub(super) value: f64,
    pub(super) gradient: Vec<f64>,
}

impl Point {
    pub(super) fn new(loss: &Loss<'_>, at: Vec<f64>) -> Self {
        let (value, gradient) = loss.with_gradient(&at);
        Self { at, value, gradient }
    }

    /// A lower point against `direction`, and the length of the step to it; `None` if rounding
    /// hides any gain. `fall` is the gradient times the direction.
    pub(super) fn descend(
        &self,
        loss: &Loss<'_>,
        direction: &[f64],
        fall: f64,
    ) -> Option<(Self, f64)> {
        let single = loss.operator.x.precision() == ml_core::Precision::F32;
        let noise = self.value * if single { <f32 as Real>::EPSILON } else { 1e-13 };
        let mut length = 1.0;
        for _ in 0..60 {
            let moved = self.at.iter().zip(direction).map(|(at, step)| at - length * step);
            let next = Self::new(loss, moved.collect());
            let gain = self.value - next.value;
            // Near the optimum values drown in rounding before slopes do (Hager and Zhang, 2005).
            let flatter = || dot(&next.gradient, direction) > -0.8 * fall;
            if gain >= 1e-4 * length * fall || (gain >= -noise && flatter()) {
                return Some((next, length));
            }
            let parabola = length * fall / (2.0 * (length * fall - gain));
            length *= if parabola.is_nan() { 0.1 } else { parabola.clamp(0.1, 0.5) };
        }
        None
    }
}

/// A step, the change in the gradient over it, and their product.
struct Pair {
    step: Vec<f64>,
    change: Vec<f64>,
    bend: f64,
}

/// The gradient divided by the Hessian that the estimate and the remembered steps suggest.
fn direction(
    gradient: &[f64],
    pairs: &VecDeque<Pair>,
    curvature: &Curvature<'_>,
    scale: f64,
) -> Vec<f64> {
    let mut direction = gradient.to_vec();
    let remove = |pair: &Pair| {
        let share = dot(&pair.step, &direction) / pair.bend;
        add_scaled(&mut direction, -share, &pair.change);
        share
    };
    let shares: Vec<f64> = pairs.iter().rev().map(remove).collect();
    curvature.solve(&mut direction);
    direction.iter_mut().for_each(|value| *value *= scale);
    for (pair, share) in pairs.iter().zip(shares.iter().rev()) {
        let back = share - dot(&pair.change, &direction) / pair.bend;
        add_scaled(&mut direction, back, &pair.step);
    }
    direction
}

/// Improves `coefficients`, and returns whether they converged.
pub(super) fn minimise(
    loss: &Loss<'_>,
    coefficients: &mut Vec<f64>,
    settings: &LogisticClassifier,
    shape: Shape,
    context: &Context,
) -> Result<bool> {
    let mut curvature = Curvature::new(loss, shape);
    let memory = if coefficients.len() > 1 << 16 { SHORT_MEMORY } else { MEMORY };
    let mut point = Point::new(loss, std::mem::take(coefficients));
    let (mut pairs, mut scale) = (VecDeque::new(), 1.0);
    let (mut age, mut last_fall, mut converged) = (0, f64::INFINITY, false);
    let stage = context.stage("iterations", settings.max_iter);
    curvature.update(&point.at, false, context)?;
    for iteration in 0..settings.max_iter {
        let mut step = direction(&point.gradient, &pairs, &curvature, scale);
        let mut fall = dot(&point.gradient, &step);
        let enough = settings.tol.powi(2).max(1e-20) * point.value;
        let slow = fall > 0.05 * last_fall && age > curvature.cost().min(iteration / 2 + 2);
        if slow && curvature.shape != Shape::Diagonal {
            curvature.update(&point.at, false, context)?;
            (age, pairs) = (0, VecDeque::new());
            step = direction(&point.gradient, &pairs, &curvature, scale);
            fall = dot(&point.gradient, &step);
        }
        check_finite([&fall, &point.value])?;
        // A small gain is trusted once it shrinks fast or stays small: one far row can stall it.
        let settled = fall <= 0.05 * last_fall || fall.max(last_fall) <= enough;
        converged = (fall <= enough && settled) || loss.is_separated(point.value);
        if converged {
            add_scaled(&mut point.at, -f64::from(fall <= enough), &step);
            break;
        }
        let Some((next, length)) = point.descend(loss, &step, fall) else {
            converged = fall <= 1e-6 * point.value;
            break;
        };
        if pairs.len() == memory {
            pairs.pop_front();
        }
        step.iter_mut().for_each(|value| *value *= -length);
        let mut change = std::mem::replace(&mut point, next).gradient;
        change.iter_mut().zip(&point.gradient).for_each(|(old, new)| *old = new - *old);
        let bend = dot(&step, &change);
        if bend > 0.0 {
            if curvature.shape == Shape::Diagonal {
                let mut divided = change.clone();
                curvature.solve(&mut divided);
                scale = bend / dot(&divided, &change);
            }
            pairs.push_back(Pair { step, change, bend });
        }
        (age, last_fall) = (age + 1, fall);
        stage.advance_with_loss(point.value)?;
    }
    *coefficients = point.at;
    Ok(converged)
}
