//! The first half of a fit: a table turned into the numbers that its model will see.

pub(crate) mod columns;
mod predict;
pub(crate) mod targets;
mod text;

pub use columns::LeftOut;
use ml_core::{Classes, Context, Estimator, FeatureMatrix, Features, Result, ensure};
use ml_data::{Feature, Levels, NamesOutputs, Schema, Table};

use crate::pipeline::{Goal, with_model};
use crate::{
    Family, Learned, Pipeline, Prepared, PreparedModel, Scalable, Steps, TableModel, TextFeatures,
};

/// Training rows as their model will see them: encoded, scaled and imputed as far as it needs.
#[derive(Debug)]
pub struct Design<'a> {
    pipeline: &'a Pipeline,
    schema: Schema,
    left_out: Vec<LeftOut>,
    text: Option<TextFeatures>,
    steps: Steps,
    x: FeatureMatrix,
    classes: Option<Classes>,
    values: Option<Vec<f64>>,
}

impl Pipeline {
    /// Refuses a table in which the target is absent, or missing in any row.
    pub fn check_target(&self, table: &Table) -> Result<()> {
        self.target().map_or(Ok(()), |name| targets::complete(table, name).map(drop))
    }

    /// Chooses the columns and learns their types and preprocessing, without fitting the model yet.
    pub fn prepare(&self, table: &Table) -> Result<Design<'_>> {
        self.check_settings()?;
        ensure!(table.n_rows() > 0, Shape, "expected at least 1 row to fit, got 0");
        let (classes, values) = match &self.goal {
            Goal::Classify { target, .. } => (Some(targets::classes(table, target)?), None),
            Goal::Regress { target, .. } => (None, Some(targets::values(table, target)?)),
            Goal::Transform { .. } | Goal::Detect { .. } | Goal::Cluster { .. } => (None, None),
        };
        let weights = self.weight.as_ref().map(|name| targets::weights(table, name)).transpose()?;
        let columns::Chosen { features, texts, left_out } = columns::choose(self, table)?;
        let schema = Schema::learn(features).with_text(texts.iter().map(|column| column.name()));
        // Without a target to weigh them, months and weekdays would outweigh the other columns.
        let schema = if self.target().is_some() { schema } else { schema.without_cycles() };
        let raw = schema.encode(table, self.precision)?.with_optional_weights(weights);
        let (text, raw) = self.learn_text(&schema, table, raw)?;
        let steps = with_model!(&self.goal, |model| self
            .wrap(model)
            .learn_steps(raw.view(), &Context::new()))?;
        let x = steps.applied(raw)?;
        Ok(Design { pipeline: self, schema, left_out, text, steps, x, classes, values })
    }

    fn wrap<F: Family>(&self, model: &F) -> Prepared<F> {
        let mut prepared = Prepared::<F>::of(model.clone());
        prepared.set_scale(self.scale);
        prepared
    }
}

impl Design<'_> {
    /// The columns in use.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// The columns that were left out without being asked.
    pub fn left_out(&self) -> &[LeftOut] {
        &self.left_out
    }

    /// The preprocessing of the numbers and categories.
    pub fn steps(&self) -> &Steps {
        self.text().and_then(TextFeatures::steps).unwrap_or(&self.steps)
    }

    /// What was learnt of the text columns, if there are any.
    pub fn text(&self) -> Option<&TextFeatures> {
        self.text.as_ref()
    }

    /// The prepared rows, with their weights.
    pub fn x(&self) -> Features<'_> {
        self.x.view()
    }

    pub(crate) fn into_x(self) -> FeatureMatrix {
        self.x
    }

    /// What each column of [`x`](Self::x) stands for.
    pub fn features(&self) -> Vec<Feature> {
        match &self.text {
            Some(text) => text.features(&self.schema),
            None => self.steps.output_features(&self.schema.features()),
        }
    }

    /// The target of a classification.
    pub fn classes(&self) -> Option<&Classes> {
        self.classes.as_ref()
    }

    /// The target of a regression, in its own units.
    pub fn values(&self) -> Option<&[f64]> {
        self.values.as_deref()
    }

    /// Fits the model.
    pub fn fit(&self, context: &Context) -> Result<TableModel> {
        self.pipeline.check_predicts()?;
        self.learn(context)
    }

    pub(crate) fn learn(&self, context: &Context) -> Result<TableModel> {
        let goal = self.goal_for_text();
        let learned = match (&goal, self.classes(), self.values()) {
            (Goal::Classify { target, model }, Some(y), _) => Learned::Classifier {
                target: target.clone(),
                labels: Levels::new(y.names().to_vec()),
                model: self.train(model, y, context)?,
            },
            (Goal::Regress { target, model }, _, Some(y)) => {
                Learned::Regressor { target: target.clone(), model: self.train(model, y, context)? }
            }
            (Goal::Transform { model }, ..) => {
                Learned::Transformer { model: self.train(model, &(), context)? }
            }
            (Goal::Detect { model }, ..) => {
                Learned::Detector { model: self.train(model, &(), context)? }
            }
            (Goal::Cluster { model }, ..) => {
                Learned::Clusterer { model: self.train(model, &(), context)? }
            }
            _ => unreachable!("a design holds the target of its goal"),
        };
        Ok(TableModel {
            columns: self.schema.clone(),
            text: self.text.clone(),
            precision: self.pipeline.precision,
            weight: self.pipeline.weight.clone(),
            settings: with_model!(&goal, |model| model.settings()),
            cutoff: None,
            conformal: None,
            learned,
        })
    }

    fn train<F: Family + Estimator<Target: Scalable>>(
        &self,
        model: &F,
        y: &F::Target,
        context: &Context,
    ) -> Result<PreparedModel<F::Model>> {
        self.pipeline.wrap(model).fit_prepared(self.steps.clone(), self.x(), y, context)
    }
}
