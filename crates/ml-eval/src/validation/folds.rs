//! The ways to deal rows into folds.

use ml_core::rand::seq::SliceRandom;
use ml_core::split::{self, Partition};
use ml_core::{Classes, Label, Result, bail, ensure, seed};

use crate::Truth;

/// How rows are dealt into folds.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Folds {
    /// At random, with each class spread evenly. For a regression this is `Shuffled`.
    #[default]
    Stratified,
    /// At random.
    Shuffled,
    /// Rows with the same group number stay in one fold. Classes are spread as far as that allows.
    Grouped(Vec<u32>),
    /// The rows are in the order of time, and each fold learns only from those before it.
    Ordered,
    /// As `Ordered`, by a time for each row. Rows of one time are never on both sides.
    Timed(Vec<f64>),
    /// `Grouped` by a column of a table, which is then not a feature.
    GroupedBy(String),
    /// `Timed` by a column of a table.
    TimedBy(String),
}

impl Folds {
    /// Keeps the rows of each label in one fold.
    pub fn grouped<L: Label>(groups: &[L]) -> Self {
        Self::Grouped(Classes::encode(groups).0.codes().to_vec())
    }

    /// Keeps the rows of each value of a table's column in one fold.
    pub fn grouped_by(column: impl Into<String>) -> Self {
        Self::GroupedBy(column.into())
    }

    /// Tests each fold on rows that a table's column puts after its training rows.
    pub fn timed_by(column: impl Into<String>) -> Self {
        Self::TimedBy(column.into())
    }

    /// Deals `rows`, in rising order, into `k` folds.
    pub(super) fn deal(
        &self,
        truth: &Truth,
        rows: &[usize],
        k: usize,
        seed: u64,
    ) -> Result<Vec<Partition>> {
        let check_len = |len: usize, noun: &str| {
            let n_rows = truth.n_rows();
            ensure!(len == n_rows, Shape, "expected {n_rows} {noun}, one a row, got {len}");
            Ok(())
        };
        let mut folds = match self {
            Self::Stratified => split::stratified_k_fold(&truth.strata(rows), k, seed),
            Self::Shuffled => split::k_fold(rows.len(), k, seed),
            Self::Grouped(groups) => {
                check_len(groups.len(), "groups")?;
                grouped(&pick(groups, rows), &truth.strata(rows), k, seed)
            }
            Self::Ordered => timed(&Vec::from_iter(rows.iter().map(|&row| row as f64)), k),
            Self::Timed(times) => {
                check_len(times.len(), "times")?;
                if let Some(row) = rows.iter().find(|&&row| times[row].is_nan()) {
                    bail!(Data, "the time of row {row} is missing");
                }
                timed(&pick(times, rows), k)
            }
            Self::GroupedBy(name) | Self::TimedBy(name) => {
                bail!(Setting, "a matrix has no column {name:?}; give the folds its values instead")
            }
        }?;
        for Partition { train, test } in &mut folds {
            train.iter_mut().chain(test).for_each(|place| *place = rows[*place]);
        }
        Ok(folds)
    }
}

fn pick<T: Copy>(values: &[T], places: &[usize]) -> Vec<T> {
    places.iter().map(|&place| values[place]).collect()
}

/// A share of `rows`, at random, in which every class keeps its proportion and at least one row.
pub(crate) fn sample(strata: &[u32], rows: &[usize], share: f64, seed: u64) -> Vec<usize> {
    // The split fails only if there is nothing to leave out.
    split::stratified(strata, 1.0 - share, seed)
        .map_or_else(|_| rows.to_vec(), |kept| pick(rows, &kept.train))
}

/// From the largest group down, each goes to the fold that has least of its classes.
fn grouped(groups: &[u32], classes: &[u32], k: usize, seed: u64) -> Result<Vec<Partition>> {
    let mut order: Vec<usize> = (0..groups.len()).collect();
    order.sort_by_key(|&row| groups[row]);
    let mut members: Vec<&[usize]> = order.chunk_by(|&a, &b| groups[a] == groups[b]).collect();
    ensure!(members.len() >= k, Data, "{k} folds need at least {k} groups, got {}", members.len());
    members.shuffle(&mut seed::stream(seed, u64::MAX));
    members.sort_by_key(|rows| std::cmp::Reverse(rows.len()));

    let mut totals = vec![0.0_f64; classes.iter().max().map_or(0, |&last| last as usize + 1)];
    classes.iter().for_each(|&class| totals[class as usize] += 1.0);
    let (mut held, mut sizes) = (vec![vec![0.0; totals.len()]; k], vec![0; k]);
    let mut fold_of = vec![0; groups.len()];
    for rows in members {
        let own = || rows.iter().map(|&row| classes[row] as usize);
        let crowding = |fold: usize| own().map(|c| held[fold][c] / totals[c].powi(2)).sum::<f64>();
        let ranked = (0..k).map(|fold| (crowding(fold).to_bits(), sizes[fold], fold));
        let (.., fold) = ranked.min().unwrap_or_default();
        own().for_each(|class| held[fold][class] += 1.0);
        rows.iter().for_each(|&row| fold_of[row] = fold);
        sizes[fold] += rows.len();
    }
    let partition = |fold| {
        let (test, train) = (0..groups.len()).partition(|&row| fold_of[row] == fold);
        Partition { train, test }
    };
    Ok((0..k).map(partition).collect())
}

/// Cuts time into `k + 1` spans of about equal rows. Each but the first is tested once.
fn timed(times: &[f64], k: usize) -> Result<Vec<Partition>> {
    let mut sorted = times.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    let n_rows = sorted.len();
    let starts: Vec<usize> = (1..n_rows).filter(|&at| sorted[at - 1] < sorted[at]).collect();
    let (least, got) = (k + 1, starts.len() + 1);
    ensure!(got >= least, Data, "{k} time-ordered folds need {least} distinct times, got {got}");
    let (mut cuts, mut next) = (Vec::new(), 0);
    for left in (1..=k).rev() {
        let even = n_rows - left * (n_rows / (k + 1));
        let at = starts.partition_point(|&start| start < even).clamp(next, starts.len() - left);
        cuts.push(sorted[starts[at]]);
        next = at + 1;
    }
    let span_of: Vec<usize> = times.iter().map(|t| cuts.partition_point(|cut| cut <= t)).collect();
    let partition = |span| {
        let so_far = (0..n_rows).filter(|&row| span_of[row] <= span);
        let (test, train) = so_far.partition(|&row| span_of[row] == span);
        Partition { train, test }
    };
    Ok((1..=k).map(partition).collect())
}
