//! Rows with fewer or more columns, built in scratch space so that predicting allocates nothing.

use ml_core::{Csr, Dense, Features, Real, scratch, with_values};

/// Calls `read` on the rising `columns` of `x`, of some of its `rows` or of all, without weights or
/// categorical marks.
pub(crate) fn with_chosen<R>(
    x: Features<'_>,
    rows: Option<&[usize]>,
    columns: &[usize],
    read: impl FnOnce(Features<'_>) -> R,
) -> R {
    let n_rows = rows.map_or(x.n_rows(), <[usize]>::len);
    let row = |at: usize| rows.map_or(at, |rows| rows[at]);
    with_values!(x, |dense| chosen_dense(dense, n_rows, row, columns, read), |csr| {
        let capacity = (0..n_rows).map(|at| csr.row(row(at)).0.len()).sum();
        let cells = |at| {
            let (stored, values) = csr.row(row(at));
            let cells = stored.iter().zip(values);
            cells.filter_map(|(col, &value)| Some((columns.binary_search(col).ok()?, value)))
        };
        with_sparse(n_rows, columns.len(), capacity, cells, read)
    })
}

fn chosen_dense<T: Real, R>(
    x: Dense<'_, T>,
    n_rows: usize,
    row: impl Fn(usize) -> usize,
    columns: &[usize],
    read: impl FnOnce(Features<'_>) -> R,
) -> R {
    let mut values = scratch::zeros::<T>(n_rows * columns.len());
    for (at, out) in values.chunks_exact_mut(columns.len()).enumerate() {
        let row = row(at);
        out.iter_mut().zip(columns).for_each(|(out, &col)| *out = x.get(row, col));
    }
    read(Dense::from_rows(&values, n_rows, columns.len()).into())
}

/// Calls `read` on `x`, without weights or categorical marks, followed by `width` columns of `extra`.
pub(crate) fn with_appended<R>(
    x: Features<'_>,
    extra: &[f64],
    width: usize,
    read: impl FnOnce(Features<'_>) -> R,
) -> R {
    let (n_rows, n_cols) = (x.n_rows(), x.n_cols());
    let extra_of = |row: usize| &extra[row * width..][..width];
    with_values!(
        x,
        |_| {
            let mut values = scratch::zeros(n_rows * (n_cols + width));
            for (row, out) in values.chunks_exact_mut(n_cols + width).enumerate() {
                x.for_each_in_row(row, |col, value| out[col] = value);
                out[n_cols..].copy_from_slice(extra_of(row));
            }
            read(Dense::from_rows(&values, n_rows, n_cols + width).into())
        },
        |csr| {
            let cells = |row| {
                let (stored, values) = csr.row(row);
                let own = stored.iter().zip(values).map(|(&col, value)| (col, value.to_f64()));
                own.chain((n_cols..).zip(extra_of(row).iter().copied()))
            };
            with_sparse(n_rows, n_cols + width, x.n_stored() + extra.len(), cells, read)
        }
    )
}

fn with_sparse<T: Real, Cells: Iterator<Item = (usize, T)>, R>(
    n_rows: usize,
    n_cols: usize,
    capacity: usize,
    cells: impl Fn(usize) -> Cells,
    read: impl FnOnce(Features<'_>) -> R,
) -> R {
    let (mut offsets, mut columns) = (scratch::zeros(n_rows + 1), scratch::zeros(capacity));
    let (mut values, mut len) = (scratch::zeros(capacity), 0);
    for row in 0..n_rows {
        for cell in cells(row) {
            (columns[len], values[len]) = cell;
            len += 1;
        }
        offsets[row + 1] = len;
    }
    let matrix = Csr::new(n_cols, &offsets, &columns[..len], &values[..len]);
    read(matrix.expect("the columns rise").into())
}
