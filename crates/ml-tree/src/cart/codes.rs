//! Columns as ranks: the order of the values is all that a search needs, in as few bytes as it takes.

use std::sync::Arc;

use ml_core::{Context, Csr, Dense, Features, Real, Result, Storage, with_values};
use rayon::prelude::*;

use crate::columns::map_columns;
use crate::rank::{rank, rank_few};

/// The code of a missing value. Ranks, and category numbers plus one, start above it.
pub(super) const MISSING: u32 = 0;

const CACHE_LINE: usize = 64;
/// The rows gathered at a time, whose cache lines all the columns of a batch then share.
pub(super) const CHUNK: usize = 256;

#[derive(Default)]
pub(super) struct Codes<'a> {
    pub(super) columns: Vec<Column<'a>>,
    pub(super) any_sparse: bool,
    pub(super) is_tiled: bool,
}

pub(super) struct Column<'a> {
    pub(super) store: Store<'a>,
    /// The value of each code, if they were asked for.
    pub(super) values: Vec<f64>,
}

impl Column<'_> {
    /// The rows whose code is not that of zero, if the column is stored sparsely.
    #[inline]
    pub(super) fn apart_from_zero(&self) -> Option<&[u32]> {
        if let Store::Sparse { rows, .. } = &self.store { Some(rows) } else { None }
    }
}

pub(super) enum Store<'a> {
    /// Two codes, as a one-hot column has: `low`, and the next where `bit` of a row's word is set.
    Flag {
        words: Strided<u32>,
        bit: u32,
        low: u32,
    },
    Bytes(Strided<u8>),
    Shorts(Strided<u16>),
    Words(Strided<u32>),
    /// The input's own column, whose bits serve as codes.
    Floats(Dense<'a, f32>),
    Sparse {
        rows: Vec<u32>,
        codes: Vec<u32>,
        zero: u32,
    },
}

/// One column of a tile, whose rows are `stride` apart.
#[derive(Clone)]
pub(super) struct Strided<T> {
    pub(super) tile: Arc<Vec<T>>,
    pub(super) first: usize,
    pub(super) stride: usize,
}

/// The lowest and highest of some keys.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Span {
    pub(super) low: u32,
    pub(super) high: u32,
}

impl Span {
    pub(super) const EMPTY: Self = Self { low: u32::MAX, high: 0 };

    #[inline(always)]
    pub(super) fn with(self, key: u32) -> Self {
        Self { low: self.low.min(key), high: self.high.max(key) }
    }
}

pub(super) struct Coder<'a, 'b> {
    pub(super) x: Features<'a>,
    pub(super) is_categorical: &'b [bool],
    /// Whether `f32` columns of many values are read where they are, which saves their ranks' memory.
    pub(super) borrows_floats: bool,
    pub(super) keeps_values: bool,
    pub(super) context: &'b Context,
}

impl<'a> Coder<'a, '_> {
    pub(super) fn codes(&self) -> Result<Codes<'a>> {
        let columns = with_values!(self.x, |dense| self.dense(dense), |csr| self.sparse(csr))?;
        let any_sparse = columns.iter().any(|column| matches!(column.store, Store::Sparse { .. }));
        Ok(Codes { columns, any_sparse, is_tiled: false })
    }

    fn dense<T: Real>(&self, x: Dense<'_, T>) -> Result<Vec<Column<'a>>> {
        map_columns(x, self.context, |col, values| {
            let (len, value) = (values.len(), |row| self.counted(row, values[row]));
            let (codes, values) = match self.x.storage() {
                Storage::Dense32(x) if self.borrows_floats && !self.is_categorical[col] => {
                    match rank_few(len, value) {
                        Some((codes, _)) => (codes, Vec::new()),
                        None => {
                            return Column {
                                store: Store::Floats(x.columns(col..col + 1)),
                                values: Vec::new(),
                            };
                        }
                    }
                }
                _ => self.code(col, len, value),
            };
            Column { store: Store::packed(codes), values }
        })
    }

    fn sparse<T: Real>(&self, x: Csr<'_, T>) -> Result<Vec<Column<'a>>> {
        let (offsets, rows, values) = x.by_columns();
        let n_counted = self.x.counted_rows().len();
        let column = |col: usize| {
            self.context.check()?;
            let stored = offsets[col]..offsets[col + 1];
            let (rows, values) = (&rows[stored.clone()], &values[stored]);
            // Zero takes a rank only if some row has it, as it would in a dense column.
            let counts = |row: &&u32| self.x.weight(**row as usize) > 0.0;
            let zero = if rows.iter().filter(counts).count() < n_counted { 0.0 } else { f64::NAN };
            let value = |at: usize| {
                rows.get(at).map_or(zero, |&row| self.counted(row as usize, values[at]))
            };
            let (mut codes, values) = self.code(col, rows.len() + 1, value);
            let zero = codes.pop().unwrap_or(MISSING);
            if rows.len() * 8 < x.n_rows() {
                let cells = rows.iter().copied().zip(codes);
                let (mut rows, mut codes) =
                    (Vec::with_capacity(cells.len()), Vec::with_capacity(cells.len()));
                for (row, code) in cells.filter(|&(_, code)| code != zero) {
                    rows.push(row);
                    codes.push(code);
                }
                return Ok(Column { store: Store::Sparse { rows, codes, zero }, values });
            }
            let mut dense = vec![zero; x.n_rows()];
            rows.iter().zip(codes).for_each(|(&row, code)| dense[row as usize] = code);
            Ok(Column { store: Store::packed(dense), values })
        };
        (0..x.n_cols()).into_par_iter().map(column).collect()
    }

    /// A row without weight must leave no trace, so it takes no rank.
    #[inline]
    fn counted<T: Real>(&self, row: usize, value: T) -> f64 {
        if self.x.weight(row) > 0.0 { value.to_f64() } else { f64::NAN }
    }

    /// The code of each of `len` values, and the value of each code.
    fn code(&self, col: usize, len: usize, value: impl Fn(usize) -> f64) -> (Vec<u32>, Vec<f64>) {
        if self.is_categorical[col] && !self.keeps_values {
            return ((0..len).map(|at| (value(at) + 1.0) as u32).collect(), Vec::new());
        }
        let (codes, values) = rank(len, value);
        (codes, if self.keeps_values { values } else { Vec::new() })
    }
}

impl<T> Strided<T> {
    fn alone(codes: Vec<T>) -> Self {
        Self { tile: Arc::new(codes), first: 0, stride: 1 }
    }
}

impl Store<'_> {
    fn packed(codes: Vec<u32>) -> Self {
        match codes.iter().max() {
            Some(..=0xff) => {
                Self::Bytes(Strided::alone(codes.iter().map(|&code| code as u8).collect()))
            }
            Some(..=0xffff) => {
                Self::Shorts(Strided::alone(codes.iter().map(|&code| code as u16).collect()))
            }
            _ => Self::Words(Strided::alone(codes)),
        }
    }
}

impl Codes<'_> {
    /// Interleaves the columns so that a row's codes share cache lines. A deep node's rows lie far
    /// apart, and it then misses the cache once a row instead of once a cell.
    pub(super) fn tiled(mut self) -> Self {
        pack_flags(&mut self.columns);
        let (mut bytes, mut shorts, mut words) = (Vec::new(), Vec::new(), Vec::new());
        for column in &mut self.columns {
            match &mut column.store {
                Store::Bytes(column) => bytes.push(column),
                Store::Shorts(column) => shorts.push(column),
                Store::Words(column) => words.push(column),
                Store::Flag { .. } | Store::Floats(_) | Store::Sparse { .. } => {}
            }
        }
        interleave(bytes);
        interleave(shorts);
        interleave(words);
        Self { is_tiled: true, ..self }
    }
}

/// Gives each column of two codes a bit of a word, so that one read of a row serves 32 of them.
fn pack_flags(columns: &mut [Column<'_>]) {
    let mut flags = Vec::new();
    for Column { store, .. } in columns {
        let Store::Bytes(Strided { tile, .. }) = store else { continue };
        let widen = |(low, high): (u8, u8), &code: &u8| (low.min(code), high.max(code));
        let (low, high) = tile.iter().fold((u8::MAX, 0), widen);
        if high.abs_diff(low) <= 1 {
            flags.push((tile.clone(), low, store));
        }
    }
    flags.par_chunks_mut(32).for_each(|flags| {
        let mut words = vec![0; flags[0].0.len()];
        for ((codes, low, _), bit) in flags.iter().zip(0..) {
            words
                .iter_mut()
                .zip(&**codes)
                .for_each(|(word, code)| *word |= u32::from(code - low) << bit);
        }
        let words = Strided::alone(words);
        for ((_, low, store), bit) in flags.iter_mut().zip(0..) {
            **store = Store::Flag { words: words.clone(), bit, low: (*low).into() };
        }
    });
}

fn interleave<T: Copy + Default + Send + Sync>(mut columns: Vec<&mut Strided<T>>) {
    let per_line = CACHE_LINE / size_of::<T>();
    columns.par_chunks_mut(per_line).for_each(|columns| {
        let (n_rows, stride) = (columns[0].tile.len(), columns.len().next_power_of_two());
        let mut tile = vec![T::default(); n_rows * stride + per_line];
        let first = tile.as_ptr().align_offset(CACHE_LINE).min(per_line);
        for (chunk, rows) in tile[first..][..n_rows * stride].chunks_mut(CHUNK * stride).enumerate()
        {
            for (place, column) in columns.iter().enumerate() {
                for (row, &code) in rows.chunks_exact_mut(stride).zip(&column.tile[chunk * CHUNK..])
                {
                    row[place] = code;
                }
            }
        }
        let tile = Arc::new(tile);
        for (place, column) in columns.iter_mut().enumerate() {
            **column = Strided { tile: tile.clone(), first: first + place, stride };
        }
    });
}
