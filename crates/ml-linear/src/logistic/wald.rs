//! Inference for the unpenalised fit: Wald tests and odds ratios, unless the classes are separated.
//!
//! Newton's method tells the two apart. Near a maximum its steps vanish; under separation the gain
//! vanishes while each step still moves some row's log odds by about 1.

use std::fmt;

use ml_core::distributions::{chi_squared_above, normal_above, normal_critical};
use ml_core::linalg::{add_scaled, dot};
use ml_core::{Context, Label, Model, Predictor, Result, bail, ensure, file};
use serde::{Deserialize, Serialize};

use super::LogisticClassifierModel;
use super::curvature::{Curvature, Shape};
use super::loss::Loss;
use super::quasi_newton::Point;
use crate::Names;
use crate::report::{defined, interval_headings, number, p_value, row, stars, table};

/// The most coefficients whose Hessian is inverted.
pub(super) const MAX_SIZE: usize = 2048;

/// How the columns can separate the classes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Separation {
    /// Every row is predicted with certainty.
    Complete,
    /// Some rows are, as when a level has rows of one class only.
    Quasi,
}

impl fmt::Display for Separation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (kind, rows) = match self {
            Self::Complete => ("complete", "every row"),
            Self::Quasi => ("quasi-complete", "some rows"),
        };
        write!(
            f,
            "the columns predict the class of {rows} with certainty ({kind} separation), so some \
             coefficients have no finite estimate and there are no Wald tests; use a penalty"
        )
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Inference {
    /// Laid out as the coefficients, with the intercepts last; 0 for those that were not estimated.
    std_errs: Vec<f64>,
    log_likelihood: f64,
    null_log_likelihood: f64,
}

impl Inference {
    pub(super) fn validate(&self, n_coefficients: usize) -> Result<()> {
        file::check_len("std_errs", self.std_errs.len(), n_coefficients)
    }
}

pub(super) enum Ending {
    Maximum(Inference),
    /// The columns whose coefficients grow without end.
    Drifting(Vec<usize>),
}

/// Takes exact Newton steps to the maximum and measures it, if there is one.
pub(super) fn finish(
    loss: &Loss<'_>,
    coefficients: &mut Vec<f64>,
    context: &Context,
) -> Result<Ending> {
    let (x, width, side) = (loss.operator.x, loss.width, loss.n_cols() + 1);
    let mut curvature = Curvature::new(loss, Shape::Whole);
    let mut point = Point::new(loss, coefficients.clone());
    let (mut reach, mut last_reach) = (f64::INFINITY, f64::INFINITY);
    let mut step = Vec::new();
    for _ in 0..30 {
        curvature.update(&point.at, true, context)?;
        step.clone_from(&point.gradient);
        curvature.solve(&mut step);
        let (fall, changes) = (dot(&step, &point.gradient), loss.operator.times(&step));
        let counted = changes.iter().enumerate().filter(|(at, _)| x.weight(at / width) > 0.0);
        reach = counted.fold(0.0, |reach, (_, change)| change.abs().max(reach));
        let stalled = fall <= 1e-11 * point.value && reach > 0.5 * last_reach;
        if reach <= 1e-8 || stalled {
            break;
        }
        let Some((next, _)) = point.descend(loss, &step, fall) else { break };
        (point, last_reach) = (next, reach);
    }
    *coefficients = point.at;
    if reach > 0.01 {
        let pace = |(row, squares): (&[f64], &f64)| (dot(row, row) * squares).sqrt();
        let paces: Vec<f64> = step.chunks(width).zip(&loss.squares).map(pace).collect();
        let top = paces.iter().copied().fold(0.0, f64::max);
        return Ok(Ending::Drifting(
            (0..paces.len()).filter(|&col| paces[col] > 1e-3 * top).collect(),
        ));
    }
    let (root, size) = (curvature.factors[0].inverse_root(), side * width);
    let mut std_errs = vec![0.0; size];
    for (class, rows) in root.chunks_exact(side * size).enumerate() {
        let mut rows: Vec<Vec<f64>> = rows.chunks_exact(size).map(<[f64]>::to_vec).collect();
        loss.fixed.iter().for_each(|&col| rows[col].fill(0.0));
        let (intercept, slopes) = rows.split_last_mut().expect("a row for the intercept");
        slopes
            .iter()
            .zip(&loss.operator.centre)
            .for_each(|(row, c)| add_scaled(intercept, -c, row));
        for (col, row) in rows.iter().enumerate() {
            std_errs[col * width + class] = dot(row, row).sqrt();
        }
    }
    crate::passes::check_finite(&std_errs)?;
    let null_log_likelihood = -loss.value(&loss.start());
    Ok(Ending::Maximum(Inference { std_errs, log_likelihood: -point.value, null_log_likelihood }))
}

/// One coefficient of [`WaldTests`].
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct OddsRatio {
    /// The class whose odds against the reference class it changes.
    pub class: String,
    /// `intercept` or a column.
    pub name: String,
    /// The change in the log odds for one unit of the column.
    pub coef: f64,
    /// Its standard error.
    pub std_err: f64,
    /// The estimate over its standard error.
    pub z: f64,
    /// The two-sided p-value of a true coefficient of 0.
    pub p: f64,
    /// What one unit of the column multiplies the odds by.
    pub odds_ratio: f64,
    /// The confidence interval of the odds ratio.
    pub interval: [f64; 2],
}

/// What an unpenalised logistic regression says. It prints as a table.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct WaldTests {
    /// The class that the odds are against.
    pub reference: String,
    /// For each other class, its intercept and then its columns.
    pub terms: Vec<OddsRatio>,
    /// The columns left out because earlier ones determine them.
    pub aliased: Vec<String>,
    /// The level of the intervals.
    pub confidence: f64,
    /// The log-likelihood.
    pub log_likelihood: f64,
    /// McFadden's R²: the share of the log-likelihood without the columns that they remove.
    pub pseudo_r2: f64,
    /// The p-value of the likelihood-ratio test of all the columns.
    pub likelihood_ratio_p: Option<f64>,
    /// Akaike's criterion.
    pub aic: f64,
}

impl LogisticClassifierModel {
    /// The tests and odds ratios of a fit with [`Penalty::None`](super::Penalty), given the label of
    /// each class and a `confidence` such as 0.95. Weights count as copies of their rows.
    pub fn wald_tests<L: Label>(
        &self,
        labels: &[L],
        names: &Names,
        confidence: f64,
    ) -> Result<WaldTests> {
        names.check(self.n_features())?;
        ml_core::settings::proper_share("confidence", confidence)?;
        let (expected, got) = (self.n_outputs(), labels.len());
        ensure!(got == expected, Shape, "expected {expected} labels, one a class, got {got}");
        if let Some(separation) = self.separation {
            bail!(Data, "{separation}");
        }
        let Some(Inference { std_errs, log_likelihood, null_log_likelihood }) = &self.inference
        else {
            bail!(
                Unsupported,
                "Wald tests need a converged fit with no penalty, two or more classes and at most \
                 {MAX_SIZE} coefficients"
            );
        };
        let (n_cols, width) = (self.n_features(), self.map.offsets.len());
        let (reach, mut terms) = (normal_critical((1.0 - confidence) / 2.0), Vec::new());
        for (place, class) in self.scored_classes().into_iter().enumerate() {
            let intercept = ("intercept".into(), self.intercepts()[place], n_cols);
            let slope = |col| (names.column(col), self.map.weights[col * width + place], col);
            for (name, coef, col) in std::iter::once(intercept).chain((0..n_cols).map(slope)) {
                let (class, std_err) = (labels[class].to_string(), std_errs[col * width + place]);
                let (z, interval) =
                    (coef / std_err, [-reach, reach].map(|z| (coef + z * std_err).exp()));
                let (p, odds_ratio) = (2.0 * normal_above(z.abs()), coef.exp());
                let term = OddsRatio { class, name, coef, std_err, z, p, odds_ratio, interval };
                terms.extend((std_err > 0.0).then_some(term));
            }
        }
        let aliased: Vec<usize> = (0..n_cols).filter(|col| std_errs[col * width] == 0.0).collect();
        let (gain, df) = (log_likelihood - null_log_likelihood, (n_cols - aliased.len()) * width);
        Ok(WaldTests {
            reference: self
                .present_classes()
                .take(1)
                .map(|class| labels[class].to_string())
                .collect(),
            aliased: aliased.into_iter().map(|col| names.column(col)).collect(),
            confidence,
            log_likelihood: *log_likelihood,
            pseudo_r2: -gain / null_log_likelihood,
            likelihood_ratio_p: defined(chi_squared_above(2.0 * gain, df as f64))
                .filter(|_| df > 0),
            aic: 2.0 * (terms.len() as f64 - log_likelihood),
            terms,
        })
    }
}

impl fmt::Display for WaldTests {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for terms in self.terms.chunk_by(|a, b| a.class == b.class) {
            let [low, high] = interval_headings(self.confidence);
            let mut rows =
                vec![row!["term", "coef", "std err", "z", "p", "", "odds ratio", low, high]];
            for term in terms {
                let [coef, std_err] = [number(term.coef, 6), number(term.std_err, 5)];
                let [z, ratio, low, high] =
                    [term.z, term.odds_ratio, term.interval[0], term.interval[1]]
                        .map(|v| number(defined(v), 4));
                let p = Some(term.p);
                rows.push(row![
                    term.name,
                    coef,
                    std_err,
                    z,
                    p_value(p),
                    stars(p),
                    ratio,
                    low,
                    high
                ]);
            }
            writeln!(f, "Log odds of {} against {}", terms[0].class, self.reference)?;
            table(f, "<>>>><>>>", &rows)?;
            writeln!(f)?;
        }
        writeln!(
            f,
            "log-likelihood {}, AIC {}, McFadden's R² {:.4}, likelihood-ratio p {}",
            number(self.log_likelihood, 6),
            number(self.aic, 6),
            self.pseudo_r2,
            p_value(self.likelihood_ratio_p)
        )?;
        if !self.aliased.is_empty() {
            writeln!(
                f,
                "Aliased, so left out (earlier terms determine them): {}.",
                self.aliased.join(", ")
            )?;
        }
        Ok(())
    }
}
