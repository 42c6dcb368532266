//! Tests of the five assumptions of least squares, on the weighted residuals.

use std::ops::Range;

use ml_core::distributions::{beta_below, chi_squared_above, f_above};
use ml_core::linalg::{Gram, dot, svd};
use ml_core::{Context, Dense, Features, Model, Moments, Result, Target};
use serde::Serialize;

use super::design::Design;
use super::solve::{Solution, solve};
use super::verdicts::Assumption;
use super::{OlsRegressorModel, normality};
use crate::Names;
use crate::report::defined;

/// A test's statistic and p-value.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Statistic {
    /// The statistic.
    pub statistic: f64,
    /// The chance of one as extreme, if the assumption holds.
    pub p: f64,
}

impl Statistic {
    pub(super) fn new(statistic: f64, p: f64) -> Option<Self> {
        Some(Self { statistic: defined(statistic)?, p: defined(p)? })
    }
}

/// The variance inflation factor of one term.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Vif {
    /// The term.
    pub name: String,
    /// How many times the other terms multiply its coefficient's variance. `None` if they and a
    /// constant determine it, as the levels of a fit without an intercept do.
    pub vif: Option<f64>,
}

/// Whether a fit's assumptions hold. It prints as a table. A test that cannot be run is `None`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Diagnostics {
    /// The significance level of the verdicts.
    pub alpha: f64,
    /// The five assumptions, each with its verdict.
    pub assumptions: Vec<Assumption>,
    /// Ramsey's F test of adding the squares and cubes of the fitted values.
    pub reset: Option<Statistic>,
    /// The Breusch-Pagan test in Koenker's form, which does not assume normal errors.
    pub breusch_pagan: Option<Statistic>,
    /// The Shapiro-Wilk test, for up to 5,000 rows.
    pub shapiro_wilk: Option<Statistic>,
    /// The Jarque-Bera test.
    pub jarque_bera: Option<Statistic>,
    /// The skewness of the residuals.
    pub skewness: Option<f64>,
    /// Their kurtosis, which is 3 for normal errors.
    pub kurtosis: Option<f64>,
    /// The Durbin-Watson test, two-sided, of the rows in their order.
    pub durbin_watson: Option<Statistic>,
    /// The variance inflation of each term, always about the means. Powers are centred first.
    pub vif: Vec<Vif>,
    /// The condition number of the terms, centred and scaled to unit variance.
    pub condition_number: Option<f64>,
    /// The row with the largest Cook's distance, and that distance.
    pub most_influential: Option<(usize, f64)>,
}

impl OlsRegressorModel {
    /// Tests the assumptions on the rows that were fitted, at a level `alpha` such as 0.05.
    pub fn diagnostics<'a>(
        &self,
        x: impl Into<Features<'a>>,
        y: &[f64],
        names: &Names,
        alpha: f64,
    ) -> Result<Diagnostics> {
        let all = x.into();
        names.check(self.n_features())?;
        ml_core::settings::proper_share("alpha", alpha)?;
        let (rows, counted) = (self.influence(all, y)?, all.counted_rows());
        let copy = (counted.len() < all.n_rows()).then(|| all.select_rows(&counted));
        let (x, y) = (copy.as_ref().map_or(all, |copy| copy.view()), y.select(&counted));
        let residuals: Vec<f64> = counted.iter().map(|&row| rows[row].residual).collect();
        // In units of the error, so that fourth powers cannot overflow.
        let unit = |(row, e): (usize, &f64)| e * (x.weight(row) / self.variance()).sqrt();
        let errors: Vec<f64> = residuals.iter().enumerate().map(unit).collect();
        let testable = self.residual_squares > 0.0 && self.df_residual() > 1;
        let squares: Vec<f64> = errors.iter().map(|e| if testable { e * e } else { 0.0 }).collect();

        let design = Design { intercept: true, ..self.design.clone() };
        let spread = solve(&design, x.with_optional_weights(None), &squares, &Context::new())?;
        let (vif, condition_number) = collinearity(&spread)?;
        let named = self.design.terms.iter().zip(vif);
        let distances =
            rows.iter().enumerate().filter_map(|(at, row)| Some((at, row.cooks_distance?)));
        let (skewness, kurtosis) = normality::shape(&errors);
        let mut diagnostics = Diagnostics {
            alpha,
            assumptions: Vec::new(),
            reset: if testable { self.reset(x, &y, &residuals)? } else { None },
            breusch_pagan: breusch_pagan(&spread, x.n_rows()),
            shapiro_wilk: normality::shapiro_wilk(&errors).filter(|_| testable),
            jarque_bera: normality::jarque_bera(&errors).filter(|_| testable),
            skewness: defined(skewness).filter(|_| testable),
            kurtosis: defined(kurtosis).filter(|_| testable),
            durbin_watson: if testable { self.durbin_watson(x, &errors)? } else { None },
            vif: named.map(|(term, vif)| Vif { name: term.name(names), vif }).collect(),
            condition_number,
            most_influential: distances.max_by(|a, b| a.1.total_cmp(&b.1)),
        };
        diagnostics.assumptions = diagnostics.verdicts();
        Ok(diagnostics)
    }

    fn reset(&self, x: Features<'_>, y: &[f64], residuals: &[f64]) -> Result<Option<Statistic>> {
        let (size, width) = (self.means.len(), self.means.len() + 2);
        let mut terms = vec![0.0; x.n_rows() * width];
        self.design.write(x, &vec![0.0; size], &mut terms, width);
        // From the terms, so that equal rows get equal values to the last bit.
        let fitted: Vec<f64> = terms.chunks(width).map(|row| dot(row, &self.map.weights)).collect();
        let (centre, _) =
            crate::passes::about_centre(Moments::of(&fitted, None), self.design.intercept);
        let scale = (self.total_squares / self.weight).sqrt();
        for (row, fitted) in terms.chunks_mut(width).zip(&fitted) {
            let value = (fitted - centre) / scale;
            row[size..].copy_from_slice(&[value.powi(2), value.powi(3)]);
        }
        let terms = Features::from(Dense::from_rows(&terms, y.len(), width));
        let terms = terms.with_optional_weights(x.weights());
        let design = Design::new(terms, 1, self.design.intercept)?;
        let curved = solve(&design, terms, residuals, &Context::new())?;
        let added = curved.slopes.len() as f64 - size as f64;
        let df = self.df_residual() as f64 - added;
        let gain = (curved.total_squares - curved.residual_squares).max(0.0);
        let f = gain / added / (curved.residual_squares / df);
        // An exact fit of the residuals is the strongest evidence there is.
        let f = if df > 0.0 && added > 0.0 { f.min(f64::MAX) } else { f64::NAN };
        Ok(Statistic::new(f, f_above(f, added, df)))
    }

    /// The p-value is that of the beta distribution with the statistic's exact mean and variance
    /// under this design (Durbin and Watson, 1971).
    fn durbin_watson(&self, x: Features<'_>, errors: &[f64]) -> Result<Option<Statistic>> {
        let steps: f64 = errors.windows(2).map(|pair| (pair[1] - pair[0]).powi(2)).sum();
        let (statistic, rank, n_rows) = (steps / dot(errors, errors), self.rank(), x.n_rows());
        // The differences between each weighted, whitened row and the next; none after the last.
        let differences = |rows: Range<usize>| {
            let rows = rows.start..n_rows.min(rows.end + 1);
            let mut q = self.whitened(x.rows(rows.clone()));
            for (row, q) in rows.zip(q.chunks_mut(rank.max(1))) {
                q.iter_mut().for_each(|q| *q *= x.weight(row).sqrt());
            }
            q.iter().zip(&q[rank..]).map(|(this, next)| next - this).collect::<Vec<f64>>()
        };
        let fill = |rows: Range<usize>, out: &mut [f64], stride: usize| {
            for (out, step) in out.chunks_mut(stride).zip(differences(rows).chunks(rank.max(1))) {
                out[..rank].copy_from_slice(step);
            }
        };
        let width = rank.max(1);
        let gram = Gram { n_rows: n_rows - 1, width, known: 0, fill: &fill, source: &[] };
        let gram = gram.compute(&Context::new())?;
        let trace: f64 = gram.iter().step_by(width + 1).sum();
        let lagged = |rows: Range<usize>| {
            let steps = differences(rows.start..rows.end + 1);
            dot(&steps, &steps[rank..])
        };
        let lagged = ml_core::blocks::reduce(n_rows - 1, 512, lagged, |a, b| a + b);
        let (n, df) = (n_rows as f64, self.df_residual() as f64);
        let first = 2.0 * (n - 1.0) - trace;
        let second = 2.0 * (3.0 * n - 4.0) - 4.0 * (trace - lagged) + dot(&gram, &gram);
        let (mean, variance) =
            (first / df, 2.0 * (second - first * first / df) / (df * (df + 2.0)));
        let size = mean * (4.0 - mean) / variance - 1.0;
        let (a, b, at) = (size * mean / 4.0, size * (1.0 - mean / 4.0), statistic / 4.0);
        let tails = [beta_below(at, a, b), beta_below(1.0 - at, b, a)];
        Ok(Statistic::new(statistic, 2.0 * tails[0].min(tails[1])))
    }
}

/// From the regression of the squared errors on the terms.
fn breusch_pagan(spread: &Solution, n_rows: usize) -> Option<Statistic> {
    let statistic = n_rows as f64 * (1.0 - spread.residual_squares / spread.total_squares);
    let df = spread.slopes.len() as f64;
    Statistic::new(statistic, chi_squared_above(statistic, df)).filter(|_| df > 0.0)
}

/// The variance inflation factors and the condition number.
fn collinearity(fit: &Solution) -> Result<(Vec<Option<f64>>, Option<f64>)> {
    // The inverse of the root has the terms' own lengths in its columns.
    let size = fit.slopes.len();
    let mut scaled = fit.root.clone();
    let mut column = vec![0.0; size];
    for (at, row) in scaled.chunks_mut(size.max(1)).enumerate() {
        for i in (0..=at).rev() {
            let root = &fit.root[i * size..][..=at];
            column[i] = (f64::from(i == at) - dot(&root[i + 1..], &column[i + 1..])) / root[i];
        }
        let length = dot(&column[..=at], &column[..=at]).sqrt();
        row.iter_mut().for_each(|cell| *cell *= length);
    }
    let mut factors = scaled.chunks(size.max(1)).map(|row| dot(row, row));
    let factors =
        fit.aliased.iter().map(|&aliased| if aliased { None } else { factors.next() }).collect();
    let values = svd(&scaled, size, size, false)?.0.values;
    Ok((factors, values.first().zip(values.last()).and_then(|(top, least)| defined(top / least))))
}
