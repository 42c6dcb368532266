//! Predictions for the rows that a model was fitted on.

use ml_core::{OutlierModel, Result};

use super::Design;
use crate::{AnyDetectorModel, Learned, Predictions, TableModel};

impl Design<'_> {
    /// What `model`, fitted to this design, says of its rows. Unlike [`TableModel::predict`], which
    /// takes rows as new, a local outlier factor leaves each row out of its own neighbours.
    pub fn predict<'m>(&self, model: &'m TableModel) -> Result<Predictions<'m>> {
        if let Learned::Detector { model } = model.learned()
            && let AnyDetectorModel::Lof(factor) = model.inner()
        {
            let scores = factor.training_scores().to_vec();
            return Ok(Predictions::Outliers { scores, threshold: factor.threshold() });
        }
        model.predict_prepared(self.x())
    }
}
