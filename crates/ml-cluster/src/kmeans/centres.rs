//! A set of centres, and the distances to them from rows in any storage.

use std::fmt;
use std::sync::{Arc, OnceLock};

use ml_core::tile::{self, Affine, Lanes, Pairing};
use ml_core::{Dense, Features, Real, Storage, blocks, math, scratch, simd, with_values};
use serde::{Deserialize, Serialize};

use super::packed::{Packed, square};

/// Centres, one after another.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Centres {
    pub(super) n_cols: usize,
    pub(super) values: Vec<f64>,
    #[serde(skip)]
    forms: Arc<Forms>,
}

/// Each is made when rows of its kind first need it.
#[derive(Default)]
struct Forms {
    single: OnceLock<Packed<f32>>,
    double: OnceLock<Packed<f64>>,
    sparse: OnceLock<Affine>,
}

/// Runs `$dense` on the typed rows and the centres packed for them, or else `$sparse`.
macro_rules! by_storage {
    ($centres:expr, $x:expr, |$rows:ident, $packed:ident| $dense:expr, $sparse:expr) => {{
        let Centres { n_cols, values, forms } = $centres;
        match $x.storage() {
            Storage::Dense32($rows) => {
                let $packed = forms.single.get_or_init(|| Packed::new(values, *n_cols));
                $dense
            }
            Storage::Dense64($rows) => {
                let $packed = forms.double.get_or_init(|| Packed::new(values, *n_cols));
                $dense
            }
            Storage::Sparse32(_) | Storage::Sparse64(_) => $sparse,
        }
    }};
}

impl Centres {
    pub(super) fn new(values: Vec<f64>, n_cols: usize) -> Self {
        Self { n_cols, values, forms: Arc::default() }
    }

    /// Centres at some rows of `x`.
    pub(super) fn at(x: Features<'_>, rows: &[usize]) -> Self {
        Self::new(x.select_rows(rows).to_vec(), x.n_cols())
    }

    pub(crate) fn len(&self) -> usize {
        self.values.len() / self.n_cols
    }

    /// The distance from one centre to a centre of `other`.
    pub(crate) fn distance(&self, own: usize, other: &Self, theirs: usize) -> f64 {
        simd::dispatch!(simd::level(), _ => square(self.get(own), other.get(theirs))).sqrt()
    }

    pub(super) fn get(&self, label: usize) -> &[f64] {
        &self.values[label * self.n_cols..][..self.n_cols]
    }

    /// The rows of `x` that make a task worth a thread and fit in the cache.
    pub(super) fn block_rows(&self, x: Features<'_>) -> usize {
        let per_row = x.n_stored() / x.n_rows().max(1) + self.len();
        ((1 << 17) / per_row).clamp(48, 2048).next_multiple_of(192)
    }

    /// The nearest centre of each row, on all threads.
    pub(super) fn labels(&self, x: Features<'_>) -> Vec<i32> {
        self.by_blocks(x, |_, block, out| _ = self.write_labels(block, out))
    }

    /// The squared distance from each row to the centre of its label, on all threads.
    pub(crate) fn own_squares(&self, x: Features<'_>, labels: &[i32]) -> Vec<f64> {
        self.by_blocks(x, |start, block, out| self.write_own_squares(block, &labels[start..], out))
    }

    /// The squared distance from each row to its nearest centre, on all threads.
    pub(super) fn nearest_squares(&self, x: Features<'_>) -> Vec<f64> {
        self.by_blocks(x, |_, block, out| {
            let mut labels = scratch::zeros(out.len());
            self.write_labels(block, &mut labels);
            self.write_own_squares(block, &labels, out);
        })
    }

    /// The weighted sum of [`own_squares`](Self::own_squares), without storing them.
    pub(super) fn inertia(&self, x: Features<'_>, labels: &[i32]) -> f64 {
        let partial = |rows: std::ops::Range<usize>| {
            let (block, mut squares) = (x.rows(rows.clone()), scratch::zeros(rows.len()));
            self.write_own_squares(block, &labels[rows], &mut squares);
            squares.iter().enumerate().map(|(row, square)| block.weight(row) * square).sum()
        };
        blocks::reduce(x.n_rows(), 4 * self.block_rows(x), partial, |a: f64, b| a + b)
    }

    fn by_blocks<U: Clone + Default + Send>(
        &self,
        x: Features<'_>,
        write: impl Fn(usize, Features<'_>, &mut [U]) + Sync,
    ) -> Vec<U> {
        let mut out = vec![U::default(); x.n_rows()];
        blocks::share(&mut out, self.block_rows(x), &|start, out| {
            write(start, x.rows(start..start + out.len()), out);
        });
        out
    }

    /// Writes the nearest centre of each row of a block; of equals, the first. Returns true if
    /// that has proved the rows finite.
    pub(super) fn write_labels(&self, x: Features<'_>, out: &mut [i32]) -> bool {
        by_storage!(
            self,
            x,
            |rows, packed| {
                let mut leads = scratch::zeros(out.len());
                rows.with_row_major(|rows| packed.scan(rows, out, &mut leads))
            },
            {
                self.for_each_sparse_row(x, |row, squares| {
                    squares.iter_mut().for_each(|square| *square = -*square);
                    out[row] = math::argmax(squares) as i32;
                });
                false
            }
        )
    }

    /// Writes the squared distance from each row of a block to each centre.
    pub(super) fn write_squares(&self, x: Features<'_>, out: &mut [f64]) {
        let k = self.len();
        by_storage!(
            self,
            x,
            |rows, packed| dense_squares(rows, packed, k, out),
            self.for_each_sparse_row(x, |row, squares| out[row * k..][..k]
                .copy_from_slice(squares))
        )
    }

    fn write_own_squares(&self, x: Features<'_>, labels: &[i32], out: &mut [f64]) {
        by_storage!(
            self,
            x,
            |rows, packed| dense_own_squares(rows, packed, labels, out),
            self.for_each_sparse_row(x, |row, squares| out[row] = squares[labels[row] as usize])
        )
    }

    /// Expands each square into norms and a product, so that only stored values cost time.
    fn for_each_sparse_row(&self, x: Features<'_>, mut visit: impl FnMut(usize, &mut [f64])) {
        let k = self.len();
        let affine = self.forms.sparse.get_or_init(|| {
            let by_column = Dense::from_rows(&self.values, k, self.n_cols).transpose();
            let norm =
                |centre| simd::dispatch!(simd::level(), simd => tile::dot(simd, centre, centre));
            let norms = self.values.chunks_exact(self.n_cols).map(norm);
            Affine::new(by_column.row_major().into_owned(), norms.collect())
        });
        let mut squares = scratch::zeros(x.n_rows() * k);
        affine.write(x, |value| -2.0 * value, &mut squares);
        for (row, squares) in squares.chunks_exact_mut(k).enumerate() {
            let norm = sparse_norm(x, row);
            for (label, sum) in squares.iter_mut().enumerate() {
                *sum += norm;
                // Most digits have cancelled, or a norm has overflowed.
                if *sum < 1e-6 * norm || sum.is_nan() {
                    let mut dense = scratch::zeros::<f64>(self.n_cols);
                    x.rows(row..row + 1).copy_to(&mut dense);
                    *sum = square(&dense, self.get(label));
                }
            }
            visit(row, squares);
        }
    }
}

/// The sum of the squares of a sparse row.
pub(crate) fn sparse_norm(x: Features<'_>, row: usize) -> f64 {
    fn of<T: Real>(values: &[T]) -> f64 {
        let (mut sums, (lines, rest)) = ([0.0; 8], values.as_chunks::<8>());
        for line in lines {
            sums.iter_mut().zip(line).for_each(|(sum, value)| *sum += value.to_f64().powi(2));
        }
        sums.into_iter().chain(rest.iter().map(|value| value.to_f64().powi(2))).sum()
    }
    with_values!(x, |dense| dense.rows(row..row + 1).with_row_major(of), |csr| of(csr.row(row).1))
}

fn dense_squares<T: Lanes>(x: Dense<'_, T>, centres: &Packed<T>, k: usize, out: &mut [f64]) {
    x.with_row_major(|rows| {
        tile::sweep(Pairing::SquaredGap, rows, &centres.panels, |run, tile| {
            let tile = tile.chunks_exact(centres.panels.stride());
            for (out, squares) in out[run.start * k..].chunks_exact_mut(k).zip(tile) {
                out.iter_mut().zip(squares).for_each(|(out, square)| *out = square.to_f64());
            }
        })
    })
}

fn dense_own_squares<T: Lanes>(
    x: Dense<'_, T>,
    centres: &Packed<T>,
    labels: &[i32],
    out: &mut [f64],
) {
    x.with_row_major(|rows| {
        simd::dispatch!(simd::level(), _ => {
            for ((out, row), &label) in out.iter_mut().zip(rows.chunks_exact(x.n_cols())).zip(labels) {
                *out = square(row, centres.centre(label as usize));
            }
        })
    })
}

impl fmt::Debug for Centres {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.values.chunks(self.n_cols.max(1))).finish()
    }
}
