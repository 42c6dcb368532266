//! The L1 penalty by proximal Newton steps (Friedman, Hastie and Tibshirani, 2010): class by class,
//! a weighted lasso on the quadratic model of the loss, then a line search.

use ml_core::{Context, Result, math};

use super::LogisticClassifier;
use super::loss::Loss;
use crate::penalised::{Descent, FEW, Goal};

fn size(coefficients: &[f64], width: usize) -> f64 {
    coefficients[..coefficients.len() - width].iter().map(|slope| slope.abs()).sum()
}

/// Improves `coefficients`, and returns whether they converged.
pub(super) fn minimise(
    loss: &Loss<'_>,
    coefficients: &mut Vec<f64>,
    settings: &LogisticClassifier,
    context: &Context,
) -> Result<bool> {
    let (width, l1) = (loss.width, 1.0 / settings.c);
    let objective = |at: &[f64]| loss.value(at) + l1 * size(at, width);
    let goal = Goal { l1, l2: 0.0, tol: settings.tol.powi(2), max_iter: 100 };
    let (mut value, mut last, mut streak) = (objective(coefficients), coefficients.clone(), 0.0);
    let stage = context.stage("iterations", settings.max_iter);
    for _ in 0..settings.max_iter {
        let mut scores = loss.operator.times(coefficients);
        for class in 0..width {
            improve_class(loss, class, coefficients, &mut scores, &goal, &context.quiet())?;
        }
        // A column's coefficients can all move together for free, and are smallest about a median.
        for row in coefficients.chunks_exact_mut(width).take(loss.n_cols()).filter(|_| width > 1) {
            let mut sorted = row.to_vec();
            sorted.sort_by(f64::total_cmp);
            let median = 0f64.clamp(sorted[(width - 1) / 2], sorted[width / 2]);
            row.iter_mut().for_each(|slope| *slope -= median);
        }
        let before = std::mem::replace(&mut value, objective(coefficients));
        stage.advance_with_loss(value)?;
        if before - value <= goal.tol.max(1e-15) * value {
            return Ok(true);
        }
        if width > 1 {
            // One class at a time zigzags, which momentum straightens.
            streak += 1.0;
            let ahead = |(now, last): (&f64, &f64)| now + streak / (streak + 3.0) * (now - last);
            let ahead: Vec<f64> = coefficients.iter().zip(&last).map(ahead).collect();
            last.clone_from(coefficients);
            match objective(&ahead) {
                lower if lower < value => (*coefficients, value) = (ahead, lower),
                _ => streak = 0.0,
            }
        }
    }
    Ok(false)
}

/// One Newton step on the coefficients of a class, which is a binary problem against the rest.
fn improve_class(
    loss: &Loss<'_>,
    class: usize,
    coefficients: &mut [f64],
    scores: &mut [f64],
    goal: &Goal,
    context: &Context,
) -> Result<()> {
    let (x, width) = (loss.operator.x, loss.width);
    let truth = |row: usize| f64::from(loss.targets[row] as usize == loss.first() + class);
    let mut others = vec![0.0; width];
    let mut margins = Vec::with_capacity(x.n_rows());
    let (mut weights, mut targets) = (margins.clone(), margins.clone());
    for (row, scores) in scores.chunks_exact(width).enumerate() {
        others.copy_from_slice(scores);
        others[class] = if width == 1 { 0.0 } else { f64::NEG_INFINITY };
        let margin = scores[class] - math::softmax(&mut others);
        let share = math::sigmoid(margin);
        let error = truth(row) - share;
        let bend = (share * (1.0 - share)).max(1e-3 * error.abs()).max(1e-12);
        margins.push(margin);
        weights.push(x.weight(row) * bend);
        targets.push(scores[class] + error / bend);
    }
    let old: Vec<f64> = coefficients[class..].iter().step_by(width).copied().collect();
    let mut descent =
        Descent::new(&loss.operator, Some(&weights), &targets, loss.has_intercept(), false);
    descent.coefficients.clone_from(&old);
    // A sweep over sparse columns is dear, and the model is about to change anyway.
    let is_dear = x.is_sparse() && x.n_cols() > FEW;
    descent.solve(&Goal { max_iter: if is_dear { 2 } else { goal.max_iter }, ..*goal }, context)?;
    let step: Vec<f64> =
        descent.coefficients.iter().zip(&old).map(|(new, old)| new - old).collect();
    let changes = loss.operator.times(&step);
    let moved = |length: f64| old.iter().zip(&step).map(move |(old, step)| old + length * step);
    let objective = |length: f64| {
        let row_loss = |row: usize| {
            let against = (margins[row] + length * changes[row]) * (1.0 - 2.0 * truth(row));
            x.weight(row) * (against.max(0.0) + (-against.abs()).exp().ln_1p())
        };
        let size: f64 = moved(length).take(loss.n_cols()).map(f64::abs).sum();
        (0..x.n_rows()).map(row_loss).sum::<f64>() + goal.l1 * size
    };
    let start = objective(0.0) * (1.0 + 1e-14);
    if let Some(length) =
        (0..30).map(|halvings| 0.5f64.powi(halvings)).find(|&t| objective(t) <= start)
    {
        coefficients[class..]
            .iter_mut()
            .step_by(width)
            .zip(moved(length))
            .for_each(|(c, new)| *c = new);
        scores[class..]
            .iter_mut()
            .step_by(width)
            .zip(changes)
            .for_each(|(s, by)| *s += length * by);
    }
    Ok(())
}
