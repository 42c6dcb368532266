//! A table or a saved model at a glance.

mod model;
mod table;

use std::fmt::{self, Formatter};

pub use model::{InputSummary, ModelSummary, as_typed};
use serde::Serialize;
pub use table::{ColumnSummary, Spread, TableSummary};

/// What a column holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ColumnType {
    /// Numbers.
    Number,
    /// Dates, with or without a time of day.
    Date,
    /// Names or codes.
    Category,
    /// Running text.
    Text,
    /// Nothing.
    Empty,
}

impl fmt::Display for ColumnType {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// Text on one line, cut to a length that leaves room for the rest of it.
fn short(text: &str, most: usize) -> String {
    let text = text.replace(char::is_control, " ");
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}

/// Writes aligned columns. `align` has an `l` or an `r` for each.
fn write_columns(f: &mut Formatter<'_>, align: &str, rows: &[Vec<String>]) -> fmt::Result {
    let width = |col: usize| rows.iter().map(|row| row[col].chars().count()).max().unwrap_or(0);
    let layout: Vec<(char, usize)> = align.chars().zip((0..).map(width)).collect();
    let line = |row: &Vec<String>| {
        let padded = row.iter().zip(&layout).map(|(cell, &(side, width))| match side {
            'r' => format!("{cell:>width$}  "),
            _ => format!("{cell:width$}  "),
        });
        padded.collect::<String>().trim_end().to_owned()
    };
    f.write_str(&rows.iter().map(line).collect::<Vec<_>>().join("\n"))
}
