//! The training rows as bins, in blocks that threads work on without sharing anything.

use std::ops::Range;

use ml_core::rand::seq::index;
use ml_core::{Context, Csr, Dense, Features, Real, Result, scratch, seed, with_values};
use rayon::prelude::*;

use super::histogram::{GROUP, LANES, STRIDE};
use crate::bins::Bins;
use crate::columns::{categorical_marks, map_sampled_columns};
use crate::partition::partition_rows;

/// Bins are fitted to at most this many rows.
const SAMPLE_ROWS: usize = 100_000;
/// A block's bins fit in the second-level cache.
const MAX_BLOCK_ROWS: usize = 1 << 14;
/// Sparse columns form at most this many bands, each with at least this many slots.
const MAX_SPARSE_BANDS: usize = 8;
const MIN_BAND_SLOTS: usize = 1 << 13;
/// A tree's histograms of up to this many slots stay in the cache.
const CACHED_SLOTS: usize = 1 << 15;

pub(super) struct Binned {
    pub(super) columns: Vec<Column>,
    pub(super) blocks: Vec<Cells>,
    /// Runs of columns, each of which one thread sums and searches.
    pub(super) bands: Vec<Range<usize>>,
    /// The length of a band's histogram.
    pub(super) band_slots: usize,
    /// About how many additions one row makes to a histogram.
    pub(super) row_cost: usize,
    n_rows: usize,
    n_slots: usize,
}

pub(super) struct Column {
    pub(super) bins: Bins,
    /// Its part of its band's histogram, padded to whole vectors.
    pub(super) slots: Range<usize>,
    /// The bin of zero, which sparse blocks leave out.
    pub(super) zero: u8,
}

/// The bins of one block.
pub(super) enum Cells {
    /// Histograms read whole rows, padded to `width`; partitions read one column.
    Dense { n_rows: usize, width: usize, by_row: Vec<u8>, by_column: Vec<u8> },
    /// The same two views of the cells that are not in the bin of zero.
    Sparse { by_row: Vec<SparseBand>, by_column: Vec<SparseCell> },
}

/// Each row's slots in the histogram of one band.
#[derive(Clone)]
pub(super) struct SparseBand {
    pub(super) starts: Vec<usize>,
    pub(super) slots: Vec<u32>,
}

pub(super) struct SparseCell {
    col: u32,
    row: u16,
    bin: u8,
}

/// The rows of a block, given how many there are in all. Sums are taken by block, so this must not
/// follow the thread count.
pub(super) fn block_rows(n_rows: usize) -> usize {
    n_rows.div_ceil(8).clamp(1024, MAX_BLOCK_ROWS)
}

impl Binned {
    pub(super) fn new(
        x: Features<'_>,
        rows: &[usize],
        max_bins: usize,
        seed: u64,
        context: &Context,
    ) -> Result<Self> {
        let mut sample =
            index::sample(&mut seed::stream(seed, 1), rows.len(), rows.len().min(SAMPLE_ROWS))
                .into_vec();
        sample.sort_unstable();
        sample.iter_mut().for_each(|at| *at = rows[*at]);
        let is_categorical = categorical_marks(x);
        let learn = |col: usize, values: &[f64]| {
            Bins::learn(values, sample.len() - values.len(), is_categorical[col], max_bins)
        };
        let column = |bins: Bins| Column {
            zero: bins.bin(0.0),
            slots: 0..bins.len().next_multiple_of(LANES),
            bins,
        };
        let mut columns: Vec<_> =
            map_sampled_columns(x, &sample, context, learn)?.into_iter().map(column).collect();
        let (row_cost, (bands, band_slots)) = if x.is_sparse() {
            let row_cost = 1 + x.n_stored() / x.n_rows();
            (row_cost, sparse_bands(&mut columns, row_cost))
        } else {
            (columns.len().next_multiple_of(2), dense_bands(&mut columns))
        };
        let block = |rows: &[usize]| {
            context.check()?;
            Ok(with_values!(x, |x| Cells::dense(x, rows, &columns), |x| Cells::sparse(
                x, rows, &columns, &bands
            )))
        };
        let blocks = rows.par_chunks(block_rows(rows.len())).map(block).collect::<Result<_>>()?;
        let n_slots = columns.iter().map(|column| column.slots.len()).sum();
        Ok(Self { columns, blocks, bands, band_slots, row_cost, n_rows: rows.len(), n_slots })
    }

    /// Whether a tree takes less time than moving its data between threads would.
    pub(super) fn is_small(&self) -> bool {
        self.n_rows * self.row_cost + 32 * self.n_slots < 400_000
    }

    /// Whether a leaf's histogram is worth its memory. Few rows are summed again in less time than a
    /// large histogram takes to come back into the cache.
    pub(super) fn repays_keeping(&self, n_rows: usize) -> bool {
        self.n_slots < CACHED_SLOTS || 4 * n_rows * self.row_cost >= self.n_slots
    }
}

/// Moves each column's slots to their place in its band, and returns the bands and their length.
fn dense_bands(columns: &mut [Column]) -> (Vec<Range<usize>>, usize) {
    for (col, Column { slots, .. }) in columns.iter_mut().enumerate() {
        *slots = col % GROUP * STRIDE..col % GROUP * STRIDE + slots.len();
    }
    let band = |first: usize| first..columns.len().min(first + GROUP);
    ((0..columns.len()).step_by(GROUP).map(band).collect(), GROUP * STRIDE)
}

/// As [`dense_bands`], with about as many slots in each band, and several cells of a row.
fn sparse_bands(columns: &mut [Column], row_cost: usize) -> (Vec<Range<usize>>, usize) {
    let n_slots: usize = columns.iter().map(|column| column.slots.len()).sum();
    let n_bands = (n_slots / MIN_BAND_SLOTS).min(row_cost / 4).clamp(1, MAX_SPARSE_BANDS);
    let (mut bands, mut first, mut end, mut longest) = (Vec::new(), 0, 0, 0);
    for (col, Column { slots, .. }) in columns.iter_mut().enumerate() {
        if end * n_bands >= n_slots {
            bands.push(first..col);
            (first, end) = (col, 0);
        }
        *slots = end..end + slots.len();
        (end, longest) = (slots.end, longest.max(slots.end));
    }
    bands.push(first..columns.len());
    (bands, longest)
}

impl Cells {
    fn dense<T: Real>(x: Dense<'_, T>, rows: &[usize], columns: &[Column]) -> Self {
        const CHUNK: usize = 128;
        let (n_rows, width) = (rows.len(), columns.len().next_multiple_of(2));
        let (mut by_row, mut by_column) =
            (vec![0; n_rows * width], vec![0; n_rows * columns.len()]);
        for (index, (rows, by_row)) in
            rows.chunks(CHUNK).zip(by_row.chunks_mut(CHUNK * width)).enumerate()
        {
            for (col, column) in columns.iter().enumerate() {
                let bins = &mut by_column[col * n_rows + index * CHUNK..][..rows.len()];
                column.bins.fill(bins, |at| x.get(rows[at], col).to_f64());
                by_row.chunks_exact_mut(width).zip(bins).for_each(|(row, bin)| row[col] = *bin);
            }
        }
        Self::Dense { n_rows, width, by_row, by_column }
    }

    fn sparse<T: Real>(
        x: Csr<'_, T>,
        rows: &[usize],
        columns: &[Column],
        bands: &[Range<usize>],
    ) -> Self {
        let mut by_row = vec![SparseBand { starts: vec![0], slots: Vec::new() }; bands.len()];
        let mut by_column = Vec::new();
        for (&source, row) in rows.iter().zip(0..) {
            x.for_each_in_row(source, |col, value| {
                let (column, bin) = (&columns[col], columns[col].bins.bin(value.to_f64()));
                if bin != column.zero {
                    let band = &mut by_row[bands.partition_point(|band| band.end <= col)];
                    band.slots.push(column.slots.start as u32 + u32::from(bin));
                    by_column.push(SparseCell { col: col as u32, row, bin });
                }
            });
            by_row.iter_mut().for_each(|band| band.starts.push(band.slots.len()));
        }
        by_column.sort_unstable_by_key(|cell| u64::from(cell.col) << 16 | u64::from(cell.row));
        by_column.shrink_to_fit();
        Self::Sparse { by_row, by_column }
    }

    /// Moves the `rows` whose bin in column `col` goes left to the front, in order, and counts them.
    pub(super) fn partition(
        &self,
        (col, column): (usize, &Column),
        goes_left: &[bool; 256],
        rows: &mut [u32],
        spare: &mut [u32],
    ) -> usize {
        match self {
            Self::Dense { n_rows, by_column, .. } => {
                let bins = &by_column[col * n_rows..][..*n_rows];
                partition_rows(rows, spare, move |row| goes_left[usize::from(bins[row as usize])])
            }
            Self::Sparse { by_row, by_column } => {
                let start = |col| by_column.partition_point(|cell| (cell.col as usize) < col);
                let (cells, n_rows) =
                    (&by_column[start(col)..start(col + 1)], by_row[0].starts.len());
                // A small leaf must not pay for the whole block.
                if rows.len() * 16 < cells.len() + n_rows / 32 {
                    return partition_rows(rows, spare, |row| {
                        let at = cells.binary_search_by_key(&row, |cell| cell.row.into());
                        goes_left[usize::from(at.map_or(column.zero, |at| cells[at].bin))]
                    });
                }
                // Only the rows that do not go with the zeros are marked.
                let mut marks = scratch::zeros::<u8>(n_rows);
                let (marks, zeros_go_left) = (&mut *marks, goes_left[usize::from(column.zero)]);
                for cell in cells {
                    let is_apart = goes_left[usize::from(cell.bin)] != zeros_go_left;
                    marks[usize::from(cell.row)] = is_apart.into();
                }
                partition_rows(rows, spare, |row| (marks[row as usize] == 0) == zeros_go_left)
            }
        }
    }
}
