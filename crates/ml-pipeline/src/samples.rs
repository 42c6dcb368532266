//! The columns of a table in the forms that [hypothesis tests](ml_eval::hypothesis) take.

use ml_core::{Result, ensure, error};
use ml_data::spelling::quoted;
use ml_data::{Categories, Levels, Table};
use serde::Serialize;

/// The most cells in a table of counts.
const MAX_CELLS: usize = 10_000_000;

/// The numbers of one column or group, without those that are missing.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Sample {
    /// The name of the column or the group.
    pub name: String,
    /// The numbers.
    pub values: Vec<f64>,
}

impl AsRef<[f64]> for Sample {
    fn as_ref(&self) -> &[f64] {
        &self.values
    }
}

impl Sample {
    /// A sample for each column. If they are `paired`, a row that lacks any is left out of all.
    pub fn columns(table: &Table, names: &[&str], paired: bool) -> Result<Vec<Self>> {
        let columns = names.iter().map(|name| table.numbers(name)).collect::<Result<Vec<_>>>()?;
        let counts = |row: usize| !paired || columns.iter().all(|column| !column[row].is_nan());
        let sample = |(name, column): (&&str, &std::borrow::Cow<'_, [f64]>)| {
            let rows = (0..table.n_rows()).filter(|&row| counts(row) && !column[row].is_nan());
            Self { name: (*name).into(), values: rows.map(|row| column[row]).collect() }
        };
        Ok(names.iter().zip(&columns).map(sample).collect())
    }

    /// A sample of `column` for each category of `by`: those `chosen` or else all, in sorted order.
    pub fn groups(table: &Table, column: &str, by: &str, chosen: &[String]) -> Result<Vec<Self>> {
        let (values, groups) = (table.numbers(column)?, table.column(by)?.to_categories());
        let empty = |name: &String| Self { name: name.clone(), values: Vec::new() };
        let mut samples: Vec<Self> = groups.levels().iter().map(empty).collect();
        for (&value, &code) in values.iter().zip(groups.codes()) {
            if code != Categories::MISSING && !value.is_nan() {
                samples[code as usize].values.push(value);
            }
        }
        if chosen.is_empty() {
            samples.retain(|sample| !sample.values.is_empty());
            return Ok(samples);
        }
        let levels = Levels::new(groups.levels().to_vec());
        let find = |name: &String| {
            let absent = || error!(Data, "column {} has no group {}", quoted(by), quoted(name));
            Ok(samples[levels.code(name).ok_or_else(|| table.blame(absent()))? as usize].clone())
        };
        chosen.iter().map(find).collect()
    }
}

/// How many rows have each pair of categories of two columns. Missing values do not count.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct CrossTable {
    /// The categories of the first column.
    pub rows: Vec<String>,
    /// Those of the second; without one, `count` alone.
    pub columns: Vec<String>,
    /// A row of counts for each of `rows`.
    pub counts: Vec<Vec<f64>>,
}

impl CrossTable {
    /// Counts the categories of `down`, against those of `across` if it is given.
    pub fn new(table: &Table, down: &str, across: Option<&str>) -> Result<Self> {
        let down = table.column(down)?.to_categories();
        let across = across.map(|name| table.column(name)).transpose()?.map(|c| c.to_categories());
        let rows = down.levels().to_vec();
        let columns =
            across.as_ref().map_or(vec!["count".into()], |across| across.levels().to_vec());
        let (tall, wide) = (rows.len(), columns.len());
        ensure!(
            tall * wide <= MAX_CELLS,
            Limit,
            "{tall} by {wide} categories are too many to count"
        );
        let mut counts = vec![vec![0.0; wide]; tall];
        for (row, &code) in down.codes().iter().enumerate() {
            let other = across.as_ref().map_or(0, |across| across.codes()[row]);
            if code != Categories::MISSING && other != Categories::MISSING {
                counts[code as usize][other as usize] += 1.0;
            }
        }
        Ok(Self { rows, columns, counts })
    }

    /// The rows as pairs of outcomes, if the columns share two categories. The later one is true.
    pub fn pairs(&self) -> Result<(Vec<bool>, Vec<bool>)> {
        let mut levels: Vec<&String> = self.rows.iter().chain(&self.columns).collect();
        levels.sort();
        levels.dedup();
        let count = levels.len();
        ensure!(count <= 2, Data, "expected 2 categories between the two columns, got {count}");
        let mut pairs = Vec::new();
        for (row, counts) in self.rows.iter().zip(&self.counts) {
            for (column, &count) in self.columns.iter().zip(counts) {
                pairs.extend(vec![(row != levels[0], column != levels[0]); count as usize]);
            }
        }
        Ok(pairs.into_iter().unzip())
    }
}
