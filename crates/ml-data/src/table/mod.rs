//! Named columns of equal length, which remember where in a file each row came from.

mod categories;
mod column;
mod split;

use std::borrow::Cow;

pub use categories::Categories;
pub use column::Column;
use foldhash::HashSet;
use ml_core::{Error, Result, ensure, error};
use rayon::prelude::*;
pub use split::Split;

use crate::spelling::{self, quoted};

/// Named columns of numbers or categories, with missing values.
#[derive(Clone, Debug)]
pub struct Table {
    columns: Vec<Column>,
    n_rows: usize,
    origin: Option<Origin>,
}

/// The file behind a table, for messages.
#[derive(Clone, Debug)]
pub(crate) struct Origin {
    pub(crate) name: String,
    pub(crate) lines: Vec<u32>,
    pub(crate) notes: Vec<String>,
}

impl Table {
    /// A table of columns with distinct names and equal lengths.
    pub fn new(columns: impl Into<Vec<Column>>) -> Result<Self> {
        let columns = columns.into();
        let n_rows = columns.first().map_or(0, Column::n_rows);
        let mut names = HashSet::default();
        for column in &columns {
            let (name, len) = (quoted(column.name()), column.n_rows());
            ensure!(len == n_rows, Shape, "expected {n_rows} rows in column {name}, got {len}");
            ensure!(names.insert(column.name()), Data, "two columns are named {name}; rename one");
        }
        Ok(Self { columns, n_rows, origin: None })
    }

    #[cfg(feature = "csv")]
    pub(crate) fn from_file(columns: Vec<Column>, origin: Origin) -> Result<Self> {
        Ok(Self { n_rows: origin.lines.len(), origin: Some(origin), ..Self::new(columns)? })
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.n_rows
    }

    /// All the columns.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The column of this name or, failing that, the only one that differs from it in letter case.
    pub fn column(&self, name: &str) -> Result<&Column> {
        let place = spelling::find_column(self.columns.iter().map(Column::name), name);
        Ok(&self.columns[place.map_err(|error| self.blame(error))?])
    }

    /// A column as numbers, NaN where missing. Text that is not a number is an error.
    pub fn numbers(&self, name: &str) -> Result<Cow<'_, [f64]>> {
        self.numbers_in(self.column(name)?)
    }

    pub(crate) fn numbers_in<'a>(&self, column: &'a Column) -> Result<Cow<'a, [f64]>> {
        column.to_numbers().map_err(|(row, text)| {
            error!(Data, "expected a number, got {}", quoted(text))
                .at(self.place(row, column.name()))
        })
    }

    /// What the reader skipped or found doubtful, in sentences to pass on to the user.
    pub fn notes(&self) -> &[String] {
        self.origin.as_ref().map_or(&[], |origin| &origin.notes)
    }

    /// Names a cell for a message: by file and line if the table was read, otherwise by row.
    pub fn place(&self, row: usize, column: &str) -> String {
        let column = quoted(column);
        match &self.origin {
            Some(Origin { name, lines, .. }) => {
                format!("{name}: line {}, column {column}", lines[row])
            }
            None => format!("row {row}, column {column}"),
        }
    }

    /// Puts the name of the table's file, if it has one, ahead of an error.
    pub fn blame(&self, error: Error) -> Error {
        match &self.origin {
            Some(origin) => error.at(&origin.name),
            None => error,
        }
    }

    /// A copy of `rows`, which may repeat.
    pub fn select_rows(&self, rows: &[usize]) -> Result<Self> {
        let (n_rows, last) = (self.n_rows, rows.iter().max());
        if let Some(last) = last {
            ensure!(*last < n_rows, Shape, "expected a row below {n_rows}, got {last}");
        }
        let columns = self.columns.par_iter().map(|column| column.select(rows)).collect();
        let origin = self.origin.as_ref().map(|origin| Origin {
            name: origin.name.clone(),
            lines: rows.iter().map(|&row| origin.lines[row]).collect(),
            notes: origin.notes.clone(),
        });
        Ok(Self { columns, n_rows: rows.len(), origin })
    }

    /// The rows that have a value in the column `name`.
    pub fn without_missing(&self, name: &str) -> Result<Self> {
        let column = self.column(name)?;
        self.select_rows(
            &(0..self.n_rows).filter(|&row| !column.is_missing(row)).collect::<Vec<_>>(),
        )
    }

    /// The columns `names`, with these rows and then those of `below`.
    pub fn stack(&self, below: &Self, names: &[impl AsRef<str>]) -> Result<Self> {
        let stack = |name: &str| Ok(self.column(name)?.stack(below.column(name)?));
        Self::new(names.iter().map(|name| stack(name.as_ref())).collect::<Result<Vec<_>>>()?)
    }
}
