//! Decompositions. faer stores columns where we store rows, so it sees each matrix transposed.

use faer::diag::DiagMut;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::evd::{ComputeEigenvectors, self_adjoint_evd, self_adjoint_evd_scratch};
use faer::linalg::svd::{ComputeSvdVectors, svd_scratch};
use faer::linalg::triangular_inverse::invert_lower_triangular;
use faer::{MatMut, MatRef, Par};

use super::{add_scaled, dot, transposed};
use crate::{Result, ensure, error};

/// The lower triangular L of a positive definite matrix L L'.
#[derive(Clone, Debug)]
pub struct Cholesky {
    /// Column after column, each from the diagonal down.
    columns: Vec<f64>,
    size: usize,
}

impl Cholesky {
    /// Factors a symmetric matrix; `None` if rounding leaves it not positive definite.
    pub fn new(mut matrix: Vec<f64>, size: usize) -> Option<Self> {
        let room = cholesky_in_place_scratch::<f64>(size, Par::Seq, Default::default());
        let view = MatMut::from_column_major_slice_mut(&mut matrix, size, size);
        let mut room = MemBuffer::new(room);
        let stack = MemStack::new(&mut room);
        cholesky_in_place(view, Default::default(), Par::Seq, stack, Default::default()).ok()?;
        let mut len = 0;
        for at in 0..size {
            matrix.copy_within(at * (size + 1)..(at + 1) * size, len);
            len += size - at;
        }
        matrix.truncate(len);
        matrix.shrink_to_fit();
        let factor = Self { columns: matrix, size };
        (0..size).all(|at| factor.pivot(at).is_normal()).then_some(factor)
    }

    /// A cell of the diagonal of L.
    pub fn pivot(&self, at: usize) -> f64 {
        self.column(at)[0]
    }

    fn column(&self, at: usize) -> &[f64] {
        &self.columns[at * (2 * self.size + 1 - at) / 2..][..self.size - at]
    }

    /// L', with its zeros.
    pub fn upper(&self) -> Vec<f64> {
        let mut cells = vec![0.0; self.size * self.size];
        for (at, row) in cells.chunks_exact_mut(self.size.max(1)).enumerate() {
            row[at..].copy_from_slice(self.column(at));
        }
        cells
    }

    /// Replaces `b` by the solution of `L L' x = b`.
    pub fn solve(&self, b: &mut [f64]) {
        assert_eq!(b.len(), self.size);
        for at in 0..self.size {
            b[at] /= self.pivot(at);
            let known = b[at];
            add_scaled(&mut b[at + 1..], -known, &self.column(at)[1..]);
        }
        self.solve_upper(b);
    }

    /// Replaces `b` by the solution of `L' x = b`.
    pub fn solve_upper(&self, b: &mut [f64]) {
        for at in (0..self.size).rev() {
            b[at] = (b[at] - dot(&self.column(at)[1..], &b[at + 1..])) / self.pivot(at);
        }
    }

    /// The upper triangular R for which R R' is the inverse of the matrix.
    pub fn inverse_root(&self) -> Vec<f64> {
        let mut root = vec![0.0; self.size * self.size];
        invert_lower_triangular(
            MatMut::from_column_major_slice_mut(&mut root, self.size, self.size),
            MatRef::from_column_major_slice(&self.upper(), self.size, self.size),
            Par::Seq,
        );
        root
    }
}

/// Eigenvalues or singular values, largest first, with a unit vector for each.
#[derive(Clone, Debug, PartialEq)]
pub struct Spectrum {
    /// The values.
    pub values: Vec<f64>,
    /// The vectors, one a row.
    pub vectors: Vec<f64>,
}

/// The eigenvalues and eigenvectors of a symmetric matrix.
pub fn symmetric_eigen(matrix: &[f64], size: usize) -> Result<Spectrum> {
    // Negated, because faer puts the smallest first.
    let (matrix, scale) = normalised(matrix, -1.0)?;
    let (mut values, mut vectors) = (vec![0.0; size], vec![0.0; size * size]);
    if size > 0 {
        let wanted = ComputeEigenvectors::Yes;
        let room = self_adjoint_evd_scratch::<f64>(size, wanted, Par::Seq, Default::default());
        self_adjoint_evd(
            MatRef::from_column_major_slice(&matrix, size, size),
            DiagMut::from_slice_mut(&mut values),
            Some(MatMut::from_column_major_slice_mut(&mut vectors, size, size)),
            Par::Seq,
            MemStack::new(&mut MemBuffer::new(room)),
            Default::default(),
        )
        .map_err(|_| error!(Numerical, "the eigenvalues did not converge"))?;
    }
    values.iter_mut().for_each(|value| *value *= scale);
    Ok(Spectrum { values, vectors })
}

/// The singular values of a matrix, as many as its shorter side, with their right vectors; and the
/// left vectors, one a row, if `with_left`.
pub fn svd(
    matrix: &[f64],
    n_rows: usize,
    n_cols: usize,
    with_left: bool,
) -> Result<(Spectrum, Vec<f64>)> {
    let (mut matrix, scale) = normalised(matrix, 1.0)?;
    let size = n_rows.min(n_cols);
    let (mut values, mut vectors) = (vec![0.0; size], vec![0.0; size * n_cols]);
    let mut left = vec![0.0; if with_left { size * n_rows } else { 0 }];
    if size > 0 {
        matrix = transposed(&matrix, n_rows, n_cols);
        let thin = ComputeSvdVectors::Thin;
        let wanted = if with_left { thin } else { ComputeSvdVectors::No };
        let room = svd_scratch::<f64>(n_rows, n_cols, wanted, thin, Par::Seq, Default::default());
        faer::linalg::svd::svd(
            MatRef::from_column_major_slice(&matrix, n_rows, n_cols),
            DiagMut::from_slice_mut(&mut values),
            with_left.then(|| MatMut::from_column_major_slice_mut(&mut left, n_rows, size)),
            Some(MatMut::from_column_major_slice_mut(&mut vectors, n_cols, size)),
            Par::Seq,
            MemStack::new(&mut MemBuffer::new(room)),
            Default::default(),
        )
        .map_err(|_| error!(Numerical, "the singular values did not converge"))?;
    }
    values.iter_mut().for_each(|value| *value *= scale);
    Ok((Spectrum { values, vectors }, left))
}

/// A copy whose largest cell is near 1, so that no square overflows, and the factor that undoes it.
fn normalised(matrix: &[f64], sign: f64) -> Result<(Vec<f64>, f64)> {
    let finite = matrix.iter().all(|cell| cell.is_finite());
    ensure!(finite, Numerical, "the values are too large to decompose; rescale them");
    let top = matrix.iter().fold(f64::MIN_POSITIVE, |top, cell| cell.abs().max(top));
    let scale = sign * f64::from_bits(top.to_bits() >> 52 << 52);
    Ok((matrix.iter().map(|cell| cell / scale).collect(), scale))
}

#[cfg(test)]
mod tests {
    use super::*;

    const MATRIX: [f64; 4] = [5.0, 2.0, 2.0, 2.0];

    fn assert_near(actual: &[f64], expected: &[f64]) {
        let near = actual.iter().zip(expected).all(|(a, e)| (a - e).abs() < 1e-14);
        assert!(near && actual.len() == expected.len(), "{actual:?} is not {expected:?}");
    }

    #[test]
    fn cholesky_solves_and_inverts() {
        let factor = Cholesky::new(MATRIX.to_vec(), 2).unwrap();
        let mut b = [9.0, 6.0];
        factor.solve(&mut b);
        assert_near(&b, &[1.0, 2.0]);
        let root = factor.inverse_root();
        let (top, bottom) = root.split_at(2);
        let inverse = [dot(top, top), dot(top, bottom), dot(bottom, bottom)];
        assert_near(&inverse, &[2.0 / 6.0, -2.0 / 6.0, 5.0 / 6.0]);
        assert!(Cholesky::new(vec![1.0; 4], 2).is_none());
    }

    #[test]
    fn the_largest_eigenvalue_comes_first() {
        let Spectrum { values, vectors } = symmetric_eigen(&MATRIX, 2).unwrap();
        assert_near(&values, &[6.0, 1.0]);
        assert_near(&[vectors[0] / vectors[1], vectors[2] / vectors[3]], &[2.0, -0.5]);
    }

    #[test]
    fn a_matrix_of_ones_has_one_singular_value() {
        for (n_rows, n_cols) in [(3, 5), (5, 3)] {
            let (right, left) = svd(&[1.0; 15], n_rows, n_cols, true).unwrap();
            assert_near(&right.values, &[15f64.sqrt(), 0.0, 0.0]);
            assert_near(&[left[0] * right.values[0] * right.vectors[0]], &[1.0]);
        }
    }
}
