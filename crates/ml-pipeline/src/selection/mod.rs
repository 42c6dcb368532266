//! Choosing a model for a table: cross-validation, search and a leaderboard.
//!
//! A fold is a whole fit to a table of its own rows. So the choice of columns, pooling,
//! vocabularies, scaling and imputing all know nothing of its test rows.

mod baseline;
mod compare;
mod experiment;
mod leaderboard;

pub(crate) use baseline::Baseline;
pub use compare::Comparison;
use experiment::TableExperiment;
pub use leaderboard::{Entry, Leaderboard, Skipped};
use ml_core::Result;
use ml_data::Table;
use ml_eval::{Changes, CrossValidation, Folds, Found, LearningPoint, Search, Validated};

use crate::design::columns;
use crate::pipeline::{Goal, with_model};
use crate::{Family, LeftOut, Pipeline, Task};

impl Pipeline {
    /// The model's name, as `forest`.
    pub fn name(&self) -> &'static str {
        with_model!(&self.goal, |model| model.name())
    }

    pub(crate) fn task(&self) -> Task {
        match self.goal {
            Goal::Classify { .. } => Task::Classification,
            Goal::Regress { .. } => Task::Regression,
            Goal::Transform { .. } => Task::Transformation,
            Goal::Detect { .. } => Task::Outliers,
            Goal::Cluster { .. } => Task::Clustering,
        }
    }

    /// The model's settings, as a JSON object.
    pub fn settings(&self) -> serde_json::Value {
        with_model!(&self.goal, |model| model.settings())
    }

    /// The columns of `table` that a fit would leave out without being asked.
    pub fn left_out(&self, table: &Table) -> Result<Vec<LeftOut>> {
        Ok(columns::choose(self, table)?.left_out)
    }

    /// The pipeline as `how` validates it: without the column that groups its folds.
    pub fn under(&self, how: &CrossValidation) -> Self {
        match &how.folds {
            Folds::GroupedBy(column) => self.clone().drop([column]),
            _ => self.clone(),
        }
    }

    /// Fits each fold of `table` afresh, and scores it on the rows that were left out.
    pub fn cross_validate(&self, table: &Table, how: &CrossValidation) -> Result<Validated> {
        let (experiment, how) = TableExperiment::new(self, table, how)?;
        how.run_experiment(&experiment)
    }

    /// As [`cross_validate`](Self::cross_validate), with each of `shares` of the training rows.
    pub fn learning_curve(
        &self,
        table: &Table,
        shares: &[f64],
        how: &CrossValidation,
    ) -> Result<Vec<LearningPoint>> {
        let (experiment, how) = TableExperiment::new(self, table, how)?;
        how.learning_curve_of(&experiment, shares)
    }

    /// Cross-validates each candidate of `search`, whose keys and values are those of
    /// [`set`](Self::set).
    pub fn search(
        &self,
        table: &Table,
        search: &Search,
        how: &CrossValidation,
    ) -> Result<Found<Self>> {
        let (experiment, resolved) = TableExperiment::new(self, table, how)?;
        search.run_experiment(&experiment, &resolved)?.resolve(|best| self.under(how).changed(best))
    }

    /// Searches 20 draws from the [`usual_choices`](Self::usual_choices) and the settings as they
    /// are, with halving and a nested score.
    pub fn tune(&self, table: &Table, how: &CrossValidation) -> Result<Found<Self>> {
        let search = Search::random(20).vary_all(self.usual_choices(table));
        self.search(table, &search.or_unchanged().halving(true).nested(true), how)
    }

    fn changed(&self, changes: &Changes) -> Result<Self> {
        changes.as_text().try_fold(self.clone(), |pipeline, (key, text)| pipeline.set(key, &text))
    }
}
