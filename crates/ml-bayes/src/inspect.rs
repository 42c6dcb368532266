//! The terms of Bayes' rule, for users to look at.

use ml_core::{DMatrix, Features, Model, Predictor, Result, ensure, math};

use crate::tally::Role;
use crate::{Likelihood, NaiveBayesClassifierModel};

/// What was learned of one column. Every list has an entry for each class.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum ColumnLikelihood {
    /// A normal distribution in each class.
    Gaussian {
        /// The means.
        means: Vec<f64>,
        /// The variances, smoothing included.
        variances: Vec<f64>,
    },
    /// The column's share of all the counts of each class.
    Multinomial(Vec<f64>),
    /// The column's share of all the counts outside each class.
    Complement(Vec<f64>),
    /// The probability that it is present.
    Bernoulli(Vec<f64>),
    /// Each category that was seen, and its probability.
    Categorical(Vec<(usize, Vec<f64>)>),
    /// It was the same in every row, so it plays no part.
    Constant,
}

/// Bayes' rule for some rows: `posterior = prior * likelihood / marginal`.
///
/// The matrices have a column for each class. A multinomial likelihood is that of the counted items
/// in one given order. The complement has scores in place of log-likelihoods, and a flat prior.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Explanation {
    /// The logarithm of the probability, or density, of each row given each class.
    pub log_likelihood: DMatrix<f64>,
    /// The same for each row over all the classes: its marginal likelihood, or evidence.
    pub log_marginal: Vec<f64>,
    /// The probability of each class given each row.
    pub posterior: DMatrix<f64>,
}

impl NaiveBayesClassifierModel {
    /// The probability of each class before a row is seen.
    pub fn prior(&self) -> &[f64] {
        &self.scorer.prior
    }

    /// The likelihood, marginal likelihood and posterior of each row.
    pub fn explain<'a>(&self, x: impl Into<Features<'a>>) -> Result<Explanation> {
        let (x, width) = (x.into(), self.n_outputs());
        let mut cells = vec![0.0; x.n_rows() * width];
        self.map_blocks(x, width, &mut cells, |block, out| self.scorer.write(block, out))?;
        let log_likelihood = DMatrix::from_row_slice(x.n_rows(), width, &cells);
        self.map_blocks(x, width, &mut cells, |block, out| self.write_joint(block, out))?;
        let log_marginal = cells.chunks_exact_mut(width).map(math::softmax).collect();
        let posterior = DMatrix::from_row_slice(x.n_rows(), width, &cells);
        Ok(Explanation { log_likelihood, log_marginal, posterior })
    }

    /// What was learned of column `col`.
    pub fn likelihood(&self, col: usize) -> Result<ColumnLikelihood> {
        let (n_cols, width, scorer) = (self.n_features(), self.n_outputs(), &self.scorer);
        ensure!(col < n_cols, Shape, "expected a column below {n_cols}, got {col}");
        let role = self.learned.tally.roles[col];
        let map = |logs: &[f64], map: fn(f64) -> f64| logs.iter().copied().map(map).collect();
        if let (Role::Count, Some(counts)) = (role, &scorer.counts) {
            let logs = counts.affine.weights_of(col);
            return Ok(match self.learned.settings.likelihood {
                Likelihood::Bernoulli => ColumnLikelihood::Bernoulli(map(logs, math::sigmoid)),
                Likelihood::Complement => ColumnLikelihood::Complement(map(logs, |w| (-w).exp())),
                _ => ColumnLikelihood::Multinomial(map(logs, f64::exp)),
            });
        }
        if let Some(table) = scorer.tables.iter().find(|table| table.col == col) {
            let rows = table.logs.chunks_exact(width).map(|logs| map(logs, f64::exp)).enumerate();
            let mut seen: Vec<_> = rows.filter(|(category, _)| table.seen[*category]).collect();
            return Ok(match role {
                _ if seen.len() < 2 => ColumnLikelihood::Constant,
                Role::Flag => ColumnLikelihood::Bernoulli(seen.swap_remove(1).1),
                _ => ColumnLikelihood::Categorical(seen),
            });
        }
        let Ok(place) = scorer.gaussians.columns.binary_search(&col) else {
            return Ok(ColumnLikelihood::Constant);
        };
        let normals = (0..width).map(|class| scorer.gaussians.normal(class, place));
        let (means, variances) = normals.map(|n| (n.mean, 0.5 / n.sharpness.powi(2))).unzip();
        Ok(ColumnLikelihood::Gaussian { means, variances })
    }
}
