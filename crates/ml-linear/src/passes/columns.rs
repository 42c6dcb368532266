//! A copy of a matrix stored by columns, without its zeros.

use ml_core::{Features, Real, with_values};

pub(crate) struct Columns {
    offsets: Vec<usize>,
    rows: Vec<u32>,
    values: Vec<f64>,
}

impl Columns {
    /// Dense columns lose their `centre` on the way; sparse ones stay as they are.
    pub(crate) fn new(x: Features<'_>, centre: &[f64]) -> Self {
        let (n_rows, n_cols) = (x.n_rows(), x.n_cols());
        with_values!(
            x,
            |dense| {
                let mut values = vec![0.0; n_rows * n_cols];
                dense.transpose().copy_to(&mut values);
                for (column, centre) in values.chunks_exact_mut(n_rows).zip(centre) {
                    column.iter_mut().for_each(|value| *value -= centre);
                }
                let offsets = (0..=n_cols).map(|col| col * n_rows).collect();
                Self { offsets, rows: (0..n_cols).flat_map(|_| 0..n_rows as u32).collect(), values }
            },
            |sparse| {
                let (offsets, rows, values) = sparse.by_columns();
                Self { offsets, rows, values: values.into_iter().map(Real::to_f64).collect() }
            }
        )
    }

    /// The row number and value of each stored cell of a column.
    #[inline(always)]
    pub(crate) fn column(&self, col: usize) -> impl Iterator<Item = (usize, f64)> + Clone {
        let span = self.offsets[col]..self.offsets[col + 1];
        self.rows[span.clone()].iter().zip(&self.values[span]).map(|(&row, &v)| (row as usize, v))
    }
}
