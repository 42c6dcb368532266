//! Partial dependence (Friedman): the mean prediction if every row had one value in a column.

use std::cmp::Reverse;

use ml_core::scores::{check_pairs, weighted_mean};
use ml_core::{Context, Result, Target, ensure, settings};

use super::{Probe, at_most};
use crate::parallel::in_parallel;

settings! {
    /// How partial dependence is measured. The points are values that occur in the column.
    pub struct PartialDependence {
        /// The most points: evenly spaced quantiles of numbers, or the commonest categories.
        n_points: usize = 20,
        /// The number of rows past which a random sample is used.
        max_rows: usize = 1_000,
        /// Chooses that sample.
        seed: u64 = 0,
    }
}

/// A model's mean outputs at some values of one column.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Dependence {
    /// The values, in rising order.
    pub values: Vec<f64>,
    /// A row that has each of them.
    pub rows: Vec<usize>,
    /// For each output (a class, or a regressor's one number), its mean at each value.
    pub means: Vec<Vec<f64>>,
}

impl PartialDependence {
    /// Varies one column of a probe, given each row's number or category code in it.
    /// For a matrix, see [`run`](Self::run).
    pub fn run_probe(
        &self,
        probe: &Probe<'_>,
        column: usize,
        values: &[f64],
        is_categorical: bool,
        weights: Option<&[f64]>,
    ) -> Result<Dependence> {
        settings::between("n_points", self.n_points, 1, 10_000)?;
        settings::at_least("max_rows", self.max_rows, 1)?;
        check_pairs(values.len(), values.len(), weights)?;
        let counts = |row: &usize| weights.is_none_or(|weights| weights[*row] > 0.0);
        let counted: Vec<usize> = (0..values.len()).filter(counts).collect();
        let donors = self.points(values, &counted, is_categorical);
        ensure!(!donors.is_empty(), Data, "the column has no values to vary");
        let rows = at_most(self.max_rows, &counted, &vec![0; counted.len()], self.seed);
        let weights = weights.map(|weights| weights.select(&rows));
        let by_point = in_parallel(&Context::new(), "points", donors.len(), &|at| {
            let predicted = probe(&rows, column, &vec![donors[at]; rows.len()])?;
            let mean = |output: usize| {
                weighted_mean(rows.len(), weights.as_deref(), |row| predicted.row(row)[output])
            };
            Ok((0..predicted.width).map(mean).collect::<Vec<f64>>())
        })?;
        let of_output = |output: usize| by_point.iter().map(|means| means[output]).collect();
        let means = (0..by_point[0].len()).map(of_output).collect();
        Ok(Dependence { values: values.select(&donors), rows: donors, means })
    }

    /// A row for each point, in the order of their values.
    fn points(&self, values: &[f64], rows: &[usize], is_categorical: bool) -> Vec<usize> {
        let by_value = |a: &usize, b: &usize| values[*a].total_cmp(&values[*b]);
        let mut sorted: Vec<usize> =
            rows.iter().copied().filter(|&r| !values[r].is_nan()).collect();
        sorted.sort_by(by_value);
        let mut runs: Vec<&[usize]> = sorted.chunk_by(|&a, &b| values[a] == values[b]).collect();
        let n_points = self.n_points;
        let mut points: Vec<usize> = if is_categorical || runs.len() <= n_points {
            runs.sort_by_key(|run| Reverse(run.len()));
            runs.iter().take(n_points).map(|run| run[0]).collect()
        } else {
            // A value that fills much of the column, as 0 often does, must not take all the points.
            let most = sorted.len().div_ceil(n_points);
            let spread: Vec<usize> =
                runs.iter().flat_map(|r| r.iter().take(most)).copied().collect();
            (0..n_points).map(|at| spread[(2 * at + 1) * spread.len() / (2 * n_points)]).collect()
        };
        points.sort_by(by_value);
        points.dedup_by(|a, b| values[*a] == values[*b]);
        points
    }
}
