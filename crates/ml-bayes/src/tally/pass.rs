//! The one pass over a batch of rows, block by block.

use std::ops::Range;

use ml_core::{
    Classes, Context, Features, MAX_CATEGORIES, Moments, Real, Result, bail, blocks, ensure,
    with_values,
};
use rayon::prelude::*;

use super::{ClassTally, Count, Role, Tally, category, columns, merge_lists, pack};
use crate::{Likelihood, NaiveBayesClassifier};

/// The most cells in a table of columns by classes: 8 GB of sums.
const MAX_CELLS: usize = 1 << 30;

impl Tally {
    pub(crate) fn of(
        settings: &NaiveBayesClassifier,
        mut roles: Vec<Role>,
        x: Features<'_>,
        y: &Classes,
        context: &Context,
    ) -> Result<Self> {
        let (n_rows, n_cols, n_classes) = (x.n_rows(), x.n_cols(), y.n_classes());
        ensure!(
            n_cols.saturating_mul(n_classes) <= MAX_CELLS,
            Limit,
            "{n_cols} columns by {n_classes} classes are past the limit of {MAX_CELLS} sums"
        );
        let numbers = columns(&roles, &[Role::Number, Role::Flag]);
        if settings.likelihood == Likelihood::Mixed {
            mark_flags(&mut roles, &numbers, x);
        }
        let pass = Pass {
            roles: &roles,
            has_counts: roles.contains(&Role::Count),
            threshold: settings.threshold(),
            numbers,
            categories: columns(&roles, &[Role::Category]),
            x,
            y,
        };
        // A block holds many more values than its sums, so that merging them costs little.
        let per_sum = if x.is_sparse() { 32 } else { 128 };
        let block_rows = (per_sum * n_cols * n_classes).max(1 << 16) / (x.n_stored() / n_rows + 1);
        let stage = context.stage("rows", n_rows);
        let partial = |rows: Range<usize>| {
            stage.advance(rows.len())?;
            pass.block(rows)
        };
        let merge = |left: Result<Vec<ClassTally>>, right: Result<_>| {
            let mut left = left?;
            merge_lists(&mut left, right?, ClassTally::merge);
            Ok(left)
        };
        let classes = blocks::reduce(n_rows, block_rows, partial, merge)?;
        Ok(Self { roles, classes })
    }
}

fn mark_flags(roles: &mut [Role], numbers: &[usize], x: Features<'_>) {
    numbers.iter().for_each(|&col| roles[col] = Role::Flag);
    let mut undecided = numbers.len();
    for row in (0..x.n_rows()).filter(|&row| x.weight(row) > 0.0) {
        if undecided == 0 {
            break;
        }
        x.for_each_in_row(row, |col, value| {
            if roles[col] == Role::Flag && value * (value - 1.0) != 0.0 && !value.is_nan() {
                roles[col] = Role::Number;
                undecided -= 1;
            }
        });
    }
}

struct Pass<'a> {
    roles: &'a [Role],
    has_counts: bool,
    threshold: Option<f64>,
    numbers: Vec<usize>,
    categories: Vec<usize>,
    x: Features<'a>,
    y: &'a Classes,
}

impl Pass<'_> {
    fn block(&self, rows: Range<usize>) -> Result<Vec<ClassTally>> {
        let mut classes = vec![ClassTally::default(); self.y.n_classes()];
        for row in rows.clone() {
            classes[self.y.codes()[row] as usize].weight += self.x.weight(row);
        }
        if !self.numbers.is_empty() {
            self.add_moments(rows.clone(), &mut classes);
        }
        if self.has_counts {
            classes.iter_mut().for_each(|class| class.totals = vec![0.0; self.x.n_cols()]);
            self.add_counts(rows.clone(), &mut classes)?;
        }
        if !self.categories.is_empty() {
            classes.iter_mut().for_each(|c| c.categories = vec![Vec::new(); self.categories.len()]);
            self.add_categories(rows, &mut classes)?;
        }
        Ok(classes)
    }

    fn add_moments(&self, rows: Range<usize>, classes: &mut [ClassTally]) {
        let mut members = vec![Vec::new(); classes.len()];
        rows.for_each(|row| members[self.y.codes()[row] as usize].push(row));
        for (class, rows) in classes.iter_mut().zip(members).filter(|(_, rows)| !rows.is_empty()) {
            let all = Moments::of_columns(self.x.select_rows(&rows).view());
            class.moments = self.numbers.iter().map(|&col| pack(all[col])).collect();
        }
    }

    /// Sums every column, whatever its role, which keeps the loop plain.
    fn add_counts(&self, rows: Range<usize>, classes: &mut [ClassTally]) -> Result<()> {
        let count = Count(self.threshold);
        let unusual = with_values!(
            self.x,
            |dense| {
                let run = ((1 << 14) / self.x.n_cols()).max(16);
                rows.clone().step_by(run).fold(false, |unusual, start| {
                    let rows = start..rows.end.min(start + run);
                    let (x, codes) = (self.x.rows(rows.clone()), &self.y.codes()[rows.clone()]);
                    unusual | count.dense(dense.rows(rows), x, codes, classes)
                })
            },
            |csr| {
                // A few classes at a time keep their sums in the cache, and wide tables are one block.
                let group = ((1 << 17) / self.x.n_cols()).max(classes.len().div_ceil(64));
                let (x, codes) = (self.x.rows(rows.clone()), &self.y.codes()[rows.clone()]);
                let add = |(at, classes)| {
                    count.sparse(csr.rows(rows.clone()), x, codes, at * group, classes)
                };
                classes.par_chunks_mut(group).enumerate().map(add).reduce(|| false, |a, b| a | b)
            }
        );
        if unusual { self.settle_unusual(rows, classes) } else { Ok(()) }
    }

    /// Notes the missing flags, or refuses a negative count.
    fn settle_unusual(&self, rows: Range<usize>, classes: &mut [ClassTally]) -> Result<()> {
        for row in rows.filter(|&row| self.x.weight(row) > 0.0) {
            let missing = &mut classes[self.y.codes()[row] as usize].missing;
            let mut negative = None;
            self.x.for_each_in_row(row, |col, value| match self.threshold {
                Some(_) if value.is_nan() => *entry_mut(missing, col) += self.x.weight(row),
                None if value < 0.0 && self.roles[col] == Role::Count => {
                    negative.get_or_insert((col, value));
                }
                _ => {}
            });
            if let Some((col, value)) = negative {
                bail!(
                    Data,
                    "row {row}, column {col} is {value}, but a count cannot be negative; \
                     use the gaussian likelihood"
                );
            }
        }
        Ok(())
    }

    fn add_categories(&self, rows: Range<usize>, classes: &mut [ClassTally]) -> Result<()> {
        with_values!(self.x, |values| {
            for row in rows.filter(|&row| self.x.weight(row) > 0.0) {
                let (class, weight) =
                    (&mut classes[self.y.codes()[row] as usize], self.x.weight(row));
                for (weights, &col) in class.categories.iter_mut().zip(&self.categories) {
                    let value = values.get(row, col).to_f64();
                    match category(value) {
                        Some(category) => *entry_mut(weights, category) += weight,
                        None if value.is_nan() => {}
                        None => bail!(
                            Data,
                            "row {row}, column {col} is {value}, but a category is a whole number \
                             from 0 to {}",
                            MAX_CATEGORIES - 1
                        ),
                    }
                }
            }
        });
        Ok(())
    }
}

/// An entry to add to, in a list that leaves out its last zeros.
fn entry_mut(list: &mut Vec<f64>, at: usize) -> &mut f64 {
    if list.len() <= at {
        list.resize(at + 1, 0.0);
    }
    &mut list[at]
}
