//! Dense baskets as one bitset for each item, re-packed as the baskets that matter grow few.

use ml_core::simd::{self, Level, prelude::*, u64x8};

use super::{Column, END};

/// Which of some baskets hold each of some items.
///
/// A basket with only one of the items may be left out, so the bits give the counts of two or more
/// columns together, and `columns` the counts of each alone.
#[derive(Clone, Default)]
pub(crate) struct Bits {
    pub(crate) columns: Vec<Column>,
    /// The number of baskets left out because they hold every item.
    pub(crate) n_full: u32,
    /// Words in a column: up to four, or whole vectors.
    pub(crate) stride: usize,
    buffer: Vec<u64>,
    /// Where in `buffer` a cache line starts.
    offset: usize,
}

fn stride_for(n_rows: usize) -> usize {
    let words = n_rows.div_ceil(64).max(1);
    if words <= 4 { words } else { words.next_multiple_of(8) }
}

impl Bits {
    fn make_room(&mut self, n_columns: usize, stride: usize) -> &mut [u64] {
        let len = n_columns * stride;
        if self.buffer.len() < len + 7 {
            self.buffer = vec![0; len + len / 4 + 7];
            self.offset = self.buffer.as_ptr().align_offset(64).min(7);
        }
        self.stride = stride;
        &mut self.buffer[self.offset..][..len]
    }

    #[inline(always)]
    pub(crate) fn words(&self, column: &Column) -> &[u64] {
        &self.buffer[self.offset + column.at as usize * self.stride..][..self.stride]
    }

    /// Takes the `columns` of `n_rows` rows.
    pub(crate) fn fill(&mut self, entries: &[u32], n_rows: usize, columns: &[Column]) {
        let stride = stride_for(n_rows);
        // Row ends and other items go to a spare column, which saves a branch.
        let words = self.make_room(columns.len() + 1, stride);
        words.fill(0);
        let mut row = 0;
        for &entry in entries {
            words[(entry as usize).min(columns.len()) * stride + row / 64] |= 1 << (row % 64);
            row += usize::from(entry == END);
        }
        self.n_full = 0;
        columns.clone_into(&mut self.columns);
    }

    /// Gives `child` the baskets that hold one column, and those of `among` that are frequent there.
    /// Returns how many of them come before that column.
    pub(crate) fn restrict(
        &self,
        level: Level,
        pivot: usize,
        among: &[Column],
        min_count: u32,
        child: &mut Self,
    ) -> usize {
        let mut columns = std::mem::take(&mut child.columns);
        columns.resize(among.len(), Column::default());
        let words = child.make_room(among.len(), self.stride);
        let baskets = self.words(&self.columns[pivot]);
        let (mut n_kept, mut n_before) = (0, 0);
        simd::dispatch!(level, simd => for (at, column) in among.iter().enumerate() {
            let out = &mut words[n_kept * baskets.len()..][..baskets.len()];
            let count = self.n_full + and(simd, self.words(column), baskets, out);
            columns[n_kept] = Column { item: column.item, count, at: n_kept as u32 };
            n_kept += usize::from(count >= min_count);
            n_before += usize::from(count >= min_count && at < pivot);
        });
        columns.truncate(n_kept);
        (child.columns, child.n_full) = (columns, self.n_full);
        n_before
    }

    /// Marks the baskets that hold at least two of `columns` but not all, and counts those with all.
    #[inline(always)]
    pub(crate) fn mixed_rows(&self, columns: &[Column], marks: &mut Vec<u64>) -> u32 {
        marks.clear();
        marks.resize(3 * self.stride, 0);
        let (two, rest) = marks.split_at_mut(self.stride);
        let (one, all) = rest.split_at_mut(self.stride);
        all.fill(!0);
        for column in columns {
            let sums = two.iter_mut().zip(one.iter_mut().zip(all.iter_mut()));
            for ((two, (one, all)), &word) in sums.zip(self.words(column)) {
                *two |= *one & word;
                *one |= word;
                *all &= word;
            }
        }
        two.iter_mut().zip(&*all).for_each(|(two, all)| *two &= !all);
        let n_full = self.n_full + all.iter().map(|word| word.count_ones()).sum::<u32>();
        marks.truncate(self.stride);
        n_full
    }

    /// Keeps only the mixed rows, if that halves the columns' length.
    pub(crate) fn pack(&mut self, level: Level, marks: &mut Vec<u64>) {
        simd::dispatch!(level, simd => {
            let n_full = self.mixed_rows(&self.columns, marks);
            let stride = stride_for(marks.iter().map(|word| word.count_ones() as usize).sum());
            if 2 * stride <= self.stride {
                // The columns are still in their order in memory, so none is overwritten unread.
                for (at, column) in self.columns.iter_mut().enumerate() {
                    let from = column.at as usize * self.stride - at * stride;
                    squeeze(simd, &mut self.buffer[self.offset + at * stride..], from, marks, stride);
                    column.at = at as u32;
                }
                (self.stride, self.n_full) = (stride, n_full);
            }
        });
    }
}

/// Moves the marked bits of the column at `from` to the start of `words`, and pads them to `len`.
#[inline(always)]
fn squeeze<S: Simd>(simd: S, words: &mut [u64], from: usize, marks: &[u64], len: usize) {
    let (mut pending, mut n_bits) = (0, 0);
    for (at, &mark) in marks.iter().enumerate() {
        let (kept, shift) = (extract(simd, words[from + at], mark), n_bits % 64);
        pending |= kept << shift;
        words[n_bits / 64] = pending;
        n_bits += mark.count_ones() as usize;
        let spills = shift + mark.count_ones() as usize >= 64;
        pending = std::hint::select_unpredictable(spills, kept >> 1 >> (63 - shift), pending);
    }
    if let Some((last, padding)) = words[n_bits / 64..len].split_first_mut() {
        *last = pending;
        padding.fill(0);
    }
}

/// The marked bits of `word`, side by side.
#[inline(always)]
fn extract<S: Simd>(_simd: S, word: u64, mut mark: u64) -> u64 {
    #[cfg(target_arch = "x86_64")]
    if _simd.level().as_avx2().is_some() {
        // SAFETY: the AVX2 level includes BMI2.
        return unsafe { std::arch::x86_64::_pext_u64(word, mark) };
    }
    let (mut kept, mut place) = (0, 0);
    while mark != 0 {
        kept |= (word >> mark.trailing_zeros() & 1) << place;
        (mark, place) = (mark & (mark - 1), place + 1);
    }
    kept
}

/// Writes the bits that two columns share, and counts them.
#[inline]
pub(crate) fn intersect(level: Level, a: &[u64], b: &[u64], out: &mut [u64]) -> u32 {
    simd::dispatch!(level, simd => and(simd, a, b, out))
}

#[inline(always)]
fn and<S: Simd>(simd: S, a: &[u64], b: &[u64], out: &mut [u64]) -> u32 {
    if b.len() <= 4 {
        let mut count = 0;
        for ((out, a), b) in out.iter_mut().zip(a).zip(b) {
            *out = a & b;
            count += out.count_ones();
        }
        return count;
    }
    let mut counts = u64x8::splat(simd, 0);
    let pairs = a.as_chunks::<8>().0.iter().zip(b.as_chunks::<8>().0);
    for (out, (a, b)) in out.as_chunks_mut::<8>().0.iter_mut().zip(pairs) {
        let both = u64x8::from_slice(simd, a) & u64x8::from_slice(simd, b);
        both.store_slice(out);
        counts += both.count_ones();
    }
    counts.reduce_sum() as u32
}
