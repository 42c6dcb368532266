//! The leading singular values and right vectors, by the cheapest route that keeps their digits.
//!
//! The cross products of the shorter side are formed if that side is small, and applied through
//! the data if not. Products square the condition number, so dense data whose wanted values reach far
//! below the largest takes a second, more careful step.

use std::ops::Range;

use ml_core::linalg::{Gram, Spectrum, product, svd, symmetric_eigen, transposed};
use ml_core::{Context, Dense, Features, Precision, Result, ensure, scratch};

use super::lanczos::{self, Lanczos};
use crate::passes::{
    LinearMap, Operator, Scatter, centres_and_squares, check_finite, outer_gram, pack,
};

/// Beyond these sides, iterating costs less than forming the products.
const MAX_DENSE: usize = 2048;
const MAX_SPARSE: usize = 512;
/// The most cells in the components, or in a matrix of products.
const MAX_CELLS: usize = 1 << 28;
/// An eigenvalue below this share of the largest has lost more than half of its digits.
const FAINT: f64 = 1e-7;
const FAINT_IN_F32: f64 = 1e-4;

pub(super) struct Request<'a> {
    pub(super) x: Features<'a>,
    pub(super) count: usize,
    pub(super) centred: bool,
    pub(super) seed: u64,
    pub(super) context: &'a Context,
}

pub(super) struct Found {
    pub(super) leading: Spectrum,
    pub(super) centres: Vec<f64>,
    /// Each column's squares about its centre.
    pub(super) squares: Vec<f64>,
    pub(super) converged: bool,
}

fn is_faint(values: &[f64], floor: f64) -> bool {
    values.last().is_some_and(|&least| least <= floor * values[0])
}

fn roots(mut spectrum: Spectrum) -> Spectrum {
    spectrum.values.iter_mut().for_each(|value| *value = value.max(0.0).sqrt());
    spectrum
}

fn truncated(mut spectrum: Spectrum, count: usize) -> Spectrum {
    let size = spectrum.vectors.len() / spectrum.values.len();
    spectrum.values.truncate(count);
    spectrum.vectors.truncate(count * size);
    spectrum
}

impl Request<'_> {
    pub(super) fn solve(&self) -> Result<Found> {
        let found = self.by_best_route()?;
        let mut has_spread = false;
        if found.squares.iter().all(|&square| square < f64::MIN_POSITIVE / f64::EPSILON) {
            for row in self.x.counted_rows() {
                self.x.for_each_in_row(row, |col, value| {
                    has_spread |= value != found.centres.get(col).copied().unwrap_or(0.0);
                });
            }
        }
        ensure!(
            !has_spread,
            Numerical,
            "the values are so small that their squares underflow; rescale the columns"
        );
        Ok(found)
    }

    fn by_best_route(&self) -> Result<Found> {
        let (x, count) = (self.x, self.count);
        let side = x.n_rows().min(x.n_cols());
        let most = if x.is_sparse() { MAX_SPARSE } else { MAX_DENSE };
        let iterate = side > most && lanczos::suits(side, count);
        ensure!(
            count * x.n_cols() <= MAX_CELLS && (iterate || side * side <= MAX_CELLS),
            Limit,
            "{count} components of {} columns are too many to hold; lower n_components",
            x.n_cols()
        );
        if !iterate && x.n_cols() <= x.n_rows() {
            return self.by_columns();
        }
        let (centres, squares) = centres_and_squares(x, self.centred)?;
        let operator = Operator::new(x, centres);
        let (leading, converged) = if x.n_cols() <= x.n_rows() {
            let (spectrum, converged) =
                self.lanczos(side, 1e-6).run(&|v| self.inner(&operator, v))?;
            (roots(spectrum), converged)
        } else {
            self.by_rows(&operator, iterate)?
        };
        Ok(Found { leading, centres: operator.centre, squares, converged })
    }

    fn lanczos(&self, size: usize, tol: f64) -> Lanczos<'_> {
        Lanczos { size, count: self.count, tol, seed: self.seed, context: self.context }
    }

    /// The leading eigenpairs of a matrix that is in memory.
    fn eigen(&self, matrix: &[f64], size: usize, tol: f64) -> Result<Spectrum> {
        if lanczos::suits(size, self.count) {
            let matrix = Dense::from_rows(matrix, size, size);
            let apply =
                |block: &[f64]| product(matrix, Dense::from_rows(block, size, block.len() / size));
            if let (spectrum, true) = self.lanczos(size, tol).run(&apply)? {
                return Ok(spectrum);
            }
        }
        Ok(truncated(symmetric_eigen(matrix, size)?, self.count))
    }

    fn by_columns(&self) -> Result<Found> {
        let Self { x, centred, context, .. } = *self;
        let found = |scatter: Scatter<'_>, leading| {
            let squares = (0..x.n_cols()).map(|col| scatter.squares(col).max(0.0)).collect();
            Ok(Found { leading, centres: scatter.means, squares, converged: true })
        };
        if x.precision() == Precision::F32
            && !x.is_sparse()
            && let Ok(scatter) = Scatter::of(x, None, centred, Precision::F32, context)
            && scatter.is_clear_of_underflow()
        {
            let spectrum = self.eigen(&scatter.xx, x.n_cols(), 1e-6)?;
            if !is_faint(&spectrum.values, FAINT_IN_F32) {
                return found(scatter, roots(spectrum));
            }
        }
        let scatter = Scatter::of(x, None, centred, Precision::F64, context)?;
        let spectrum = self.eigen(&scatter.xx, x.n_cols(), 1e-11)?;
        let is_faint = is_faint(&spectrum.values, FAINT);
        let leading = if is_faint { self.rotated(&scatter)? } else { roots(spectrum) };
        found(scatter, leading)
    }

    /// Takes the products again along the first estimate's axes. They are then nearly diagonal, so
    /// small values are no longer differences of large ones (as in Cholesky QR done twice).
    fn rotated(&self, scatter: &Scatter<'_>) -> Result<Spectrum> {
        let (x, size) = (self.x, self.x.n_cols());
        let axes = symmetric_eigen(&scatter.xx, size)?.vectors;
        let map = LinearMap::new(Vec::new(), transposed(&axes, size, size), vec![0.0; size]);
        let fill = |rows: Range<usize>, out: &mut [f64], stride: usize| {
            let [mut block, mut turned] = [(); 2].map(|()| scratch::zeros(rows.len() * size));
            pack(x.rows(rows.clone()), None, &scatter.means, &mut block, size);
            map.write(Dense::from_rows(&block, rows.len(), size).into(), &mut turned);
            for ((row, turned), out) in rows.zip(turned.chunks(size)).zip(out.chunks_mut(stride)) {
                let root = x.weight(row).sqrt();
                out.iter_mut().zip(turned).for_each(|(out, value)| *out = root * value);
            }
        };
        let gram = Gram { n_rows: x.n_rows(), width: size, known: 0, fill: &fill, source: &[] };
        let mut cells = gram.compute(self.context)?;
        let lengths: Vec<f64> = cells.iter().step_by(size + 1).map(|cell| cell.sqrt()).collect();
        for (at, cell) in cells.iter_mut().enumerate().filter(|(_, cell)| **cell != 0.0) {
            *cell /= (lengths[at / size] * lengths[at % size]).max(f64::MIN_POSITIVE);
        }
        let Spectrum { values, vectors: mut factor } = roots(symmetric_eigen(&cells, size)?);
        factor
            .iter_mut()
            .enumerate()
            .for_each(|(at, c)| *c *= values[at / size] * lengths[at % size]);
        let Spectrum { values, vectors } =
            truncated(svd(&factor, size, size, false)?.0, self.count);
        let vectors = product(
            Dense::from_rows(&vectors, self.count, size),
            Dense::from_rows(&axes, size, size),
        );
        Ok(Spectrum { values, vectors })
    }

    /// The columns' cross products times a block of vectors.
    fn inner(&self, operator: &Operator<'_>, block: &[f64]) -> Vec<f64> {
        let (len, width) = (block.len(), block.len() / self.x.n_cols());
        let (_, mut out) =
            operator.round_trip(&[block, &vec![0.0; width]].concat(), &|rows, outputs| {
                self.scale_rows(rows.start, outputs, width, |weight| weight);
                0.0
            });
        out.truncate(len);
        out
    }

    fn scale_rows(&self, first: usize, values: &mut [f64], width: usize, factor: fn(f64) -> f64) {
        let weights = self.x.weights().map_or(&[][..], |weights| &weights[first..]);
        for (row, &weight) in values.chunks_mut(width).zip(weights) {
            row.iter_mut().for_each(|value| *value *= factor(weight));
        }
    }

    /// The transposed, weighted matrix times a block of vectors, with a last row of zeros.
    fn pull_back(&self, operator: &Operator<'_>, mut block: Vec<f64>) -> Vec<f64> {
        let width = block.len() / self.x.n_rows();
        self.scale_rows(0, &mut block, width, f64::sqrt);
        let mut out = operator.transposed_times(&block);
        out[self.x.n_cols() * width..].fill(0.0);
        out
    }

    /// For a wide matrix: the left vectors first, and from them the right ones.
    fn by_rows(&self, operator: &Operator<'_>, iterate: bool) -> Result<(Spectrum, bool)> {
        let (x, count) = (self.x, self.count);
        let (n_rows, n_cols) = (x.n_rows(), x.n_cols());
        let outer = |block: &[f64]| {
            let mut out = operator.times(&self.pull_back(operator, block.to_vec()));
            self.scale_rows(0, &mut out, block.len() / n_rows, f64::sqrt);
            out
        };
        let (left, converged) = if iterate {
            self.lanczos(n_rows, 1e-6).run(&outer)?
        } else if x.is_sparse() {
            let mut cells = Vec::with_capacity(n_rows * n_rows);
            for first in (0..n_rows).step_by(8) {
                self.context.check()?;
                let width = 8.min(n_rows - first);
                let units: Vec<f64> = (0..n_rows * width)
                    .map(|at| f64::from(at / width == first + at % width))
                    .collect();
                cells.extend(transposed(&outer(&units), n_rows, width));
            }
            (self.eigen(&cells, n_rows, 1e-11)?, true)
        } else {
            let left =
                self.eigen(&outer_gram(x, &operator.centre, self.context)?, n_rows, 1e-11)?;
            // Centring alone takes away the last direction.
            let floor = if x.precision() == Precision::F32 { FAINT_IN_F32 } else { FAINT };
            if is_faint(&left.values[..count.min(n_rows - usize::from(self.centred))], floor) {
                let mut values = vec![0.0; n_rows * n_cols];
                pack(x, None, &operator.centre, &mut values, n_cols);
                self.scale_rows(0, &mut values, n_cols, f64::sqrt);
                return Ok((truncated(svd(&values, n_rows, n_cols, false)?.0, count), true));
            }
            (left, true)
        };
        let Spectrum { mut values, vectors: left } = roots(left);
        let mut vectors = Vec::with_capacity(count * n_cols);
        for left in left.chunks(8 * n_rows) {
            let width = left.len() / n_rows;
            let right = self.pull_back(operator, transposed(left, width, n_rows));
            vectors.extend(transposed(&right[..n_cols * width], n_cols, width));
        }
        check_finite(&vectors)?;
        let (floor, mut random) =
            (values[0] * 3e-7, ml_core::seed::stream(self.seed, u64::from(u32::MAX)));
        for (at, value) in values.iter_mut().enumerate() {
            let (earlier, vector) = vectors[..(at + 1) * n_cols].split_at_mut(at * n_cols);
            if *value <= floor {
                *value = 0.0;
                lanczos::draw_orthogonal(vector, earlier, &mut random);
            }
            lanczos::normalise(vector);
        }
        Ok((Spectrum { values, vectors }, converged))
    }
}
