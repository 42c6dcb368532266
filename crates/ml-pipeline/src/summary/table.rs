//! The types, gaps and ranges of a table's columns.

use std::cmp::Reverse;
use std::fmt::{self, Display, Formatter};

use ml_core::Moments;
use ml_core::math::{power_of_two_below, rounded};
use ml_data::{Column, Table};
use rayon::prelude::*;
use serde::Serialize;

use super::{ColumnType, short, write_columns};
use crate::text::settings::is_free_text;

const MAX_COMMONEST: usize = 3;

/// What each column of a table holds. It prints with a line for each.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TableSummary {
    /// The number of rows.
    pub rows: usize,
    /// The columns, in the table's order.
    pub columns: Vec<ColumnSummary>,
}

/// What one column holds.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ColumnSummary {
    /// The column's name.
    pub name: String,
    /// Its type.
    #[serde(rename = "type")]
    pub kind: ColumnType,
    /// The rows without a value.
    pub missing: usize,
    /// The number of different values.
    pub distinct: usize,
    /// The range and the middle of numbers.
    #[serde(flatten)]
    pub spread: Option<Spread>,
    /// The first and the last of dates.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub span: Option<(String, String)>,
    /// The three commonest values of categories or text, each with its rows.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub commonest: Vec<(String, usize)>,
}

/// The range and the middle of some numbers.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Spread {
    /// The least.
    pub min: f64,
    /// The median.
    pub median: f64,
    /// The greatest.
    pub max: f64,
    /// The mean.
    pub mean: f64,
    /// The sample standard deviation; `None` of a single number.
    pub std: Option<f64>,
}

impl TableSummary {
    /// Summarises every column.
    pub fn of(table: &Table) -> Self {
        Self { rows: table.n_rows(), columns: table.columns().par_iter().map(summarise).collect() }
    }
}

fn summarise(column: &Column) -> ColumnSummary {
    let missing = (0..column.n_rows()).filter(|&row| column.is_missing(row)).count();
    let (name, kind, commonest) = (column.name().to_owned(), ColumnType::Empty, Vec::new());
    let empty =
        ColumnSummary { name, kind, missing, distinct: 0, spread: None, span: None, commonest };
    if missing == column.n_rows() {
        return empty;
    }
    if let Some(values) = column.as_numbers() {
        let mut sorted: Vec<f64> = values.iter().copied().filter(|value| !value.is_nan()).collect();
        sorted.sort_unstable_by(f64::total_cmp);
        let distinct = sorted.chunk_by(|a, b| a == b).count();
        return ColumnSummary {
            kind: ColumnType::Number,
            distinct,
            spread: Some(Spread::of(sorted)),
            ..empty
        };
    }
    let categories = column.to_categories();
    let mut counted: Vec<(&String, usize)> =
        categories.levels().iter().zip(categories.counts()).collect();
    counted.retain(|level| level.1 > 0);
    let distinct = counted.len();
    if column.is_dates() {
        let span = Some((counted[0].0.clone(), counted[distinct - 1].0.clone()));
        return ColumnSummary { kind: ColumnType::Date, distinct, span, ..empty };
    }
    counted.sort_by_key(|level| Reverse(level.1));
    let commonest =
        counted.iter().take(MAX_COMMONEST).map(|&(text, n)| (text.clone(), n)).collect();
    let kind = if is_free_text(column) { ColumnType::Text } else { ColumnType::Category };
    ColumnSummary { kind, distinct, commonest, ..empty }
}

impl Spread {
    fn of(mut sorted: Vec<f64>) -> Self {
        let n = sorted.len();
        let (min, median, max) =
            (sorted[0], sorted[(n - 1) / 2].midpoint(sorted[n / 2]), sorted[n - 1]);
        // In these units squares neither overflow nor vanish.
        let unit = power_of_two_below(min.abs().max(max.abs()));
        sorted.iter_mut().for_each(|value| *value /= unit);
        let moments = Moments::of(&sorted, None);
        let std = (n > 1).then(|| unit * (moments.squares / (n - 1) as f64).sqrt());
        Self { min, median, max, mean: unit * moments.mean, std }
    }
}

/// Four digits, without zeros that say nothing.
fn number(value: f64) -> String {
    let text = rounded(value, 4);
    let (digits, exponent) = text.split_at(text.find('e').unwrap_or(text.len()));
    let digits = if digits.contains('.') { digits.trim_end_matches('0') } else { digits };
    format!("{}{exponent}", digits.trim_end_matches('.'))
}

impl ColumnSummary {
    /// The values in a few words: a range, or the commonest.
    fn values(&self) -> String {
        match (self.spread, &self.span, self.commonest.first()) {
            (Some(Spread { min, .. }), ..) if self.distinct == 1 => {
                format!("always {}", number(min))
            }
            (Some(Spread { min, median, max, mean, .. }), ..) => {
                let [min, median, max, mean] = [min, median, max, mean].map(number);
                format!("{min} to {max}, median {median}, mean {mean}")
            }
            (_, Some((first, last)), _) => format!("{first} to {last}"),
            (.., Some((text, 1))) if self.distinct > MAX_COMMONEST => {
                format!("all differ, as {}", short(text, 40))
            }
            _ => {
                let counted = |(text, n): &(String, usize)| format!("{} ({n})", short(text, 20));
                let more = (self.distinct > MAX_COMMONEST).then(|| "…".to_owned());
                self.commonest.iter().map(counted).chain(more).collect::<Vec<_>>().join(", ")
            }
        }
    }
}

impl Display for TableSummary {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut rows =
            vec![["column", "type", "missing", "distinct", "values"].map(String::from).to_vec()];
        for column in &self.columns {
            let ColumnSummary { name, kind, missing, distinct, .. } = column;
            let counts = [missing, distinct].map(usize::to_string);
            rows.push(
                [&[short(name, 40), kind.to_string()], &counts[..], &[column.values()]].concat(),
            );
        }
        write_columns(f, "llrrl", &rows)
    }
}
