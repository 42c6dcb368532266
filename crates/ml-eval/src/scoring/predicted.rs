//! The predictions of any model.

use ml_core::{ClassModel, Features, Result, ValueModel, math};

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
