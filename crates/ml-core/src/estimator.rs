//! The trait of settings that can be fitted to data.

use std::borrow::Borrow;

use crate::{Accepts, Context, Features, Model, Result, bail, check_weights, ensure};

/// Settings that learn a [`Model`] from data.
///
/// Implement [`learn`](Self::learn) and call [`train`](Self::train), which checks the settings and
/// the data first. [`fit_methods!`](crate::fit_methods) adds the `fit` that users call.
pub trait Estimator: Send + Sync {
    /// [`Classes`](crate::Classes) for a classifier, `[f64]` for a regressor, otherwise `()`.
    type Target: Target + ?Sized;
    /// What fitting gives.
    type Model: Model;

    /// The kinds of input that the estimator honours. Any other is refused before `learn`.
    fn accepts(&self) -> Accepts;

    /// Refuses settings that are out of range, whatever the data.
    fn check_settings(&self) -> Result<()> {
        Ok(())
    }

    /// Whether a classifier's model will give probabilities, for ensembles to ask before fitting.
    fn gives_probabilities(&self) -> bool {
        true
    }

    /// Replaces the seed, if there is one, so that the members of an ensemble differ.
    fn reseed(&mut self, _seed: u64) {}

    /// Fits checked data: at least one row and column, no infinity, a target for each row and,
    /// if there are weights, one above zero.
    fn learn(&self, x: Features<'_>, y: &Self::Target, context: &Context) -> Result<Self::Model>;

    /// Checks the settings and the data, then learns.
    fn train(&self, x: Features<'_>, y: &Self::Target, context: &Context) -> Result<Self::Model> {
        self.check(x, y)?;
        context.check()?;
        self.learn(x, y, context)
    }

    /// Refuses the settings or the data, as [`train`](Self::train) would.
    fn check(&self, x: Features<'_>, y: &Self::Target) -> Result<()> {
        self.check_settings()?;
        y.check(x.n_rows())?;
        x.check_for_training(self.accepts())
    }

    /// Checks the data once, for many fits to the same rows under other weights and seeds, as in
    /// bagging and AdaBoost. Override it to share work between those fits.
    fn refitter<'a>(
        &'a self,
        x: Features<'a>,
        y: &'a Self::Target,
    ) -> Result<Refit<'a, Self::Model>>
    where
        Self: Clone,
    {
        refit_afresh(self, x, y)
    }
}

/// The default [`Estimator::refitter`], whose fits share nothing but the checks.
pub fn refit_afresh<'a, E: Estimator + Clone>(
    estimator: &'a E,
    x: Features<'a>,
    y: &'a E::Target,
) -> Result<Refit<'a, E::Model>> {
    estimator.check(x, y)?;
    ensure!(estimator.accepts().weights, Unsupported, "this model cannot use row weights");
    Ok(Box::new(move |weights, seed, context| {
        check_weights(weights, x.n_rows())?;
        let mut member = estimator.clone();
        member.reseed(seed);
        member.learn(x.with_weights(weights), y, context)
    }))
}

/// Fits rows that are already checked, given their weights (in place of their own) and a seed.
pub type Refit<'a, M> = Box<dyn Fn(&[f64], u64, &Context) -> Result<M> + Send + Sync + 'a>;

/// What an [`Estimator`] learns to predict.
pub trait Target: Sync {
    /// An owned target.
    type Owned: Borrow<Self> + Send + Sync;

    /// Refuses a target that does not hold one usable value for each of `n_rows` rows.
    fn check(&self, n_rows: usize) -> Result<()>;

    /// The targets of `rows`, which may repeat.
    fn select(&self, rows: &[usize]) -> Self::Owned;
}

pub(crate) fn check_target_count(n_targets: usize, n_rows: usize) -> Result<()> {
    ensure!(n_targets == n_rows, Shape, "expected {n_rows} targets, one a row, got {n_targets}");
    Ok(())
}

impl Target for [f64] {
    type Owned = Vec<f64>;

    fn check(&self, n_rows: usize) -> Result<()> {
        check_target_count(self.len(), n_rows)?;
        if let Some(row) = self.iter().position(|value| !value.is_finite()) {
            bail!(Data, "the target of row {row} is {}; correct or remove that row", self[row]);
        }
        Ok(())
    }

    fn select(&self, rows: &[usize]) -> Vec<f64> {
        rows.iter().map(|&row| self[row]).collect()
    }
}

impl Target for () {
    type Owned = ();

    fn check(&self, _: usize) -> Result<()> {
        Ok(())
    }

    fn select(&self, _: &[usize]) {}
}

/// Writes `fit` and `fit_with` inside an [`Estimator`]'s inherent `impl`, so that users need no
/// trait in scope. The argument is `classifier`, `regressor` or `unsupervised`.
#[macro_export]
macro_rules! fit_methods {
    (classifier) => {
        /// Learns to predict the labels `y` from the rows of `x`.
        pub fn fit<'a, L: $crate::Label>(
            &self,
            x: impl Into<$crate::Features<'a>>,
            y: &[L],
        ) -> $crate::Result<$crate::Classifier<<Self as $crate::Estimator>::Model, L>> {
            self.fit_with(x, y, &$crate::Context::new())
        }

        /// As [`fit`](Self::fit), with progress and cancelling.
        pub fn fit_with<'a, L: $crate::Label>(
            &self,
            x: impl Into<$crate::Features<'a>>,
            y: &[L],
            context: &$crate::Context,
        ) -> $crate::Result<$crate::Classifier<<Self as $crate::Estimator>::Model, L>> {
            let (classes, labels) = $crate::Classes::encode(y);
            let model = $crate::Estimator::train(self, x.into(), &classes, context)?;
            $crate::Classifier::new(model, labels)
        }
    };
    (regressor) => {
        /// Learns to predict the values `y` from the rows of `x`.
        pub fn fit<'a>(
            &self,
            x: impl Into<$crate::Features<'a>>,
            y: &[f64],
        ) -> $crate::Result<$crate::Fitted<<Self as $crate::Estimator>::Model>> {
            self.fit_with(x, y, &$crate::Context::new())
        }

        /// As [`fit`](Self::fit), with progress and cancelling.
        pub fn fit_with<'a>(
            &self,
            x: impl Into<$crate::Features<'a>>,
            y: &[f64],
            context: &$crate::Context,
        ) -> $crate::Result<$crate::Fitted<<Self as $crate::Estimator>::Model>> {
            $crate::Estimator::train(self, x.into(), y, context).map($crate::Fitted::new)
        }
    };
    (unsupervised) => {
        /// Learns from the rows of `x`.
        pub fn fit<'a>(
            &self,
            x: impl Into<$crate::Features<'a>>,
        ) -> $crate::Result<$crate::Fitted<<Self as $crate::Estimator>::Model>> {
            self.fit_with(x, &$crate::Context::new())
        }

        /// As [`fit`](Self::fit), with progress and cancelling.
        pub fn fit_with<'a>(
            &self,
            x: impl Into<$crate::Features<'a>>,
            context: &$crate::Context,
        ) -> $crate::Result<$crate::Fitted<<Self as $crate::Estimator>::Model>> {
            $crate::Estimator::train(self, x.into(), &(), context).map($crate::Fitted::new)
        }
    };
}
