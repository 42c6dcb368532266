//! LinUCB (Li, Chu, Langford and Schapire, "A contextual-bandit approach to personalized news article
//! recommendation"): a ridge regression for each arm, plus a bound on its error.
//!
//! An arm keeps the triangle R of a QR factorisation, with the rotated rewards as a last column.
//! Rotating each new row into it stays accurate for ever, which updating an inverse does not.

use ml_core::seed::Random;
use ml_core::settings::{between, not_negative};
use ml_core::{Result, ensure, scratch, settings};

use super::{Policy, Round};

/// An arm's state then takes 16 MB.
const MAX_FEATURES: usize = 2000;

settings! {
    /// Chooses by the features of each round, which should have a spread of about 1, as rewards should.
    pub struct LinUcb {
        /// The number of features in each round.
        n_features: usize = 0,
        /// How much to explore: the number of standard errors added to each prediction. Without
        /// it, `sqrt(ln(n + 1) / 2)` in round `n`: a fixed number can give up on the best arm for good.
        alpha: Option<f64> = None,
        /// The penalty on the squared coefficients.
        ridge: f64 = 1.0,
        /// Whether to add a feature that is always 1.
        fit_intercept: bool = true,
    }
}

impl LinUcb {
    fn n_terms(&self) -> usize {
        self.n_features + usize::from(self.fit_intercept)
    }

    /// The terms, and then `last`.
    fn write_row(&self, features: &[f64], last: f64, row: &mut [f64]) {
        row.fill(1.0);
        row[..features.len()].copy_from_slice(features);
        row[self.n_terms()] = last;
    }
}

impl Policy for LinUcb {
    fn choose(&self, round: &Round<'_>, _: &mut Random) -> usize {
        let alpha = self.alpha.unwrap_or_else(|| ((round.number as f64 + 1.0).ln() / 2.0).sqrt());
        let row = &mut *scratch::zeros::<f64>(self.n_terms() + 1);
        round.best_by(|arm| {
            // Solving R'v = x leaves minus the prediction in the last place, and |v| is its error.
            self.write_row(round.features, 0.0, row);
            let (mut state, mut variance) = (arm.state(), 0.0);
            for term in 0..self.n_terms() {
                let r;
                (r, state) = state.split_at(row.len() - term);
                let v = row[term] / r[0];
                variance += v * v;
                row[term..].iter_mut().zip(r).for_each(|(x, r)| *x -= v * r);
            }
            // Choices that await their rewards narrow the bound as if they had been typical.
            let narrowing = (arm.n_rewards() + 1) as f64 / (arm.n_pulls() + 1) as f64;
            alpha * (variance * narrowing).sqrt() - row[self.n_terms()]
        })
    }

    fn learn(&self, mut state: &mut [f64], features: &[f64], reward: f64) {
        let row = &mut *scratch::zeros::<f64>(self.n_terms() + 1);
        self.write_row(features, reward, row);
        for term in 0..self.n_terms() {
            let r;
            (r, state) = state.split_at_mut(row.len() - term);
            let length = (r[0] * r[0] + row[term] * row[term]).sqrt();
            let (cos, sin) = (r[0] / length, row[term] / length);
            for (r, x) in r.iter_mut().zip(&mut row[term..]) {
                (*r, *x) = (cos * *r + sin * *x, cos * *x - sin * *r);
            }
        }
    }

    fn new_state(&self) -> Vec<f64> {
        let row =
            |n_zeros| std::iter::once(self.ridge.sqrt()).chain(std::iter::repeat_n(0.0, n_zeros));
        (1..=self.n_terms()).rev().flat_map(row).collect()
    }

    fn n_features(&self) -> usize {
        self.n_features
    }

    fn check(&self) -> Result<()> {
        between("n_features", self.n_features, usize::from(!self.fit_intercept), MAX_FEATURES)?;
        not_negative("alpha", self.alpha.unwrap_or(0.0))?;
        between("ridge", self.ridge, 1e-12, 1e12)
    }

    fn check_state(&self, mut state: &[f64]) -> Result<()> {
        ensure!(
            state.iter().all(|value| value.abs() < 1e150),
            ModelFile,
            "an arm's state is too large"
        );
        for len in (2..=self.n_terms() + 1).rev() {
            ensure!(state[0] > 1e-7, ModelFile, "an arm's state has a pivot below any ridge");
            state = &state[len..];
        }
        Ok(())
    }
}
