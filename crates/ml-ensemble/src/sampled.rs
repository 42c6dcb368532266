//! Fits one estimator to many samples of the same rows.

use std::borrow::Borrow;

use ml_core::{Classes, Context, Estimator, Features, Refit, Result, Target};

use crate::columns;
use crate::committee::Voice;

/// What the ensembles need to know of a target.
pub(crate) trait Supervised: Target {
    /// The outputs of a model of it.
    fn n_outputs(&self) -> usize;

    /// A row's class, for folds to spread evenly.
    fn group(&self, row: usize) -> u32;

    /// The outputs that stand in for a model of `rows`, if they are all of one class.
    fn constant(&self, rows: impl Iterator<Item = usize>) -> Option<Vec<f64>>;
}

impl Supervised for Classes {
    fn n_outputs(&self) -> usize {
        self.n_classes()
    }

    fn group(&self, row: usize) -> u32 {
        self.codes()[row]
    }

    fn constant(&self, rows: impl Iterator<Item = usize>) -> Option<Vec<f64>> {
        let mut codes = rows.map(|row| self.codes()[row] as usize);
        let first = codes.next()?;
        let outputs = (0..self.n_classes()).map(|class| f64::from(class == first));
        codes.all(|code| code == first).then(|| outputs.collect())
    }
}

impl Supervised for [f64] {
    fn n_outputs(&self) -> usize {
        1
    }

    fn group(&self, _: usize) -> u32 {
        0
    }

    fn constant(&self, _: impl Iterator<Item = usize>) -> Option<Vec<f64>> {
        None
    }
}

pub(crate) struct SampleFitter<'a, E: Estimator> {
    estimator: &'a E,
    x: Features<'a>,
    y: &'a E::Target,
    /// Fits in place, sharing work between the samples. Without it, each sample is copied.
    refit: Option<Refit<'a, E::Model>>,
    context: Context,
}

impl<'a, E: Estimator<Target: Supervised> + Clone> SampleFitter<'a, E> {
    /// `in_place` says that the samples will hold every column and a good share of the rows.
    pub(crate) fn new(
        estimator: &'a E,
        x: Features<'a>,
        y: &'a E::Target,
        in_place: bool,
        context: &Context,
    ) -> Result<Self> {
        let in_place = in_place && estimator.accepts().weights;
        let refit = in_place.then(|| estimator.refitter(x, y)).transpose()?;
        Ok(Self { estimator, x: x.with_optional_weights(None), y, refit, context: context.quiet() })
    }

    /// Fits the rows under `weights`, which must be counts if the estimator takes no weights.
    pub(crate) fn fit(
        &self,
        weights: &[f64],
        columns: Option<&[usize]>,
        seed: u64,
    ) -> Result<Voice<E::Model>> {
        let drawn = || (0..weights.len()).filter(|&row| weights[row] > 0.0);
        if let Some(outputs) = self.y.constant(drawn()) {
            return Ok(Voice::Constant(outputs));
        }
        if let Some(refit) = &self.refit {
            return refit(weights, seed, &self.context).map(Voice::Model);
        }
        let takes_weights = self.estimator.accepts().weights;
        let copies = |row: usize| if takes_weights { 1 } else { weights[row] as usize };
        let rows: Vec<_> = drawn().flat_map(|row| std::iter::repeat_n(row, copies(row))).collect();
        let (y, weights) = (self.y.select(&rows), takes_weights.then(|| weights.select(&rows)));
        let mut estimator = self.estimator.clone();
        estimator.reseed(seed);
        let learn = |x: Features<'_>| {
            let x = x.with_optional_weights(weights.as_deref());
            estimator.learn(x, y.borrow(), &self.context).map(Voice::Model)
        };
        let Some(columns) = columns else { return learn(self.x.select_rows(&rows).view()) };
        let marks = self.x.categorical().iter().filter_map(|col| columns.binary_search(col).ok());
        let marks: Vec<usize> = marks.collect();
        columns::with_chosen(self.x, Some(&rows), columns, |x| learn(x.with_categorical(&marks)))
    }
}
