//! The training rows, and the one pass over them from which both solvers are made. Dense rows are
//! centred as they are read, so that an offset costs neither digits nor a copy.

use std::ops::Range;
use std::sync::OnceLock;

use ml_core::linalg::Gram;
use ml_core::simd::{self, f64x8, prelude::*};
use ml_core::{
    Context, Csr, Dense, FeatureMatrix, Features, Moments, Real, Result, blocks, ensure,
    with_values,
};
use rayon::prelude::*;

/// The most columns whose products are formed.
const MAX_PRODUCTS: usize = 512;

pub(super) struct Design<'a> {
    given: Features<'a>,
    /// The rows that count, one after another, unless `given` is just that.
    copy: Option<FeatureMatrix>,
    /// Their numbers among the given rows.
    pub(super) counted: Vec<usize>,
    pub(super) costs: Vec<f64>,
    pub(super) total_cost: f64,
    pub(super) has_intercept: bool,
    /// Empty for sparse rows.
    pub(super) centre: Vec<f64>,
    /// The mean square of each centred column.
    pub(super) column_squares: Vec<f64>,
    row_squares: OnceLock<Vec<f64>>,
}

impl<'a> Design<'a> {
    pub(super) fn new(x: Features<'a>, c: f64, has_intercept: bool) -> Result<Self> {
        let counted = x.counted_rows();
        let costs: Vec<f64> = counted.iter().map(|&row| c * x.weight(row)).collect();
        let is_ready = with_values!(x, |dense| dense.as_row_major().is_some(), |_| true);
        let copy = (!is_ready || counted.len() < x.n_rows()).then(|| x.select_rows(&counted));
        let columns = Moments::of_columns(copy.as_ref().map_or(x, FeatureMatrix::view));
        let centred = has_intercept && !x.is_sparse();
        let centre =
            columns.iter().filter(|_| !x.is_sparse()).map(|m| if centred { m.mean } else { 0.0 });
        let square = |m: &Moments| m.variance() + if centred { 0.0 } else { m.mean * m.mean };
        let (column_squares, total_cost): (Vec<f64>, f64) =
            (columns.iter().map(square).collect(), costs.iter().sum());
        let finite = (column_squares.iter().sum::<f64>() * total_cost).is_finite();
        ensure!(finite, Numerical, "the squares of the features overflow; rescale them or lower c");
        let (centre, row_squares) = (centre.collect(), OnceLock::new());
        Ok(Self {
            given: x,
            copy,
            counted,
            costs,
            total_cost,
            has_intercept,
            centre,
            column_squares,
            row_squares,
        })
    }

    fn x(&self) -> Features<'_> {
        self.copy.as_ref().map_or(self.given, FeatureMatrix::view)
    }

    pub(super) fn n_rows(&self) -> usize {
        self.costs.len()
    }

    pub(super) fn n_cols(&self) -> usize {
        self.column_squares.len()
    }

    /// The mean squared length of a centred row.
    pub(super) fn mean_square(&self) -> f64 {
        self.column_squares.iter().sum()
    }

    /// The dual is well conditioned when rows are nearly independent, or short for their cost, as in text.
    pub(super) fn suits_descent(&self) -> bool {
        let stiffness = self.mean_square() * self.total_cost / self.n_rows() as f64;
        if self.x().is_sparse() {
            stiffness <= 10.0 || (self.n_cols() > self.n_rows() && stiffness <= 1e4)
        } else {
            self.n_cols() > 2 * self.n_rows()
        }
    }

    /// How many passes over the rows cost as much as their [`products`](Self::products).
    pub(super) fn passes_in_products(&self) -> usize {
        let suits = !self.x().is_sparse() && self.n_cols() <= MAX_PRODUCTS.min(self.n_rows() / 8);
        if suits { 4 + self.n_cols() / 24 } else { usize::MAX }
    }

    /// The products of each two centred columns and the intercept's, summed over dense `rows` under
    /// their costs.
    pub(super) fn products(&self, rows: &[u32], context: &Context) -> Result<Vec<f64>> {
        let n_cols = self.n_cols();
        let fill = |places: Range<usize>, out: &mut [f64], stride: usize| {
            with_values!(
                self.x(),
                |dense| simd::dispatch!(simd::level(), _ => {
                    for (&row, out) in rows[places].iter().zip(out.chunks_mut(stride)) {
                        let root = self.costs[row as usize].sqrt();
                        let values = dense.as_row(row as usize).unwrap_or_default();
                        for ((out, value), centre) in out.iter_mut().zip(values).zip(&self.centre) {
                            *out = (value.to_f64() - centre) * root;
                        }
                        out[n_cols] = if self.has_intercept { root } else { 0.0 };
                    }
                }),
                |_| unreachable!("the rows are dense")
            )
        };
        Gram { n_rows: rows.len(), width: n_cols + 1, known: 0, fill: &fill, source: &[] }
            .compute(context)
    }

    /// The squared length of each centred row.
    pub(super) fn row_squares(&self) -> &[f64] {
        self.row_squares.get_or_init(|| {
            let square = |row| {
                let mut sum = 0.0;
                self.x().for_each_in_row(row, |col, v| {
                    sum += (v - self.centre.get(col).unwrap_or(&0.0)).powi(2)
                });
                sum
            };
            (0..self.n_rows()).map(square).collect()
        })
    }

    /// Sums two terms over the rows.
    pub(super) fn sum_rows(&self, terms: impl Fn(usize) -> [f64; 2] + Sync) -> [f64; 2] {
        let add = |[a, b]: [f64; 2], [c, d]: [f64; 2]| [a + c, b + d];
        blocks::reduce(self.n_rows(), 1 << 13, |rows| rows.map(&terms).fold([0.0; 2], add), add)
    }

    /// For each of `rows` in turn, calls `step` with its place in the list and its product with `read`,
    /// or else with `sums`, and adds the row times the answer to `sums`.
    pub(super) fn pass(
        &self,
        rows: &[u32],
        read: Option<&[f64]>,
        sums: &mut [f64],
        step: impl FnMut(usize, f64) -> f64,
    ) {
        with_values!(
            self.x(),
            |dense| pass(Centred::new(dense, &self.centre), rows, read, sums, step),
            |csr| { pass(csr, rows, read, sums, step) }
        )
    }

    /// Writes the margin of each of `rows` under `weights`, and returns the sum of the rows, each times
    /// `scale` of its number and margin. Both vectors end with the intercept's entry.
    pub(super) fn margins_and_sum(
        &self,
        rows: &[u32],
        weights: &[f64],
        margins: &mut [f64],
        scale: impl Fn(usize, f64) -> f64 + Sync,
    ) -> Vec<f64> {
        let (n_cols, intercept) = (self.n_cols(), weights[self.n_cols()]);
        let block = (32 * n_cols).max(1 << 16) / (self.x().n_stored() / self.n_rows() + 1);
        let partial = |(rows, margins): (&[u32], &mut [f64])| {
            let (mut sums, mut total) = (vec![0.0; n_cols + 1], 0.0);
            self.pass(rows, Some(&weights[..n_cols]), &mut sums[..n_cols], |at, product| {
                margins[at] = product + intercept;
                let scale = scale(rows[at] as usize, margins[at]);
                total += scale;
                scale
            });
            sums[n_cols] = if self.has_intercept { total } else { 0.0 };
            sums
        };
        let partials: Vec<_> =
            rows.par_chunks(block).zip(margins.par_chunks_mut(block)).map(partial).collect();
        partials.into_iter().fold(vec![0.0; n_cols + 1], blocks::add)
    }
}

fn pass(
    x: impl Rows,
    rows: &[u32],
    read: Option<&[f64]>,
    sums: &mut [f64],
    mut step: impl FnMut(usize, f64) -> f64,
) {
    simd::dispatch!(simd::level(), simd => {
        for (at, &row) in rows.iter().enumerate() {
            if let Some(&later) = rows.get(at + 2) {
                x.prefetch(later as usize);
            }
            let scale = step(at, x.dot(simd, row as usize, read.unwrap_or(sums)));
            if scale != 0.0 {
                x.add(simd, row as usize, scale, sums);
            }
        }
    })
}

trait Rows {
    /// Starts loading a row. Coordinate descent takes short rows in an order that no processor guesses.
    #[inline(always)]
    fn prefetch(&self, _row: usize) {}
    fn dot<S: Simd>(&self, simd: S, row: usize, weights: &[f64]) -> f64;
    fn add<S: Simd>(&self, simd: S, row: usize, scale: f64, sums: &mut [f64]);
}

struct Centred<'a, T> {
    values: &'a [T],
    centre: &'a [f64],
}

impl<'a, T: Real> Centred<'a, T> {
    fn new(x: Dense<'a, T>, centre: &'a [f64]) -> Self {
        Self { values: x.as_row_major().expect("rows one after another"), centre }
    }

    #[inline(always)]
    fn row(&self, row: usize) -> (&[[T; 8]], &[T]) {
        self.values[row * self.centre.len()..][..self.centre.len()].as_chunks()
    }
}

#[inline(always)]
fn centred<S: Simd, T: Real>(simd: S, values: &[T; 8], centre: &[f64; 8]) -> f64x8<S> {
    let mut wide = [0.0; 8];
    for lane in 0..8 {
        wide[lane] = values[lane].to_f64();
    }
    f64x8::load_array(simd, wide) - f64x8::load_array_ref(simd, centre)
}

impl<T: Real> Rows for Centred<'_, T> {
    #[inline(always)]
    fn dot<S: Simd>(&self, simd: S, row: usize, weights: &[f64]) -> f64 {
        let ((lines, rest), centre, weights) =
            (self.row(row), self.centre.as_chunks(), weights.as_chunks());
        let (mut sums, mut last) = ([f64x8::splat(simd, 0.0); 2], 0.0);
        for ((values, centre), weights) in lines.iter().zip(centre.0).zip(weights.0) {
            let weights = f64x8::load_array_ref(simd, weights);
            sums = [sums[1], centred(simd, values, centre).mul_add(weights, sums[0])];
        }
        for ((value, centre), weight) in rest.iter().zip(centre.1).zip(weights.1) {
            last += (value.to_f64() - centre) * weight;
        }
        (sums[0] + sums[1]).reduce_sum() + last
    }

    #[inline(always)]
    fn add<S: Simd>(&self, simd: S, row: usize, scale: f64, sums: &mut [f64]) {
        let ((lines, rest), centre, sums) =
            (self.row(row), self.centre.as_chunks(), sums.as_chunks_mut());
        for ((values, centre), sums) in lines.iter().zip(centre.0).zip(sums.0) {
            centred(simd, values, centre)
                .mul_add(scale, f64x8::load_array_ref(simd, sums))
                .store_array(sums);
        }
        for ((value, centre), sum) in rest.iter().zip(centre.1).zip(sums.1) {
            *sum += (value.to_f64() - centre) * scale;
        }
    }
}

#[inline(always)]
fn prefetch<T>(values: &[T]) {
    for line in values.chunks(64 / size_of::<T>()) {
        simd::prefetch(line.as_ptr());
    }
}

impl<T: Real> Rows for Csr<'_, T> {
    #[inline(always)]
    fn prefetch(&self, row: usize) {
        let (columns, values) = self.row(row);
        prefetch(columns);
        prefetch(values);
    }

    #[inline(always)]
    fn dot<S: Simd>(&self, _: S, row: usize, weights: &[f64]) -> f64 {
        let ((columns, values), mut sums) = (self.row(row), [0.0; 2]);
        for (&col, value) in columns.iter().zip(values) {
            sums = [sums[1], sums[0] + weights[col] * value.to_f64()];
        }
        sums[0] + sums[1]
    }

    #[inline(always)]
    fn add<S: Simd>(&self, _: S, row: usize, scale: f64, sums: &mut [f64]) {
        self.for_each_in_row(row, |col, value| sums[col] += scale * value.to_f64());
    }
}
