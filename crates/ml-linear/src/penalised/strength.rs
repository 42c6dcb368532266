//! Fitting at one strength, along a path of them, or at the one that cross-validation prefers.

use ml_core::scores::weighted_mean;
use ml_core::{Context, Features, Fitted, Moments, Predictor, Result, math, settings, split};

use super::ridge::Ridge;
use super::{AlphaScore, Descent, Goal, PenalisedRegressorModel};
use crate::passes::{
    Operator, about_centre, centres_and_squares, check_finite, rough_means, total_weight,
};

pub(super) struct Problem<'a> {
    pub(super) alpha: f64,
    /// `None` for ridge, whose loss is a sum and not a mean.
    pub(super) l1_ratio: Option<f64>,
    pub(super) fit_intercept: bool,
    pub(super) cv: Option<usize>,
    pub(super) alphas: &'a [f64],
    pub(super) n_alphas: usize,
    pub(super) tol: f64,
    pub(super) max_iter: usize,
    pub(super) seed: u64,
}

type Visit<'a> = dyn FnMut(PenalisedRegressorModel) -> Result<()> + 'a;

impl Problem<'_> {
    pub(super) fn check(&self) -> Result<()> {
        settings::not_negative("alpha", self.alpha)?;
        self.alphas
            .iter()
            .try_for_each(|&alpha| settings::not_negative("each of alphas", alpha))?;
        settings::between("l1_ratio", self.l1_ratio.unwrap_or(0.0), 0.0, 1.0)?;
        settings::at_least("cv", self.cv.unwrap_or(2), 2)?;
        settings::between("n_alphas", self.n_alphas, 1, 10_000)?;
        settings::not_negative("tol", self.tol)?;
        settings::at_least("max_iter", self.max_iter, 1)
    }

    pub(super) fn fit(
        &self,
        x: Features<'_>,
        y: &[f64],
        context: &Context,
    ) -> Result<PenalisedRegressorModel> {
        let validation = self.cv.map(|k| self.cross_validate(x, y, k, context)).transpose()?;
        let validation = validation.unwrap_or_default();
        let merits: Vec<f64> = validation.iter().map(|score| -score.mse).collect();
        let alpha = validation.get(math::argmax(&merits)).map_or(self.alpha, |best| best.alpha);
        let mut fitted = None;
        self.walk(x, y, &[alpha], context, &mut |model| {
            fitted = Some(model);
            Ok(())
        })?;
        Ok(PenalisedRegressorModel { validation, ..fitted.expect("a model for the one strength") })
    }

    pub(super) fn path(
        &self,
        x: Features<'_>,
        y: &[f64],
    ) -> Result<Vec<Fitted<PenalisedRegressorModel>>> {
        let mut models = Vec::new();
        self.walk(x, y, &self.grid(x, y)?, &Context::new(), &mut |model| {
            models.push(Fitted::new(model));
            Ok(())
        })?;
        Ok(models)
    }

    /// The strengths to try, strongest first.
    fn grid(&self, x: Features<'_>, y: &[f64]) -> Result<Vec<f64>> {
        let mut alphas = self.alphas.to_vec();
        alphas.sort_by(|a, b| b.total_cmp(a));
        if !alphas.is_empty() {
            return Ok(alphas);
        }
        let (centres, squares) = centres_and_squares(x, self.fit_intercept)?;
        let (top, bottom) = match self.l1_ratio {
            // From where every coefficient is zero.
            Some(ratio) if ratio > 0.0 => {
                let (mean, _) = about_centre(Moments::of(y, x.weights()), self.fit_intercept);
                let pulls: Vec<f64> =
                    (0..y.len()).map(|row| x.weight(row) * (y[row] - mean)).collect();
                let slopes = Operator::new(x, centres).transposed_times(&pulls);
                let steepest = slopes[..x.n_cols()].iter().fold(0.0, |top, g| g.abs().max(top));
                let top = steepest / total_weight(x) / ratio;
                (top, top * 1e-3)
            }
            // From where every column is shrunk a hundredfold to where none is noticeably.
            ratio => {
                let unit = if ratio.is_some() { total_weight(x) } else { 1.0 };
                let varying = squares.iter().filter(|&&s| s > 0.0).map(|squares| squares / unit);
                let (least, most) = varying.fold((f64::MAX, 0.0), |(a, b), s| (s.min(a), s.max(b)));
                (100.0 * most, 1e-6 * least)
            }
        };
        check_finite([&top])?;
        let step = (bottom / top).ln() / (self.n_alphas - 1).max(1) as f64;
        let alpha = |at: usize| top * (step * at as f64).exp();
        Ok(if top > 0.0 { (0..self.n_alphas).map(alpha).collect() } else { vec![self.alpha] })
    }

    fn cross_validate(
        &self,
        x: Features<'_>,
        y: &[f64],
        k: usize,
        context: &Context,
    ) -> Result<Vec<AlphaScore>> {
        let (alphas, counted) = (self.grid(x, y)?, x.counted_rows());
        let mut scores: Vec<_> =
            alphas.iter().map(|&alpha| AlphaScore { alpha, mse: 0.0 }).collect();
        let folds = split::k_fold(counted.len(), k, self.seed)?;
        let stage = context.stage("fits", k * alphas.len());
        for fold in folds {
            // Held-out rows lose their weight, which saves copying the others.
            let held: Vec<usize> = fold.test.iter().map(|&at| counted[at]).collect();
            let mut weights: Vec<f64> = (0..x.n_rows()).map(|row| x.weight(row)).collect();
            held.iter().for_each(|&row| weights[row] = 0.0);
            let test = x.select_rows(&held);
            let (test, mut scores) = (test.view(), scores.iter_mut());
            let share = total_weight(test) / total_weight(x);
            self.walk(x.with_weights(&weights), y, &alphas, &context.quiet(), &mut |model| {
                let predicted = model.outputs(test)?;
                let error = |at: usize| (y[held[at]] - predicted[at]).powi(2);
                let score = scores.next().expect("a score for each strength");
                score.mse += share * weighted_mean(held.len(), test.weights(), error);
                stage.advance(1)
            })?;
        }
        check_finite(scores.iter().map(|score| &score.mse))?;
        Ok(scores)
    }

    /// Calls `visit` with the model of each strength.
    fn walk(
        &self,
        x: Features<'_>,
        y: &[f64],
        alphas: &[f64],
        context: &Context,
        visit: &mut Visit<'_>,
    ) -> Result<()> {
        let centre = if self.fit_intercept { rough_means(x) } else { vec![0.0; x.n_cols()] };
        let (operator, weight) = (Operator::new(x, centre), total_weight(x));
        let mut descent =
            Descent::new(&operator, x.weights(), y, self.fit_intercept, alphas.len() > 8);
        let mut ridge = Ridge::new(x, y, self.fit_intercept);
        for &alpha in alphas {
            let (l1, l2) = match self.l1_ratio {
                Some(ratio) => (alpha * weight * ratio, alpha * weight * (1.0 - ratio)),
                None => (0.0, alpha),
            };
            check_finite([&l1, &l2])?;
            let goal = Goal { l1, l2, tol: self.tol, max_iter: self.max_iter };
            let (map, converged) = if l1 > 0.0 {
                let converged = descent.solve(&goal, context)?;
                (operator.uncentred(descent.coefficients.clone()), converged)
            } else {
                ridge.solve(&goal, context)?
            };
            check_finite(map.weights.iter().chain(&map.offsets))?;
            visit(PenalisedRegressorModel { map, alpha, converged, validation: Vec::new() })?;
        }
        Ok(())
    }
}
