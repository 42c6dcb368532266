//! The owned counterpart of [`Features`].

use nalgebra::DMatrix;

use super::features::check_value_count;
use super::{Csr, Dense, Features, Precision, Real};
use crate::{Result, memory, with_values};

/// An owned matrix of features, dense or sparse, in either precision. Transformers return it, and
/// a reference to it can be passed wherever [`Features`] are expected.
#[derive(Clone, Debug, PartialEq)]
pub struct FeatureMatrix {
    n_rows: usize,
    n_cols: usize,
    layout: Layout,
    values: Values,
    categorical: Vec<usize>,
    weights: Option<Vec<f64>>,
}

#[derive(Clone, Debug, PartialEq)]
enum Layout {
    RowMajor,
    ColumnMajor,
    Sparse { offsets: Vec<usize>, columns: Vec<usize> },
}

#[derive(Clone, Debug, PartialEq)]
enum Values {
    F32(Vec<f32>),
    F64(Vec<f64>),
}

impl FeatureMatrix {
    /// Values stored row after row.
    pub fn row_major<T: Real>(values: Vec<T>, n_rows: usize, n_cols: usize) -> Result<Self> {
        check_value_count(values.len(), n_rows, n_cols)?;
        Ok(Self::new(n_rows, n_cols, Layout::RowMajor, values))
    }

    /// Values stored column after column.
    pub fn column_major<T: Real>(values: Vec<T>, n_rows: usize, n_cols: usize) -> Result<Self> {
        check_value_count(values.len(), n_rows, n_cols)?;
        Ok(Self::new(n_rows, n_cols, Layout::ColumnMajor, values))
    }

    /// Values in compressed sparse rows, as [`Csr::new`] describes them.
    pub fn sparse<T: Real>(
        n_cols: usize,
        offsets: Vec<usize>,
        columns: Vec<usize>,
        values: Vec<T>,
    ) -> Result<Self> {
        let n_rows = Csr::new(n_cols, &offsets, &columns, &values)?.n_rows();
        Ok(Self::new(n_rows, n_cols, Layout::Sparse { offsets, columns }, values))
    }

    fn new<T: Real>(n_rows: usize, n_cols: usize, layout: Layout, values: Vec<T>) -> Self {
        let values = match T::PRECISION {
            Precision::F32 => Values::F32(bytemuck::cast_vec(values)),
            Precision::F64 => Values::F64(bytemuck::cast_vec(values)),
        };
        Self { n_rows, n_cols, layout, values, categorical: Vec::new(), weights: None }
    }

    /// Marks columns as categorical; see [`Features::with_categorical`].
    #[must_use]
    pub fn with_categorical(self, columns: Vec<usize>) -> Self {
        Self { categorical: columns, ..self }
    }

    /// Sets or removes the weights of the rows.
    #[must_use]
    pub fn with_optional_weights(self, weights: Option<Vec<f64>>) -> Self {
        Self { weights, ..self }
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.n_rows
    }

    /// The number of columns.
    pub fn n_cols(&self) -> usize {
        self.n_cols
    }

    /// Borrows the matrix.
    pub fn view(&self) -> Features<'_> {
        let features = match &self.values {
            Values::F32(values) => self.view_of(values),
            Values::F64(values) => self.view_of(values),
        };
        features.with_categorical(&self.categorical).with_optional_weights(self.weights.as_deref())
    }

    fn view_of<'a, T: Real>(&'a self, values: &'a [T]) -> Features<'a> {
        let Self { n_rows, n_cols, .. } = *self;
        match &self.layout {
            Layout::RowMajor => Dense::from_rows(values, n_rows, n_cols).into(),
            Layout::ColumnMajor => Dense::from_rows(values, n_cols, n_rows).transpose().into(),
            Layout::Sparse { offsets, columns } => Csr { n_cols, offsets, columns, values }.into(),
        }
    }

    /// The values, if they are `f64` and stored row after row.
    pub fn as_rows_mut(&mut self) -> Option<&mut [f64]> {
        match (&self.layout, &mut self.values) {
            (Layout::RowMajor, Values::F64(values)) => Some(values),
            _ => None,
        }
    }

    /// A dense copy in double precision, row after row.
    pub fn to_vec(&self) -> Vec<f64> {
        let mut values = vec![0.0; self.n_rows * self.n_cols];
        self.view().copy_to(&mut values);
        values
    }

    /// A dense nalgebra copy in double precision.
    pub fn to_dmatrix(&self) -> DMatrix<f64> {
        DMatrix::from_row_slice(self.n_rows, self.n_cols, &self.to_vec())
    }
}

impl Features<'_> {
    /// A copy of `rows`, which may repeat, with their weights. Sparse rows stay sparse.
    pub fn select_rows(&self, rows: &[usize]) -> FeatureMatrix {
        let weights = self.weights().map(|weights| rows.iter().map(|&row| weights[row]).collect());
        with_values!(self, |dense| dense_rows(dense, rows), |csr| sparse_rows(csr, rows))
            .with_categorical(self.categorical().to_vec())
            .with_optional_weights(weights)
    }
}

fn dense_rows<T: Real>(x: Dense<'_, T>, rows: &[usize]) -> FeatureMatrix {
    let mut values = memory::with_capacity(rows.len() * x.n_cols());
    for &row in rows {
        match x.as_row(row) {
            Some(row) => values.extend_from_slice(row),
            None => values.extend((0..x.n_cols()).map(|col| x.get(row, col))),
        }
    }
    FeatureMatrix::new(rows.len(), x.n_cols(), Layout::RowMajor, values)
}

fn sparse_rows<T: Real>(x: Csr<'_, T>, rows: &[usize]) -> FeatureMatrix {
    let (mut offsets, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
    for &row in rows {
        let (row_columns, row_values) = x.row(row);
        columns.extend_from_slice(row_columns);
        values.extend_from_slice(row_values);
        offsets.push(values.len());
    }
    FeatureMatrix::new(rows.len(), x.n_cols(), Layout::Sparse { offsets, columns }, values)
}
