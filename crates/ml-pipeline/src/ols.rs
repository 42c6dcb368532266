//! A least-squares analysis of a table: the fit, with its statistics under the table's own names.

use std::borrow::Cow;

use ml_core::{Context, FeatureMatrix, Result, bail, ensure};
use ml_data::{Column, Table};
use ml_linear::{Diagnostics, Influence, Interval, Names, OlsRegressorModel, Summary};

use crate::design::columns;
use crate::models::linear::names;
use crate::{AnyRegressorModel, Design, Learned, LeftOut, Pipeline, TableModel};

/// The rows of a table that have a value in every column that a pipeline uses. For inference,
/// filling in missing values would make the standard errors too small.
#[derive(Debug)]
pub struct CompleteRows<'a> {
    pipeline: Pipeline,
    table: Cow<'a, Table>,
    rows: Vec<usize>,
    incomplete: Vec<(String, usize)>,
    left_out: Vec<LeftOut>,
}

impl<'a> CompleteRows<'a> {
    /// Chooses the columns, and then the rows.
    pub fn new(pipeline: &Pipeline, table: &'a Table) -> Result<Self> {
        let columns::Chosen { features, left_out, .. } = columns::choose(pipeline, table)?;
        let mut used = features.clone();
        for name in pipeline.target().into_iter().chain(pipeline.weight.as_deref()) {
            used.push(table.column(name)?);
        }
        let mut is_complete = vec![true; table.n_rows()];
        let gaps = |column: &Column| {
            let missing = (0..table.n_rows()).filter(|&row| column.is_missing(row));
            let count = missing.map(|row| is_complete[row] = false).count();
            (count > 0).then(|| (column.name().to_owned(), count))
        };
        let incomplete: Vec<_> = used.into_iter().filter_map(gaps).collect();
        let rows: Vec<usize> = (0..table.n_rows()).filter(|&row| is_complete[row]).collect();
        if let (true, Some((name, count))) =
            (rows.is_empty(), incomplete.iter().max_by_key(|gap| gap.1))
        {
            bail!(Data, "every row has a missing value; column {name:?} has {count}, so drop it");
        }
        let complete = (!incomplete.is_empty()).then(|| table.select_rows(&rows)).transpose()?;
        // The columns stay as they were chosen on all the rows.
        let pipeline = (pipeline.clone())
            .keep(features.iter().map(|column| column.name()))
            .drop(left_out.iter().map(LeftOut::name));
        let table = complete.map_or(Cow::Borrowed(table), Cow::Owned);
        Ok(Self { pipeline, table, rows, incomplete, left_out })
    }

    /// The rows of the table that are complete.
    pub fn rows(&self) -> &[usize] {
        &self.rows
    }

    pub(crate) fn table(&self) -> &Table {
        &self.table
    }

    /// Each column that has missing values, with their number.
    pub fn incomplete(&self) -> &[(String, usize)] {
        &self.incomplete
    }

    /// The columns that were left out without being asked.
    pub fn left_out(&self) -> &[LeftOut] {
        &self.left_out
    }

    /// Prepares the complete rows for the pipeline's model.
    pub fn prepare(&self) -> Result<Design<'_>> {
        self.pipeline.prepare(&self.table)
    }
}

/// A pipeline's least-squares model together with the rows that it was fitted on.
///
/// ```
/// use ml_pipeline::prelude::*;
/// use ml_pipeline::{CompleteRows, Context, OlsAnalysis};
///
/// let table = ml_pipeline::data::penguins();
/// let rows = CompleteRows::new(&Pipeline::regress("body_mass_g", OlsRegressor::new()), &table)?;
/// let analysis = OlsAnalysis::new(rows.prepare()?, &Context::new())?;
/// assert_eq!(analysis.summary(0.95, false)?.n_rows, 333);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug)]
pub struct OlsAnalysis {
    model: TableModel,
    x: FeatureMatrix,
    y: Vec<f64>,
}

impl OlsAnalysis {
    /// Fits a design whose model is an [`OlsRegressor`](ml_linear::OlsRegressor).
    pub fn new(design: Design<'_>, context: &Context) -> Result<Self> {
        let (model, y) = (design.fit(context)?, design.values().unwrap_or_default().to_vec());
        let analysis = Self { model, x: design.into_x(), y };
        analysis.ols()?;
        Ok(analysis)
    }

    fn ols(&self) -> Result<(&OlsRegressorModel, Names)> {
        if let Learned::Regressor { model, .. } = self.model.learned()
            && let AnyRegressorModel::Ols(ols) = model.inner()
        {
            return Ok((ols, names(&self.model.features())));
        }
        bail!(Setting, "expected a pipeline of the model ols, got {}", self.model.name())
    }

    /// The model, to save or to predict with.
    pub fn model(&self) -> &TableModel {
        &self.model
    }

    /// The summary at a `confidence` such as 0.95, with HC3 standard errors if `robust`.
    pub fn summary(&self, confidence: f64, robust: bool) -> Result<Summary> {
        let (ols, names) = self.ols()?;
        match robust {
            true => ols.robust_summary(&self.x, &self.y, &names, confidence),
            false => ols.summary(&names, confidence),
        }
    }

    /// The tests of the assumptions, at a level `alpha` such as 0.05.
    pub fn diagnostics(&self, alpha: f64) -> Result<Diagnostics> {
        let (ols, names) = self.ols()?;
        ols.diagnostics(&self.x, &self.y, &names, alpha)
    }

    /// The leverage and Cook's distance of each row that was fitted.
    pub fn influence(&self) -> Result<Vec<Influence>> {
        self.ols()?.0.influence(&self.x, &self.y)
    }

    /// Predicts new rows, with intervals. They must be complete and of known categories, since the
    /// intervals cannot allow for a guess. Their weights are used if the table has them.
    pub fn intervals(&self, table: &Table, confidence: f64) -> Result<Vec<Interval>> {
        let raw = self.model.schema().encode(table, self.model.precision)?;
        for (col, field) in self.model.schema().matrix_fields().iter().enumerate() {
            let gap = (0..table.n_rows()).find(|&row| raw.view().get(row, col).is_nan());
            let place = gap.map(|row| table.place(row, field.column())).unwrap_or_default();
            ensure!(
                gap.is_none(),
                Data,
                "{place}: no interval for a missing value or unseen category"
            );
        }
        let x = self.model.prepare(table)?.with_optional_weights(self.model.weights(table)?);
        self.ols()?.0.intervals(&x, confidence)
    }
}
