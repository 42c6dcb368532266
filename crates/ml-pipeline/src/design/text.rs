//! The part of a design that only text columns need.

use ml_bayes::Likelihood;
use ml_core::{FeatureMatrix, Result, ensure};
use ml_data::{Schema, Table};

use super::Design;
use crate::pipeline::{Goal, with_model};
use crate::{AnyClassifier, AnyClusterer, AnyRegressor, AnyTransformer, Pipeline, TextFeatures};

/// What PCA keeps of text, and the neighbours of a core row in DBSCAN, unless told.
const N_COMPONENTS: usize = 100;
const MIN_SAMPLES: usize = 5;

impl Pipeline {
    /// Puts the terms of any text columns beside `raw`, which holds the other columns.
    pub(super) fn learn_text(
        &self,
        schema: &Schema,
        table: &Table,
        raw: FeatureMatrix,
    ) -> Result<(Option<TextFeatures>, FeatureMatrix)> {
        if schema.text_fields().is_empty() {
            return Ok((None, raw));
        }
        let weights = raw.view().weights().map(<[f64]>::to_vec);
        let mut others = None;
        if raw.n_cols() > 0 {
            let steps = with_model!(&self.goal, |model| self
                .wrap(model)
                .learn_beside_text(raw.view(), self.scale))?;
            let x = steps.applied(raw)?;
            others = Some((steps, x));
        }
        let (text, x) = TextFeatures::learn(&self.text, (schema, table), others, self.precision)?;
        let (n_rows, n_terms) = (x.n_rows(), text.columns().len());
        ensure!(
            !matches!(self.goal, Goal::Regress { model: AnyRegressor::Ols(_), .. })
                || 2 * n_terms <= n_rows,
            Data,
            "{n_terms} terms are too many for least squares on {n_rows} rows; use ridge, or keep \
             the commonest (--set text.max_features=N)"
        );
        Ok((Some(text), x.with_optional_weights(weights)))
    }
}

impl Design<'_> {
    /// The goal, with the settings that were left to the model filled in to suit text.
    pub(super) fn goal_for_text(&self) -> Goal {
        let mut goal = self.pipeline.goal.clone();
        let Some(text) = &self.text else { return goal };
        match &mut goal {
            // It would take any other column without negative values for counts too.
            Goal::Classify { model: AnyClassifier::NaiveBayes(bayes), .. }
                if bayes.likelihood == Likelihood::Mixed =>
            {
                bayes.count_columns.get_or_insert(text.columns());
            }
            // These two would otherwise go by the number of columns.
            Goal::Transform { model: AnyTransformer::Pca(pca) } if pca.variance.is_none() => {
                let most = self.x().counted_rows().len().min(self.x.n_cols());
                pca.n_components.get_or_insert(most.min(N_COMPONENTS));
            }
            Goal::Cluster { model: AnyClusterer::Dbscan(dbscan) } => {
                dbscan.min_samples.get_or_insert(self.x.n_rows().min(MIN_SAMPLES));
            }
            _ => {}
        }
        goal
    }
}
