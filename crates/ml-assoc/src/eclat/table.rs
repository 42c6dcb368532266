//! The counts of every subset of a few columns at once.
//!
//! Baskets are tallied by which of the columns they hold, which merges equal ones, and each subset
//! then gathers the tallies of its supersets (Yates's algorithm). No step branches on the data.

use ml_core::Result;
use ml_core::simd::{self, Level, mask16x32, prelude::*, u16x32, u32x16};

use crate::Kind;
use crate::data::{Bits, Column};
use crate::sink::Sink;

const MIN_COLUMNS: usize = 6;
const MAX_COLUMNS: usize = 16;

/// The subsets of the first four columns, side by side.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Block([u32; 16]);

/// For each subset of four columns, a 1 at each of its own subsets.
const SUBSETS: [Block; 16] = {
    let (mut blocks, mut at) = ([Block([0; 16]); 16], 0);
    while at < 256 {
        blocks[at / 16].0[at % 16] = ((at % 16) & !(at / 16) == 0) as u32;
        at += 1;
    }
    blocks
};

/// How many of the first columns to put in a table: none, unless many of their subsets are likely to
/// be frequent. `count` baskets hold the prefix.
pub(super) fn worthwhile_columns(bits: &Bits, count: u32, sink: &Sink<'_>) -> usize {
    let search = sink.search;
    if search.kind != Kind::Frequent || bits.columns.len() < MIN_COLUMNS {
        return 0;
    }
    // This size balances the time spent on the baskets against that spent on the table.
    let n_columns = bits.columns.len().min(bits.stride.ilog2() as usize + 8).min(MAX_COLUMNS);
    let share = f64::from(bits.columns[n_columns / 2].count) / f64::from(count);
    let triples_are_frequent = f64::from(count) * share.powi(3) >= f64::from(search.min_count);
    let has_room = search.max_len - sink.prefix.len() >= 4;
    if triples_are_frequent && has_room { n_columns } else { 0 }
}

#[derive(Default)]
pub(super) struct Table {
    blocks: Vec<Block>,
}

impl Table {
    /// Counts the subsets of the first `n_columns` of `bits`, which stand for `count` baskets.
    pub(super) fn fill(
        &mut self,
        level: Level,
        bits: &Bits,
        n_columns: usize,
        count: u32,
        marks: &mut Vec<u64>,
    ) {
        let columns = &bits.columns[..n_columns];
        self.blocks.clear();
        self.blocks.resize(1 << (n_columns - 4), Block([0; 16]));
        simd::dispatch!(level, simd => {
            let n_full = bits.mixed_rows(columns, marks);
            self.blocks[(1 << (n_columns - 4)) - 1] = Block([n_full; 16]);
            tally(simd, bits, columns, marks, &mut self.blocks);
            sum_supersets(simd, &mut self.blocks);
        });
        // Baskets with fewer than two of the columns were left out.
        self.blocks[0].0[0] = count;
        for (bit, column) in columns.iter().enumerate() {
            self.blocks[(1 << bit) / 16].0[(1 << bit) % 16] = column.count;
        }
    }

    /// Reports the prefix with each frequent subset of `columns` but the empty one.
    pub(super) fn report(&self, columns: &[Column], sink: &mut Sink<'_>) -> Result<()> {
        let (min_count, depth) = (sink.search.min_count, sink.prefix.len());
        if sink.only_counts(columns.len()) {
            let mut n_frequent = 0;
            simd::dispatch!(sink.search.level, simd => for block in &self.blocks {
                n_frequent += u32x16::from_slice(simd, &block.0).simd_ge(min_count).to_bitmask().count_ones();
            });
            return sink.add_families(u64::from(n_frequent) - 1);
        }
        // A block's first subset is the commonest in it.
        for (high, block) in
            self.blocks.iter().enumerate().filter(|(_, block)| block.0[0] >= min_count)
        {
            for (low, &count) in block.0.iter().enumerate().skip(usize::from(high == 0)) {
                if count >= min_count {
                    sink.prefix.extend(ones((high * 16 + low) as u64).map(|bit| columns[bit].item));
                    sink.report(count)?;
                    sink.prefix.truncate(depth);
                }
            }
        }
        Ok(())
    }
}

#[inline(always)]
fn ones(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        bit
    })
}

/// Adds each marked basket to the block of its later columns, at every subset of its first four.
#[inline(always)]
fn tally<S: Simd>(simd: S, bits: &Bits, columns: &[Column], marks: &[u64], blocks: &mut [Block]) {
    let mut words: [&[u64]; MAX_COLUMNS] = Default::default();
    words.iter_mut().zip(columns).for_each(|(words, column)| *words = bits.words(column));
    let mut subsets = [0u16; 64];
    for (at, &mark) in marks.iter().enumerate().filter(|(_, mark)| **mark != 0) {
        let mut halves = [u16x32::splat(simd, 0); 2];
        let mut bit = u16x32::splat(simd, 1);
        for words in &words[..columns.len()] {
            for (half, word) in halves.iter_mut().zip([words[at], words[at] >> 32]) {
                *half = mask16x32::from_bitmask(simd, word).select(*half | bit, *half);
            }
            bit += bit;
        }
        halves[0].store_slice(&mut subsets[..32]);
        halves[1].store_slice(&mut subsets[32..]);
        for row in ones(mark) {
            let subset = usize::from(subsets[row]);
            add(simd, &mut blocks[subset / 16], &SUBSETS[subset % 16]);
        }
    }
}

#[inline(always)]
fn sum_supersets<S: Simd>(simd: S, blocks: &mut [Block]) {
    let mut half = 1;
    while half < blocks.len() {
        for pair in blocks.chunks_exact_mut(2 * half) {
            let (without, with) = pair.split_at_mut(half);
            for (without, with) in without.iter_mut().zip(with) {
                add(simd, without, with);
            }
        }
        half *= 2;
    }
}

#[inline(always)]
fn add<S: Simd>(simd: S, sum: &mut Block, more: &Block) {
    (u32x16::from_slice(simd, &sum.0) + u32x16::from_slice(simd, &more.0)).store_slice(&mut sum.0);
}
