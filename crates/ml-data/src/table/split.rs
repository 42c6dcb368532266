//! Setting rows aside for testing.

use ml_core::Result;
use ml_core::split::{self, Partition};
use rayon::prelude::*;

use super::Table;

/// How [`Table::split`] divides rows: `Split::test(0.2).stratify("plan").seed(7)`.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Split {
    test_share: f64,
    stratify: Option<String>,
    seed: u64,
}

impl Split {
    /// Sets aside this share of the rows, rounded up, at random.
    pub fn test(share: f64) -> Self {
        Self { test_share: share, stratify: None, seed: 0 }
    }

    /// Splits each value of a column in the same proportion. Each keeps a training row.
    pub fn stratify(self, column: impl Into<String>) -> Self {
        Self { stratify: Some(column.into()), ..self }
    }

    /// Chooses another split; the default is 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }
}

impl Table {
    /// The training rows and the test rows, each in their present order.
    pub fn split(&self, how: Split) -> Result<(Self, Self)> {
        let rows = self.partition(how)?;
        Ok((self.select_rows(&rows.train)?, self.select_rows(&rows.test)?))
    }

    /// As [`split`](Self::split), without a copy of the training rows.
    pub fn into_split(mut self, how: Split) -> Result<(Self, Self)> {
        let Partition { train, test } = self.partition(how)?;
        let test = self.select_rows(&test)?;
        self.columns.par_iter_mut().for_each(|column| column.keep(&train));
        self.origin.iter_mut().for_each(|origin| keep(&mut origin.lines, &train));
        Ok((Self { n_rows: train.len(), ..self }, test))
    }

    fn partition(&self, how: Split) -> Result<Partition> {
        let Split { test_share, stratify, seed } = how;
        let rows = match stratify {
            Some(name) => {
                split::stratified(self.column(&name)?.to_categories().codes(), test_share, seed)
            }
            None => split::random(self.n_rows(), test_share, seed),
        };
        rows.map_err(|error| self.blame(error))
    }
}

/// Keeps only the items at `rows`, which rise.
pub(super) fn keep<T: Copy>(items: &mut Vec<T>, rows: &[usize]) {
    rows.iter().enumerate().for_each(|(place, &row)| items[place] = items[row]);
    items.truncate(rows.len());
}
