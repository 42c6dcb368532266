//! What predictions are held against.

use ml_core::scores::check_pairs;
use ml_core::{Classes, Result, Target, bail, ensure, error};

use super::Predicted;

/// The true class or number of some rows, and their weights.
#[derive(Clone, Debug, PartialEq)]
pub struct Truth {
    answers: Answers,
    weights: Option<Vec<f64>>,
}

#[derive(Clone, Debug, PartialEq)]
enum Answers {
    Classes { classes: Classes, positive: Option<u32> },
    Values(Vec<f64>),
}

impl From<Classes> for Truth {
    fn from(classes: Classes) -> Self {
        let positive = (classes.n_classes() == 2).then_some(1);
        Self { answers: Answers::Classes { classes, positive }, weights: None }
    }
}

impl From<Vec<f64>> for Truth {
    fn from(values: Vec<f64>) -> Self {
        Self { answers: Answers::Values(values), weights: None }
    }
}

impl Truth {
    /// Sets or removes the weights, and refuses anything but one usable value for each of `n_rows`.
    pub fn for_rows(self, n_rows: usize, weights: Option<&[f64]>) -> Result<Self> {
        match &self.answers {
            Answers::Classes { classes, .. } => classes.check(n_rows),
            Answers::Values(values) => values.check(n_rows),
        }?;
        check_pairs(n_rows, n_rows, weights)?;
        Ok(Self { weights: weights.map(<[f64]>::to_vec), ..self })
    }

    /// Names the class that metrics of one class are about. `None` changes nothing.
    pub fn with_positive(mut self, label: Option<&str>) -> Result<Self> {
        let Some(label) = label else { return Ok(self) };
        let Answers::Classes { classes, positive } = &mut self.answers else {
            bail!(Setting, "a regression has no positive class");
        };
        let names = classes.names();
        let place = (names.iter().position(|name| name == label))
            .or_else(|| names.iter().position(|name| name.to_lowercase() == label.to_lowercase()));
        let known = || names[..names.len().min(20)].join(", ");
        let unknown = || error!(Setting, "there is no class {label:?} among {}", known());
        *positive = Some(place.ok_or_else(unknown)? as u32);
        Ok(self)
    }

    /// The classes, unless the truth is numbers.
    pub fn classes(&self) -> Option<&Classes> {
        if let Answers::Classes { classes, .. } = &self.answers { Some(classes) } else { None }
    }

    /// The numbers, unless the truth is classes.
    pub fn values(&self) -> Option<&[f64]> {
        if let Answers::Values(values) = &self.answers { Some(values) } else { None }
    }

    /// The class that was named as positive, or else the later of two.
    pub fn positive(&self) -> Option<u32> {
        if let Answers::Classes { positive, .. } = self.answers { positive } else { None }
    }

    /// The weights, if the rows have any.
    pub fn weights(&self) -> Option<&[f64]> {
        self.weights.as_deref()
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        match &self.answers {
            Answers::Classes { classes, .. } => classes.codes().len(),
            Answers::Values(values) => values.len(),
        }
    }

    /// The truth of `rows`.
    #[must_use]
    pub fn select(&self, rows: &[usize]) -> Self {
        let answers = match &self.answers {
            Answers::Classes { classes, positive } => {
                Answers::Classes { classes: classes.select(rows), positive: *positive }
            }
            Answers::Values(values) => Answers::Values(values.select(rows)),
        };
        Self { answers, weights: self.weights().map(|weights| weights.select(rows)) }
    }

    pub(crate) fn weight(&self, row: usize) -> f64 {
        self.weights().map_or(1.0, |weights| weights[row])
    }

    /// The rows whose weight is not zero.
    pub(crate) fn counted_rows(&self) -> Vec<usize> {
        (0..self.n_rows()).filter(|&row| self.weight(row) > 0.0).collect()
    }

    /// The class of each of `rows`; numbers are all of one.
    pub(crate) fn strata(&self, rows: &[usize]) -> Vec<u32> {
        rows.iter().map(|&row| self.classes().map_or(0, |y| y.codes()[row])).collect()
    }

    /// Refuses predictions of another kind, or for other rows.
    pub(crate) fn check(&self, predicted: &Predicted) -> Result<()> {
        check_pairs(self.n_rows(), predicted.n_rows(), None)?;
        let agree = self.classes().is_none() == predicted.classes.is_empty();
        ensure!(agree, Data, "the truth and the predictions must both be classes or both numbers");
        Ok(())
    }
}
