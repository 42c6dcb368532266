//! Columns that by themselves predict the target almost perfectly.
//!
//! A sample of the rows is sorted by each column, and every row is predicted from its neighbours in
//! that order. This finds copies, recodings, thresholds and telling gaps alike, in one short sort.

use std::fmt;

use ml_core::rand::seq::SliceRandom;
use ml_core::{Moments, Result, seed};
use ml_data::spelling::quoted;
use ml_data::{Categories, Column, Table};
use ml_eval::Truth;
use rayon::prelude::*;

use crate::Pipeline;
use crate::design::columns;

const SAMPLE_ROWS: usize = 2_000;
/// With fewer rows in the table, or in a class, a perfect column may be chance.
const FEWEST_ROWS: usize = 20;
const FEWEST_IN_A_CLASS: usize = 5;
/// The neighbours on each side.
const REACH: usize = 3;
/// The least share of the way from guessing to perfection that a leak goes.
const OF_CLASSES: f64 = 0.95;
const OF_NUMBERS: f64 = 0.98;

/// A column that gives the target away. It prints as a warning.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Leak {
    /// The column's name.
    pub column: String,
    /// How well it predicts alone: the balanced accuracy of classes, or the R² of numbers' ranks.
    pub score: f64,
}

impl fmt::Display for Leak {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "column {} by itself predicts the target almost perfectly; if it is not known until \
             the target is, it is a leak that flatters every score (--drop leaves it out)",
            quoted(&self.column)
        )
    }
}

impl Pipeline {
    /// The features of `table` that give its target away, the surest first.
    pub fn leaks(&self, table: &Table) -> Result<Vec<Leak>> {
        let (truth, features) = (self.truth(table)?, columns::choose(self, table)?.features);
        let rows = sample(&truth);
        if rows.len() < FEWEST_ROWS {
            return Ok(Vec::new());
        }
        let truth = truth.select(&rows);
        let ranks = ranks(truth.values().unwrap_or_default());
        let leak = |column: &&Column| {
            let order = Order::new(column, &rows);
            let score = match truth.classes() {
                Some(classes) => order.gives_classes(classes.codes(), classes.n_classes()),
                None => order.gives_ranks(&ranks),
            };
            score.map(|score| Leak { column: column.name().into(), score })
        };
        let mut leaks: Vec<Leak> = features.par_iter().filter_map(leak).collect();
        leaks.sort_by(|a, b| b.score.total_cmp(&a.score));
        Ok(leaks)
    }
}

/// Rows in random order, so that a file sorted by its target does not decide ties, and as many of a
/// rare class as of a common one.
fn sample(truth: &Truth) -> Vec<usize> {
    let counts = |row: &usize| truth.weights().is_none_or(|weights| weights[*row] > 0.0);
    let mut rows: Vec<usize> = (0..truth.n_rows()).filter(counts).collect();
    let mut random = seed::stream(0, 0);
    rows.shuffle(&mut random);
    let n_classes = truth.classes().map_or(1, |classes| classes.n_classes());
    let mut room = vec![(SAMPLE_ROWS / n_classes).max(FEWEST_ROWS); n_classes];
    rows.retain(|&row| {
        let room = &mut room[truth.classes().map_or(0, |classes| classes.codes()[row] as usize)];
        room.checked_sub(1).map(|left| *room = left).is_some()
    });
    // A common class fills its room first, which is an order too.
    rows.shuffle(&mut random);
    rows
}

/// Each value's place among them all; equal values share the middle one.
fn ranks(values: &[f64]) -> Vec<f64> {
    let mut sorted = values.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    let twice = |v: &f64| sorted.partition_point(|o| o < v) + sorted.partition_point(|o| o <= v);
    values.iter().map(|value| twice(value) as f64 / 2.0).collect()
}

/// The sample's rows in the order of one column, each as its value and its place in the sample.
struct Order {
    rows: Vec<(f64, usize)>,
    is_ranked: bool,
}

impl Order {
    const MISSING: f64 = f64::INFINITY;

    fn new(column: &Column, sample: &[usize]) -> Self {
        let keys: Vec<f64> = match column.as_numbers() {
            Some(values) => {
                sample.iter().map(|&row| values[row].min(Self::MISSING) + 0.0).collect()
            }
            None => {
                let categories = column.to_categories();
                let key = |code: u32| {
                    if code == Categories::MISSING { Self::MISSING } else { code.into() }
                };
                sample.iter().map(|&row| key(categories.codes()[row])).collect()
            }
        };
        let mut rows: Vec<(f64, usize)> = keys.into_iter().zip(0..).collect();
        rows.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        Self { rows, is_ranked: column.as_numbers().is_some() || column.is_dates() }
    }

    /// The rows that predict the one at `at`: those of its own value or, failing that, the nearest.
    fn neighbours(&self, at: usize) -> impl Iterator<Item = usize> + Clone {
        let span = at.saturating_sub(REACH)..self.rows.len().min(at + REACH + 1);
        let near = span.filter(move |&other| other != at).map(|other| self.rows[other]);
        let own = self.rows[at].0;
        let takes_any =
            self.is_ranked && own != Self::MISSING && near.clone().all(|row| row.0 != own);
        near.filter(move |row| row.0 == own || (takes_any && row.0 != Self::MISSING))
            .map(|row| row.1)
    }

    fn gives_classes(&self, codes: &[u32], n_classes: usize) -> Option<f64> {
        let mut tallies = vec![(0, 0); n_classes];
        for (at, &(_, row)) in self.rows.iter().enumerate() {
            let near = self.neighbours(at);
            let n_agreeing = near.clone().filter(|&other| codes[other] == codes[row]).count();
            // At the very edge of its class, only half of a row's neighbours agree.
            let is_found = n_agreeing > 0 && 2 * n_agreeing >= near.count();
            let (n_found, n_rows) = &mut tallies[codes[row] as usize];
            (*n_found, *n_rows) = (*n_found + usize::from(is_found), *n_rows + 1);
        }
        tallies.retain(|&(_, n_rows)| n_rows >= FEWEST_IN_A_CLASS);
        let chance = 1.0 / tallies.len() as f64;
        let score =
            tallies.iter().map(|&(found, rows)| found as f64 / rows as f64).sum::<f64>() * chance;
        (tallies.len() > 1 && score - chance >= OF_CLASSES * (1.0 - chance)).then_some(score)
    }

    fn gives_ranks(&self, ranks: &[f64]) -> Option<f64> {
        let all = Moments::of(ranks, None);
        let squared_error = |(at, &(_, row)): (usize, &(f64, usize))| {
            let add = |(sum, count), other: usize| (sum + ranks[other], count + 1.0);
            let (sum, count): (f64, f64) = self.neighbours(at).fold((0.0, 0.0), add);
            (ranks[row] - if count > 0.0 { sum / count } else { all.mean }).powi(2)
        };
        let score =
            1.0 - self.rows.iter().enumerate().map(squared_error).sum::<f64>() / all.squares;
        (all.squares > 0.0 && score >= OF_NUMBERS).then_some(score)
    }
}
