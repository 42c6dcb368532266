//! Sums of gradients and Hessians by bin.
//!
//! A row's gradient and Hessian are rounded to integers that share one word, so a cell costs a single
//! addition, a group of columns fits in the first-level cache, and the order of the additions cannot
//! change the sums.

use ml_core::simd::prelude::*;
use ml_core::simd::{self, dispatch, i64x8, prefetch};

use super::binned::{Cells, Column, SparseBand};

pub(super) const LANES: usize = 8;
/// The distance between dense columns. A power of two would crowd them into the same cache sets.
pub(super) const STRIDE: usize = 256 + LANES;
/// The dense columns in a band, which are summed in one pass over the rows.
pub(super) const GROUP: usize = 16;
/// How many rows ahead their bins are asked for.
const LOOK_AHEAD: usize = 24;

/// A gradient in the high half and a Hessian, which is never negative, in the low half.
pub(super) type Pair = i64;

/// The gradient and the Hessian.
pub(super) fn unpack(pair: Pair) -> (f64, f64) {
    (f64::from((pair >> 32) as i32), f64::from(pair as i32))
}

impl Cells {
    /// Adds the pair of each of `rows` to its bin in every column of a band.
    pub(super) fn add_to(&self, band: usize, histogram: &mut [Pair], rows: &[u32], pairs: &[Pair]) {
        match self {
            Self::Dense { width, by_row, .. } => {
                let add = match (width - band * GROUP) / 2 {
                    1 => add_group::<2>,
                    2 => add_group::<4>,
                    3 => add_group::<6>,
                    4 => add_group::<8>,
                    5 => add_group::<10>,
                    6 => add_group::<12>,
                    7 => add_group::<14>,
                    _ => add_group::<GROUP>,
                };
                let group =
                    histogram.as_chunks_mut().0.first_chunk_mut().expect("a band's histogram");
                add(group, &by_row[band * GROUP..], *width, rows, pairs);
            }
            Self::Sparse { by_row, .. } => {
                let SparseBand { starts, slots } = &by_row[band];
                for row in rows.iter().map(|&row| row as usize) {
                    let (slots, pair) = (&slots[starts[row]..starts[row + 1]], pairs[row]);
                    slots.iter().for_each(|&slot| histogram[slot as usize] += pair);
                }
            }
        }
    }
}

fn add_group<const N: usize>(
    group: &mut [[Pair; STRIDE]; GROUP],
    bins: &[u8],
    width: usize,
    rows: &[u32],
    pairs: &[Pair],
) {
    for (place, &row) in rows.iter().enumerate() {
        let ahead = rows[(place + LOOK_AHEAD).min(rows.len() - 1)] as usize;
        prefetch(bins.as_ptr().wrapping_add(ahead * width));
        prefetch(pairs.as_ptr().wrapping_add(ahead));
        let (bins, pair) = (&bins[(row as usize) * width..][..N], pairs[row as usize]);
        for (column, &bin) in group.iter_mut().zip(bins) {
            // The column that pads an odd width is never emptied, and may wrap.
            column[usize::from(bin)] = column[usize::from(bin)].wrapping_add(pair);
        }
    }
}

/// Turns the counts in `histogram` and `others` into the running sums of a node whose pairs add up to
/// `total`, and takes those from its `parent`, which leaves the sibling's.
pub(super) fn accumulate(
    columns: &[Column],
    total: Pair,
    histogram: &mut [Pair],
    others: &[&mut [Pair]],
    mut parent: Option<&mut [Pair]>,
) {
    dispatch!(simd::level(), simd => {
        for Column { slots, zero, .. } in columns {
            let mut carry = i64x8::splat(simd, 0);
            for at in slots.clone().step_by(LANES) {
                let mut sums = i64x8::from_slice(simd, &histogram[at..at + LANES]);
                for other in others {
                    sums += i64x8::from_slice(simd, &other[at..at + LANES]);
                }
                sums += sums.shift_elements_right::<1>(0);
                sums += sums.shift_elements_right::<2>(0);
                sums += sums.shift_elements_right::<4>(0);
                (sums + carry).store_slice(&mut histogram[at..at + LANES]);
                if let Some(parent) = parent.as_deref_mut().map(|parent| &mut parent[at..at + LANES]) {
                    (i64x8::from_slice(simd, parent) - sums - carry).store_slice(parent);
                }
                carry += sums[LANES - 1];
            }
            // What a sparse column left out belongs to its zeros, and so to every sum from theirs on.
            let zeros = i64x8::splat(simd, total - carry[0]);
            if zeros[0] == 0 {
                continue;
            }
            let (zero, lanes) = (usize::from(*zero), i64x8::from_fn(simd, |lane| lane as i64));
            let mut added = lanes.simd_ge((zero % LANES) as i64).select(zeros, i64x8::splat(simd, 0));
            for at in (slots.start + zero / LANES * LANES..slots.end).step_by(LANES) {
                let sums = &mut histogram[at..at + LANES];
                (i64x8::from_slice(simd, sums) + added).store_slice(sums);
                if let Some(parent) = parent.as_deref_mut().map(|parent| &mut parent[at..at + LANES]) {
                    (i64x8::from_slice(simd, parent) - added).store_slice(parent);
                }
                added = zeros;
            }
        }
    });
}

pub(super) fn clear(columns: &[Column], histogram: &mut [Pair]) {
    columns.iter().for_each(|column| histogram[column.slots.clone()].fill(0));
}
