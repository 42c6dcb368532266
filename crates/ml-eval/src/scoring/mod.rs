//! One form for the truth and for the predictions of any model, so that what judges them is written
//! once and is not generic.

mod metric;
mod scores;

pub use metric::Metric;
use ml_core::scores::check_pairs;
use ml_core::{ClassModel, Classes, Features, Result, Target, ValueModel, ensure, error, math};
pub use scores::Scores;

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

/// What a classifier or a regressor says of some rows.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Predicted {
    /// Row after row: a regressor's number, or a classifier's score for each class.
    pub outputs: Vec<f64>,
    /// The outputs of one row.
    pub width: usize,
    /// A classifier's class for each row; otherwise empty.
    pub classes: Vec<u32>,
    /// Whether the outputs are probabilities.
    pub are_probabilities: bool,
    /// False if a fit behind them stopped at its iteration limit.
    pub converged: bool,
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
            return Err(error!(Setting, "a regression has no positive class"));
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

impl Predicted {
    /// A regressor's numbers.
    pub fn numbers(outputs: Vec<f64>) -> Self {
        Self { outputs, width: 1, classes: Vec::new(), are_probabilities: false, converged: true }
    }

    /// A classifier's classes, and its score for each class, row after row.
    pub fn labels(classes: Vec<u32>, outputs: Vec<f64>, are_probabilities: bool) -> Self {
        let width = (outputs.len() / classes.len().max(1)).max(1);
        Self { outputs, width, classes, are_probabilities, converged: true }
    }

    pub(crate) fn by_regressor(model: &impl ValueModel, x: Features<'_>) -> Result<Self> {
        Ok(Self { converged: model.converged(), ..Self::numbers(model.outputs(x)?) })
    }

    pub(crate) fn by_classifier(model: &impl ClassModel, x: Features<'_>) -> Result<Self> {
        let outputs = model.outputs(x)?;
        let rows = || outputs.chunks_exact(model.n_outputs());
        let mut classes: Vec<u32> = rows().map(|row| math::argmax(row) as u32).collect();
        // A model may have its own way to settle a tie.
        let is_tied = |row: &[f64], best: usize| row[best + 1..].contains(&row[best]);
        let tied = rows().zip(&classes).enumerate().filter(|(_, (r, c))| is_tied(r, **c as usize));
        let tied: Vec<usize> = tied.map(|(row, _)| row).collect();
        let settled = model.classes(x.select_rows(&tied).view())?;
        tied.into_iter().zip(settled).for_each(|(row, class)| classes[row] = class);
        let predicted = Self::labels(classes, outputs, model.has_probabilities());
        Ok(Self { converged: model.converged(), ..predicted })
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.outputs.len() / self.width
    }

    /// The outputs of one row.
    pub fn row(&self, row: usize) -> &[f64] {
        &self.outputs[row * self.width..][..self.width]
    }

    /// One class's score in each row. A class that the model does not know has the lowest there is.
    pub fn column(&self, class: usize) -> Vec<f64> {
        let rows = self.outputs.chunks_exact(self.width);
        rows.map(|row| row.get(class).copied().unwrap_or(self.lowest())).collect()
    }

    /// The score of a class that cannot be.
    pub fn lowest(&self) -> f64 {
        if self.are_probabilities { 0.0 } else { f64::MIN }
    }

    /// These rows, and then those of `below`.
    #[must_use]
    pub fn stack(mut self, below: Self) -> Self {
        self.outputs.extend(below.outputs);
        self.classes.extend(below.classes);
        Self { converged: self.converged && below.converged, ..self }
    }

    /// The predictions of `rows`.
    #[must_use]
    pub fn select(&self, rows: &[usize]) -> Self {
        let outputs = rows.iter().flat_map(|&row| self.row(row)).copied().collect();
        let classes = rows.iter().filter_map(|&row| self.classes.get(row)).copied().collect();
        Self { outputs, classes, ..*self }
    }
}
