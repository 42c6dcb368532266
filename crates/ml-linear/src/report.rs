//! Names, numbers and tables for the summaries that people read.

use std::collections::BTreeMap;
use std::fmt;

use ml_core::distributions::format_p_value;
use ml_core::{Result, ensure, math};

/// What a summary calls the columns and the levels of categorical ones. By default, `x0`, `x1` and
/// so on, and the category numbers.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Names {
    columns: Vec<String>,
    levels: BTreeMap<usize, Vec<String>>,
}

impl Names {
    /// A name for each column.
    pub fn new(columns: impl IntoIterator<Item: ToString>) -> Self {
        Self {
            columns: columns.into_iter().map(|name| name.to_string()).collect(),
            ..Self::default()
        }
    }

    /// Names the levels of a categorical column, in the order of their numbers.
    #[must_use]
    pub fn with_levels(mut self, column: usize, levels: impl IntoIterator<Item: ToString>) -> Self {
        self.levels.insert(column, levels.into_iter().map(|name| name.to_string()).collect());
        self
    }

    pub(crate) fn check(&self, n_features: usize) -> Result<()> {
        let n_names = self.columns.len();
        let fits = n_names == 0 || n_names == n_features;
        ensure!(fits, Shape, "expected {n_features} names, one a column, got {n_names}");
        Ok(())
    }

    pub(crate) fn column(&self, column: usize) -> String {
        self.columns.get(column).cloned().unwrap_or_else(|| format!("x{column}"))
    }

    pub(crate) fn level(&self, column: usize, level: u32) -> String {
        let name = self.levels.get(&column).and_then(|names| names.get(level as usize));
        format!("{}={}", self.column(column), name.cloned().unwrap_or_else(|| level.to_string()))
    }
}

/// `None` for what has come out as NaN or infinite.
pub(crate) fn defined(value: f64) -> Option<f64> {
    value.is_finite().then_some(value)
}

/// A number to `digits` significant digits, or a dash if it is undefined.
pub(crate) fn number(value: impl Into<Option<f64>>, digits: usize) -> String {
    value.into().map_or("-".into(), |value| math::rounded(value, digits))
}

pub(crate) fn p_value(p: Option<f64>) -> String {
    p.map_or("-".into(), format_p_value)
}

pub(crate) fn stars(p: Option<f64>) -> String {
    "*".repeat([0.05, 0.01, 0.001].iter().filter(|&&level| p.is_some_and(|p| p < level)).count())
}

/// The headings of the two ends of an interval, such as `2.5%` and `97.5%`.
pub(crate) fn interval_headings(confidence: f64) -> [String; 2] {
    [-1.0, 1.0].map(|side| format!("{}%", (5e7 * (1.0 + side * confidence)).round() / 1e6))
}

/// Writes aligned rows. `align` has a `<` or a `>` for each column.
pub(crate) fn table(f: &mut fmt::Formatter<'_>, align: &str, rows: &[Vec<String>]) -> fmt::Result {
    let width = |col: usize| rows.iter().map(|row| row[col].chars().count()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..align.len()).map(width).collect();
    for row in rows {
        let cell = |((cell, &width), side): ((&String, &usize), char)| {
            let gap = " ".repeat(width - cell.chars().count());
            if side == '<' { format!("{cell}{gap}") } else { format!("{gap}{cell}") }
        };
        let cells: Vec<String> = row.iter().zip(&widths).zip(align.chars()).map(cell).collect();
        writeln!(f, "{}", cells.join("  ").trim_end())?;
    }
    Ok(())
}

/// A row of a [`table`].
macro_rules! row {
    ($($cell:expr),* $(,)?) => { vec![$($cell.to_string()),*] };
}
pub(crate) use row;
