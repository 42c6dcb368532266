//! The training rows as bins, in blocks that threads work on without sharing anything.

use std::ops::Range;

use ml_core::rand::seq::index;
use ml_core::{Context, Csr, Dense, Features, Real, Result, seed, with_values};
use rayon::prelude::*;

use super::histogram::{GROUP, LANES, STRIDE};
use crate::bins::Bins;
use crate::columns::{categorical_marks, map_sampled_columns};
use crate::partition::partition_rows;

/// Bins are fitted to at most this many rows.
const SAMPLE_ROWS: usize = 100_000;
/// A block's bins fit in the second-level cache.
const MAX_BLOCK_ROWS: usize = 1 << 14;

pub(super) struct Binned {
    pub(super) columns: Vec<Column>,
    pub(super) blocks: Vec<Cells>,
    n_rows: usize,
    is_sparse: bool,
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
    /// The rising histogram slots of each row.
    Sparse { starts: Vec<usize>, slots: Vec<u32> },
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
        let mut start = 0;
        let column = |bins: Bins| {
            let slots = start..start + bins.len().next_multiple_of(LANES);
            start = if x.is_sparse() { slots.end } else { (start + STRIDE) % (GROUP * STRIDE) };
            Column { zero: bins.bin(0.0), bins, slots }
        };
        let columns: Vec<_> =
            map_sampled_columns(x, &sample, context, learn)?.into_iter().map(column).collect();
        let block = |rows: &[usize]| {
            context.check()?;
            Ok(with_values!(x, |x| Cells::dense(x, rows, &columns), |x| Cells::sparse(
                x, rows, &columns
            )))
        };
        let blocks = rows.par_chunks(block_rows(rows.len())).map(block).collect::<Result<_>>()?;
        Ok(Self { columns, blocks, n_rows: rows.len(), is_sparse: x.is_sparse() })
    }

    /// The columns in a band, which one thread sums and searches, and the length of its histogram.
    pub(super) fn band_shape(&self) -> (usize, usize) {
        match self.columns.last() {
            Some(last) if self.is_sparse => (self.columns.len(), last.slots.end),
            _ => (GROUP, GROUP * STRIDE),
        }
    }

    /// Whether a tree takes less time than moving its data between threads would.
    pub(super) fn is_small(&self) -> bool {
        let n_slots: usize = self.columns.iter().map(|column| column.slots.len()).sum();
        self.n_rows * self.row_cost() + 32 * n_slots < 400_000
    }

    /// About how many additions one row makes to a histogram.
    pub(super) fn row_cost(&self) -> usize {
        match &self.blocks[0] {
            Cells::Dense { width, .. } => *width,
            Cells::Sparse { starts, slots } => 1 + slots.len() / starts.len(),
        }
    }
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

    fn sparse<T: Real>(x: Csr<'_, T>, rows: &[usize], columns: &[Column]) -> Self {
        let (mut starts, mut slots) = (vec![0], Vec::new());
        for &row in rows {
            x.for_each_in_row(row, |col, value| {
                let (column, bin) = (&columns[col], columns[col].bins.bin(value.to_f64()));
                slots.extend(
                    (bin != column.zero).then_some(column.slots.start as u32 + u32::from(bin)),
                );
            });
            starts.push(slots.len());
        }
        Self::Sparse { starts, slots }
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
            Self::Sparse { starts, slots } => partition_rows(rows, spare, |row| {
                let slots = &slots[starts[row as usize]..starts[(row as usize) + 1]];
                let first =
                    slots.get(slots.partition_point(|&slot| (slot as usize) < column.slots.start));
                let slot = first.map(|&slot| slot as usize).filter(|&slot| slot < column.slots.end);
                goes_left[slot.map_or(column.zero.into(), |slot| slot - column.slots.start)]
            }),
        }
    }
}
