//! A pipeline and a table, in the form that `ml-eval` validates.

use ml_core::split::Partition;
use ml_core::{Classes, Context, Result, bail, ensure};
use ml_data::spelling::quoted;
use ml_data::{Column, Levels, Table};
use ml_eval::{Changes, CrossValidation, Experiment, Folds, Predicted, Truth};

use crate::design::{columns, targets};
use crate::pipeline::Goal;
use crate::{Pipeline, TableModel};

/// Predicting cannot be cancelled, and is where nearest neighbours spend their time.
const ROWS_BETWEEN_CHECKS: usize = 8_192;

pub(super) struct TableExperiment<'a> {
    pipeline: Pipeline,
    table: &'a Table,
    truth: Truth,
}

impl<'a> TableExperiment<'a> {
    /// Also gives `how` with the values of any column that its folds name.
    pub(super) fn new(
        pipeline: &Pipeline,
        table: &'a Table,
        how: &CrossValidation,
    ) -> Result<(Self, CrossValidation)> {
        let truth = pipeline.truth(table)?;
        let folds = match &how.folds {
            Folds::GroupedBy(name) => {
                Folds::Grouped(key(pipeline, table, name)?.to_categories().codes().to_vec())
            }
            Folds::TimedBy(name) => match key(pipeline, table, name)?.as_dates() {
                Some(seconds) => Folds::Timed(seconds),
                None => Folds::Timed(table.numbers(name)?.into_owned()),
            },
            folds => folds.clone(),
        };
        let pipeline = pipeline.under(how);
        // What is wrong with the whole table is no fold's fault.
        columns::choose(&pipeline, table)?;
        Ok((Self { pipeline, table, truth }, how.clone().folds(folds)))
    }

    fn predict(&self, model: &TableModel, rows: &[usize], context: &Context) -> Result<Predicted> {
        let x = model.prepare(&self.table.select_rows(rows)?)?;
        let part = |start: usize| {
            context.check()?;
            let end = rows.len().min(start + ROWS_BETWEEN_CHECKS);
            model.predict_prepared(x.view().rows(start..end))?.into_predicted()
        };
        let mut rest = (0..rows.len()).step_by(ROWS_BETWEEN_CHECKS).skip(1);
        rest.try_fold(part(0)?, |so_far, start| Ok(so_far.stack(part(start)?)))
    }
}

impl Experiment for TableExperiment<'_> {
    fn truth(&self) -> &Truth {
        &self.truth
    }

    fn check(&self, changes: &Changes) -> Result<()> {
        self.pipeline.changed(changes)?.check_settings()
    }

    fn trial(&self, changes: &Changes, rows: &Partition, context: &Context) -> Result<Predicted> {
        let pipeline = self.pipeline.changed(changes)?;
        let model = pipeline.fit_with(&self.table.select_rows(&rows.train)?, context)?;
        let mut predicted = self.predict(&model, &rows.test, context)?;
        if let Some(all) = self.truth.classes().filter(|all| all.names() != model.labels()) {
            predicted = widened(&predicted, model.labels(), all);
        }
        predicted.converged = model.converged();
        Ok(predicted)
    }
}

impl Pipeline {
    /// The target and the weights of a table to learn from.
    pub fn truth(&self, table: &Table) -> Result<Truth> {
        ensure!(table.n_rows() > 0, Shape, "expected at least 1 row, got 0");
        let truth: Truth = match &self.goal {
            Goal::Classify { target, .. } => targets::classes(table, target)?.into(),
            Goal::Regress { target, .. } => targets::values(table, target)?.into(),
            _ => bail!(Unsupported, "{} predicts no target to be judged on", self.name()),
        };
        let weights = self.weight.as_ref().map(|name| targets::weights(table, name)).transpose()?;
        truth.for_rows(table.n_rows(), weights.as_deref()).map_err(|error| table.blame(error))
    }
}

/// The column that decides each row's fold.
fn key<'a>(pipeline: &Pipeline, table: &'a Table, name: &str) -> Result<&'a Column> {
    let column = table.column(name)?;
    let target = table.column(pipeline.target().unwrap_or_default())?;
    ensure!(
        column.name() != target.name(),
        Setting,
        "the target {} cannot decide the folds",
        quoted(name)
    );
    if let Some(row) = (0..table.n_rows()).find(|&row| column.is_missing(row)) {
        let place = table.place(row, column.name());
        bail!(Data, "{place}: the value is missing, so the row belongs to no fold");
    }
    Ok(column)
}

/// The predictions of a model that saw only some classes, with a column for each of `all`.
fn widened(predicted: &Predicted, seen: &[String], all: &Classes) -> Predicted {
    let (known, width) = (Levels::new(all.names().to_vec()), all.n_classes());
    let place = |label: &String| known.code(label).expect("a fold's classes are the table's");
    let places: Vec<u32> = seen.iter().map(place).collect();
    let mut outputs = vec![predicted.lowest(); predicted.n_rows() * width];
    for (row, out) in outputs.chunks_exact_mut(width).enumerate() {
        places.iter().zip(predicted.row(row)).for_each(|(&at, &score)| out[at as usize] = score);
    }
    let classes = predicted.classes.iter().map(|&class| places[class as usize]).collect();
    Predicted::labels(classes, outputs, predicted.are_probabilities)
}
