//! What a fitted model does with each of a table's own columns, however they are encoded.

use ml_core::{Result, ensure};
use ml_data::spelling::quoted;
use ml_data::{Categories, Column, Table};
use ml_eval::{Importances, PartialDependence, Permutation, Predicted};
use serde::Serialize;

use crate::TableModel;

/// A model's mean outputs if every row had one value in a column, for several such values.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ColumnDependence {
    /// The column's name.
    pub column: String,
    /// Each value as text, in rising order.
    pub labels: Vec<String>,
    /// The same as numbers, if the column holds numbers.
    pub values: Option<Vec<f64>>,
    /// The name of each output: the classes, or a regressor's target.
    pub outputs: Vec<String>,
    /// For each output, its mean at each value: a probability, a score or the predicted number.
    pub means: Vec<Vec<f64>>,
}

impl TableModel {
    /// How much worse the model does on `table` when each of its columns is shuffled.
    /// Use rows that it did not learn from.
    pub fn permutation_importance(&self, table: &Table, how: &Permutation) -> Result<Importances> {
        let (truth, inputs) = (self.truth(table)?, self.inputs(table)?);
        let names = inputs.iter().map(|input| input.columns()[0].name().to_owned()).collect();
        how.run_probe(&|rows, at, donors| self.probe(&inputs, rows, at, donors), &truth, names)
    }

    /// How the model's predictions for `table` follow one of its columns.
    pub fn partial_dependence(
        &self,
        table: &Table,
        column: &str,
        how: &PartialDependence,
    ) -> Result<ColumnDependence> {
        let (inputs, column) = (self.inputs(table)?, table.column(column)?);
        let name = column.name().to_owned();
        let place = inputs.iter().position(|input| input.columns()[0].name() == name);
        ensure!(place.is_some(), Setting, "the model does not use column {}", quoted(&name));
        let is_text = self.schema().text_fields().iter().any(|field| field.name == name);
        ensure!(
            !is_text,
            Setting,
            "column {} is free text, which has no values to vary",
            quoted(&name)
        );
        let categories = column.as_numbers().is_none().then(|| column.to_categories());
        let code = |&code: &u32| if code == Categories::MISSING { f64::NAN } else { code.into() };
        let values = match &categories {
            Some(categories) => categories.codes().iter().map(code).collect(),
            None => table.numbers(&name)?,
        };
        let found = how.run_probe(
            &|rows, at, donors| self.probe(&inputs, rows, at, donors),
            place.unwrap_or_default(),
            &values,
            categories.is_some() && !column.is_dates(),
            self.weights(table)?.as_deref(),
        );
        let found = found.map_err(|error| error.at(format_args!("column {}", quoted(&name))))?;
        let label = |&value: &f64| match &categories {
            Some(categories) => categories.levels()[value as usize].clone(),
            None => value.to_string(),
        };
        let outputs = match self.labels() {
            [] => Vec::from_iter(self.target().map(String::from)),
            labels => labels.to_vec(),
        };
        let labels = found.values.iter().map(label).collect();
        let values = categories.is_none().then_some(found.values);
        Ok(ColumnDependence { column: name, labels, values, outputs, means: found.means })
    }

    /// Each column that the model reads, as a table of its own.
    fn inputs(&self, table: &Table) -> Result<Vec<Table>> {
        // The parts forget their file, so a bad cell is found while its line is known.
        self.prepare(table)?;
        let alone = |name: &str| Table::new([table.column(name)?.clone()]);
        self.schema().column_names().into_iter().map(alone).collect()
    }

    fn probe(
        &self,
        inputs: &[Table],
        rows: &[usize],
        at: usize,
        donors: &[usize],
    ) -> Result<Predicted> {
        let select = |(place, input): (usize, &Table)| {
            Ok(input.select_rows(if place == at { donors } else { rows })?.columns()[0].clone())
        };
        let columns: Vec<Column> = inputs.iter().enumerate().map(select).collect::<Result<_>>()?;
        self.predict(&Table::new(columns)?)?.into_predicted()
    }
}
