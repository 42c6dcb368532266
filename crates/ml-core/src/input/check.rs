//! The checks that run before any algorithm sees its input.

use serde::{Deserialize, Serialize};

use super::{Features, Real};
use crate::{Result, bail, blocks, ensure, simd, with_values};

/// Category numbers must be below this.
pub const MAX_CATEGORIES: usize = 65_535;

/// Row and column numbers fit in 31 bits, so algorithms may store them as `u32`.
const MAX_SIDE: usize = i32::MAX as usize;

/// The kinds of input that an estimator or model honours, beside dense finite numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Accepts {
    /// Sparse matrices.
    pub sparse: bool,
    /// NaN as a missing value.
    pub missing: bool,
    /// Columns marked as categorical.
    pub categorical: bool,
    /// Row weights.
    pub weights: bool,
}

impl Accepts {
    /// Dense finite numbers only.
    pub const PLAIN: Self =
        Self { sparse: false, missing: false, categorical: false, weights: false };
    /// Everything.
    pub const ALL: Self = Self { sparse: true, missing: true, categorical: true, weights: true };

    /// What both accept.
    #[must_use]
    pub fn and(self, other: Self) -> Self {
        Self {
            sparse: self.sparse && other.sparse,
            missing: self.missing && other.missing,
            categorical: self.categorical && other.categorical,
            weights: self.weights && other.weights,
        }
    }
}

impl Features<'_> {
    /// Refuses training data that is empty, malformed or of a kind that is not accepted.
    pub fn check_for_training(&self, accepts: Accepts) -> Result<()> {
        let (n_rows, n_cols) = (self.n_rows(), self.n_cols());
        ensure!(n_rows > 0, Shape, "expected at least 1 row to fit, got 0");
        ensure!(n_cols > 0, Shape, "expected at least 1 column to fit, got 0");
        ensure!(
            n_rows.max(n_cols) <= MAX_SIDE,
            Limit,
            "{n_rows} rows of {n_cols} columns are past the limit of {MAX_SIDE} of either"
        );
        self.check_kind(accepts)?;
        if let Some(weights) = self.weights() {
            ensure!(accepts.weights, Unsupported, "this model cannot use row weights; remove them");
            check_weights(weights, n_rows)?;
        }
        if let Some(col) = self.categorical().iter().find(|&&col| col >= n_cols) {
            bail!(Shape, "column {col} is marked categorical, but there are only {n_cols} columns");
        }
        let block_rows = (1 << 17) / self.n_stored().div_ceil(n_rows).clamp(1, 256);
        let mut verdicts = Vec::from_iter((0..n_rows.div_ceil(block_rows)).map(|_| Ok(())));
        blocks::share(&mut verdicts, 1, &|block, verdict| {
            let rows = block * block_rows..n_rows.min((block + 1) * block_rows);
            let (x, first) = (self.rows(rows.clone()), rows.start);
            verdict[0] = x.check_values(accepts, first).and_then(|()| x.check_categories(first));
        });
        verdicts.into_iter().collect()
    }

    /// Refuses a storage or a column mark that is not accepted.
    pub(crate) fn check_kind(&self, accepts: Accepts) -> Result<()> {
        ensure!(
            accepts.sparse || !self.is_sparse(),
            Unsupported,
            "this model cannot use sparse input; pass a dense matrix"
        );
        if let (false, Some(col)) = (accepts.categorical, self.categorical().first()) {
            bail!(Unsupported, "this model cannot use categorical column {col}; one-hot encode it");
        }
        Ok(())
    }

    /// Refuses infinities and unaccepted missing values in a block that starts at `first_row`.
    pub(crate) fn check_values(&self, accepts: Accepts, first_row: usize) -> Result<()> {
        if !with_values!(self, |values| values.any_run(|run| any_refused(run, accepts.missing))) {
            return Ok(());
        }
        for row in 0..self.n_rows() {
            let mut refused = None;
            self.for_each_in_row(row, |col, value| {
                if refused.is_none() && is_refused(value, accepts.missing) {
                    refused = Some((col, value));
                }
            });
            let row = first_row + row;
            match refused {
                Some((col, value)) if value.is_nan() => bail!(
                    Data,
                    "row {row}, column {col} is missing, which this model cannot use; impute it"
                ),
                Some((col, _)) => bail!(
                    Data,
                    "row {row}, column {col} is infinite; correct it or mark it as missing"
                ),
                None => {}
            }
        }
        Ok(())
    }

    fn check_categories(&self, first_row: usize) -> Result<()> {
        let is_code =
            |value: f64| f64::from((value as u16).min(MAX_CATEGORIES as u16 - 1)) == value;
        for &col in self.categorical() {
            let stray = with_values!(self, |values| (0..values.n_rows())
                .map(|row| (first_row + row, values.get(row, col).to_f64()))
                .find(|&(_, value)| !(is_code(value) | value.is_nan())));
            if let Some((row, value)) = stray {
                bail!(
                    Data,
                    "row {row} of categorical column {col} is {value}; \
                     expected a whole number from 0 to {}",
                    MAX_CATEGORIES - 1
                );
            }
        }
        Ok(())
    }
}

#[inline(always)]
fn is_refused<T: Real>(value: T, missing_is_fine: bool) -> bool {
    !value.is_finite() & !(missing_is_fine & value.is_nan())
}

pub(crate) fn any_refused<T: Real>(values: &[T], missing_is_fine: bool) -> bool {
    simd::dispatch!(simd::level(), _ => {
        let mut any = false;
        for &value in values {
            any |= is_refused(value, missing_is_fine);
        }
        any
    })
}

/// Refuses weights unless there is one a row, none is negative and their sum is positive and finite.
pub fn check_weights(weights: &[f64], n_rows: usize) -> Result<()> {
    let n_weights = weights.len();
    ensure!(n_weights == n_rows, Shape, "expected {n_rows} weights, one a row, got {n_weights}");
    if let Some(row) = weights.iter().position(|weight| !(0.0..f64::INFINITY).contains(weight)) {
        bail!(Data, "the weight of row {row} is {}; expected zero or more", weights[row]);
    }
    let total: f64 = weights.iter().sum();
    ensure!(total > 0.0, Data, "every weight is zero, so no row counts");
    ensure!(total.is_finite(), Data, "the sum of the weights overflows; scale them down");
    Ok(())
}
