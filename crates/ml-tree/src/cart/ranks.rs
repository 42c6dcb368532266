//! Columns as ranks: the order of the values is all that a tree needs, in as few bytes as it takes.

use ml_core::{Context, Csr, Dense, Features, Real, Result, with_values};
use rayon::prelude::*;

use super::node::{Node, Sample};

/// The code of a missing value. Ranks, and category numbers plus one, start above it.
pub(super) const MISSING: u32 = 0;

/// Row-major input is turned into columns a band at a time, of about this size.
const BAND_BYTES: usize = 2 << 20;

pub(super) struct Ranks {
    pub(super) columns: Vec<Column>,
    pub(super) any_sparse: bool,
}

pub(super) struct Column {
    codes: Codes,
    /// The value of each code, kept only for drawing random thresholds.
    pub(super) values: Vec<f64>,
    pub(super) is_categorical: bool,
}

enum Codes {
    Bytes(Vec<u8>),
    Shorts(Vec<u16>),
    Words(Vec<u32>),
    Sparse { rows: Vec<u32>, codes: Vec<u32>, zero: u32 },
}

/// The lowest and highest of some keys.
#[derive(Clone, Copy, Debug)]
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

struct Ranker<'a> {
    x: Features<'a>,
    is_categorical: Vec<bool>,
    keep_values: bool,
    context: &'a Context,
}

impl Ranks {
    pub(super) fn new(x: Features<'_>, keep_values: bool, context: &Context) -> Result<Self> {
        let mut is_categorical = vec![false; x.n_cols()];
        x.categorical().iter().for_each(|&col| is_categorical[col] = true);
        let ranker = Ranker { x, is_categorical, keep_values, context };
        let columns = with_values!(x, |dense| ranker.dense(dense), |csr| ranker.sparse(csr))?;
        let any_sparse = columns.iter().any(|c| matches!(c.codes, Codes::Sparse { .. }));
        Ok(Self { columns, any_sparse })
    }
}

impl Ranker<'_> {
    fn dense<T: Real>(&self, x: Dense<'_, T>) -> Result<Vec<Column>> {
        let width =
            (BAND_BYTES / size_of::<T>() / x.n_rows()).clamp(1, 16).min(x.n_cols().div_ceil(8));
        let band = |band: usize| {
            self.context.check()?;
            let cols = band * width..x.n_cols().min((band + 1) * width);
            let values = x.columns(cols.clone()).transpose().row_major();
            let column = |(col, values): (usize, &[T])| {
                let (codes, values) =
                    self.rank(col, values.len(), |row| self.counted(row, values[row]));
                self.column(col, Codes::packed(codes), values)
            };
            Ok(cols.zip(values.chunks(x.n_rows())).map(column).collect())
        };
        let bands = (0..x.n_cols().div_ceil(width)).into_par_iter().map(band);
        Ok(bands.collect::<Result<Vec<Vec<_>>>>()?.into_iter().flatten().collect())
    }

    fn sparse<T: Real>(&self, x: Csr<'_, T>) -> Result<Vec<Column>> {
        let (offsets, rows, values) = x.by_columns();
        let counted = self.x.counted_rows().len();
        let column = |col: usize| {
            self.context.check()?;
            let stored = offsets[col]..offsets[col + 1];
            let (rows, values) = (&rows[stored.clone()], &values[stored]);
            // Zero takes a rank only if some row has it, as it would in a dense column.
            let is_full =
                rows.iter().filter(|&&row| self.x.weight(row as usize) > 0.0).count() == counted;
            let value = |at: usize| match rows.get(at) {
                Some(&row) => self.counted(row as usize, values[at]),
                None if is_full => f64::NAN,
                None => 0.0,
            };
            let (mut codes, values) = self.rank(col, rows.len() + 1, value);
            let zero = codes.pop().unwrap_or(MISSING);
            if rows.len() * 8 < x.n_rows() {
                return Ok(self.column(
                    col,
                    Codes::Sparse { rows: rows.to_vec(), codes, zero },
                    values,
                ));
            }
            let mut dense = vec![zero; x.n_rows()];
            rows.iter().zip(codes).for_each(|(&row, code)| dense[row as usize] = code);
            Ok(self.column(col, Codes::packed(dense), values))
        };
        (0..x.n_cols()).into_par_iter().map(column).collect()
    }

    /// A row without weight must leave no trace, so it takes no rank.
    #[inline]
    fn counted<T: Real>(&self, row: usize, value: T) -> f64 {
        // Adding zero turns -0.0 into 0.0.
        if self.x.weight(row) > 0.0 { value.to_f64() + 0.0 } else { f64::NAN }
    }

    /// The code of each of `len` values, and the value of each code.
    fn rank(&self, col: usize, len: usize, value: impl Fn(usize) -> f64) -> (Vec<u32>, Vec<f64>) {
        if self.is_categorical[col] {
            return ((0..len).map(|at| (value(at) + 1.0) as u32).collect(), Vec::new());
        }
        rank_few(len, &value).unwrap_or_else(|| rank_by_sorting(len, &value))
    }

    fn column(&self, col: usize, codes: Codes, values: Vec<f64>) -> Column {
        let values = if self.keep_values { values } else { Vec::new() };
        Column { codes, values, is_categorical: self.is_categorical[col] }
    }
}

/// Ranks through a small hash table; `None` as soon as the distinct values prove too many for it.
fn rank_few(len: usize, value: impl Fn(usize) -> f64) -> Option<(Vec<u32>, Vec<f64>)> {
    const SLOT_BITS: u32 = 11;
    const SLOTS: usize = 1 << SLOT_BITS;
    const EMPTY: u64 = u64::MAX;
    if len < SLOTS {
        return None;
    }
    let (mut table, mut used, mut codes) = ([EMPTY; SLOTS], Vec::new(), Vec::with_capacity(len));
    for value in (0..len).map(value) {
        let bits = if value.is_nan() { f64::NAN } else { value }.to_bits();
        let hash = (bits ^ bits >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let mut slot = (hash >> (64 - SLOT_BITS)) as usize;
        while table[slot] != bits {
            if table[slot] != EMPTY {
                slot = (slot + 1) % SLOTS;
            } else if used.len() < SLOTS / 4 {
                table[slot] = bits;
                used.push(slot);
            } else {
                return None;
            }
        }
        codes.push(slot as u32);
    }
    let (ranks, values) = rank_by_sorting(used.len(), |at| f64::from_bits(table[used[at]]));
    let mut rank_of_slot = [MISSING; SLOTS];
    used.iter().zip(ranks).for_each(|(&slot, rank)| rank_of_slot[slot] = rank);
    codes.iter_mut().for_each(|code| *code = rank_of_slot[*code as usize]);
    Some((codes, values))
}

fn rank_by_sorting(len: usize, value: impl Fn(usize) -> f64) -> (Vec<u32>, Vec<f64>) {
    // The leading bits of a value share a word with its place; runs that tie on them are settled after.
    let place_mask = u64::MAX >> (len as u64 | 1).leading_zeros();
    let place = |item: u64| (item & place_mask) as usize;
    let mut items = Vec::with_capacity(len);
    let present = (0..len).filter(|&at| !value(at).is_nan());
    items.extend(present.map(|at| ordered_bits(value(at)) & !place_mask | at as u64));
    items.sort_unstable();
    let (mut codes, mut values) = (vec![MISSING; len], vec![f64::NAN]);
    for run in items.chunk_by_mut(|a, b| a ^ b <= place_mask) {
        run.sort_unstable_by_key(|&item| ordered_bits(value(place(item))));
        for at in run.iter().map(|&item| place(item)) {
            if values.last() != Some(&value(at)) {
                values.push(value(at));
            }
            codes[at] = values.len() as u32 - 1;
        }
    }
    (codes, values)
}

/// An integer that sorts as the float does.
#[inline]
fn ordered_bits(value: f64) -> u64 {
    let bits = value.to_bits();
    bits ^ ((bits as i64 >> 63) as u64 | 1 << 63)
}

impl Codes {
    fn packed(codes: Vec<u32>) -> Self {
        match codes.iter().max() {
            Some(..=0xff) => Self::Bytes(codes.iter().map(|&code| code as u8).collect()),
            Some(..=0xffff) => Self::Shorts(codes.iter().map(|&code| code as u16).collect()),
            _ => Self::Words(codes),
        }
    }
}

impl Column {
    /// Writes the code of each sample to `out` and returns their span. If they are all equal, `out`
    /// may be left as it was.
    #[inline]
    pub(super) fn gather(&self, node: &Node, samples: &[Sample], out: &mut [u32]) -> Span {
        match &self.codes {
            Codes::Bytes(codes) => gather_with(samples, out, |row| codes[row].into()),
            Codes::Shorts(codes) => gather_with(samples, out, |row| codes[row].into()),
            Codes::Words(codes) => gather_with(samples, out, |row| codes[row]),
            Codes::Sparse { rows, codes, zero } if samples.len() * 8 < rows.len() => {
                let code = |row| rows.binary_search(&(row as u32)).map_or(*zero, |at| codes[at]);
                gather_with(samples, out, code)
            }
            Codes::Sparse { rows, codes, zero } => {
                let (mut span, mut n_stored) = (Span::EMPTY, 0);
                for (&row, &code) in rows.iter().zip(codes) {
                    let Some(place) = node.place_of(row, samples) else { continue };
                    if n_stored == 0 {
                        out.fill(*zero);
                    }
                    (out[place], span, n_stored) = (code, span.with(code), n_stored + 1);
                }
                if n_stored < samples.len() { span.with(*zero) } else { span }
            }
        }
    }
}

#[inline(always)]
fn gather_with(samples: &[Sample], out: &mut [u32], code: impl Fn(usize) -> u32) -> Span {
    let mut span = Span::EMPTY;
    for (out, sample) in out.iter_mut().zip(samples) {
        *out = code(sample.row as usize);
        span = span.with(*out);
    }
    span
}
