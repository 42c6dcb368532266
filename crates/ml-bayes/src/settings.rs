//! The settings, and the part that each column plays under them.

use std::ops::Range;

use ml_core::settings::{not_negative, positive};
use ml_core::{Accepts, Classes, Context, Estimator, Features, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::NaiveBayesClassifierModel;
use crate::tally::{Role, Tally};

/// How the values of a column are taken to be spread within a class.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Likelihood {
    /// Chosen for each column: categorical if it is marked so, multinomial if it holds counts,
    /// Bernoulli if it holds only 0 and 1, and otherwise Gaussian.
    #[default]
    Mixed,
    /// A normal distribution.
    Gaussian,
    /// The columns count draws from one distribution, as words in a document do.
    Multinomial,
    /// Counts, scored by how badly all the other classes explain them. It suits uneven classes.
    Complement,
    /// Present or absent.
    Bernoulli,
    /// Category numbers: 0, 1, 2 and so on.
    Categorical,
}

ml_core::settings! {
    /// Naive Bayes: the columns are taken to be independent within each class.
    pub struct NaiveBayesClassifier {
        /// `mixed`, `gaussian`, `multinomial`, `complement`, `bernoulli` or `categorical`.
        likelihood: Likelihood = Likelihood::Mixed,
        /// Added to every count, so that nothing is impossible.
        alpha: f64 = 1.0,
        /// The share of a Gaussian column's own variance that is added to its variance in each class.
        var_smoothing: f64 = 1e-9,
        /// The `bernoulli` likelihood takes values above this as present.
        binarize: f64 = 0.0,
        /// Whether the prior follows the sizes of the classes; otherwise it is uniform.
        fit_prior: bool = true,
        /// The prior of each class, in the order of the sorted labels.
        class_prior: Option<Vec<f64>> = None,
        /// The columns that the `mixed` likelihood takes as counts. Unless given, those of a sparse
        /// matrix that hold nothing negative.
        count_columns: Option<Range<usize>> = None,
    }
}

impl NaiveBayesClassifier {
    ml_core::fit_methods!(classifier);

    /// Above which a value is present, under the Bernoulli likelihood.
    pub(crate) fn threshold(&self) -> Option<f64> {
        (self.likelihood == Likelihood::Bernoulli).then_some(self.binarize)
    }

    fn roles(&self, x: Features<'_>) -> Result<Vec<Role>> {
        let n_cols = x.n_cols();
        let usual = match self.likelihood {
            Likelihood::Mixed | Likelihood::Gaussian => Role::Number,
            Likelihood::Categorical => Role::Category,
            _ => Role::Count,
        };
        let mut roles = vec![usual; n_cols];
        if let Some(columns) = &self.count_columns {
            ensure!(
                columns.start <= columns.end && columns.end <= n_cols,
                Setting,
                "count_columns is {columns:?}, but there are {n_cols} columns"
            );
            roles[columns.clone()].fill(Role::Count);
        } else if self.likelihood == Likelihood::Mixed && x.is_sparse() {
            roles.fill(Role::Count);
            for row in x.counted_rows() {
                x.for_each_in_row(row, |col, value| {
                    if value < 0.0 {
                        roles[col] = Role::Number;
                    }
                });
            }
        }
        x.categorical().iter().for_each(|&col| roles[col] = Role::Category);
        Ok(roles)
    }
}

impl Estimator for NaiveBayesClassifier {
    type Target = Classes;
    type Model = NaiveBayesClassifierModel;

    fn accepts(&self) -> Accepts {
        let categorical = matches!(self.likelihood, Likelihood::Mixed | Likelihood::Categorical);
        Accepts { categorical, ..Accepts::ALL }
    }

    fn check_settings(&self) -> Result<()> {
        positive("alpha", self.alpha)?;
        positive("var_smoothing", self.var_smoothing)?;
        not_negative("binarize", self.binarize)?;
        ensure!(
            self.count_columns.is_none() || self.likelihood == Likelihood::Mixed,
            Setting,
            "count_columns applies only to the mixed likelihood"
        );
        if let Some(prior) = &self.class_prior {
            prior.iter().try_for_each(|&share| not_negative("class_prior", share))?;
            let total: f64 = prior.iter().sum();
            ensure!((total - 1.0).abs() < 1e-6, Setting, "class_prior must sum to 1, got {total}");
        }
        Ok(())
    }

    fn learn(&self, x: Features<'_>, y: &Classes, context: &Context) -> Result<Self::Model> {
        let tally = Tally::of(self, self.roles(x)?, x, y, context)?;
        NaiveBayesClassifierModel::new(self.clone(), tally)
    }
}
