//! Everything that can be borrowed as [`Features`].

use nalgebra::{Dim, Matrix, MatrixView, RawStorage};
use nalgebra_sparse::CsrMatrix;

use super::{Csr, Dense, FeatureMatrix, Features, Real};

impl<'a, T: Real> From<Dense<'a, T>> for Features<'a> {
    #[inline]
    fn from(values: Dense<'a, T>) -> Self {
        T::dense(values).into()
    }
}

impl<'a, T: Real> From<Csr<'a, T>> for Features<'a> {
    #[inline]
    fn from(values: Csr<'a, T>) -> Self {
        T::sparse(values).into()
    }
}

impl<'a> From<&Features<'a>> for Features<'a> {
    fn from(features: &Features<'a>) -> Self {
        *features
    }
}

impl<'a> From<&'a FeatureMatrix> for Features<'a> {
    fn from(matrix: &'a FeatureMatrix) -> Self {
        matrix.view()
    }
}

impl<'a, T: Real, R: Dim, C: Dim, S: RawStorage<T, R, C>> From<&'a Matrix<T, R, C, S>>
    for Features<'a>
{
    fn from(matrix: &'a Matrix<T, R, C, S>) -> Self {
        Dense::from_matrix(matrix).into()
    }
}

impl<'a, T: Real, R: Dim, C: Dim, RS: Dim, CS: Dim> From<MatrixView<'a, T, R, C, RS, CS>>
    for Features<'a>
{
    fn from(view: MatrixView<'a, T, R, C, RS, CS>) -> Self {
        Dense::from_view(view).into()
    }
}

impl<'a, T: Real> From<&'a CsrMatrix<T>> for Features<'a> {
    fn from(matrix: &'a CsrMatrix<T>) -> Self {
        let (offsets, columns, values) = matrix.csr_data();
        Csr { n_cols: matrix.ncols(), offsets, columns, values }.into()
    }
}

impl<'a, T: Real, const COLS: usize> From<&'a [[T; COLS]]> for Features<'a> {
    fn from(rows: &'a [[T; COLS]]) -> Self {
        Dense::from_rows(rows.as_flattened(), rows.len(), COLS).into()
    }
}

impl<'a, T: Real, const COLS: usize, const ROWS: usize> From<&'a [[T; COLS]; ROWS]>
    for Features<'a>
{
    fn from(rows: &'a [[T; COLS]; ROWS]) -> Self {
        rows.as_slice().into()
    }
}

impl<'a, T: Real, const COLS: usize> From<&'a Vec<[T; COLS]>> for Features<'a> {
    fn from(rows: &'a Vec<[T; COLS]>) -> Self {
        rows.as_slice().into()
    }
}
