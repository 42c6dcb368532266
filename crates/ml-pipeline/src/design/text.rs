//! The part of a design that only text columns need.

use ml_bayes::Likelihood;
use ml_core::{FeatureMatrix, Result, ensure};
use ml_data::{Schema, Table};

use super::Design;
use crate::pipeline::{Goal, with_model};
use crate::{AnyClassifier, AnyRegressor, Pipeline, TextFeatures};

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
            let x = steps.apply(raw.view())?.unwrap_or(raw);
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
    /// Tells naive Bayes which columns are terms, since it would take any others for counts too.
    pub(super) fn counting_terms(&self, model: &AnyClassifier) -> AnyClassifier {
        let mut model = model.clone();
        if let (AnyClassifier::NaiveBayes(bayes), Some(text)) = (&mut model, &self.text)
            && bayes.likelihood == Likelihood::Mixed
        {
            bayes.count_columns.get_or_insert(text.columns());
        }
        model
    }
}
