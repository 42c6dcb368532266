//! What naive Bayes keeps of its rows: sums by class, which merge across blocks and batches.

use std::ops::Range;

use ml_core::{
    Classes, Context, Csr, Dense, Features, MAX_CATEGORIES, Moments, Real, Result, bail, blocks,
    ensure, file, simd, with_values,
};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{Likelihood, NaiveBayesClassifier};

/// The most cells in a table of columns by classes: 8 GB of sums.
const MAX_CELLS: usize = 1 << 30;

/// Which sums are kept of a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Role {
    /// Its moments.
    Number,
    /// Its moments, while it has held only 0 and 1.
    Flag,
    /// Its total.
    Count,
    /// The weight of each value.
    Category,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Tally {
    pub(crate) roles: Vec<Role>,
    pub(crate) classes: Vec<ClassTally>,
}

/// A list that nothing has been added to may be short or empty.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct ClassTally {
    pub(crate) weight: f64,
    /// For each column that is a number or a flag: the weight, mean and sum of squares.
    moments: Vec<[f64; 3]>,
    /// For each column: its total or, under the Bernoulli likelihood, the weight where present.
    pub(crate) totals: Vec<f64>,
    /// For each column, under the Bernoulli likelihood: the weight where missing.
    pub(crate) missing: Vec<f64>,
    /// For each categorical column: the weight of each category.
    categories: Vec<Vec<f64>>,
}

/// An entry of a list that leaves out its last zeros.
pub(crate) fn entry(list: &[f64], at: usize) -> f64 {
    list.get(at).copied().unwrap_or(0.0)
}

/// The same, to add to.
fn entry_mut(list: &mut Vec<f64>, at: usize) -> &mut f64 {
    if list.len() <= at {
        list.resize(at + 1, 0.0);
    }
    &mut list[at]
}

fn merge_lists<T>(left: &mut Vec<T>, mut right: Vec<T>, merge: impl Fn(&mut T, T)) {
    let rest = right.split_off(left.len().min(right.len()));
    left.iter_mut().zip(right).for_each(|(left, right)| merge(left, right));
    left.extend(rest);
}

impl ClassTally {
    /// Of the `at`th column that is a number or a flag.
    pub(crate) fn moments(&self, at: usize) -> Moments {
        self.moments.get(at).copied().map(unpack).unwrap_or_default()
    }

    /// Of the `at`th categorical column.
    pub(crate) fn categories(&self, at: usize) -> &[f64] {
        self.categories.get(at).map_or(&[], Vec::as_slice)
    }

    fn merge(&mut self, other: Self) {
        let add = |sum: &mut f64, value| *sum += value;
        self.weight += other.weight;
        merge_lists(&mut self.moments, other.moments, |a, b| {
            *a = pack(unpack(*a).merge(unpack(b)))
        });
        merge_lists(&mut self.totals, other.totals, add);
        merge_lists(&mut self.missing, other.missing, add);
        merge_lists(&mut self.categories, other.categories, |a, b| merge_lists(a, b, add));
    }
}

fn pack(Moments { weight, mean, squares }: Moments) -> [f64; 3] {
    [weight, mean, squares]
}

fn unpack([weight, mean, squares]: [f64; 3]) -> Moments {
    Moments { weight, mean, squares }
}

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
            threshold: (settings.likelihood == Likelihood::Bernoulli).then_some(settings.binarize),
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

    /// Adds the tally of earlier rows, whose classes now have the numbers in `places`.
    pub(crate) fn add_earlier(&mut self, earlier: &Self, places: impl Iterator<Item = usize>) {
        for (class, place) in earlier.classes.iter().zip(places) {
            self.classes[place].merge(class.clone());
        }
        for (role, &earlier) in self.roles.iter_mut().zip(&earlier.roles) {
            if earlier == Role::Number {
                *role = earlier;
            }
        }
    }

    /// Refuses what no rows can have given, overflow included.
    pub(crate) fn validate(&self) -> Result<()> {
        ensure!(!self.roles.is_empty(), ModelFile, "it has no columns");
        ensure!(self.classes.iter().any(|c| c.weight > 0.0), ModelFile, "it has no rows");
        self.classes.par_iter().try_for_each(|class| {
            if !class.totals.is_empty() {
                file::check_len("totals", class.totals.len(), self.roles.len())?;
            }
            let finite = |list: &[f64]| list.iter().fold(true, |all, sum| all & sum.is_finite());
            ensure!(
                finite(class.moments.as_flattened()) && finite(&class.totals),
                Numerical,
                "the sums of a column overflow; rescale it"
            );
            Ok(())
        })
    }
}

/// The columns that play any of the parts `wanted`.
pub(crate) fn columns(roles: &[Role], wanted: &[Role]) -> Vec<usize> {
    (0..roles.len()).filter(|&col| wanted.contains(&roles[col])).collect()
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

/// One pass over a batch of rows.
struct Pass<'a> {
    roles: &'a [Role],
    has_counts: bool,
    /// Above which a value is present, under the Bernoulli likelihood.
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

/// The category that a value names, if any.
#[inline]
pub(crate) fn category(value: f64) -> Option<usize> {
    let code = value as u32;
    (f64::from(code) == value && (code as usize) < MAX_CATEGORIES).then_some(code as usize)
}

/// Reads a value as a count or, given a threshold, as present or absent. Missing is zero.
#[derive(Clone, Copy)]
pub(crate) struct Count(pub(crate) Option<f64>);

impl Count {
    #[inline(always)]
    pub(crate) fn of(self, value: f64) -> f64 {
        match self.0 {
            Some(threshold) => f64::from(value > threshold),
            None if value > 0.0 => value,
            None => 0.0,
        }
    }

    #[inline(always)]
    fn is_unusual(self, value: f64) -> bool {
        if self.0.is_some() { value.is_nan() } else { value < 0.0 }
    }

    /// Writes the totals of `classes`, numbered from `first`, and returns whether any value was unusual.
    fn sparse<T: Real>(
        self,
        values: Csr<'_, T>,
        x: Features<'_>,
        codes: &[u32],
        first: usize,
        classes: &mut [ClassTally],
    ) -> bool {
        // Written before they are read, fresh pages fault once and not twice.
        classes.iter_mut().for_each(|class| class.totals.fill(0.0));
        let mut unusual = false;
        for (row, &code) in codes.iter().enumerate() {
            let Some(class) = classes.get_mut((code as usize).wrapping_sub(first)) else {
                continue;
            };
            let ((columns, values), weight, totals) =
                (values.row(row), x.weight(row), &mut class.totals[..]);
            for (&col, value) in columns.iter().zip(values) {
                totals[col] += weight * self.of(value.to_f64());
                unusual |= self.is_unusual(value.to_f64());
            }
        }
        unusual
    }

    /// Adds each row to the totals of its class, and returns whether any value was unusual.
    fn dense<T: Real>(
        self,
        values: Dense<'_, T>,
        x: Features<'_>,
        codes: &[u32],
        classes: &mut [ClassTally],
    ) -> bool {
        values.with_row_major(|values| {
            simd::dispatch!(simd::level(), _ => {
                for (at, (row, &code)) in values.chunks_exact(x.n_cols()).zip(codes).enumerate() {
                    let weight = x.weight(at);
                    for (total, value) in classes[code as usize].totals.iter_mut().zip(row) {
                        *total += weight * self.of(value.to_f64());
                    }
                }
                let mut unusual = false;
                for value in values {
                    unusual |= self.is_unusual(value.to_f64());
                }
                unusual
            })
        })
    }
}
