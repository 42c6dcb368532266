//! Columns as ranks: the order of the values is all that a search needs, in as few bytes as it takes.

use std::sync::Arc;

use ml_core::simd::prelude::*;
use ml_core::simd::{self, dispatch, u32x16};
use ml_core::{Context, Csr, Dense, Features, Real, Result, Storage, with_values};
use rayon::prelude::*;

use super::node::{Node, Sample};
use super::splitter::BATCH;
use crate::columns::map_columns;
use crate::rank::{float_key, rank, rank_few};

/// The code of a missing value. Ranks, and category numbers plus one, start above it.
pub(super) const MISSING: u32 = 0;

const CACHE_LINE: usize = 64;
/// The rows gathered at a time, whose cache lines all the columns of a batch then share.
const CHUNK: usize = 256;

#[derive(Default)]
pub(super) struct Codes<'a> {
    pub(super) columns: Vec<Column<'a>>,
    pub(super) any_sparse: bool,
    pub(super) is_tiled: bool,
}

pub(super) struct Column<'a> {
    store: Store<'a>,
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

enum Store<'a> {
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
struct Strided<T> {
    tile: Arc<Vec<T>>,
    first: usize,
    stride: usize,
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

impl Store<'_> {
    fn packed(codes: Vec<u32>) -> Self {
        fn alone<T>(codes: Vec<T>) -> Strided<T> {
            Strided { tile: Arc::new(codes), first: 0, stride: 1 }
        }
        match codes.iter().max() {
            Some(..=0xff) => Self::Bytes(alone(codes.iter().map(|&code| code as u8).collect())),
            Some(..=0xffff) => Self::Shorts(alone(codes.iter().map(|&code| code as u16).collect())),
            _ => Self::Words(alone(codes)),
        }
    }
}

impl Codes<'_> {
    /// Interleaves the columns so that a row's codes share cache lines. A deep node's rows lie far
    /// apart, and it then misses the cache once a row instead of once a cell.
    pub(super) fn tiled(mut self) -> Self {
        let (mut bytes, mut shorts, mut words) = (Vec::new(), Vec::new(), Vec::new());
        for column in &mut self.columns {
            match &mut column.store {
                Store::Bytes(column) => bytes.push(column),
                Store::Shorts(column) => shorts.push(column),
                Store::Words(column) => words.push(column),
                Store::Floats(_) | Store::Sparse { .. } => {}
            }
        }
        interleave(bytes);
        interleave(shorts);
        interleave(words);
        Self { is_tiled: true, ..self }
    }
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

/// The codes of a few columns in one node, side by side.
#[derive(Default)]
pub(super) struct Strips {
    codes: Vec<u32>,
    len: usize,
    lanes: [(usize, Span); BATCH],
}

impl Strips {
    /// A column's number, codes and span. If the span is one code, the codes may be anything.
    #[inline]
    pub(super) fn lane(&self, lane: usize) -> (usize, &[u32], Span) {
        let (feature, span) = self.lanes[lane];
        (feature, &self.codes[lane * self.len..][..self.len], span)
    }

    pub(super) fn gather(
        &mut self,
        codes: &Codes<'_>,
        features: &[usize],
        node: &Node,
        samples: &[Sample],
    ) {
        self.len = samples.len();
        if self.codes.len() < features.len() * self.len {
            self.codes.resize(features.len() * self.len, 0);
        }
        for (lane, &feature) in self.lanes.iter_mut().zip(features) {
            *lane = (feature, Span::EMPTY);
        }
        for (index, chunk) in samples.chunks(CHUNK).enumerate() {
            for (lane, (feature, span)) in self.lanes[..features.len()].iter_mut().enumerate() {
                let out = &mut self.codes[lane * self.len + index * CHUNK..];
                *span = match &codes.columns[*feature].store {
                    Store::Bytes(column) => column.gather(chunk, out, *span),
                    Store::Shorts(column) => column.gather(chunk, out, *span),
                    Store::Words(column) => column.gather(chunk, out, *span),
                    Store::Floats(x) => {
                        gather_with(chunk, out, *span, |row| float_key(x.get(row as usize, 0)))
                    }
                    Store::Sparse { .. } if index > 0 => continue,
                    Store::Sparse { rows, codes, zero } => {
                        gather_sparse(rows, codes, *zero, node, samples, &mut out[..self.len])
                    }
                };
            }
        }
    }
}

impl<T: Copy + Into<u32>> Strided<T> {
    #[inline(always)]
    fn gather(&self, samples: &[Sample], out: &mut [u32], span: Span) -> Span {
        let (column, stride) = (&self.tile[self.first..], self.stride);
        if samples.len() < 32 {
            return gather_with(samples, out, span, |row| column[row as usize * stride].into());
        }
        // With nothing waiting on the loads, more of them are in flight at once.
        let out = &mut out[..samples.len()];
        out.iter_mut()
            .zip(samples)
            .for_each(|(out, s)| *out = column[s.row as usize * stride].into());
        dispatch!(simd::level(), simd => {
            let (mut low, mut high) = (u32x16::splat(simd, span.low), u32x16::splat(simd, span.high));
            for start in (0..out.len()).step_by(16).map(|start| start.min(out.len() - 16)) {
                let codes = u32x16::from_slice(simd, &out[start..start + 16]);
                (low, high) = (low.min(codes), high.max(codes));
            }
            Span { low: low.reduce_min(), high: high.reduce_max() }
        })
    }
}

#[inline(always)]
fn gather_with(
    samples: &[Sample],
    out: &mut [u32],
    mut span: Span,
    code: impl Fn(u32) -> u32,
) -> Span {
    for (out, sample) in out.iter_mut().zip(samples) {
        *out = code(sample.row);
        span = span.with(*out);
    }
    span
}

/// Looks the node's rows up among the column's, or the reverse, whichever is less work.
fn gather_sparse(
    rows: &[u32],
    codes: &[u32],
    zero: u32,
    node: &Node,
    samples: &[Sample],
    out: &mut [u32],
) -> Span {
    if samples.len() * 8 < rows.len() {
        let code = |row| rows.binary_search(&row).map_or(zero, |at| codes[at]);
        return gather_with(samples, out, Span::EMPTY, code);
    }
    let (mut span, mut n_stored) = (Span::EMPTY, 0);
    for (&row, &code) in rows.iter().zip(codes) {
        let Some(place) = node.place_of(row) else { continue };
        if n_stored == 0 {
            out.fill(zero);
        }
        (out[place], span, n_stored) = (code, span.with(code), n_stored + 1);
    }
    if n_stored < samples.len() { span.with(zero) } else { span }
}
