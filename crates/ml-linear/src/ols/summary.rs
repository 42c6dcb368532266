//! The table of coefficients and the measures of fit.

use std::f64::consts::TAU;
use std::fmt;

use ml_core::distributions::{f_above, t_above, t_critical};
use ml_core::linalg::{Cholesky, add_scaled, dot};
use ml_core::{Features, Model, Result};
use serde::Serialize;

use super::OlsRegressorModel;
use super::design::Term;
use crate::Names;
use crate::report::{defined, interval_headings, number, p_value, row, stars, table};

/// One row of a [`Summary`]. What is undefined is `None`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Coefficient {
    /// `intercept`, a column, `column^2` or `column=level`.
    pub name: String,
    /// The estimate.
    pub coef: f64,
    /// Its standard error.
    pub std_err: Option<f64>,
    /// The estimate over its standard error.
    pub t: Option<f64>,
    /// The two-sided p-value of a true coefficient of 0.
    pub p: Option<f64>,
    /// The confidence interval.
    pub interval: Option<[f64; 2]>,
}

/// One step of backward elimination.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Eliminated {
    /// The term, or the categorical column, that was dropped.
    pub name: String,
    /// The number of coefficients that went with it.
    pub df: usize,
    /// The F statistic of dropping them.
    pub f: f64,
    /// Its p-value.
    pub p: f64,
}

/// What a least-squares fit says. It prints as a table. What is undefined is `None`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// The coefficients that were estimated, the intercept first.
    pub terms: Vec<Coefficient>,
    /// The number of rows that count.
    pub n_rows: usize,
    /// Whether the rows had weights.
    pub weighted: bool,
    /// Whether the standard errors, tests and intervals are HC3.
    pub robust: bool,
    /// The level of the intervals.
    pub confidence: f64,
    /// The share of the target's squares that is explained.
    pub r2: Option<f64>,
    /// True without an intercept: `r2`, `adj_r2` and `f` then compare with predicting 0, not the mean.
    pub uncentred: bool,
    /// R² against the mean, with or without an intercept.
    pub centred_r2: Option<f64>,
    /// R² adjusted for the degrees of freedom.
    pub adj_r2: Option<f64>,
    /// The F statistic of all the terms but the intercept.
    pub f: Option<f64>,
    /// Its p-value.
    pub f_p: Option<f64>,
    /// The number of terms that `f` tests.
    pub df_model: usize,
    /// The rows less the coefficients.
    pub df_residual: usize,
    /// The standard deviation of the error of a row of weight 1.
    pub residual_sd: Option<f64>,
    /// The Gaussian log-likelihood.
    pub log_likelihood: Option<f64>,
    /// Akaike's criterion. As in statsmodels, the error's variance does not count as a parameter.
    pub aic: Option<f64>,
    /// Schwarz's criterion, counted likewise.
    pub bic: Option<f64>,
    /// The terms left out because earlier ones determine them.
    pub aliased: Vec<String>,
    /// The level of each categorical column that its others are compared with.
    pub reference_levels: Vec<String>,
    /// The steps of backward elimination, in order.
    pub eliminated: Vec<Eliminated>,
}

impl OlsRegressorModel {
    /// The summary with classical standard errors, and intervals at a `confidence` such as 0.95.
    pub fn summary(&self, names: &Names, confidence: f64) -> Result<Summary> {
        let explained = (self.total_squares - self.residual_squares).max(0.0);
        let f = explained / self.means.len() as f64 / self.variance();
        self.summarise(names, confidence, f, &|vector| self.variance() * dot(vector, vector))
    }

    /// The summary with HC3 standard errors, which hold when the errors' variance is not constant.
    /// `x` and `y` are the rows that were fitted.
    pub fn robust_summary<'a>(
        &self,
        x: impl Into<Features<'a>>,
        y: &[f64],
        names: &Names,
        confidence: f64,
    ) -> Result<Summary> {
        let (covariance, effects) = self.robust_covariance(x.into(), y)?;
        let (rows, first) = (|| covariance.chunks(self.rank().max(1)), self.rank() - effects.len());
        let tested = rows().skip(first).take(effects.len()).flat_map(|row| &row[first..]);
        let f =
            Cholesky::new(tested.copied().collect(), effects.len()).map_or(f64::NAN, |factor| {
                let mut solved = effects.clone();
                factor.solve(&mut solved);
                dot(&solved, &effects) / effects.len() as f64
            });
        let variance =
            |vector: &[f64]| rows().zip(vector).map(|(row, v)| v * dot(row, vector)).sum();
        Ok(Summary { robust: true, ..self.summarise(names, confidence, f, &variance)? })
    }

    /// Each coefficient that people read, the intercept first, as a combination of those of the
    /// whitened rows.
    fn whitened_coefficients(&self) -> Vec<Vec<f64>> {
        let first = usize::from(self.design.intercept);
        let mut vectors = vec![vec![0.0; self.rank()]; self.rank()];
        let terms = self.design.in_plain_powers().zip(self.root_rows()).zip(&self.means);
        for (((constant, multiples), row), mean) in terms {
            if self.design.intercept {
                add_scaled(&mut vectors[0][1..], constant.high - mean, row);
            }
            for (at, multiple) in multiples {
                add_scaled(&mut vectors[first + at][first..], multiple.high, row);
            }
        }
        if self.design.intercept {
            vectors[0][0] = self.weight.sqrt().recip();
        }
        vectors
    }

    fn summarise(
        &self,
        names: &Names,
        confidence: f64,
        f: f64,
        variance: &dyn Fn(&[f64]) -> f64,
    ) -> Result<Summary> {
        names.check(self.n_features())?;
        ml_core::settings::proper_share("confidence", confidence)?;
        let (n, df, rank) = (self.n_rows as f64, self.df_residual() as f64, self.rank() as f64);
        let reach = t_critical((1.0 - confidence) / 2.0, df);
        let name_all =
            |terms: &[Term]| terms.iter().map(|term| term.name(names)).collect::<Vec<_>>();
        let intercept = self.design.intercept.then(|| ("intercept".into(), self.intercept));
        let slopes =
            name_all(&self.design.terms).into_iter().zip(self.coefficients.iter().copied());
        let coefficient = |((name, coef), vector): ((String, f64), Vec<f64>)| {
            let std_err = defined(variance(&vector).sqrt());
            let t = std_err.and_then(|std_err| defined(coef / std_err));
            let interval = std_err.map(|std_err| [coef - reach * std_err, coef + reach * std_err]);
            Coefficient {
                name,
                coef,
                std_err,
                t,
                p: t.map(|t| 2.0 * t_above(t.abs(), df)),
                interval,
            }
        };
        let eliminated = self.eliminated.iter().map(|step| {
            let name = match step.terms[0] {
                Term::Level { column, .. } => names.column(column),
                term => term.name(names),
            };
            Eliminated { name, df: step.terms.len(), f: step.f, p: step.p }
        });
        let log_likelihood = self.log_weights.unwrap_or(0.0) / 2.0
            - n / 2.0 * (1.0 + (TAU * self.residual_squares / n).ln());
        let df_total = n - f64::from(self.design.intercept);
        let in_use = |term: &&Term| self.design.terms.iter().any(|t| t.column() == term.column());
        let references: Vec<Term> = self.design.references.iter().filter(in_use).copied().collect();
        let terms = intercept.into_iter().chain(slopes).zip(self.whitened_coefficients());
        Ok(Summary {
            terms: terms.map(coefficient).collect(),
            n_rows: self.n_rows,
            weighted: self.log_weights.is_some(),
            robust: false,
            confidence,
            r2: defined(1.0 - self.residual_squares / self.total_squares),
            uncentred: !self.design.intercept,
            centred_r2: defined(1.0 - self.residual_squares / self.centred_squares),
            adj_r2: defined(1.0 - self.variance() / (self.total_squares / df_total)),
            f: defined(f),
            f_p: defined(f).and_then(|f| defined(f_above(f, self.means.len() as f64, df))),
            df_model: self.means.len(),
            df_residual: self.df_residual(),
            residual_sd: defined(self.variance().sqrt()),
            log_likelihood: defined(log_likelihood),
            aic: defined(2.0 * rank - 2.0 * log_likelihood),
            bic: defined(n.ln() * rank - 2.0 * log_likelihood),
            aliased: name_all(&self.aliased),
            reference_levels: name_all(&references),
            eliminated: eliminated.collect(),
        })
    }
}

impl Summary {
    fn write_terms(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [low, high] = interval_headings(self.confidence);
        let mut rows = vec![row!["term", "coef", "std err", "t", "p", "", low, high]];
        for Coefficient { name, coef, std_err, t, p, interval } in &self.terms {
            let [low, high] = [0, 1].map(|end| number(interval.map(|ends| ends[end]), 5));
            let (coef, std_err, t) = (number(*coef, 7), number(*std_err, 5), number(*t, 4));
            rows.push(row![name, coef, std_err, t, p_value(*p), stars(*p), low, high]);
        }
        table(f, "<>>>><>>", &rows)
    }

    fn write_fit(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let share = |value: Option<f64>| value.map_or("-".into(), |value| format!("{value:.6}"));
        let kind = if self.uncentred { " (uncentred)" } else { "" };
        let test = format!("F({}, {})", self.df_model, self.df_residual);
        let rows = [
            row![
                format!("R²{kind}"),
                share(self.r2),
                "",
                "residual SD",
                number(self.residual_sd, 6)
            ],
            row![
                "adjusted R²",
                share(self.adj_r2),
                "",
                "log-likelihood",
                number(self.log_likelihood, 6)
            ],
            row![test, number(self.f, 6), "", "AIC", number(self.aic, 6)],
            row!["p of F", p_value(self.f_p), "", "BIC", number(self.bic, 6)],
        ];
        table(f, "<><<>", &rows)
    }

    fn notes(&self) -> Vec<String> {
        let list = |names: &[String]| match names.len() {
            0..=12 => names.join(", "),
            count => format!("{} and {} more", names[..10].join(", "), count - 10),
        };
        let mut notes = Vec::new();
        if !self.reference_levels.is_empty() {
            notes.push(format!("Reference levels: {}.", list(&self.reference_levels)));
        }
        if !self.aliased.is_empty() {
            let aliased = list(&self.aliased);
            notes.push(format!("Aliased, so left out (earlier terms determine them): {aliased}."));
        }
        if let (true, Some(centred)) = (self.uncentred, self.centred_r2) {
            notes.push(format!(
                "With no intercept, R² and F compare with predicting 0. Against the mean, R² is {centred:.6}."
            ));
        }
        if self.df_residual == 0 {
            notes.push("There are as many coefficients as rows, so nothing can be tested.".into());
        } else if self.r2.is_none() {
            notes.push("The target is constant, so there is nothing to explain.".into());
        } else if self.residual_sd == Some(0.0) {
            notes.push("The fit is exact, so t, F and p are undefined.".into());
        }
        notes
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = if self.weighted { "Weighted" } else { "Ordinary" };
        let errors = if self.robust { ", with HC3 standard errors" } else { "" };
        let noun = if self.n_rows == 1 { "row" } else { "rows" };
        writeln!(f, "{kind} least squares on {} {noun}{errors}\n", self.n_rows)?;
        self.write_terms(f)?;
        writeln!(f)?;
        self.write_fit(f)?;
        let notes = self.notes();
        if !notes.is_empty() {
            writeln!(f, "\n{}", notes.join("\n"))?;
        }
        if !self.eliminated.is_empty() {
            let mut rows = vec![row!["step", "eliminated", "df", "F", "p"]];
            for (at, step) in self.eliminated.iter().enumerate() {
                rows.push(row![
                    at + 1,
                    step.name,
                    step.df,
                    number(step.f, 4),
                    p_value(Some(step.p))
                ]);
            }
            writeln!(f)?;
            table(f, "><>>>", &rows)?;
            writeln!(
                f,
                "The terms were chosen on these rows, so their p-values and intervals are optimistic."
            )?;
        }
        Ok(())
    }
}
