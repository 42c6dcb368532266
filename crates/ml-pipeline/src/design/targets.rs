//! Targets and weights, with errors that name the line.

use ml_core::{Classes, Result, bail, check_weights, ensure};
use ml_data::spelling::quoted;
use ml_data::{Column, Table};

/// More classes than this are names or measurements, and would take a model's memory with them.
const MAX_CLASSES: usize = 5_000;

/// The target column, if every row has a value in it.
pub(crate) fn complete<'a>(table: &'a Table, name: &str) -> Result<&'a Column> {
    let column = table.column(name)?;
    let mut missing = (0..table.n_rows()).filter(|&row| column.is_missing(row));
    if let Some(first) = missing.next() {
        let (place, count, n_rows) =
            (table.place(first, column.name()), 1 + missing.count(), table.n_rows());
        bail!(
            Data,
            "{place}: the target is missing, as in {count} of {n_rows} rows; fill them in or leave \
             them out (--skip-missing-target)"
        );
    }
    Ok(column)
}

pub(crate) fn values(table: &Table, name: &str) -> Result<Vec<f64>> {
    complete(table, name)?;
    Ok(table.numbers(name)?.into_owned())
}

/// The classes that have rows in `table`.
pub(crate) fn classes(table: &Table, name: &str) -> Result<Classes> {
    let categories = complete(table, name)?.to_categories();
    let (mut labels, mut class_of) = (Vec::new(), Vec::new());
    for (level, count) in categories.levels().iter().zip(categories.counts()) {
        class_of.push(labels.len() as u32);
        labels.extend((count > 0).then(|| level.clone()));
    }
    let (name, n_classes, n_rows) = (quoted(name), labels.len(), table.n_rows());
    let check = || {
        if let [only] = labels.as_slice() {
            bail!(
                Data,
                "column {name} is {} in every training row; classification needs two classes",
                quoted(only)
            );
        }
        ensure!(
            n_classes <= MAX_CLASSES && (n_classes <= 100 || 2 * n_classes <= n_rows),
            Limit,
            "column {name} has {n_classes} distinct values in {n_rows} rows, too many to be \
             classes; use regression or another target"
        );
        Ok(())
    };
    check().map_err(|error| table.blame(error))?;
    Classes::new(categories.codes().iter().map(|&code| class_of[code as usize]).collect(), labels)
}

pub(crate) fn weights(table: &Table, name: &str) -> Result<Vec<f64>> {
    let weights = table.numbers(name)?.into_owned();
    if let Some(row) = weights.iter().position(|weight| !(0.0..f64::INFINITY).contains(weight)) {
        let got = if weights[row].is_nan() { "none".into() } else { weights[row].to_string() };
        bail!(Data, "{}: expected a weight of 0 or more, got {got}", table.place(row, name));
    }
    check_weights(&weights, table.n_rows()).map_err(|error| table.blame(error))?;
    Ok(weights)
}
